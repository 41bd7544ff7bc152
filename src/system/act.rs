//! `state_act`: a write is planned, approved, journalled, made once, and then checked.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::arguments::Arguments;
use super::memory::Memory;
use super::tools::Tool;
use super::{Call, System, verify};
use crate::action::{Failure, Offered, Operation, Prepared};
use crate::digest::budget::{cut, cut_fields};
use crate::journal::plan::{Plan, Standing, Step};
use crate::journal::{Access, Transaction};
use crate::provider::random_hex;
use crate::state::spelling::quote;
use crate::state::{Class, Deadline, Error, Json, Reading, secret, text};

/// A person must be able to read all that they approve.
const LONGEST_PREVIEW: usize = 64 << 10;

fn denied(cause: impl std::fmt::Display) -> Error {
    Error::of(Class::Denied, cause)
}

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    let id = arguments
        .text("operation")
        .ok_or_else(|| Error::bad_input("`operation` is required; state_search finds one"))?;
    let (memory, offered) = (system.memory()?, system.catalogue.service_of(id)?);
    let deadline = || Deadline::after(offered.gate.timeout.unwrap_or(system.timeout), call.cancel);
    let operations = offered.operations(&deadline())?;
    let operation = Offered::pick(&operations, id)?;
    if !operation.writes {
        let read =
            Tool::Query.call(json!({"domain": id, "args": arguments.get("args").unwrap_or(&json!({}))}));
        return Err(
            Error::bad_input(format_args!("{} only reads, so it is a domain", quote(id))).with_next(read)
        );
    }
    if !offered.gate.writes {
        return Err(denied(format_args!(
            "{} is a write, and {} does not have `writes = true`",
            quote(id),
            offered.label()
        )));
    }
    let (prepared, by) = (operation.prepare(arguments.get("args"))?, memory.author(call.session));
    let own_check = own_check(system, arguments, &prepared, call)?;
    let Some(plan) = arguments.text("plan") else {
        let reply = plan(memory, operation, &prepared, own_check, &by)?;
        return Ok(call.budget.shrink(|length| cut_fields(&reply, length.max(300))));
    };
    if let Some(check) = own_check
        && known(memory.store.begin(Access::Read)?.as_ref(), plan)?.data["check"] != check
    {
        return Err(Error::bad_input(
            "this `check` is not the plan's; give it without `plan`, to make a new one",
        ));
    }
    let plan = start(memory, plan, &prepared, &by)?;
    let (done, result) = match (prepared.run)(&deadline()) {
        Ok(reading) => (Some(true), result(&reading)),
        Err(Failure::Failed(error)) => (Some(false), error.to_json()),
        Err(Failure::Unknown(error)) => {
            (None, error.at("it may or may not have taken effect, and was not tried again").to_json())
        }
    };
    let mut reply = json!({"done": done, "result": cut(&result, 1200)});
    let add = |step, data| {
        let mut journal = memory.store.begin(Access::Write)?;
        journal.add_step(&plan.id, step, &by, data).and_then(|()| journal.commit())
    };
    let mut journalled = add(Step::Finished, reply.clone());
    if let Some(mut check) = prepared.check.or(plan.data.get("check").cloned()).filter(Json::is_object) {
        // A check may be what tells an unknown outcome. After a failure it is not waited for.
        check["wait"] = if done == Some(false) { Json::Null } else { check["wait"].take() };
        let checked = Arguments::new(&Tool::Verify.parameters(&system.offer), check)
            .and_then(|check| verify::run(system, &check, Call { session: None, ..call }));
        let checked =
            checked.unwrap_or_else(|error| json!({"verdict": "unknown", "reason": error.to_string()}));
        let told = ["verdict", "reason", "mismatches", "evidence"]
            .into_iter()
            .filter_map(|key| Some((key, checked.get(key)?)));
        told.for_each(|(key, value)| reply[key] = cut(value, 300));
        journalled = journalled.and_then(|()| add(Step::Checked, json!({"verdict": reply["verdict"]})));
    }
    // The write has been made, so an error here would invite a second one.
    journalled
        .err()
        .into_iter()
        .for_each(|error| reply["journal_error"] = cut(&error.to_string().into(), 200));
    Ok(reply)
}

