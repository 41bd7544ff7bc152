//! `init`, `doctor`, `watch`, `demo`, `schema` and `completions`.

use crate::support::*;

#[test]
fn init_writes_a_file_that_works_and_reports_no_false_drift() {
    let mut scratch = Scratch::new();
    scratch.stand_in("docker", "echo 'Cannot connect to the Docker daemon' >&2; exit 1");
    scratch.shell("git init -q; mkdir -p 'my data' node_modules; echo text > notes.db");
    for name in ["my data/it's.db", "node_modules/other.db"] {
        scratch.database(name, "create table services (id); create table env (id)");
    }
    scratch.write(
        "compose.yaml",
        "services:\n  web: {image: nginx, depends_on: {seed: {condition: service_completed_successfully}}}",
    );
    scratch.write("k8s/kustomization.yaml", "resources: [web.yaml]");
    scratch.write(".env.example", "PORT=80\n# DEBUG=1\n");
    scratch.write(".env", "PORT=81\nDEBUG=hunter2\n");
    scratch.write("k8s/web.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: front}");
    scratch.write("chart/Chart.yaml", "apiVersion: v2\nname: c");
    scratch.write("chart/templates/a.yaml", "apiVersion: v1\nkind: Service\nmetadata:\n  name: {{ .Name }}");
    scratch.write("infra/terraform.tfstate", json!({"version": 4, "resources": []}));
    scratch.write("old/broken.tfstate.backup", "{");

    let done = scratch.run("init");
    assert_has(
        &done.out,
        &["git repository", "it's.db", "without its containers (", "Cannot connect", "state-rag-mcp install"],
    );
    assert!(!done.out.contains("other.db") && !done.out.contains("notes.db"));
    assert_has(read(scratch.path("state-rag.toml")), &[r#"file = "k8s/*.yaml""#]);
    assert_eq!((scratch.run("doctor").code, scratch.run("reconcile").code), (0, 0));
    let digest = scratch.run("onboard").out;
    assert_has(
        &digest,
        &["# services (0)", "nginx", "front", "# terraform_infra (0)", "DEBUG", "# git_head"],
    );
    assert!(!digest.contains("hunter2") && !digest.contains("unknown"));

    scratch.write("state-rag.toml", "# mine\n");
    assert_eq!((scratch.run("init").code, read(scratch.path("state-rag.toml"))), (2, "# mine\n".into()));
    let config = json!({"services": {"web": {"build": "."}}});
    scratch.stand_in("docker", &format!("if [ \"$2\" = config ]; then echo '{config}'; fi"));
    assert_has(scratch.run("init --force").out, &["checked against its containers"]);
    assert_has(scratch.run("reconcile").out, &["drift: 1 declared_but_missing, "]);
    assert_has(read(scratch.path("state-rag.toml")), &[r#"nin = ["seed"]"#]);
    assert!(
        scratch.path(".state-rag/journal.db").exists()
            && !scratch.shell("git status --porcelain -uall").contains(".state-rag/")
    );
}

#[test]
fn what_init_leaves_in_comments_works_once_it_is_uncommented() {
    let is_setting = regex::Regex::new(r"(?m)^# (\[|\w+ = )").unwrap();
    for (name, content) in [
        ("k.yml", "apiVersion: v1\nkind: Service\nmetadata: {name: a}"),
        (".env.sample", "A=1"),
        ("other", ""),
    ] {
        let mut scratch = Scratch::new();
        scratch.stand_in("kubectl", r#"echo '{"kind": "List", "items": []}'"#);
        scratch.write(name, content);
        assert_eq!((scratch.run("init").code, scratch.run("doctor").code), (0, 0), "{name}");
        scratch.write("state-rag.toml", is_setting.replace_all(&read(scratch.path("state-rag.toml")), "$1"));
        scratch.write(".env", "A=2");
        assert_has(scratch.run("doctor").out, &["of 1 declared keys paired"]);
    }
}

#[test]
fn doctor_gives_each_problem_its_fix() {
    let mut scratch = Scratch::new();
    scratch.stand_in("lister", r#"echo '[{"name": "API"}]'"#);
    let sound = "[domain.want]\nrecords = [{ name = 'api' }]\n[domain.have]\ncommand = ['lister']\nfields = { name = 'name', v = 'vresion' }
        [reconcile.apps]\ndeclared = 'want'\nobserved = 'have'\nkey = 'name'\n";
    scratch.write("state-rag.toml", sound);
    let done = scratch.run("doctor");
    assert_eq!(done.code, 0);
    let program = scratch.path("bin/lister").display().to_string();
    assert_has(
        done.out,
        &[
            &program,
            "tokens",
            "0 of 1 declared keys paired",
            "none of its 1",
            "desktop client's PATH",
            "no record has `v`",
        ],
    );
    scratch.write(
        "state-rag.toml",
        format!("{sound}[domain.gone]\nfile = 'gone.json'\n[domain.tool]\ncommand = ['no-such-program']"),
    );
    let done = scratch.run("doctor");
    assert_eq!(done.code, 2);
    assert_has(
        done.out,
        &["no such file\n  fix: create the file", "fix: install the program", "2 problems."],
    );
    assert_has(
        scratch.run("doctor --json").out,
        &[r#""reconcilers":[{"name":"apps","declared":1,"paired":0}]"#],
    );
}

#[test]
fn watch_tells_what_appears_and_clears_and_an_outage_clears_nothing() {
    let scratch = Scratch::new();
    scratch.write("have.json", "[]");
    scratch.write("state-rag.toml", "[domain.want]\nrecords = [{ name = 'a' }]\n[domain.have]\nfile = 'have.json'\n[reconcile.r]\ndeclared = 'want'\nobserved = 'have'\nkey = 'name'");
    let mut watch = scratch.serve(&["watch", "--json", "--interval", "0.02"]);
    for (content, events) in
        [("[]", &["appeared"][..]), ("[", &["unknown"]), (r#"[{"name": "a"}]"#, &["readable", "cleared"])]
    {
        scratch.write("next.json", content);
        std::fs::rename(scratch.path("next.json"), scratch.path("have.json")).unwrap();
        for event in events.iter().chain(&["verdict"]) {
            assert_eq!(watch.receive()["event"], *event);
        }
    }
    assert_has(scratch.run("--state have.json watch").err, &["nothing to reconcile"]);
}

#[test]
fn the_binary_carries_the_whole_demo_and_overwrites_nothing() {
    let scratch = Scratch::new();
    assert_has(scratch.run("demo").out, &["orphan services debug-tunnel", "--microstack microstack verify"]);
    for file in files(&project("corpus/microstack/raw")) {
        assert_eq!(read(scratch.path("microstack").join(file.strip_prefix(DEMO).unwrap())), read(&file));
    }
    scratch.write("microstack/raw/deploy.log", "");
    assert_eq!(
        (scratch.run("demo").code, read(scratch.path("microstack/raw/deploy.log"))),
        (0, String::new())
    );
    assert_has(scratch.run("demo .").err, &["other files"]);
}

#[test]
fn the_schema_has_the_keys_of_the_file_and_completions_have_the_commands() {
    let scratch = Scratch::new();
    let schema: Json = scratch.run("schema").out.parse().unwrap();
    let domain = &schema["definitions"]["DomainSpec"];
    assert_eq!(domain["additionalProperties"], false);
    let manual = read(project("docs/instance-file.md"));
    for (key, property) in domain["properties"].as_object().unwrap() {
        assert!(property["description"].is_string() && manual.contains(&format!("`{key}")), "{key}");
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has(scratch.run(&format!("completions {shell}")).out, &["reconcile", "baseline"]);
    }
}
