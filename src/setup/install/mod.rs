//! `install` and `uninstall`: the server's entry, the hook, and the skills and agents, for each client.

mod clients;
mod edit;

use std::path::{Path, PathBuf};

use clap::ValueEnum;

pub(crate) use self::clients::{Client, Places, Scope};
use self::edit::Launch;
use super::{bundle, read_if_there, write_atomically};
use crate::instance::Sources;
use crate::provider::program;
use crate::state::Error;

/// The name that the bundled agents call the server by.
pub(crate) const USUAL_NAME: &str = "state-rag";

pub(crate) struct Request<'a> {
    /// None means every client that is found.
    pub clients: &'a [Client],
    /// Without one it is the project, or the only scope that a named client has.
    pub scope: Option<Scope>,
    pub name: &'a str,
    pub dry_run: bool,
    pub places: &'a Places,
}

pub(crate) struct Extras {
    pub hook: bool,
    pub skills: bool,
}

/// What was done to one file or folder, or would be.
pub(crate) struct Step {
    pub client: Client,
    pub what: &'static str,
    pub path: PathBuf,
    pub outcome: Result<Outcome, Error>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Unchanged,
    Changed,
    /// An entry of that name started something else.
    Replaced,
    /// Some of its files differ from ours, and are left as the user has them.
    Kept,
    /// The client has no settings for a project.
    GlobalOnly,
}

