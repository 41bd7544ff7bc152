//! Source flags and `state-rag.toml`, made into a system.

mod checks;
mod domains;
mod file;
mod fingerprint;
#[cfg(feature = "http")]
pub(crate) mod http;
mod journal;
mod keys;
mod knowledge;
mod spanned;
mod spec;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::provider::file::read_text;
use crate::provider::git::Git;
use crate::provider::microstack::Microstack;
use crate::provider::sqlite::Sqlite;
use crate::provider::state_file::StateFile;
use crate::reconcile;
use crate::state::{Error, Json};
use crate::system::{System, SystemBuilder};

pub(crate) const INSTANCE_FILE: &str = "state-rag.toml";

#[derive(Clone, Debug, Default)]
pub(crate) struct Sources {
    pub state: Vec<PathBuf>,
    pub sqlite: Vec<PathBuf>,
    pub git: Vec<PathBuf>,
    pub microstack: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub timeout: Option<Duration>,
    pub journal: Option<PathBuf>,
    pub actor: Option<String>,
    pub no_notes: bool,
    pub allow_actions: bool,
}

/// A source that a flag names, or the top-level key of the same name.
#[derive(Clone, Copy, PartialEq)]
enum Whole {
    State,
    Sqlite,
    Git { reconciled: bool },
    Microstack,
}

impl Sources {
    fn wholes(&self) -> impl Iterator<Item = (Whole, &PathBuf)> {
        let all: [(Whole, &[PathBuf]); 4] = [
            (Whole::State, &self.state),
            (Whole::Sqlite, &self.sqlite),
            (Whole::Git { reconciled: true }, &self.git),
            (Whole::Microstack, self.microstack.as_slice()),
        ];
        all.into_iter().flat_map(|(whole, paths)| paths.iter().map(move |path| (whole, path)))
    }

    pub fn is_empty(&self) -> bool {
        self.wholes().next().is_none() && self.config.is_none() && self.journal.is_none()
    }

    /// For a command that a person types: with no source, the instance file of this folder.
    pub fn or_instance_file(&self) -> Result<Self, Error> {
        if self.is_empty() && !Path::new(INSTANCE_FILE).exists() {
            let flags = "--state, --sqlite, --git, --microstack or --config";
            return Err(Error::bad_input(format!(
                "no source: run `state-rag-mcp init` here, or give {flags}"
            )));
        }
        Ok(Self {
            config: self.config.clone().or_else(|| self.is_empty().then(|| INSTANCE_FILE.into())),
            ..self.clone()
        })
    }

    /// The flags that name these sources from any folder.
    pub fn flags(&self) -> Result<Vec<OsString>, Error> {
        let mut flags = Vec::new();
        for (name, path) in self
            .config
            .iter()
            .map(|path| ("config", path))
            .chain(self.journal.iter().map(|path| ("journal", path)))
            .chain(self.wholes().map(|(whole, path)| (whole.name(), path)))
        {
            let is_path = name != "journal"
                || !(path.to_string_lossy().contains("://") || path.to_string_lossy().starts_with("${"));
            let value =
                if is_path { std::path::absolute(path)?.components().collect() } else { path.clone() };
            flags.extend([format!("--{name}").into(), value.into()]);
        }
        flags.extend(
            self.timeout.iter().flat_map(|time| ["--timeout".into(), time.as_secs_f64().to_string().into()]),
        );
        flags.extend(self.actor.iter().flat_map(|name| ["--actor".into(), name.into()]));
        flags.extend(self.no_notes.then(|| "--no-notes".into()));
        flags.extend(self.allow_actions.then(|| "--allow-actions".into()));
        Ok(flags)
    }

    /// Reads the instance file, and no source.
    pub fn build(&self) -> Result<System, Error> {
        let mut builder = System::builder();
        if let Some(timeout) = self.timeout {
            builder = builder.timeout(timeout);
        }
        let mut mounted = Vec::new();
        for (whole, path) in self.wholes() {
            let wrong = |error: Error| error.at(format_args!("--{} {}", whole.name(), path.display()));
            mounted.push((whole, whole.mount(path, &mut builder).map_err(wrong)?));
        }
        *builder.memory() = self
            .journal
            .as_ref()
            .map(|path| journal::open(path, Path::new("")))
            .transpose()
            .map_err(|error| error.at("--journal"))?;
        if let Some(path) = &self.config {
            builder = read_text(path)
                .and_then(|(text, stamp)| file::load(path, text, stamp.modified, builder, mounted))
                .map_err(|error| Error::bad_input(error.at(path.display())))?;
        }
        if let Some(memory) = builder.memory() {
            (memory.actor, memory.notes) = (self.actor.clone(), !self.no_notes);
        }
        if self.allow_actions {
            builder.allow_actions()?;
        }
        builder.build()
    }
}

/// The system that `text` would describe as the instance file of `folder`.
pub(crate) fn from_text(text: &str, folder: &Path) -> Result<System, Error> {
    file::load(
        &folder.join(INSTANCE_FILE),
        text.to_owned(),
        std::time::SystemTime::now(),
        System::builder(),
        Vec::new(),
    )?
    .build()
}

/// The JSON Schema of the instance file, in the draft that editors know best.
pub(crate) fn schema() -> Json {
    schemars::generate::SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<spec::Spec>()
        .to_value()
}

impl Whole {
    fn name(self) -> &'static str {
        match self {
            Self::State => "state",
            Self::Sqlite => "sqlite",
            Self::Git { .. } => "git",
            Self::Microstack => "microstack",
        }
    }

    /// Gives the name that qualifies its domains. A path that is wrong from the start is a typo, so it is an error.
    fn mount(self, path: &Path, builder: &mut SystemBuilder) -> Result<String, Error> {
        let real = path.canonicalize().map_err(Error::bad_input)?;
        match (matches!(self, Self::Git { .. } | Self::Microstack), real.is_dir()) {
            (true, false) => return Err(Error::bad_input("it is not a folder")),
            (false, true) => return Err(Error::bad_input("it is a folder, not a file")),
            _ => {}
        }
        let (name, real, path) = (builder.free_name(self.name()), Some(real), path.to_owned());
        match self {
            Self::State => builder.mount(&name, real, StateFile::new(path)),
            Self::Sqlite => builder.mount(&name, real, Sqlite::new(path, Default::default())),
            Self::Git { reconciled } => {
                builder.mount(&name, real, Git::new(path, reconciled));
                if reconciled {
                    builder.check(reconcile::git::Uncommitted::new(&name));
                }
            }
            Self::Microstack => {
                builder.mount(&name, real, Microstack::new(path));
                builder.check(reconcile::microstack::Services::new(&name));
            }
        }
        Ok(name)
    }
}
