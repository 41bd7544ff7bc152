//! `demo`: the demo corpus, for people with no clone.

use std::path::Path;

use super::{bundle, write_atomically};
use crate::state::Error;

/// Writes the files that are missing, so a demo that someone has been editing is kept as it is.
pub(crate) fn unpack(folder: &Path) -> Result<(), Error> {
    let is_other = std::fs::read_dir(folder).is_ok_and(|mut all| all.next().is_some())
        && !folder.join("raw/services").is_dir();
    if is_other {
        return Err(Error::bad_input(format_args!(
            "{} has other files in it; name a new folder",
            folder.display()
        )));
    }
    let files = bundle::DEMO.iter().map(|(path, content)| (folder.join(path), content));
    files.filter(|(path, _)| !path.exists()).try_for_each(|(path, content)| write_atomically(&path, content))
}
