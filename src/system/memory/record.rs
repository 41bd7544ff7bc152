//! `state_record`: makes an entry, or changes one.

mod fields;

use std::collections::HashSet;

use serde_json::json;

pub(in crate::system) use self::fields::{checked_claim, checked_text};
use super::Memory;
use crate::digest::budget::cut;
use crate::journal::{Access, Cite, Entries, Entry, EntryKind, Status, Transaction, Verb};
use crate::state::claim::Verdict;
use crate::state::spelling::quote;
use crate::state::{Class, Error, Json};
use crate::system::arguments::Arguments;
use crate::system::judge::Judgement;
use crate::system::snapshot::Snapshot;
use crate::system::{Call, System, verify};

/// Checks are made before the write begins, so that a slow source holds up no other writer.
pub(in crate::system) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let (memory, snapshot) = (system.memory()?, Snapshot::new(system, call.cancel));
    let write = Write { memory, snapshot: &snapshot, arguments, by: memory.author(call.session) };
    let (entry, judgement) = arguments.text("id").map_or_else(|| write.create(), |id| write.change(id))?;
    call.session.into_iter().for_each(|session| session.recorded(memory, &entry));
    let mut reply = json!({"id": entry.id, "version": entry.version});
    if let Some(judgement) = judgement {
        reply["verdict"] = json!(judgement.verdict);
        if judgement.verdict == Verdict::Unknown {
            reply["reason"] = cut(&judgement.reason.into(), 300);
        }
    }
    Ok(reply)
}

struct Write<'a> {
    memory: &'a Memory,
    snapshot: &'a Snapshot<'a>,
    arguments: &'a Arguments,
    by: String,
}

fn conflict(cause: impl std::fmt::Display) -> Error {
    Error::of(Class::Conflict, cause)
}

fn refusal(what: &str, judgement: &Judgement) -> Error {
    conflict(format_args!("{what}: {}", verify::brief(judgement)))
}

fn check_not_proposal(kind: EntryKind) -> Result<(), Error> {
    if kind == EntryKind::Proposal {
        Err(conflict("only state_debate makes or changes a proposal"))
    } else {
        Ok(())
    }
}

impl Snapshot<'_> {
    /// Judges a check that is about to be stored. It cannot be changed later, so a misspelt domain is an error.
    pub(super) fn judge_new(&self, check: &Json) -> Result<Judgement, Error> {
        let claim = crate::system::claim(check.clone())?;
        match self.find_with(&claim.domain, claim.args.as_ref()) {
            Ok(domain) if self.rests_on_entries(&domain) => {
                Err(Error::bad_input("a check cannot rest on the journal itself"))
            }
            Err(error) if matches!(error.class, Class::NotFound | Class::BadInput | Class::Denied) => {
                Err(Error::bad_input(error).at("check"))
            }
            _ => Ok(Judgement::of(self, &claim, 3)),
        }
    }
}

