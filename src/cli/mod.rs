//! The command line: builds a tool's arguments, calls the system, and prints the reply.

mod args;
mod ci;
mod print;
mod terms;

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use serde_json::json;

use self::args::{Cli, Command, Format};
use crate::digest::{Budget, Layout};
use crate::instance::Sources;
use crate::provider::file;
use crate::reconcile::baseline;
use crate::state::{Cancel, Error, Json, text};
use crate::system::{Call, Reply};
use crate::{format, mcp};

const INSTANCE_FILE: &str = "state-rag.toml";

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Good = 0,
    Bad = 1,
    Unknown = 2,
}

/// The whole program. Not part of the library's interface.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    // Children have sessions of their own, so a signal to this program does not reach them.
    _ = ctrlc::set_handler(|| {
        Cancel::everything();
        crate::provider::wait_for_children();
        std::process::exit(130);
    });
    let json = cli.json;
    let status = run(cli).unwrap_or_else(|error| {
        if json {
            _ = emit(&text::json(&error.to_json()));
        }
        print::error(&error);
        Status::Unknown
    });
    ExitCode::from(status as u8)
}

fn start_logging() {
    let level = std::env::var("STATE_RAG_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok());
    // At `trace` rmcp logs whole requests, and an agent's arguments may hold a secret.
    if let Some(level) = level.map(|level| level.min(tracing::Level::DEBUG)) {
        _ = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).try_init();
    }
}

/// A closed pipe, as after `| head`, is no error.
fn emit(text: &str) -> Result<(), Error> {
    let mut output = anstream::stdout().lock();
    match writeln!(output, "{text}").and_then(|()| output.flush()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(Error::new(error).at("stdout")),
        _ => Ok(()),
    }
}

fn run(cli: Cli) -> Result<Status, Error> {
    let mut sources = cli.sources()?;
    let Some(command) = &cli.command else { return serve(&sources) };
    if sources.is_empty() {
        if !Path::new(INSTANCE_FILE).exists() {
            let flags = "--state, --sqlite, --git, --microstack or --config";
            return Err(Error::bad_input(format!("no source: give {flags}, or put a {INSTANCE_FILE} here")));
        }
        sources.config = Some(INSTANCE_FILE.into());
    }
    let system = sources.build()?;
    let (tool, arguments) = command.call()?;
    let accepted = command.baseline().map(|path| read_json(path).map(|json| (path, json))).transpose()?;
    let call = Call { budget: Budget::NONE, cancel: &Cancel::default(), progress: &|_, _| {} };
    let mut reply = match system.run(tool, arguments, call)? {
        Reply::Json(reply) => reply,
        Reply::Digest(digest, budget) => {
            // With a budget, the point is to see what an agent would.
            let layout = if cli.json || budget.bytes().is_some() { Layout::Compact } else { Layout::Aligned };
            let text = digest.render(budget, layout);
            emit(&if cli.json { text::json(&json!({"digest": text})) } else { print::digest(&text) })?;
            return Ok(Status::Good);
        }
    };
    if let Some((path, accepted)) = accepted {
        reply["baseline"] = baseline::compare(&accepted, &reply).map_err(|error| error.at(path.display()))?;
    }
    emit(&match (command.format().unwrap_or(if cli.json { Format::Json } else { Format::Text }), command) {
        (Format::Json, _) => text::json(&reply),
        (Format::Junit, _) => ci::junit(&reply),
        (Format::Github, _) => ci::github(&reply),
        (Format::Text, Command::Verify(_)) => print::verdict(&reply),
        (Format::Text, Command::Reconcile(_)) => print::drift(&reply),
        (Format::Text, _) => print::records(&reply),
    })?;
    Ok(match reply.get("baseline").unwrap_or(&reply).get("verdict").map(Json::as_str) {
        None | Some(Some("holds" | "clean" | "same")) => Status::Good,
        Some(Some("fails" | "drift" | "changed")) => Status::Bad,
        Some(_) => Status::Unknown,
    })
}

fn serve(sources: &Sources) -> Result<Status, Error> {
    if std::io::stdin().is_terminal() {
        if sources.is_empty() {
            _ = Cli::command().print_help();
            return Ok(Status::Unknown);
        }
        eprintln!(
            "Serving MCP on stdin and stdout; Ctrl-D ends it. To see the state yourself, add `onboard`."
        );
    }
    mcp::serve_stdio(sources.build()?).map(|()| Status::Good)
}

/// A file of JSON, or stdin for `-`.
fn read_json(path: &Path) -> Result<Json, Error> {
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
