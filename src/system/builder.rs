//! Puts a system together.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::tools::Offer;
use super::{Mounted, Rule, RuleTest, System};
use crate::action::Catalogue;
use crate::digest::DigestPolicy;
use crate::provider::sides::{DECLARED, OBSERVED, Sides};
use crate::provider::{Reconciler, Source, StateProvider};
use crate::reconcile::{Check, Pairing, Waiver};
use crate::search::Finder;
use crate::state::spelling::quote;
use crate::state::{Error, Path};

/// Made by [`System::builder`].
#[must_use]
pub struct SystemBuilder {
    system: System,
    /// The first mistake, kept for `build`.
    mistake: Option<Error>,
}

impl Default for SystemBuilder {
    fn default() -> Self {
        let system = System {
            name: None,
            sources: Vec::new(),
            checks: Vec::new(),
            joins: Vec::new(),
            rules: Vec::new(),
            waivers: Vec::new(),
            memory: None,
            finder: Finder::default(),
            catalogue: Arc::default(),
            offer: Offer::default(),
            recent: Default::default(),
            digest: Default::default(),
            timeout: Duration::from_secs(10),
        };
        Self { system, mistake: None }
    }
}

impl SystemBuilder {
    /// What the digest calls the system.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.system.name = Some(name.into());
        self
    }

    /// Adds a provider's domains. If two providers offer one domain, each is reached as `NAME.DOMAIN`.
    pub fn provider(mut self, name: &str, provider: impl StateProvider + 'static) -> Self {
        self.mount(&self.free_name(name), None, Arc::new(provider) as Arc<dyn StateProvider>);
        self
    }

    /// Adds a reconciler whose records pair by the fields in `key`.
    ///
    /// `name` also becomes a domain that joins the two sides: the key, `status`, `declared` and `observed`.
    pub fn reconciler(mut self, name: &str, key: &[&str], reconciler: impl Reconciler + 'static) -> Self {
        if key.is_empty() {
            self.mistake.get_or_insert(Error::bad_input(format!("reconciler {} has no key", quote(name))));
        }
        let source = self.free_name(name);
        self.mount(&source, None, Arc::new(Sides(reconciler)) as Arc<dyn StateProvider>);
        self.pairing(Pairing {
            name: name.to_owned(),
            declared: format!("{source}.{DECLARED}"),
            observed: format!("{source}.{OBSERVED}"),
            key: key.iter().map(|part| Path::new(part)).collect(),
            orphans: Some(Default::default()),
            ..Pairing::default()
        });
        self
    }

    /// Adds a rule. `claim` has the arguments of `state_verify`: `domain`, `filter`, `expect`, `count`, `live`.
    pub fn rule(mut self, name: &str, text: &str, claim: serde_json::Value) -> Self {
        match super::claim(claim) {
            Ok(claim) => {
                let test = RuleTest::Claim { claim: Box::new(claim), allow_empty: false };
                self.add_rule(Rule { name: name.to_owned(), text: text.to_owned(), test });
            }
            Err(error) => _ = self.mistake.get_or_insert(error.at(format_args!("rule {}", quote(name)))),
        }
        self
    }

    /// Sets how the digest shows a domain.
    pub fn digest(mut self, domain: impl Into<String>, policy: DigestPolicy) -> Self {
        self.system.digest.insert(domain.into(), policy);
        self
    }

    /// How long one source may take in one call. The default is 10 seconds.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.system.timeout = timeout;
        self
    }

    /// Reads nothing yet.
    ///
    /// # Errors
    ///
    /// When a rule's claim is malformed, or a reconciler has no key.
    pub fn build(mut self) -> Result<System, Error> {
        let (journal, library) = (self.system.has_journal(), !self.system.finder.library.is_empty());
        let operations = !self.system.catalogue.services.is_empty();
        let (search, domains) = (journal || library || operations, self.known_domains());
        let debate = self.system.memory.as_ref().is_some_and(|memory| memory.actor.is_some());
        self.system.offer =
            Offer { journal, debate, library, operations, search, domains, ..self.system.offer };
        self.mistake.map_or(Ok(self.system), Err)
    }

    /// The domains that are known without reading a source, as far as they fit a line.
    fn known_domains(&self) -> String {
        let known: Vec<_> = self.system.sources.iter().map(|mounted| mounted.source.names()).collect();
        let joins = self.system.joins.iter().map(|(domain, _)| &domain.name);
        let all: indexmap::IndexSet<&String> = known.iter().flatten().flatten().chain(joins).collect();
        let mut room = 200_usize;
        let fits = |name: &&&String| room.checked_sub(name.len() + 2).map(|left| room = left).is_some();
        let listed: Vec<&str> = all.iter().take_while(fits).map(|name| name.as_str()).collect();
        let is_whole = listed.len() == all.len() && known.iter().all(Option::is_some);
        listed.join(", ") + if is_whole || listed.is_empty() { "" } else { " and more" }
    }

    /// `name`, or `name2` if a source has that.
    pub(crate) fn free_name(&self, name: &str) -> String {
        let is_free = |name: &String| self.system.sources.iter().all(|source| source.name != *name);
        [name.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{name}{number}")))
            .find(is_free)
            .unwrap_or_default()
    }

    /// `name` qualifies the source's domains.
    pub(crate) fn mount(&mut self, name: &str, path: Option<PathBuf>, source: impl Source + 'static) {
        self.system.sources.push(Mounted {
            name: name.to_owned(),
            path,
            source: Box::new(source),
            offered: Default::default(),
        });
    }

    pub(crate) fn check(&mut self, check: impl Check + 'static) {
        self.system.checks.push(Arc::new(check));
    }

    pub(crate) fn pairing(&mut self, pairing: Pairing) {
        let pairing = Arc::new(pairing);
        self.system.joins.push((pairing.domain(), pairing.clone()));
        self.system.checks.push(pairing);
    }

    pub(crate) fn memory(&mut self) -> &mut Option<super::memory::Memory> {
        &mut self.system.memory
    }

    pub(crate) fn knowledge(&mut self, finder: Finder, catalogue: Catalogue) {
        (self.system.finder, self.system.catalogue) = (finder, catalogue.into());
        if !self.system.finder.library.is_empty() {
            self.mount("library", None, self.system.finder.library.clone());
        }
        if !self.system.catalogue.services.is_empty() {
            self.system.memory.iter_mut().for_each(|memory| memory.domains.push(super::memory::plans()));
            self.mount("catalogue", None, self.system.catalogue.clone());
        }
    }

    pub(crate) fn allow_actions(&mut self) -> Result<(), Error> {
        self.system.memory().map_err(|error| error.at("--allow-actions"))?;
        self.system.offer.act = true;
        Ok(())
    }

    pub(crate) fn waiver(&mut self, waiver: Waiver) {
        self.system.waivers.push(waiver);
    }

    pub(crate) fn add_rule(&mut self, rule: Rule) {
        self.system.rules.push(rule);
    }
}
