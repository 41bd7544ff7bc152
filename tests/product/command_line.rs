use crate::support::*;

fn demo() -> Scratch {
    let scratch = Scratch::new();
    scratch.copy_in(&project("corpus/microstack/raw"), "raw");
    scratch
}

#[test]
fn the_exit_status_is_the_verdict() {
    let scratch = demo();
    scratch.write(
        "report.json",
        json!({"claims": [{"domain": "services", "count": 9}, {"domain": "nope", "count": 0}]}),
    );
    for (arguments, code) in [
        ("verify services name=api --expect actual=running --expect version>=2.4", 0),
        ("verify services name~=^a --count >=2", 0),
        (r#"verify services --filter {"name":{"$in":["db"]}} --count 1"#, 0),
        ("verify services name=cache --expect actual=running", 1),
        ("verify services name=api --live", 2),
        ("verify --claims report.json", 2),
        ("verify services name", 2),
        ("verify services name=\"api\" --count 0", 1),
        ("verify services --expect actual!=stopped,name=api", 2),
        ("query services name=nothing", 0),
        ("query servics", 2),
        ("reconcile", 1),
        ("reconcile deploys", 2),
    ] {
        assert_eq!(scratch.run(&format!("--microstack . {arguments}")).code, code, "{arguments}");
        assert_eq!(scratch.run(&format!("{arguments} --microstack .")).code, code, "{arguments}");
    }
}

#[test]
fn a_wrong_start_names_its_cause_and_creates_nothing() {
    let scratch = Scratch::new();
    scratch.write("bad.toml", "[digest]\na = { mx = 1 }");
    for (arguments, cause) in [
        ("--sqlite typo.db", "typo.db"),
        ("--state . onboard", "it is a folder"),
        ("onboard", "no source"),
        ("--config bad.toml onboard", "line 2"),
        ("--git . --timeout 0", "above 0"),
    ] {
        let done = scratch.run(arguments);
        assert_eq!((done.code, done.out.as_str()), (2, ""));
        assert_has(done.err, &[cause]);
    }
    assert!(!scratch.path("typo.db").exists());
}

#[test]
fn people_get_whole_aligned_tables_that_cannot_drive_a_terminal() {
    let scratch = Scratch::new();
    let rows: Vec<Json> =
        (0..2000).map(|n| json!({"id": n, "code": "007", "note": "a\u{1b}[2J\nb"})).collect();
    scratch.write("s.json", json!({"rows": rows}));
    let done = scratch.run("--state s.json query rows id>=1998 code=007 --sort -id --fields id,note");
    assert_eq!(done.out, "id    note\n1999  a\\u{1b}[2J\\nb\n1998  a\\u{1b}[2J\\nb\n(2 records)\n");
    let all: Json = scratch.run("--state s.json query rows --json").out.parse().unwrap();
    assert_eq!(all, json!({"total": 2000, "records": rows}));
}

#[test]
fn a_baseline_accepts_exactly_its_own_drift() {
    let scratch = demo();
    scratch.write("accepted.json", scratch.run("--microstack . reconcile --json").out);
    let table = read(scratch.path("raw/processes.txt"));
    for (processes, code, said) in [
        (table.replace("oncall", "nobody"), 0, "the same as the baseline"),
        (table.replace("2.3.0", "2.2.0"), 1, "not in the baseline"),
        (table.replace("2.3.0", "2.4.0"), 1, "but gone"),
        (String::new(), 2, "could not be checked"),
    ] {
        scratch.write("raw/processes.txt", processes);
        let done = scratch.run("--microstack . reconcile --baseline accepted.json");
        assert_eq!(done.code, code, "{said}");
        assert_has(done.out, &[said]);
    }
    scratch.write("accepted.json", "{}");
    assert_has(scratch.run("--microstack . reconcile --baseline accepted.json").err, &["not the output of"]);
}
