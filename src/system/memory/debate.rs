//! `state_debate`: moves on a proposal, with its check made at each, and what the other side is told.

use jiff::Timestamp;
use serde_json::json;

use super::record::{checked_claim, checked_text};
use super::{Memory, Session};
use crate::digest::Budget;
use crate::journal::debate::{Debate, Move, Point, State, Turn};
use crate::journal::{Access, Entries, Entry, EntryKind, Event, EventType, Events, Transaction};
use crate::state::claim::Verdict;
use crate::state::spelling::{quote, suggest};
use crate::state::text::clip;
use crate::state::{Cancel, Class, Error, Json, time};
use crate::system::arguments::Arguments;
use crate::system::judge::Judgement;
use crate::system::snapshot::Snapshot;
use crate::system::{Call, System, verify};

const MOST_PARTICIPANTS: usize = 20;

fn conflict(cause: impl std::fmt::Display) -> Error {
    Error::of(Class::Conflict, cause)
}

pub(in crate::system) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let (memory, snapshot) = (system.memory()?, Snapshot::new(system, call.cancel));
    let (by, name) = (memory.author(call.session), arguments.text("move").unwrap_or_default());
    let mut said = json!({});
    arguments
        .text("text")
        .map(checked_text)
        .transpose()?
        .into_iter()
        .for_each(|text| said["text"] = text.into());
    arguments
        .get("check")
        .map(checked_claim)
        .transpose()?
        .into_iter()
        .for_each(|check| said["check"] = check);
    let own = said.get("check").map(|check| snapshot.judge_new(check)).transpose()?;
    let with: Vec<String> = arguments.paths("with").iter().map(ToString::to_string).collect();
    if name == "propose" && arguments.get("id").is_none() && said.get("text").is_some() {
        let entry = propose(memory, &by, said, with)?;
        return Ok(reply(&entry, own.as_ref()));
    }
    let step = Move::OF_AGENTS.into_iter().find(|step| step.name() == name).ok_or_else(|| match name {
        "propose" => Error::bad_input("`propose` takes `text`, and no `id`"),
        _ if name.starts_with("adjudicate") => {
            Error::of(Class::Denied, "only a person adjudicates, at a terminal or on the web page")
        }
        _ => Error::bad_input(format_args!(
            "unknown move {}; {}",
            quote(name),
            suggest(name, Move::OF_AGENTS.map(Move::name).into_iter().chain(["propose"]))
        )),
    })?;
    let id = arguments.text("id").ok_or_else(|| Error::bad_input("`id` is required: the proposal"))?;
    match step {
        Move::Supersede => {
            said["successor"] =
                successor(memory, id, with.first().map(String::as_str).or(said["text"].as_str()))?
        }
        _ if !with.is_empty() => return Err(Error::bad_input("`with` goes only with `propose`")),
        _ => {}
    }
    own.iter().for_each(|own| said["verdict"] = json!(own.verdict));
    let (entry, judgement) = make(&snapshot, id, step, &by, said)?;
    let mut reply = reply(&entry, judgement.as_ref());
    let journal = memory.read()?;
    let points = entry.debate.iter().filter(|debate| debate.is_open()).flat_map(|debate| &debate.points);
    let open: Vec<Json> = points
        .take(8)
        .map(|point| told(&snapshot, journal.as_ref(), &entry, point))
        .collect::<Result<_, _>>()?;
    if !open.is_empty() {
        reply = call.budget.shrink(|length| {
            let mut reply = reply.clone();
            reply["open"] =
                open.iter().map(|point| crate::digest::budget::cut_fields(point, length.min(200))).collect();
            reply
        });
    }
    Ok(reply)
}

fn reply(entry: &Entry, judgement: Option<&Judgement>) -> Json {
    let mut reply = json!({"id": entry.id, "state": entry.debate.as_ref().map(|debate| debate.state)});
    judgement.into_iter().for_each(|judgement| reply["verdict"] = json!(judgement.verdict));
    reply
}

