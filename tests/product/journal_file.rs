//! The journal's file: crashes, sharing, strangers' files, formats, and moving it.

use std::collections::HashMap;

use crate::journal::started;
use crate::support::*;

#[test]
fn no_acknowledged_write_is_lost_when_writers_are_killed_at_random() {
    let (scratch, mut seed, mut acknowledged) = (Scratch::new(), 7_u64, HashMap::new());
    for round in 0..6 {
        let mut writers: Vec<Server> = (0..3).map(|_| scratch.serve(&["--journal", "j.db"])).collect();
        for (number, writer) in writers.iter_mut().enumerate() {
            for text in (0..25).map(|n| format!("{round} {number} {n}")) {
                writer.send(call_line(text.as_str(), "record", json!({"kind": "note", "text": text})));
            }
        }
        // Each is killed after a different number of answers, with more writes under way.
        for mut writer in writers {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            for reply in (0..(seed >> 33) % 20).map(|_| writer.receive()) {
                let written: Json = reply["result"]["content"][0]["text"].as_str().unwrap().parse().unwrap();
                assert!(
                    acknowledged
                        .insert(written["id"].as_str().expect("an id").to_owned(), reply["id"].clone())
                        .is_none()
                );
            }
        }
    }
    let kept =
        scratch.serve(&["--journal", "j.db"]).query(json!({"domain": "journal", "fields": ["id", "text"]}));
    assert!(acknowledged.len() > 100);
    for (id, text) in acknowledged {
        assert!(kept.as_array().unwrap().contains(&json!({"id": id, "text": text})), "{id}");
    }
    assert_eq!(scratch.run("--journal j.db doctor").code, 0);
}

