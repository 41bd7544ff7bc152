//! Declared against observed: checks that turn readings into typed drift. No I/O.

pub(crate) mod baseline;
mod cel;
mod diff;
pub(crate) mod git;
pub(crate) mod kubernetes;
pub(crate) mod microstack;
mod pairing;
#[cfg(test)]
mod tests;
mod waiver;
mod watch;

use serde_json::json;

pub(crate) use self::cel::Cel;
pub(crate) use diff::Options;
pub(crate) use pairing::{Pairing, Replicas};
pub(crate) use waiver::Waiver;
pub(crate) use watch::Watch;

use crate::state::text::clip;
use crate::state::{Deadline, Domain, Error, Json, Reading, Value, time};

/// A pure function from the readings of some domains to drift.
pub(crate) trait Check: Send + Sync {
    /// The `domain` of its drift.
    fn name(&self) -> &str;

    /// The domains that it reads. If one of them cannot be read, the check is unknown and is not run.
    fn inputs(&self) -> Vec<&str>;

    /// Whether `name` is also a domain that it offers, and so never one of its inputs.
    fn is_domain(&self) -> bool {
        false
    }

    fn run(&self, inputs: &[Input<'_>], deadline: &Deadline) -> Result<Findings, Error>;
}

#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    pub domain: &'a Domain,
    pub reading: &'a Reading,
}

#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// How many declared things were looked for.
    pub checked: u64,
    pub drift: Vec<Drift>,
    /// Why a part could not be checked.
    pub unknown: Vec<String>,
    /// Only from a check that pairs by key.
    pub keys: Option<Keys>,
    /// What was looked at.
    pub evidence: Vec<crate::state::Evidence>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Keys {
    pub declared: u64,
    pub observed: u64,
    pub paired: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum DriftKind {
    #[serde(rename = "declared_but_missing")]
    Missing,
    Mismatch,
    #[serde(rename = "rule_violation")]
    Violation,
    Orphan,
    #[serde(skip)]
    Stale,
}

impl DriftKind {
    pub const ALL: [Self; 5] = [Self::Missing, Self::Mismatch, Self::Violation, Self::Orphan, Self::Stale];

    pub fn name(self) -> &'static str {
        match self {
            Self::Missing => "declared_but_missing",
            Self::Mismatch => "mismatch",
            Self::Violation => "rule_violation",
            Self::Orphan => "orphan",
            Self::Stale => "stale_memory",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Drift {
    pub kind: DriftKind,
    pub domain: String,
    pub key: String,
    pub rule: Option<String>,
    pub detail: String,
    pub fields: Vec<Difference>,
    /// Known only with a journal.
    pub first_seen: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Difference {
    pub field: String,
    pub declared: Value,
    pub observed: Value,
}

impl Drift {
    pub const FIELDS: [&str; 7] = ["kind", "domain", "key", "rule", "detail", "fields", "first_seen"];

    pub fn new(kind: DriftKind, domain: &str, key: impl Into<String>, detail: impl Into<String>) -> Self {
        let (domain, key, detail) = (domain.to_owned(), key.into(), detail.into());
        Self { kind, domain, key, rule: None, detail, fields: Vec::new(), first_seen: None }
    }

    pub fn violation(rule: &str, domain: &str, key: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { rule: Some(rule.to_owned()), ..Self::new(DriftKind::Violation, domain, key, detail) }
    }

    pub fn with_fields(mut self, fields: Vec<Difference>) -> Self {
        if self.kind == DriftKind::Mismatch {
            self.detail = match fields.len() {
                1 => "1 field differs".to_owned(),
                count => format!("{count} fields differ"),
            };
        }
        Self { fields, ..self }
    }

    /// As the digest shows it: its kind and domain, and the rest.
    pub fn line(&self) -> (String, String) {
        let side = |value: &Value| clip(&value.to_string(), 60).into_owned();
        let field = |one: &Difference| {
            let demand = self.rule.as_ref().and_then(|_| demand(&one.declared));
            format!(
                "{} is {}, {}",
                one.field,
                side(&one.observed),
                demand.unwrap_or_else(|| format!("not {}", side(&one.declared)))
            )
        };
        let fields = || self.fields.iter().take(10).map(field).collect::<Vec<_>>().join("; ");
        let what = match (&self.rule, self.fields.is_empty()) {
            (None, false) => fields(),
            (Some(rule), false) if *rule != self.key => format!("{rule}: {}", fields()),
            _ => self.detail.clone(),
        };
        let age =
            self.first_seen.as_deref().and_then(time::parse).map(time::age).filter(|age| !age.ends_with('s'));
        let what = age.map_or_else(|| what.clone(), |age| format!("{what} (for {age})"));
        (format!("{} {}", self.kind.name(), self.domain), format!("{}: {what}", clip(&self.key, 120)))
    }

    pub fn to_json(&self) -> Json {
        let mut item = json!({"kind": self.kind.name(), "domain": self.domain, "key": self.key});
        if let Some(rule) = &self.rule {
            item["rule"] = rule.as_str().into();
        }
        item["detail"] = self.detail.as_str().into();
        if let Some(time) = &self.first_seen {
            item["first_seen"] = time.as_str().into();
        }
        if !self.fields.is_empty() {
            let field = |one: &Difference| json!({"field": one.field, "declared": one.declared.to_json(), "observed": one.observed.to_json()});
            item["fields"] = self.fields.iter().map(field).collect();
        }
        item
    }
}

/// A rule's operators in words, since "not {"ne": …}" is easily read the wrong way round.
fn demand(operators: &Value) -> Option<String> {
    let Value::Map(operators) = operators else { return None };
    let one = |(name, operand): (&str, &Value)| {
        let words = match name.trim_start_matches('$') {
            "exists" => {
                return Some(if operand.to_string() == "true" { "exist" } else { "not exist" }.to_owned());
            }
            "eq" => "be",
            "ne" => "not be",
            "in" => "be in",
            "nin" => "not be in",
            "gt" => "be >",
            "gte" => "be >=",
            "lt" => "be <",
            "lte" => "be <=",
            "contains" => "contain",
            "regex" => "match",
            _ => return None,
        };
        Some(format!("{words} {}", clip(&operand.to_string(), 60)))
    };
    Some(format!("must {}", operators.iter().map(one).collect::<Option<Vec<_>>>()?.join(" and ")))
}
