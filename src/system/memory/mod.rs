//! The journal, checked against the system.

mod briefing;
mod changes;
mod debate;
mod disputes;
mod domains;
mod notes;
mod outline;
#[cfg(feature = "http")]
mod overview;
mod record;
mod runs;
mod search;
mod session;
mod todos;
mod verdicts;

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;

pub(super) use self::briefing::{brief, entry_page, handoff, since};
pub(super) use self::changes::upkeep;
pub(super) use self::debate::run as debate;
pub(super) use self::disputes::awaiting;
pub(crate) use self::domains::Table;
pub(super) use self::domains::{QUALIFIER, plans, scan};
pub(super) use self::notes::attach;
#[cfg(feature = "http")]
pub(super) use self::overview::overview;
pub(super) use self::record::{checked_claim, run as record};
pub(super) use self::search::search;
pub(crate) use self::session::Session;
pub(super) use self::verdicts::{Verdicts, report, to_verify};
use super::System;
use crate::journal::{Access, Entry, Store, Transaction};
use crate::state::text::{self, clip};
use crate::state::{Class, Domain, Error};

/// Who made what nobody wrote: a closed todo, a recurrence, a change.
const ITSELF: &str = "state-rag-mcp";

pub(crate) struct Memory {
    pub store: Box<dyn Store>,
    /// Empty unless it is a file.
    pub path: PathBuf,
    /// How long `changes` are kept.
    pub keep: Duration,
    pub notes: bool,
    pub actor: Option<String>,
    pub runs: IndexMap<String, Run>,
    pub(super) domains: Vec<(Domain, Table)>,
}

/// A pinned command.
pub(crate) struct Run {
    /// Not empty.
    pub command: Vec<String>,
    pub folder: PathBuf,
}

impl Memory {
    pub fn new(store: impl Store + 'static, path: PathBuf) -> Self {
        let keep = Duration::from_secs(90 * 86_400);
        Self {
            store: Box::new(store),
            path,
            keep,
            notes: true,
            actor: None,
            runs: IndexMap::new(),
            domains: domains::all(),
        }
    }

    pub fn domain_names(&self) -> impl Iterator<Item = String> {
        self.domains.iter().map(|(domain, _)| domain.name.clone())
    }

    fn read(&self) -> Result<Box<dyn Transaction>, Error> {
        self.store.begin(Access::Read)
    }

    /// The name of its token, or else `--actor`, or else the client, or else the user.
    pub fn author(&self, session: Option<&Session>) -> String {
        let user = || {
            std::env::var("USER").or_else(|_| std::env::var("USERNAME")).unwrap_or_else(|_| "person".into())
        };
        let actor = session.and_then(|session| session.actor.clone()).or_else(|| self.actor.clone());
        clip(&actor.unwrap_or_else(|| session.map_or_else(user, Session::client)), 60).into_owned()
    }
}

impl System {
    pub(crate) fn memory(&self) -> Result<&Memory, Error> {
        let missing = || {
            Error::of(
                Class::Unsupported,
                "there is no journal; give --journal, or set `journal` in the instance file",
            )
        };
        self.memory.as_ref().ok_or_else(missing)
    }
}

/// An entry on one line. Its text is quoted and attributed, so that it cannot pass for ours or for an instruction.
fn quoted(entry: &Entry, marks: &str, length: usize) -> String {
    let [by, said] =
        [clip(&entry.by, 30), clip(&entry.text, length)].map(|part| text::json(&part.as_ref().into()));
    let marks = if marks.is_empty() { String::new() } else { format!(" [{marks}]") };
    format!("{} {}{marks} by {by}: {said}", entry.id, entry.kind.name())
}
