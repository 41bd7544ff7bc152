//! `git_remote`: whether each branch is pushed, by asking the remote. A tracking ref only says what was once so.

use std::collections::HashMap;

use super::model::{Branch, Repository};
use crate::provider::Query;
use crate::state::{Deadline, Error, Value, record};

pub(super) fn add_records(
    repository: &dyn Repository,
    branches: &[Branch],
    query: &mut Query<'_>,
) -> Result<(), Error> {
    let deadline = query.deadline;
    let remotes = repository.remotes(deadline)?;
    let usual = remotes.iter().find(|name| *name == "origin" || remotes.len() == 1);
    let mut asked = HashMap::new();
    for branch in branches {
        // A branch may follow another local one, under the remote `.`.
        let tracks = branch.tracks.as_ref().filter(|(remote, _)| remote != ".");
        let mut followed = None;
        let (remote_commit, pushed) = match tracks.map(|(remote, _)| remote).or(usual) {
            None if remotes.is_empty() => (Value::Null, false.into()),
            None => unknown("the branch has no upstream, and no remote is named origin"),
            Some(remote) => {
                match asked.entry(remote).or_insert_with(|| repository.remote_heads(remote, deadline)) {
                    Err(error) => unknown(error.clone().at(remote)),
                    Ok(heads) => {
                        // A branch that was started from another follows that one, but is pushed under its own name.
                        let own = heads.get(&format!("refs/heads/{}", branch.name));
                        followed = tracks
                            .map(|(_, name)| name)
                            .filter(|name| own.is_none() && heads.contains_key(*name));
                        match own.or_else(|| heads.get(&tracks?.1)) {
                            Some(theirs) => (
                                theirs.as_str().into(),
                                contains(repository, theirs, &branch.commit, deadline),
                            ),
                            None => (Value::Null, false.into()),
                        }
                    }
                }
            }
        };
        let mut record = record! {
            "branch" => branch.name.as_str(),
            "commit" => branch.commit.as_str(),
            "remote_commit" => remote_commit,
            "pushed" => pushed,
        };
        if let Some(name) = followed {
            record.set("remote_branch", name.trim_start_matches("refs/heads/"));
        }
        query.add(record);
    }
    Ok(())
}

fn unknown(cause: impl std::fmt::Display) -> (Value, Value) {
    (Value::unreadable(&cause), Value::unreadable(&cause))
}

fn contains(repository: &dyn Repository, theirs: &str, ours: &str, deadline: &Deadline) -> Value {
    if theirs == ours {
        return true.into();
    }
    match repository.is_ancestor(ours, theirs, deadline) {
        Ok(false)
            if repository.is_shallow()
                && !matches!(repository.is_ancestor(theirs, ours, deadline), Ok(true)) =>
        {
            Value::unreadable("the clone is too shallow to tell")
        }
        Ok(answer) => answer.into(),
        Err(_) => match deadline.check() {
            Ok(()) => Value::unreadable("the remote has commits that are not here; fetch first"),
            Err(late) => Value::unreadable(late),
        },
    }
}
