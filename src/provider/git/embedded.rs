//! A repository as libgit2 reads it, for machines without git.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use git2::{AttrCheckFlags, BranchType, ErrorCode, IndexEntryExtendedFlag, IndexEntryFlag, Oid, Status};

use super::model::{self, Branch, Change, Commit, Head, Repository, WorkTree};
use super::status::path_of;
use crate::provider::lock;
use crate::state::{Class, Deadline, Error, text};

pub(super) struct Embedded(Mutex<git2::Repository>);

fn failed(error: git2::Error) -> Error {
    Error::new(format_args!("{} (git is not installed, so libgit2 was asked)", error.message()))
}

fn needs_git(what: &str) -> Error {
    Error::of(Class::Unsupported, format_args!("{what} needs git, which is not installed"))
}

fn string(bytes: &[u8]) -> String {
    text::from_bytes(bytes).into_owned()
}

/// A ref's name without `refs/heads/` or the like.
fn short(name: &[u8]) -> String {
    string(name.splitn(3, |&byte| byte == b'/').last().unwrap_or(name))
}

impl Embedded {
    pub fn discover(dir: &Path) -> Result<Self, Error> {
        git2::Repository::discover(dir).map(|repository| Self(Mutex::new(repository))).map_err(failed)
    }

    fn with<T>(&self, read: impl FnOnce(&git2::Repository) -> Result<T, git2::Error>) -> Result<T, Error> {
        read(&lock(&self.0)).map_err(failed)
    }
}

fn commit(repository: &git2::Repository, id: Oid, with_files: bool) -> Result<Commit, git2::Error> {
    let commit = repository.find_commit(id)?;
    let files = || -> Result<_, git2::Error> {
        let parent = (commit.parent_count() > 0).then(|| commit.parent(0)?.tree()).transpose()?;
        let diff = repository.diff_tree_to_tree(parent.as_ref(), Some(&commit.tree()?), None)?;
        let mut files: Vec<String> =
            diff.deltas().filter_map(|d| d.new_file().path_bytes().map(string)).collect();
        files.dedup();
        Ok(files)
    };
    Ok(Commit {
        id: id.to_string(),
        subject: string(commit.summary_bytes().unwrap_or_default()),
        author: string(commit.author().name_bytes()),
        seconds: commit.time().seconds(),
        is_root: commit.parent_count() == 0,
        files: with_files.then(files).transpose()?,
    })
}

fn branch(repository: &git2::Repository, branch: &git2::Branch<'_>) -> Result<Branch, git2::Error> {
    let (full, id) = (string(branch.get().name_bytes()), branch.get().peel_to_commit()?.id());
    let upstream = repository.branch_upstream_name(&full).ok();
    let theirs = branch.upstream().ok().and_then(|upstream| upstream.get().target());
    let distance = theirs.map(|theirs| repository.graph_ahead_behind(id, theirs)).transpose()?;
    let tracks =
        repository.branch_upstream_remote(&full).ok().zip(repository.branch_upstream_merge(&full).ok());
    Ok(Branch {
        name: short(full.as_bytes()),
        commit: id.to_string(),
        current: branch.is_head(),
        upstream: upstream.map(|name| short(&name)),
        distance: distance.map(|(ahead, behind)| (ahead as u64, behind as u64)),
        tracks: tracks.map(|(remote, merge)| (string(&remote), string(&merge))),
    })
}

fn work_tree(repository: &git2::Repository) -> Result<WorkTree, git2::Error> {
    let mut tree = WorkTree::default();
    let (mut intended, mut last) = (Vec::new(), Vec::new());
    for entry in repository.index()?.iter() {
        let extended = IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended);
        let is_hidden =
            IndexEntryFlag::from_bits_truncate(entry.flags).is_valid() || extended.is_skip_worktree();
        tree.hidden += u64::from(is_hidden);
        if extended.is_intent_to_add() {
            intended.push(entry.path.clone());
        }
        tree.tracked += u64::from(last != entry.path);
        last = entry.path;
    }
    if tree.hidden > 0 {
        tree.gap = Some(needs_git("looking at files that are assumed unchanged").to_string());
    }
    let mut options = git2::StatusOptions::new();
    options.include_untracked(true).recurse_untracked_dirs(true).include_unreadable(true);
    for entry in repository.statuses(Some(&mut options))?.iter() {
        let (flags, path) = (entry.status(), entry.path_bytes());
        let has_filter = || repository.get_attr_bytes(&path_of(path), "filter", AttrCheckFlags::empty());
        if flags == Status::WT_UNREADABLE {
            tree.gap = Some(format!("{} cannot be read", string(path)));
            continue;
        }
        // libgit2 runs no filter, so it takes a touched file of Git LFS for a changed one.
        if flags == Status::WT_MODIFIED && has_filter()?.is_some() {
            tree.gap = Some(needs_git("comparing a file that has a filter").to_string());
            continue;
        }
        let status = match flags {
            _ if flags.is_conflicted() => "conflicted",
            _ if flags.is_wt_new() => "untracked",
            _ if flags.is_wt_deleted() || flags.is_index_deleted() => "deleted",
            _ if flags.is_index_new() => "added",
            _ => "modified",
        };
        let in_index =
            Status::INDEX_NEW | Status::INDEX_MODIFIED | Status::INDEX_DELETED | Status::INDEX_TYPECHANGE;
        let staged = flags.intersects(in_index) && !intended.iter().any(|one| one == path);
        let unstaged = flags.intersects(Status::WT_MODIFIED | Status::WT_DELETED | Status::WT_TYPECHANGE);
        tree.changes.push(Change { path: string(path), status, staged, unstaged });
    }
    Ok(tree.settle())
}

