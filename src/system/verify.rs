//! `state_verify`: verdicts on claims, now or once they hold.

use std::time::{Duration, Instant};

use serde_json::json;

use super::arguments::{self, Arguments};
use super::judge::Judgement;
use super::snapshot::Snapshot;
use super::tools::{CLAIM, Tool};
use super::{Call, System, memory, side_by_side};
use crate::digest::Budget;
use crate::digest::budget::{VALUE_LENGTH, cut, cut_fields, largest};
use crate::state::claim::{Claim, Failure, Mismatch, Verdict};
use crate::state::{Error, Json};

const MOST_CLAIMS: usize = 100;
/// Failing records that an agent is shown.
const FAILURES: usize = 5;

pub(super) fn run(system: &System, arguments: &Arguments, call: Call<'_>) -> Result<Json, Error> {
    // Some models send every parameter, with an empty list for one that they do not use.
    let is_other_form = arguments.get("domain").or(arguments.get("id")).is_some();
    let written =
        arguments.get("claims").and_then(Json::as_array).filter(|all| !(all.is_empty() && is_other_form));
    let (mut stale_because, mut cite, mut state) = (None, None, None);
    let claims = match (arguments.text("id"), written) {
        (None, None) => vec![arguments.claim()?],
        (None, Some(written)) => batch(written, arguments)?,
        (Some(_), _)
            if written.is_some() || CLAIM.iter().any(|parameter| arguments.get(parameter.0).is_some()) =>
        {
            return Err(Error::bad_input("give `id` or a claim, not both"));
        }
        (Some(id), _) => {
            match memory::to_verify(&Snapshot::new(system, call.cancel), system.memory()?, id)? {
                Ok((entry, cause)) => {
                    (stale_because, cite, state) =
                        (cause, entry.cite, entry.debate.map(|debate| debate.state));
                    Vec::from_iter(entry.check.map(arguments::claim).transpose()?)
                }
                Err(reason) => {
                    return Ok(json!({"holds": false, "verdict": Verdict::Unknown, "reason": reason}));
                }
            }
        }
    };
    let keep = if call.budget.bytes().is_some() { FAILURES } else { 1000 };
    let (wait, stable) = (arguments.seconds("wait"), arguments.seconds("stable"));
    let start = Instant::now();
    let mut holding_since = None;
    let (snapshot, mut judgements) = loop {
        let (snapshot, read_at) = (Snapshot::new(system, call.cancel), Instant::now());
        let mut judgements = side_by_side(&claims, |claim| Judgement::of(&snapshot, claim, keep));
        judgements.extend(cite.iter().map(|cite| snapshot.judge_quote(cite)));
        // `wait` bounds when it starts to hold. A run that has started is seen to its end.
        let left = if overall(&judgements) == Verdict::Holds {
            let since = *holding_since.get_or_insert_with(Instant::now);
            stable.saturating_sub(read_at.saturating_duration_since(since))
        } else {
            holding_since = None;
            wait.saturating_sub(read_at - start)
        };
        if left.is_zero() || (holding_since.is_none() && start.elapsed() > wait + Duration::from_secs(1)) {
            break (snapshot, judgements);
        }
        // A snapshot holds a database's read lock, which would block the write that is waited for.
        drop(snapshot);
        let most = (wait + stable).as_secs_f64();
        (call.progress)(start.elapsed().as_secs_f64(), most);
        let eager = holding_since.is_some() || start.elapsed() < Duration::from_secs(5);
        let pause = Duration::from_millis(if eager { 100 } else { 500 });
        call.cancel.sleep(pause.max(read_at.elapsed().min(Duration::from_secs(2))).min(left))?;
    };
    for (judgement, claim) in judgements.iter_mut().zip(&claims) {
        judgement.explain_miss(&snapshot, claim);
        if written.is_some() {
            judgement.narrow(&snapshot, claim);
        }
    }
    if let (Some(session), Some(memory)) = (call.session, &system.memory) {
        session.verified(memory, claims.iter().zip(judgements.iter().map(|judgement| judgement.verdict)));
    }
    let mut reply = match written {
        Some(written) => batch_reply(&judgements, written, call.budget),
        None => {
            // An entry may have both a check and a quote, and is as good as the worse.
            let worst = (0..judgements.len()).min_by_key(|&at| judgements[at].verdict).unwrap_or(0);
            claims.get(worst).map_or_else(
                || result(&judgements[worst], CUT),
                |claim| single_reply(&judgements[worst], claim, call.budget),
            )
        }
    };
    // A proposal's check may hold while the proposal is disputed or rejected.
    state.into_iter().for_each(|state| reply["state"] = json!(state));
    if let Some(cause) = stale_because {
        (reply["stale"], reply["hint"]) =
            (true.into(), format!("it rests on {cause}, whose check fails").into());
    }
    memory::attach(&snapshot, call, &mut reply, |reply, touched| {
        for (at, claim) in claims.iter().enumerate() {
            let records = &reply["results"].get(at).unwrap_or(reply)["actual"];
            snapshot
                .find(&claim.domain)
                .iter()
                .for_each(|entry| touched.add_records(entry.domain, &claim.filter, records));
        }
    });
    Ok(reply)
}

/// The verdict and its evidence, short enough for an error message.
pub(super) fn brief(judgement: &Judgement) -> String {
    crate::state::text::json(&result(judgement, BRIEF))
}

