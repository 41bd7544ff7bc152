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
    Record,
    Search,
    Debate,
    Act,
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

#[derive(Clone, Copy)]
pub(crate) struct Parameter(pub &'static str, pub Type, pub &'static str);

const VERIFY: [Parameter; 9] = [
    Parameter("domain", Type::Text, ""),
    Parameter("args", Type::Object, ""),
    Parameter("filter", Type::Object, "Which records; as in state_query"),
    Parameter("expect", Type::Object, "What every one of them must meet; same syntax"),
    Parameter("count", Type::Count, "How many must match (default: at least one). 0 claims absence"),
    Parameter("live", Type::Flag, "Accept only direct observation, not a file or table"),
    Parameter("claims", Type::Claims, "Several {domain,filter,expect,count} at once"),
    Parameter("wait", Type::Seconds, "Only after a change: seconds to retry until it holds"),
    Parameter("stable", Type::Seconds, "Seconds it must keep holding"),
];

const RECORD: [Parameter; 15] = [
    Parameter("kind", Type::Text, "fact, decision, todo, handoff or note"),
    Parameter("text", Type::Text, ""),
    Parameter("check", Type::Object, "A state_verify claim: why it is true, or when a todo is done"),
    Parameter("cite", Type::Object, "{source, quote}: words that must stand in that document"),
    Parameter("level", Type::Text, "project (always in the digest), domain, module or snippet"),
    Parameter("tags", Type::Fields, ""),
    Parameter(
        "links",
        Type::Object,
        "{verb: [ids]}, read as this VERB those: supersedes, child_of, blocks, justifies, causes, constrains, alternative_to",
    ),
    Parameter("priority", Type::Whole, "1 (highest) to 5"),
    Parameter("ttl", Type::Text, "Expires after, e.g. 72h"),
    Parameter("due", Type::Text, ""),
    Parameter("every", Type::Text, "A todo recurs"),
    Parameter("id", Type::Text, ""),
    Parameter("status", Type::Text, "open, done or retired"),
    Parameter("edit", Type::Object, "{find, replace, nth?} on the text"),
    Parameter("version", Type::Whole, "Refuse if it has changed since"),
];

/// What is configured, as far as it shapes the tools.
#[derive(Clone, Debug, Default)]
pub(crate) struct Offer {
    pub journal: bool,
    pub library: bool,
    pub operations: bool,
    pub search: bool,
    pub debate: bool,
    pub act: bool,
    /// The description of `domain`. Knowing the names saves an agent a turn.
    pub domains: String,
}

impl Offer {
    pub fn tools(&self) -> Vec<Tool> {
        let optional = [
            (Tool::Record, self.journal),
            (Tool::Search, self.search),
            (Tool::Debate, self.debate),
            (Tool::Act, self.act),
        ];
        let offered = optional.into_iter().filter_map(|(tool, is_on)| is_on.then_some(tool));
        [Tool::Onboard, Tool::Query, Tool::Verify, Tool::Reconcile].into_iter().chain(offered).collect()
    }

    pub fn tool(&self, name: &str) -> Result<Tool, Error> {
        let tools = self.tools();
        tools.iter().copied().find(|tool| tool.name() == name).ok_or_else(|| {
            if name == Tool::Act.name() && self.operations {
                return Error::of(
                    Class::Denied,
                    "actions are off; they need a journal, and a server started with --allow-actions",
                );
            }
            let advice = suggest(name, tools.iter().map(|tool| tool.name()));
            Error::of(Class::NotFound, format_args!("unknown tool {}; {advice}", quote(name)))
        })
    }

    /// The domains that can be searched.
    pub fn places(&self) -> Vec<&'static str> {
        let all = [
            ("journal", self.journal),
            ("documents", self.library),
            ("symbols", self.library),
            ("operations", self.operations),
            ("_schema", true),
        ];
        all.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
    }
}

/// The arguments that make up one claim.
pub(super) const CLAIM: &[Parameter] = VERIFY.split_at(6).0;

