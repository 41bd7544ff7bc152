//! `init`: an instance file for what is in the folder. Each part is tried before it is written.

use std::path::Path;

use super::detect::{self, Found};
use super::{bundle, write_atomically};
use crate::instance::{self, INSTANCE_FILE};
use crate::provider::side_by_side;
use crate::state::{Cancel, Error};

const MOST_DATABASES: usize = 5;

const HEADER: &str = "\
# What state-rag-mcp reads. Paths are relative to this file; `state-rag-mcp doctor` checks it.
# For completion in an editor, save the output of `state-rag-mcp schema` and name it in a first line `#:schema FILE`.
";

const STARTER: &str = r#"# What listens on this machine.
[domain.ports]
probe = "ports"

# To catch a service that is down, declare what should listen:
# [domain.wanted]
# records = [{ port = 8080 }]
#
# [reconcile.listeners]
# declared = "wanted"
# observed = "ports"
# key = "port"
# orphans = false
"#;

/// One thing that was found, and its share of the file.
#[derive(Clone, Default)]
struct Part {
    found: String,
    git: bool,
    sqlite: Option<String>,
    tables: String,
    digest: String,
}

/// Writes the file, and gives a line for each thing that was found.
pub(crate) fn run(folder: &Path, force: bool) -> Result<Vec<String>, Error> {
    let path = folder.join(INSTANCE_FILE);
    if !force && path.symlink_metadata().is_ok() {
        return Err(Error::bad_input(format_args!("{INSTANCE_FILE} exists already; --force replaces it")));
    }
    let tried =
        side_by_side(&candidates(&detect::look(folder), folder), |choices| first_that_works(choices, folder));
    let (mut parts, mut lines) = (Vec::new(), Vec::new());
    for (part, line) in tried {
        parts.extend(part);
        lines.push(line);
    }
    if parts.is_empty() {
        lines.push("nothing that can be read as it is, so the file starts with this machine's ports".into());
        parts.push(Part { tables: STARTER.into(), ..Part::default() });
    }
    write_atomically(&path, &compose(&parts)).map(|()| lines)
}

fn first_that_works(choices: &[Part], folder: &Path) -> (Option<Part>, String) {
    let mut first_problem = None;
    for part in choices {
        let system = instance::from_text(&compose(std::slice::from_ref(part)), folder);
        let problem = system.map_or_else(
            |error| Some(error.to_string()),
            |system| system.diagnose(&Cancel::default()).first_problem(),
        );
        match (problem, &first_problem) {
            (None, None) => return (Some(part.clone()), part.found.clone()),
            (None, Some(why)) => return (Some(part.clone()), format!("{} ({why})", part.found)),
            (problem, _) => first_problem = first_problem.or(problem),
        }
    }
    let found = choices.last().map_or("", |part| &part.found);
    (None, format!("{found}, left out: {}", first_problem.unwrap_or_default()))
}

fn compose(parts: &[Part]) -> String {
    let mut top = String::new();
    if parts.iter().any(|part| part.git) {
        top += "git = \".\"\n# reconcile_git = true  # count uncommitted work as drift\n";
    }
    let databases: Vec<String> = parts.iter().filter_map(|part| part.sqlite.clone()).collect();
    if !databases.is_empty() {
        top += &format!("sqlite = {}  # every table is a domain, read-only\n", strings(&databases));
    }
    let digest: String = parts.iter().map(|part| part.digest.as_str()).collect();
    let digest = if digest.is_empty() { digest } else { format!("[digest]\n{digest}") };
    let sections = [HEADER, &top]
        .into_iter()
        .chain(parts.iter().map(|part| part.tables.as_str()))
        .chain([digest.as_str()]);
    sections.filter(|section| !section.is_empty()).collect::<Vec<_>>().join("\n")
}

/// As TOML: one string, or a list.
fn strings(all: &[String]) -> String {
    let quoted: Vec<String> = all.iter().map(|text| toml::Value::from(text.as_str()).to_string()).collect();
    match &quoted[..] {
        [one] => one.clone(),
        _ if quoted.concat().len() < 60 => format!("[{}]", quoted.join(", ")),
        _ => format!("[\n  {},\n]", quoted.join(",\n  ")),
    }
}

