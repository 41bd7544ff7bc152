//! What the log holds. This is also the format of an export, so names here are kept for good.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::state::{Json, time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Event {
    pub seq: u64,
    pub at: String,
    pub by: String,
    #[serde(rename = "type")]
    pub kind: EventType,
    /// An entry's id, a domain, a run's name or a session.
    pub subject: String,
    pub data: Json,
}

super::entry::named! {
    EventType {
        Created = "created",
        Changed = "changed",
        Purged = "purged",
        /// A record or a drift item differs from its last reading.
        Change = "change",
        Run = "run",
        /// A move in the debate of a proposal.
        Move = "move",
        /// A step of a plan to make a write.
        Plan = "plan",
        // Of each of the rest, only the newest per subject is kept.
        /// The last reading of a domain.
        Baseline = "baseline",
        /// What a connection has done so far.
        Session = "session",
        /// How often an entry was asked for.
        Used = "used",
        /// How far `change` events have been removed for their age.
        Pruned = "pruned",
    }
}

impl EventType {
    /// Those that say what happened, and not only where things stand.
    pub const HISTORY: &[Self] =
        &[Self::Created, Self::Changed, Self::Purged, Self::Change, Self::Run, Self::Move, Self::Plan];
}

impl Event {
    pub fn new(kind: EventType, subject: &str, by: &str, data: Json) -> Self {
        Self {
            seq: 0,
            at: time::show(Timestamp::now()),
            by: by.to_owned(),
            kind,
            subject: subject.to_owned(),
            data,
        }
    }
}
