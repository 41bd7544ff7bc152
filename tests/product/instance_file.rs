//! Loading the instance file, and shaping a domain.

use crate::support::*;

#[test]
fn a_mistake_stops_the_start_with_its_line_and_the_nearest_spelling() {
    let domain = "[domain.apps]\nrecords = []\n";
    let waiver = "[[waiver]]\nreason = 'r'\n";
    for (text, line, cause) in [
        ("selcet = '$.a'".to_owned(), 3, "did you mean `select`"),
        ("format = 'ymal'".into(), 3, "did you mean `yaml`"),
        ("ssh = 'h'".into(), 3, "goes only with `command`"),
        ("file = 'a.json'".into(), 1, "exactly one of"),
        ("types = { a = 'size' }".into(), 3, "quantity"),
        ("where = { a = { regex = '(' } }".into(), 3, "bad regex"),
        ("ttl = 'soon'".into(), 3, "expected seconds"),
        ("fields = { a = { from = 'b', pattern = 'x' } }".into(), 3, "one group"),
        ("[domain.b]\ncommand = 'ps aux'".into(), 4, "never a shell line"),
        ("[domain.b]\ncommand = ['true']\nssh = '-oProxyCommand=x'".into(), 5, "one host"),
        ("[domain.b]\nfile = 'a.json'\nselect = '$.a-b'".into(), 5, "['my-key']"),
        ("[domain.b]\nhttp = 'http://h/${A'".into(), 4, "${NAME}"),
        ("[domain.b]\nsqlite = 'a.db'".into(), 3, "`table` or `sql`"),
        ("[reconcile.r]\ndeclared = 'apps'\nobserved = 'aps'\nkey = 'name'".into(), 5, "did you mean `apps`"),
        ("[reconcile.r]\ndeclared = 'apps'\nobserved = 'apps'\nkey = 'name'".into(), 5, "always agree"),
        (
            "[reconcile.r]\ndeclared = 'apps'\nobserved = 'reconcile.r'\nkey = 'name'".into(),
            3,
            "made from itself",
        ),
        ("[[rule]]\ntext = 't'\ndomain = 'apps'".into(), 3, "asserts nothing"),
        ("[[rule]]\ntext = 't'\ncel = 'aps.all(a, true)'".into(), 5, "did you mean `apps`"),
        ("[[rule]]\ntext = 't'\ncel = 'apps.all(a,'".into(), 5, "bad CEL"),
        (format!("{waiver}key = 'a'"), 3, "until"),
        (format!("{waiver}until = 2030-01-01"), 3, "what it covers"),
        (format!("{waiver}until = 2030-01-01\nrule = 'none'"), 6, "unknown rule"),
        ("[digest]\naps = { max = 1 }".into(), 4, "did you mean `apps`"),
    ] {
        let scratch = Scratch::new();
        scratch.write("state-rag.toml", format!("{domain}{text}"));
        let done = scratch.run("onboard");
        assert_eq!(done.code, 2, "{text}");
        assert_has(done.err, &[&format!("state-rag.toml: line {line},"), cause]);
    }
}

#[test]
fn the_server_runs_nothing_unless_it_is_given_the_file() {
    let scratch = Scratch::new();
    scratch.write("state-rag.toml", "[domain.a]\ncommand = ['touch', 'ran']\nformat = 'exit'");
    assert_has(scratch.serve(&[]).digest(), &["no source"]);
    assert!(!scratch.path("ran").exists());
    scratch.shell(&format!("mkdir elsewhere; cd elsewhere; {BINARY} --config ../state-rag.toml onboard"));
    assert!(scratch.path("ran").exists());
}

