use crate::operations::billing;
use crate::support::*;

pub const CONFIG: &str = "journal = '${JOURNAL}'
    [domain.wanted]\nrecords = [{ name = 'api' }, { name = 'Odd' }]
    [domain.running]\nfile = 'running'\nformat = 'lines'\nfields = { name = 'line' }
    [reconcile.services]\ndeclared = 'wanted'\nobserved = 'running'\nkey = 'name'
    [action.start]
    command = ['sh', '-c', 'echo \"$0\" >> running', '{service}']
    params = { service = { pattern = '[a-z ;$./-]+' } }
    check = { domain = 'running', filter = { name = '{service}' } }\n";

fn serve(scratch: &Scratch, config: &str) -> Server {
    scratch.write("state-rag.toml", config);
    scratch.shell("touch running");
    scratch.serve(&["--config", "state-rag.toml", "--allow-actions"])
}

fn start(service: &str) -> Json {
    json!({"operation": "start", "args": {"service": service}})
}

pub fn planned(server: &mut Server, mut call: Json) -> Json {
    call["plan"] = server.call("act", call.clone())["plan"].take();
    call
}

pub fn plan_and_run(server: &mut Server, call: Json) -> Json {
    let call = planned(server, call);
    server.call("act", call)
}

#[test]
fn drift_names_the_action_and_a_plan_runs_it_once_and_checks_it() {
    let scratch = Scratch::new();
    let config = format!("{CONFIG}approval = 'plan'");
    let mut server = serve(&scratch, &config);
    let drift = server.call("reconcile", json!({}))["drift"].take();
    assert_eq!([&drift[0]["action"], &drift[1]["action"]], [&start("api"), &Json::Null]);
    for wrong in ["API", "api\n", "-rf", "a/../b"] {
        assert_eq!(server.error("act", start(wrong))["error"], "bad_input", "{wrong}");
    }
    let call = planned(&mut server, start("a; rm $x"));
    let other = json!({"operation": "start", "args": {"service": "b"}, "plan": call["plan"]});
    assert_has(server.error("act", other), &["denied", "another call"]);
    assert_has(
        serve(&scratch, &config.replace("echo", "echo -n")).error("act", call.clone()),
        &["another call"],
    );
    assert_eq!(read(scratch.path("running")), "");
    let mut servers = [server, serve(&scratch, &config), serve(&scratch, &config)];
    servers.iter_mut().for_each(|server| server.send(call_line(1, "act", call.clone())));
    let replies = servers
        .each_mut()
        .map(|server| server.receive()["result"]["content"][0]["text"].as_str().unwrap().to_owned());
    assert_eq!(replies.iter().filter(|reply| reply.contains("is spent")).count(), 2);
    assert_has(replies.concat(), &[r#""done":true"#, r#""verdict":"holds""#]);
    assert_eq!(read(scratch.path("running")), "a; rm $x\n");
    assert_has(servers[0].records("plans"), &[r#""state":"done""#, r#""verdict":"holds""#, "a; rm $x"]);
    let steps = servers[0].query(json!({"domain": "journal_events", "fields": ["data.step"]}));
    assert_eq!(
        steps,
        Json::from_iter(["planned", "started", "finished", "checked"].map(|step| json!({"data.step": step})))
    );
}

#[test]
fn a_plan_lasts_ten_minutes() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, &format!("{CONFIG}approval = 'plan'"));
    let call = planned(&mut server, start("api"));
    scratch.in_journal(&format!(
        "UPDATE events SET at = '{:.0}'",
        jiff::Timestamp::now() - jiff::SignedDuration::from_secs(601)
    ));
    assert_has(server.error("act", call), &["denied", "older than ten minutes"]);
}

#[test]
fn a_person_approves_or_refuses_at_a_terminal_and_nowhere_else() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, CONFIG);
    for (answer, outcome) in [("?", "must approve"), ("n", "was refused"), ("y", r#"\"done\":true"#)] {
        let call = planned(&mut server, start("api"));
        let id = call["plan"].as_str().unwrap();
        assert_has(server.digest(), &[&format!("plan {id} waits for a person")]);
        assert_has(scratch.pipe(&["approve", id], b"y\n").err, &["needs a terminal"]);
        assert_has(server.error("act", call.clone()), &["denied", &format!("approve {id}")]);
        assert_has(
            scratch.at_terminal(&format!("approve {id}"), &format!("{answer}\n")).out,
            &["asks to run start", ">> running' api"],
        );
        server.send(call_line(1, "act", call));
        assert_has(server.receive(), &[outcome]);
    }
    assert_eq!(read(scratch.path("running")), "api\n");
}

#[test]
fn a_client_with_a_handshake_is_asked_for_its_user_s_approval() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, CONFIG);
    server.request("initialize", json!({"capabilities": {"elicitation": {}}}));
    let mut ask = |answer: Option<Json>| {
        let call = planned(&mut server, start("api"));
        server.send(call_line(1, "act", call));
        let question = server.receive();
        assert_has(&question, &["elicitation/create", ">> running' api"]);
        match answer {
            Some(answer) => server.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": answer})),
            None => drop(server.process.stdin.take()),
        }
        server.receive().to_string()
    };
    assert_has(ask(Some(json!({"action": "accept"}))), &["must approve"]);
    assert_has(ask(Some(json!({"action": "decline"}))), &["was refused by the user of"]);
    assert_has(ask(Some(json!({"action": "accept", "content": {"approve": true}}))), &["holds"]);
    assert_has(ask(None), &["must approve"]);
    assert!(server.process.wait().unwrap().success());
    assert_eq!(read(scratch.path("running")), "api\n");
}

