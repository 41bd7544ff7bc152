//! The journal for people: `record`, `todo`, `why`, `debate`, `adjudicate`, `run` and `journal`.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::args::SourceFlags;
use super::print::{self, GREEN, RED, items, paint};
use super::terminal::{emit, spin};
use super::{Status, tools};
use crate::digest::grid::cell;
use crate::journal::transfer;
use crate::state::{Error, Json, text};
use crate::system::System;
use crate::system::tools::Tool;

#[derive(Subcommand)]
pub(super) enum JournalCommand {
    /// Write an entry in the journal, or change one
    Record(Box<Record>),
    /// Show the open todos as a tree, ready ones first
    Todo(SourceFlags),
    /// Show the chain of reasons behind an entry
    Why(Named),
    /// Show a proposal and its debate
    Debate(Named),
    /// End an unresolved debate; needs a terminal
    Adjudicate {
        /// The proposal
        id: String,
        #[arg(value_parser = ["consensus", "rejected"])]
        outcome: String,
        #[command(flatten)]
        sources: SourceFlags,
    },
    /// Run a command that the instance file pins, and record the result
    Run(Named),
    /// Export, import or purge the journal
    #[command(subcommand)]
    Journal(Transfer),
}

#[derive(Args)]
pub(super) struct Named {
    #[arg(value_name = "NAME")]
    name: String,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Subcommand)]
pub(super) enum Transfer {
    /// Print all of it as JSON lines
    Export(SourceFlags),
    /// Read an export into a new journal
    Import {
        /// The default is stdin
        file: Option<PathBuf>,
        #[command(flatten)]
        sources: SourceFlags,
    },
    /// Blank an entry's text everywhere, for a secret written by mistake
    Purge(Named),
}

#[derive(Args)]
pub(super) struct Record {
    /// fact, decision, todo, handoff or note
    #[arg(value_name = "KIND", conflicts_with = "kind")]
    first: Option<String>,
    /// What there is to say
    #[arg(value_name = "TEXT", conflicts_with = "text")]
    second: Option<String>,
    /// The same, as a flag
    #[arg(long)]
    kind: Option<String>,
    /// The same, as a flag
    #[arg(long)]
    text: Option<String>,
    /// Change this entry
    #[arg(long)]
    id: Option<String>,
    /// A claim: why it is true, or when a todo is done
    #[arg(long, value_name = "JSON")]
    check: Option<String>,
    /// {"source": …, "quote": …}: words that must stand in a file of a library
    #[arg(long, value_name = "JSON")]
    cite: Option<String>,
    /// project, domain, module or snippet
    #[arg(long)]
    level: Option<String>,
    /// Words to find it by
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    tags: Option<Vec<String>>,
    /// Such as justifies=d1,d2; repeat it for another verb
    #[arg(long, value_name = "VERB=IDS")]
    links: Vec<String>,
    /// 1, the highest, to 5
    #[arg(long)]
    priority: Option<String>,
    /// It expires after this long, such as 72h
    #[arg(long)]
    ttl: Option<String>,
    /// It is due after this long, or at this date
    #[arg(long)]
    due: Option<String>,
    /// A todo opens a child this often
    #[arg(long)]
    every: Option<String>,
    /// open, done or retired
    #[arg(long)]
    status: Option<String>,
    /// {"find": …, "replace": …, "nth": …}
    #[arg(long, value_name = "JSON")]
    edit: Option<String>,
    /// Refuse if the entry is no longer at this version
    #[arg(long, value_name = "N")]
    version: Option<String>,
    #[command(flatten)]
    sources: SourceFlags,
}

impl JournalCommand {
    pub fn sources(&self) -> &SourceFlags {
        match self {
            Self::Record(record) => &record.sources,
            Self::Why(named)
            | Self::Debate(named)
            | Self::Run(named)
            | Self::Journal(Transfer::Purge(named)) => &named.sources,
            Self::Todo(sources)
            | Self::Adjudicate { sources, .. }
            | Self::Journal(Transfer::Export(sources) | Transfer::Import { sources, .. }) => sources,
        }
    }
}

impl Record {
    fn arguments(&self) -> Result<Json, Error> {
        let mut links = crate::state::JsonMap::new();
        for link in &self.links {
            match link.split_once('=').filter(|_| !link.starts_with('{')) {
                Some((verb, ids)) => {
                    let earlier = links.get(verb).map(|ids| items(ids).to_vec()).unwrap_or_default();
                    links.insert(
                        verb.to_owned(),
                        earlier.into_iter().chain(ids.split_terminator(',').map(Json::from)).collect(),
                    );
                }
                None => links.append(
                    &mut serde_json::from_str(link)
                        .map_err(|_| Error::bad_input("--links takes VERB=IDS, such as blocks=t2"))?,
                ),
            }
        }
        Ok(json!({
            "kind": self.first.as_ref().or(self.kind.as_ref()), "text": self.second.as_ref().or(self.text.as_ref()),
            "id": self.id, "check": self.check, "cite": self.cite, "level": self.level, "tags": self.tags,
            "links": (!links.is_empty()).then_some(links), "priority": self.priority, "ttl": self.ttl, "due": self.due,
            "every": self.every, "status": self.status, "edit": self.edit, "version": self.version,
        }))
    }
}

