//! The tools and their arguments: one table for the schemas and for checking calls.
//!
//! These words are in an agent's context on every turn, and a test counts their tokens.

use serde_json::json;

use crate::state::spelling::{quote, suggest};
use crate::state::{Class, Error, Json, JsonMap};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Onboard,
    Query,
    Verify,
    Reconcile,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Type {
    Text,
    /// A whole number from 0.
    Whole,
    Seconds,
    Flag,
    Object,
    Fields,
    Claims,
    /// An integer in the schema, but operators are accepted too.
    Count,
}

pub(crate) struct Parameter(pub &'static str, pub Type, pub &'static str);

const VERIFY: [Parameter; 8] = [
    Parameter("domain", Type::Text, ""),
    Parameter("filter", Type::Object, "Which records; as in state_query"),
    Parameter("expect", Type::Object, "What every one of them must meet; same syntax"),
    Parameter("count", Type::Count, "How many must match (default: at least one). 0 claims absence"),
    Parameter("live", Type::Flag, "Accept only direct observation, not a file or table"),
    Parameter("claims", Type::Claims, "Several {domain,filter,expect,count} at once"),
    Parameter("wait", Type::Seconds, "Retry until it holds, up to this many seconds (max 300)"),
    Parameter("stable", Type::Seconds, "Seconds it must keep holding"),
];

/// The arguments that make up one claim.
pub(super) const CLAIM: &[Parameter] = VERIFY.split_at(5).0;

impl Tool {
    pub const ALL: [Self; 4] = [Self::Onboard, Self::Query, Self::Verify, Self::Reconcile];

    pub fn named(name: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|tool| tool.name() == name).ok_or_else(|| {
            let advice = suggest(name, Self::ALL.map(Self::name));
            Error::of(Class::NotFound, format_args!("unknown tool {}; {advice}", quote(name)))
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Onboard => "state_onboard",
            Self::Query => "state_query",
            Self::Verify => "state_verify",
            Self::Reconcile => "state_reconcile",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Onboard => {
                "Call first. The system's current state in one digest: unknowns, drift, domains, rules."
            }
            Self::Query => "Current records of one domain. Domain _schema lists domains and their fields.",
            Self::Verify => {
                "Check a claim against current state before you trust or report it. \
                 Verdict: holds, fails or unknown (could not be seen; not a pass), with evidence."
            }
            Self::Reconcile => {
                "Drift between declared and observed: declared_but_missing, orphan, mismatch, rule_violation. \
                 Call after a change."
            }
        }
    }

    pub fn parameters(self) -> &'static [Parameter] {
        match self {
            Self::Onboard => &[Parameter("budget", Type::Whole, "Max tokens (default 2000)")],
            Self::Query => &[
                Parameter("domain", Type::Text, ""),
                Parameter(
                    "filter",
                    Type::Object,
                    "{field or a.b: value or {$op: value}}; $eq $ne $in $nin $gt $gte $lt $lte $contains $regex \
                     $exists. Orders numbers, versions and times (\"now-1h\")",
                ),
                Parameter("fields", Type::Fields, "Return only these"),
                Parameter("sort", Type::Text, "field, or -field for descending"),
                Parameter("limit", Type::Whole, ""),
                Parameter("offset", Type::Whole, ""),
                Parameter("group_by", Type::Text, "Count records per value of this field"),
            ],
            Self::Verify => &VERIFY,
            Self::Reconcile => &[
                Parameter("domain", Type::Text, "Check only this one"),
                Parameter("filter", Type::Object, "Narrows the list by kind, key or rule"),
                Parameter("offset", Type::Whole, ""),
            ],
        }
    }

    /// Flat, with one `type` on each property, because some clients drop every tool otherwise.
    pub fn schema(self) -> JsonMap {
        let property = |Parameter(name, kind, about): &Parameter| {
            let mut schema = match kind {
                Type::Text => json!({"type": "string"}),
                Type::Whole | Type::Count => json!({"type": "integer"}),
                Type::Seconds => json!({"type": "number"}),
                Type::Flag => json!({"type": "boolean"}),
                Type::Object => json!({"type": "object"}),
                Type::Fields => json!({"type": "array", "items": {"type": "string"}}),
                Type::Claims => json!({"type": "array", "items": {"type": "object"}}),
            };
            if !about.is_empty() {
                schema["description"] = (*about).into();
            }
            ((*name).to_owned(), schema)
        };
        let mut schema = JsonMap::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), self.parameters().iter().map(property).collect());
        if self == Self::Query {
            schema.insert("required".into(), json!(["domain"]));
        }
        schema
    }

    /// A call of this tool, as `next` gives it.
    pub fn call(self, arguments: impl Into<Json>) -> Json {
        json!({"tool": self.name(), "arguments": arguments.into()})
    }
}
