//! Where records come from. Providers are plain blocking code.

pub(crate) mod child;
pub(crate) mod command;
pub(crate) mod described;
pub(crate) mod documents;
pub(crate) mod file;
pub(crate) mod git;
pub(crate) mod http;
pub(crate) mod microstack;
pub(crate) mod paging;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
pub(crate) mod probe;
pub(crate) mod program;
mod query;
pub(crate) mod sides;
pub(crate) mod sqlite;
pub(crate) mod state_file;
pub(crate) mod template;
mod threads;
mod tls;

use std::sync::Arc;

pub(crate) use child::wait_for_children;
pub use query::Query;
pub(crate) use query::{Flow, Hints, Scanned};
pub(crate) use threads::{lock, side_by_side, watched};

use crate::state::{Deadline, Domain, Error, Evidence};

/// A source of records.
///
/// Each call asks anew, so what a provider returns should be true now. It runs on a thread of its own; if it
/// panics or overruns the time limit, its domains are `unknown` and the rest of the call goes on.
pub trait StateProvider: Send + Sync {
    /// The domains on offer. Every call asks for them, so this should be quick.
    fn list_domains(&self) -> Result<Vec<Domain>, Error>;

    /// Pushes every record of [`Query::domain`], and says what was looked at.
    ///
    /// If any could not be read, return an error. A short list would be taken for the whole truth.
    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error>;
}

/// Two lists of records that should agree. They are paired by key, and each declared field is compared.
pub trait Reconciler: Send + Sync {
    /// Pushes what should be there.
    fn declared(&self, query: &mut Query<'_>) -> Result<Evidence, Error>;

    /// Pushes what is there.
    fn observe(&self, query: &mut Query<'_>) -> Result<Evidence, Error>;
}

/// What a system holds between calls. Each call opens it once, and sees one state of it.
pub(crate) trait Source: Send + Sync {
    fn open(&self, deadline: &Deadline) -> Result<View, Error>;

    /// The names of its domains, if they are known without reading anything.
    fn names(&self) -> Option<Vec<String>> {
        None
    }
}

pub(crate) struct View {
    pub provider: Arc<dyn StateProvider>,
    pub domains: Arc<[Domain]>,
    pub about: About,
}

/// What a source says of the system as a whole.
#[derive(Clone, Debug, Default)]
pub(crate) struct About {
    pub system: Option<String>,
    pub rules: Vec<RuleText>,
    pub last_decision: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct RuleText {
    pub text: String,
    /// Something checks it; otherwise it is only prose.
    pub checked: bool,
}

impl View {
    pub fn new(provider: Arc<dyn StateProvider>, about: About) -> Result<Self, Error> {
        Ok(Self { domains: provider.list_domains()?.into(), provider, about })
    }
}

/// A provider from outside the crate, which may hang.
impl Source for Arc<dyn StateProvider> {
    fn open(&self, deadline: &Deadline) -> Result<View, Error> {
        let provider = Arc::clone(self);
        watched(deadline, move || View::new(provider, About::default()))
    }
}

/// For what must not be guessed.
pub(crate) fn random_hex(bytes: usize) -> Result<String, Error> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(Error::new)?;
    Ok(crate::state::text::hex(&random))
}
