//! `watch`: drift as it appears and clears.

use std::time::Duration;

use serde_json::json;

use super::args::{SourceFlags, seconds};
use super::print::{GREEN, RED, YELLOW, differences, paint, word};
use super::terminal::{emit, spin};
use super::{Status, tools};
use crate::digest::grid::cell;
use crate::reconcile::Watch;
use crate::state::{Cancel, Error, Json, text, time};
use crate::system::tools::Tool;
use crate::system::{Reply, System};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Watch only this domain
    domain: Option<String>,
    /// The pause between two readings
    #[arg(long, default_value = "5", value_name = "SECONDS", value_parser = seconds)]
    interval: Duration,
    #[command(flatten)]
    pub sources: SourceFlags,
}

pub(super) fn run(arguments: &Arguments, system: &System, json: bool) -> Result<Status, Error> {
    let (mut watch, mut verdict) = (Watch::default(), Json::Null);
    loop {
        let read = || tools::call(system, Tool::Reconcile, json!({"domain": arguments.domain}));
        let Reply::Json(report) = spin("reading", read)? else { return Ok(Status::Unknown) };
        if let Some(reason) = report.get("reason") {
            return Err(Error::bad_input(cell(reason)));
        }
        // A reading that an interrupt cut short is no news.
        Cancel::default().check()?;
        let mut events = watch.changes(&report);
        if std::mem::replace(&mut verdict, report["verdict"].clone()) != verdict {
            events.push(json!({"event": "verdict", "verdict": verdict}));
        }
        for mut event in events {
            event["time"] = time::show(jiff::Timestamp::now()).into();
            if !emit(&if json { text::json(&event) } else { line(&event) })? {
                return Ok(Status::Good);
            }
        }
        std::thread::sleep(arguments.interval);
    }
}

fn line(event: &Json) -> String {
    let [time, name, kind, domain, key] =
        ["time", "event", "kind", "domain", "key"].map(|key| cell(&event[key]));
    let what = match name.as_str() {
        "verdict" => format!("now      {}", word(&event["verdict"])),
        "unknown" => format!("{}  {domain}: {}", paint(YELLOW, &name), cell(&event["cause"])),
        "readable" => format!("{} {domain}", paint(GREEN, &name)),
        "appeared" => {
            let detail: Vec<String> =
                [cell(&event["detail"])].into_iter().chain(differences(event)).collect();
            format!("{} {kind} {domain} {key}: {}", paint(RED, &name), detail.join("; "))
        }
        _ => format!("{} {kind} {domain} {key}", paint(GREEN, &format!("{name:8}"))),
    };
    format!("{time} {what}")
}