pub(super) fn run(command: &JournalCommand, system: &System, json: bool) -> Result<Status, Error> {
    let memory = system.memory()?;
    let call = |tool, arguments| tools::json_of(system, tool, arguments);
    let (reply, shown): (Json, fn(&Json) -> String) = match command {
        JournalCommand::Record(record) => (call(Tool::Record, record.arguments()?)?, recorded),
        JournalCommand::Todo(_) => (spin("checking", || system.todo_tree())?.into(), tree),
        JournalCommand::Why(entry) => (spin("checking", || system.why(&entry.name))?.into(), tree),
        JournalCommand::Debate(entry) => (spin("checking", || system.transcript(&entry.name))?, transcript),
        JournalCommand::Adjudicate { id, outcome, .. } => {
            super::terminal::need_person("adjudicate")?;
            let reply = system.adjudicate(id, outcome == "consensus", &memory.author(None))?;
            (reply, |reply| format!("{} is now {}.", cell(&reply["id"]), cell(&reply["state"])))
        }
        JournalCommand::Run(run) => {
            let (code, doubt) = system.run_pinned(&run.name)?;
            doubt.iter().for_each(|doubt| {
                eprintln!("state-rag-mcp: the run is recorded, but not as current: {}", text::one_line(doubt))
            });
            return Ok(Status::Passed(u8::try_from(code).unwrap_or(1)));
        }
        JournalCommand::Journal(Transfer::Export(_)) => {
            let mut written = Ok(true);
            transfer::export(memory.store.as_ref(), &mut |line| {
                written = written.clone().and_then(|_| emit(line));
                matches!(written, Ok(true))
            })?;
            return written.map(|_| Status::Good);
        }
        JournalCommand::Journal(Transfer::Import { file, .. }) => {
            let input: Box<dyn BufRead> = match file.as_ref().filter(|file| file.as_os_str() != "-") {
                Some(file) => Box::new(BufReader::new(
                    std::fs::File::open(file).map_err(|error| Error::new(error).at(file.display()))?,
                )),
                None => Box::new(std::io::stdin().lock()),
            };
            (
                json!({"events": spin("importing", || transfer::import(memory.store.as_ref(), input))?}),
                |reply| format!("Imported {} events.", reply["events"]),
            )
        }
        JournalCommand::Journal(Transfer::Purge(entry)) => {
            spin("purging", || transfer::purge(memory.store.as_ref(), &entry.name, &memory.author(None)))?;
            (json!({"purged": entry.name}), |reply| {
                format!("Purged {}. Earlier exports and backups still have its text.", cell(&reply["purged"]))
            })
        }
    };
    emit(&if json { text::json(&reply) } else { shown(&reply) }).map(|_| Status::Good)
}

fn recorded(reply: &Json) -> String {
    let verdict =
        reply.get("verdict").map(|verdict| format!(", check {}", print::word(verdict))).unwrap_or_default();
    let reason = reply.get("reason").map(|reason| format!(": {}", cell(reason))).unwrap_or_default();
    format!("{} (version {}{verdict}{reason})", cell(&reply["id"]), reply["version"])
}

fn transcript(debate: &Json) -> String {
    let row = |one: &Json, step: &str| {
        let check = one
            .get("check")
            .filter(|check| !check.is_null())
            .map(|check| format!(" [{}: {}]", cell(check), cell(&one["verdict"])));
        let open = if one["open"] == true { " (open)" } else { "" };
        let said = cell(one.get("text").unwrap_or(&one["successor"]));
        vec![cell(&one["at"]), cell(&one["by"]), format!("{step}{open}"), said + &check.unwrap_or_default()]
    };
    let rows: Vec<_> = [row(debate, "propose")]
        .into_iter()
        .chain(items(&debate["moves"]).iter().map(|one| row(one, &cell(&one["move"]))))
        .collect();
    format!(
        "{} is {}\n{}",
        cell(&debate["id"]),
        cell(&debate["state"]),
        crate::digest::grid::aligned(&rows).join("\n")
    )
}

fn tree(rows: &Json) -> String {
    let line = |row: &Json| {
        let [link, id, marks, text] = ["link", "id", "marks", "text"].map(|key| cell(&row[key]));
        let marks = match marks.as_str() {
            "" => marks,
            _ if marks.contains("stale") => paint(RED, &format!("[{marks}]")),
            _ if marks.starts_with("ready") => paint(GREEN, &format!("[{marks}]")),
            _ => format!("[{marks}]"),
        };
        let parts: Vec<String> =
            [link, id, text, marks].into_iter().filter(|part| !part.is_empty()).collect();
        format!("{}{}", "  ".repeat(row["depth"].as_u64().unwrap_or(0).min(40) as usize), parts.join(" "))
    };
    if items(rows).is_empty() {
        "Nothing to do.".into()
    } else {
        items(rows).iter().map(line).collect::<Vec<_>>().join("\n")
    }
}
