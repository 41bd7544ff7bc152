//! Each limit just below and just above, in a server that the kernel ends if it takes too much.
//!
//! `cargo bench -- limits` shows how time and memory grow, and has the inputs of a whole gibibyte.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::*;

/// With 2 GiB of memory and a minute of processor time.
fn capped(scratch: &Scratch, config: &str) -> Command {
    scratch.write("state-rag.toml", config);
    let mut command = scratch.command("sh");
    command.args([
        "-c",
        r#"ulimit -d 2097152; ulimit -t 60; exec "$0" --config state-rag.toml "$@""#,
        BINARY,
    ]);
    command
}

fn serve(scratch: &Scratch, config: &str) -> Server {
    Server::start(capped(scratch, config).args(["--timeout", "60"])).with_handshake()
}

/// The verdict on there being records, with its reason.
fn has_records(server: &mut Server, domain: &str) -> String {
    server.text("verify", json!({"domain": domain, "count": {"$gt": 0}}))
}

const HOLDS: &str = r#""holds":true"#;
const ONE: &str = "[domain.d]\nrecords = [{ name = 'x' }]\n";

#[test]
fn a_request_may_have_16_mib_and_a_batch_1000_messages() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, ONE);
    let ping = |padding: usize| json!({"id": 1, "method": "ping", "params": {"x": "x".repeat(padding)}});
    let room = (16 << 20) - ping(0).to_string().len();
    server.send(ping(room));
    assert_eq!(server.receive()["result"], json!({}));
    server.send(ping(room + 1));
    assert_has(server.receive(), &["limit of 16 MiB"]);
    server.send(vec![ping(0); 1000].into());
    assert_eq!(server.receive().as_array().unwrap().len(), 1000);
    server.send(vec![ping(0); 1001].into());
    assert_has(server.receive(), &["limit of 1000"]);
}

#[test]
fn a_call_may_have_100_claims_100_regexes_and_a_wait_of_300_seconds() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, ONE);
    let claim = json!({"domain": "d", "filter": {"name": {"$regex": "x"}}});
    assert_eq!(server.verdict_on(json!({"claims": vec![&claim; 100], "wait": 300})), "holds");
    let twice = json!({"domain": "d", "filter": {"name": {"$regex": "x", "regex": "x"}}});
    for (arguments, refusal) in [
        (json!({"claims": vec![json!({"domain": "d", "count": 1}); 101]}), "limit of 100"),
        (json!({"claims": json!(vec![twice; 51]).to_string()}), "102 regexes"),
        (json!({"claims": [claim], "wait": 300.5}), "limit of 300"),
    ] {
        assert_has(server.error("verify", arguments), &["bad_input", refusal]);
    }
}

#[test]
fn a_file_or_a_command_past_1_gib_is_refused() {
    let scratch = Scratch::new();
    std::fs::File::create(scratch.path("d.json")).unwrap().set_len((1 << 30) + 1).unwrap();
    let mut server = serve(&scratch, "[domain.file]\nfile = 'd.json'\n[domain.endless]\ncommand = ['yes']");
    assert_has(has_records(&mut server, "file"), &["unknown", "limit of 1 GiB"]);
    assert!(server.status("VmHWM") < 200_000, "the file was read");
    assert_has(has_records(&mut server, "endless"), &["unknown", "limit of 1 GiB"]);
}

#[test]
fn nesting_ends_at_128_in_every_format_and_overflows_no_stack() {
    let scratch = Scratch::new();
    let domains = ["json", "yaml", "toml"].map(|format| format!("[domain.{format}]\nfile = 'd.{format}'\n"));
    let pair = "[reconcile.same]\ndeclared = 'json'\nobserved = 'yaml'\nkey = 'name'";
    let mut server = serve(&scratch, &(domains.concat() + pair));
    let nest = |depth: usize| {
        let lists = format!("{}1{}", "[".repeat(depth - 1), "]".repeat(depth - 1));
        ["json", "yaml"].iter().for_each(|format| {
            scratch.write(&format!("d.{format}"), format!(r#"{{"name":"x","a":{lists}}}"#))
        });
        scratch.write("d.toml", format!("a = {lists}"));
    };
    nest(127);
    assert_eq!(server.drift(), [""; 0]);
    assert_has(server.digest(), &["json (1)", "yaml (1)"]);
    for depth in [129, 1_000_000] {
        nest(depth);
        for format in ["json", "yaml", "toml"] {
            assert_has(has_records(&mut server, format), &["unknown", "limit"]);
        }
    }
    for setting in [
        format!("[[rule]]\ntext = 'x'\ncel = '{}d{}'", "(".repeat(100_000), ")".repeat(100_000)),
        format!("[[rule]]\ntext = 'x'\ncel = 'd{} == []'", "+d".repeat(100_000)),
        format!(
            "[domain.e]\nfile = 'd.json'\nselect = '$[?{}@.a{}]'",
            "(".repeat(100_000),
            ")".repeat(100_000)
        ),
        format!("[[rule]]\ntext = 'x'\ncel = 'd{}'", "==d".repeat(40)),
        format!("[domain.e]\nfile = 'd.json'\nselect = '${}{}'", "[?@".repeat(40), "]".repeat(40)),
    ] {
        let done = finish(capped(&scratch, &format!("{ONE}{setting}")).arg("reconcile"), b"");
        assert_eq!(done.code, 2);
        assert_has(done.err, &["limit"]);
    }
}

#[test]
fn yaml_aliases_may_expand_a_hundred_times_and_a_bomb_is_refused() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, "[domain.d]\nfile = 'd.yaml'");
    let repeated = |aliases: usize| format!("- &a [{}]\n{}", "x,".repeat(30_000), "- *a\n".repeat(aliases));
    let bomb: String = (0..40).map(|n| format!("- &a{} [*a{n}, *a{n}, *a{n}]\n", n + 1)).collect();
    for (text, expected) in [
        (repeated(99), HOLDS),
        (repeated(100), "limit of 100 times"),
        (format!("- &a0 x\n{bomb}"), "limit of 100 times"),
    ] {
        scratch.write("d.yaml", text);
        assert_has(has_records(&mut server, "d"), &[expected]);
    }
}

