#![cfg(target_os = "linux")]

use std::os::unix::fs::PermissionsExt;

use crate::support::*;

/// A project in `my work`, under a scratch home.
fn project_with_instance_file() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("my work/state-rag.toml", "[domain.apps]\nrecords = [{ name = 'api' }]");
    scratch
}

fn run(scratch: &Scratch, arguments: &str) -> Done {
    finish(scratch.command(BINARY).current_dir(scratch.path("my work")).args(arguments.split(' ')), b"")
}

fn settings(scratch: &Scratch, name: &str) -> Json {
    let text = read(scratch.path(name));
    if name.ends_with(".toml") { toml::from_str(&text).unwrap() } else { text.parse().unwrap() }
}

#[test]
fn each_client_gets_an_entry_that_starts_the_server_and_can_lose_it_again() {
    for (client, scope, file, servers) in [
        ("claude-code", "project", "my work/.mcp.json", "mcpServers"),
        ("claude-code", "global", ".claude.json", "mcpServers"),
        ("claude-desktop", "global", ".config/Claude/claude_desktop_config.json", "mcpServers"),
        ("opencode", "project", "my work/opencode.json", "mcp"),
        ("opencode", "global", ".config/opencode/opencode.json", "mcp"),
        ("cursor", "global", ".cursor/mcp.json", "mcpServers"),
        ("vscode", "project", "my work/.vscode/mcp.json", "servers"),
        ("cline", "global", ".cline/data/settings/cline_mcp_settings.json", "mcpServers"),
        ("windsurf", "global", ".codeium/windsurf/mcp_config.json", "mcpServers"),
        ("codex", "global", ".codex/config.toml", "mcp_servers"),
        ("gemini", "project", "my work/.gemini/settings.json", "mcpServers"),
    ] {
        let (scratch, target) =
            (project_with_instance_file(), format!("--agent {client} --scope {scope} --name mine"));
        assert_has(run(&scratch, &format!("install {target} --dry-run")).out, &["would be written"]);
        assert!(!scratch.path(file).exists());
        assert_eq!(run(&scratch, &format!("install {target}")).code, 0);
        let entry = settings(&scratch, file)[servers]["mine"].take();
        let words = |value: &Json| {
            value
                .as_array()
                .cloned()
                .unwrap_or_else(|| Vec::from_iter(value.is_string().then(|| value.clone())))
        };
        let words: Vec<String> = [words(&entry["command"]), words(&entry["args"])]
            .concat()
            .iter()
            .map(|w| w.as_str().unwrap().into())
            .collect();
        assert_has(Server::start(scratch.command(&words[0]).args(&words[1..])).digest(), &["# apps (1)"]);
        assert_has(run(&scratch, &format!("install {target}")).out, &["up to date"]);
        assert_has(run(&scratch, &format!("install --list {target}")).out.replace(' ', ""), &["yesyes"]);
        assert_has(
            run(&scratch, &format!("uninstall --scope {scope} --name mine")).out,
            &[client, "removed"],
        );
        assert!(settings(&scratch, file)[servers].get("mine").is_none());
    }
}

