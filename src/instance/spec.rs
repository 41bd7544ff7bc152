//! `state-rag.toml` as it is written. The comments on the keys are what an editor shows, through the JSON Schema.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::knowledge::{ActionSpec, ApiSpec, LibrarySpec, McpSpec, SearchSpec};
pub(super) use super::spanned::{Any, Spanned, Table};
use crate::format::Format;
use crate::reconcile::DriftKind;
use crate::state::{Basis, Kind};

pub(super) type Name = Spanned<String>;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "state-rag.toml")]
pub(super) struct Spec {
    /// The name in the digest.
    pub system: Option<String>,
    /// A JSON file whose top-level lists are domains.
    pub state: Option<Spanned<Several>>,
    /// A database whose tables and views are domains.
    pub sqlite: Option<Spanned<Several>>,
    /// A folder of a git working tree.
    pub git: Option<Spanned<Several>>,
    /// Count uncommitted work as drift.
    pub reconcile_git: Option<Spanned<bool>>,
    /// A SQLite file or a postgres:// URL, for facts, decisions, todos and changes. `${VAR}` expands.
    pub journal: Option<Name>,
    /// How long the journal keeps `changes`. The default is "90d".
    pub keep: Option<Spanned<Time>>,
    /// Commands that `state-rag-mcp run NAME` runs and records.
    pub run: IndexMap<Name, RunSpec>,
    /// Documents and code to search and to cite.
    pub library: IndexMap<Name, LibrarySpec>,
    /// How `state_search` ranks.
    pub search: SearchSpec,
    /// OpenAPI documents, whose operations become domains and writes.
    pub api: IndexMap<Name, ApiSpec>,
    /// Other MCP servers, whose tools become domains and writes.
    pub mcp: IndexMap<Name, McpSpec>,
    /// Commands that `state_act` may run.
    pub action: IndexMap<Name, ActionSpec>,
    /// Who may call `serve`.
    pub http: HttpSpec,
    /// Named lists of records, each from one source.
    pub domain: IndexMap<Name, DomainSpec>,
    /// Pairs of domains that should agree.
    pub reconcile: IndexMap<Name, ReconcileSpec>,
    /// What should always hold.
    pub rule: Vec<Spanned<RuleSpec>>,
    /// Drift that is accepted for a time.
    pub waiver: Vec<Spanned<WaiverSpec>>,
    /// How the digest shows each domain.
    pub digest: IndexMap<Name, DigestSpec>,
}

#[derive(Deserialize, JsonSchema)]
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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DomainSpec {
    /// A path, a glob, or a list of them.
    pub file: Option<Spanned<Several>>,
    /// An argument list, never a shell line.
    pub command: Option<Spanned<Several>>,
    /// Run the command on this host.
    pub ssh: Option<Name>,
    /// Exit codes that are as good as 0.
    pub ok_exit: Option<Spanned<Vec<i32>>>,
    /// A URL to GET. `${VAR}` expands.
    pub http: Option<Name>,
    /// HTTP headers. `${VAR}` expands.
    pub headers: Option<Spanned<IndexMap<String, String>>>,
    /// The JSONPath of the next page's URL.
    pub next: Option<Name>,
    /// A database file, with `table` or `sql`.
    pub sqlite: Option<Name>,
    /// A connection URL, with `table` or `sql`. `${VAR}` expands.
    pub postgres: Option<Name>,
    /// The table or view to read.
    pub table: Option<Name>,
    /// A query that only reads.
    pub sql: Option<Name>,
    /// The records themselves.
    pub records: Option<Spanned<Vec<Any>>>,
    /// Look at this machine or its services.
    pub probe: Option<Spanned<Probe>>,
    /// For the endpoints probe: a URL for each name.
    pub urls: Option<Spanned<IndexMap<String, String>>>,
    /// For the files probe: paths and globs.
    pub paths: Option<Spanned<Several>>,
    /// The default comes from the file's extension, or is `json`.
    pub format: Option<Spanned<Format>>,
    /// For `lines`: a regex whose named groups are the fields.
    pub pattern: Option<Name>,
    /// No output is an answer, and not unknown.
    pub allow_empty: bool,
    /// The JSONPath of the records.
    pub select: Option<Name>,
    /// The fields to keep, under their new names.
    pub fields: Option<IndexMap<Name, FieldSpec>>,
    /// Values for fields that are absent.
    pub defaults: Table,
    /// Keep only the records that match.
    #[serde(rename = "where")]
    pub filter: Option<Spanned<Table>>,
    /// What the values at each path mean.
    pub types: IndexMap<String, Types>,
    /// The field or fields that name a record.
    pub key: Several,
    /// One line for `_schema`.
    pub description: String,
    /// More paths to mask.
    pub secret: Several,
    /// Paths that only look secret.
    pub public: Several,
    /// Recorded evidence that is older is unknown.
    pub max_age: Option<Spanned<Time>>,
    /// `live` says that this file or table is the thing itself.
    pub basis: Option<Basis>,
    /// How long a reading may take.
    pub timeout: Option<Spanned<Time>>,
    /// How long the digest and queries may reuse a reading.
    pub ttl: Option<Spanned<Time>>,
    /// Keep it out of the digest.
    pub on_demand: bool,
    /// Whether the journal notes its changes. The default is true.
    pub track: Option<bool>,
    /// Paths whose changes the journal does not note.
    pub volatile: Several,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RunSpec {
    /// An argument list, never a shell line.
    pub command: Spanned<Several>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Probe {
    Processes,
    Ports,
    Endpoints,
    Files,
}

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a path, or a table of `from`, `pattern` and `optional`"
)]
pub(super) enum FieldSpec {
    Path(String),
    Cut { from: String, pattern: Option<String>, optional: Option<bool> },
}

