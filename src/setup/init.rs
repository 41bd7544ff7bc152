//! `init`: an instance file for what is in the folder. Each part is tried before it is written.

use std::path::Path;

use super::detect::{self, Found};
use super::{bundle, write_atomically};
use crate::instance::{self, INSTANCE_FILE};
use crate::provider::side_by_side;
use crate::state::{Cancel, Error, Json, Value, text};

const JOURNAL: &str = ".state-rag/journal.db";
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
    journal: bool,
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
    let found = detect::look(folder);
    let tried = side_by_side(&candidates(&found, folder), |choices| first_that_works(choices, folder));
    let (mut parts, mut lines) = (Vec::new(), Vec::new());
    for (part, line) in tried {
        parts.extend(part);
        lines.push(line);
    }
    lines.extend(
        found
            .databases
            .iter()
            .skip(MOST_DATABASES)
            .map(|path| format!("a SQLite database, {path}, left out: add it to `sqlite` if it matters")),
    );
    lines.extend(found.passed_over.iter().map(|(path, why)| format!("{path}, left out: {why}")));
    if parts.is_empty() {
        lines.push("nothing that can be read as it is, so the file starts with this machine's ports".into());
        parts.push(Part { tables: STARTER.into(), ..Part::default() });
    }
    parts.push(Part { journal: true, ..Part::default() });
    crate::journal::sqlite::make_folder(&folder.join(JOURNAL))?;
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
    if parts.iter().any(|part| part.journal) {
        top += &format!("journal = \"{JOURNAL}\"  # what agents remember; git ignores it\n");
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
    all.extend(found.compose.map(|file| compose_project(file, folder)));
    all.extend((!found.manifests.is_empty()).then(|| vec![kubernetes(&found.manifests, folder)]));
    all.extend(found.env_example.map(|example| env(example, folder.join(".env").exists())));
    // Workspaces share addresses, so each state is a domain of its own.
    let place = |path: &String| {
        text::words(path.trim_end_matches(".tfstate"))
            .into_iter()
            .filter(|word| !["terraform", "tfstate", "d"].contains(&word.as_str()))
            .collect::<Vec<_>>()
    };
    let names =
        found.terraform.iter().map(|path| [vec!["terraform".to_owned()], place(path)].concat().join("_"));
    for (name, path) in crate::format::table::unique(names).iter().zip(&found.terraform) {
        let tables = format!(
            "# The resources that Terraform has recorded.\n[domain.{name}]\nfile = {}\n",
            strings(std::slice::from_ref(path))
        );
        all.push(vec![Part { found: format!("Terraform state, {path}"), tables, ..Part::default() }]);
    }
    all
}

/// The services of a Compose file and its override that are meant to finish, and whether the first file says it all.
fn compose_jobs(file: &str, folder: &Path) -> (Vec<String>, bool) {
    let read = |name: &str| {
        detect::documents(&folder.join(name)).map(|all| all.first().map(Value::to_json).unwrap_or_default())
    };
    let stem = file.split('.').next().unwrap_or_default();
    let names = [file.to_owned(), format!("{stem}.override.yaml"), format!("{stem}.override.yml")];
    let files: Vec<Json> = names.iter().filter_map(|name| read(name)).collect();
    let mut jobs = indexmap::IndexSet::new();
    let mut is_whole = files.len() == 1 && files[0].get("include").is_none();
    for (name, service) in files.iter().filter_map(|file| file["services"].as_object()).flatten() {
        let awaited = service["depends_on"].as_object().into_iter().flatten();
        jobs.extend(
            awaited
                .filter(|(_, how)| how["condition"] == "service_completed_successfully")
                .map(|(job, _)| job.clone()),
        );
        jobs.extend((service["restart"] == "no").then(|| name.clone()));
        is_whole &= service.get("extends").is_none();
    }
    (Vec::from_iter(jobs), is_whole)
}

fn compose_project(file: &str, folder: &Path) -> Vec<Part> {
    let (jobs, is_whole) = compose_jobs(file, folder);
    // The example's first paragraph is about the example.
    let (_, body) = bundle::COMPOSE.split_once("\n\n").unwrap_or_default();
    let body = body.replace(r#"["migrate"]"#, &toml::Value::from(jobs).to_string());
    let (tables, digest) = body.split_once("\n[digest]\n").unwrap_or_default();
    let live = Part {
        found: format!("{file}, checked against its containers"),
        tables: tables.into(),
        digest: digest.into(),
        ..Part::default()
    };
    let declared = |source: &str| Part {
        found: format!("{file}, without its containers"),
        tables: format!(
            r#"# Only what is declared. Once Docker answers, `state-rag-mcp init --force` adds the containers.
[domain.compose_services]
{source}
select = "$.services.*"
fields = {{ name = "name", image = {{ from = "image", optional = true }} }}
"#
        ),
        ..Part::default()
    };
    // Only Compose can merge overrides and includes, and it needs no daemon for that.
    let resolved = declared(r#"command = ["docker", "compose", "config", "--format", "json"]"#);
    [live, resolved].into_iter().chain(is_whole.then(|| declared(&format!("file = \"{file}\"")))).collect()
}

/// The cluster is left for the user to switch on: the current context may be another system altogether.
fn kubernetes(manifests: &[String], folder: &Path) -> Part {
    // A glob where it names only manifests, so that a new one is picked up.
    let pattern = |path: &String| {
        let (dir, extension) =
            (path.rsplit_once('/').map(|(dir, _)| dir), path.rsplit('.').next().unwrap_or_default());
        let glob = dir.filter(|dir| !dir.contains(['*', '?', '['])).map(|dir| format!("{dir}/*.{extension}"));
        let is_manifest = |file: &std::path::PathBuf| {
            manifests.iter().any(|known| folder.join(known) == *file)
                || file.file_stem().is_some_and(|name| name == "kustomization")
        };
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
where = {{ kind = {{ exists = true, ne = "Kustomization" }} }}

# To check them against a cluster, name its context, list the kinds that the manifests have, and uncomment this.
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
declared = "domain.env_example"
observed = "domain.env"
key = "name"
compare = []     # the values are meant to differ
orphans = false  # true also reports a setting that the example lacks
"#;
    let both = Part {
        found: format!("{example}, checked against .env"),
        tables: format!("{declared}\n{observed}"),
        digest: "\"domain.env\" = { fields = [\"name\"], max = 40 }\nenv_example = { skip = true }\n".into(),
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
