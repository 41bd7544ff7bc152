//! The resources, and telling when one has changed.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::json;

use super::arguments::Arguments;
use super::assess::{Report, Scope};
use super::snapshot::Snapshot;
use super::tools::Tool;
use super::{Call, Reply, RuleTest, System, memory};
use crate::digest::Budget;
use crate::journal::Listener;
use crate::provider::RuleText;
use crate::state::spelling::{quote, suggest};
use crate::state::text::clip;
use crate::state::{Cancel, Class, Error, Filter, Json};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Resource {
    Digest,
    Schema,
    Rules,
    Handoff,
    /// Of the journal, by its id.
    Entry(String),
}

impl Resource {
    pub const ALL: [Self; 4] = [Self::Digest, Self::Schema, Self::Rules, Self::Handoff];

    pub fn named(uri: &str) -> Result<Self, Error> {
        let entry = uri
            .strip_prefix("state://journal/")
            .filter(|id| (1..20).contains(&id.len()))
            .map(|id| Self::Entry(id.to_owned()));
        Self::ALL.into_iter().find(|resource| resource.uri() == uri).or(entry).ok_or_else(|| {
            let advice = suggest(uri, Self::ALL.map(|one| one.uri()).iter().map(String::as_str));
            Error::of(Class::NotFound, format_args!("unknown resource {}; {advice}", quote(uri)))
        })
    }

    /// Name and description.
    pub fn about(&self) -> (&'static str, &'static str) {
        match self {
            Self::Digest => ("digest", "The system's current state, as state_onboard gives it"),
            Self::Schema => ("schema", "Every domain with its fields and key"),
            Self::Rules => ("rules", "The system's rules, and whether each is checked"),
            Self::Handoff => ("handoff", "The last decision and the open drift"),
            Self::Entry(_) => ("journal", "An entry with its verdict, and a proposal's moves"),
        }
    }

    pub fn uri(&self) -> String {
        match self {
            Self::Entry(id) => format!("state://journal/{id}"),
            _ => format!("state://{}", self.about().0),
        }
    }

    pub fn media_type(&self) -> &'static str {
        if *self == Self::Digest { "text/plain" } else { "application/json" }
    }
}

impl System {
    /// Differs when the resource does, but for the time at which it was read.
    pub(crate) fn fingerprint(&self, resource: &Resource) -> u64 {
        let call =
            Call { budget: Budget::AGENT, cancel: &Cancel::default(), progress: &|_, _| {}, session: None };
        let text = Error::catch(|| match self.read_resource(resource, call)? {
            Reply::Digest(mut digest, budget) => {
                digest.title.clear();
                Ok(Reply::Digest(digest, budget).text())
            }
            reply => Ok(reply.text()),
        });
        BuildHasherDefault::<DefaultHasher>::new().hash_one(text.unwrap_or_else(|error| error.to_string()))
    }

    /// With no journal there is nothing to hear, and it only waits.
    pub(crate) fn listener(&self) -> Listener {
        self.memory
            .as_ref()
            .map_or_else(|| Box::new(std::thread::sleep) as Listener, |memory| memory.store.listener())
    }

    pub(crate) fn read_resource(&self, resource: &Resource, call: Call<'_>) -> Result<Reply, Error> {
        let snapshot = Snapshot::new(self, call.cancel);
        let mut reply = json!({});
        match resource {
            Resource::Digest => return self.run(Tool::Onboard, Json::Null, call),
            Resource::Schema => return self.run(Tool::Query, json!({"domain": "_schema"}), call),
            Resource::Entry(id) => return memory::entry_page(&snapshot, id, call.budget).map(Reply::Json),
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