// TOML reads an unquoted `a.b = "time"` as a table in a table.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a type: number, version, quantity, time, image or caseless")]
pub(super) enum Types {
    Kind(Kind),
    Below(IndexMap<String, Types>),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected seconds, or a time such as \"15m\"")]
pub(super) enum Time {
    Seconds(f64),
    Text(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReconcileSpec {
    /// The domain that says what should be there.
    pub declared: Name,
    /// The domain that says what is there.
    pub observed: Name,
    /// The field or fields that pair their records.
    #[serde(default)]
    pub key: Several,
    /// What an observed record must meet to count as being there.
    pub present: Option<Spanned<Table>>,
    /// How many must be present: a number, or a declared path.
    pub replicas: Option<ReplicasSpec>,
    /// The paths to compare. The default is every declared field.
    pub compare: Option<Several>,
    /// Paths not to compare.
    #[serde(default)]
    pub ignore: Several,
    /// Which undeclared records are drift: all, none, or those that match.
    pub orphans: Option<Spanned<Orphans>>,
    /// Objects whose extra keys are drift.
    #[serde(default)]
    pub exact: Several,
    /// Lists whose extra items are fine.
    #[serde(default)]
    pub partial: Several,
    /// Lists of scalars that are sets.
    #[serde(default)]
    pub unordered: Several,
    /// Ready-made settings.
    pub preset: Option<Preset>,
    /// Nothing declared is an answer, and not unknown.
    #[serde(default)]
    pub allow_empty: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a whole number, or the path of one")]
pub(super) enum ReplicasSpec {
    Fixed(u64),
    At(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected true, false or a filter")]
pub(super) enum Orphans {
    All(bool),
    Ours(Table),
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Preset {
    Kubernetes,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RuleSpec {
    /// The rule in words.
    pub text: String,
    /// The default is the text.
    pub name: Option<String>,
    /// The domain of its claim.
    pub domain: Option<Name>,
    /// For a domain that is an operation.
    pub args: Option<Table>,
    /// Which records.
    pub filter: Option<Table>,
    /// What each of them must meet.
    pub expect: Option<Table>,
    /// How many must match.
    pub count: Option<Any>,
    /// Accept only direct observation.
    pub live: Option<bool>,
    /// Instead of a claim: an expression in which each domain is a list.
    pub cel: Option<Name>,
    /// It holds when no record matches.
    #[serde(default)]
    pub allow_empty: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WaiverSpec {
    /// Only drift in this domain.
    pub domain: Option<Name>,
    /// Only this key, which may be a glob.
    pub key: Option<Key>,
    /// Only this kind.
    pub kind: Option<DriftKind>,
    /// Only violations of this rule.
    pub rule: Option<Name>,
    /// Only differences at or below these paths.
    pub fields: Option<Several>,
    /// Why it is accepted.
    pub reason: String,
    /// The last day, in UTC.
    pub until: Spanned<Any>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a key, as the drift shows it")]
pub(super) enum Key {
    Text(String),
    Number(i64),
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct DigestSpec {
    /// Show only these paths.
    pub fields: Option<Several>,
    /// Show at most so many records.
    pub max: Option<usize>,
    /// Show the last records instead of the first.
    pub last: bool,
    /// Leave the domain out.
    pub skip: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct HttpSpec {
    /// A bearer token for each agent, under its name as an actor. `${VAR}` expands.
    pub tokens: IndexMap<String, String>,
    /// The person's token, which alone approves and adjudicates. `${VAR}` expands.
    pub admin_token: Option<String>,
    /// The names under which the server is reached, besides its address and localhost.
    pub hosts: Vec<String>,
    /// Requests a second for each token. The default is 200.
    pub rate: Option<std::num::NonZeroU32>,
}