fn batch(written: &[Json], arguments: &Arguments) -> Result<Vec<Claim>, Error> {
    if let Some(stray) = CLAIM.iter().find(|parameter| arguments.get(parameter.0).is_some()) {
        return Err(Error::bad_input(format!("with `claims`, `{}` goes inside each claim", stray.0)));
    }
    if !(1..=MOST_CLAIMS).contains(&written.len()) {
        let count = written.len();
        return Err(Error::bad_input(format!(
            "`claims` has {count}; it takes from 1 to the limit of {MOST_CLAIMS}"
        )));
    }
    let claim = |(at, claim): (usize, &Json)| {
        arguments::claim(claim.clone()).map_err(|error| error.at(format_args!("claim {}", at + 1)))
    };
    written.iter().enumerate().map(claim).collect()
}

fn overall(judgements: &[Judgement]) -> Verdict {
    judgements.iter().map(|judgement| judgement.verdict).min().unwrap_or(Verdict::Unknown)
}

fn bare(verdict: Verdict) -> Json {
    json!({"holds": verdict == Verdict::Holds, "verdict": verdict})
}

/// How much of a judgement a reply gives.
#[derive(Clone, Copy)]
struct Detail {
    mismatches: usize,
    records: usize,
    length: usize,
}

const FULL: Detail = Detail { mismatches: usize::MAX, records: 3, length: usize::MAX };
const CUT: Detail = Detail { mismatches: 10, records: 3, length: VALUE_LENGTH };
const SHORT: Detail = Detail { mismatches: 3, records: 1, length: 100 };
const BRIEF: Detail = Detail { mismatches: 2, records: 0, length: 100 };

fn result(judgement: &Judgement, detail: Detail) -> Json {
    let mut reply = bare(judgement.verdict);
    let mut set = |key: &str, value: Option<Json>| value.into_iter().for_each(|value| reply[key] = value);
    let list = |items: Vec<Json>| (!items.is_empty()).then(|| items.into());
    let prose = |text: &Option<String>| Some(cut(&text.as_deref()?.into(), detail.length.max(VALUE_LENGTH)));
    let mismatch = |failure: &Failure, one: &Mismatch| {
        let whole = json!({"record": failure.label, "field": one.field, "expected": one.expected, "actual": one.actual.to_json()});
        cut_fields(&whole, detail.length)
    };
    let mismatches =
        judgement.failures.iter().flat_map(|f| f.mismatches.iter().map(move |one| mismatch(f, one)));
    let failing = judgement.failures.iter().map(|failure| &failure.record);
    let records =
        failing.chain(judgement.examples.iter().filter(|_| judgement.failed == 0)).take(detail.records);
    let records: Vec<Json> = records.map(|record| cut_fields(&record.to_json(), detail.length)).collect();

    set("reason", prose(&judgement.reason));
    set("matched", (judgement.matched > records.len() as u64).then(|| judgement.matched.into()));
    set("failed", (judgement.failed > 1).then(|| judgement.failed.into()));
    set("mismatches", list(mismatches.take(detail.mismatches).collect()));
    set("actual", list(records));
    set("scanned", judgement.miss.scanned.map(Into::into));
    set("near", judgement.miss.near.as_ref().map(|near| cut(near, detail.length)));
    set("hint", prose(&judgement.miss.hint));
    set(
        "evidence",
        judgement.evidence.as_ref().map(|evidence| cut_fields(&evidence.to_json(), VALUE_LENGTH)),
    );
    reply
}

/// Offered unless repeating it would crowd out the verdict.
fn offer(reply: &mut Json, next: Json) {
    if next.to_string().len() <= 1000 {
        reply["next"] = next;
    }
}

fn single_reply(judgement: &Judgement, claim: &Claim, budget: Budget) -> Json {
    let reply = |detail: Detail| {
        let mut reply = result(judgement, detail);
        judgement.next.iter().for_each(|next| offer(&mut reply, next.clone()));
        let shown = reply["mismatches"].as_array().map_or(0, Vec::len) as u64;
        if judgement.failed > shown || (detail.records == 0 && judgement.matched > 0) {
            let mut query = json!({"domain": claim.domain});
            claim.args.iter().for_each(|args| query["args"] = args.clone());
            if !claim.filter.is_empty() {
                query["filter"] = claim.filter.to_json();
            }
            if let Some(offset) = judgement.rest_from {
                query["offset"] = offset.into();
            }
            offer(&mut reply, Tool::Query.call(query));
        }
        reply
    };
    [FULL, CUT, SHORT]
        .into_iter()
        .map(reply)
        .find(|reply| budget.fits_json(reply))
        .unwrap_or_else(|| reply(BRIEF))
}

/// Every verdict is always there. Under pressure the claims that hold lose their detail first.
fn batch_reply(judgements: &[Judgement], written: &[Json], budget: Budget) -> Json {
    let around = |results: Vec<Json>| {
        let mut reply = bare(overall(judgements));
        reply["results"] = results.into();
        reply
    };
    let all = |detail| around(judgements.iter().map(|judgement| result(judgement, detail)).collect());
    if let Some(reply) = [FULL, SHORT, BRIEF].into_iter().map(all).find(|reply| budget.fits_json(reply)) {
        return reply;
    }
    let open: Vec<usize> =
        (0..judgements.len()).filter(|&at| judgements[at].verdict != Verdict::Holds).collect();
    let explaining = |count: usize| {
        let one = |(at, judgement): (usize, &Judgement)| {
            if open[..count].contains(&at) { result(judgement, BRIEF) } else { bare(judgement.verdict) }
        };
        let mut reply = around(judgements.iter().enumerate().map(one).collect());
        if let Some(&first) = open.get(count) {
            offer(&mut reply, Tool::Verify.call(written[first].clone()));
        }
        reply
    };
    explaining(largest(open.len(), |count| budget.fits_json(&explaining(count))))
}
