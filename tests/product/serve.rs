use std::io::{BufRead, BufReader};

use crate::support::*;

pub const A: &str = "aaaaaaaaaaaaaaaa";
const B: &str = "bbbbbbbbbbbbbbbb";
const ADMIN: &str = "0123456789abcdef";
pub const TOKENS: &str = "[http]\nadmin_token = '0123456789abcdef'\nhosts = ['state.example']
    [http.tokens]\na = 'aaaaaaaaaaaaaaaa'\nb = '${UNSET:-bbbbbbbbbbbbbbbb}'";

fn serve(more: &str) -> (Scratch, Served) {
    let scratch = Scratch::new();
    scratch.write("running", "");
    scratch.write("state-rag.toml", format!("{}{more}", crate::actions::CONFIG));
    let served = Served::start(&scratch);
    (scratch, served)
}

fn plan(served: &Served, token: &str) -> Json {
    let mut call = json!({"operation": "start", "args": {"service": "api"}});
    call["plan"] = served.call(token, "act", call.clone())["plan"].take();
    call
}

#[test]
fn a_caller_with_no_right_token_or_from_elsewhere_learns_nothing() {
    let (_scratch, served) = serve(TOKENS);
    for (path, body) in [
        ("/mcp", json!({})),
        ("/metrics", Json::Null),
        ("/api/view", json!({})),
        ("/api/decide", json!({})),
        ("/", Json::Null),
        ("/nope", Json::Null),
    ] {
        for token in ["", "wrong", &A[1..]] {
            let (status, said) = served.ask(path, token, body.clone());
            assert!(status == 401 && !said.contains("services"), "{path}: {status} {said}");
        }
    }
    assert_eq!(
        [
            served.ask("/healthz", "", Json::Null).0,
            served.ask("/mcp", ADMIN, json!({})).0,
            served.ask("/api/login", "", json!({"key": ""})).0
        ],
        [200, 403, 401]
    );
    let (bearer, own) = (format!("Bearer {A}"), served.url.as_str());
    for (name, value, status) in [
        ("Origin", own, 200),
        ("Origin", "https://state.example", 200),
        ("Host", "state.example:8443", 200),
        ("Origin", "http://127.0.0.1:1", 403),
        ("Origin", "null", 403),
        ("Host", "localhost.example", 403),
    ] {
        assert_eq!(
            served
                .open("/metrics", &[("Authorization", &bearer), (name, value)], &Json::Null)
                .unwrap()
                .status(),
            status,
            "{value}"
        );
    }
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "0"}});
    let opened = served
        .open(
            "/mcp",
            &[("Authorization", &bearer)],
            &json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        )
        .unwrap();
    let session = ("Mcp-Session-Id", opened.headers()["mcp-session-id"].to_str().unwrap());
    let stolen = served
        .open(
            "/mcp",
            &[("Authorization", &format!("Bearer {B}")), session],
            &call_line(1, "onboard", json!({})),
        )
        .unwrap();
    assert_eq!(stolen.status(), 404);
    let huge = served.request(A, call_line(1, "query", json!({"domain": "x".repeat(16 << 20)})));
    assert!(
        huge.is_err() || huge.is_ok_and(|response| response.status() == 413),
        "it is refused, or cut off while it is sent"
    );
}

