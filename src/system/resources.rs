//! The four resources.

use serde_json::json;

use super::arguments::Arguments;
use super::assess::{Report, Scope};
use super::snapshot::Snapshot;
use super::tools::Tool;
use super::{Call, Reply, RuleTest, System, memory};
use crate::provider::RuleText;
use crate::state::text::clip;
use crate::state::{Error, Filter, Json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Resource {
    Digest,
    Schema,
    Rules,
    Handoff,
}

impl Resource {
    pub const ALL: [Self; 4] = [Self::Digest, Self::Schema, Self::Rules, Self::Handoff];

    /// Name and description.
    pub fn about(self) -> (&'static str, &'static str) {
        match self {
            Self::Digest => ("digest", "The system's current state, as state_onboard gives it"),
            Self::Schema => ("schema", "Every domain with its fields and key"),
            Self::Rules => ("rules", "The system's rules, and whether each is checked"),
            Self::Handoff => ("handoff", "The last decision and the open drift"),
        }
    }

    pub fn uri(self) -> String {
        format!("state://{}", self.about().0)
    }

    pub fn media_type(self) -> &'static str {
        if self == Self::Digest { "text/plain" } else { "application/json" }
    }
}

impl System {
    pub(crate) fn read_resource(&self, resource: Resource, call: Call<'_>) -> Result<Reply, Error> {
        let snapshot = Snapshot::new(self, call.cancel);
        let mut reply = json!({});
        match resource {
            Resource::Digest => return self.run(Tool::Onboard, Json::Null, call),
            Resource::Schema => return self.run(Tool::Query, json!({"domain": "_schema"}), call),
            Resource::Rules => {
                let rule = |rule: RuleText| json!({"text": rule.text, "checked": rule.checked});
                let rules: Vec<Json> = rules(&snapshot).into_iter().map(rule).collect();
                reply = call.budget.page(&rules, |shown| json!({"total": rules.len(), "rules": shown}));
            }
            Resource::Handoff => {
                if let Some(memory) = &self.memory {
                    memory::handoff(&snapshot, memory, &mut reply)?;
                }
                let written = last_decision(&snapshot).map(|text| clip(&text, 1000).into_owned());
                reply["last_decision"] = reply.get("last_decision").cloned().unwrap_or(written.into());
                let (report, arguments) =
                    (Report::of(&snapshot, Scope::All)?, Arguments::new(&[], Json::Null)?);
                reply = super::reconcile::reply(
                    &snapshot,
                    &report,
                    reply,
                    &Filter::default(),
                    &arguments,
                    call.budget,
                );
            }
        }
        // A source that cannot be opened may have rules or a later decision.
        if let Some(failure) = snapshot.catalogue().failures.first() {
            reply["incomplete"] = failure.to_string().into();
        }
        Ok(Reply::Json(reply))
    }
}

pub(super) fn rules(snapshot: &Snapshot<'_>) -> Vec<RuleText> {
    let own = snapshot
        .system
        .rules
        .iter()
        .map(|rule| RuleText { text: rule.text.clone(), checked: !matches!(rule.test, RuleTest::Prose) });
    own.chain(snapshot.about().flat_map(|about| about.rules.iter().cloned())).collect()
}

pub(super) fn last_decision(snapshot: &Snapshot<'_>) -> Option<String> {
    snapshot.about().find_map(|about| about.last_decision.clone())
}
