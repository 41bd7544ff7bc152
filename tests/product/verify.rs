use crate::support::*;

fn stack(scratch: &Scratch) -> Server {
    scratch.serve_state(json!({"services": [
        {"name": "api", "state": "running", "health": "ok", "password": "hunter2"},
        {"name": "worker", "state": "stopped"},
    ]}))
}

#[test]
fn what_could_not_be_seen_is_unknown() {
    let scratch = Scratch::new();
    let mut server = stack(&scratch);
    let api = || json!({"name": "api"});
    assert_eq!(server.verdict("services", api(), json!({"state": "running"})), "holds");
    assert_eq!(server.verdict("services", Json::Null, json!({"state": "running"})), "fails");
    assert_eq!(server.verdict("servics", api(), json!({"state": "running"})), "unknown");
    assert_eq!(server.verdict("services", api(), json!({"stat": {"$ne": "stopped"}})), "unknown");
    assert_eq!(server.verdict("services", Json::Null, json!({"health": {"$ne": "bad"}})), "unknown");
    assert_eq!(server.verdict("services", api(), json!({"password": "hunter2"})), "unknown");
    assert_eq!(server.absent("services", json!({"stat": "stopped"})), "unknown");
    assert_eq!(server.verdict_on(json!({"domain": "services", "count": 3, "claims": []})), "fails");
    assert_eq!(server.verdict_on(json!({"domain": "services", "filter": api(), "live": true})), "unknown");
}

#[test]
fn a_miss_shows_what_came_closest() {
    let scratch = Scratch::new();
    let mut server = stack(&scratch);
    let fails = server.call("verify", json!({"domain": "services", "filter": {"name": "wroker"}}));
    assert_eq!((&fails["verdict"], &fails["near"]), (&json!("fails"), &json!({"name": ["worker"]})));
    let holds =
        server.call("verify", json!({"domain": "services", "filter": {"state": "Stopped"}, "count": 0}));
    assert_has(holds, &[r#""holds":true"#, r#""scanned":2"#, "only in case"]);
}

#[test]
fn next_leads_to_the_failures_that_were_left_out() {
    let scratch = Scratch::new();
    let mut server =
        scratch.serve_state(json!({"rows": (0..3000).map(|id| json!({"id": id})).collect::<Json>()}));
    let reply = server.call("verify", json!({"domain": "rows", "expect": {"id": {"$lt": 1000}}}));
    assert_eq!(reply["failed"], 2000);
    assert_eq!(server.call("query", reply["next"]["arguments"].clone())["records"][0]["id"], 1005);
}

#[test]
fn a_claim_must_assert_something() {
    let scratch = Scratch::new();
    let mut server = stack(&scratch);
    for claim in [
        json!({"domain": "services"}),
        json!({"domain": "services", "filter": {"name": "api"}, "expect": {}}),
        json!({"domain": "services", "count": {"$gte": 0}}),
        json!({"domain": "services", "count": 1, "wait": 301}),
        json!({"claims": []}),
        json!({"claims": [{"domain": "services", "count": 1}], "live": true}),
        json!({"claims": vec![json!({"domain": "services", "count": 1}); 101]}),
    ] {
        assert_eq!(server.error("verify", claim)["error"], "bad_input");
    }
}

#[test]
fn a_report_keeps_every_verdict_however_long() {
    let scratch = Scratch::new();
    let mut server = stack(&scratch);
    let kinds = [("api", "state", "holds"), ("api", "stat", "unknown"), ("worker", "state", "fails")];
    for (count, overall) in [(1, "holds"), (2, "unknown"), (100, "fails")] {
        let kinds = || kinds.iter().cycle().take(count);
        let claim = |(name, field, _): &(&str, &str, &str)| json!({"domain": "services", "filter": {"name": name}, "expect": {*field: "running"}});
        let reply = server.call("verify", json!({"claims": kinds().map(claim).collect::<Json>()}));
        let verdicts: Json =
            reply["results"].as_array().unwrap().iter().map(|result| result["verdict"].clone()).collect();
        assert_eq!((&reply["verdict"], verdicts), (&json!(overall), kinds().map(|kind| kind.2).collect()));
    }
}

#[test]
fn wait_reads_again_and_stable_sees_a_relapse() {
    let scratch = Scratch::new();
    let mut server = stack(&scratch);
    let claim = |more: &str, seconds: f64| json!({"domain": "services", "expect": {"state": "running"}, more: seconds});
    assert_eq!(server.verdict_on(claim("wait", 0.2)), "fails");
    for (argument, state, verdict) in
        [("wait", "running", r#"\"holds\":true"#), ("stable", "stopped", "fails")]
    {
        let mut call = call_line(9, "verify", claim(argument, 50.0));
        call["params"]["_meta"] = json!({"progressToken": 1});
        server.send(call);
        assert_eq!(server.receive()["method"], "notifications/progress");
        scratch.write("next.json", json!({"services": [{"state": state}]}));
        std::fs::rename(scratch.path("next.json"), scratch.path("state.json")).unwrap();
        assert_has(
            std::iter::repeat_with(|| server.receive()).find(|reply| reply["id"] == 9).unwrap(),
            &[verdict],
        );
    }
}

#[test]
fn a_report_s_claims_that_hold_show_only_what_they_name() {
    let scratch = Scratch::new();
    let mut server = scratch.serve_state(json!({"d": [{"name": "a", "up": true, "note": "long"}]}));
    let reply = server.call("verify", json!({"claims": [{"domain": "d", "expect": {"up": true}}]}));
    assert_eq!(reply["results"][0]["actual"], json!([{"name": "a", "up": true}]));
}

#[test]
fn the_mistakes_of_a_small_model_each_lead_to_a_call_that_works() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&["--microstack", DEMO]);
    let worker = json!({"domain": "services", "filter": {"name": "worker"}});
    for tool in ["query", "reconcile"] {
        let error = server.error(tool, json!({"domain": "worker"}));
        assert_has(&error["message"], &["that is a record of `services`", "2.3.0"]);
        assert_eq!(error["next"]["arguments"], worker);
    }
    assert_eq!(server.call("verify", json!({"domain": "worker", "count": 1}))["next"]["arguments"], worker);
    let error = server.error("query", json!({"domain": "services", "filter": {"$ne": "down"}}));
    assert_has(&error["message"], &["$ne goes inside a field", "name, declared"]);
    assert_eq!(error["next"]["arguments"], json!({"domain": "services"}));
}
