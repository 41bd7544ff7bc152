//! One call's view of the system. Sources are opened and domains read lazily, and once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use super::catalogue::{Entry, Origin};
use super::memory::{self, Verdicts};
use super::{System, side_by_side};
use crate::action::Operation;
use crate::provider::{About, Flow, Hints, Query, Scanned, View, lock, watched};
use crate::reconcile::{Check, Input};
use crate::state::lookup::{self, Lookup};
use crate::state::{Cancel, Deadline, Error, Filter, Reading, Record};

type Indexed = (usize, Option<Lookup>);
type Listed = OnceLock<Result<Arc<[Operation]>, Error>>;
type Shared = Arc<OnceLock<Result<Arc<Reading>, Error>>>;

pub(super) struct Snapshot<'a> {
    pub system: &'a System,
    cancel: &'a Cancel,
    sources: Vec<Opened>,
    readings: Mutex<HashMap<String, Shared>>,
    /// By domain and field: how often it was asked by value, and its index once that is often.
    lookups: Mutex<HashMap<(String, String), Indexed>>,
    pub started: jiff::Timestamp,
    timeout: Duration,
    pub verdicts: Verdicts,
    /// The fingerprint of the working tree that runs are tied to.
    pub tree: OnceLock<Result<String, Error>>,
    may_reuse: bool,
    /// The oldest reading that was reused, with its domain.
    reused: Mutex<Option<(Duration, String)>>,
    anew: OnceLock<Box<Self>>,
    /// Of each service in the catalogue.
    pub operations: Vec<Listed>,
}

#[derive(Default)]
struct Opened {
    view: OnceLock<Result<View, Error>>,
    /// The time that its scans have taken. Held during a scan, so that waiting for one's turn does not count.
    spent: Mutex<Duration>,
}

impl<'a> Snapshot<'a> {
    pub fn new(system: &'a System, cancel: &'a Cancel) -> Self {
        let sources = system.sources.iter().map(|_| Opened::default()).collect();
        Self {
            system,
            cancel,
            sources,
            readings: Mutex::default(),
            lookups: Mutex::default(),
            started: jiff::Timestamp::now(),
            timeout: system.timeout,
            verdicts: Verdicts::default(),
            tree: OnceLock::new(),
            may_reuse: false,
            reused: Mutex::default(),
            anew: OnceLock::new(),
            operations: system.catalogue.services.iter().map(|_| OnceLock::new()).collect(),
        }
    }

    /// Lets a domain with a `ttl` answer from its last reading. No verdict may rest on such a snapshot.
    pub fn reusing(self) -> Self {
        Self { may_reuse: true, ..self }
    }

    /// A second look at the system, which reuses no reading.
    pub fn anew(&self) -> &Self {
        self.anew.get_or_init(|| Box::new(Self::new(self.system, self.cancel).within(self.timeout)))
    }

    /// Whether a `ttl` may let an older reading of this domain, or of one of its sides, through.
    pub fn may_reuse(&self, entry: &Entry<'_>) -> bool {
        match entry.origin {
            Origin::Join(pairing) => {
                self.inputs(pairing).is_ok_and(|all| all.iter().any(|side| self.may_reuse(side)))
            }
            _ => self.may_reuse && entry.domain.ttl.is_some(),
        }
    }

    /// Gives no source longer than `timeout`, whatever it asks for.
    pub fn within(self, timeout: Duration) -> Self {
        Self { timeout: timeout.min(self.timeout), ..self }
    }

    /// The age in seconds and the domain of the oldest reading that was reused.
    pub fn reused(&self) -> Option<(u64, String)> {
        lock(&self.reused).clone().map(|(age, name)| (age.as_secs(), name))
    }

    pub fn deadline(&self, limit: Option<Duration>) -> Deadline {
        Deadline::after(
            limit.filter(|_| self.timeout == self.system.timeout).unwrap_or(self.timeout),
            self.cancel,
        )
    }

    pub fn view(&self, source: usize) -> Result<&View, Error> {
        let mounted = &self.system.sources[source];
        let open = || {
            let view = Error::catch(|| mounted.source.open(&self.deadline(None)))?;
            *lock(&mounted.offered) = view.domains.clone();
            Ok(view)
        };
        self.sources[source].view.get_or_init(open).as_ref().map_err(Clone::clone)
    }

    /// What the sources that can be opened say of the system.
    pub fn about(&self) -> impl Iterator<Item = &About> {
        (0..self.sources.len()).filter_map(|source| self.view(source).ok()).map(|view| &view.about)
    }

