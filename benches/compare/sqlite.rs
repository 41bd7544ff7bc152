//! A table of a million rows, of which one in a thousand has failed.

use std::path::Path;

use serde_json::json;

use crate::client::{BINARY, Client, command, parsed, run as run_command, settle, write};
use crate::peers;
use crate::timing::{medians, memory_row, time_row};

const TABLE: &str = "CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, state TEXT, n INTEGER);
    WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 1000000)
    INSERT INTO t SELECT i, 'job-' || i, iif(i % 1000 = 0, 'failed', 'done'), i % 977 FROM c";
const MAPPED: &str = "[domain.jobs]\nsqlite = 't.db'\ntable = 't'\nfields = { id = 'id', status = 'state' }";

pub fn run(dir: &Path) {
    run_command(command(dir, "sqlite3", "t.db").arg(TABLE));
    write(dir, "state-rag.toml", MAPPED);
    settle();
    let mut ours = Client::start(&mut command(dir, BINARY, "--sqlite t.db"));
    let mut dbhub = Client::start(&mut peers::dbhub(&dir.join("t.db")));
    let [own, theirs] = medians(5001, |round| {
        let id = round * 199 + 1;
        let name = format!("\"job-{id}\"");
        [
            ours.time("state_query", json!({"domain": "t", "filter": {"id": id}}), &name),
            dbhub.time("execute_sql", json!({"sql": format!("SELECT * FROM t WHERE id = {id}")}), &name),
        ]
    });
    time_row("Point query, million-row table", own, ("dbhub", theirs), 1.0 / 3.0);

    for (work, arguments, columns) in [
        ("Filtered scan of it", "--sqlite t.db query t state=failed --json", "*"),
        ("The same, with fields renamed", "query jobs status=failed --json", "id, state AS status"),
    ] {
        let [own, theirs] = medians(21, |_| {
            let (own, reply) = run_command(&mut command(dir, BINARY, arguments));
            let select = format!("SELECT {columns} FROM t WHERE state = 'failed'");
            let (theirs, rows) = run_command(command(dir, "sqlite3", "-json t.db").arg(select));
            assert_eq!(parsed(&reply)["records"], parsed(&rows));
            [own, theirs]
        });
        time_row(work, own, ("`sqlite3`", theirs), 1.25);
    }
    ours.time("state_query", json!({"domain": "t", "filter": {"state": "failed"}}), r#""total":1000,"#);
    ours.time("state_verify", json!({"domain": "t", "expect": {"n": {"$lt": 977}}}), r#""matched":1000000,"#);
    memory_row("Memory for that scan, and a verify of every row", ours.peak(), None, 50.0);
}
