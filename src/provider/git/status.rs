//! The working tree, from `git status` and a look at the files that git was told to pass over.

use std::path::PathBuf;

use super::installed::{Installed, succeeded};
use super::model::{Change, WorkTree};
use crate::state::{Deadline, Error, text};

/// More would not fit on a command line.
const MOST_HIDDEN: usize = 200;

pub(super) fn read(git: &Installed, deadline: &Deadline) -> Result<WorkTree, Error> {
    let status =
        git.start(["status", "--porcelain=v2", "-z", "--no-renames", "-uall", "--ignore-submodules=none"])?;
    let index = succeeded(git.start(["ls-files", "-v", "-z"])?.finish(deadline)?)?;
    let status = succeeded(status.finish(deadline)?)?;
    // git only warns of a folder that it may not read, and goes on.
    let warning = status
        .stderr
        .lines()
        .find(|line| line.contains("Permission denied") || line.contains("could not open"));
    let mut tree =
        WorkTree { gap: warning.map(|line| Error::new(line).at("git").to_string()), ..WorkTree::default() };
    for entry in fields(&status.stdout).filter(|entry| !entry.starts_with(b"#")) {
        tree.changes
            .push(change(entry).ok_or_else(|| Error::new("git status gave an entry of an unknown kind"))?);
    }
    let is_sparse = git.git_dir.join("info/sparse-checkout").exists();
    let (mut hidden, mut last) = (Vec::new(), None);
    for (tag, path) in fields(&index.stdout).filter_map(|entry| Some((*entry.first()?, entry.get(2..)?))) {
        // A conflict lists its file once for each side.
        tree.tracked += u64::from(last.replace(path) != Some(path));
        let is_skipped = tag.eq_ignore_ascii_case(&b'S');
        let is_left_out =
            || is_sparse && is_skipped && git.root.join(path_of(path)).symlink_metadata().is_err();
        if (is_skipped || tag.is_ascii_lowercase()) && !is_left_out() {
            hidden.push(path);
        }
    }
    tree.hidden = hidden.len() as u64;
    if hidden.len() > MOST_HIDDEN {
        tree.gap = Some(format!("git was told to assume {} files unchanged", hidden.len()));
    } else if !hidden.is_empty() {
        add_hidden_changes(git, &hidden, &mut tree, deadline)?;
    }
    Ok(tree.settle())
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
}

/// One entry of porcelain format 2.
fn change(entry: &[u8]) -> Option<Change> {
    let path = |before| {
        Some(text::from_bytes(entry.splitn(before + 1, |&byte| byte == b' ').nth(before)?).into_owned())
    };
    match *entry {
        [b'?', ..] => Some(Change::unstaged(path(1)?, "untracked")),
        [b'u', ..] => Some(Change::unstaged(path(10)?, "conflicted")),
        [b'1', _, index, disk, ..] => {
            let status = match (index, disk) {
                (b'D', _) | (_, b'D') => "deleted",
                (b'A', _) | (_, b'A') => "added",
                _ => "modified",
            };
            Some(Change { path: path(8)?, status, staged: index != b'.', unstaged: disk != b'.' })
        }
        _ => None,
    }
}

fn add_hidden_changes(
    git: &Installed,
    paths: &[&[u8]],
    tree: &mut WorkTree,
    deadline: &Deadline,
) -> Result<(), Error> {
    let run = |command: &[&str], paths: &[&[u8]]| {
        let arguments = command.iter().map(PathBuf::from).chain(paths.iter().map(|path| path_of(path)));
        Ok::<_, Error>(succeeded(git.start(arguments)?.finish(deadline)?)?.stdout)
    };
    let named = |path: &[u8]| text::from_bytes(path).into_owned();
    let mut files = Vec::new();
    for &path in paths {
        match git.root.join(path_of(path)).symlink_metadata() {
            Ok(metadata) if metadata.is_file() => files.push(path),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                tree.changes.push(Change::unstaged(named(path), "deleted"));
            }
            _ => tree.gap = Some(format!("git was told to assume {} unchanged", named(path))),
        }
    }
    if files.is_empty() {
        return Ok(());
    }
    // Both list the files in the index's order. An index entry is mode, id, stage and path.
    let (stored, actual) =
        (run(&["ls-files", "-s", "-z", "--"], &files)?, run(&["hash-object", "--"], &files)?);
    for ((path, stored), actual) in files.iter().zip(fields(&stored)).zip(actual.split(|&byte| byte == b'\n'))
    {
        if stored.split(|&byte| byte == b' ').nth(1) != Some(actual) {
            tree.changes.push(Change::unstaged(named(path), "modified"));
        }
    }
    Ok(())
}

#[cfg(unix)]
pub(super) fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
