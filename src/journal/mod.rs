//! The journal: a log of events, and the entries that follow from it. It only stores; `system` checks.

mod clause;
pub(crate) mod debate;
mod entry;
mod event;
pub(crate) mod plan;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
pub(crate) mod sqlite;
#[cfg(test)]
mod tests;
pub(crate) mod transfer;

pub(crate) use entry::{Cite, Entry, EntryKind, Level, Status, Verb};
pub(crate) use event::{Event, EventType};

use crate::state::spelling::quote;
use crate::state::{Class, Error, Json};

/// Waits until any process has written history since it was last called, or at most so long.
pub(crate) type Listener = Box<dyn FnMut(std::time::Duration) + Send>;

/// Where a journal is kept.
pub(crate) trait Store: Send + Sync {
    fn begin(&self, access: Access) -> Result<Box<dyn Transaction>, Error>;

    /// Fails if it is damaged, or cannot be written.
    fn check(&self) -> Result<(), Error>;

    /// Leaves no copy of what was deleted or overwritten.
    fn scrub(&self) -> Result<(), Error>;

    fn listener(&self) -> Listener;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    /// One at a time, and on disk once it is committed.
    Write,
    /// A `Write` that a reading tool makes on its way, and must not wait long for.
    Upkeep,
    /// A write that survives a crash of the program, but may be lost with the machine's power.
    Jot,
}

impl Access {
    /// How long it waits for another writer. A jotting is not worth holding up the call that makes it.
    fn patience(self, usual: std::time::Duration) -> std::time::Duration {
        match self {
            Self::Jot => std::time::Duration::from_millis(200),
            Self::Upkeep => std::time::Duration::from_secs(3),
            Self::Read | Self::Write => usual,
        }
    }
}

/// One state of the journal. Dropping it undoes its writes. A visitor gives false to stop.
pub(crate) trait Transaction {
    /// Stores it under its `seq`, or as the newest if that is 0. Gives the `seq`.
    fn put_event(&mut self, event: &Event) -> Result<u64, Error>;
    fn events(&self, which: &Events<'_>, visit: &mut dyn FnMut(Event) -> bool) -> Result<(), Error>;
    fn delete_events(&mut self, which: &Events<'_>) -> Result<(), Error>;
    fn count_events(&self, which: &Events<'_>) -> Result<u64, Error>;

    fn put_entry(&mut self, entry: &Entry) -> Result<(), Error>;
    fn entries(&self, which: &Entries<'_>, visit: &mut dyn FnMut(Entry) -> bool) -> Result<(), Error>;
    fn count_entries(&self, which: &Entries<'_>) -> Result<u64, Error>;

    /// The entries that have any of `phrases`, best first.
    fn search(&self, phrases: &[String], limit: usize) -> Result<Vec<Entry>, Error>;

    fn commit(self: Box<Self>) -> Result<(), Error>;
}

/// Which events. The default is all, oldest first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Events<'a> {
    pub types: &'a [EventType],
    pub subject: Option<&'a str>,
    pub after: u64,
    pub before: Option<u64>,
    pub newest_first: bool,
}

/// Which entries. The default is all, oldest first.
#[derive(Clone, Copy, Default)]
pub(crate) struct Entries<'a> {
    pub id: Option<&'a str>,
    pub kind: Option<EntryKind>,
    pub status: Option<Status>,
    pub level: Option<Level>,
    pub has_check: bool,
    pub fingerprint: Option<&'a str>,
    pub links_to: Option<(Verb, &'a str)>,
    pub newest_first: bool,
}

impl Entries<'_> {
    pub fn open() -> Self {
        Self { status: Some(Status::Open), ..Self::default() }
    }
}

impl dyn Transaction + '_ {
    pub fn some_entries(&self, which: Entries<'_>, most: usize) -> Result<Vec<Entry>, Error> {
        let mut found = Vec::new();
        self.entries(&which, &mut |entry| {
            found.push(entry);
            found.len() < most
        })?;
        Ok(found)
    }

    pub fn some_events(&self, which: Events<'_>, most: usize) -> Result<Vec<Event>, Error> {
        let mut found = Vec::new();
        self.events(&which, &mut |event| {
            found.push(event);
            found.len() < most
        })?;
        Ok(found)
    }

    pub fn entry(&self, id: &str) -> Result<Entry, Error> {
        let found = self.some_entries(Entries { id: Some(id), ..Entries::default() }, 1)?.pop();
        found.ok_or_else(|| {
            Error::of(
                Class::NotFound,
                format_args!("no entry {}; state_search finds one by its words", quote(id)),
            )
        })
    }

    /// The entries that `verb` the entry `id`.
    pub fn linking(&self, verb: Verb, id: &str) -> Result<Vec<Entry>, Error> {
        self.some_entries(Entries { links_to: Some((verb, id)), ..Entries::default() }, usize::MAX)
    }

    pub fn newest(&self, kind: EntryKind) -> Result<Option<Entry>, Error> {
        Ok(self.some_entries(Entries { kind: Some(kind), newest_first: true, ..Entries::open() }, 1)?.pop())
    }

    pub fn latest(&self, of: EventType, subject: &str) -> Result<Option<Event>, Error> {
        Ok(self
            .some_events(
                Events { types: &[of], subject: Some(subject), newest_first: true, ..Events::default() },
                1,
            )?
            .pop())
    }

    /// The newest event's `seq`.
    pub fn cursor(&self) -> Result<u64, Error> {
        Ok(self
            .some_events(Events { types: EventType::HISTORY, newest_first: true, ..Events::default() }, 1)?
            .pop()
            .map_or(0, |event| event.seq))
    }

    /// Logs an event and brings its entry up to date. Writing, importing and replaying all go through here.
    pub fn apply(&mut self, mut event: Event) -> Result<Option<Entry>, Error> {
        if !EventType::HISTORY.contains(&event.kind) {
            self.delete_events(&Events {
                types: &[event.kind],
                subject: Some(&event.subject),
                ..Events::default()
            })?;
        }
        event.seq = self.put_event(&event)?;
        let entry = match event.kind {
            EventType::Created => Entry::created(&event)?,
            EventType::Changed => self.entry(&event.subject)?.changed(&event)?,
            EventType::Move => self.entry(&event.subject)?.moved(&event)?,
            _ => return Ok(None),
        };
        self.put_entry(&entry).map(|()| Some(entry))
    }

    /// `fields` are those of an entry, without the ones that the journal gives it.
    pub fn create(&mut self, kind: EntryKind, by: &str, mut fields: Json) -> Result<Entry, Error> {
        let last = self.some_entries(Entries { newest_first: true, ..Entries::default() }, 1)?.pop();
        let id = format!("{}{}", &kind.name()[..1], last.and_then(|last| last.number()).unwrap_or(0) + 1);
        fields["kind"] = kind.name().into();
        self.apply(Event::new(EventType::Created, &id, by, fields))?
            .ok_or_else(|| Error::new("no entry was made"))
    }

    pub fn change(&mut self, id: &str, by: &str, fields: Json) -> Result<Entry, Error> {
        self.apply(Event::new(EventType::Changed, id, by, fields))?
            .ok_or_else(|| Error::new("no entry was changed"))
    }
}
