use crate::actions::{plan_and_run, planned};
use crate::support::*;

const JSON: &str = "200 OK\r\nContent-Type: application/json";

pub fn document() -> Json {
    let id = json!([{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}]);
    let body = json!({"content": {"application/json": {"schema": {"type": "object"}}}});
    json!({"openapi": "3.1.0", "paths": {
        "/invoices": {"get": {"operationId": "listInvoices", "summary": "List the invoices", "parameters": [{"name": "page", "in": "query"}]}},
        "/invoices/{id}": {
            "parameters": id,
            "get": {"operationId": "getInvoice", "summary": "Fetch one invoice"},
            "post": {"operationId": "refund", "description": "Pay a customer back", "requestBody": body},
        },
    }})
}

pub fn billing(web: &Web, more: &str) -> (Scratch, String) {
    let mut scratch = Scratch::new();
    scratch.write("api.json", document());
    scratch.env.push(("TOKEN", "s3cr3t-t0ken".into()));
    let headers = "headers = { X-Auth = 'Bearer ${TOKEN}' }";
    (
        scratch,
        format!(
            "journal = '${{JOURNAL}}'\n[api.billing]\nopenapi = 'api.json'\nbase_url = '{}/v1'\n{headers}\n{more}\n",
            web.url
        ),
    )
}

fn invoice(id: &str) -> Json {
    json!({"domain": "billing.getInvoice", "args": {"id": id}})
}

fn paid(id: &str) -> Json {
    let mut claim = invoice(id);
    claim["expect"] = json!({"paid": true});
    claim
}

