//! Where records come from. Providers are plain blocking code.

mod child;
pub(crate) mod file;
pub(crate) mod git;
pub(crate) mod microstack;
mod query;
pub(crate) mod sides;
pub(crate) mod sqlite;
pub(crate) mod state_file;

use std::sync::Arc;

pub use query::Query;
pub(crate) use query::{Flow, Hints, Scanned};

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

/// Runs `work` on a thread of its own, and gives up on it at the deadline.
pub(crate) fn watched<T: Send + 'static>(
    deadline: &Deadline,
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::Builder::new().spawn(move || sender.send(Error::catch(work)))?;
    loop {
        if let Ok(result) = receiver.recv_timeout(deadline.tick()) {
            return result;
        }
        if let Err(late) = deadline.check() {
            // Work that heeds the deadline is ending now, and knows more about the cause.
            return receiver.recv_timeout(std::time::Duration::from_millis(100)).unwrap_or(Err(late));
        }
    }
}

/// Locks a mutex whose content stays sound even if a holder panicked.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}

pub(crate) use child::wait_for_children;
