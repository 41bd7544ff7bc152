//! Commands as sources, here and through a real OpenSSH server.

use crate::support::*;

const ODD_ARGUMENTS: &str =
    r#"command = ['printf', '%s\n', 'a b', "it's", '$(touch ran)', '; touch ran', '*']"#;

fn odd_lines() -> Json {
    ["a b", "it's", "$(touch ran)", "; touch ran", "*"]
        .map(|line| json!({"line": line}))
        .into_iter()
        .collect()
}

#[test]
fn arguments_stay_text_and_an_exit_status_can_be_the_observation() {
    let scratch = Scratch::new();
    let mut server = scratch.instance(&format!(
        "[domain.odd]\n{ODD_ARGUMENTS}\nformat = 'lines'
         [domain.check]\ncommand = ['sh', '-c', 'echo out; echo --token=hunter2 >&2; exit 3']\nformat = 'exit'
         [domain.none]\ncommand = ['grep', 'x', '/dev/null']\nformat = 'lines'\nok_exit = [1]"
    ));
    assert_eq!(server.records("odd"), odd_lines());
    assert_eq!(server.records("check"), json!([{"ok": false, "exit_code": 3, "output": "out\n--token=***"}]));
    assert_eq!(server.verdict_on(json!({"domain": "none", "count": 0, "live": true})), "holds");
}

#[test]
fn a_command_that_fails_is_unknown_and_the_others_are_reported() {
    let scratch = Scratch::new();
    let digest = scratch
        .instance(
            "[domain.absent]\ncommand = ['no-such-program']\nformat = 'exit'
             [domain.fails]\ncommand = ['sh', '-c', 'echo []; echo daemon is down >&2; exit 3']
             [domain.silent]\ncommand = ['true']
             [domain.broken]\ncommand = ['echo', '{\"a\":1} {']
             [domain.killed]\ncommand = ['sh', '-c', 'kill -9 $$']\nformat = 'exit'
             [domain.floods]\ncommand = ['yes']\nformat = 'lines'\ntimeout = 0.1
             [domain.fine]\ncommand = ['echo', '[1]']",
        )
        .digest();
    assert_has(
        &digest,
        &[
            "not installed",
            "exit 3: daemon is down",
            "it is empty",
            "EOF while",
            "signal: 9",
            "yes: timed out",
            "# fine (1)",
        ],
    );
    assert_eq!(digest.matches("(unknown)").count(), 6);
}

#[test]
fn sources_are_read_side_by_side() {
    // Each can finish only while the other is running.
    let side = |own: &str, other: &str| {
        format!(
            "[domain.{own}]\ncommand = ['sh', '-c', 'touch {own}; until [ -e {other} ]; do sleep 0.05; done; echo [1]']\n"
        )
    };
    let scratch = Scratch::new();
    assert_has(scratch.instance(&(side("a", "b") + &side("b", "a"))).digest(), &["# a (1)", "# b (1)"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_time_out_a_cancellation_or_a_signal_leaves_no_process_behind() {
    for ending in ["time-out", "cancellation", "signal"] {
        let scratch = Scratch::new();
        let timeout = if ending == "time-out" { 1 } else { 600 };
        let mut server = scratch.instance(&format!(
            "[domain.d]\ncommand = ['sh', '-c', 'sleep 600 & echo $! > next; mv next pid; wait']\ntimeout = {timeout}"
        ));
        server.send(call_line(5, "query", json!({"domain": "d"})));
        eventually(|| scratch.path("pid").exists());
        match ending {
            "time-out" => assert_has(server.receive(), &["timed out after 1 s"]),
            "cancellation" => {
                server.send(json!({"method": "notifications/cancelled", "params": {"requestId": 5}}))
            }
            _ => _ = scratch.shell(&format!("kill {}", server.process.id())),
        }
        let status = format!("/proc/{}/status", read(scratch.path("pid")).trim());
        eventually(|| std::fs::read_to_string(&status).map_or(true, |status| status.contains("zombie")));
    }
}

#[test]
fn ssh_quotes_each_argument_and_its_own_failure_is_unknown() {
    let Some(config) = setting("STATE_RAG_TEST_SSH_CONFIG", "OpenSSH") else { return };
    let mut scratch = Scratch::new();
    let real = scratch.shell("command -v ssh");
    scratch.stand_in("ssh", &format!("exec {real} -F {config} \"$@\""));
    let mut server = scratch.instance(&format!(
        "[domain.odd]\n{ODD_ARGUMENTS}\nformat = 'lines'\nssh = 'server'
         [domain.remote]\ncommand = ['sh', '-c', 'test -z \"$SSH_CONNECTION\"']\nformat = 'exit'\nssh = 'server'
         [domain.absent]\ncommand = ['no-such-program']\nformat = 'exit'\nssh = 'server'
         [domain.refused]\ncommand = ['true']\nformat = 'exit'\nssh = 'stranger'"
    ));
    assert_eq!(server.records("odd"), odd_lines());
    assert_eq!(server.verdict("remote", Json::Null, json!({"exit_code": 1})), "holds");
    assert_eq!(server.verdict("absent", Json::Null, json!({"ok": false})), "unknown");
    assert_has(server.error("query", json!({"domain": "refused"})), &["exit 255", "Permission denied"]);
}