fn propose(memory: &Memory, by: &str, mut fields: Json, mut with: Vec<String>) -> Result<Entry, Error> {
    let names_only_itself = !with.is_empty() && with.iter().all(|name| name == by);
    if names_only_itself
        || with.len() > MOST_PARTICIPANTS
        || with.iter().any(|name| !(1..=60).contains(&name.len()))
    {
        return Err(Error::bad_input(format_args!(
            "`with` takes the names of up to {MOST_PARTICIPANTS} other actors; you are {}",
            quote(by)
        )));
    }
    with.retain(|name| name != by);
    fields["debate"] = json!(Debate::new(with));
    let mut journal = memory.store.begin(Access::Write)?;
    let entry = journal.create(EntryKind::Proposal, by, fields)?;
    journal.commit().map(|()| entry)
}

fn proposal(journal: &dyn Transaction, id: &str) -> Result<(Entry, Debate), Error> {
    let entry = journal.entry(id)?;
    let debate = entry.debate.clone().ok_or_else(|| {
        Error::bad_input(format_args!("{} is a {}, not a proposal", quote(id), entry.kind.name()))
    })?;
    Ok((entry, debate))
}

/// The id of the newer proposal that `words` name, if it has reached consensus.
fn successor(memory: &Memory, id: &str, words: Option<&str>) -> Result<Json, Error> {
    let journal = memory.read()?;
    let old = journal.entry(id)?;
    let words = words
        .unwrap_or_default()
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.starts_with('p') && *word != id);
    let named = words.take(20).find_map(|word| proposal(journal.as_ref(), word).ok());
    let is_fit = |(newer, debate): &(Entry, Debate)| newer.seq > old.seq && debate.state == State::Consensus;
    named
        .filter(is_fit)
        .map(|(newer, _)| newer.id.into())
        .ok_or_else(|| conflict("`text` must name a newer proposal that has reached consensus"))
}

/// The check is made before the write begins, so that a slow source holds up no other writer.
fn make(
    snapshot: &Snapshot<'_>,
    id: &str,
    step: Move,
    by: &str,
    mut said: Json,
) -> Result<(Entry, Option<Judgement>), Error> {
    let memory = snapshot.system.memory()?;
    let (seen, _) = proposal(memory.read()?.as_ref(), id)?;
    let judgement = seen
        .check
        .map(|check| crate::system::claim(check).map(|claim| Judgement::of(snapshot, &claim, 3)))
        .transpose()?;
    let mut journal = memory.store.begin(Access::Write)?;
    let (entry, debate) = proposal(journal.as_ref(), id)?;
    let turn = Turn { author: &entry.by, by, at: Timestamp::now() };
    if let Some(why) = debate.refusal(step, turn) {
        let legal: Vec<&str> = debate.legal(turn).into_iter().map(Move::name).collect();
        let legal = if legal.is_empty() { "none".to_owned() } else { legal.join(", ") };
        return Err(conflict(format_args!(
            "{id} is {}, and cannot take `{}`: {why}. Your legal moves: {legal}",
            debate.state.name(),
            step.name()
        )));
    }
    if matches!(step, Move::Note | Move::Object | Move::Respond | Move::Condition)
        && said.get("text").or(said.get("check")).is_none()
    {
        return Err(Error::bad_input(format_args!("`{}` needs `text`", step.name())));
    }
    let agrees = debate.after(step, turn, 0).state == State::Consensus;
    if let Some(judgement) =
        judgement.as_ref().filter(|judgement| agrees && judgement.verdict != Verdict::Holds)
    {
        return Err(conflict(format_args!(
            "{id} cannot reach consensus while its check does not hold: {}",
            verify::brief(judgement)
        )));
    }
    said["move"] = step.name().into();
    judgement.iter().for_each(|judgement| said["proposal_verdict"] = json!(judgement.verdict));
    let event = Event { at: time::show(turn.at), ..Event::new(EventType::Move, id, by, said) };
    let entry = journal.apply(event)?.ok_or_else(|| Error::new("no move was made"))?;
    journal.commit().map(|()| (entry, judgement))
}

