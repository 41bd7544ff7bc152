//! Against a real server, which `.ci/with-servers` starts.

use crate::support::*;

fn database() -> Option<(Scratch, String)> {
    let url = setting("STATE_RAG_TEST_POSTGRES", "PostgreSQL")?;
    let mut scratch = Scratch::new();
    scratch.env.push(("URL", url.clone()));
    Some((scratch, url))
}

fn domain(name: &str, source: &str) -> String {
    format!("[domain.{name}]\npostgres = '${{URL}}'\n{source}\n")
}

#[test]
fn tables_and_queries_give_typed_records_and_cannot_write() {
    let Some((scratch, _)) = database() else { return };
    scratch.write(
        "setup.sql",
        r#"drop schema if exists ops cascade; create schema ops; create sequence ops.counter;
           create table ops."A ""b" (id bigint, up bool, at timestamptz, tags text[], doc jsonb, password text);
           insert into ops."A ""b" values (9007199254740993, true, '2026-01-01 01:00+01', '{a,b}', '{"n": 1.5}', 'x');
           create function ops.wipe() returns int language sql as 'delete from ops."A ""b" returning 1';"#,
    );
    scratch.shell("psql -qv ON_ERROR_STOP=1 -f setup.sql \"$URL\"");
    let refused = [
        ("select ops.wipe()", "read-only"),
        ("select nextval('ops.counter')", "read-only"),
        ("select set_config('transaction_read_only', 'off', true), ops.wipe()", "read-"),
        ("delete from ops.\"A \"\"b\" returning id", "read-only"),
        ("commit; drop schema ops cascade", "multiple commands"),
        ("drop schema ops cascade", "only reads"),
        ("select 1 as a, 2 as a", "two columns"),
    ];
    let bad: String = refused
        .iter()
        .enumerate()
        .map(|(at, (sql, _))| domain(&format!("bad{at}"), &format!("sql = '''{sql} '''")))
        .collect();
    let mut server = scratch.instance(
        &(bad + &domain("all", "table = 'ops.A \"b'") + &domain("one", "sql = 'select 1 as n -- note'")),
    );
    for (at, (_, cause)) in refused.iter().enumerate() {
        assert_has(server.error("query", json!({"domain": format!("bad{at}")})), &[cause]);
    }
    // One transaction serves them all, and a failure in it does not spoil the rest.
    assert_has(server.digest(), &["# all (1)", "# one (1)"]);
    let row = json!({"id": 9007199254740993_i64, "up": true, "at": "2026-01-01T00:00:00+00:00", "tags": ["a", "b"], "doc": {"n": 1.5}, "password": "***"});
    assert_eq!(server.records("all"), json!([row]));
}

#[test]
fn a_slow_statement_is_stopped_on_the_server() {
    let Some((scratch, _)) = database() else { return };
    let count = "sql = '''select 1 from pg_stat_activity where wait_event = 'PgSleep' '''";
    let mut server = scratch.instance(
        &(domain("slow", "sql = 'select pg_sleep(600)'\ntimeout = 1") + &domain("sleepers", count)),
    );
    assert_has(server.error("query", json!({"domain": "slow"})), &["time"]);
    assert_eq!(server.verdict_on(json!({"domain": "sleepers", "count": 0, "wait": 30})), "holds");
}

#[test]
fn tls_checks_the_certificate_and_no_error_shows_the_address() {
    let Some((mut scratch, url)) = database() else { return };
    let root = format!("sslrootcert={}/ca.pem", std::env::var("STATE_RAG_TEST_CERTIFICATES").unwrap());
    for (address, said) in [
        (format!("{url}?sslmode=verify-full&{root}"), r#""ssl":true"#),
        (format!("{url}?sslmode=disable"), r#""ssl":false"#),
        (format!("{url}?sslmode=require"), "UnknownIssuer"),
        (format!("{}?{root}", url.replace("localhost", "127.0.0.1")), "not valid for name"),
        (url.replace("hunter2", "hunter22"), "authentication failed"),
    ] {
        scratch.env.push(("URL", address));
        let mut server = scratch
            .instance(&domain("d", "sql = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()'"));
        let reply = server.text("verify", json!({"domain": "d", "count": 1}));
        assert_has(&reply, &[said]);
        assert!(!reply.contains("hunter2") && !reply.contains("tester"), "{reply}");
    }
}
