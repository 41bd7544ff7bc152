//! `state-rag.toml` as it is written. Spans let a mistake name its line.

use indexmap::IndexMap;
use serde::Deserialize;
use toml::{Spanned, Table};

use crate::format::Format;
use crate::reconcile::DriftKind;
use crate::state::{Basis, Kind};

pub(super) type Name = Spanned<String>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Spec {
    pub system: Option<String>,
    pub state: Option<Spanned<Several>>,
    pub sqlite: Option<Spanned<Several>>,
    pub git: Option<Spanned<Several>>,
    pub reconcile_git: Option<Spanned<bool>>,
    pub domain: IndexMap<Name, DomainSpec>,
    pub reconcile: IndexMap<Name, ReconcileSpec>,
    pub rule: Vec<Spanned<RuleSpec>>,
    pub waiver: Vec<Spanned<WaiverSpec>>,
    pub digest: IndexMap<Name, DigestSpec>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(super) enum Several {
    One(String),
    Many(Vec<String>),
}

impl Default for Several {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Several {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::Many(many) => many,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DomainSpec {
    pub file: Option<Spanned<Several>>,
    pub command: Option<Spanned<Several>>,
    pub ssh: Option<Name>,
    pub ok_exit: Option<Spanned<Vec<i32>>>,
    pub http: Option<Name>,
    pub headers: Option<Spanned<IndexMap<String, String>>>,
    pub next: Option<Name>,
    pub sqlite: Option<Name>,
    pub postgres: Option<Name>,
    pub table: Option<Name>,
    pub sql: Option<Name>,
    pub records: Option<Spanned<Vec<toml::Value>>>,
    pub probe: Option<Spanned<Probe>>,
    pub urls: Option<Spanned<IndexMap<String, String>>>,
    pub paths: Option<Spanned<Several>>,
    pub format: Option<Spanned<Format>>,
    pub pattern: Option<Name>,
    pub allow_empty: bool,
    pub select: Option<Name>,
    pub fields: Option<IndexMap<Name, FieldSpec>>,
    pub defaults: Table,
    #[serde(rename = "where")]
    pub filter: Option<Spanned<Table>>,
    pub types: IndexMap<String, Types>,
    pub key: Several,
    pub description: String,
    pub secret: Several,
    pub public: Several,
    pub max_age: Option<Spanned<Time>>,
    pub basis: Option<Basis>,
    pub timeout: Option<Spanned<Time>>,
    pub ttl: Option<Spanned<Time>>,
    pub on_demand: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Probe {
    Processes,
    Ports,
    Endpoints,
    Files,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a path, or a table of `from` and `pattern`")]
pub(super) enum FieldSpec {
    Path(String),
    Cut { from: String, pattern: Option<String> },
}

/// TOML reads an unquoted `a.b = "time"` as a table in a table.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a type: number, version, quantity, time, image or caseless")]
pub(super) enum Types {
    Kind(Kind),
    Below(IndexMap<String, Types>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected seconds, or a time such as \"15m\"")]
pub(super) enum Time {
    Seconds(f64),
    Text(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReconcileSpec {
    pub declared: Name,
    pub observed: Name,
    #[serde(default)]
    pub key: Several,
    pub present: Option<Spanned<Table>>,
    pub replicas: Option<ReplicasSpec>,
    pub compare: Option<Several>,
    #[serde(default)]
    pub ignore: Several,
    pub orphans: Option<Spanned<Orphans>>,
    #[serde(default)]
    pub exact: Several,
    #[serde(default)]
    pub partial: Several,
    #[serde(default)]
    pub unordered: Several,
    pub preset: Option<Preset>,
    #[serde(default)]
    pub allow_empty: bool,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or the path of one")]
pub(super) enum ReplicasSpec {
    Fixed(u64),
    At(String),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected true, false or a filter")]
pub(super) enum Orphans {
    All(bool),
    Ours(Table),
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Preset {
    Kubernetes,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleSpec {
    pub text: String,
    pub name: Option<String>,
    pub domain: Option<Name>,
    pub filter: Option<Table>,
    pub expect: Option<Table>,
    pub count: Option<toml::Value>,
    pub live: Option<bool>,
    pub cel: Option<Name>,
    #[serde(default)]
    pub allow_empty: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct WaiverSpec {
    pub domain: Option<Name>,
    pub key: Option<Key>,
    pub kind: Option<DriftKind>,
    pub rule: Option<Name>,
    pub fields: Option<Several>,
    pub reason: String,
    pub until: Spanned<toml::Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a key, as the drift shows it")]
pub(super) enum Key {
    Text(String),
    Number(i64),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DigestSpec {
    pub fields: Option<Several>,
    pub max: Option<usize>,
    pub last: bool,
    pub skip: bool,
}
