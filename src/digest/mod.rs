//! What goes out: the digest, and the budget that every reply keeps. No I/O.

pub(crate) mod budget;
pub(crate) mod grid;
mod policy;
mod render;
#[cfg(test)]
mod tests;

pub(crate) use budget::Budget;
pub use policy::DigestPolicy;
pub(crate) use render::Layout;

use crate::state::Record;

/// The whole picture, before it is cut to a budget.
#[derive(Debug, Default)]
pub(crate) struct Digest {
    pub title: String,
    /// Those that await the reader's answer.
    pub objections: Option<crate::state::Json>,
    /// What could not be read or checked, and why.
    pub unknown: Vec<String>,
    /// The verdict on drift, with its counts. Never left out.
    pub summary: String,
    /// Lines in the order in which they are kept, each with the words that begin it.
    pub drift: Vec<(String, String)>,
    /// Counts the drift that is not in `drift` too.
    pub drift_total: usize,
    pub tables: Vec<Table>,
    pub rules: Vec<String>,
    pub last_decision: Option<String>,
    pub journal: Option<Briefing>,
}

/// The journal's part.
#[derive(Debug, Default)]
pub(crate) struct Briefing {
    pub heading: String,
    pub lines: Vec<String>,
    /// Counts what is not in `lines` too.
    pub total: usize,
    /// Where the rest is found.
    pub rest: String,
    pub cursor: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Table {
    pub name: String,
    /// The count, or why there is none.
    pub size: String,
    /// How many records there are, if that is known.
    pub count: Option<u64>,
    pub columns: Vec<String>,
    pub rows: Vec<Record>,
    /// The rows are the last ones, so it is the first that give way.
    pub from_end: bool,
}