impl Write<'_> {
    /// The worse of the verdicts on a check and on a quote.
    fn judge(&self, check: Option<&Json>, cite: Option<&Cite>) -> Result<Option<Judgement>, Error> {
        let is_new = self.arguments.get("id").is_none();
        if let Some(cite) =
            cite.filter(|cite| is_new && !self.snapshot.system.finder.library.names(cite.path()))
        {
            return Err(Error::bad_input(format_args!(
                "{} is in no library; state_search gives the paths",
                quote(cite.path())
            )));
        }
        let judge = |check: &Json| match is_new {
            true => self.snapshot.judge_new(check),
            false => Ok(Judgement::of(self.snapshot, &crate::system::claim(check.clone())?, 3)),
        };
        let both =
            check.map(judge).transpose()?.into_iter().chain(cite.map(|cite| self.snapshot.judge_quote(cite)));
        Ok(both.min_by_key(|judgement| judgement.verdict))
    }

    fn create(&self) -> Result<(Entry, Option<Judgement>), Error> {
        let missing =
            || Error::bad_input("give `kind` and `text` for a new entry, or the `id` of one to change");
        let kind: EntryKind = self
            .arguments
            .text("kind")
            .ok_or_else(missing)?
            .parse()
            .map_err(|error: Error| error.at("kind"))?;
        check_not_proposal(kind)?;
        if let Some(name) = ["edit", "version"].into_iter().find(|name| self.arguments.get(name).is_some()) {
            return Err(Error::bad_input(format_args!("`{name}` goes with the `id` of an entry")));
        }
        let mut fields = fields::given(self.arguments, kind, None)?;
        let text = fields["text"].as_str().ok_or_else(missing)?.to_owned();
        let check = fields::check(self.arguments)?;
        let cite = fields::cite(self.arguments)?;
        let judgement = self.judge(check.as_ref(), cite.as_ref())?;
        match (&judgement, kind) {
            (Some(judgement), EntryKind::Fact | EntryKind::Decision)
                if judgement.verdict == Verdict::Fails =>
            {
                return Err(refusal("it was not recorded, because its check fails", judgement));
            }
            (Some(judgement), EntryKind::Todo)
                if fields["status"] == "done" && judgement.verdict != Verdict::Holds =>
            {
                return Err(refusal("it is not done, because its check does not hold", judgement));
            }
            (Some(judgement), EntryKind::Todo) if judgement.verdict == Verdict::Fails => {
                fields["failed_at"] = check.as_ref().and_then(|check| self.snapshot.place_of(check)).into()
            }
            _ => {}
        }
        let mut journal = self.memory.store.begin(Access::Write)?;
        let fingerprint = Entry::fingerprint(kind, &text, check.as_ref());
        let twins = journal.some_entries(
            Entries { fingerprint: Some(&fingerprint), newest_first: true, ..Entries::open() },
            usize::MAX,
        )?;
        let last_handoff = journal.newest(EntryKind::Handoff)?;
        // A handoff that is said again after another is news, and so is the same todo under another parent.
        let is_same = |twin: &Entry| match (kind, fields["links"].get("child_of")) {
            _ if twin.cite != cite => false,
            (EntryKind::Handoff, _) => last_handoff.as_ref() == Some(twin),
            (_, Some(parents)) => {
                twin.linked(Verb::ChildOf).is_empty() || *parents == json!(twin.linked(Verb::ChildOf))
            }
            _ => true,
        };
        let entry = match twins.into_iter().find(is_same) {
            // What else was given is not lost.
            Some(twin) => {
                let mut fields = fields::given(self.arguments, kind, Some(&twin))?;
                if twin.is_expired() && fields.get("expires").is_none() {
                    (fields["expires"], fields["ttl"]) = (Json::Null, Json::Null);
                }
                self.amend(journal.as_mut(), twin, fields)?
            }
            None => {
                check.into_iter().for_each(|check| fields["check"] = check);
                cite.iter().for_each(|cite| fields["cite"] = json!(cite));
                let entry = journal.create(kind, &self.by, fields)?;
                self.follow_links(journal.as_mut(), &entry)?;
                entry
            }
        };
        journal.commit().map(|()| (entry, judgement))
    }

    fn change(&self, id: &str) -> Result<(Entry, Option<Judgement>), Error> {
        let seen = self.memory.read()?.entry(id)?;
        check_not_proposal(seen.kind)?;
        let closes = seen.kind == EntryKind::Todo
            && seen.status != Status::Done
            && self.arguments.text("status") == Some("done");
        let judgement =
            self.judge(seen.check.as_ref().filter(|_| closes), seen.cite.as_ref().filter(|_| closes))?;

        let mut journal = self.memory.store.begin(Access::Write)?;
        let entry = journal.entry(id)?;
        if entry.status == Status::Retired {
            let successor = journal
                .linking(Verb::Supersedes, id)?
                .pop()
                .map(|newer| format!("; {} supersedes it", newer.id));
            return Err(Error::of(
                Class::Gone,
                format_args!("{} is retired{}", quote(id), successor.unwrap_or_default()),
            ));
        }
        if let Some(version) =
            self.arguments.whole("version").filter(|version| *version as u64 != entry.version)
        {
            return Err(conflict(format_args!(
                "{} is at version {}, not {version}; read it again",
                quote(id),
                entry.version
            )));
        }
        let is_other_check = fields::check(self.arguments)?.is_some_and(|check| Some(check) != entry.check)
            || fields::cite(self.arguments)?.is_some_and(|cite| Some(cite) != entry.cite);
        if is_other_check || self.arguments.text("kind").is_some_and(|kind| kind != entry.kind.name()) {
            return Err(conflict(
                "an entry's check, cite and kind cannot be changed; record a new entry that supersedes it",
            ));
        }
        if let Some(judgement) = judgement.as_ref().filter(|judgement| judgement.verdict != Verdict::Holds) {
            return Err(refusal("it is not done, because its check does not hold", judgement));
        }
        let mut fields = fields::given(self.arguments, entry.kind, Some(&entry))?;
        // Whoever reopens a todo wants more than its check shows.
        if entry.status == Status::Done && fields["status"] == "open" {
            fields["failed_at"] = Json::Null;
        }
        let entry = self.amend(journal.as_mut(), entry, fields)?;
        journal.commit().map(|()| (entry, judgement))
    }

    /// Writes only the fields that differ, and nothing if none does.
    fn amend(&self, journal: &mut dyn Transaction, entry: Entry, mut fields: Json) -> Result<Entry, Error> {
        let old = json!(entry);
        fields
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, value| old[name] != *value));
        if fields == json!({}) {
            return Ok(entry);
        }
        let entry = journal.change(&entry.id, &self.by, fields)?;
        self.follow_links(journal, &entry).map(|()| entry)
    }

    /// Checks the entry's links, and retires what it supersedes.
    fn follow_links(&self, journal: &mut dyn Transaction, entry: &Entry) -> Result<(), Error> {
        for (verb, id) in entry.links.iter().flat_map(|(verb, ids)| ids.iter().map(move |id| (*verb, id))) {
            if *id == entry.id {
                return Err(Error::bad_input("an entry cannot link to itself"));
            }
            let target = journal.entry(id)?;
            if matches!(verb, Verb::ChildOf | Verb::Blocks | Verb::Supersedes)
                && leads_to(journal, &target, verb, &entry.id)?
            {
                return Err(conflict(format_args!("{} {} {id} would make a cycle", entry.id, verb.name())));
            }
            if verb == Verb::Supersedes && target.status != Status::Retired {
                check_not_proposal(target.kind)?;
                journal.change(id, &self.by, json!({"status": "retired"}))?;
            }
        }
        Ok(())
    }
}

fn leads_to(journal: &dyn Transaction, from: &Entry, verb: Verb, goal: &str) -> Result<bool, Error> {
    let (mut next, mut seen) = (from.linked(verb).to_vec(), HashSet::new());
    while let Some(id) = next.pop() {
        if id == goal {
            return Ok(true);
        }
        if seen.insert(id.clone()) {
            next.extend_from_slice(journal.entry(&id)?.linked(verb));
        }
    }
    Ok(false)
}