#[test]
fn other_entries_comments_modes_and_links_are_kept() {
    let scratch = project_with_instance_file();
    let json =
        "\u{feff}{\r\n\t// keep me\r\n\t\"servers\": {\r\n\t\t\"other\": { \"n\": 1.10 },\r\n\t},\r\n}\r\n";
    let toml =
        "# keep me\nmodel = 'x'\n\n[mcp_servers.state-rag]\ncommand = \"old\" # mine\ntool_timeout_sec = 9\n";
    scratch.write("dotfiles/mcp.json", json);
    scratch.write("my work/.codex/config.toml", toml);
    scratch.shell("chmod 600 dotfiles/mcp.json; mkdir 'my work/.vscode'; ln -s ../../dotfiles/mcp.json 'my work/.vscode/mcp.json'");
    assert_eq!(run(&scratch, "install --agent vscode,codex --git . --timeout 3").code, 0);
    assert_has(
        read(scratch.path("dotfiles/mcp.json")),
        &["\u{feff}{\r\n\t// keep me", "1.10", "\r\n\t\t\"state-rag\": {"],
    );
    assert_eq!(scratch.path("dotfiles/mcp.json").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(
        read(scratch.path("my work/.codex/config.toml")),
        &["# keep me", "# mine", "tool_timeout_sec = 9"],
    );
    let arguments = &settings(&scratch, "my work/.codex/config.toml")["mcp_servers"]["state-rag"]["args"];
    assert_eq!(*arguments, json!(["--git", scratch.path("my work"), "--timeout", "3"]));
    run(&scratch, "uninstall");
    assert_eq!(read(scratch.path("dotfiles/mcp.json")), json);
}

#[test]
fn a_file_that_cannot_be_understood_is_left_untouched() {
    for broken in [
        r#"{"mcpServers": {"#,
        r#"{"a": 1 "b": 2}"#,
        "[]",
        r#"{"mcpServers": []}"#,
        r#"{"mcpServers": {"state-rag": {"url": "x"}}}"#,
        r#"{"mcpServers": {}, "mcpServers": {}}"#,
    ] {
        let scratch = project_with_instance_file();
        scratch.write("my work/.cursor/mcp.json", broken);
        let done = run(&scratch, "install --agent cursor --agent claude-code");
        assert_eq!((done.code, read(scratch.path("my work/.cursor/mcp.json"))), (2, broken.into()));
        assert_has(done.err, &["was left as it is"]);
        assert!(scratch.path("my work/.mcp.json").exists());
    }
}

#[test]
fn it_finds_the_clients_that_are_there_and_refuses_a_server_that_cannot_start() {
    let mut scratch = project_with_instance_file();
    scratch.shell("mkdir -p .cursor .codeium/windsurf");
    scratch.stand_in("lister", "echo []");
    scratch.env.push(("PATH", scratch.path("bin").display().to_string()));
    scratch.write("my work/state-rag.toml", "[domain.apps]\ncommand = ['lister']");
    scratch
        .write("my work/.cursor/mcp.json", json!({"mcpServers": {"state-rag": {"env": {"PATH": "/mine"}}}}));
    assert_has(
        run(&scratch, "install").out,
        &["cursor    server  replaced", "windsurf  server  passed over"],
    );
    let path = &settings(&scratch, "my work/.cursor/mcp.json")["mcpServers"]["state-rag"]["env"]["PATH"];
    assert_has(path, &[&format!("/mine:{}:", scratch.path("bin").display()), "/usr/bin"]);
    for arguments in [
        "install --agent cline --scope project",
        "install --hook",
        "install --sqlite typo.db",
        "install --name a.b",
    ] {
        assert_eq!(run(&scratch, arguments).code, 2, "{arguments}");
    }
}

#[test]
fn the_hook_prints_the_digest_and_the_skills_come_and_go() {
    let scratch = project_with_instance_file();
    let own = json!({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo mine"}]}]}});
    scratch.write("my work/.claude/settings.json", &own);
    for _ in 0..2 {
        assert_eq!(run(&scratch, "install --agent claude-code --hook --skills --name shop").code, 0);
    }
    let groups = settings(&scratch, "my work/.claude/settings.json")["hooks"]["SessionStart"].take();
    assert_eq!(
        (groups.as_array().unwrap().len(), &groups[1]["matcher"]),
        (2, &json!("startup|resume|clear|compact"))
    );
    assert_has(
        scratch.shell(groups[1]["hooks"][0]["command"].as_str().unwrap()),
        &["# apps (1): name\n api"],
    );
    for file in ["skills", "agents"].into_iter().flat_map(|folder| files(&project(folder))) {
        let installed = scratch.path("my work/.claude").join(file.strip_prefix(project("")).unwrap());
        assert_eq!(read(installed), read(file).replace("mcp__state-rag__", "mcp__shop__"));
    }
    assert_has(run(&scratch, "uninstall --name typo").out, &["Nothing to remove"]);
    assert_has(run(&scratch, "install --agent claude-code --name shop --git .").out, &["replaced an entry"]);
    assert_has(read(scratch.path("my work/.claude/settings.json")), &["--git"]);
    scratch.write("my work/.claude/skills/onboard-first/SKILL.md", "edited");
    assert_has(run(&scratch, "uninstall --name shop").out, &["kept the files that differ"]);
    assert_eq!(settings(&scratch, "my work/.claude/settings.json"), own);
    assert_eq!(files(&scratch.path("my work/.claude")).len(), 2);
}
