//! Source flags and `state-rag.toml`, made into a system.

use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexMap;

use crate::digest::DigestPolicy;
use crate::provider::file;
use crate::provider::git::Git;
use crate::provider::microstack::Microstack;
use crate::provider::sqlite::Sqlite;
use crate::provider::state_file::StateFile;
use crate::state::Error;
use crate::system::System;
use crate::{format, reconcile};

#[derive(Debug, Default)]
pub(crate) struct Sources {
    pub state: Vec<PathBuf>,
    pub sqlite: Vec<PathBuf>,
    pub git: Vec<PathBuf>,
    pub microstack: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub timeout: Option<Duration>,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    #[serde(default)]
    digest: IndexMap<String, DigestPolicy>,
}

impl Sources {
    pub fn is_empty(&self) -> bool {
        let paths = self.state.iter().chain(&self.sqlite).chain(&self.git);
        paths.chain(&self.microstack).chain(&self.config).next().is_none()
    }

    /// Reads the instance file, and no source.
    pub fn build(&self) -> Result<System, Error> {
        let mut builder = System::builder();
        if let Some(timeout) = self.timeout {
            builder = builder.timeout(timeout);
        }
        for path in &self.state {
            builder.mount("state", label("--state", path, false)?, StateFile::new(path.clone()));
        }
        for path in &self.sqlite {
            builder.mount("sqlite", label("--sqlite", path, false)?, Sqlite::new(path.clone()));
        }
        for path in &self.git {
            let name = builder.mount("git", label("--git", path, true)?, Git::new(path.clone()));
            builder.check(reconcile::git::Uncommitted::new(&name));
        }
        if let Some(path) = &self.microstack {
            let name = builder.mount(
                "microstack",
                label("--microstack", path, true)?,
                Microstack::new(path.clone()),
            );
            builder.check(reconcile::microstack::Services::new(&name));
        }
        if let Some(path) = &self.config {
            let read = || format::toml::read::<Config>(&file::read_text(path)?.0);
            for (domain, policy) in read().map_err(|error| error.at(path.display()))?.digest {
                builder = builder.digest(domain, policy);
            }
        }
        builder.build()
    }
}

/// The name of the file or folder. A path that is wrong from the start is a typo, so it stops the start.
fn label(flag: &str, path: &Path, is_folder: bool) -> Result<Option<String>, Error> {
    let wrong =
        |cause: &dyn std::fmt::Display| Error::bad_input(format_args!("{flag} {}: {cause}", path.display()));
    let real = path.canonicalize().map_err(|error| wrong(&error))?;
    match (is_folder, real.is_dir()) {
        (true, false) => Err(wrong(&"it is not a folder")),
        (false, true) => Err(wrong(&"it is a folder, not a file")),
        _ => Ok(Some(file::short_name(&real))),
    }
}