    /// Sends a domain's records to `sink`, without holding them if the source can stream.
    pub fn scan(
        &self,
        entry: &Entry<'_>,
        hints: Hints<'_>,
        sink: &mut dyn FnMut(Cow<'_, Record>) -> Flow,
    ) -> Result<Scanned, Error> {
        if let Origin::Journal(table) = entry.origin {
            return memory::scan(self, table, hints, sink);
        }
        let is_held = || {
            !entry.domain.open_ended
                && lock(&self.readings).get(&self.qualified(entry)).is_some_and(|held| held.get().is_some())
        };
        if let (Origin::Source(source, view), true) = (entry.origin, entry.domain.streamed && !is_held()) {
            let mut spent = lock(&self.sources[source].spent);
            let (start, deadline) =
                (Instant::now(), self.deadline(entry.domain.timeout).after_spending(*spent));
            let scanned = Query::scan(view.provider.as_ref(), &entry.domain.name, hints, &deadline, sink);
            *spent += start.elapsed();
            return scanned;
        }
        let reading = self.read(entry)?;
        let first = hints.tail.map_or(0, |tail| reading.records.len().saturating_sub(tail));
        let candidates = hints.filter.and_then(|filter| self.candidates(entry, &reading, filter));
        let all = if candidates.is_some() { 0..0 } else { first..reading.records.len() };
        let deadline = self.deadline(entry.domain.timeout);
        for at in candidates.into_iter().flatten().chain(all) {
            deadline.check()?;
            if sink(Cow::Borrowed(&reading.records[at])) == Flow::Enough {
                break;
            }
        }
        Ok(Scanned { evidence: reading.evidence.clone(), count: Some(reading.records.len() as u64) })
    }

    /// The places of the records that may match, once a field has been asked by value often enough to index it.
    fn candidates(&self, entry: &Entry<'_>, reading: &Reading, filter: &Filter) -> Option<Vec<usize>> {
        let (path, bucket) = lookup::pins(filter).next()?;
        let mut lookups = lock(&self.lookups);
        let (asked, index) = lookups.entry((self.qualified(entry), path.to_string())).or_default();
        *asked += 1;
        (*asked > 3)
            .then(|| index.get_or_insert_with(|| Lookup::new(&reading.records, path)).candidates(bucket))
    }

    /// A whole domain, kept for the rest of the call.
    pub fn read(&self, entry: &Entry<'_>) -> Result<Arc<Reading>, Error> {
        let shared = lock(&self.readings).entry(self.qualified(entry)).or_default().clone();
        shared.get_or_init(|| self.read_or_reuse(entry)).clone()
    }

    fn read_or_reuse(&self, entry: &Entry<'_>) -> Result<Arc<Reading>, Error> {
        let Some(ttl) = entry.domain.ttl else { return self.read_anew(entry).map(Arc::new) };
        let (name, start) = (self.qualified(entry), Instant::now());
        let recent = lock(&self.system.recent).get(&name).cloned();
        if let Some((read_at, reading)) =
            recent.filter(|(read_at, _)| self.may_reuse && read_at.elapsed() < ttl)
        {
            let mut oldest = lock(&self.reused);
            *oldest = oldest.take().max(Some((read_at.elapsed(), entry.domain.name.clone())));
            return Ok(reading);
        }
        lock(&self.system.recent).remove(&name);
        let reading = Arc::new(self.read_anew(entry)?);
        lock(&self.system.recent).insert(name, (start, reading.clone()));
        Ok(reading)
    }

    fn read_anew(&self, entry: &Entry<'_>) -> Result<Reading, Error> {
        match entry.origin {
            Origin::Schema => Ok(self.schema()),
            Origin::Operation(operation, args) => self.call(operation, args),
            Origin::Join(pairing) => {
                self.with_inputs(pairing, |inputs, deadline| pairing.join(inputs, deadline))
            }
            Origin::Source(_, view) if !entry.domain.streamed => {
                let (provider, name) = (view.provider.clone(), entry.domain.name.clone());
                let deadline = self.deadline(entry.domain.timeout);
                watched(&deadline.clone(), move || Query::read(provider.as_ref(), &name, &deadline))
            }
            Origin::Source(..) | Origin::Journal(_) => {
                let mut records = Vec::new();
                let scanned = self.scan(entry, Hints::default(), &mut |record| {
                    records.push(record.into_owned());
                    Flow::More
                })?;
                Ok(Reading { records, evidence: scanned.evidence })
            }
        }
    }

    pub fn inputs(&self, check: &dyn Check) -> Result<Vec<Entry<'_>>, Error> {
        check
            .inputs()
            .into_iter()
            .map(|name| self.find_except(name, check.is_domain().then(|| check.name())))
            .collect()
    }

    /// Reads the inputs of `check` side by side, and hands them to `work`.
    pub fn with_inputs<T>(
        &self,
        check: &dyn Check,
        work: impl FnOnce(&[Input<'_>], &Deadline) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let entries = self.inputs(check)?;
        let readings: Vec<_> =
            side_by_side(&entries, |entry| self.read(entry)).into_iter().collect::<Result<_, _>>()?;
        let inputs: Vec<_> =
            entries.iter().zip(&readings).map(|(e, reading)| Input { domain: e.domain, reading }).collect();
        Error::catch(|| work(&inputs, &self.deadline(None)))
    }
}
