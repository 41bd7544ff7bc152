//! The flags of the four tools, and the call that each command stands for.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::json;

use super::args::{SourceFlags, TERMS};
use super::terms;
use crate::format;
use crate::provider::file;
use crate::state::{Error, Json};
use crate::system::tools::Tool;

#[derive(Subcommand)]
pub(super) enum ToolCommand {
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
    /// Only what happened after this cursor of an earlier digest
    #[arg(long, value_name = "CURSOR")]
    since: Option<u64>,
    /// Pick the journal's entries by these words
    #[arg(long, value_name = "WORDS")]
    focus: Option<String>,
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
    /// For a domain that is an operation
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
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
    #[arg(required_unless_present_any = ["claims", "id"])]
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
    /// Check this entry of the journal
    #[arg(long)]
    id: Option<String>,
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

impl Terms {
    fn filter(&self) -> Result<Json, Error> {
        terms::filter(self.terms.iter().chain(&self.filter))
    }
}

impl ToolCommand {
    pub fn sources(&self) -> &SourceFlags {
        match self {
            Self::Onboard(Onboard { sources, .. })
            | Self::Query(Query { sources, .. })
            | Self::Verify(Verify { sources, .. })
            | Self::Reconcile(Reconcile { sources, .. }) => sources,
        }
    }

    pub fn call(&self) -> Result<(Tool, Json), Error> {
        Ok(match self {
            Self::Onboard(onboard) => (
                Tool::Onboard,
                json!({"budget": onboard.budget, "since": onboard.since, "focus": onboard.focus}),
            ),
            Self::Query(Query { domain, terms, fields, sort, limit, offset, group_by, .. }) => {
                let fields = (!fields.is_empty()).then_some(fields);
                let arguments = json!({
                    "domain": domain, "args": terms.args, "filter": terms.filter()?, "fields": fields, "sort": sort,
                    "limit": limit, "offset": offset, "group_by": group_by,
                });
                (Tool::Query, arguments)
            }
            Self::Verify(Verify { domain, terms, expect, count, live, claims, id, wait, stable, .. }) => {
                let arguments = json!({
                    "domain": domain, "args": terms.args, "filter": terms.filter()?, "expect": terms::filter(expect)?,
                    "count": count.as_deref().map(terms::count).transpose()?, "live": live.then_some(true),
                    "claims": claims.as_deref().map(read_claims).transpose()?, "id": id, "wait": wait, "stable": stable,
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
    let mut report = read_json(path)?;
    Ok(report.get_mut("claims").map(Json::take).unwrap_or(report))
}

/// A file of JSON, or stdin for `-`.
pub(super) fn read_json(path: &Path) -> Result<Json, Error> {
    let read = || {
        // Not `file::read`, which refuses the pipe behind `<(…)`.
        let input: Box<dyn std::io::Read> = if path == Path::new("-") {
            Box::new(std::io::stdin())
        } else {
            Box::new(std::fs::File::open(path)?)
        };
        Ok(format::json::parse(format::encoding::decode(file::read_all(input, 0)?)?)?.to_json())
    };
    read().map_err(|error: Error| error.at(path.display()))
}
