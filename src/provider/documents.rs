//! `file`: paths and globs, read in a format.

use std::path::PathBuf;
use std::time::SystemTime;

use super::described::Fetch;
use super::file;
use crate::format::{Documents, Format, Reader};
use crate::state::text::clip;
use crate::state::{Deadline, Error, Evidence, Location, Reading};

pub(crate) struct Files {
    pub base: PathBuf,
    pub patterns: Vec<String>,
    pub reader: Reader,
}

impl Fetch for Files {
    fn location(&self) -> Option<Location> {
        let paths: Vec<String> =
            self.patterns.iter().map(|pattern| self.base.join(pattern).display().to_string()).collect();
        Some(Location::Other(paths.join(", ")))
    }

    fn fetch(&self, deadline: &Deadline) -> Result<Reading, Error> {
        let mut paths = indexmap::IndexSet::new();
        for pattern in &self.patterns {
            let found = file::matching(&self.base, pattern).map_err(|error| error.at(pattern))?;
            if found.is_empty() {
                return Err(Error::new("no such file").at(pattern));
            }
            paths.extend(found);
        }
        // The oldest file bounds how current the whole is.
        let (mut documents, mut written) = (Documents::default(), SystemTime::now());
        for path in paths {
            deadline.check()?;
            let name = file::relative(&self.base, &path);
            let mut read = || {
                let format = self.reader.format.or_else(|| Format::of_file(&name));
                let format =
                    format.ok_or_else(|| Error::new("its name does not tell its format; set `format`"))?;
                let (bytes, stamp) = file::read(&path)?;
                written = written.min(stamp.modified);
                self.reader.add(format, bytes, &mut documents)
            };
            read().map_err(|error| error.at(&name))?;
        }
        let source = clip(&self.patterns.join(", "), 100).into_owned();
        self.reader
            .reading(documents, Evidence::recorded(&source, written))
            .map_err(|error| error.at(&source))
    }
}
