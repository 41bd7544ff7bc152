use crate::support::*;

#[test]
fn top_level_values_become_domains() {
    let scratch = Scratch::new();
    let mut server = scratch.serve_state(json!({
        "system": "shop", "owner": {"team": "core"}, "hosts": {"a": {"up": true}}, "zones": ["eu"], "jobs": [],
        "passwords": ["hunter2"], "rules": ["Be kind"], "last_decision": {"id": "D-1", "text": "Ship it"},
    }));
    assert_eq!(server.records("hosts"), json!([{"name": "a", "up": true}]));
    assert_eq!(server.records("zones"), json!([{"value": "eu"}]));
    assert_eq!(server.records("passwords"), json!([{"value": "***"}]));
    assert_eq!(server.records("meta"), json!([{"system": "shop", "owner": {"team": "core"}}]));
    assert_eq!(server.absent("jobs", json!({"any": 1})), "holds");
    assert_eq!(
        server.records("_schema")[0],
        json!({"name": "hosts", "fields": ["name", "up"], "key": "name", "description": ""})
    );
    assert_has(server.digest(), &["system shop", "drift: not checked", "Be kind (not checked)", "Ship it"]);
    assert_eq!(server.call("reconcile", json!({}))["verdict"], "unknown");
    scratch.write("state.json", "[1]");
    assert_eq!(server.records("records"), json!([{"value": 1}]));
}

#[test]
fn a_rewritten_or_broken_file_is_never_served_stale() {
    let scratch = Scratch::new();
    let mut server = scratch.serve_state(json!({"flags": [{"n": 0}]}));
    for n in 0..10 {
        scratch.write("state.json", json!({"flags": [{"n": n}]}));
        // Half of the readings are old enough to be kept.
        std::thread::sleep(std::time::Duration::from_millis(n % 2 * 120));
        assert_eq!(server.records("flags"), json!([{"n": n}]));
    }
    scratch.write("state.json", "{\"flags\":\n [");
    assert_eq!(server.absent("flags", json!({"n": 1})), "unknown");
    assert_eq!(server.absent("_schema", json!({"name": "flags"})), "unknown");
    assert_has(server.error("query", json!({"domain": "flags"})), &["upstream", "state.json: line 2"]);
    scratch.remove("state.json");
    assert_has(server.digest(), &["unknown:\n state.json: "]);
    scratch.write("state.json", json!({"flags": []}));
    assert_eq!(server.absent("flags", json!({"n": 1})), "holds");
}

#[test]
fn pages_lose_nothing_in_any_order() {
    let rows: Vec<Json> =
        (0..2500).map(|n| json!({"id": n, "zone": n * 7 % 3, "v": format!("1.{}.0", n % 20)})).collect();
    let scratch = Scratch::new();
    let mut server = scratch.serve_state(json!({"rows": rows}));
    assert_eq!(server.records("rows"), json!(rows));
    let mut sorted = rows.clone();
    sorted.sort_by_key(|row| -row["zone"].as_i64().unwrap());
    assert_eq!(server.query(json!({"domain": "rows", "sort": "-zone"})), json!(sorted));
    let newest = server.call("query", json!({"domain": "rows", "sort": "-v", "limit": 1, "fields": "v"}));
    assert_eq!((&newest["total"], &newest["records"]), (&json!(2500), &json!([{"v": "1.19.0"}])));
    assert_eq!(
        server.query(json!({"domain": "rows", "group_by": "zone"}))[0],
        json!({"zone": 0, "count": 834})
    );
    assert_eq!(
        server.call("query", json!({"domain": "rows", "limit": 0})),
        json!({"total": 2500, "records": []})
    );
}

