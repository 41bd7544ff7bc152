//! `journal`, `keep` and `[run.NAME]`.

use std::path::Path;

use super::domains::arguments;
use super::file::{File, duration};
use super::spec::Spec;
use crate::journal::sqlite::SqliteStore;
use crate::provider::template::Expander;
use crate::state::{Class, Error};
use crate::system::memory::{Memory, Run};

pub(super) fn open(written: &Path, base: &Path) -> Result<Memory, Error> {
    let text = written.to_string_lossy();
    let expanded = Expander::default().expand(&text)?;
    match expanded.split_once("://") {
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", _)) => {
            return Ok(Memory::new(
                crate::journal::postgres::PostgresStore::new(&text, base)?,
                Default::default(),
            ));
        }
        Some(_) => {
            let why = if cfg!(feature = "postgres") {
                "a URL must begin with postgres://"
            } else {
                "this build lacks the `postgres` feature"
            };
            return Err(Error::of(Class::Unsupported, why));
        }
        None => {}
    }
    let path = std::path::absolute(if expanded == text { base.join(written) } else { base.join(expanded) })?;
    Ok(Memory::new(SqliteStore::new(&path).map_err(|error| error.at(written.display()))?, path))
}

/// `memory` is that of `--journal`, which wins over the file's.
pub(super) fn configure(spec: &Spec, file: &File, memory: &mut Option<Memory>) -> Result<(), Error> {
    if memory.is_none() {
        *memory = file.parse(&spec.journal, |path| open(Path::new(path), &file.base))?;
    }
    let keep = file.parse(&spec.keep, duration)?;
    let run = |(name, run): (&super::spec::Name, &super::spec::RunSpec)| {
        let command =
            arguments(run.command.get_ref()).map_err(|error| file.wrong(run.command.span(), error))?;
        Ok((name.get_ref().clone(), Run { command, folder: file.base.clone() }))
    };
    let runs = spec.run.iter().map(run).collect::<Result<_, Error>>()?;
    if let Some(memory) = memory {
        (memory.keep, memory.runs) = (keep.unwrap_or(memory.keep), runs);
    }
    Ok(())
}