impl Repository for Embedded {
    fn root(&self) -> PathBuf {
        let repository = lock(&self.0);
        repository.workdir().unwrap_or(repository.path()).to_owned()
    }

    fn index(&self, _: &Deadline) -> Result<Vec<(String, String)>, Error> {
        self.with(|repository| {
            Ok(repository
                .index()?
                .iter()
                .map(|one| (string(&one.path), format!("{:o} {}", one.mode, one.id)))
                .collect())
        })
    }

    fn is_shallow(&self) -> bool {
        lock(&self.0).is_shallow()
    }

    fn head(&self, _: &Deadline) -> Result<Head, Error> {
        self.with(|repository| {
            let commit = match repository.head() {
                Err(error) if error.code() == ErrorCode::UnbornBranch => None,
                head => Some(commit(repository, head?.peel_to_commit()?.id(), false)?),
            };
            let branch = repository.find_reference("HEAD")?.symbolic_target_bytes().map(short);
            Ok(Head { branch, commit, operation: model::operation(repository.path(), |_| false) })
        })
    }

    fn branches(&self, _: &Deadline) -> Result<Vec<Branch>, Error> {
        let mut branches: Vec<Branch> = self.with(|repository| {
            repository.branches(Some(BranchType::Local))?.map(|found| branch(repository, &found?.0)).collect()
        })?;
        branches.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(branches)
    }

    fn tags(&self, _: &Deadline) -> Result<Vec<(String, String)>, Error> {
        self.with(|repository| {
            let mut tags = Vec::new();
            for tag in repository.references_glob("refs/tags/*")? {
                let tag = tag?;
                let target = tag.peel(git2::ObjectType::Any)?;
                let tagged = tag.peel_to_tag().ok().and_then(|tag| Some(tag.tagger()?.when()));
                let created = tagged.or_else(|| Some(target.as_commit()?.time())).map(|time| time.seconds());
                tags.push((created, short(tag.name_bytes()), target.id().to_string()));
            }
            tags.sort();
            Ok(tags.into_iter().map(|(_, name, commit)| (name, commit)).collect())
        })
    }

    fn work_tree(&self, _: &Deadline) -> Result<WorkTree, Error> {
        // libgit2 takes the files that a sparse checkout leaves out for deleted ones.
        if self
            .with(|repository| Ok(repository.config()?.get_bool("core.sparseCheckout").unwrap_or(false)))?
        {
            return Err(needs_git("a sparse checkout"));
        }
        self.with(work_tree)
    }

    fn history(
        &self,
        tip: &str,
        wanted: Option<&str>,
        with_files: bool,
        deadline: &Deadline,
        visit: &mut dyn FnMut(Commit) -> bool,
    ) -> Result<(), Error> {
        let repository = lock(&self.0);
        let wanted = wanted.unwrap_or_default().to_ascii_lowercase();
        let mut walk = repository.revwalk().map_err(failed)?;
        tip.parse().and_then(|tip| walk.push(tip)).map_err(failed)?;
        for id in walk {
            deadline.check()?;
            let id = id.map_err(failed)?;
            if id.to_string().starts_with(&wanted)
                && !visit(commit(&repository, id, with_files).map_err(failed)?)
            {
                break;
            }
        }
        Ok(())
    }

    fn is_ancestor(&self, older: &str, newer: &str, _: &Deadline) -> Result<bool, Error> {
        self.with(|repository| {
            let find = |id: &str| repository.find_commit(id.parse()?).map(|commit| commit.id());
            repository.graph_descendant_of(find(newer)?, find(older)?)
        })
    }

    fn remotes(&self, _: &Deadline) -> Result<Vec<String>, Error> {
        self.with(|repository| Ok(repository.remotes()?.iter_bytes().map(string).collect()))
    }

    fn remote_heads(&self, remote: &str, _: &Deadline) -> Result<HashMap<String, String>, Error> {
        let place = self.with(|repository| {
            let url = repository.find_remote(remote)?.url_bytes().to_vec();
            let path = path_of(url.strip_prefix(b"file://").unwrap_or(&url));
            Ok(repository.workdir().unwrap_or(repository.path()).join(path))
        })?;
        if !place.is_dir() {
            return Err(needs_git("asking a remote that is not a local folder"));
        }
        let heads = || {
            let theirs = git2::Repository::open(&place)?;
            let head = |head: git2::Reference<'_>| {
                Ok((string(head.name_bytes()), head.peel_to_commit()?.id().to_string()))
            };
            theirs
                .references_glob("refs/heads/*")?
                .map(|found| head(found?))
                .collect::<Result<_, git2::Error>>()
        };
        heads().map_err(failed)
    }
}