#[test]
fn a_client_without_a_handshake_is_asked_to_call_again_with_the_answer() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, CONFIG);
    let call = planned(&mut server, start("api"));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}}});
    let yes = json!({"approval": {"action": "accept", "content": {"approve": true}}});
    let mut params = json!({"name": "state_act", "arguments": call, "_meta": meta, "inputResponses": yes, "requestState": "guessed"});
    let asked = server.request("tools/call", params.clone())["result"].take();
    assert_eq!(
        [&asked["resultType"], &asked["inputRequests"]["approval"]["method"]],
        ["input_required", "elicitation/create"]
    );
    assert_eq!(read(scratch.path("running")), "");
    params["requestState"] = asked["requestState"].clone();
    assert_has(server.request("tools/call", params), &["holds"]);
}

#[test]
fn a_crash_or_a_time_out_leaves_the_outcome_unknown_and_what_an_action_starts_lives_on() {
    let scratch = Scratch::new();
    let action = |name: &str, script: &str| {
        format!("[action.{name}]\ncommand = ['sh', '-c', '{script}']\napproval = 'plan'\n")
    };
    let config = [
        action("crash", "echo >> running; kill -9 $PPID"),
        action("fail", "echo no >&2; exit 4"),
        action("daemon", "sleep 600 & echo $!"),
        action("slow", "sleep 600"),
    ];
    let config = format!("journal = '${{JOURNAL}}'\n{}timeout = 0.2", config.concat());
    let mut server = serve(&scratch, &config);
    assert_has(plan_and_run(&mut server, json!({"operation": "fail"})), &[r#""done":false"#, "exit 4: no"]);
    assert_has(
        plan_and_run(&mut server, json!({"operation": "slow"})),
        &[r#""done":null"#, "not tried again"],
    );
    let started = plan_and_run(&mut server, json!({"operation": "daemon"}));
    scratch.shell(&format!(
        "pid={}; grep -q '^State:.S' /proc/$pid/status; kill $pid",
        started["result"]["output"]
    ));
    let call = planned(&mut server, json!({"operation": "crash"}));
    server.send(call_line(1, "act", call.clone()));
    server.process.wait().unwrap();
    let mut server = serve(&scratch, &config);
    assert_has(
        server.digest(),
        &[&format!("plan {} was started, and its outcome is unknown", call["plan"].as_str().unwrap())],
    );
    assert_has(server.error("act", call), &["is spent; its outcome: unknown"]);
    assert_eq!(read(scratch.path("running")), "\n");
}

#[test]
fn an_api_s_write_needs_its_gate_and_is_sent_once_whatever_comes_back() {
    let web = Web::start(&[
        ("POST /v1/invoices/1", "201 Created", r#"{"note": "hunter22 s3cr3t-t0ken"}"#),
        ("/v1/invoices/1", "200 OK", r#"{"refunded": false}"#),
        ("POST /v1/invoices/2", "429 Too Many", ""),
        ("POST /v1/invoices/3", "307 Moved\r\nLocation: /v1/invoices/1", ""),
        ("POST /v1/invoices/4", "504 Gateway Timeout", ""),
    ]);
    let refund = |id: &str| json!({"operation": "billing.refund", "args": {"id": id, "body": {"password": "hunter22"}}});
    let (scratch, config) = billing(&web, "approval = 'plan'");
    assert_has(serve(&scratch, &config).error("act", refund("1")), &["denied", "`writes = true`"]);
    let mut server = serve(&scratch, &format!("{config}writes = true"));
    assert_has(
        server.error("act", json!({"operation": "billing.getInvoice"})),
        &["only reads", "state_query"],
    );
    let mut call = refund("1");
    call["check"] =
        json!({"domain": "billing.getInvoice", "args": {"id": "1"}, "expect": {"refunded": true}});
    let preview =
        format!("POST {}/v1/invoices/1\nContent-Type: application/json\n{{\"password\":\"***\"}}", web.url);
    assert_eq!(server.call("act", call.clone())["preview"], preview);
    assert!(web.asked.lock().unwrap().is_empty());
    assert_has(
        plan_and_run(&mut server, call),
        &[r#""done":true,"result":{"note":"***"},"verdict":"fails""#],
    );
    for (id, outcome) in [
        ("2", r#""done":false,"result":{"error":"rate_limited""#),
        ("3", r#""done":null"#),
        ("4", r#""done":null"#),
    ] {
        assert_has(plan_and_run(&mut server, refund(id)), &[outcome]);
    }
    let asked = web.asked.lock().unwrap();
    assert_eq!(
        asked
            .iter()
            .filter(|request| request.starts_with("post") && request.ends_with(r#"{"password":"hunter22"}"#))
            .count(),
        4
    );
    let export = scratch.run("journal export").out;
    assert!(!export.contains("hunter22") && !export.contains("s3cr3t"), "{export}");
}

#[test]
fn a_mistake_in_an_action_stops_the_start() {
    let scratch = Scratch::new();
    for (old, new, said) in [
        ("'{service}']", "'{servise}']", "`command` has no {service}"),
        ("[a-z ;$./-]+", "a)|(b", "bad regex"),
        ("pattern =", "description =", "either `one_of` or `pattern`"),
        ("domain = 'running'", "domain = 'runing'", "did you mean `running`"),
        ("journal = '${JOURNAL}'", "", "there is no journal"),
    ] {
        scratch.write("state-rag.toml", CONFIG.replace(old, new));
        assert_has(scratch.run("--allow-actions onboard").err, &[said]);
    }
}

#[test]
fn a_preview_says_how_much_of_an_argument_it_masks() {
    let scratch = Scratch::new();
    let mut server = serve(&scratch, &CONFIG.replace("[a-z ;$./-]+", ".+"));
    assert_has(&server.call("act", start("password=x ; DROP TABLE t"))["preview"], &["hides 16 of the"]);
    assert!(!server.text("act", start("api")).contains("hides"));
}

#[test]
fn a_plan_does_not_move_with_its_journal() {
    let scratch = Scratch::new();
    let config = format!("{CONFIG}approval = 'plan'");
    let call = planned(&mut serve(&scratch, &config), start("api"));
    scratch.shell(&format!("{BINARY} journal export | {BINARY} --journal moved.db journal import"));
    let mut moved = serve(&scratch, &config.replace("${JOURNAL}", "moved.db"));
    assert_has(moved.error("act", call), &["refused by journal import"]);
}
