//! Source flags and `state-rag.toml`, made into a system.

mod checks;
mod domains;
mod file;
mod spec;

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::provider::file::short_name;
use crate::provider::git::Git;
use crate::provider::microstack::Microstack;
use crate::provider::sqlite::Sqlite;
use crate::provider::state_file::StateFile;
use crate::reconcile;
use crate::state::Error;
use crate::system::{System, SystemBuilder};

#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub state: Vec<PathBuf>,
    pub sqlite: Vec<PathBuf>,
    pub git: Vec<PathBuf>,
    pub microstack: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub timeout: Option<Duration>,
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
        self.wholes().next().is_none() && self.config.is_none()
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
        if let Some(path) = &self.config {
            builder = file::load(path, builder, mounted)
                .map_err(|error| Error::bad_input(error.at(path.display())))?;
        }
        builder.build()
    }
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
        let (name, label, path) = (builder.free_name(self.name()), Some(short_name(&real)), path.to_owned());
        match self {
            Self::State => builder.mount(&name, label, StateFile::new(path)),
            Self::Sqlite => builder.mount(&name, label, Sqlite::new(path, Default::default())),
            Self::Git { reconciled } => {
                builder.mount(&name, label, Git::new(path, reconciled));
                if reconciled {
                    builder.check(reconcile::git::Uncommitted::new(&name));
                }
            }
            Self::Microstack => {
                builder.mount(&name, label, Microstack::new(path));
                builder.check(reconcile::microstack::Services::new(&name));
            }
        }
        Ok(name)
    }
}