/// For each thing that was found, the ways to read it, best first.
fn candidates(found: &Found, folder: &Path) -> Vec<Vec<Part>> {
    let mut all = Vec::new();
    all.extend(
        found.git.then(|| vec![Part { found: "a git repository".into(), git: true, ..Part::default() }]),
    );
    for path in found.databases.iter().take(MOST_DATABASES) {
        all.push(vec![Part {
            found: format!("a SQLite database, {path}"),
            sqlite: Some(path.clone()),
            ..Part::default()
        }]);
    }
    all.extend(found.compose.map(compose_project));
    all.extend((!found.manifests.is_empty()).then(|| vec![kubernetes(&found.manifests, folder)]));
    all.extend(found.env_example.map(|example| env(example, folder.join(".env").exists())));
    if !found.terraform.is_empty() {
        let tables = format!(
            "# The resources that Terraform has recorded.\n[domain.terraform]\nfile = {}\n",
            strings(&found.terraform)
        );
        all.push(vec![Part {
            found: format!("Terraform state, {}", found.terraform.join(", ")),
            tables,
            ..Part::default()
        }]);
    }
    all
}

fn compose_project(file: &str) -> Vec<Part> {
    // The example's first paragraph is about the example.
    let (_, body) = bundle::COMPOSE.split_once("\n\n").unwrap_or_default();
    let (tables, digest) = body.split_once("\n[digest]\n").unwrap_or_default();
    let live = Part {
        found: format!("{file}, checked against its containers"),
        tables: tables.into(),
        digest: digest.into(),
        ..Part::default()
    };
    let tables = format!(
        r#"# Only what is declared. Once Docker answers, `state-rag-mcp init --force` adds the containers.
[domain.compose_services]
file = "{file}"
select = "$.services.*"
fields = {{ name = "name", image = {{ from = "image", optional = true }} }}
"#
    );
    vec![live, Part { found: format!("{file}, without its containers"), tables, ..Part::default() }]
}

/// The cluster is left for the user to switch on: the current context may be another system altogether.
fn kubernetes(manifests: &[String], folder: &Path) -> Part {
    // A glob where it names only manifests, so that a new one is picked up.
    let pattern = |path: &String| {
        let (dir, extension) =
            (path.rsplit_once('/').map(|(dir, _)| dir), path.rsplit('.').next().unwrap_or_default());
        let glob = dir.filter(|dir| !dir.contains(['*', '?', '['])).map(|dir| format!("{dir}/*.{extension}"));
        let is_manifest =
            |file: &std::path::PathBuf| manifests.iter().any(|known| folder.join(known) == *file);
        let is_exact = |glob: &String| {
            crate::provider::file::matching(folder, glob).is_ok_and(|all| all.iter().all(is_manifest))
        };
        glob.filter(is_exact).unwrap_or_else(|| path.clone())
    };
    let patterns: indexmap::IndexSet<String> = manifests.iter().map(pattern).collect();
    let tables = format!(
        r#"[domain.manifests]
file = {}
key = ["kind", "metadata.name"]

# To check them against a cluster, name its context and uncomment this. Keep the two lists of kinds alike.
# where = {{ kind = {{ in = ["Deployment", "StatefulSet", "Service"] }} }}
#
# [domain.cluster]
# command = ["kubectl", "--context", "NAME", "get", "deployments,statefulsets,services", "-o", "json"]
#
# [reconcile.kubernetes]
# declared = "manifests"
# observed = "cluster"
# preset = "kubernetes"
"#,
        strings(&Vec::from_iter(patterns))
    );
    Part {
        found: format!("Kubernetes manifests ({}); the file shows how to add the cluster", manifests.len()),
        tables,
        digest: "manifests = { fields = [\"kind\", \"metadata.name\"], max = 40 }\n".into(),
        ..Part::default()
    }
}

fn env(example: &str, has_own: bool) -> Vec<Part> {
    let declared = format!("[domain.env_example]\nfile = \"{example}\"\n");
    let observed = r#"[domain.env]
file = ".env"
secret = ["value"]  # no value is ever shown

[reconcile.env_settings]
declared = "env_example"
observed = "env"
key = "name"
compare = []     # the values are meant to differ
orphans = false  # true also reports a setting that the example lacks
"#;
    let both = Part {
        found: format!("{example}, checked against .env"),
        tables: format!("{declared}\n{observed}"),
        digest: "env = { fields = [\"name\"], max = 40 }\nenv_example = { skip = true }\n".into(),
        ..Part::default()
    };
    let commented: String =
        observed.lines().map(|line| format!("{}\n", format!("# {line}").trim_end())).collect();
    let alone = Part {
        found: format!("{example}, without .env"),
        tables: format!("{declared}\n# Uncomment this once there is a .env.\n{commented}"),
        digest: "env_example = { fields = [\"name\"], max = 40 }\n".into(),
        ..Part::default()
    };
    if has_own { vec![both, alone] } else { vec![alone] }
}