#[test]
fn a_token_names_its_actor_and_only_the_admin_decides() {
    let (scratch, served) = serve(TOKENS);
    let call = plan(&served, A);
    assert_has(served.call(A, "act", call.clone()), &["denied", "must approve"]);
    let id = served.call(A, "debate", json!({"move": "propose", "text": "Ship it"}))["id"].take();
    let play = |token, step| served.call(token, "debate", json!({"move": step, "id": id, "text": "x"}));
    play(B, "object");
    (0..3).for_each(|_| assert_eq!(play(A, "note")["open"][0]["by"], "b"));
    assert_eq!(play(B, "escalate")["state"], "unresolved");
    for decision in [json!({"plan": call["plan"], "yes": true}), json!({"proposal": id, "yes": false})] {
        assert_eq!(
            [A, ADMIN, ADMIN].map(|token| served.ask("/api/decide", token, decision.clone()).0 == 200),
            [false, true, false]
        );
    }
    assert_eq!(served.ask("/api/read", ADMIN, json!({"tool": "state_act", "arguments": call})).0, 403);
    assert_eq!(served.call(A, "act", call)["verdict"], "holds");
    assert_has(
        served.call(B, "query", json!({"domain": "plans"})),
        &[r#""by":"a""#, r#""decided_by":"admin""#],
    );
    assert_eq!(read(scratch.path("running")), "api\n");
}

#[test]
fn with_no_tokens_it_stays_on_loopback_has_no_debate_and_its_link_works_once() {
    let (scratch, mut served) = serve("");
    assert!(
        !served
            .request("", json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}))
            .unwrap()
            .body_mut()
            .read_to_string()
            .unwrap()
            .contains("state_debate")
    );
    let decision = json!({"plan": plan(&served, "")["plan"], "yes": true});
    assert_eq!(served.ask("/api/decide", "", decision.clone()).0, 403);
    let mut line = String::new();
    served.said.read_line(&mut line).unwrap();
    let key = json!({"key": line.trim().rsplit_once("#key=").unwrap().1});
    let token = served.ask("/api/login", "", key.clone()).1.parse::<Json>().unwrap()["token"].take();
    assert_eq!(
        [served.ask("/api/login", "", key).0, served.ask("/api/decide", token.as_str().unwrap(), decision).0],
        [401, 200]
    );
    for (more, address, said) in [
        ("", "0.0.0.0:0", "only on loopback"),
        ("[http.tokens]\na = 'short'", "127.0.0.1:0", "at least 16"),
        ("[http.tokens]\na = '${NOT_SET}'", "127.0.0.1:0", "`NOT_SET` is not set"),
        (&TOKENS.replace(ADMIN, A), "127.0.0.1:0", "same value"),
    ] {
        scratch.write("other.toml", more);
        assert_has(scratch.run(&format!("--config other.toml serve --http {address}")).err, &[said]);
    }
}

#[test]
fn one_caller_s_flood_is_refused_and_the_others_are_served() {
    let (_scratch, served) = serve(&TOKENS.replace("[http]", "[http]\nrate = 1"));
    assert!((0..1000).any(|_| served.ask("/nope", A, Json::Null).0 == 429));
    assert_eq!(served.ask("/nope", B, Json::Null).0, 404);
}

#[test]
fn metrics_count_drift_and_say_what_is_unknown() {
    let (scratch, served) = serve("[domain.'a\"b']\nrecords = []");
    let metrics = || served.ask("/metrics", "", Json::Null).1;
    let known = [
        "state_rag_drift{kind=\"declared_but_missing\"} 2\n",
        "state_rag_drift{kind=\"orphan\"} 0\n",
        "state_rag_unknown 0\n",
    ];
    assert_has(metrics(), &[&known[..], &[r#"state_rag_domain_read_seconds{domain="a\"b"} 0."#]].concat());
    scratch.remove("running");
    assert_has(
        metrics(),
        &["state_rag_clean 0\n", "state_rag_unknown 1\n", "state_rag_domain_unknown{domain=\"running\"} 1\n"],
    );
    scratch.write("running", "api\nOdd");
    assert_has(metrics(), &["state_rag_clean 1\n"]);
}

#[test]
fn a_subscriber_that_does_not_read_holds_up_nobody_and_a_signal_lets_calls_end() {
    let (scratch, mut served) = serve(
        "[domain.slow]\ncommand = ['sh', '-c', 'touch begun; until test -e go; do sleep 0.05; done; echo [1]']\non_demand = true",
    );
    let listen = json!({"jsonrpc": "2.0", "id": 1, "method": "subscriptions/listen", "params": {"notifications": {"resourceSubscriptions": ["state://digest"]}}});
    let (_deaf, mut heard) = (
        served.request("", listen.clone()).unwrap(),
        BufReader::new(served.request("", listen).unwrap().into_body().into_reader()).lines(),
    );
    std::thread::scope(|scope| {
        let news =
            scope.spawn(move || heard.any(|line| line.unwrap().contains("notifications/resources/updated")));
        eventually(|| {
            served.call("", "record", json!({"kind": "note", "text": jiff::Timestamp::now().to_string()}))["id"].is_string() && news.is_finished()
        });
        assert!(news.join().unwrap());
        let call = scope.spawn(|| served.call("", "query", json!({"domain": "slow"})));
        eventually(|| scratch.path("begun").exists());
        scratch.shell(&format!("kill {}", served.process.0.id()));
        eventually(|| std::net::TcpStream::connect(served.url.trim_start_matches("http://")).is_err());
        scratch.write("go", "");
        assert_eq!(call.join().unwrap()["total"], 1);
    });
    assert!(served.process.0.wait().unwrap().success());
}
