//! Runs what the documents show.

use std::path::Path;

use regex::Regex;

use crate::support::*;

/// The fenced blocks of one language.
pub fn blocks(document: &str, language: &str) -> Vec<String> {
    let fence = Regex::new(&format!(r"(?ms)^```{language}\n(.*?)^```$")).unwrap();
    fence.captures_iter(&read(project(document))).map(|found| found[1].to_owned()).collect()
}

fn timeless(text: &str) -> String {
    Regex::new(r"\d{4}-\d\d-\d\dT[\d:]+Z|\d+[smhd] ago")
        .unwrap()
        .replace_all(text.trim(), "TIME")
        .into_owned()
}

#[test]
fn each_command_prints_what_is_shown() {
    let mut scratch = Scratch::new();
    scratch.copy_in(&project("corpus"), "corpus");
    let folder = Path::new(BINARY).parent().unwrap().display();
    scratch.env.push(("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap())));
    // A block whose first line is a comment with a file's name is that file.
    let file = Regex::new(r"(?ms)^```\w+\n# (\S+)\n(.*?)^```$").unwrap();
    for page in ["docs/instance-file.md", "docs/search.md", "docs/operations.md"] {
        file.captures_iter(&read(project(page))).for_each(|found| scratch.write(&found[1], &found[2]));
    }
    let mut ran = 0;
    for block in [
        "README.md",
        "docs/command-line.md",
        "docs/tools.md",
        "docs/instance-file.md",
        "METHODOLOGY.md",
        "docs/journal.md",
        "docs/search.md",
        "docs/operations.md",
    ]
    .iter()
    .flat_map(|page| blocks(page, "console"))
    {
        for example in format!("\n{block}").split("\n$ ").skip(1) {
            let (command, shown) = example.split_once('\n').unwrap_or((example, ""));
            // Cargo has built the same program for this test.
            let command = command.replace("cargo run -q --", "state-rag-mcp");
            let done = finish(scratch.command("sh").args(["-c", &command]), b"");
            assert_eq!(timeless(&(done.out + &done.err)), timeless(shown), "{command}");
            ran += 1;
        }
    }
    assert!(ran >= 20);
}

#[test]
fn every_call_in_a_skill_or_an_agent_gives_what_it_shows() {
    let scratch = Scratch::new();
    let mut server = scratch.serve(&["--microstack", DEMO]);
    let pages = [files(&project("skills")), files(&project("agents"))].concat();
    assert_eq!(pages.len(), 11);
    for page in pages {
        let name =
            if page.ends_with("SKILL.md") { page.parent().unwrap().file_name() } else { page.file_stem() };
        assert!(read(&page).starts_with(&format!("---\nname: {}\ndescription: ", name.unwrap().display())));
        let (page, text) = (page.to_str().unwrap(), read(&page));
        let calls = blocks(page, "call").concat();
        assert!(!calls.is_empty(), "{page}");
        for pair in calls.lines().collect::<Vec<_>>().chunks(2) {
            let (tool, arguments) = pair[0].strip_prefix("state_").unwrap().split_once(' ').unwrap();
            assert_has(
                server.text(tool, arguments.parse().unwrap()),
                &[pair[1].strip_prefix("=> ").unwrap()],
            );
            // An agent may show only the tools that it has.
            assert!(!text.contains("\ntools: ") || text.contains(&format!("mcp__state-rag__state_{tool}")));
        }
        for report in blocks(page, "json") {
            assert_eq!(server.verdict_on(report.parse().unwrap()), "holds");
        }
    }
}

#[test]
fn the_plugin_has_the_crate_s_version() {
    let plugin: Json = read(project(".claude-plugin/plugin.json")).parse().unwrap();
    assert_eq!(plugin["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_readme_s_client_entry_starts_a_server() {
    let entry: Json = blocks("README.md", "json")[0].parse().unwrap();
    let entry = &entry["mcpServers"]["state-rag"];
    assert_eq!(entry["command"], "state-rag-mcp");
    let scratch = crate::git::repository("");
    scratch.database("repo/ops.db", "create table deploys (id)");
    let local = |argument: &Json| argument.as_str().unwrap().replace("/path/to/project", "repo");
    let arguments: Vec<String> = entry["args"].as_array().unwrap().iter().map(local).collect();
    assert_has(
        Server::start(scratch.command(BINARY).args(arguments)).digest(),
        &["# deploys (0)", "# git_head"],
    );
}

#[test]
fn ci_runs_the_readme_s_test_command_and_every_link_leads_somewhere() {
    for file in ["README.md", ".ci/run"] {
        assert_has(read(project(file)), &["cargo test --locked"]);
    }
    let link = Regex::new(r"\]\(([^)#:]+)[)#]").unwrap();
    for page in files(&project("docs"))
        .into_iter()
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
        .chain(["README.md", "INTERFACE.md", "METHODOLOGY.md"].map(project))
    {
        for found in link.captures_iter(&read(&page)) {
            assert!(page.with_file_name(&found[1]).exists(), "{}: {}", page.display(), &found[1]);
        }
    }
}
