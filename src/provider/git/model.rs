//! What is asked of a repository, whichever reader answers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::state::{Deadline, Error, Record, record};

pub(super) trait Repository: Send + Sync {
    fn root(&self) -> PathBuf;

    fn is_shallow(&self) -> bool;

    /// Each tracked path, with its mode and hash.
    fn index(&self, deadline: &Deadline) -> Result<Vec<(String, String)>, Error>;

    fn head(&self, deadline: &Deadline) -> Result<Head, Error>;

    fn branches(&self, deadline: &Deadline) -> Result<Vec<Branch>, Error>;

    /// Name and commit, oldest first.
    fn tags(&self, deadline: &Deadline) -> Result<Vec<(String, String)>, Error>;

    fn work_tree(&self, deadline: &Deadline) -> Result<WorkTree, Error>;

    /// Visits the history of `tip` until `visit` declines. Commits whose id does not start with `wanted` may
    /// be left out.
    fn history(
        &self,
        tip: &str,
        wanted: Option<&str>,
        with_files: bool,
        deadline: &Deadline,
        visit: &mut dyn FnMut(Commit) -> bool,
    ) -> Result<(), Error>;

    /// Fails if either commit is not here.
    fn is_ancestor(&self, older: &str, newer: &str, deadline: &Deadline) -> Result<bool, Error>;

    fn remotes(&self, deadline: &Deadline) -> Result<Vec<String>, Error>;

    /// Asks the remote for its branches: full ref name to commit.
    fn remote_heads(&self, remote: &str, deadline: &Deadline) -> Result<HashMap<String, String>, Error>;
}

pub(super) struct Head {
    pub branch: Option<String>,
    pub commit: Option<Commit>,
    pub operation: Option<&'static str>,
}

pub(super) struct Commit {
    pub id: String,
    pub subject: String,
    pub author: String,
    /// When it was committed.
    pub seconds: i64,
    pub is_root: bool,
    pub files: Option<Vec<String>>,
}

pub(super) struct Branch {
    pub name: String,
    pub commit: String,
    pub current: bool,
    pub upstream: Option<String>,
    /// Commits ahead of the upstream, and behind it.
    pub distance: Option<(u64, u64)>,
    /// The upstream's remote, and the ref's name there.
    pub tracks: Option<(String, String)>,
}

impl Branch {
    pub fn record(&self) -> Record {
        record! {
            "name" => self.name.as_str(),
            "commit" => self.commit.as_str(),
            "current" => self.current,
            "upstream" => self.upstream.as_deref(),
            "ahead" => self.distance.map(|(ahead, _)| ahead),
            "behind" => self.distance.map(|(_, behind)| behind),
        }
    }
}

#[derive(Default)]
pub(super) struct WorkTree {
    pub changes: Vec<Change>,
    pub tracked: u64,
    /// Files that git was told not to look at.
    pub hidden: u64,
    /// Why changes may be missing.
    pub gap: Option<String>,
}

impl WorkTree {
    /// Sorts the changes, and leaves one per file. What is on disk now comes last, and names the status.
    pub fn settle(mut self) -> Self {
        self.changes.sort_by(|a, b| a.path.cmp(&b.path));
        self.changes.dedup_by(|later, kept| {
            let same = later.path == kept.path;
            if same {
                (kept.status, kept.staged) = (later.status, kept.staged || later.staged);
            }
            same
        });
        self
    }
}

pub(super) struct Change {
    pub path: String,
    pub status: &'static str,
    pub staged: bool,
    pub unstaged: bool,
}

impl Change {
    pub fn unstaged(path: String, status: &'static str) -> Self {
        Self { path, status, staged: false, unstaged: true }
    }

    pub fn record(&self) -> Record {
        let mut record =
            record! { "path" => self.path.as_str(), "status" => self.status, "staged" => self.staged };
        // `staged` alone would pass for "all of it is staged".
        if self.staged && self.unstaged {
            record.set("unstaged", true);
        }
        record
    }
}

/// The operation in progress, from the files that git keeps for it.
pub(super) fn operation(git_dir: &Path, has_ref: impl Fn(&str) -> bool) -> Option<&'static str> {
    let markers = [
        ("rebase-apply/applying", "am"),
        ("rebase-apply", "rebase"),
        ("rebase-merge", "rebase"),
        ("MERGE_HEAD", "merge"),
        ("CHERRY_PICK_HEAD", "cherry-pick"),
        ("REVERT_HEAD", "revert"),
        ("BISECT_LOG", "bisect"),
    ];
    let is_there = |name: &str| git_dir.join(name).exists() || (name.ends_with("_HEAD") && has_ref(name));
    markers.into_iter().find(|(name, _)| is_there(name)).map(|(_, operation)| operation).or_else(|| {
        let todo = std::fs::read(git_dir.join("sequencer/todo")).ok()?;
        Some(if todo.starts_with(b"revert") { "revert" } else { "cherry-pick" })
    })
}
