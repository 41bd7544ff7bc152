//! A reconcile report in the forms that CI systems show.

use super::print::{differences, items};
use crate::digest::grid::cell;
use crate::state::Json;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Failure,
    /// Could not be checked.
    Error,
    /// Waived, or worth a note.
    Skipped,
}

/// All of its text is on one line, with no control characters.
struct Case {
    outcome: Outcome,
    domain: String,
    title: String,
    message: String,
}

fn cases(reply: &Json) -> Vec<Case> {
    let of_drift = |outcome, note: &str, item: &Json| {
        let parts =
            [cell(item.get("detail").unwrap_or(&item["reason"]))].into_iter().chain(differences(item));
        let title = format!("{} {}", cell(&item["kind"]), cell(&item["key"]));
        Case {
            outcome,
            domain: cell(&item["domain"]),
            title,
            message: format!("{note}{}", parts.collect::<Vec<_>>().join("; ")),
        }
    };
    let plain = |outcome, domain: &Json, title: &str, message| Case {
        outcome,
        domain: cell(domain),
        title: title.into(),
        message: cell(message),
    };
    let baseline = &reply["baseline"];
    let drift = items(baseline.get("new").unwrap_or(&reply["drift"]))
        .iter()
        .map(|item| of_drift(Outcome::Failure, "", item));
    let gone = items(&baseline["gone"])
        .iter()
        .map(|item| of_drift(Outcome::Failure, "in the baseline, but gone: ", item));
    let waived = items(&reply["waived"])
        .iter()
        .map(|item| of_drift(Outcome::Skipped, &format!("waived until {}: ", cell(&item["until"])), item));
    let unknown = items(&reply["unknown"])
        .iter()
        .map(|one| plain(Outcome::Error, &one["domain"], "unknown", &one["cause"]));
    let whole = Json::from("reconcile");
    let nothing = reply.get("reason").map(|reason| plain(Outcome::Error, &whole, "unknown", reason));
    let notes =
        items(&reply["waiver_notes"]).iter().map(|note| plain(Outcome::Skipped, &whole, "waiver", note));
    drift.chain(gone).chain(unknown).chain(nothing).chain(waived).chain(notes).collect()
}

/// Workflow commands, which GitHub Actions shows as annotations.
pub(super) fn github(reply: &Json) -> String {
    let line = |case: Case| {
        let level = if case.outcome == Outcome::Skipped { "notice" } else { "error" };
        let title = format!("{}: {}", case.domain, case.title);
        let property = title.replace('%', "%25").replace(':', "%3A").replace(',', "%2C");
        // The log shows only the message, so it repeats the title.
        format!("::{level} title={property}::{}\n", format!("{title}: {}", case.message).replace('%', "%25"))
    };
    format!(
        "{}{}: {} checked",
        cases(reply).into_iter().map(line).collect::<String>(),
        cell(&reply["verdict"]),
        reply["checked"]
    )
}

pub(super) fn junit(reply: &Json) -> String {
    let escape = |text: &str| {
        let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
    };
    let cases = cases(reply);
    let [failures, errors, skipped] = [Outcome::Failure, Outcome::Error, Outcome::Skipped]
        .map(|outcome| cases.iter().filter(|case| case.outcome == outcome).count());
    let line = |case: &Case| {
        let tag = match case.outcome {
            Outcome::Failure => "failure",
            Outcome::Error => "error",
            Outcome::Skipped => "skipped",
        };
        let [domain, title, message] = [&case.domain, &case.title, &case.message].map(|text| escape(text));
        format!(
            r#"    <testcase classname="{domain}" name="{title}"><{tag} message="{message}">{message}</{tag}></testcase>"#
        )
    };
    let mut lines: Vec<String> = cases.iter().map(line).collect();
    // Some viewers take a report with no tests for a broken one.
    if failures + errors == 0 {
        lines.push(r#"    <testcase classname="reconcile" name="no new drift"/>"#.into());
    }
    let counts = format!(
        r#"name="state-rag-mcp" tests="{}" failures="{failures}" errors="{errors}" skipped="{skipped}""#,
        lines.len()
    );
    let head = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
    format!(
        "{head}\n<testsuites {counts}>\n  <testsuite {counts}>\n{}\n  </testsuite>\n</testsuites>",
        lines.join("\n")
    )
}
