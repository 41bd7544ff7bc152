//! `journal`, `keep` and `[run.NAME]`.

use std::path::Path;

use super::domains::arguments;
use super::file::{File, duration};
use super::spec::Spec;
use crate::journal::sqlite::SqliteStore;
use crate::state::{Class, Error};
use crate::system::memory::{Memory, Run};

pub(super) fn open(written: &Path, base: &Path) -> Result<Memory, Error> {
    if written.to_string_lossy().contains("://") {
        return Err(Error::of(Class::Unsupported, "the journal is a SQLite file; a URL is not supported"));
    }
    let path = std::path::absolute(base.join(written))?;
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
