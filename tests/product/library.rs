use std::time::Duration;

use state_rag_mcp::{DigestPolicy, Domain, Error, Evidence, Query, StateProvider, System};

use crate::support::*;

#[path = "../../instances/spool.rs"]
#[expect(dead_code, reason = "its `main` is not called here")]
mod spool;

#[test]
fn the_example_finds_each_kind_of_drift() {
    let scratch = Scratch::new();
    scratch.shell("printf 'in\\nout\\n' > queues.txt; mkdir -p spool/in spool/stray; touch spool/in/1 spool/in/2 spool/in/3");
    let system = spool::system(scratch.path("")).unwrap();
    let lines = [
        "declared_but_missing queues out",
        "orphan queues stray",
        "rule_violation spool in: drained: waiting is 3",
    ];
    assert_has(system.call("state_onboard", json!({})).unwrap(), &lines);
    let joined = system.call("state_query", json!({"domain": "queues", "filter": {"status": "ok"}})).unwrap();
    assert_has(
        joined,
        &[r#"{"name":"in","status":"ok","declared":{"name":"in"},"observed":{"name":"in","waiting":3}}"#],
    );
    scratch.shell("rm -r spool");
    assert_has(system.call("state_reconcile", json!({})).unwrap(), &[r#"{"verdict":"unknown""#]);
}

struct Unruly;

impl StateProvider for Unruly {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        Ok(["fine", "panics", "hangs", "partial"].map(Domain::new).into())
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        query.push(json!({"name": "a", "api_key": "hunter2", "note": "long"}));
        match query.domain() {
            "panics" => panic!("on purpose"),
            "hangs" => std::thread::sleep(query.time_left() + Duration::from_secs(600)),
            "partial" => return Err(Error::new("GET https://me:hunter2@api/page/2 failed")),
            _ => {}
        }
        Ok(Evidence::live("test"))
    }
}

#[test]
fn a_provider_that_panics_hangs_or_stops_halfway_is_unknown() {
    let builder = System::builder().provider("unruly", Unruly).timeout(Duration::from_secs(1));
    let system = builder.digest("fine", DigestPolicy::default().fields(["name", "api_key"])).build().unwrap();
    let digest = system.call("state_onboard", json!({})).unwrap();
    assert_has(
        &digest,
        &["panics: panicked: on purpose", "hangs: timed out after 1 s", "partial: GET", "api_key\n a|***\n"],
    );
    assert!(!digest.contains("hunter2"));
    let reply = system.call("state_verify", json!({"domain": "partial", "count": 1})).unwrap();
    assert_has(reply, &[r#""verdict":"unknown""#]);
}

#[test]
fn a_malformed_rule_stops_the_build() {
    let error =
        System::builder().rule("empty", "Says nothing", json!({"domain": "a"})).build().err().unwrap();
    assert_has(error, &["rule `empty`", "asserts nothing"]);
}
