//! A system, and the operations on it. Every front end makes the same calls.

mod arguments;
mod assess;
mod builder;
mod catalogue;
mod fields;
mod judge;
mod onboard;
mod page;
mod query;
mod reconcile;
pub(crate) mod resources;
mod snapshot;
pub(crate) mod tools;
mod verify;

use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;

use self::arguments::Arguments;
pub(crate) use self::arguments::claim;
pub use self::builder::SystemBuilder;
use self::tools::Tool;
use crate::digest::{Budget, Digest, DigestPolicy, Layout};
use crate::provider::Source;
use crate::reconcile::{Check, Pairing};
use crate::state::claim::Claim;
use crate::state::{Cancel, Domain, Error, Json, text};

/// Sources, reconcilers and rules: everything that the tools answer from.
pub struct System {
    name: Option<String>,
    sources: Vec<Mounted>,
    checks: Vec<Arc<dyn Check>>,
    joins: Vec<(Domain, Arc<Pairing>)>,
    rules: Vec<Rule>,
    digest: IndexMap<String, DigestPolicy>,
    timeout: Duration,
}

struct Mounted {
    /// Qualifies its domains, as in `sqlite.users`.
    name: String,
    /// What the digest calls a system that has no name of its own.
    label: Option<String>,
    source: Box<dyn Source>,
}

pub(crate) struct Rule {
    pub name: String,
    pub text: String,
    pub test: RuleTest,
}

pub(crate) enum RuleTest {
    Claim { claim: Claim, allow_empty: bool },
}

/// What a front end gives to one call.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub budget: Budget,
    pub cancel: &'a Cancel,
    /// Told the seconds waited so far, and the most that there may be.
    pub progress: &'a dyn Fn(f64, f64),
}

pub(crate) enum Reply {
    Digest(Digest, Budget),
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
        let call = Call { budget: Budget::AGENT, cancel: &Cancel::default(), progress: &|_, _| {} };
        Ok(self.run(Tool::named(tool)?, arguments, call)?.text())
    }

    pub(crate) fn run(&self, tool: Tool, arguments: Json, call: Call<'_>) -> Result<Reply, Error> {
        Error::catch(|| {
            let arguments = Arguments::new(tool.parameters(), arguments)?;
            match tool {
                Tool::Onboard => onboard::run(self, &arguments, call),
                Tool::Query => query::run(self, &arguments, call).map(Reply::Json),
                Tool::Verify => verify::run(self, &arguments, call).map(Reply::Json),
                Tool::Reconcile => reconcile::run(self, &arguments, call).map(Reply::Json),
            }
        })
    }
}

/// `work` on each item, side by side, with the results in order.
fn side_by_side<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    use std::sync::atomic::{AtomicUsize, Ordering};
    const MOST_THREADS: usize = 32;
    let next = AtomicUsize::new(0);
    let worker = || {
        let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < items.len());
        std::iter::from_fn(take).map(|at| (at, work(&items[at]))).collect::<Vec<_>>()
    };
    let mut results = std::thread::scope(|scope| {
        // If no thread can be had, this one does all the work.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, worker).ok();
        let helpers: Vec<_> = (1..items.len().min(MOST_THREADS)).filter_map(spawn).collect();
        let mut results = worker();
        for helper in helpers {
            results.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
