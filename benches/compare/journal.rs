//! A journal of 100,000 entries.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::client::{BINARY, Client, command, run as run_command};
use crate::peers;
use crate::timing::{medians, time_row};

const ENTRIES: usize = 100_000;
const SERVICES: usize = 1000;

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

pub fn run(dir: &Path) {
    generate(dir).expect("the folder can be written");
    run_command(&mut command(dir, BINARY, "journal import ours.jsonl"));
    let ours = Client::start(&mut command(dir, BINARY, "--config state-rag.toml"));
    let mut sides = [ours, Client::start(&mut peers::memory(&dir.join("theirs.jsonl")))];
    let works: [(&str, Calls, Expected); 4] = [
        ("Journal of 100,000 entries: lookup by id", lookup, text),
        ("Search it, 1 match", |n| search(format!("tk{n:06}")), text),
        ("Search it, 100 matches", |n| search(service(n)), service),
        ("Search it, 25,000 matches", |_| search("nightly".into()), |_| "nightly".into()),
    ];
    for (work, calls, expected) in works {
        let [own, theirs] = medians(15, |round| {
            let n = round * 6010 + 1;
            [0, 1].map(|side| {
                // A server may go on working after its reply, collecting garbage, and that is not the other side's time.
                std::thread::sleep(Duration::from_millis(200));
                let (tool, arguments) = calls(n)[side].clone();
                sides[side].time(tool, arguments, &expected(n))
            })
        });
        time_row(work, own, ("server-memory", theirs), 1.0 / 50.0);
    }
    crate::client::write(dir, "reads", "");
    sides[0].time("state_onboard", json!({}), "100000 open");
    assert_eq!(
        std::fs::read(dir.join("reads")).ok(),
        Some(b"\n".into()),
        "10,000 checks read their domain once"
    );
}