#[test]
fn records_are_selected_renamed_filled_and_filtered_in_that_order() {
    let scratch = Scratch::new();
    scratch.write("a.yaml", "apps:\n  web: {image: 'nginx:1.10', spec: {cpu: 1500m}}\n  db: {image: 'pg:16', tier: data}\nnone: []");
    let mut server = scratch.instance(
        "[domain.apps]\nfile = 'a.yaml'\nselect = '$.apps.*'\ndefaults = { tier = 'front' }\nwhere = { tier = 'front' }
         fields = { name = 'name', tier = 'tier', cpu = 'spec.cpu', tag = { from = 'image', pattern = ':(.*)' } }
         types = { cpu = 'quantity', tag = 'version' }
         [domain.none]\nfile = 'a.yaml'\nselect = '$.none[*]'
         [domain.wrong_path]\nfile = 'a.yaml'\nselect = '$.aps.*'
         [domain.wrong_where]\nfile = 'a.yaml'\nselect = '$.apps.*'\nwhere = { teir = 'data' }
         [domain.undecided]\nfile = 'a.yaml'\nselect = '$.apps.*'\nwhere = { tier = { ne = 'data' } }
         [domain.nested]\nfile = 'a.yaml'\nselect = '$.apps.*'\nwhere = { spec.cpu = '1500m' }",
    );
    assert_eq!(
        server.records("apps"),
        json!([{"name": "web", "cpu": "1500m", "tag": "1.10", "tier": "front"}])
    );
    assert_eq!(
        server.verdict("apps", json!({"cpu": 1.5}), json!({"tag": {"$gt": "1.9"}, "cpu": {"$lt": 2}})),
        "holds"
    );
    assert_eq!(server.absent("none", json!({"name": "web"})), "holds");
    assert_eq!(server.records("nested")[0]["name"], "web");
    for domain in ["wrong_path", "wrong_where", "undecided"] {
        assert_eq!(server.absent(domain, json!({"name": "web"})), "unknown", "{domain}");
    }
}

#[test]
fn a_secret_stays_one_through_selecting_renaming_and_cutting() {
    let scratch = Scratch::new();
    scratch.write("s.json", json!({"kind": "Secret", "data": {"a": "hunter2"}, "url": "pg://me:hunter2@db/x", "pin": "hunter2", "page_token": "p2"}));
    scratch.write("run.log", "started --password=hunter2\n");
    let mut server = scratch.instance(
        "[domain.data]\nfile = 's.json'\nselect = '$.data.*'
         [domain.log]\nfile = 'run.log'\npattern = '=(?<given>.*)'
         [domain.cut]\nfile = 's.json'\nsecret = ['pin']\npublic = ['page_token']
         [domain.cut.fields]\nx = 'data.a'\ny = 'pin'\npage_token = 'page_token'
         z = { from = 'url', pattern = 'me:(.*)@' }\nhost = { from = 'url', pattern = '@(\\w+)' }",
    );
    assert_eq!(server.records("data"), json!([{"name": "a", "value": "***"}]));
    assert_eq!(server.records("log"), json!([{"given": "***"}]));
    assert_eq!(
        server.records("cut"),
        json!([{"x": "***", "y": "***", "page_token": "p2", "z": "***", "host": "db"}])
    );
}

#[test]
fn a_part_or_an_error_message_never_proves_an_absence() {
    let scratch = Scratch::new();
    scratch.database("ops.db", "create table t (a)");
    scratch.write("error.txt", "Error: cannot connect to the daemon");
    scratch.write("two.txt", "NAME  STATE\na     ok\n\nNAME  STATE\nb     failed");
    scratch.write("a.json", json!({"data": null, "items": [{"rows": []}], "dsn": "hunter2"}));
    scratch.write(
        "b.json",
        json!({"kind": "PodList", "metadata": {"continue": "x"}, "items": [{"state": "ok"}]}),
    );
    for source in [
        "file = 'error.txt'\nformat = 'table'",
        "file = 'error.txt'\nformat = 'table'\nfields = { state = 'state' }",
        "file = 'two.txt'\nformat = 'table'",
        "sqlite = 'ops.db'\nsql = 'select a from t'",
        "file = 'a.json'\nselect = '$.data'",
        "file = 'a.json'\nselect = '$.items[*].rwos[*]'",
        "file = 'a.json'\nselect = '$..rwos[*]'",
        "file = '*.json'\nselect = '$.items[0].rows'",
        "file = 'b.json'",
        "file = 'a.json'\nsecret = ['dns']\ndefaults = { state = 'ok' }",
        "file = 'a.json'\nfields = { state = { from = 'dsn', pattern = '^(x)' } }",
    ] {
        assert_eq!(
            scratch.instance(&format!("[domain.d]\n{source}")).absent("d", json!({"state": "failed"})),
            "unknown",
            "{source}"
        );
    }
}

