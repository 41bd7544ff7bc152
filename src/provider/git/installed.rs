//! A repository as the installed `git` reports it. No command here writes, fetches or prompts.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::model::{self, Branch, Commit, Head, Repository, WorkTree};
use crate::provider::child::{Child, Output};
use crate::state::{Deadline, Error, text};

/// Set by hooks and wrappers, these would point git at another repository than the one asked for.
const REDIRECTIONS: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

pub(super) struct Installed {
    pub root: PathBuf,
    pub git_dir: PathBuf,
    shallow: bool,
}

fn start(dir: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> std::io::Result<Child> {
    let mut command = Command::new("git");
    // Unlike `-uall`, this setting reaches submodules too.
    command.arg("-C").arg(dir).args(["-c", "status.showUntrackedFiles=all"]);
    command
        .args(["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"])
        .args(arguments);
    command.envs([("LC_ALL", "C"), ("GIT_TERMINAL_PROMPT", "0"), ("GIT_NO_LAZY_FETCH", "1")]);
    for name in REDIRECTIONS {
        command.env_remove(name);
    }
    Child::spawn(command)
}

pub(super) fn succeeded(output: Output) -> Result<Output, Error> {
    if output.status.success() { Ok(output) } else { Err(output.failure().at("git")) }
}

impl Installed {
    /// `None` if git is not installed.
    pub fn discover(dir: &Path, deadline: &Deadline) -> Result<Option<Self>, Error> {
        let child = match start(dir, ["rev-parse", "--is-shallow-repository", "--git-dir", "--show-cdup"]) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            child => child?,
        };
        let stdout = succeeded(child.finish(deadline)?)?.stdout;
        let mut lines = stdout.split(|&byte| byte == b'\n');
        let shallow = lines.next() == Some(b"true");
        let [git_dir, root] =
            [(); 2].map(|()| dir.join(super::status::path_of(lines.next().unwrap_or_default())));
        Ok(Some(Self { root, git_dir, shallow }))
    }

    pub fn start(&self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Child, Error> {
        Ok(start(&self.root, arguments)?)
    }

    fn text(&self, arguments: &[&str], deadline: &Deadline) -> Result<String, Error> {
        let output = succeeded(self.start(arguments)?.finish(deadline)?)?;
        // git passes over a ref that it cannot read, and still succeeds.
        if output.stderr.contains("ignoring broken ref") {
            return Err(Error::new(output.stderr).at("git"));
        }
        Ok(text::from_bytes(&output.stdout).into_owned())
    }

    /// For commands that say "no" with exit 1.
    fn ask(&self, arguments: &[&str], deadline: &Deadline) -> Result<Option<String>, Error> {
        let output = self.start(arguments)?.finish(deadline)?;
        if output.status.code() == Some(1) && output.stderr.is_empty() {
            return Ok(None);
        }
        Ok(Some(text::from_bytes(&succeeded(output)?.stdout).trim_end_matches('\n').to_owned()))
    }

    fn log(
        &self,
        range: &[&str],
        with_files: bool,
        deadline: &Deadline,
        visit: &mut dyn FnMut(Commit) -> bool,
    ) -> Result<(), Error> {
        let format = [
            "log",
            "-z",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--format=%x00%H%x00%P%x00%ct%x00%an%x00%s",
        ];
        let files = [
            "--name-only",
            "--root",
            "--no-renames",
            "--diff-merges=first-parent",
            "--ignore-submodules=none",
        ];
        let child =
            self.start(format.iter().chain(files.iter().filter(|_| with_files)).chain(range).chain(&["--"]))?;
        // Each commit is an empty field, the five of the format, and then its files.
        let (mut pending, mut fields) = (Vec::new(), Vec::<String>::new());
        while let Some(chunk) = child.read(deadline)? {
            pending.extend(chunk);
            let Some(end) = pending.iter().rposition(|&byte| byte == 0) else { continue };
            for field in pending[..end].split(|&byte| byte == 0).map(text::from_bytes) {
                if field.is_empty()
                    && fields.len() > 5
                    && !visit(commit(std::mem::take(&mut fields), with_files)?)
                {
                    return Ok(());
                }
                fields.push(Cow::into_owned(field));
            }
            pending.drain(..=end);
        }
        succeeded(child.finish(deadline)?)?;
        if !fields.is_empty() {
            visit(commit(fields, with_files)?);
        }
        Ok(())
    }
}

fn commit(mut fields: Vec<String>, with_files: bool) -> Result<Commit, Error> {
    let mut files = fields.split_off(fields.len().min(6));
    let [_, id, parents, seconds, author, subject] =
        <[String; 6]>::try_from(fields).map_err(|_| Error::new("git log ended in the middle of a commit"))?;
    if let Some(first) = files.first_mut().filter(|first| first.starts_with('\n')) {
        first.remove(0);
    }
    let (seconds, is_root) = (seconds.parse().unwrap_or(i64::MIN), parents.is_empty());
    Ok(Commit { id, subject, author, seconds, is_root, files: with_files.then_some(files) })
}

/// Reads `ahead 1, behind 2`. An upstream that is `gone` has no distance.
fn distance(track: &str) -> Option<(u64, u64)> {
    let count = |word| track.split(", ").find_map(|part| part.strip_prefix(word)?.parse().ok()).unwrap_or(0);
    (track != "gone").then(|| (count("ahead "), count("behind ")))
}

impl Repository for Installed {
    fn root(&self) -> PathBuf {
        self.root.clone()
    }

    fn index(&self, deadline: &Deadline) -> Result<Vec<(String, String)>, Error> {
        // An entry is mode, id and stage, then a tab and the path.
        let entry = |entry: &str| {
            let (about, path) = entry.split_once('\t')?;
            Some((path.to_owned(), about.rsplit_once(' ')?.0.to_owned()))
        };
        Ok(self.text(&["ls-files", "-s", "-z"], deadline)?.split('\0').filter_map(entry).collect())
    }

    fn is_shallow(&self) -> bool {
        self.shallow
    }

    fn head(&self, deadline: &Deadline) -> Result<Head, Error> {
        let branch = self.ask(&["symbolic-ref", "-q", "HEAD"], deadline)?;
        let resolve = |name: &str| self.ask(&["rev-parse", "-q", "--verify", name], deadline);
        let mut commit = None;
        if let Some(id) = resolve("HEAD")? {
            self.log(&["-1", &id], false, deadline, &mut |first| commit.replace(first).is_none())?;
        }
        // With reftable, some of the markers are refs and not files.
        let has_ref =
            |name: &str| self.git_dir.join("reftable").exists() && matches!(resolve(name), Ok(Some(_)));
        let branch = branch.map(|name| name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned());
        Ok(Head { branch, commit, operation: model::operation(&self.git_dir, has_ref) })
    }

    fn branches(&self, deadline: &Deadline) -> Result<Vec<Branch>, Error> {
        let format = "--format=%(refname:lstrip=2)%00%(objectname)%00%(HEAD)%00%(upstream:lstrip=2)%00\
                      %(upstream:track,nobracket)%00%(upstream:remotename)%00%(upstream:remoteref)";
        let branch = |line: &str| {
            let [name, commit, head, upstream, track, remote, merge] =
                line.split('\0').collect::<Vec<_>>()[..]
            else {
                return Err(Error::new("git for-each-ref gave a line that was not asked for"));
            };
            let follows = !upstream.is_empty();
            Ok(Branch {
                name: name.into(),
                commit: commit.into(),
                current: head == "*",
                upstream: follows.then(|| upstream.into()),
                distance: distance(track).filter(|_| follows),
                tracks: follows.then(|| (remote.into(), merge.into())),
            })
        };
        self.text(&["for-each-ref", format, "refs/heads"], deadline)?.lines().map(branch).collect()
    }

    fn tags(&self, deadline: &Deadline) -> Result<Vec<(String, String)>, Error> {
        let format =
            "--format=%(refname:lstrip=2) %(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end)";
        let listing = self
            .text(&["for-each-ref", "--sort=refname", "--sort=creatordate", format, "refs/tags"], deadline)?;
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once(' '))
            .map(|(a, b)| (a.into(), b.into()))
            .collect())
    }

    fn work_tree(&self, deadline: &Deadline) -> Result<WorkTree, Error> {
        super::status::read(self, deadline)
    }

    fn history(
        &self,
        tip: &str,
        wanted: Option<&str>,
        with_files: bool,
        deadline: &Deadline,
        visit: &mut dyn FnMut(Commit) -> bool,
    ) -> Result<(), Error> {
        if let Some(prefix) = wanted {
            let objects = self.text(&["rev-parse", &format!("--disambiguate={prefix}")], deadline)?;
            match objects.lines().collect::<Vec<_>>()[..] {
                [] => return Ok(()),
                [id] => match self.is_ancestor(id, tip, deadline) {
                    Ok(true) => return self.log(&["-1", id], with_files, deadline, visit),
                    Ok(false) => return Ok(()),
                    Err(_) => {}
                },
                _ => {}
            }
        }
        self.log(&[tip], with_files, deadline, visit)
    }

    fn is_ancestor(&self, older: &str, newer: &str, deadline: &Deadline) -> Result<bool, Error> {
        Ok(self.ask(&["merge-base", "--is-ancestor", older, newer], deadline)?.is_some())
    }

    fn remotes(&self, deadline: &Deadline) -> Result<Vec<String>, Error> {
        Ok(self.text(&["remote"], deadline)?.lines().map(Into::into).collect())
    }

    fn remote_heads(&self, remote: &str, deadline: &Deadline) -> Result<HashMap<String, String>, Error> {
        let listing = self.text(&["ls-remote", "--heads", "--", remote], deadline)?;
        Ok(listing
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(id, name)| (name.into(), id.into()))
            .collect())
    }
}
