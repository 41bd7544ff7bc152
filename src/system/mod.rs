//! A system, and the operations on it. Every front end makes the same calls.

mod act;
mod arguments;
mod assess;
mod builder;
mod catalogue;
pub(crate) mod doctor;
mod fields;
mod judge;
pub(crate) mod memory;
mod onboard;
mod operations;
#[cfg(feature = "http")]
mod overview;
mod page;
mod query;
mod reconcile;
pub(crate) mod resources;
mod rules;
mod search;
mod snapshot;
pub(crate) mod tools;
mod verify;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use self::arguments::Arguments;
pub(crate) use self::arguments::claim;
pub use self::builder::SystemBuilder;
use self::tools::{Offer, Tool};
use crate::action::Catalogue;
use crate::digest::{Budget, Digest, DigestPolicy, Layout};
use crate::provider::{Source, side_by_side};
use crate::reconcile::{Check, Pairing, Waiver};
use crate::search::Finder;
use crate::state::claim::Claim;
use crate::state::{Cancel, Domain, Error, Json, Reading, regex, text};

/// Sources, reconcilers and rules: everything that the tools answer from.
pub struct System {
    name: Option<String>,
    sources: Vec<Mounted>,
    checks: Vec<Arc<dyn Check>>,
    joins: Vec<(Domain, Arc<Pairing>)>,
    rules: Vec<Rule>,
    waivers: Vec<Waiver>,
    /// The last readings of the domains that have a `ttl`, by qualified name.
    recent: Mutex<HashMap<String, (Instant, Arc<Reading>)>>,
    digest: IndexMap<String, DigestPolicy>,
    timeout: Duration,
    memory: Option<memory::Memory>,
    finder: Finder,
    catalogue: Arc<Catalogue>,
    pub(crate) offer: Offer,
}

struct Mounted {
    /// Qualifies its domains, as in `sqlite.users`.
    name: String,
    /// The file or folder that it is, if it is one.
    path: Option<PathBuf>,
    source: Box<dyn Source>,
    /// Its domains when it could last be opened.
    offered: Mutex<Arc<[Domain]>>,
}

pub(crate) struct Rule {
    pub name: String,
    pub text: String,
    pub test: RuleTest,
}

pub(crate) enum RuleTest {
    Prose,
    Claim { claim: Box<Claim>, allow_empty: bool },
    Check(Box<dyn Check>),
}

/// What a front end gives to one call.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub budget: Budget,
    pub cancel: &'a Cancel,
    /// Told the seconds waited so far, and the most that there may be.
    pub progress: &'a dyn Fn(f64, f64),
    /// An agent's connection. People get no notes and leave no summary.
    pub session: Option<&'a memory::Session>,
}

pub(crate) enum Reply {
    Digest(Box<Digest>, Budget),
    Json(Json),
}

impl Reply {
    /// As an agent gets it.
    pub fn text(&self) -> String {
        match self {
            Self::Digest(digest, budget) => digest.render(*budget, Layout::Compact),
            Self::Json(json) => text::json(json),
        }
    }
}

impl System {
    /// Starts with no sources.
    pub fn builder() -> SystemBuilder {
        SystemBuilder::default()
    }

    /// Calls a tool, such as `state_verify`, and gives the text that an agent would get.
    ///
    /// # Errors
    ///
    /// When the tool call fails. A claim that fails or is unknown is a reply, not an error.
    pub fn call(&self, tool: &str, arguments: serde_json::Value) -> Result<String, Error> {
        let call =
            Call { budget: Budget::AGENT, cancel: &Cancel::default(), progress: &|_, _| {}, session: None };
        Ok(self.run(self.offer.tool(tool)?, arguments, call)?.text())
    }

    pub(crate) fn has_journal(&self) -> bool {
        self.memory.is_some()
    }

    pub(crate) fn run(&self, tool: Tool, arguments: Json, mut call: Call<'_>) -> Result<Reply, Error> {
        call.session.into_iter().for_each(memory::Session::count_call);
        let memory = self.memory.as_ref().filter(|_| call.session.is_some());
        if memory.is_some_and(|memory| memory.notes) && tool != Tool::Onboard {
            call.budget = call.budget.without(Budget::NOTES);
        }
        let debates = memory.filter(|_| self.offer.debate);
        if debates.is_some() && tool != Tool::Onboard {
            call.budget = call.budget.without(Budget::OBJECTIONS);
        }
        let result = Error::catch(|| self.dispatch(tool, arguments, call));
        // Looked for after the call, so that an objection made during a long one is in its reply.
        let about = match &result {
            Ok(Reply::Json(reply)) if tool == Tool::Debate => reply["id"].as_str(),
            _ => None,
        };
        let awaiting = debates.and_then(|memory| memory::awaiting(memory, call.session, about));
        match (result, awaiting) {
            (result, None) => result,
            (Err(error), Some(objections)) => Err(error.with("objections", objections)),
            (Ok(Reply::Json(mut reply)), Some(objections)) => {
                reply["objections"] = objections;
                Ok(Reply::Json(reply))
            }
            (Ok(Reply::Digest(digest, budget)), Some(objections)) => {
                Ok(Reply::Digest(Box::new(Digest { objections: Some(objections), ..*digest }), budget))
            }
        }
    }

    fn dispatch(&self, tool: Tool, arguments: Json, call: Call<'_>) -> Result<Reply, Error> {
        regex::check_count(&arguments)?;
        let run = match tool {
            Tool::Onboard => {
                return onboard::run(self, &Arguments::new(&tool.parameters(&self.offer), arguments)?, call);
            }
            Tool::Query => query::run,
            Tool::Verify => verify::run,
            Tool::Reconcile => reconcile::run,
            Tool::Record => memory::record,
            Tool::Search => search::run,
            Tool::Debate => memory::debate,
            Tool::Act => act::run,
        };
        run(self, &Arguments::new(&tool.parameters(&self.offer), arguments)?, call).map(Reply::Json)
    }
}
