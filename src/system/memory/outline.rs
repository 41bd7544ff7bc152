//! For people: the tree of todos, and the chain of reasons behind an entry.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::todos;
use crate::journal::{Entry, Status, Transaction, Verb};
use crate::state::{Cancel, Error, Json};
use crate::system::System;
use crate::system::snapshot::Snapshot;

/// One line of a tree.
fn row(entry: &Entry, depth: usize, marks: String) -> Json {
    json!({"depth": depth, "id": entry.id, "kind": entry.kind, "text": entry.text, "marks": marks})
}

/// The open todos, each under its parent. A branch ranks as its best todo does.
pub(super) fn todo_rows(snapshot: &Snapshot<'_>, journal: &dyn Transaction) -> Result<Vec<Json>, Error> {
    let ranked = todos::ranked(journal)?;
    let places: HashMap<&str, usize> =
        ranked.iter().enumerate().map(|(at, one)| (one.todo.id.as_str(), at)).collect();
    let parent = |at: &usize| {
        ranked[*at].todo.linked(Verb::ChildOf).iter().find_map(|id| places.get(id.as_str()).copied())
    };
    let (mut children, mut placed) = (HashMap::<Option<usize>, Vec<usize>>::new(), HashSet::new());
    for best in 0..ranked.len() {
        for at in std::iter::successors(Some(best), parent).take_while(|at| placed.insert(*at)) {
            children.entry(parent(&at)).or_default().push(at);
        }
    }
    let below = |at, depth| children.get(&at).into_iter().flatten().rev().map(move |child| (*child, depth));
    let (mut rows, mut next) = (Vec::new(), Vec::from_iter(below(None, 0)));
    while let Some((at, depth)) = next.pop() {
        let one = &ranked[at];
        rows.push(row(&one.todo, depth, one.marks(snapshot.standing(&one.todo))));
        next.extend(below(Some(at), depth + 1));
    }
    Ok(rows)
}

impl System {
    pub(crate) fn todo_tree(&self) -> Result<Vec<Json>, Error> {
        let (memory, cancel) = (self.memory()?, Cancel::default());
        let snapshot = Snapshot::new(self, &cancel);
        todos::advance(&snapshot, memory)?;
        todo_rows(&snapshot, memory.read()?.as_ref())
    }

    /// The entry, what it rests on and what that rests on, and what follows from it.
    pub(crate) fn why(&self, id: &str) -> Result<Vec<Json>, Error> {
        const REASONS: [(Verb, &str); 4] = [
            (Verb::Justifies, "because"),
            (Verb::Causes, "caused by"),
            (Verb::Constrains, "constrained by"),
            (Verb::Supersedes, "superseded by"),
        ];
        const AROUND: [(Verb, &str); 5] = [
            (Verb::Supersedes, "supersedes"),
            (Verb::AlternativeTo, "instead of"),
            (Verb::Justifies, "justifies"),
            (Verb::Causes, "causes"),
            (Verb::Constrains, "constrains"),
        ];
        let (memory, cancel) = (self.memory()?, Cancel::default());
        let (snapshot, journal) = (Snapshot::new(self, &cancel), memory.read()?);
        let (mut rows, mut seen, mut next) =
            (Vec::new(), HashSet::new(), vec![(journal.entry(id)?, 0, "", true)]);
        while let Some((entry, depth, link, follow)) = next.pop() {
            let status = (entry.status != Status::Open).then(|| entry.status.name().to_owned());
            let marks: Vec<String> = status
                .into_iter()
                .chain([snapshot.marks(journal.as_ref(), &entry)?])
                .filter(|mark| !mark.is_empty())
                .collect();
            let mut line = row(&entry, depth, marks.join(", "));
            line["link"] = link.into();
            rows.push(line);
            if !follow || !seen.insert(entry.id.clone()) {
                continue;
            }
            let mut below = Vec::new();
            for (verb, link) in REASONS {
                below.extend(
                    journal.linking(verb, &entry.id)?.into_iter().map(|other| (other, depth + 1, link, true)),
                );
            }
            for id in entry.linked(Verb::ChildOf) {
                below.push((journal.entry(id)?, depth + 1, "part of", true));
            }
            if depth == 0 {
                below.extend(
                    journal
                        .linking(Verb::AlternativeTo, &entry.id)?
                        .into_iter()
                        .map(|other| (other, 1, "instead of", false)),
                );
                for (id, link) in AROUND
                    .iter()
                    .flat_map(|(verb, link)| entry.linked(*verb).iter().map(move |id| (id, *link)))
                {
                    below.push((journal.entry(id)?, 1, link, false));
                }
            }
            next.extend(below.into_iter().rev());
        }
        Ok(rows)
    }
}