#[test]
fn silence_and_old_evidence_are_unknown() {
    let scratch = Scratch::new();
    scratch.shell("touch empty.json empty.jsonl; echo '# none' > notes.yaml; echo a > a.log; echo '[]' > old.json; touch -t 202001010000 old.json");
    for (source, verdict) in [
        ("file = 'gone.json'", "unknown"),
        ("file = ['old.json', '*.csv']", "unknown"),
        ("file = 'empty.json'", "unknown"),
        ("file = 'empty.json'\nallow_empty = true", "holds"),
        ("file = 'empty.jsonl'", "holds"),
        ("file = 'notes.yaml'", "unknown"),
        ("file = 'a.log'\npattern = 'b'", "unknown"),
        ("file = 'a.log'\npattern = 'b'\nallow_empty = true", "holds"),
        ("file = 'old.json'", "holds"),
        ("file = 'old.json'\nmax_age = '15m'", "unknown"),
    ] {
        assert_eq!(
            scratch.instance(&format!("[domain.d]\n{source}")).verdict_on(json!({"domain": "d", "count": 0})),
            verdict,
            "{source}"
        );
    }
    let mut server = scratch.instance("[domain.d]\nfile = 'old.json'\nbasis = 'live'");
    assert_eq!(server.verdict_on(json!({"domain": "d", "count": 0, "live": true})), "holds");
}

#[test]
fn only_the_digest_and_queries_reuse_a_reading_and_on_demand_waits_to_be_named() {
    let scratch = Scratch::new();
    let mut server = scratch.instance(
        "[domain.slow]\ncommand = ['sh', '-c', 'echo >> runs; wc -l < runs']\nttl = 3600
         [domain.costly]\ncommand = ['touch', 'ran']\nformat = 'exit'\non_demand = true
         [[rule]]\nname = 'passes'\ntext = 't'\ndomain = 'costly'\nexpect = { ok = true }",
    );
    assert_has(server.digest(), &["not checked (on demand): passes", "# costly (on demand)"]);
    assert_has(server.digest(), &["(slow read "]);
    assert_has(server.call("query", json!({"domain": "slow"})), &[r#"[{"value":1}],"age":"#]);
    assert!(!scratch.path("ran").exists());
    assert_eq!(server.verdict("slow", Json::Null, json!({"value": 2})), "holds");
    assert_eq!(server.call("reconcile", json!({}))["verdict"], "clean");
}

#[test]
fn sql_only_reads_and_a_misspelt_column_is_an_error() {
    let scratch = Scratch::new();
    scratch.database(
        "ops.db",
        "create table t (id integer primary key, a); insert into t values (7, 1), (8, 2)",
    );
    let serve = |source: &str| scratch.instance(&format!("[domain.d]\nsqlite = 'ops.db'\n{source}"));
    assert_eq!(serve("sql = 'select a, a from t limit 1;'").records("d"), json!([{"a": 1, "a_2": 1}]));
    assert_eq!(serve("table = 't'").records("_schema")[0]["key"], "id");
    assert_eq!(
        serve("table = 't'\nfields = { b = 'a' }").call("query", json!({"domain": "d", "limit": 1}))["total"],
        2
    );
    for (source, cause) in [
        ("sql = 'delete from t returning a'", "only reads"),
        ("sql = \"vacuum into 'copy.db'\"", "only reads"),
        ("sql = 'select 1; delete from t'", "Multiple statements"),
        ("sql = 'select * from t where \"stauts\" = 1'", "no such column"),
        ("table = 'tt'", "did you mean `t`"),
    ] {
        assert_has(serve(source).error("query", json!({"domain": "d"})), &[cause]);
    }
    assert_eq!(scratch.run("--sqlite ops.db verify t --count 2").code, 0);
    assert!(!scratch.path("copy.db").exists());
}
