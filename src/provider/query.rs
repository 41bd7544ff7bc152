//! One reading of one domain: what is asked, and where the records go.

use std::borrow::Cow;
use std::time::Duration;

use super::StateProvider;
use crate::state::{Deadline, Error, Evidence, Filter, Path, Reading, Record, Value, secret};

/// A request for the records of one domain.
pub struct Query<'a> {
    domain: &'a str,
    pub(crate) hints: Hints<'a>,
    pub(crate) deadline: &'a Deadline,
    sink: &'a mut dyn FnMut(Cow<'_, Record>) -> Flow,
    flow: Flow,
    count: Option<u64>,
    /// The deadline passed before every record was taken.
    late: Option<Error>,
}

/// What a provider may use to do less work. It may always give more than this, but never less.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    /// Records that are sure to fail this may be left out.
    pub filter: Option<&'a Filter>,
    /// The paths that the call names.
    pub named: &'a [Path],
    /// No other path will be looked at.
    pub only_named: bool,
    /// Only so many last records are wanted.
    pub tail: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flow {
    More,
    /// The rest need only be counted.
    Enough,
}

pub(crate) struct Scanned {
    pub evidence: Evidence,
    /// How many records were pushed or skipped; `None` if the provider stopped early.
    pub count: Option<u64>,
}

impl Query<'_> {
    /// The name of the domain that is asked for.
    pub fn domain(&self) -> &str {
        self.domain
    }

    /// Adds a record. A value that is not an object becomes `{"value": …}`. Secrets are masked for you.
    pub fn push(&mut self, record: serde_json::Value) {
        self.add(Value::from(&record).into_record());
    }

    /// How long until the call gives up. Pass it on as the time-out of whatever you wait for.
    pub fn time_left(&self) -> Duration {
        self.deadline.remaining()
    }
}

impl<'a> Query<'a> {
    /// Sends the records of `domain` to `sink`.
    pub(crate) fn scan(
        provider: &dyn StateProvider,
        domain: &'a str,
        hints: Hints<'a>,
        deadline: &'a Deadline,
        sink: &'a mut dyn FnMut(Cow<'_, Record>) -> Flow,
    ) -> Result<Scanned, Error> {
        let mut query = Self { domain, hints, deadline, sink, flow: Flow::More, count: Some(0), late: None };
        let evidence = Error::catch(|| provider.query(&mut query))?;
        query.late.map_or(Ok(Scanned { evidence, count: query.count }), Err)
    }

    pub(crate) fn read(
        provider: &dyn StateProvider,
        domain: &str,
        deadline: &Deadline,
    ) -> Result<Reading, Error> {
        let mut records = Vec::new();
        let mut keep = |record: Cow<'_, Record>| {
            records.push(record.into_owned());
            Flow::More
        };
        let evidence = Query::scan(provider, domain, Hints::default(), deadline, &mut keep)?.evidence;
        Ok(Reading { records, evidence })
    }

    /// Every record comes in through here, so this is where secrets are marked.
    pub(crate) fn add(&mut self, mut record: Record) {
        secret::mark(&mut record);
        self.add_marked(record);
    }

    /// For a record that came in through another query.
    pub(crate) fn add_marked(&mut self, record: Record) {
        self.skip(1);
        if self.flow == Flow::More {
            // One record can be slow to match, so the time is looked at for each.
            self.late = self.deadline.check().err();
            self.flow = if self.late.is_some() { Flow::Enough } else { (self.sink)(Cow::Owned(record)) };
        }
    }

    /// Counts records without reading them: once there are `enough`, or those before the `tail`.
    pub(crate) fn skip(&mut self, records: u64) {
        self.count = self.count.map(|count| count + records);
    }

    pub(crate) fn enough(&self) -> bool {
        self.flow == Flow::Enough
    }

    /// Says that the rest of an open-ended domain was not counted.
    pub(crate) fn abandon(&mut self) {
        self.count = None;
    }

    /// Adds the records of a list, and makes only those that are wanted.
    pub(crate) fn add_each<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        record: impl Fn(T) -> Result<Record, Error>,
    ) -> Result<(), Error> {
        let items = items.into_iter();
        let count = items.len();
        let first = self.hints.tail.map_or(0, |tail| count.saturating_sub(tail));
        self.skip(first as u64);
        for (at, item) in items.enumerate().skip(first) {
            if self.enough() {
                self.skip((count - at) as u64);
                break;
            }
            self.add(record(item)?);
        }
        Ok(())
    }
}

impl Hints<'_> {
    pub fn names(&self, field: &str) -> bool {
        self.named.iter().any(|path| path.starts_at(field))
    }

    pub fn needs(&self, field: &str) -> bool {
        !self.only_named || self.names(field) || secret::is_context(field)
    }
}