impl Tool {
    pub fn name(self) -> &'static str {
        match self {
            Self::Onboard => "state_onboard",
            Self::Query => "state_query",
            Self::Verify => "state_verify",
            Self::Reconcile => "state_reconcile",
            Self::Record => "state_record",
            Self::Search => "state_search",
            Self::Debate => "state_debate",
            Self::Act => "state_act",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Record => {
                "Remember something in the shared journal (kind, text), or change an entry (id). Give it a check and it is verified whenever it is read. End a session with a handoff."
            }
            Self::Search => {
                "Find knowledge by words or an exact name; never live state. Open a hit with state_query(domain, {id})."
            }
            Self::Debate => {
                "Settle a proposal with other agents. It reaches consensus only while its check holds. Answer any objections that a reply shows."
            }
            Self::Act => {
                "Make a write from domain operations. Without plan it only previews and gives one; repeat the call with that plan to run it once."
            }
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

    pub fn parameters(self, offer: &Offer) -> Vec<Parameter> {
        let journal = offer.journal;
        let added: &[Parameter] = match self {
            Self::Onboard if journal => &[
                Parameter("since", Type::Whole, "A digest's cursor: give only what happened after it"),
                Parameter("focus", Type::Text, "Your task, to pick journal entries"),
            ],
            Self::Verify if journal => &[Parameter("id", Type::Text, "Check this journal entry instead")],
            _ => &[],
        };
        let is_offered = |parameter: &&Parameter| match parameter.0 {
            "args" => offer.operations || self == Self::Act,
            "cite" => offer.library,
            _ => true,
        };
        self.own_parameters().iter().filter(is_offered).chain(added).copied().collect()
    }

    fn own_parameters(self) -> &'static [Parameter] {
        match self {
            Self::Record => &RECORD,
            Self::Debate => &[
                Parameter(
                    "move",
                    Type::Text,
                    "Author: propose, respond, withdraw, supersede. Others: object, condition, accept. All: note, escalate",
                ),
                Parameter("id", Type::Text, ""),
                Parameter("text", Type::Text, ""),
                Parameter("check", Type::Object, "A claim as evidence"),
                Parameter("with", Type::Fields, "The other participants"),
            ],
            Self::Act => &[
                Parameter("operation", Type::Text, ""),
                Parameter("args", Type::Object, ""),
                Parameter("check", Type::Object, "A claim that shows the effect"),
                Parameter("plan", Type::Text, ""),
            ],
            Self::Search => &[
                Parameter("q", Type::Text, ""),
                Parameter("in", Type::Fields, ""),
                Parameter("limit", Type::Whole, ""),
            ],
            Self::Onboard => &[Parameter("budget", Type::Whole, "Max tokens (default 2000)")],
            Self::Query => &[
                Parameter("domain", Type::Text, ""),
                Parameter("args", Type::Object, "For a domain that is a read operation"),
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
    pub fn schema(self, offer: &Offer) -> JsonMap {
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
            let about = match (self, *name) {
                (Self::Query, "domain") => offer.domains.clone(),
                (Self::Search, "in") => offer.places().join(", "),
                _ => (*about).to_owned(),
            };
            if !about.is_empty() {
                schema["description"] = about.into();
            }
            ((*name).to_owned(), schema)
        };
        let mut schema = JsonMap::new();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), self.parameters(offer).iter().map(property).collect());
        match self {
            Self::Query => _ = schema.insert("required".into(), json!(["domain"])),
            Self::Search => _ = schema.insert("required".into(), json!(["q"])),
            Self::Debate => _ = schema.insert("required".into(), json!(["move"])),
            Self::Act => _ = schema.insert("required".into(), json!(["operation"])),
            _ => {}
        }
        schema
    }

    /// A call of this tool, as `next` gives it.
    pub fn call(self, arguments: impl Into<Json>) -> Json {
        json!({"tool": self.name(), "arguments": arguments.into()})
    }
}
