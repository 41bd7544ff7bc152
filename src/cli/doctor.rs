//! `doctor`.

use super::Status;
use super::print::{GREEN, RED, YELLOW, paint, table};
use super::terminal::{emit, spin};
use crate::state::text::{self, one_line};
use crate::state::{Cancel, Error};
use crate::system::System;
use crate::system::doctor::{Diagnosis, DomainHealth};

pub(super) fn run(system: &System, json: bool) -> Result<Status, Error> {
    let diagnosis = spin("reading every source", || system.diagnose(&Cancel::default()));
    emit(&if json {
        text::json(&serde_json::to_value(&diagnosis).map_err(Error::new)?)
    } else {
        report(&diagnosis)
    })?;
    Ok(if diagnosis.problems.is_empty() { Status::Good } else { Status::Unknown })
}

fn report(diagnosis: &Diagnosis) -> String {
    let row = |one: &DomainHealth| {
        let records = one
            .records
            .map_or(if one.readable { "many" } else { "unknown" }.to_owned(), |count| count.to_string());
        let (time, digest) = (format!("{} ms", one.milliseconds), format!("{} tokens", one.digest_tokens));
        serde_json::json!({"domain": one.name, "records": records, "time": time, "digest": digest, "source": one.source})
    };
    let mut lines = table(&diagnosis.domains.iter().map(row).collect::<Vec<_>>());
    lines.extend((!lines.is_empty()).then(String::new));
    for one in &diagnosis.reconcilers {
        lines.push(format!(
            "reconciler {}: {} of {} declared keys paired",
            one_line(&one.name),
            one.paired,
            one.declared
        ));
    }
    for (style, level, findings) in
        [(YELLOW, "warning", &diagnosis.warnings), (RED, "problem", &diagnosis.problems)]
    {
        for finding in findings {
            lines.push(format!(
                "{}: {}: {}",
                paint(style, level),
                one_line(&finding.subject),
                one_line(&finding.cause)
            ));
            lines.push(format!("  fix: {}", one_line(&finding.fix)));
        }
    }
    lines.push(match (diagnosis.problems.len(), diagnosis.warnings.len()) {
        (0, 0) => paint(GREEN, "All is well."),
        (0, _) => paint(GREEN, "Everything can be read."),
        (1, _) => paint(RED, "1 problem."),
        (count, _) => paint(RED, &format!("{count} problems.")),
    });
    lines.join("\n")
}
