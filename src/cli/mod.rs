//! The command line: builds a call's arguments, makes the call, and prints the reply.

mod args;
mod ci;
mod doctor;
mod journal;
mod knowledge;
mod print;
mod setup;
mod terminal;
mod terms;
mod tool_args;
mod tools;
mod watch;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command};
use self::terminal::emit;
use crate::instance::{self, Sources};
use crate::mcp;
use crate::state::{Cancel, Error, text};

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Good,
    Bad,
    Unknown,
    /// Another program's.
    Passed(u8),
}

/// The whole program. Not part of the library's interface.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    start_logging();
    #[cfg(feature = "http")]
    let ends_by_itself = matches!(cli.command, Some(Command::Serve { .. }));
    #[cfg(not(feature = "http"))]
    let ends_by_itself = false;
    if !ends_by_itself {
        // Children have sessions of their own, so a signal to this program does not reach them.
        _ = ctrlc::set_handler(|| {
            Cancel::everything();
            crate::provider::wait_for_children();
            std::process::exit(130);
        });
    }
    let status = run(&cli).unwrap_or_else(|error| {
        if cli.json {
            _ = emit(&text::json(&error.to_json()));
        }
        print::error(&error);
        Status::Unknown
    });
    ExitCode::from(match status {
        Status::Good => 0,
        Status::Bad => 1,
        Status::Unknown => 2,
        Status::Passed(code) => code,
    })
}

fn start_logging() {
    let level = std::env::var("STATE_RAG_LOG").ok().and_then(|level| level.parse::<tracing::Level>().ok());
    // At `trace` rmcp logs whole requests, and an agent's arguments may hold a secret.
    if let Some(level) = level.map(|level| level.min(tracing::Level::DEBUG)) {
        _ = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr).try_init();
    }
}

fn run(cli: &Cli) -> Result<Status, Error> {
    let sources = cli.sources()?;
    let Some(command) = &cli.command else { return serve(&sources) };
    let system = || sources.or_instance_file()?.build();
    let print = |text: &str| emit(text).map(|_| Status::Good);
    match command {
        Command::Tool(tool) => tools::run(tool, &system()?, cli.json),
        Command::Journal(command) => journal::run(command, &system()?, cli.json),
        Command::Knowledge(command) => knowledge::run(command, &system()?, cli.json),
        #[cfg(feature = "documents")]
        Command::Pdf { path } => print(&crate::search::extract_pdf(path)),
        // Like the server on stdio, it reads an instance file only when that is named.
        #[cfg(feature = "http")]
        Command::Serve { .. } if sources.is_empty() => {
            Err(Error::bad_input("no source: give --config, --state, --sqlite, --git or --journal"))
        }
        #[cfg(feature = "http")]
        Command::Serve { http, .. } => {
            crate::web::serve(sources.build()?, sources.access()?, http, |url, link| {
                eprintln!("Serving MCP at {url}/mcp, and the page at {url}/");
                link.iter().for_each(|link| {
                    eprintln!("To approve and adjudicate there, open this link, which works once: {link}")
                });
            })
            .map(|()| Status::Good)
        }
        Command::Watch(watch) => watch::run(watch, &system()?, cli.json),
        Command::Doctor(_) => doctor::run(&system()?, cli.json),
        Command::Init(init) => setup::init(init),
        Command::Install(install) => setup::install(install, &sources),
        Command::Uninstall(target) => setup::uninstall(target),
        Command::Demo(demo) => setup::demo(demo),
        Command::Schema => print(&format!("{:#}", instance::schema())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "state-rag-mcp", &mut script);
            print(String::from_utf8_lossy(&script).trim_end())
        }
    }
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
