//! `[reconcile.NAME]`, rules, waivers and the reports for CI.

use crate::support::*;

fn pair(scratch: &Scratch, declared: Json, observed: Json, more: &str) -> Server {
    scratch.write("want.json", declared);
    scratch.write("have.json", observed);
    let sides = "[domain.want]\nfile = 'want.json'\n[domain.have]\nfile = 'have.json'\ntypes = { host = 'caseless', image = 'image' }";
    scratch.instance(&format!("{sides}\n[reconcile.things]\ndeclared = 'want'\nobserved = 'have'\n{more}"))
}

#[test]
fn presence_and_replicas_decide_what_is_missing() {
    let scratch = Scratch::new();
    let declared =
        json!([{"name": "web", "n": 2}, {"name": "db"}, {"name": "idle", "n": 0}, {"name": "api", "n": 1}]);
    let one = |name: &str, state: &str| json!({"name": name, "state": state});
    let observed = json!([
        one("web", "up"),
        one("web", "dead"),
        one("db", "dead"),
        one("api", "up"),
        one("api", "dead"),
        one("old", "dead"),
        one("new", "up")
    ]);
    let mut server =
        pair(&scratch, declared, observed, "key = 'name'\npresent = { state = 'up' }\nreplicas = 'n'");
    assert_eq!(server.drift(), ["declared_but_missing db", "mismatch web", "orphan new"]);
    assert_has(server.digest(), &["db: state is dead", "web: n is 1, not 2"]);
    let statuses = server.query(json!({"domain": "things", "fields": "status"}));
    assert_eq!(
        statuses,
        json!(["mismatch", "missing", "ok", "ok", "orphan"].map(|status| json!({"status": status})))
    );
}

#[test]
fn types_of_either_side_apply_to_keys_and_values() {
    let scratch = Scratch::new();
    let observed = json!([{"host": "web-1", "image": "docker.io/library/redis:latest"}]);
    assert_eq!(
        pair(&scratch, json!([{"host": "WEB-1", "image": "redis"}]), observed, "key = 'host'").drift(),
        [""; 0]
    );
}

