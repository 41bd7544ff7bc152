//! Export and import as JSON lines, and purging.

use std::io::BufRead;

use serde_json::json;

use super::plan::{Standing, Step};
use super::{Access, Event, EventType, Events, Store, Verb};
use crate::state::{Class, Error, Json, text};

const FORMAT: u64 = 1;
const BLANK: &str = "[purged]";

/// A first line with the format and the number of events, then the events. `write` gives false to stop.
pub(crate) fn export(store: &dyn Store, write: &mut dyn FnMut(&str) -> bool) -> Result<(), Error> {
    let journal = store.begin(Access::Read)?;
    write(
        &json!({"state_rag_journal": FORMAT, "events": journal.count_events(&Events::default())?})
            .to_string(),
    );
    journal.events(&Events::default(), &mut |event| write(&text::json(&json!(event))))
}

/// All or nothing, into a journal that has no history of its own. Gives the number of events.
pub(crate) fn import(store: &dyn Store, input: impl BufRead) -> Result<u64, Error> {
    let mut lines =
        (1..).zip(input.lines()).filter(|(_, line)| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let first = lines.next().map(|(_, line)| line).transpose()?.unwrap_or_default();
    let head: Json = serde_json::from_str(first.trim_start_matches('\u{feff}')).unwrap_or_default();
    match head["state_rag_journal"].as_u64() {
        Some(FORMAT) => {}
        Some(_) => return Err(Error::bad_input("it was exported by a newer version; upgrade state-rag-mcp")),
        None => return Err(Error::bad_input("line 1: it is not the output of `journal export`")),
    }
    let mut journal = store.begin(Access::Write)?;
    if journal.cursor()? > 0 {
        return Err(Error::of(
            Class::Conflict,
            "the journal is not empty, and two histories cannot be merged; import into a new one",
        ));
    }
    journal.delete_events(&Events::default())?;
    let (mut count, mut last) = (0, 0);
    for (number, line) in lines {
        let add = || {
            let event: Event = serde_json::from_str(&line?).map_err(Error::bad_input)?;
            if std::mem::replace(&mut last, event.seq) >= event.seq || event.seq > u64::from(u32::MAX) << 16 {
                return Err(Error::bad_input("the events are out of order"));
            }
            journal.apply(event)
        };
        add().map_err(|error| error.at(format_args!("line {number}")))?;
        count += 1;
    }
    if head["events"] != count {
        return Err(Error::bad_input(format_args!(
            "it has {count} of its {} events; was it cut short?",
            head["events"]
        )));
    }
    // The journal that it came from could run such a plan too.
    for plan in journal.plans(usize::MAX)? {
        if matches!(plan.state(), Standing::Waiting | Standing::Ready) {
            journal.add_step(&plan.id, Step::Refused, "journal import", json!({}))?;
        }
    }
    journal.commit().map(|()| count)
}

/// Blanks an entry's text, tags and quote in every version of it, and in the children that a recurring todo copied it to.
pub(crate) fn purge(store: &dyn Store, id: &str, by: &str) -> Result<(), Error> {
    let mut journal = store.begin(Access::Write)?;
    let copies = journal.linking(Verb::ChildOf, id)?.into_iter().filter(|child| child.period.is_some());
    for mut entry in [journal.entry(id)?].into_iter().chain(copies) {
        let own = Events {
            types: &[EventType::Created, EventType::Changed, EventType::Move],
            subject: Some(&entry.id),
            ..Events::default()
        };
        for mut event in journal.some_events(own, usize::MAX)? {
            event.data.get_mut("text").into_iter().for_each(|text| *text = BLANK.into());
            event.data.get_mut("tags").into_iter().for_each(|tags| *tags = json!([]));
            event.data.as_object_mut().into_iter().for_each(|fields| _ = fields.shift_remove("cite"));
            journal.put_event(&event)?;
        }
        (entry.text, entry.tags, entry.cite) = (BLANK.into(), Vec::new(), None);
        journal.put_entry(&entry)?;
        journal.apply(Event::new(EventType::Purged, &entry.id, by, json!({})))?;
    }
    journal.commit()?;
    store.scrub()
}