impl Request<'_> {
    /// Gives the steps, and the command line that the clients will run.
    pub fn install(&self, sources: &Sources, extras: &Extras) -> Result<(Vec<Step>, String), Error> {
        let launch = launch(sources)?;
        let words = [&launch.program].into_iter().chain(&launch.arguments).map(String::as_str);
        let command = shlex::try_join(words).map_err(Error::new)?;
        let clients = self.chosen(|client| client.is_present(self.places))?;
        if extras.hook && !clients.contains(&Client::ClaudeCode) {
            return Err(Error::bad_input("--hook is for Claude Code; add --agent claude-code"));
        }
        let hook = format!("{command} onboard --budget 2000");
        let steps = clients.into_iter().flat_map(|client| self.steps(client, Some((&launch, &hook)), extras));
        Ok((steps.collect(), command))
    }

    pub fn uninstall(&self) -> Result<Vec<Step>, Error> {
        let all = Extras { hook: true, skills: true };
        let steps = self.chosen(|_| true)?.into_iter().flat_map(|client| self.steps(client, None, &all));
        Ok(steps
            .filter(|step| !matches!(step.outcome, Ok(Outcome::Unchanged | Outcome::GlobalOnly)))
            .collect())
    }

    /// Each client's file, and whether the server is in it.
    pub fn list(&self) -> Vec<(Client, PathBuf, Result<bool, Error>)> {
        let clients = if self.clients.is_empty() { Client::value_variants() } else { self.clients };
        let scopes = [Scope::Project, Scope::Global]
            .into_iter()
            .filter(|scope| self.scope.is_none_or(|only| only == *scope));
        let files = clients.iter().flat_map(|&client| {
            scopes.clone().filter_map(move |scope| Some((client, client.file(scope, self.places)?)))
        });
        let has_server = |client, path: &Path| {
            let text = read_if_there(path)?.unwrap_or_default();
            Ok(edit::server(client, &text, self.name, None)? != text)
        };
        files.map(|(client, path)| (client, path.clone(), has_server(client, &path))).collect()
    }

    fn chosen(&self, is_wanted: impl Fn(Client) -> bool) -> Result<Vec<Client>, Error> {
        let all = Client::value_variants().iter().copied();
        let chosen: Vec<Client> = all
            .clone()
            .filter(|&one| if self.clients.is_empty() { is_wanted(one) } else { self.clients.contains(&one) })
            .collect();
        let names = all.map(Client::name).collect::<Vec<_>>().join(", ");
        if chosen.is_empty() {
            Err(Error::bad_input(format_args!("no MCP client was found; name one with --agent: {names}")))
        } else {
            Ok(chosen)
        }
    }

    /// `wanted` is the server and the hook's command, or `None` to take them out.
    fn steps(&self, client: Client, wanted: Option<(&Launch, &str)>, extras: &Extras) -> Vec<Step> {
        let step = |what, path: PathBuf, outcome| Step { client, what, path, outcome };
        let is_global_only = client.file(Scope::Project, self.places).is_none();
        let scope = self.scope.unwrap_or(if is_global_only && !self.clients.is_empty() {
            Scope::Global
        } else {
            Scope::Project
        });
        let Some(file) = client.file(scope, self.places) else {
            let refusal = Error::bad_input(format_args!(
                "{} has no settings for a project; use --scope global",
                client.name()
            ));
            return vec![step(
                "server",
                PathBuf::new(),
                if self.clients.is_empty() { Ok(Outcome::GlobalOnly) } else { Err(refusal) },
            )];
        };
        let text = read_if_there(&file).ok().flatten().unwrap_or_default();
        let was_there = wanted.is_some() && !edit::entry_of(client, &text, self.name).is_null();
        let outcome = self
            .rewrite(&file, |text| edit::server(client, text, self.name, wanted.map(|(launch, _)| launch)));
        let outcome =
            outcome.map(
                |outcome| if outcome == Outcome::Changed && was_there { Outcome::Replaced } else { outcome },
            );
        let mut steps = vec![step("server", file, outcome)];
        let claude = (client == Client::ClaudeCode).then(|| self.places.claude(scope));
        if let Some(file) = claude
            .as_ref()
            .map(|folder| folder.join("settings.json"))
            .filter(|file| extras.hook || self.has_hook(file))
        {
            let outcome =
                self.rewrite(&file, |text| edit::hook(text, self.name, wanted.map(|(_, hook)| hook)));
            steps.push(step("hook", file, outcome));
        }
        let bundles = [
            ("skills", client.skills(scope, self.places), bundle::SKILLS),
            ("agents", claude.map(|own| own.join("agents")), bundle::AGENTS),
        ];
        for (what, folder, files) in bundles
            .into_iter()
            .filter(|_| extras.skills && (wanted.is_some() || !self.skills_are_in_use(client, scope)))
        {
            steps.extend(
                folder.map(|folder| step(what, folder.clone(), self.place(&folder, files, wanted.is_some()))),
            );
        }
        steps
    }

    /// A hook that is there must follow the server to its new sources.
    fn has_hook(&self, file: &Path) -> bool {
        read_if_there(file)
            .ok()
            .flatten()
            .is_some_and(|text| edit::hook(&text, self.name, None).is_ok_and(|without| without != text))
    }

    /// Whether a server of ours will still be registered with a client that reads the same skills.
    fn skills_are_in_use(&self, client: Client, scope: Scope) -> bool {
        let has_server = |other: &Client| {
            let text = other
                .file(scope, self.places)
                .and_then(|file| read_if_there(&file).ok().flatten())
                .unwrap_or_default();
            let is_leaving = self.clients.is_empty() || self.clients.contains(other);
            edit::server(*other, &text, self.name, None)
                .ok()
                .filter(|_| is_leaving)
                .unwrap_or(text)
                .contains(env!("CARGO_PKG_NAME"))
        };
        Client::value_variants()
            .iter()
            .filter(|other| other.skills(scope, self.places) == client.skills(scope, self.places))
            .any(has_server)
    }

    fn rewrite(
        &self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String, Error>,
    ) -> Result<Outcome, Error> {
        let old = read_if_there(path)?.unwrap_or_default();
        let new =
            change(&old).map_err(|error| error.at(format_args!("{} was left as it is", path.display())))?;
        if new != old && !self.dry_run {
            write_atomically(path, &new)?;
        }
        Ok(if new == old { Outcome::Unchanged } else { Outcome::Changed })
    }

    /// Puts bundled files in a folder, or takes them out. One that differs from ours is the user's.
    fn place(&self, folder: &Path, files: bundle::Files, wanted: bool) -> Result<Outcome, Error> {
        let mut outcome = Outcome::Unchanged;
        for (name, content) in files {
            let path = folder.join(name);
            let content = content.replace(&format!("mcp__{USUAL_NAME}__"), &format!("mcp__{}__", self.name));
            outcome = outcome.max(match (read_if_there(&path)?.map(|old| old == content), wanted) {
                (Some(false), _) => Outcome::Kept,
                (Some(true), true) | (None, false) => Outcome::Unchanged,
                _ if self.dry_run => Outcome::Changed,
                (None, true) => write_atomically(&path, &content).map(|()| Outcome::Changed)?,
                (Some(true), false) => {
                    std::fs::remove_file(&path).map_err(|error| Error::new(error).at(path.display()))?;
                    // Fails, as it should, if the skill's folder has anything else in it.
                    _ = path.parent().map(std::fs::remove_dir);
                    Outcome::Changed
                }
            });
        }
        Ok(outcome)
    }
}

/// Building the system first means that a client is never given a server that cannot start.
fn launch(sources: &Sources) -> Result<Launch, Error> {
    let mut folders = indexmap::IndexSet::new();
    for name in sources.build()?.programs() {
        folders.extend(program::unusual_folder(&name));
    }
    let path = (!folders.is_empty())
        .then(|| std::env::join_paths(folders.into_iter().chain(program::usual_folders())));
    let text = |path: std::ffi::OsString| {
        path.into_string().map_err(|path| Error::new("the path is not valid UTF-8").at(path.display()))
    };
    Ok(Launch {
        program: text(std::env::current_exe()?.into())?,
        arguments: sources.flags()?.into_iter().map(text).collect::<Result<_, _>>()?,
        path: path.transpose().map_err(Error::new)?.map(text).transpose()?,
    })
}