#[test]
fn a_setting_that_names_no_field_is_unknown_and_never_clean() {
    let scratch = Scratch::new();
    let records = json!([{"name": "a", "state": "up"}]);
    for setting in
        ["compare = ['stat']", "present = { stat = 'up' }", "orphans = { stat = 'up' }", "replicas = 'stat'"]
    {
        let report = pair(&scratch, records.clone(), records.clone(), &format!("key = 'name'\n{setting}"))
            .call("reconcile", json!({}));
        assert_has(report, &[r#""verdict":"unknown""#, "did you mean `state`"]);
    }
    for (more, verdict) in
        [("", "unknown"), ("allow_empty = true", "drift"), ("allow_empty = true\norphans = false", "clean")]
    {
        let report = pair(&scratch, json!([]), records.clone(), &format!("key = 'name'\n{more}"))
            .call("reconcile", json!({}));
        assert_eq!(report["verdict"], verdict, "{more}");
    }
}

#[test]
fn the_kubernetes_preset_allows_for_the_cluster_and_no_more() {
    let pod = |namespace: Json, spec: Json| json!({"kind": "Pod", "metadata": {"name": "p", "namespace": namespace}, "spec": spec});
    let app = |cpu: Json, ports: Json| json!({"name": "app", "resources": {"limits": {"cpu": cpu}}, "ports": ports});
    let declared = pod(
        Json::Null,
        json!({"hostNetwork": false, "volumes": [], "containers": [app("1000m".into(), json!([{"containerPort": 80}]))]}),
    );
    let secret =
        |key: &str, value: &str| json!({"kind": "Secret", "metadata": {"name": "s"}, key: {"a": value}});
    let owned = json!({"kind": "Pod", "metadata": {"name": "q", "namespace": "n", "ownerReferences": [{"name": "job"}]}});
    let scratch = Scratch::new();
    for (ports, extra, stored, drift) in [
        (json!([{"containerPort": 80, "protocol": "TCP"}]), "istio-proxy", "YWJj", &[][..]),
        (json!([{"containerPort": 80}, {"containerPort": 22}]), "istio-proxy", "YWJj", &["mismatch Pod/p"]),
        (json!([{"containerPort": 80}]), "miner", "eHl6", &["mismatch Pod/p", "mismatch Secret/s"]),
    ] {
        let spec = json!({"volumes": [{"name": "kube-api-access-x1"}], "containers": [{"name": extra}, app(1.into(), ports)]});
        let live = json!({"kind": "List", "items": [pod("n".into(), spec), secret("data", stored), owned]});
        let mut server =
            pair(&scratch, json!([declared, secret("stringData", "abc")]), live, "preset = 'kubernetes'");
        assert_eq!(server.drift(), drift);
        assert!(!server.text("reconcile", json!({})).contains("YWJj"));
    }
}

#[test]
fn the_kubernetes_preset_knows_which_absences_matter() {
    let scratch = Scratch::new();
    let object = |spec: Json| json!([{"kind": "Pod", "metadata": {"name": "p"}, "spec": spec, "status": {"ready": spec["ready"]}}]);
    for (declared, observed, more, verdict) in [
        (json!({"allowPrivilegeEscalation": false}), json!({}), "", "drift"),
        (
            json!({"c": [{"name": "a"}]}),
            json!({"c": [{"name": "a", "ports": [{"containerPort": 22}]}]}),
            "",
            "drift",
        ),
        (json!({"emptyDir": {}}), json!({"hostPath": {"path": "/"}}), "", "drift"),
        (json!({"ready": 3}), json!({"ready": 0}), "compare = ['status.ready']", "drift"),
        (json!({"defaultMode": "0644"}), json!({"defaultMode": 420}), "", "clean"),
    ] {
        let mut server = pair(
            &scratch,
            object(declared.clone()),
            object(observed),
            &format!("preset = 'kubernetes'\n{more}"),
        );
        assert_eq!(server.call("reconcile", json!({}))["verdict"], verdict, "{declared}");
    }
}

#[test]
fn a_misspelt_mapping_is_unknown_and_a_secret_of_one_side_is_masked_on_both() {
    let scratch = Scratch::new();
    let mut server = scratch.instance(
        "[domain.want]\nrecords = [{ name = 'a', image = 'x', dsn = 'y', n = 0 }]\nsecret = ['dsn']
         fields = { name = 'name', image = 'imgae', n = 'n' }
         [domain.have]\nrecords = [{ name = 'a' }, { name = 'b', dsn = 'hunter2' }]
         [reconcile.r]\ndeclared = 'want'\nobserved = 'have'\nkey = 'name'\nreplicas = 'n'",
    );
    assert_has(
        server.text("reconcile", json!({})),
        &["`fields` names `image`", r#"{"field":"n","declared":0,"observed":1}"#],
    );
    assert_eq!(
        server.call("query", json!({"domain": "r", "offset": 1}))["records"][0]["observed"]["dsn"],
        "***"
    );
}

const SERVICES: &str = "[domain.services]\nrecords = [{ name = 'api', n = 3, password = 'hunter2' }, { name = 'db', n = '1' }]\ntypes = { n = 'number' }\n";

#[test]
fn a_rule_that_cannot_be_evaluated_is_unknown() {
    let scratch = Scratch::new();
    let forever =
        format!("cel = '{}true{}'\n", "services.all(a, [1, 2, 3, 4].all(b, ".repeat(9), "))".repeat(9));
    for (check, said) in [
        ("domain = 'services'\nexpect = { n = { gte = 2 } }", r#""key":"db","rule":"r""#),
        ("domain = 'services'\ncount = { lt = 2 }", r#""key":"r""#),
        ("domain = 'services'\nfilter = { name = 'renamed' }\nexpect = { n = 1 }", "matches no record"),
        (
            "domain = 'services'\nfilter = { name = 'renamed' }\nexpect = { n = 1 }\nallow_empty = true",
            "clean",
        ),
        ("cel = 'services.all(s, s.n + 1 <= 4)'", "clean"),
        (
            "cel = 'services.map(s, s.n).all(n, n > 1)'",
            r#""kind":"rule_violation","domain":"services","key":"r""#,
        ),
        ("cel = 'services.all(s, s.size > 1)'", "a record has no `size`"),
        ("cel = 'services.all(s, \"1.9.0\" >= \"1.10.0\")'", "by their letters"),
        ("cel = 'services.all(s, s.n != \"3\")'", "a number with text"),
        ("cel = 'services.size()'", "not true or false"),
        ("cel = 'nonesuch(services)'", "nonesuch"),
        ("cel = 'int(services[0].password) > 0'", "may quote a secret"),
        (&forever, "timed out"),
        ("", "nothing to reconcile"),
    ] {
        scratch.write("state-rag.toml", format!("{SERVICES}[[rule]]\nname = 'r'\ntext = 't'\n{check}"));
        let report = scratch.run("reconcile --json --timeout 1");
        assert_has(report.out + &report.err, &[said]);
    }
}

#[test]
fn a_waiver_covers_only_what_it_names_and_only_until_its_day() {
    let scratch = Scratch::new();
    let today = jiff::Timestamp::now().to_string()[..10].to_owned();
    let (declared, observed) = (
        json!([{"name": "a", "c": [{"name": "x", "image": "i"}], "v": 1}]),
        json!([{"name": "a", "c": [{"name": "x", "image": "j"}], "v": 2}, {"name": "tmp-1"}]),
    );
    let report = |waiver: &str, until: &str| {
        let more = format!(
            "key = 'name'\n[[waiver]]\ndomain = 'things'\nreason = 'Agreed'\nuntil = {until}\n{waiver}"
        );
        pair(&scratch, declared.clone(), observed.clone(), &more).call("reconcile", json!({}))
    };
    assert_eq!(report("", &today)["verdict"], "clean");
    assert_eq!(
        report("key = 'tmp-*'", &today)["waived"],
        json!([{"kind": "orphan", "domain": "things", "key": "tmp-1", "reason": "Agreed", "until": today}])
    );
    assert_eq!(
        report("fields = ['c.image']", &today)["drift"][0]["fields"],
        json!([{"field": "v", "declared": 1, "observed": 2}])
    );
    assert_has(report("kind = 'declared_but_missing'", &today), &["covers nothing", r#""verdict":"drift""#]);
    assert_has(report("", "2020-01-01"), &["expired on 2020-01-01", r#""verdict":"drift""#]);
    scratch.write("state-rag.toml", read(scratch.path("state-rag.toml")).replace("2020-01-01", "2999-01-01"));
    scratch.remove("have.json");
    let blind = scratch.run("reconcile");
    assert_eq!((blind.code, blind.out.contains("covers nothing")), (2, false));
}

#[test]
fn ci_reports_keep_values_as_text() {
    let scratch = Scratch::new();
    drop(pair(&scratch, json!([{"name": "<a>&\"\n::stop-commands::x, 5%"}]), json!([]), "key = 'name'"));
    let github = scratch.run("reconcile --format github");
    assert_eq!((github.code, github.out.lines().count()), (1, 2));
    assert_has(
        github.out,
        &[
            r#"::error title=things%3A declared_but_missing <a>&"\n%3A%3Astop-commands%3A%3Ax%2C 5%25::things: "#,
        ],
    );
    let junit = scratch.run("reconcile --format junit").out;
    assert_has(
        junit,
        &[
            r#"tests="1" failures="1" errors="0""#,
            r"&lt;a&gt;&amp;&quot;\n",
            r#"<failure message="not observed">"#,
        ],
    );
    scratch.write("accepted.json", scratch.run("reconcile --json").out);
    assert_has(
        scratch.run("reconcile --format junit --baseline accepted.json").out,
        &[r#"tests="1" failures="0" errors="0""#],
    );
    scratch.remove("have.json");
    assert_has(scratch.run("reconcile --format junit").out, &[r#"errors="1""#, "have.json: no such file"]);
}

#[test]
fn the_digest_groups_like_drift_and_puts_a_rule_s_operators_in_words() {
    let scratch = Scratch::new();
    let mut server = scratch.instance(
        "[domain.d]\nrecords = [{ name = 'a', n = 1 }, { name = 'b', n = 1 }, { name = 'c', n = 0 }]
         [[rule]]\ntext = 'two'\ndomain = 'd'\nexpect = { n = { gte = 2, ne = 5 } }",
    );
    assert_has(
        server.digest(),
        &["\n rule_violation d:\n  a: two: n is 1, must be >= 2 and not be 5\n  b: "],
    );
    let listed = server.request("tools/list", json!({}));
    assert_eq!(listed["result"]["tools"][1]["inputSchema"]["properties"]["domain"]["description"], "d");
}
