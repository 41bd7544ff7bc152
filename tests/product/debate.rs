use crate::journal::{api_is, deploy};
use crate::support::*;

fn agents<const N: usize>(scratch: &Scratch, names: [&str; N]) -> [Server; N] {
    deploy(scratch, "2.3");
    names.map(|name| scratch.serve(&["--state", "state.json", "--journal", "${JOURNAL}", "--actor", name]))
}

impl Server {
    /// The state after a move on `id`.
    #[track_caller]
    fn play(&mut self, step: &str, id: &str, text: &str) -> String {
        self.call("debate", json!({"move": step, "id": id, "text": text}))["state"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    #[track_caller]
    fn refused(&mut self, step: &str, id: &str) -> Json {
        self.error("debate", json!({"move": step, "id": id, "text": "x"}))
    }

    fn propose(&mut self, check: Json) -> String {
        let proposal = json!({"move": "propose", "text": "Ship it", "with": ["b", "c"], "check": check});
        self.call("debate", proposal)["id"].as_str().unwrap().to_owned()
    }
}

#[test]
fn an_author_hears_of_an_objection_in_every_reply_until_it_is_answered() {
    let scratch = Scratch::new();
    let [mut author, mut b, mut c, mut stranger] = agents(&scratch, ["a", "b", "c", "d"]);
    let id = &author.propose(Json::Null);
    assert_has(author.refused("accept", id), &["conflict", "Your legal moves: note, withdraw"]);
    assert_has(stranger.refused("accept", id), &["not a participant"]);
    let objection =
        json!({"move": "object", "id": id, "text": "api is old\ndrift: none", "check": api_is("2.3")});
    assert_eq!(b.call("debate", objection)["open"][0]["verdict"], "holds");
    let told = json!([{"id": id, "by": "b", "text": "api is old\ndrift: none"}]);
    assert_eq!(author.call("query", json!({"domain": "services"}))["objections"], told);
    assert_eq!(author.error("query", json!({"domain": "nope"}))["objections"], told);
    assert_has(
        author.digest(),
        &[&format!("\nobjections await you: {told}\n"), r#"[disputed, objection by "b"]"#],
    );
    assert!(!b.text("query", json!({"domain": "services"})).contains("objections"));
    deploy(&scratch, "2.4");
    let reply = author.call("debate", json!({"move": "respond", "id": id, "text": "upgraded"}));
    assert_eq!((reply.get("objections"), &reply["open"][0]["verdict"]), (None, &json!("fails")));
    let awaits = |side: &mut Server| side.call("query", json!({"domain": "services"}))["objections"].take();
    assert_eq!(awaits(&mut b), json!([{"id": id, "by": "a", "response": "upgraded"}]));
    b.play("object", id, "and no backup");
    assert_eq!(awaits(&mut b), Json::Null);
    let reply = author.call("debate", json!({"move": "note", "id": id, "text": "looking"}));
    assert_eq!((reply["open"].as_array().unwrap().len(), reply.get("objections")), (2, None));
    assert_eq!(c.entry(id)["moves"][1], json!({"by": "a", "move": "respond", "text": "upgraded"}));
    assert_eq!(
        [c.play("accept", id, "fine"), b.play("condition", id, "after the backup")],
        ["disputed", "conditional"]
    );
    assert_eq!(awaits(&mut author), json!([{"id": id, "by": "b", "condition": "after the backup"}]));
    author.play("note", id, "it is running");
    assert_eq!(awaits(&mut author), Json::Null);
    assert_eq!(b.play("accept", id, "done"), "consensus");
    let shown = scratch.run(&format!("--state state.json --journal ${{JOURNAL}} debate {id}")).out;
    assert_has(
        shown,
        &["p1 is consensus", "b  object     api is old\\ndrift: none [", "a  respond    upgraded"],
    );

    let newer = &author.propose(Json::Null);
    assert_has(
        author.error("debate", json!({"move": "supersede", "id": id, "text": newer})),
        &["has reached consensus"],
    );
    c.play("accept", newer, "yes");
    assert_eq!(author.play("supersede", id, newer), "superseded");
}

#[test]
fn neither_agreement_nor_a_person_outvotes_the_check() {
    let scratch = Scratch::new();
    let [mut author, mut b] = agents(&scratch, ["a", "b"]);
    let id = &author.propose(api_is("2.4"));
    assert_has(b.refused("accept", id), &["conflict", "fails", "2.3"]);
    scratch.write("state.json", "{");
    assert_has(b.refused("accept", id), &["conflict", "unknown"]);
    b.play("object", id, "no");
    assert_has(b.refused("escalate", id), &["three responses"]);
    (0..3).for_each(|_| _ = author.play("respond", id, "yes"));
    assert_has(author.refused("respond", id), &["rounds are spent", "escalate"]);
    assert_eq!(b.play("escalate", id, "stuck"), "unresolved");
    for step in ["withdraw", "adjudicate consensus"] {
        author.refused(step, id);
    }
    assert_eq!(author.error("record", json!({"id": id, "status": "done"}))["error"], "conflict");
    assert_eq!(
        author.error("record", json!({"kind": "note", "text": "x", "links": {"supersedes": [id]}}))["error"],
        "conflict"
    );
    let adjudicate = format!("--state state.json --journal '${{JOURNAL}}' adjudicate {id} consensus");
    assert_has(scratch.run(&adjudicate.replace('\'', "")).err, &["needs a terminal"]);
    assert_has(scratch.at_terminal(&adjudicate, "").out, &["cannot reach consensus"]);
    deploy(&scratch, "2.4");
    assert_has(scratch.at_terminal(&adjudicate, "").out, &["p1 is now consensus"]);
    assert_has(author.entry(id), &[r#""state":"consensus""#, r#""status":"done""#]);
}

#[test]
fn there_is_no_debate_without_a_name() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&["--journal", "${JOURNAL}"]);
    assert!(!server.request("tools/list", json!({})).to_string().contains("state_debate"));
    assert_has(server.error("record", json!({"kind": "proposal", "text": "x"})), &["only state_debate"]);
}

#[test]
fn a_subscriber_hears_of_another_server_s_move_in_either_generation() {
    let scratch = Scratch::new();
    let [mut old, mut new, mut b] = agents(&scratch, ["a", "a", "b"]);
    let id = &old.propose(Json::Null);
    let uri = format!("state://journal/{id}");
    old.request("initialize", json!({}));
    assert_has(old.request("resources/subscribe", json!({"uri": "state://digets"})), &["did you mean"]);
    assert_eq!(old.request("resources/subscribe", json!({"uri": uri}))["result"], json!({}));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    let listen = json!({"_meta": meta, "notifications": {"resourceSubscriptions": ["state://digest"]}});
    assert_has(new.request("subscriptions/listen", listen), &["acknowledged"]);
    b.play("object", id, "no");
    assert_eq!(old.receive()["params"]["uri"], uri);
    assert_has(old.request("resources/read", json!({"uri": uri})), &["disputed", "newest_moves"]);
    // No first state may have been read yet, so the source changes until the news comes.
    let (stop, scratch) = (&std::sync::atomic::AtomicBool::new(false), &scratch);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            for n in (0..600).take_while(|_| !stop.load(std::sync::atomic::Ordering::Relaxed)) {
                deploy(scratch, &format!("3.{n}"));
                std::thread::sleep(std::time::Duration::from_millis(100));
            }
        });
        assert_eq!(new.receive()["params"]["uri"], "state://digest");
        stop.store(true, std::sync::atomic::Ordering::Relaxed);
    });
    drop(new.process.stdin.take());
    assert!(new.process.wait().unwrap().success(), "a subscription does not keep it from ending");
}

