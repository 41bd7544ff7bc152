//! Flags, and the tool call that each command stands for.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand};
use serde_json::json;

use super::terms;
use crate::instance::Sources;
use crate::state::{Error, Json};
use crate::system::tools::Tool;

const TERMS: &str = "A TERM is FIELD=VALUE, or one of != < <= > >= and ~= (regex), or a JSON object of the tools' \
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
struct SourceFlags {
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
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Show the whole picture: unknowns, drift, domains and rules
    Onboard(Onboard),
    /// List the records of one domain (`_schema` lists the domains)
    #[command(after_help = TERMS)]
    Query(Query),
    /// Check a claim: holds, fails or unknown
    #[command(after_help = TERMS)]
    Verify(Verify),
    /// List the drift between what is declared and what is there
    #[command(after_help = TERMS)]
    Reconcile(Reconcile),
}

#[derive(Args)]
pub(super) struct Onboard {
    /// Show it as an agent gets it, within so many tokens
    #[arg(long, value_name = "TOKENS")]
    budget: Option<u64>,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Args)]
struct Terms {
    /// Which records
    #[arg(value_name = "TERM")]
    terms: Vec<String>,
    /// The same, as a flag
    #[arg(long, value_name = "TERM")]
    filter: Vec<String>,
}

#[derive(Args)]
pub(super) struct Query {
    /// The domain to read
    domain: String,
    #[command(flatten)]
    terms: Terms,
    /// Only these fields
    #[arg(long, value_delimiter = ',', value_name = "A,B")]
    fields: Vec<String>,
    /// A field, or -FIELD for descending
    #[arg(long, allow_hyphen_values = true, value_name = "FIELD")]
    sort: Option<String>,
    /// At most so many records
    #[arg(long, value_name = "N")]
    limit: Option<u64>,
    /// Pass over so many records
    #[arg(long, value_name = "N")]
    offset: Option<u64>,
    /// Count the records per value of this field
    #[arg(long, alias = "group_by", value_name = "FIELD")]
    group_by: Option<String>,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Args)]
pub(super) struct Verify {
    /// The domain that the claim is about
    #[arg(required_unless_present = "claims")]
    domain: Option<String>,
    #[command(flatten)]
    terms: Terms,
    /// What every matching record must meet
    #[arg(long, value_name = "TERM")]
    expect: Vec<String>,
    /// How many must match, such as 0 or '>=2' [default: at least one]
    #[arg(long, value_name = "N")]
    count: Option<String>,
    /// Accept only direct observation, not a file or table
    #[arg(long)]
    live: bool,
    /// Check a JSON list of claims; - is stdin
    #[arg(long, value_name = "FILE")]
    claims: Option<PathBuf>,
    /// Read again until it holds, for at most this long
    #[arg(long, value_name = "SECONDS")]
    wait: Option<String>,
    /// It must keep holding for this long
    #[arg(long, value_name = "SECONDS")]
    stable: Option<String>,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Args)]
pub(super) struct Reconcile {
    /// Check only this domain
    #[arg(value_name = "DOMAIN", conflicts_with = "domain")]
    only: Option<String>,
    /// The same, as a flag
    #[arg(long)]
    domain: Option<String>,
    /// List only this drift; the verdict is still on all of it
    #[arg(long, value_name = "TERM")]
    filter: Vec<String>,
    /// Pass over so many items
    #[arg(long, value_name = "N")]
    offset: Option<u64>,
    /// Exit 0 only if the drift is exactly that of this saved `reconcile --json`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["filter", "offset"])]
    baseline: Option<PathBuf>,
    /// Print a report for a CI system
    #[arg(long, value_enum)]
    format: Option<Format>,
    #[command(flatten)]
    sources: SourceFlags,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Format {
    Text,
    Json,
    /// JUnit XML, for GitLab, Jenkins and others
    Junit,
    /// Annotations in GitHub Actions
    Github,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("it must be a number of seconds above 0")
}

impl Cli {
    /// The source flags from before the command and from after it.
    pub fn sources(&self) -> Result<Sources, Error> {
        let after = self.command.as_ref().map(|command| match command {
            Command::Onboard(Onboard { sources, .. })
            | Command::Query(Query { sources, .. })
            | Command::Verify(Verify { sources, .. })
            | Command::Reconcile(Reconcile { sources, .. }) => sources,
        });
        let mut all = Sources::default();
        for flags in [&self.sources].into_iter().chain(after) {
            all.state.extend_from_slice(&flags.state);
            all.sqlite.extend_from_slice(&flags.sqlite);
            all.git.extend_from_slice(&flags.git);
            set_once(&mut all.microstack, &flags.microstack, "--microstack")?;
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

impl Terms {
    fn filter(&self) -> Result<Json, Error> {
        terms::filter(self.terms.iter().chain(&self.filter))
    }
}

impl Command {
    pub fn call(&self) -> Result<(Tool, Json), Error> {
        Ok(match self {
            Self::Onboard(onboard) => (Tool::Onboard, json!({"budget": onboard.budget})),
            Self::Query(Query { domain, terms, fields, sort, limit, offset, group_by, .. }) => {
                let fields = (!fields.is_empty()).then_some(fields);
                let arguments = json!({
                    "domain": domain, "filter": terms.filter()?, "fields": fields, "sort": sort,
                    "limit": limit, "offset": offset, "group_by": group_by,
                });
                (Tool::Query, arguments)
            }
            Self::Verify(Verify { domain, terms, expect, count, live, claims, wait, stable, .. }) => {
                let arguments = json!({
                    "domain": domain, "filter": terms.filter()?, "expect": terms::filter(expect)?,
                    "count": count.as_deref().map(terms::count).transpose()?, "live": live.then_some(true),
                    "claims": claims.as_deref().map(read_claims).transpose()?, "wait": wait, "stable": stable,
                });
                (Tool::Verify, arguments)
            }
            Self::Reconcile(Reconcile { only, domain, filter, offset, .. }) => {
                let domain = only.as_ref().or(domain.as_ref());
                (
                    Tool::Reconcile,
                    json!({"domain": domain, "filter": terms::filter(filter)?, "offset": offset}),
                )
            }
        })
    }

    pub fn format(&self) -> Option<Format> {
        if let Self::Reconcile(reconcile) = self { reconcile.format } else { None }
    }

    pub fn baseline(&self) -> Option<&Path> {
        if let Self::Reconcile(reconcile) = self { reconcile.baseline.as_deref() } else { None }
    }
}

/// A list of claims, or a report that has one under `claims`.
fn read_claims(path: &Path) -> Result<Json, Error> {
    let mut report = super::read_json(path)?;
    Ok(report.get_mut("claims").map(Json::take).unwrap_or(report))
}
