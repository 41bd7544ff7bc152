//! `state_debate`: moves on a proposal, with its check made at each.

use jiff::Timestamp;
use serde_json::json;

use super::record::{checked_claim, checked_text};
use super::{Memory, disputes};
use crate::journal::debate::{Debate, Move, State, Turn};
use crate::journal::{Access, Entry, EntryKind, Event, EventType, Transaction};
use crate::state::claim::Verdict;
use crate::state::spelling::{quote, suggest};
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
        let entry = propose(&snapshot, &by, said, with)?;
        return Ok(reply(&entry, own.as_ref()));
    }
    let step = Move::OF_AGENTS.into_iter().find(|step| step.name() == name).ok_or_else(|| match name {
        "" => Error::bad_input("`move` is required, such as `propose` or `object`"),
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
    if let Some(own) = own.as_ref().filter(|own| step == Move::Accept && own.verdict != Verdict::Holds) {
        return Err(conflict(format_args!(
            "the check that you accept it on does not hold: {}",
            verify::brief(own)
        )));
    }
    own.iter().for_each(|own| said["verdict"] = json!(own.verdict));
    let (entry, judgement) = make(&snapshot, id, step, &by, said)?;
    let mut reply = reply(&entry, judgement.as_ref());
    // The move has been made, so an error here would invite a second one.
    let open = disputes::told(&snapshot, &entry, &by).unwrap_or_default();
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

fn propose(
    snapshot: &Snapshot<'_>,
    by: &str,
    mut fields: Json,
    mut with: Vec<String>,
) -> Result<Entry, Error> {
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
    let place =
        fields.get("check").map(|check| snapshot.place_of(check).unwrap_or_else(|| snapshot.all_places()));
    fields["debate"] = json!(Debate::new(with, place));
    let mut journal = snapshot.system.memory()?.store.begin(Access::Write)?;
    let entry = journal.create(EntryKind::Proposal, by, fields)?;
    journal.commit().map(|()| entry)
}

pub(super) fn proposal(journal: &dyn Transaction, id: &str) -> Result<(Entry, Debate), Error> {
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
    let (seen, Debate { place, .. }) = proposal(memory.read()?.as_ref(), id)?;
    let judge = |check: Json| match place.zip(snapshot.place_of(&check)) {
        Some((there, here)) if there != here && there != snapshot.all_places() => {
            let reason = format!("it was proposed about {there}, and this server sees {here}");
            Ok(Judgement::bare(Verdict::Unknown, Some(reason)))
        }
        _ => crate::system::claim(check).map(|claim| Judgement::of(snapshot, &claim, 3)),
    };
    let judgement = seen.check.map(judge).transpose()?;
    let mut journal = memory.store.begin(Access::Write)?;
    let (entry, debate) = proposal(journal.as_ref(), id)?;
    let turn = Turn { author: &entry.by, by, at: Timestamp::now() };
    if let Some(why) = debate.refusal(step, turn) {
        let legal: Vec<&str> = debate.legal(turn).into_iter().map(Move::name).collect();
        let advice = match legal.join(", ") {
            _ if !Move::OF_AGENTS.contains(&step) => String::new(),
            legal if !legal.is_empty() => format!(". Your legal moves: {legal}"),
            _ if debate.is_open() => {
                format!(". You have no legal move; it is between {} and {}", entry.by, debate.with.join(", "))
            }
            _ => ". Your legal moves: none".to_owned(),
        };
        return Err(conflict(format_args!(
            "{id} is {}, and cannot take `{}`: {why}{advice}",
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

impl System {
    pub(crate) fn transcript(&self, id: &str) -> Result<Json, Error> {
        disputes::transcript(&Snapshot::new(self, &Cancel::default()), self.memory()?.read()?.as_ref(), id)
    }

    /// Only for a front end that has a person's word. Not even that outvotes the proposal's check.
    pub(crate) fn adjudicate(&self, id: &str, upholds: bool, person: &str) -> Result<Json, Error> {
        let step = if upholds { Move::Uphold } else { Move::Dismiss };
        let (entry, judgement) = make(&Snapshot::new(self, &Cancel::default()), id, step, person, json!({}))?;
        Ok(reply(&entry, judgement.as_ref()))
    }
}