#[test]
fn a_call_sees_every_write_sent_before_it_and_none_after() {
    let scratch = Scratch::new();
    let pair = |n: u32| {
        format!(
            "{}\n{}\n",
            call_line("w", "record", json!({"kind": "note", "text": n})),
            call_line(n, "query", json!({"domain": "journal", "limit": 0}))
        )
    };
    let replies = scratch.pipe(&["--journal", "j.db"], (1..=20).map(pair).collect::<String>().as_bytes()).out;
    let counts: Vec<Json> = replies
        .lines()
        .map(|line| line.parse::<Json>().unwrap())
        .filter(|reply| reply["id"] != "w")
        .collect();
    assert_eq!(counts.len(), 20);
    counts.iter().for_each(|reply| assert_has(&reply["result"], &[&format!(r#"total\":{},"#, reply["id"])]));
}

#[test]
fn a_file_that_is_not_ours_stops_the_start_and_is_left_as_it_was() {
    let scratch = Scratch::new();
    scratch.write("notes.txt", "mine");
    drop(scratch.database("other.db", "pragma journal_mode = wal; create table t (a)"));
    scratch.run("--journal newer.db record note x");
    drop(scratch.database("newer.db", "pragma user_version = 2"));
    for (name, cause) in
        [("notes.txt", "not a journal"), ("other.db", "not a journal"), ("newer.db", "newer version")]
    {
        let before = std::fs::read(scratch.path(name)).unwrap();
        let done = scratch.run(&format!("--journal {name}"));
        assert_eq!((done.code, std::fs::read(scratch.path(name)).unwrap()), (2, before));
        assert_has(done.err, &[name, cause]);
    }
    assert_eq!(files(&scratch.path("")).len(), 3);
}

#[test]
#[cfg(unix)]
fn a_write_that_cannot_be_stored_is_refused_and_the_rest_is_kept() {
    let scratch = Scratch::new();
    scratch.run("--journal j.db record note kept");
    // A limit on the size of files stands in for a full disk.
    let script =
        format!("trap '' XFSZ; ulimit -f 70; {BINARY} --journal j.db record note {}", "x".repeat(16_000));
    let done = finish(scratch.command("sh").args(["-c", &script]), b"");
    assert_eq!(done.code, 2);
    assert_has(done.err, &["journal j.db: disk"]);
    assert_eq!(
        scratch.run("--journal j.db query journal --fields text --json").out.trim(),
        r#"{"total":1,"records":[{"text":"kept"}]}"#
    );
    assert_has(scratch.run("--journal j.db/inside.db record note x").err, &["journal inside.db"]);
}

#[test]
fn a_journal_that_is_moved_away_is_refused_until_it_is_back() {
    let (scratch, mut server) = started();
    server.record(json!({"kind": "note", "text": "first"}));
    scratch.shell("mv j.db moved.db");
    assert_has(server.error("record", json!({"kind": "note", "text": "second"})), &["its file is gone"]);
    scratch.shell("mv moved.db j.db");
    assert_eq!(server.record(json!({"kind": "note", "text": "second"})), "n2");
}

#[test]
fn purging_leaves_no_trace_in_the_file() {
    let (scratch, mut server) = started();
    let id = server
        .record(json!({"kind": "todo", "text": "Rotate swordfish", "every": "1d", "tags": "swordfish"}));
    server.digest();
    server.record(json!({"id": id, "edit": {"find": "Rotate", "replace": "Change"}}));
    assert_eq!(scratch.run(&format!("--journal j.db journal purge {id}")).code, 0);
    for file in files(&scratch.path("")) {
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("swordfish"),
            "{}",
            file.display()
        );
    }
    assert_eq!(server.entry(&id)["text"], "[purged]");
}

#[test]
fn an_import_is_whole_or_nothing() {
    let scratch = Scratch::new();
    for text in ["one", "two"] {
        scratch.run(&format!("--journal a.db record note {text}"));
    }
    let export = scratch.run("--journal a.db journal export").out;
    let import = |text: &str| scratch.pipe(&["--journal", "b.db", "journal", "import"], text.as_bytes());
    let cut_short = export.rsplit_once("{\"seq\"").unwrap().0;
    for (text, cause) in
        [(cut_short, "cut short"), (&export[..export.len() - 9], "line 3"), ("[]", "not the output of")]
    {
        assert_has(import(text).err, &[cause]);
    }
    assert_eq!(import(&format!("\u{feff}{}", export.replace('\n', "\r\n"))).code, 0);
    assert_eq!(scratch.run("--journal b.db journal export").out, export);
    assert_has(import(&export).err, &["not empty"]);
}

#[test]
fn a_journal_of_format_1_opens_whole() {
    let scratch = Scratch::new();
    std::fs::copy(project("tests/fixtures/journal-1.db"), scratch.path("j.db")).unwrap();
    assert_has_format_1(&scratch, "j.db");
}

#[test]
#[cfg(feature = "postgres")]
fn a_journal_of_format_1_opens_whole_in_postgres() {
    let Some(server) = setting("STATE_RAG_TEST_POSTGRES", "PostgreSQL") else { return };
    let scratch = Scratch::new();
    let url = if is_on_postgres() { "${JOURNAL}".to_owned() } else { scratch.new_database(&server) };
    scratch.write("dump.sql", read(project("tests/fixtures/journal-1.sql")));
    scratch.shell(&format!("psql -qv ON_ERROR_STOP=1 -f dump.sql \"{url}\""));
    assert_has_format_1(&scratch, &url);
}

/// The fixtures are never rewritten. A later format adds its own.
fn assert_has_format_1(scratch: &Scratch, journal: &str) {
    let export = read(project("tests/fixtures/journal-1.jsonl"));
    assert_eq!(scratch.run(&format!("--journal {journal} journal export")).out, export);
    assert_eq!(scratch.pipe(&["--journal", "again.db", "journal", "import"], export.as_bytes()).code, 0);
    let [mut server, mut again] = [journal, "again.db"].map(|name| scratch.serve(&["--journal", name]));
    for (domain, count) in [("journal", 8), ("journal_events", 11), ("changes", 3), ("runs", 1)] {
        let records = server.records(domain);
        assert_eq!(
            (records.as_array().unwrap().len(), &records),
            (count, &again.records(domain)),
            "{domain}"
        );
    }
    assert_eq!(server.call("search", json!({"q": "leaking"}))["hits"][0]["id"], "n4");
    assert_eq!(server.record(json!({"kind": "note", "text": "new"})), "n9");
}