fn event_of(journal: &dyn Transaction, entry: &Entry, point: &Point) -> Result<Json, Error> {
    let own = Events {
        types: &[EventType::Move],
        subject: Some(&entry.id),
        after: point.seq.saturating_sub(1),
        ..Events::default()
    };
    Ok(journal.some_events(own, 1)?.pop().map(|event| event.data).unwrap_or_default())
}

/// An open objection or condition, with the verdict on its own check as it is now.
fn told(
    snapshot: &Snapshot<'_>,
    journal: &dyn Transaction,
    entry: &Entry,
    point: &Point,
) -> Result<Json, Error> {
    let data = event_of(journal, entry, point)?;
    let mut told = json!({"by": point.by, "move": data["move"], "text": data["text"]});
    data.get("check").into_iter().for_each(|check| told["verdict"] = json!(snapshot.verdict_on(check).0));
    Ok(told)
}

pub(super) fn open_proposals(journal: &dyn Transaction) -> Result<Vec<Entry>, Error> {
    journal.some_entries(Entries { kind: Some(EntryKind::Proposal), ..Entries::open() }, usize::MAX)
}

/// The objections that this actor has not answered, if there are any. A journal that cannot be read gives none.
pub(in crate::system) fn awaiting(memory: &Memory, session: Option<&Session>) -> Option<Json> {
    let (journal, actor) = (memory.read().ok()?, memory.author(session));
    let mut own = open_proposals(journal.as_ref()).ok()?;
    own.retain(|entry| entry.by == actor);
    let points = own.iter().flat_map(|entry| {
        entry
            .debate
            .iter()
            .filter(|debate| debate.is_open())
            .flat_map(|debate| &debate.points)
            .map(move |point| (entry, point))
    });
    let points: Vec<_> = points.filter(|(_, point)| !point.is_answered && !point.is_condition).collect();
    let said: Vec<_> = points
        .iter()
        .take(2)
        .map(|(entry, point)| (entry, point, event_of(journal.as_ref(), entry, point).unwrap_or_default()))
        .collect();
    let shown = |length| {
        let one = |(entry, point, data): &(&&Entry, &&Point, Json)| json!({"id": entry.id, "by": clip(&point.by, 20), "text": clip(data["text"].as_str().unwrap_or_default(), length)});
        said.iter()
            .map(one)
            .chain((points.len() > 2).then(|| format!("{} more", points.len() - 2).into()))
            .collect()
    };
    (!points.is_empty()).then(|| Budget::OBJECTIONS.shrink(shown))
}

/// The proposal and its moves in order.
pub(super) fn transcript(
    snapshot: &Snapshot<'_>,
    journal: &dyn Transaction,
    id: &str,
) -> Result<Json, Error> {
    let (entry, debate) = proposal(journal, id)?;
    let events = journal.some_events(
        Events { types: &[EventType::Move], subject: Some(id), ..Events::default() },
        usize::MAX,
    )?;
    let row = |Event { seq, at, by, mut data, .. }: Event| {
        (data["at"], data["by"]) = (at.into(), by.into());
        data["open"] = (entry.status == crate::journal::Status::Open
            && debate.points.iter().any(|point| point.seq == seq))
        .into();
        data
    };
    let moves: Vec<Json> = events.into_iter().map(row).collect();
    Ok(
        json!({"id": id, "state": debate.state, "at": entry.at, "by": entry.by, "with": debate.with, "text": entry.text, "check": entry.check, "verdict": snapshot.standing(&entry), "moves": moves}),
    )
}

impl System {
    pub(crate) fn transcript(&self, id: &str) -> Result<Json, Error> {
        transcript(&Snapshot::new(self, &Cancel::default()), self.memory()?.read()?.as_ref(), id)
    }

    /// Only for a front end that has a person's word. Not even that outvotes the proposal's check.
    pub(crate) fn adjudicate(&self, id: &str, upholds: bool, person: &str) -> Result<Json, Error> {
        let step = if upholds { Move::Uphold } else { Move::Dismiss };
        let (entry, judgement) = make(&Snapshot::new(self, &Cancel::default()), id, step, person, json!({}))?;
        Ok(reply(&entry, judgement.as_ref()))
    }
}