/// The agent's own check, for an operation that has none configured.
fn own_check(
    system: &System,
    arguments: &Arguments,
    prepared: &Prepared<'_>,
    call: Call<'_>,
) -> Result<Option<Json>, Error> {
    let Some(written) = arguments.get("check") else { return Ok(None) };
    if prepared.check.is_some() {
        return Err(Error::bad_input("this action has a check of its own"));
    }
    let check = super::memory::checked_claim(written)?;
    let snapshot = super::snapshot::Snapshot::new(system, call.cancel);
    match snapshot.find(check["domain"].as_str().unwrap_or_default()) {
        Err(error) if error.class != Class::Upstream => Err(Error::bad_input(error).at("check")),
        _ => Ok(Some(check)),
    }
}

/// With the plan's id in it, so that one call's hash says nothing of another's.
fn binding(plan: &str, prepared: &Prepared<'_>) -> String {
    text::hex(&Sha256::digest(json!([plan, prepared.exact]).to_string()))
}

fn plan(
    memory: &Memory,
    operation: &Operation,
    prepared: &Prepared<'_>,
    own_check: Option<Json>,
    by: &str,
) -> Result<Json, Error> {
    if prepared.preview.len() > LONGEST_PREVIEW {
        return Err(Error::bad_input("the call is larger than the limit of 64 KiB"));
    }
    let id = random_hex(5)?;
    let check = own_check.or(prepared.check.as_ref().map(|check| secret::marked(check).to_json()));
    let data = json!({"operation": operation.id(), "preview": prepared.preview, "binding": binding(&id, prepared), "approval": operation.approval, "check": check});
    let mut journal = memory.store.begin(Access::Write)?;
    journal.add_step(&id, Step::Planned, by, data)?;
    let mut reply = json!({"preview": prepared.preview, "plan": id});
    if journal.plan(&id)?.is_some_and(|plan| plan.state() == Standing::Waiting) {
        reply["approval"] = "a person must approve it; call again with `plan`".into();
    }
    journal.commit().map(|()| reply)
}

fn known(journal: &dyn Transaction, id: &str) -> Result<Plan, Error> {
    journal.plan(id)?.ok_or_else(|| {
        denied(format_args!("there is no plan {}; state_act without `plan` makes one", quote(id)))
    })
}

fn is_over(plan: &Plan) -> Error {
    denied(format_args!(
        "plan {} {}",
        plan.id,
        match plan.state() {
            Standing::Expired => "is older than ten minutes; make a new one".to_owned(),
            Standing::Refused => format!("was refused by {}", plan.decided_by.as_deref().unwrap_or_default()),
            Standing::Ready => "needs no more approval".to_owned(),
            outcome => format!("is spent; its outcome: {}", outcome.name()),
        }
    ))
}

/// Spends the plan. One writer at a time gets here, in whichever process, so no plan runs twice.
fn start(memory: &Memory, id: &str, prepared: &Prepared<'_>, by: &str) -> Result<Plan, Error> {
    let mut journal = memory.store.begin(Access::Write)?;
    let plan = known(journal.as_ref(), id)?;
    match plan.state() {
        _ if plan.data["binding"] != binding(id, prepared) => Err(denied(format_args!(
            "plan {id} is for another call; give the same `operation` and `args`, or make a new plan"
        ))),
        Standing::Waiting => Err(Error::of(
            Class::Unapproved,
            format_args!(
                "a person must approve it first, with `state-rag-mcp approve {id}` at a terminal or on the web page; then call again"
            ),
        )),
        Standing::Ready => {
            journal.add_step(id, Step::Started, by, json!({})).and_then(|()| journal.commit()).map(|()| plan)
        }
        _ => Err(is_over(&plan)),
    }
}

fn result(reading: &Reading) -> Json {
    match &reading.records[..] {
        [one] => one.to_json(),
        all => all.iter().take(100).map(crate::state::Record::to_json).collect(),
    }
}

impl System {
    /// The plan, if it waits for a person.
    pub(crate) fn waiting_plan(&self, id: &str) -> Result<Plan, Error> {
        let plan = known(self.memory()?.store.begin(Access::Read)?.as_ref(), id)?;
        if plan.state() == Standing::Waiting { Ok(plan) } else { Err(is_over(&plan)) }
    }

    /// Only for a front end that has a person's word.
    pub(crate) fn decide(&self, id: &str, approves: bool, person: &str) -> Result<(), Error> {
        let mut journal = self.memory()?.store.begin(Access::Write)?;
        let plan = known(journal.as_ref(), id)?;
        if plan.state() != Standing::Waiting {
            return Err(is_over(&plan));
        }
        journal.add_step(id, if approves { Step::Approved } else { Step::Refused }, person, json!({}))?;
        journal.commit()
    }
}
