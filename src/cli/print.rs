//! Replies for people. Every value goes through `cell`, so none can drive the terminal.

use std::io::Write;

use anstyle::{AnsiColor, Style};
use indexmap::IndexSet;

use crate::digest::grid::{aligned, cell};
use crate::state::{Error, Json, text};

const BOLD: Style = Style::new().bold();
pub(super) const RED: Style = AnsiColor::Red.on_default().bold();
pub(super) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
pub(super) const GREEN: Style = AnsiColor::Green.on_default().bold();

pub(super) fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

pub(super) fn word(verdict: &Json) -> String {
    let verdict = cell(verdict);
    let style = match verdict.as_str() {
        "holds" | "clean" => GREEN,
        "unknown" => YELLOW,
        _ => RED,
    };
    paint(style, &verdict)
}

pub(super) fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| format!("  {line}"))
}

pub(super) fn error(error: &Error) {
    _ = writeln!(anstream::stderr(), "{}: {}", paint(RED, "error"), text::one_line(&error.to_string()));
}

pub(super) fn digest(text: &str) -> String {
    let line = |line: &str| match line.split_once([':', ' ']).map_or(line, |(first, _)| first) {
        "" => line.to_owned(),
        "unknown" => paint(YELLOW, line),
        "drift" if line.starts_with("drift: none") => paint(GREEN, line),
        "drift" if line.contains("not checked") || line.contains("unknown") => paint(YELLOW, line),
        "drift" => paint(RED, line),
        _ => paint(BOLD, line),
    };
    text.lines().map(line).collect::<Vec<_>>().join("\n")
}

pub(super) fn table(records: &[Json]) -> Vec<String> {
    let names: IndexSet<&String> =
        records.iter().filter_map(Json::as_object).flat_map(|r| r.keys()).collect();
    let header = names.iter().map(|name| text::one_line(name).into_owned()).collect();
    let rows = records.iter().map(|record| names.iter().map(|name| cell(&record[name])).collect());
    let mut lines = aligned(&[header].into_iter().chain(rows).collect::<Vec<_>>());
    lines[0] = paint(BOLD, &lines[0]);
    if records.is_empty() { Vec::new() } else { lines }
}

/// `name: value` for each of `keys` that the reply has.
pub(super) fn notes<'a>(reply: &'a Json, keys: &'a [&str]) -> impl Iterator<Item = String> {
    keys.iter().filter_map(|key| Some(format!("{key}: {}", cell(reply.get(key)?))))
}

pub(super) fn records(reply: &Json) -> String {
    let records = items(&reply["records"]);
    let mut lines = table(records);
    let (all, noun) = reply.get("groups").map_or((&reply["total"], "record"), |groups| (groups, "group"));
    lines.push(match all.as_u64() {
        None => format!("({} {noun}s, and there are more)", records.len()),
        Some(1) if records.len() == 1 => format!("(1 {noun})"),
        Some(all) if all == records.len() as u64 => format!("({all} {noun}s)"),
        Some(all) => format!("({} of {all} {noun}s)", records.len()),
    });
    lines.extend(notes(reply, &["undecided", "incomplete", "age", "near", "hint"]));
    lines.join("\n")
}

pub(super) fn verdict(reply: &Json) -> String {
    let Some(results) = reply["results"].as_array() else { return one_verdict(reply).join("\n") };
    let mut lines = Vec::new();
    for (at, result) in results.iter().enumerate() {
        lines.push(format!("claim {}: {}", at + 1, one_verdict(result).join("\n")));
    }
    let held = results.iter().filter(|result| result["holds"] == true).count();
    lines.push(format!("{}: {held} of {} claims hold", word(&reply["verdict"]), results.len()));
    lines.join("\n")
}

fn one_verdict(reply: &Json) -> Vec<String> {
    let reason = reply.get("reason").map(|reason| format!(": {}", cell(reason))).unwrap_or_default();
    let mismatch = |one: &Json| {
        let [actual, expected] = [&one["actual"], &one["expected"]].map(text::json);
        format!("{}: {} is {actual}, expected {expected}", cell(&one["record"]), cell(&one["field"]))
    };
    let mut lines: Vec<String> = items(&reply["mismatches"]).iter().map(mismatch).collect();
    lines.extend(table(items(&reply["actual"])));
    lines.extend(notes(reply, &["matched", "failed", "scanned", "near", "hint"]));
    if let Some(evidence) = reply.get("evidence") {
        let [source, basis, as_of] = ["source", "basis", "as_of"].map(|key| cell(&evidence[key]));
        lines.push(format!("evidence: {source} ({basis}, {as_of})"));
    }
    [format!("{}{reason}", word(&reply["verdict"]))].into_iter().chain(indented(lines)).collect()
}

/// One line for each field of a drift item.
pub(super) fn differences(item: &Json) -> impl Iterator<Item = String> {
    items(&item["fields"]).iter().map(|one| {
        let [declared, observed] = [&one["declared"], &one["observed"]].map(text::json);
        format!("{}: declared {declared}, observed {observed}", cell(&one["field"]))
    })
}

fn drift_rows(drift: &Json) -> Vec<String> {
    let mut rows = Vec::new();
    for item in items(drift) {
        rows.push(["kind", "domain", "key", "detail"].map(|key| cell(&item[key])).into());
        let remedy = item.get("action").map(|action| {
            format!(
                "may mend it: act {} --args '{}'",
                cell(&action["operation"]),
                text::json(&action["args"])
            )
        });
        rows.extend(
            differences(item)
                .chain(remedy)
                .map(|line| vec![String::new(), String::new(), String::new(), line]),
        );
    }
    indented(aligned(&rows)).collect()
}

pub(super) fn drift(reply: &Json) -> String {
    let counts = reply["counts"].as_object().into_iter().flatten();
    let mut summary: Vec<String> = counts.map(|(kind, count)| format!("{count} {kind}")).collect();
    summary.push(reply.get("reason").map_or_else(|| format!("{} checked", reply["checked"]), cell));
    let mut lines = vec![format!("{}: {}", word(&reply["verdict"]), summary.join(", "))];
    match reply.get("baseline") {
        None => lines.extend(drift_rows(&reply["drift"])),
        Some(baseline) if baseline["verdict"] == "same" => {
            lines.push(paint(GREEN, "the same as the baseline"))
        }
        Some(baseline) => {
            for (key, title) in [("new", "not in the baseline:"), ("gone", "in the baseline, but gone:")] {
                lines.extend((!items(&baseline[key]).is_empty()).then(|| paint(RED, title)));
                lines.extend(drift_rows(&baseline[key]));
            }
        }
    }
    if let Some(waived) = reply["waived"].as_array() {
        let row =
            |item: &Json| ["kind", "domain", "key", "until", "reason"].map(|key| cell(&item[key])).into();
        lines.push(paint(BOLD, "waived, until:"));
        lines.extend(indented(aligned(&waived.iter().map(row).collect::<Vec<_>>())));
    }
    lines.extend(items(&reply["waiver_notes"]).iter().map(|note| format!("note: {}", cell(note))));
    lines.extend(notes(reply, &["journal_error"]));
    if let Some(unknown) = reply["unknown"].as_array() {
        lines.push(paint(YELLOW, "could not be checked:"));
        lines
            .extend(unknown.iter().map(|one| format!("  {}: {}", cell(&one["domain"]), cell(&one["cause"]))));
    }
    lines.join("\n")
}