#[test]
fn a_long_value_is_cut_for_show_but_matched_whole() {
    let scratch = Scratch::new();
    let mut server =
        scratch.serve_state(json!({"notes": [{"id": 1, "body": "word ".repeat(90_000) + "end"}]}));
    let length = |records: Json| records[0]["body"].as_str().unwrap().len();
    let (among_others, alone) =
        (server.records("notes"), server.query(json!({"domain": "notes", "fields": ["body"]})));
    assert_has(&among_others, &["…(+"]);
    assert!(length(alone) > 10 * length(among_others));
    assert_eq!(server.verdict("notes", Json::Null, json!({"body": {"$regex": "end$"}})), "holds");
}

#[test]
fn mistakes_are_named_and_slips_forgiven() {
    let scratch = Scratch::new();
    let mut server = scratch
        .serve_state(json!({"apps": [{"name": "Api", "spec": {"port": 80}}, {"name": "b", "late": 1}]}));
    let error = server.error("query", json!({"domain": "aps"}));
    assert_has(&error, &["not_found", "did you mean `apps`"]);
    assert_eq!(server.query(error["next"]["arguments"].clone()), json!([{"name": "apps"}]));
    for (arguments, advice) in [
        (json!({"filtre": {}}), "`filter`"),
        (json!({"filter": {"spec.prot": 80}}), "`spec.port`"),
        (json!({"fields": ["nmae"]}), "`name`"),
        (json!({"sort": "-nmae"}), "`name`"),
        (json!({"group_by": "nmae"}), "`name`"),
        (json!({"limit": -1}), "whole number"),
    ] {
        let mut arguments: Json = arguments;
        arguments["domain"] = "apps".into();
        assert_has(server.error("query", arguments), &["bad_input", advice]);
    }
    let slips =
        json!({"domain": "apps", "filter": r#"{"name":"b"}"#, "fields": "late", "limit": "1", "sort": null});
    assert_eq!(server.query(slips), json!([{"late": 1}]));
    assert_has(server.call("query", json!({"domain": "apps", "filter": {"name": "api"}})), &["only in case"]);
    assert_eq!(
        server.call("query", json!({"domain": "apps", "filter": {"late": {"$gt": 0}}}))["undecided"],
        1
    );
}

#[test]
fn a_name_that_two_sources_offer_must_be_qualified() {
    let scratch = Scratch::new();
    scratch.write("state.json", json!({"users": [{"id": 1}]}));
    scratch.database("a.db", "create table users (id); insert into users values (2)");
    let mut server = scratch.serve(&["--state", "state.json", "--sqlite", "a.db"]);
    assert_has(server.error("query", json!({"domain": "users"})), &["`state.users` or `sqlite.users`"]);
    assert_eq!(server.records("sqlite.users"), json!([{"id": 2}]));
    assert_has(server.digest(), &["# state.users (1)"]);
    scratch.write("state.json", r#"{"users": [], "users": []}"#);
    assert_has(
        server.call("verify", json!({"domain": "users", "count": 1})),
        &["unknown", "`users` comes twice"],
    );
}

#[test]
fn the_digest_follows_its_policy_and_its_budget() {
    let scratch = Scratch::new();
    let rows: Vec<Json> = (0..30).map(|n| json!({"name": format!("n{n}"), "note": "verbose"})).collect();
    scratch.write("s.json", json!({"log": rows, "audit": rows, "other": rows}));
    scratch.write("p.toml", "[digest]\nlog = { fields = ['name'], max = 2, last = true }\naudit = { skip = true }\nothre = { max = 1 }");
    let mut server = scratch.serve(&["--state", "s.json", "--config", "p.toml"]);
    let digest = server.digest();
    assert_has(
        &digest,
        &["# log (30, last 2): name\n n28\n n29\n# other (30, first 3)", "did you mean `other`"],
    );
    assert!(!digest.contains("audit"));
    let many: serde_json::Map<_, _> = (0..900).map(|n| (format!("domain_{n}"), json!([{"a": 1}]))).collect();
    scratch.write("s.json", Json::from(many));
    assert_has(server.text("onboard", json!({"budget": 1_000_000})), &["more domains"]);
}
