//! The commands, and the flags that name sources.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Parser, Subcommand};

use super::journal::JournalCommand;
use super::knowledge::KnowledgeCommand;
use super::tool_args::ToolCommand;
use super::{setup, watch};
use crate::instance::Sources;
use crate::state::Error;

pub(super) const TERMS: &str = "A TERM is FIELD=VALUE, or one of != < <= > >= and ~= (regex), or a JSON object of the tools' \
    operators.\n\nExit status: 0 holds or clean, 1 fails or drift, 2 unknown or error.";

/// Verified, current state for agents. With no command it serves MCP on stdio.
#[derive(Parser)]
#[command(name = "state-rag-mcp", version, after_help = TERMS)]
pub(super) struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print the tool's JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(flatten)]
    sources: SourceFlags,
}

// Not `global`: clap would let a flag after the command drop the same flag before it.
#[derive(Args)]
#[command(next_help_heading = "Sources")]
pub(super) struct SourceFlags {
    /// A JSON file whose top-level lists are domains
    #[arg(long, value_name = "FILE")]
    state: Vec<PathBuf>,
    /// A SQLite database, opened read-only
    #[arg(long, value_name = "FILE")]
    sqlite: Vec<PathBuf>,
    /// Any folder of a git working tree
    #[arg(long, value_name = "DIR")]
    git: Vec<PathBuf>,
    /// The demo, corpus/microstack
    #[arg(long, value_name = "DIR")]
    microstack: Option<PathBuf>,
    /// An instance file [default for commands with no source: ./state-rag.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How long one source may take [default: 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// For facts, decisions, todos and changes: a SQLite file, made if absent, or a postgres:// URL
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// Who writes in the journal; a name also offers state_debate [default: the client, or the user]
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    actor: Option<String>,
    /// Add no journal entries to replies unasked
    #[arg(long)]
    no_notes: bool,
    /// Offer state_act, which makes the writes that the instance file allows
    #[arg(long)]
    allow_actions: bool,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write a state-rag.toml for what is in this folder
    Init(setup::Init),
    /// Register the server with your MCP clients
    Install(setup::Install),
    /// Read every source, and say what is wrong and how to fix it
    Doctor(SourceFlags),
    #[command(flatten)]
    Tool(Box<ToolCommand>),
    #[command(flatten)]
    Journal(Box<JournalCommand>),
    #[command(flatten)]
    Knowledge(Box<KnowledgeCommand>),
    /// Serve MCP, the web page and metrics over HTTP
    #[cfg(feature = "http")]
    Serve {
        /// Such as 127.0.0.1:7410
        #[arg(long, value_name = "ADDRESS:PORT")]
        http: String,
        #[command(flatten)]
        sources: SourceFlags,
    },
    /// Print drift as it appears and clears
    Watch(watch::Arguments),
    /// Take out what `install` put in
    Uninstall(setup::Target),
    /// Write the demo to a folder, and show it
    Demo(setup::Demo),
    /// Print the JSON Schema of state-rag.toml
    Schema,
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[cfg(feature = "documents")]
    #[command(name = crate::search::PDF_COMMAND, hide = true)]
    Pdf { path: PathBuf },
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("it must be a number of seconds above 0")
}

impl Cli {
    /// The source flags from before the command and from after it.
    pub fn sources(&self) -> Result<Sources, Error> {
        let after = match &self.command {
            Some(Command::Tool(tool)) => Some(tool.sources()),
            Some(Command::Journal(command)) => Some(command.sources()),
            Some(Command::Knowledge(command)) => Some(command.sources()),
            #[cfg(feature = "http")]
            Some(Command::Serve { sources, .. }) => Some(sources),
            Some(Command::Doctor(sources)) => Some(sources),
            Some(Command::Watch(watch)) => Some(&watch.sources),
            Some(Command::Install(install)) => Some(&install.sources),
            _ => None,
        };
        let mut all = Sources::default();
        for flags in [&self.sources].into_iter().chain(after) {
            all.state.extend_from_slice(&flags.state);
            all.sqlite.extend_from_slice(&flags.sqlite);
            all.git.extend_from_slice(&flags.git);
            set_once(&mut all.microstack, &flags.microstack, "--microstack")?;
            all.no_notes |= flags.no_notes;
            all.allow_actions |= flags.allow_actions;
            set_once(&mut all.journal, &flags.journal, "--journal")?;
            set_once(&mut all.actor, &flags.actor, "--actor")?;
            set_once(&mut all.config, &flags.config, "--config")?;
            set_once(&mut all.timeout, &flags.timeout, "--timeout")?;
        }
        Ok(all)
    }
}

fn set_once<T: Clone>(slot: &mut Option<T>, value: &Option<T>, flag: &str) -> Result<(), Error> {
    match value.as_ref().and_then(|value| slot.replace(value.clone())) {
        Some(_) => Err(Error::bad_input(format!("{flag} is given twice"))),
        None => Ok(()),
    }
}
