//! What moved since the last reading, and runs that are tied to the working tree.

use crate::journal::{deploy, started};
use crate::support::*;

fn cursor(digest: &str) -> u64 {
    digest.rsplit_once("cursor: ").unwrap().1.parse().unwrap()
}

#[test]
fn a_returning_agent_pays_only_for_what_moved() {
    let (scratch, mut server) = started();
    let since = json!({"since": cursor(&server.digest())});
    let quiet = server.text("onboard", since.clone());
    assert!(quiet.contains("nothing new") && crate::tokens::tokens(&quiet) <= 60, "{quiet}");
    scratch.write("state.json", "{");
    assert_has(server.text("onboard", since.clone()), &["unknown:\n state.json"]);
    assert_eq!(server.records("changes"), json!([]));
    deploy(&scratch, "2.4");
    server.record(json!({"kind": "note", "text": "Upgraded"}));
    let news = server.text("onboard", since);
    assert_has(&news, &[r#"changed services api: version "2.3" -> "2.4""#, "created n1 note"]);
    assert_has(server.text("onboard", json!({"since": cursor(&news)})), &["nothing new"]);
    scratch.write("state.json", json!({"services": [{"name": "api"}, {"was": "db"}], "log": ["no key"]}));
    let news = server.text("onboard", json!({"since": cursor(&news)}));
    assert!(news.contains("(not compared: log)") && !news.contains("removed"), "{news}");
    assert_eq!(server.error("onboard", json!({"since": 999}))["error"], "bad_input");
    let files = ["j.db", "j.db-wal"].into_iter().filter(|_| !is_on_postgres());
    let mut stored = scratch.run("--journal ${JOURNAL} journal export").out.into_bytes();
    stored.extend(files.flat_map(|file| std::fs::read(scratch.path(file)).unwrap()));
    assert!(!String::from_utf8_lossy(&stored).contains("hunter2"));
}

#[test]
fn volatile_fields_and_untracked_domains_are_left_out_and_old_changes_go() {
    let scratch = Scratch::new();
    let mut server = scratch.instance(
        "journal = '${JOURNAL}'\nkeep = '1s'\n[domain.want]\nrecords = [{ name = 'a' }]\n[domain.have]\nfile = 'have.json'\nvolatile = ['uptime']
         [domain.quiet]\nfile = 'have.json'\ntrack = false\n[reconcile.r]\ndeclared = 'want'\nobserved = 'have'\nkey = 'name'",
    );
    let mut read = |have: Json| {
        scratch.write("have.json", have);
        let report = server.call("reconcile", json!({}));
        (
            report["drift"][0]["first_seen"].clone(),
            server.query(json!({"domain": "changes", "fields": ["domain", "key", "change"]})),
        )
    };
    let (first_seen, changes) = read(json!([{"name": "b", "uptime": 1}]));
    assert!(first_seen.is_string() && changes == json!([]));
    let change =
        |domain: &str, key: &str, change: &str| json!({"domain": domain, "key": key, "change": change});
    let added = json!([change("have", "c", "added"), change("drift", "orphan r c", "added")]);
    assert_eq!(read(json!([{"name": "b", "uptime": 2}, {"name": "c"}])).1, added.clone());
    assert_eq!(read(Json::Null), (Json::Null, added));
    std::thread::sleep(std::time::Duration::from_millis(3100));
    let removed = json!([change("have", "c", "removed"), change("drift", "orphan r c", "removed")]);
    assert_eq!(read(json!([{"name": "b"}])), (first_seen, removed));
    assert_has(server.text("onboard", json!({"since": 0})), &["no longer kept"]);
}

#[test]
fn a_run_is_current_only_for_the_same_command_and_content() {
    let scratch = crate::git::repository("");
    let config = "journal = '${JOURNAL}'\n[run.tests]\ncommand = ['sh', '-c', 'echo ran; test -f top || exit 7']\n[run.edits]\ncommand = ['sh', '-c', 'echo >> top']";
    scratch.write("repo/state-rag.toml", config);
    let run = |arguments: &str| scratch.run(&format!("--config repo/state-rag.toml {arguments}"));
    let passing = || run("verify runs name=tests --expect ok=true --expect current=true").code == 0;
    assert!(!passing());
    assert_eq!(run("run tests").out, "ran\n");
    for (script, still) in [
        ("true", true),
        ("echo x > new", false),
        ("rm new; git add state-rag.toml; git commit -m config", true),
        ("chmod +x a/1", false),
        ("chmod -x a/1; git update-index --assume-unchanged b/2; echo x > b/2", false),
        ("echo repo/b/2 > b/2; git rm --cached top", true),
    ] {
        scratch.shell(&format!("cd repo; {script}"));
        assert_eq!(passing(), still, "{script}");
    }
    assert_has(run("run edits").err, &["changed during it"]);
    assert_eq!(run("verify runs current=true --count 0").code, 0);
    scratch.remove("repo/top");
    assert_eq!(
        (
            run("run tests").code,
            run("verify runs name=tests --expect exit_code=7 --expect current=true").code
        ),
        (7, 0)
    );
    scratch.write(
        "other.toml",
        if is_on_postgres() { config.into() } else { config.replace("'${JOURNAL}'", "'repo/j.db'") },
    );
    assert_eq!(scratch.run("--config other.toml verify runs name=tests --expect current=true").code, 2);
}
