//! Getting started: writing an instance file, registering the server with clients, and unpacking the demo.

mod bundle;
pub(crate) mod demo;
mod detect;
pub(crate) mod init;
pub(crate) mod install;

use std::io::Write;
use std::path::Path;

use crate::state::Error;

/// Replaces a file in one step, so that a crash leaves the old one or the new. Its mode and a link to it are kept.
fn write_atomically(path: &Path, content: &str) -> Result<(), Error> {
    let write = || {
        let path = match path.canonicalize() {
            Ok(real) => real,
            // A link whose target is not there yet.
            Err(_) => std::path::absolute(
                path.read_link().map_or_else(|_| path.to_owned(), |target| path.with_file_name(target)),
            )?,
        };
        let folder = path.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // Created as any other file would be, but given the old one's mode before it holds anything.
        let mut new = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
        if let Ok(old) = path.metadata() {
            if old.permissions().readonly() {
                return Err(Error::new("it is read-only"));
            }
            keep_owner(new.as_file(), &old);
            new.as_file().set_permissions(old.permissions())?;
        }
        new.write_all(content.as_bytes())?;
        new.as_file().sync_all()?;
        new.persist(&path).map(drop).map_err(|failed| failed.error.into())
    };
    write().map_err(|error: Error| error.at(path.display()))
}

/// Matters under `sudo`. Anyone else owns the new file already, and may not give it away.
#[cfg(unix)]
fn keep_owner(new: &std::fs::File, old: &std::fs::Metadata) {
    use std::os::unix::fs::MetadataExt;
    _ = std::os::unix::fs::fchown(new, Some(old.uid()), Some(old.gid()));
}

#[cfg(not(unix))]
fn keep_owner(_: &std::fs::File, _: &std::fs::Metadata) {}

/// A file's text, or `None` if there is no such file.
fn read_if_there(path: &Path) -> Result<Option<String>, Error> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
        text => text.map(Some).map_err(|error| Error::new(error).at(path.display())),
    }
}
