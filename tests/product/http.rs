use crate::support::*;

#[test]
fn pages_are_followed_and_headers_stay_with_their_origin() {
    let other = Web::start(&[("/c", "200 OK", r#"{"items": [3], "more": null}"#)]);
    let first = Web::start(&[
        ("/old", "301 Moved\r\nLocation: /a", ""),
        ("/a", "200 OK\r\nLink: </z>; rel=\"last\", <b?p=1,2>; rel=\"next\"", r#"{"items": [1]}"#),
        ("/b?p=1,2", "200 OK", &json!({"items": [2], "more": format!("{}/c", other.url)}).to_string()),
        ("/away", &format!("302 Found\r\nLocation: {}/c", other.url), ""),
    ]);
    let mut scratch = Scratch::new();
    scratch.env.push(("KEY", "s3cret".into()));
    let domain = |name: &str| {
        format!(
            "[domain.{name}]\nhttp = '${{BASE:-{}}}/{name}'\nselect = '$.items'\nnext = '$.more'\nheaders = {{ X-Key = '${{KEY}}' }}\n",
            first.url
        )
    };
    let mut server = scratch.instance(&(domain("old") + &domain("away")));
    assert_eq!(server.records("old"), json!([{"value": 1}, {"value": 2}, {"value": 3}]));
    assert_eq!(server.records("away"), json!([{"value": 3}]));
    assert!(first.asked.lock().unwrap().iter().all(|head| head.contains("x-key: s3cret")));
    assert!(!other.asked.lock().unwrap().concat().contains("s3cret"));
}

#[test]
fn a_page_that_fails_loops_or_hangs_fails_the_whole_read() {
    let web = Web::start(&[
        ("/half", "200 OK\r\nLink: </error>; rel=next", "[1]"),
        ("/error", "500 Oops", "[]"),
        ("/loop", "200 OK\r\nLink: </loop>; rel=next", "[1]"),
        ("/spin", "302 Found\r\nLocation: /spin", ""),
        ("/file", "302 Found\r\nLocation: file:///nothing", ""),
        ("/html", "200 OK", "<html>Sign in</html>"),
    ]);
    let mut scratch = Scratch::new();
    scratch.env.push(("KEY", "s3cret".into()));
    for (path, cause) in [
        ("half", "page 2: HTTP 500"),
        ("loop", "links back"),
        ("spin", "redirects"),
        ("file", "from http to file"),
        ("html", "line 1, column 1"),
        ("${KEY}", "timed out"),
        ("${UNSET}", "`UNSET` is not set"),
    ] {
        let error = scratch
            .instance(&format!("[domain.d]\nhttp = '{}/{path}'\ntimeout = 1", web.url))
            .error("query", json!({"domain": "d"}));
        assert_has(&error, &["upstream", cause]);
        assert!(!error.to_string().contains("s3cret"));
    }
}

#[test]
fn an_endpoint_is_down_only_when_it_is_seen_to_be() {
    let web = Web::start(&[
        ("/ok", "200 OK", r#"{"version": "2.3.1"}"#),
        ("/sick", "503 No", "busy\n"),
        ("/moved", "302 Found\r\nLocation: /ok", ""),
    ]);
    let (url, closed) = (&web.url, free_port());
    let scratch = Scratch::new();
    let records = scratch
        .instance(&format!(
            "[domain.health]\nprobe = 'endpoints'\ntimeout = 2\n[domain.health.urls]
             ok = '{url}/ok'\nsick = '{url}/sick'\nmoved = '{url}/moved'\nrefused = 'http://127.0.0.1:{closed}/'\nhangs = '{url}/hangs'"
        ))
        .records("health");
    assert_eq!(records[0], json!({"name": "ok", "up": true, "status": 200, "body": {"version": "2.3.1"}}));
    assert_eq!(records[1], json!({"name": "sick", "up": false, "status": 503, "body": "busy"}));
    assert_eq!(
        [&records[2]["up"], &records[3]["up"], &records[4]["up"]],
        [&json!(false), &json!(false), &json!("(unknown: timed out)")]
    );
}

#[test]
fn https_checks_the_certificate() {
    let Some(folder) = setting("STATE_RAG_TEST_CERTIFICATES", "HTTPS") else { return };
    let (mut scratch, port) = (Scratch::new(), free_port());
    let arguments = format!(
        "s_server -quiet -www -accept 127.0.0.1:{port} -cert {folder}/pg/server.pem -key {folder}/pg/server.key"
    );
    let _server = Daemon::start(scratch.command("openssl").args(arguments.split(' ')));
    eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    let config = format!(
        "[domain.d]\nprobe = 'endpoints'\nurls = {{ named = 'https://localhost:{port}/', bare = 'https://127.0.0.1:{port}/' }}"
    );
    let verdict = |scratch: &Scratch, name: &str| {
        scratch.instance(&config).verdict("d", json!({"name": name}), json!({"up": true}))
    };
    assert_eq!(verdict(&scratch, "named"), "unknown");
    scratch.env.push(("SSL_CERT_FILE", format!("{folder}/ca.pem")));
    assert_eq!([verdict(&scratch, "named"), verdict(&scratch, "bare")], ["holds", "unknown"]);
}

#[test]
fn a_page_that_was_not_followed_proves_no_absence() {
    let web = Web::start(&[
        ("/token", "200 OK", r#"{"items": [1], "nextPageToken": "a"}"#),
        ("/total", "200 OK", r#"{"items": [1], "total": 2}"#),
        ("/first", "200 OK\r\nLink: </total>; rel=next", r#"{"items": [0], "total": 2}"#),
        ("/stats", "200 OK", r#"{"total_count": 99}"#),
    ]);
    let scratch = Scratch::new();
    let domain = |path: &str, more: &str| {
        scratch.instance(&format!("[domain.d]\nhttp = '{}/{path}'\n{more}", web.url))
    };
    for (path, verdict) in [("token", "unknown"), ("total", "unknown"), ("first", "holds")] {
        assert_eq!(domain(path, "select = '$.items'").absent("d", json!({"value": 2})), verdict, "{path}");
        assert_eq!(domain(path, "").absent("d", json!({"items": {"$contains": 2}})), verdict, "{path}");
    }
    for more in ["", "select = '$.total_count'"] {
        assert_eq!(domain("stats", more).verdict_on(json!({"domain": "d", "count": 1})), "holds");
    }
}
