//! Where a reading came from.

use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::json;

use super::{Json, Path, Record, secret, time};

/// What was looked at, and when it was true.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub(crate) source: String,
    pub(crate) basis: Basis,
    pub(crate) as_of: Timestamp,
    /// Why records may be missing. What is there is still good, but absence proves nothing.
    pub(crate) gap: Option<String>,
    /// The header that came with the records. It shows a misspelt field even when there are none.
    pub(crate) columns: Option<Vec<String>>,
    /// The source does not tell when it was written, so `as_of` is when it was read.
    pub(crate) undated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Basis {
    Live,
    Recorded,
}

impl Evidence {
    /// The thing itself was looked at, just now.
    pub fn live(source: impl Into<String>) -> Self {
        let source = source.into();
        let source = secret::mask_text(&source).unwrap_or(source);
        Self { source, basis: Basis::Live, as_of: Timestamp::now(), gap: None, columns: None, undated: false }
    }

    /// A file or table that someone wrote, last at `written`. It cannot settle a `live` claim.
    pub fn recorded(source: impl Into<String>, written: SystemTime) -> Self {
        let as_of = Timestamp::try_from(written).unwrap_or(Timestamp::UNIX_EPOCH);
        Self { basis: Basis::Recorded, as_of, ..Self::live(source) }
    }

    pub(crate) fn with_gap(self, gap: Option<String>) -> Self {
        Self { gap, ..self }
    }

    pub(crate) fn with_columns(self, columns: Option<Vec<String>>) -> Self {
        Self { columns, ..self }
    }

    /// The columns, if they are known and `path` is in none of them.
    pub(crate) fn columns_without(&self, path: &Path) -> Option<&Vec<String>> {
        self.columns.as_ref().filter(|columns| !columns.iter().any(|column| path.starts_at(column)))
    }

    pub(crate) fn to_json(&self) -> Json {
        json!({"source": self.source, "basis": self.basis, "as_of": time::show(self.as_of)})
    }
}

/// A whole domain in memory. A failed reading is an `Err`, never an empty list.
#[derive(Debug)]
pub(crate) struct Reading {
    pub records: Vec<Record>,
    pub evidence: Evidence,
}