#[test]
fn work_that_would_take_hours_ends_at_the_time_limit() {
    let scratch = Scratch::new();
    // No pattern in it, so that no shortcut of the regex engine applies.
    let noise = |length: u64| {
        (0..length)
            .map(|n| if (n * n * n / 7 + n / 3).count_ones() % 2 == 0 { 'a' } else { 'b' })
            .collect::<String>()
    };
    let rows: Json = (0..20_000).map(|n| json!({"n": n, "text": noise(200)})).collect();
    scratch.write("d.json", json!({"rows": rows, "long": [{"text": noise(1_000_000)}]}));
    scratch.database("t.db", "CREATE VIEW endless AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c");
    let config = "state = 'd.json'\nsqlite = 't.db'\n[domain.held]\nfile = 'd.json'\nselect = '$.rows'
        [domain.few]\ncommand = ['seq', '300']
        [[rule]]\ntext = 'x'\ncel = 'few.all(a, few.all(b, few.all(c, few.all(d, few.size() > 0))))'";
    let mut server = Server::start(capped(&scratch, config).args(["--timeout", "2"]));
    let choices: Json = (0..100_000).map(|n| -1 - n).collect();
    for domain in ["rows", "held", "endless"] {
        let claim = json!({"domain": domain, "expect": {"n": {"$nin": choices}}});
        assert_has(server.text("verify", claim), &["unknown", "timed out after 2 s"]);
    }
    assert_has(server.text("reconcile", json!({})), &[r#""verdict":"unknown""#, "timed out after 2 s"]);
    let on_long =
        |pattern: &str| json!({"domain": "long", "filter": {"text": {"$regex": pattern}}, "count": 0});
    assert_eq!(server.verdict_on(on_long("a[ab]{5}c")), "holds");
    assert_has(server.text("verify", on_long("a[ab]{5000}c")), &["unknown", "past the limit for a regex"]);
    assert_has(server.error("verify", on_long("((a{100}){100}){100}")), &["bad_input", "size limit"]);
}

#[test]
fn long_lists_and_wide_maps_are_compared_in_far_less_than_quadratic_time() {
    let scratch = Scratch::new();
    let side = |step: usize, changed: usize| {
        let order = || (0..10_000).map(move |n| n * step % 10_000);
        let rules: Json = order()
            .map(|n| json!({"host": n / 100, "port": if n < changed { 999 } else { n % 100 }}))
            .collect();
        json!({"name": "x", "rules": rules, "set": order().collect::<Json>(), "alike": vec![json!({"a": 1}); 10_000]})
    };
    scratch.write("wanted.json", side(1, 0));
    scratch.write("wide.json", (0..100_000).map(|n| (format!("key{n}"), json!({}))).collect::<Json>());
    let mut server = serve(
        &scratch,
        "[domain.wanted]\nfile = 'wanted.json'\n[domain.found]\nfile = 'found.json'\n[domain.wide]\nfile = 'wide.json'\nselect = '$.*'
         [reconcile.all]\ndeclared = 'wanted'\nobserved = 'found'\nkey = 'name'\nunordered = ['set']",
    );
    scratch.write("found.json", side(7919, 0));
    assert_eq!(server.drift(), [""; 0]);
    scratch.write("found.json", side(7919, 5000));
    assert_has(server.text("reconcile", json!({})), &["10000 fields differ"]);
    assert_eq!(server.verdict_on(json!({"domain": "wide", "count": 100_000})), "holds");
}

#[test]
fn a_client_that_does_not_read_is_made_to_wait_and_loses_no_reply() {
    const CALLS: usize = 20_000;
    let scratch = Scratch::new();
    let config = format!("[domain.d]\nrecords = [{{ name = '{}' }}]", "long ".repeat(200));
    let mut server =
        Daemon(capped(&scratch, &config).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    let (mut input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
    let sent = &AtomicUsize::new(0);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for id in 0..CALLS {
                input
                    .write_all(format!("{}\n", call_line(id, "query", json!({"domain": "d"}))).as_bytes())
                    .unwrap();
                sent.store(id, Ordering::Relaxed);
            }
        });
        eventually(|| {
            let before = sent.load(Ordering::Relaxed);
            std::thread::sleep(std::time::Duration::from_millis(300));
            before > 0 && sent.load(Ordering::Relaxed) == before
        });
        let (waiting_at, memory) = (sent.load(Ordering::Relaxed), process_status(server.0.id(), "VmHWM"));
        let replies = BufReader::new(output).lines().map(|line| line.unwrap().parse::<Json>().unwrap());
        let ids: Vec<u64> = replies
            .filter(|reply| reply["result"]["isError"] == false)
            .map(|reply| reply["id"].as_u64().unwrap())
            .collect();
        assert_eq!((ids.len(), std::collections::HashSet::<&u64>::from_iter(&ids).len()), (CALLS, CALLS));
        assert!(waiting_at < CALLS / 4 && memory < 150_000, "{waiting_at} calls were taken, in {memory} KiB");
    });
}
