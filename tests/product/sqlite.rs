use crate::support::*;

fn serve(scratch: &Scratch) -> Server {
    scratch.serve(&["--sqlite", "ops.db", "--timeout", "1"])
}

#[test]
fn values_and_names_come_back_as_stored() {
    let scratch = Scratch::new();
    scratch.database(
        "ops.db",
        r#"create table "a ""b" (id integer primary key, "x y" text collate nocase, odd, twice as (id * 0));
           insert into "a ""b" values (9007199254740993, 'Up', x'00ff'), (2, cast(x'ff' as text), 9e999);
           create table pairs (a, b, primary key (b, a)) without rowid;
           create virtual table notes using fts5(body); insert into notes values ('two words');"#,
    );
    let mut server = serve(&scratch);
    let records = server.records(r#"a "b"#);
    assert_eq!(records[0], json!({"id": 2, "x y": r"\xff", "odd": "Infinity", "twice": 0}));
    assert_has(&records[1], &["9007199254740993", "blob 2 bytes sha256:"]);
    assert_eq!(server.absent(r#"a "b"#, json!({"x y": "up"})), "holds");
    assert_eq!(server.absent(r#"a "b"#, json!({"x y": "' or 1=1 --"})), "holds");
    assert_eq!(server.absent("pairs", json!({"stauts": "failed"})), "unknown");
    assert_eq!(server.verdict("notes", json!({"body": "two words"}), Json::Null), "holds");
    let schema = server.query(json!({"domain": "_schema", "fields": ["key"]}));
    assert_eq!(schema, json!([{"key": "id"}, {"key": ["b", "a"]}, {"key": null}]));
}

#[test]
fn asking_for_one_column_does_not_unmask_it() {
    let scratch = Scratch::new();
    scratch
        .database("ops.db", "create table env (key, value); insert into env values ('API_TOKEN', 'hunter2')");
    let mut server = serve(&scratch);
    assert_eq!(server.query(json!({"domain": "env", "fields": ["value"]})), json!([{"value": "***"}]));
    assert_eq!(
        server.query(json!({"domain": "env", "group_by": "value"})),
        json!([{"value": "***", "count": 1}])
    );
    assert_eq!(server.absent("env", json!({"value": "wrong guess"})), "unknown");
}

#[test]
fn every_write_is_seen_and_nothing_is_written() {
    for mode in ["delete", "wal"] {
        let scratch = Scratch::new();
        let writer = scratch.database("ops.db", &format!("pragma journal_mode = {mode}; create table t (n)"));
        let mut server = serve(&scratch);
        for n in 1..6 {
            writer
                .execute_batch(&format!("insert into t (n) values (1); alter table t add column c{n}"))
                .unwrap();
            std::thread::sleep(std::time::Duration::from_millis(n % 2 * 120));
            assert_eq!(
                server.verdict_on(json!({"domain": "t", "filter": {format!("c{n}"): null}, "count": n})),
                "holds"
            );
        }
        drop(writer);
        scratch.database("new.db", "create table t (n); insert into t values ('new')");
        std::fs::rename(scratch.path("new.db"), scratch.path("ops.db")).unwrap();
        let before = std::fs::read(scratch.path("ops.db")).unwrap();
        assert_eq!(server.records("t"), json!([{"n": "new"}]));
        assert_eq!(std::fs::read(scratch.path("ops.db")).unwrap(), before);
        scratch.remove("ops.db");
        assert_eq!(server.absent("t", json!({"n": 1})), "unknown");
        assert!(!scratch.path("ops.db").exists());
    }
}

#[test]
fn a_lock_a_broken_view_or_a_runaway_one_is_unknown_and_the_rest_works() {
    let scratch = Scratch::new();
    let writer = scratch.database(
        "ops.db",
        "create view forever as with recursive c(n) as (select 1 union all select n + 1 from c) select n from c;
         create table gone (a); create view broken as select a from gone; drop table gone;
         create table t (a); insert into t values (1);",
    );
    let mut server = serve(&scratch);
    assert_eq!(server.absent("forever", json!({"n": -1})), "unknown");
    assert_has(
        server.digest(),
        &["forever: ops.db: timed out after 1 s", "broken: ops.db: no such table", "# t (1)"],
    );
    writer.execute_batch("begin exclusive").unwrap();
    assert_has(server.call("verify", json!({"domain": "t", "count": 0})), &["unknown", "locked"]);
    writer.execute_batch("commit").unwrap();
    assert_eq!(server.records("t"), json!([{"a": 1}]));
    scratch.write("ops.db", "this is not a database, though it is long enough for a header");
    assert_has(server.error("query", json!({"domain": "t"})), &["not a database"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_table_is_streamed() {
    let scratch = Scratch::new();
    scratch.database(
        "ops.db",
        "create table t as with recursive c(n) as (select 1 union all select n + 1 from c limit 100000)
         select n, printf('%.600c', 'x') as body from c",
    );
    let mut server = scratch.serve(&["--sqlite", "ops.db", "--timeout", "50"]);
    server.call("query", json!({"domain": "t", "limit": 1}));
    let before = server.status("VmHWM");
    assert_eq!(server.verdict("t", Json::Null, json!({"n": {"$lt": 100_000}})), "fails");
    assert_eq!(
        server.call("query", json!({"domain": "t", "sort": "-n", "limit": 1}))["records"][0]["n"],
        100_000
    );
    let growth = server.status("VmHWM") - before;
    assert!(growth * 1024 < std::fs::metadata(scratch.path("ops.db")).unwrap().len() / 4, "{growth} kB");
}

#[test]
fn a_filter_on_renamed_fields_is_pushed_down_only_where_shaping_leaves_the_value_alone() {
    let scratch = Scratch::new();
    // Reading `boom` in the second row is an error, so a pass shows that the row was left out.
    scratch.database(
        "t.db",
        "CREATE TABLE t (a, b, c); INSERT INTO t VALUES (1, NULL, 'v1'), (2, 'x', 'v2');
         CREATE VIEW v AS SELECT a, iif(a = 2, abs(-9223372036854775806 - a), 0) AS boom FROM t",
    );
    let mut server = scratch.instance(
        "[domain.view]\nsqlite = 't.db'\ntable = 'v'\nfields = { n = 'a' }
         [domain.d]\nsqlite = 't.db'\ntable = 't'\ndefaults = { b = 'none' }
         fields = { c = 'a', b = 'b', a = { from = 'c', pattern = 'v(.)' }, token = 'c' }",
    );
    assert_eq!(server.query(json!({"domain": "view", "filter": {"n": 1}})), json!([{"n": 1}]));
    assert_eq!(server.absent("view", json!({"n": 2})), "unknown");
    for filter in [json!({"c": 1}), json!({"b": "none"}), json!({"a": "1"})] {
        assert_eq!(server.absent("d", filter), "fails");
    }
    assert_eq!(server.absent("d", json!({"token": "guess"})), "unknown");
}