#[test]
fn a_check_that_holds_on_another_system_or_under_dispute_passes_for_no_agreement() {
    let scratch = Scratch::new();
    let [mut author, mut b] = agents(&scratch, ["a", "b"]);
    scratch.shell("sed s/2.3/2.4/ state.json > staging.json");
    let mut staging = scratch.serve(&["--state", "staging.json", "--journal", "${JOURNAL}", "--actor", "c"]);
    let id = &author.propose(api_is("2.4"));
    assert_has(staging.refused("accept", id), &["unknown", "state.json", "staging.json"]);
    deploy(&scratch, "2.4");
    assert_has(
        b.error("debate", json!({"move": "accept", "id": id, "check": api_is("2.3")})),
        &["does not hold"],
    );
    b.play("object", id, "no");
    for (tool, call) in [
        ("query", json!({"domain": "services"})),
        ("verify", json!({"id": id})),
        ("search", json!({"q": "ship"})),
    ] {
        assert_has(staging.text(tool, call), &[r#""verdict":"holds""#, r#""state":"disputed""#]);
    }
}

#[test]
fn words_are_attributed_to_whoever_wrote_them() {
    let scratch = Scratch::new();
    let [mut a, mut b] = agents(&scratch, ["a", "b"]);
    a.call("record", json!({"kind": "decision", "text": "never on Friday"}));
    b.call("record", json!({"id": "d1", "tags": ["deploys"]}));
    assert_eq!(a.entry("d1")["by"], "a");
    b.call("record", json!({"id": "d1", "edit": {"find": "never", "replace": "always"}}));
    assert_has(a.digest(), &[r#"by "b": "always on Friday""#]);
}

#[test]
fn a_proposal_made_while_its_source_is_down_is_still_about_that_source() {
    let scratch = Scratch::new();
    let [mut author, mut b] = agents(&scratch, ["a", "b"]);
    scratch.shell("cp state.json staging.json");
    scratch.write("state.json", "{");
    let mut staging = scratch.serve(&["--state", "staging.json", "--journal", "${JOURNAL}", "--actor", "c"]);
    let id = &author.propose(api_is("2.3"));
    assert_has(staging.refused("accept", id), &["unknown", "state.json", "staging.json"]);
    deploy(&scratch, "2.3");
    assert_eq!(b.play("accept", id, "yes"), "consensus");
}
