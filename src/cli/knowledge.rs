//! `search`, `index`, `act` and `approve`.

use clap::Subcommand;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use super::args::SourceFlags;
use super::print::{self, items};
use super::terminal::{self, emit};
use super::{Status, tools};
use crate::digest::grid::cell;
use crate::state::{Error, Json, text};
use crate::system::System;
use crate::system::tools::Tool;

#[derive(Subcommand)]
pub(super) enum KnowledgeCommand {
    /// Search the journal, libraries, operations and the schema
    Search {
        /// The words to look for
        #[arg(required = true)]
        words: Vec<String>,
        /// Only journal, documents, symbols, operations or _schema
        #[arg(long = "in", value_delimiter = ',', value_name = "A,B")]
        within: Option<Vec<String>>,
        /// At most so many hits
        #[arg(long, value_name = "N")]
        limit: Option<u64>,
        #[command(flatten)]
        sources: SourceFlags,
    },
    /// Build the search index now, and list what was skipped
    Index {
        /// Start from nothing
        #[arg(long)]
        rebuild: bool,
        #[command(flatten)]
        sources: SourceFlags,
    },
    /// Plan a write, or make it with --plan; needs --allow-actions
    Act {
        /// An id from `query operations`
        operation: String,
        /// Its arguments
        #[arg(long, value_name = "JSON")]
        args: Option<String>,
        /// A claim that shows the effect
        #[arg(long, value_name = "JSON")]
        check: Option<String>,
        /// What the first call gave
        #[arg(long)]
        plan: Option<String>,
        #[command(flatten)]
        sources: SourceFlags,
    },
    /// Show a plan, and approve or refuse it; needs a terminal
    Approve {
        /// The plan's id
        plan: String,
        #[command(flatten)]
        sources: SourceFlags,
    },
}

impl KnowledgeCommand {
    pub fn sources(&self) -> &SourceFlags {
        let (Self::Search { sources, .. }
        | Self::Index { sources, .. }
        | Self::Act { sources, .. }
        | Self::Approve { sources, .. }) = self;
        sources
    }
}

pub(super) fn run(command: &KnowledgeCommand, system: &System, json: bool) -> Result<Status, Error> {
    let (reply, mut lines) = match command {
        KnowledgeCommand::Search { words, within, limit, .. } => {
            let reply = tools::json_of(
                system,
                Tool::Search,
                json!({"q": words.join(" "), "in": within, "limit": limit}),
            )?;
            let table = Some(print::table(items(&reply["hits"]))).filter(|table| !table.is_empty());
            (reply, table.unwrap_or_else(|| vec!["No hits.".into()]))
        }
        KnowledgeCommand::Index { rebuild, .. } => {
            let reply = index(system, *rebuild)?;
            let line = format!(
                "{} sections, {} symbols, {} operations",
                reply["documents"], reply["symbols"], reply["operations"]
            );
            (reply, vec![line])
        }
        KnowledgeCommand::Act { operation, args, check, plan, .. } => {
            let tool = system.offer.tool(Tool::Act.name())?;
            let reply = tools::json_of(
                system,
                tool,
                json!({"operation": operation, "args": args, "check": check, "plan": plan}),
            )?;
            let done = reply.get("done").map(|done| {
                format!("done: {}", done.as_bool().map_or("unknown".into(), |done| done.to_string()))
            });
            let keys = ["plan", "approval", "result", "verdict", "reason", "mismatches", "journal_error"];
            let preview = reply["preview"].as_str().map(|preview| {
                format!("preview: {}", Vec::from_iter(preview.split('\n').map(text::one_line)).join("\n  "))
            });
            let lines = done.into_iter().chain(preview).chain(print::notes(&reply, &keys)).collect();
            (reply, lines)
        }
        KnowledgeCommand::Approve { plan, .. } => return approve(system, plan),
    };
    lines.extend(items(&reply["skipped"]).iter().map(|cause| format!("skipped {}", cell(cause))));
    lines.extend(print::notes(&reply, &["incomplete", "lexical_only"]));
    emit(&if json { text::json(&reply) } else { lines.join("\n") })?;
    Ok(match (reply.get("done").map(Json::as_bool), reply["verdict"].as_str()) {
        (Some(Some(false)), _) | (_, Some("fails")) => Status::Bad,
        (Some(None), _) | (_, Some("unknown")) => Status::Unknown,
        _ => Status::Good,
    })
}

fn index(system: &System, rebuild: bool) -> Result<Json, Error> {
    let style =
        ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} ({eta} left)").map_err(Error::new)?;
    let bar = ProgressBar::new(0).with_style(style);
    let reply = system.index(rebuild, &|doing, done, all| {
        if done == 0 {
            bar.reset();
        }
        bar.set_message(doing);
        bar.set_length(all as u64);
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    reply
}

fn approve(system: &System, id: &str) -> Result<Status, Error> {
    terminal::need_person("approve")?;
    system.waiting_plan(id)?.question().lines().try_for_each(|line| emit(line).map(drop))?;
    let Some(approves) = terminal::ask("Approve it?")? else {
        return emit("It still waits.").map(|_| Status::Unknown);
    };
    system.decide(id, approves, &system.memory()?.author(None))?;
    emit(if approves { "Approved. It runs when its agent calls again." } else { "Refused." })?;
    Ok(if approves { Status::Good } else { Status::Bad })
}
