//! A journal of 100,000 entries beside `@modelcontextprotocol/server-memory`, in one run.
//!
//! `cargo bench --bench journal` needs npm, and installs the peer in a temporary folder.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

const BINARY: &str = env!("CARGO_BIN_EXE_state-rag-mcp");
const PEER: &str = "@modelcontextprotocol/server-memory";
const ENTRIES: usize = 100_000;
const SERVICES: usize = 1000;
const ROUNDS: usize = 15;

struct Client(Child, BufReader<ChildStdout>);

impl Client {
    fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("it starts");
        let output = BufReader::new(child.stdout.take().expect("it is piped"));
        let mut client = Self(child, output);
        client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}));
        client
    }

    fn request(&mut self, method: &str, params: Json) -> (Duration, String) {
        let (start, mut reply) = (Instant::now(), String::new());
        let line = format!("{}\n", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        self.0.stdin.as_mut().expect("it is piped").write_all(line.as_bytes()).expect("it reads");
        self.1.read_line(&mut reply).expect("it answers");
        (start.elapsed(), reply)
    }

    /// The time of a call whose reply must have `expected` in it.
    fn time(&mut self, tool: &str, arguments: Json, expected: &str) -> Duration {
        // A server may go on working after its reply, collecting garbage, and that is not the other side's time.
        std::thread::sleep(Duration::from_millis(200));
        let (time, reply) = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(reply.contains(expected), "no {expected} in {reply}");
        time
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn service(n: usize) -> String {
    format!("svc{:03}", n % SERVICES)
}

fn text(n: usize) -> String {
    let trouble = ["leaks handles", "restarts nightly", "needs a warm cache", "times out"][n % 4];
    format!("{} {trouble}, see ticket tk{n:06}", service(n))
}

/// Every tenth entry is a fact with a check.
fn generate(dir: &Path) -> std::io::Result<()> {
    let (mut ours, mut theirs) =
        (format!("{}\n", json!({"state_rag_journal": 1, "events": ENTRIES})), String::new());
    for n in 1..=ENTRIES {
        let mut data = json!({"kind": "fact", "text": text(n)});
        if n % 10 == 0 {
            data["check"] =
                json!({"domain": "services", "filter": {"name": service(n / 10)}, "expect": {"up": true}});
        }
        ours += &format!(
            "{}\n",
            json!({"seq": n, "at": "2026-01-01T00:00:00Z", "by": "bench", "type": "created", "subject": format!("f{n}"), "data": data})
        );
        theirs += &format!(
            "{}\n",
            json!({"type": "entity", "name": format!("f{n}"), "entityType": "fact", "observations": [text(n)]})
        );
    }
    let services: Json = (0..SERVICES).map(|n| json!({"name": service(n), "up": true})).collect();
    std::fs::write(dir.join("services.json"), services.to_string())?;
    std::fs::write(
        dir.join("state-rag.toml"),
        "journal = 'j.db'\n[domain.services]\ncommand = ['sh', '-c', 'echo >> reads; cat services.json']",
    )?;
    std::fs::write(dir.join("ours.jsonl"), ours)?;
    std::fs::write(dir.join("theirs.jsonl"), theirs)
}

/// Our call and the peer's, for the entry with this number.
type Calls = fn(usize) -> [(&'static str, Json); 2];
/// What both replies must have in them.
type Expected = fn(usize) -> String;

fn lookup(n: usize) -> [(&'static str, Json); 2] {
    let id = format!("f{n}");
    [
        ("state_query", json!({"domain": "journal", "filter": {"id": id}})),
        ("open_nodes", json!({"names": [id]})),
    ]
}

fn search(words: String) -> [(&'static str, Json); 2] {
    [("state_search", json!({"q": words, "in": "journal"})), ("search_nodes", json!({"query": words}))]
}

fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn main() -> std::io::Result<()> {
    let scratch = tempfile::tempdir()?;
    let dir = scratch.path();
    generate(dir)?;
    assert!(
        Command::new("npm")
            .args(["install", "--silent", "--prefix", ".", PEER])
            .current_dir(dir)
            .status()?
            .success()
    );
    assert!(
        Command::new(BINARY).args(["journal", "import", "ours.jsonl"]).current_dir(dir).status()?.success()
    );
    let package = dir.join("node_modules").join(PEER);
    let about: Json = std::fs::read_to_string(package.join("package.json"))?.parse()?;
    println!("{PEER} {}, medians of {ROUNDS} interleaved calls", about["version"]);
    let mut peer = Client::start(
        Command::new("node")
            .arg(package.join("dist/index.js"))
            .env("MEMORY_FILE_PATH", dir.join("theirs.jsonl")),
    );
    let mut ours = Client::start(Command::new(BINARY).args(["--config", "state-rag.toml"]).current_dir(dir));

    let works: [(&str, Calls, Expected); 4] = [
        ("lookup by id", lookup, text),
        ("search, 1 match", |n| search(format!("tk{n:06}")), text),
        ("search, 100 matches", |n| search(service(n)), service),
        ("search, 25,000 matches", |_| search("nightly".into()), |_| "nightly".into()),
    ];
    for (work, calls, expected) in works {
        let round = |round: usize| {
            let n = round * 6010 + 1;
            let [(tool, arguments), (their_tool, their_arguments)] = calls(n);
            (ours.time(tool, arguments, &expected(n)), peer.time(their_tool, their_arguments, &expected(n)))
        };
        let (own, their): (Vec<_>, Vec<_>) = (0..ROUNDS).map(round).unzip();
        let (own, their) = (median(own), median(their));
        println!("{work}: {own:.2} ms against {their:.0} ms, 1/{:.0}", their / own);
    }
    std::fs::write(dir.join("reads"), "")?;
    let time = ours.time("state_onboard", json!({}), "100000 open").as_millis();
    println!(
        "onboard with {} checks: {time} ms, {} reading of their domain",
        ENTRIES / 10,
        std::fs::read(dir.join("reads"))?.len()
    );
    Ok(())
}