#[test]
fn finding_an_operation_calls_no_api_and_follows_the_document() {
    let web = Web::start(&[]);
    let (scratch, config) = billing(&web, "only = ['GET *', 'refund']");
    let mut server = scratch.instance(&config);
    server.call("record", json!({"kind": "todo", "text": "x"}));
    assert_has(server.digest(), &["# operations (on demand)"]);
    for words in ["GET /invoices/{id}", "getInvoice", "billing.getInvoice", "fetching one"] {
        assert_eq!(server.found(words)[0], "billing.getInvoice", "{words}");
    }
    let opened = server.query(json!({"domain": "operations", "filter": {"id": "billing.refund"}}));
    let params = json!({"id": "string", "body?": "object"});
    assert_eq!(
        opened,
        json!([{"id": "billing.refund", "summary": "Pay a customer back", "effect": "write", "route": "POST /invoices/{id}", "params": params}])
    );
    assert_has(
        server.error("query", json!({"domain": "billing.getInvoce"})),
        &["not_found", "billing.getInvoice"],
    );
    assert_has(
        server.error("query", json!({"domain": "billing.getInvoice"})),
        &["bad_input", "needs `id`", "next"],
    );
    assert_has(server.error("query", json!({"domain": "billing.refund", "args": {"id": "1"}})), &["denied"]);
    assert_has(
        server.error("query", json!({"domain": "journal", "args": {"id": "1"}})),
        &["takes no `args`"],
    );
    assert_has(server.error("act", json!({"operation": "billing.refund"})), &["denied", "--allow-actions"]);
    scratch.write("api.json", document().to_string().replace("refund", "repay"));
    assert_eq!(server.records("operations").as_array().unwrap().len(), 2);
    scratch.write("api.json", "swagger: '2.0'");
    assert_has(server.text("search", json!({"q": "fetch"})), &[r#""hits":[]"#, "convert it from Swagger 2"]);
    assert_eq!(server.absent("operations", json!({"effect": "write"})), "unknown");
    assert!(web.asked.lock().unwrap().is_empty());
}

#[test]
fn a_read_is_a_domain_whose_failures_are_unknown_and_whose_credentials_stay_hidden() {
    let web = Web::start(&[
        ("/v1/invoices/1", JSON, r#"{"paid": true, "echo": "sent Bearer s3cr3t-t0ken", "api_key": "k"}"#),
        ("/v1/invoices/2", JSON, r#"{"paid": false}"#),
        ("/v1/invoices/busy", "429 Too Many\r\nRetry-After: 7", ""),
        ("/v1/invoices/gone", "401 No", "bad token s3cr3t-t0ken"),
        ("/v1/invoices/later", "202 Accepted", "[]"),
        ("/v1/invoices/login", "200 OK", "<html>"),
        ("/v1/invoices", JSON, r#"[{"id": 1}]"#),
    ]);
    let (scratch, config) = billing(
        &web,
        "timeout = 3\n[[rule]]\ntext = 'paid'\ndomain = 'billing.getInvoice'\nargs.id = '2'\nexpect.paid = true",
    );
    let mut server = scratch.instance(&config);
    assert_eq!(server.query(invoice("1")), json!([{"paid": true, "echo": "***", "api_key": "***"}]));
    assert_has(&web.asked.lock().unwrap()[0], &["x-auth: bearer s3cr3t-t0ken"]);
    let reply = server
        .call("verify", json!({"claims": [paid("1"), paid("2"), paid("busy"), paid("login"), paid("1")]}));
    let verdicts: Vec<&Json> =
        reply["results"].as_array().unwrap().iter().map(|one| &one["verdict"]).collect();
    assert_eq!(
        (json!(verdicts), web.asked.lock().unwrap().len()),
        (json!(["holds", "fails", "unknown", "unknown", "holds"]), 5)
    );
    assert_has(server.error("query", invoice("busy")), &["rate_limited", "retry after 7"]);
    assert_has(server.error("query", invoice("gone")), &["HTTP 401", "bad token ***"]);
    assert_has(server.error("query", invoice("later")), &["HTTP 202"]);
    assert_has(server.error("query", invoice("hangs")), &["timed out"]);
    assert_eq!(
        server.absent("billing.listInvoices", json!({"id": 2})),
        "unknown",
        "one page proves no absence"
    );
    assert_eq!(server.drift(), ["rule_violation #1"]);
    assert_eq!(
        server.call("record", json!({"kind": "fact", "text": "1 is paid", "check": paid("1")}))["verdict"],
        "holds"
    );
    let before = web.asked.lock().unwrap().len();
    assert_has(server.digest(), &["not checked (on demand): paid", "f1 fact [unknown]"]);
    assert_eq!(web.asked.lock().unwrap().len(), before);
    assert_eq!(server.verdict_on(json!({"id": "f1"})), "holds");
}

#[test]
fn a_mounted_server_starts_on_first_use_and_again_after_it_dies() {
    let scratch = Scratch::new();
    let inner = json!([
        "sh",
        "-c",
        format!("echo $$ >> pids; echo a stray line; exec {BINARY} --microstack {DEMO} --journal inner.db")
    ]);
    let mut server = scratch.instance(&format!("[mcp.demo]\ncommand = {inner}"));
    server.digest();
    assert!(!scratch.path("pids").exists());
    let claim = json!({"domain": "demo.state_query", "args": {"domain": "services"}, "expect": {"total": 9}});
    assert_eq!(server.verdict_on(claim.clone()), "holds");
    assert_eq!(server.found("remember in the journal")[0], "demo.state_record");
    assert_has(server.query(json!({"domain": "demo.state_onboard"})), &[r#"[{"text":"system microstack"#]);
    assert_has(
        server.error("query", json!({"domain": "demo.state_query", "args": {"domain": "x"}})),
        &["upstream", "unknown domain"],
    );
    assert_has(
        server.error("query", json!({"domain": "demo.state_query", "args": {"domain": "x", "limit": "a"}})),
        &["bad_input", "args.limit"],
    );
    assert_eq!(server.error("query", json!({"domain": "demo.state_record"}))["error"], "denied");
    scratch.shell("kill -9 $(cat pids)");
    eventually(|| {
        scratch.shell("grep -l '^State:.*[RSD] ' /proc/$(cat pids)/task/*/status || true").is_empty()
    });
    // A death that is noticed only after the call was sent makes that one call unknown.
    assert!((0..2).any(|_| server.verdict_on(claim.clone()) == "holds"));
    drop(server.process.stdin.take());
    server.process.wait().unwrap();
    assert_eq!(
        scratch.shell("wc -l < pids; kill -0 $(tail -1 pids) 2>/dev/null && echo running || true"),
        "2"
    );
}

#[test]
fn a_server_that_dies_or_hangs_is_reported_and_the_rest_works() {
    let scratch = Scratch::new();
    scratch.write(
        "state-rag.toml",
        "[mcp.dies]\ncommand = ['sh', '-c', 'echo no $API_TOKEN >&2; exit 3']\nenv.API_TOKEN = 'hunter22'
         [mcp.hangs]\ncommand = ['sh', '-c', 'echo $$ >> pids; exec sleep 600']\n[mcp.absent]\ncommand = ['no-such-program']
         [action.restart]\ncommand = ['true']",
    );
    let mut server = scratch.serve(&["--config", "state-rag.toml", "--timeout", "2"]);
    let reply = server.call("search", json!({"q": "restart"}));
    assert_eq!(reply["hits"][0]["id"], "restart");
    assert_has(
        &reply["skipped"],
        &[
            "[mcp.dies]: the server ended: exit 3: no ***",
            "[mcp.hangs]: timed out",
            "[mcp.absent]: no-such-program",
        ],
    );
    assert_has(server.text("query", json!({"domain": "operations"})), &["restart", "incomplete"]);
    assert_eq!(server.verdict("hangs.anything", Json::Null, json!({"ok": true})), "unknown");
    assert_eq!(scratch.shell("wc -l < pids; kill -0 $(cat pids) 2>/dev/null && echo running || true"), "1");
}

#[test]
fn the_real_git_server_works_mounted() {
    let Some(program) = setting("STATE_RAG_TEST_MCP_GIT", "mcp-server-git") else { return };
    let scratch = crate::git::repository("");
    scratch.write("state-rag.toml", format!("journal = '${{JOURNAL}}'\ngit = 'repo'\n[mcp.vcs]\ncommand = ['{program}']\nwrites = true\napproval = 'plan'\ntimeout = 60"));
    let (mut server, repo) = (
        scratch.serve(&["--config", "state-rag.toml", "--allow-actions", "--timeout", "60"]),
        scratch.path("repo"),
    );
    assert_eq!(server.found("create a new branch")[0], "vcs.git_create_branch");
    let status = json!({"domain": "vcs.git_status", "args": {"repo_path": repo}, "expect": {"text": {"$contains": "nothing to commit"}}});
    assert_eq!(server.verdict_on(status), "holds");
    let check = json!({"domain": "git_branches", "filter": {"name": "next"}});
    let call = json!({"operation": "vcs.git_create_branch", "args": {"repo_path": repo, "branch_name": "next"}, "check": check});
    assert_has(crate::actions::plan_and_run(&mut server, call), &[r#""done":true"#, r#""verdict":"holds""#]);
}

#[test]
fn one_page_proves_nothing_of_the_others_however_it_is_wrapped() {
    let paid = r#"[{"status": "paid"}]"#;
    let wrapped = |more: &str| format!(r#"{{"data": {{"items": {paid}}}, {more}}}"#);
    let listed = |more: &str| format!(r#"{{"kind": "BillList", "items": {paid}, {more}}}"#);
    for (parameter, headers, body, verdict) in [
        ("q", "", paid.to_owned(), "holds"),
        ("maxResults", "", paid.to_owned(), "unknown"),
        ("$top", "", paid.to_owned(), "unknown"),
        ("q", "\r\nX-Next-Page: 2", paid.to_owned(), "unknown"),
        ("q", "\r\nX-Total-Count: 9", paid.to_owned(), "unknown"),
        ("page", "\r\nX-Total-Count: 1", paid.to_owned(), "holds"),
        ("page", "", wrapped(r#""total": 50"#), "unknown"),
        ("page", "", wrapped(r#""total": 1"#), "holds"),
        ("q", "", wrapped(r#""id": 7, "total": 50, "next_run": 1"#), "holds"),
        ("q", "", wrapped(r#""total": 50"#), "unknown"),
        ("q", "", wrapped(r#""total_count": "50""#), "unknown"),
        ("q", "", wrapped(r#""total_pages": 1, "next": null, "isLast": true, "count": 1"#), "holds"),
        ("page", "", wrapped(r#""count": 1"#), "unknown"),
        ("q", "", wrapped(r#""total_pages": 9"#), "unknown"),
        ("q", "", wrapped(r#""isLast": false"#), "unknown"),
        ("q", "", wrapped(r#""totalSize": 50"#), "unknown"),
        ("q", "", wrapped(r#""continuationToken": "a""#), "unknown"),
        ("q", "", wrapped(r#""links": [{"rel": "next"}]"#), "unknown"),
        ("q", "", wrapped(r#""meta": {"pagination": {"next_page": 2}}"#), "unknown"),
        ("q", "\r\nContent-Range: 0-0/50", paid.to_owned(), "unknown"),
        ("q", "", listed(r#""nextPageToken": "a""#), "unknown"),
        ("pageToken", "", listed(r#""id": "a""#), "unknown"),
        ("limit", "", listed(r#""apiVersion": "v1", "metadata": {}"#), "holds"),
        ("limit", "", listed(r#""apiVersion": "v1", "metadata": {"continue": "a"}"#), "unknown"),
        ("q", "", wrapped(r#""meta": {"has_more": true}"#), "unknown"),
        ("q", "", wrapped(r#""nextPageToken": "a""#), "unknown"),
        ("q", "", "status\nopen".to_owned(), "unknown"),
    ] {
        let media = if body.contains('{') { JSON } else { "200 OK" };
        let web = Web::start(&[("/v1/invoices", &format!("{media}{headers}"), &body)]);
        let (scratch, config) = billing(&web, "");
        scratch.write("api.json", document().to_string().replace("page", parameter));
        let mut server = scratch.instance(&config);
        let field = if body.contains(r#""data""#) { "data.items.status" } else { "status" };
        let all_paid = json!({"domain": "billing.listInvoices", "expect": {field: "paid"}});
        let verdicts =
            (server.absent("billing.listInvoices", json!({field: "open"})), server.verdict_on(all_paid));
        assert_eq!([verdicts.0, verdicts.1], [verdict; 2], "{parameter} {headers} {body}");
    }
}

/// A server whose tools answer with the file `answer`.
const CANNED: &str = r#"while read -r line; do
    id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
    case $line in
        *tools/call*) said=$(sed "s/CONNECTION/$CONN/" answer) ;;
        *) said='"result":{"tools":[{"name":"t","inputSchema":{"properties":{"q":{}}}},{"name":"paged","inputSchema":{"properties":{"cursor":{}}}},{"name":"w"}]}' ;;
    esac
    [ -z "$id" ] || echo "{\"id\":$id,$said}"
done"#;

#[test]
fn a_mounted_tool_s_reply_is_read_as_an_api_s_is() {
    let mut scratch = Scratch::new();
    scratch.env.push(("PLAIN", "plain-value 777777".into()));
    scratch.env.push(("BOSS", "admin-7777-admin".into()));
    scratch.write("canned", CANNED);
    scratch.write(
        "state-rag.toml",
        "journal = '${JOURNAL}'\nhttp.admin_token = '${BOSS}'\n[mcp.m]\ncommand = ['sh', 'canned']\nenv.CONN = '${PLAIN}'\nreads = ['t', 'paged']\nwrites = true\napproval = 'plan'
        [action.show]\ncommand = ['printenv', 'PLAIN']\napproval = 'plan'",
    );
    let mut server = scratch.serve(&["--config", "state-rag.toml", "--allow-actions"]);
    let answer = |result: Json| scratch.write("answer", format!(r#""result":{result}"#));
    answer(json!({"content": [{"text": r#"[{"a": "CONNECTION", "b": 1}]"#}]}));
    assert_eq!(server.records("m.t"), json!([{"a": "***", "b": 1}]));
    assert_eq!(["m.t", "m.paged"].map(|tool| server.absent(tool, json!({"b": 2}))), ["holds", "unknown"]);
    answer(json!({"content": [{"text": "Found one"}], "structuredContent": {"b": 1}}));
    assert_eq!(server.records("m.t"), json!([{"b": 1}]));
    answer(json!({"content": [{"text": "[]"}], "structuredContent": {"nextCursor": "a"}}));
    assert_eq!(server.absent("m.t", json!({"b": 2})), "unknown");
    answer(json!({"content": [{"text": "[]"}], "structuredContent": {"total_count": 9}}));
    assert_eq!(server.absent("m.t", json!({"b": 2})), "unknown");
    answer(json!({"content": [{"text": "admin-7777-admin"}]}));
    assert_eq!(server.records("m.t"), json!([{"text": "***"}]));
    answer(json!({"content": []}));
    assert_eq!(server.absent("m.t", json!({"text": {"$contains": "error"}})), "unknown");
    for (code, done) in [(-32603, Json::Null), (-32602, json!(false))] {
        scratch.write("answer", format!(r#""error":{{"code":{code},"message":"no"}}"#));
        assert_eq!(plan_and_run(&mut server, json!({"operation": "m.w"}))["done"], done);
    }
    assert_eq!(plan_and_run(&mut server, json!({"operation": "show"}))["result"]["output"], "***");
    let mut late = planned(&mut server, json!({"operation": "show"}));
    late["check"] = json!({"domain": "m.t", "count": 1});
    assert_has(server.error("act", late), &["not the plan's"]);
}

#[test]
fn neither_a_plan_nor_a_proposal_passes_to_another_tenant() {
    let web = Web::start(&[
        ("/v1/invoices/1", JSON, r#"{"paid": true}"#),
        ("POST /v1/invoices/1", "202 Accepted", ""),
    ]);
    let (mut scratch, config) = billing(&web, "writes = true\napproval = 'plan'");
    scratch.write("state-rag.toml", config.replace("headers = {", "headers = { X-Tenant = '${TENANT}',"));
    let [mut author, mut other, mut same] =
        [("a", "production"), ("b", "staging"), ("c", "production")].map(|(actor, tenant)| {
            scratch.env.push(("TENANT", tenant.into()));
            scratch.serve(&["--config", "state-rag.toml", "--allow-actions", "--actor", actor])
        });
    let id = author.call("debate", json!({"move": "propose", "text": "Close it", "check": paid("1")}))["id"]
        .take();
    let accept = json!({"move": "accept", "id": id});
    assert_has(other.error("debate", accept.clone()), &["unknown", "proposed about"]);
    assert_eq!(same.call("debate", accept)["state"], "consensus");
    let call = planned(&mut author, json!({"operation": "billing.refund", "args": {"id": "1"}}));
    assert_has(other.error("act", call.clone()), &["another call"]);
    assert_eq!(same.call("act", call)["done"], true);
}

#[test]
fn a_page_of_text_proves_no_absence_either() {
    for (headers, verdict) in
        [("", "holds"), ("\r\nX-Total-Pages: 9", "unknown"), ("\r\nX-Total-Count: 50", "unknown")]
    {
        let web = Web::start(&[("/v1/invoices/1", &format!("200 OK{headers}"), "status\npaid")]);
        let (scratch, config) = billing(&web, "");
        let mut claim = invoice("1");
        (claim["filter"], claim["count"]) = (json!({"text": {"$contains": "open"}}), json!(0));
        assert_eq!(scratch.instance(&config).verdict_on(claim), verdict, "{headers}");
    }
}
