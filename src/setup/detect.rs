//! What a project folder holds that could be a source.

use std::collections::VecDeque;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::format::yaml;
use crate::provider::file::{read_text, relative, short_name};
use crate::state::Value;

const DEEPEST: usize = 5;
/// Keeps a run in a home folder short.
const MOST_ENTRIES: usize = 50_000;
/// Other people's files, build output, and samples that describe no real system.
const PASSED_OVER: [&str; 15] = [
    "node_modules",
    "target",
    "vendor",
    "venv",
    "build",
    "dist",
    "__pycache__",
    "site-packages",
    "test",
    "tests",
    "testdata",
    "fixtures",
    "examples",
    "backup",
    "backups",
];
const COMPOSE_FILES: [&str; 4] = ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
const ENV_EXAMPLES: [&str; 4] = [".env.example", ".env.sample", ".env.template", ".env.dist"];

/// Paths are relative to the folder, with `/`.
#[derive(Debug, Default)]
pub(super) struct Found {
    pub git: bool,
    pub compose: Option<&'static str>,
    pub env_example: Option<&'static str>,
    pub databases: Vec<String>,
    pub manifests: Vec<String>,
    pub terraform: Vec<String>,
    /// With the reason.
    pub passed_over: Vec<(String, &'static str)>,
}

pub(super) fn look(folder: &Path) -> Found {
    let first_of = |names: [&'static str; 4]| names.into_iter().find(|name| folder.join(name).is_file());
    let mut found = Found {
        git: folder.ancestors().any(|above| above.join(".git").exists()),
        compose: first_of(COMPOSE_FILES),
        env_example: first_of(ENV_EXAMPLES),
        ..Found::default()
    };
    for path in files(folder) {
        let name = relative(folder, &path).replace(std::path::MAIN_SEPARATOR, "/");
        let is_compose =
            ["compose", "docker-compose"].contains(&short_name(&path).split('.').next().unwrap_or_default());
        let list = match path.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
            "tfstate" => &mut found.terraform,
            "yaml" | "yml"
                if is_compose && Some(name.as_str()) != found.compose && !name.contains(".override.") =>
            {
                found.passed_over.push((name, "only this folder's default Compose project is read"));
                continue;
            }
            "yaml" | "yml" if is_manifest(&path) && documents(&path).is_none() => {
                found.passed_over.push((name, "it is not valid YAML"));
                continue;
            }
            "yaml" | "yml" if is_manifest(&path) => &mut found.manifests,
            "db" | "db3" | "sqlite" | "sqlite3" if start(&path, 16) == b"SQLite format 3\0" => {
                &mut found.databases
            }
            _ => continue,
        };
        list.push(name);
    }
    found
}

/// Nearest first. Links and hidden folders are not followed.
fn files(folder: &Path) -> Vec<PathBuf> {
    let (mut files, mut queue, mut seen) = (Vec::new(), VecDeque::from([(folder.to_owned(), 0)]), 0);
    while let Some((folder, depth)) = queue.pop_front().filter(|_| seen < MOST_ENTRIES) {
        let mut entries: Vec<_> = std::fs::read_dir(folder).into_iter().flatten().flatten().collect();
        entries.sort_by_key(std::fs::DirEntry::file_name);
        seen += entries.len();
        for (entry, kind) in entries.iter().filter_map(|entry| Some((entry.path(), entry.file_type().ok()?)))
        {
            let name = short_name(&entry);
            if kind.is_file() {
                files.push(entry);
            } else if kind.is_dir()
                && depth < DEEPEST
                && !name.starts_with('.')
                && !PASSED_OVER.contains(&name.as_str())
            {
                queue.push_back((entry, depth + 1));
            }
        }
    }
    files
}

pub(super) fn documents(path: &Path) -> Option<Vec<Value>> {
    yaml::parse(&read_text(path).ok()?.0).ok()
}

fn start(path: &Path, bytes: u64) -> Vec<u8> {
    let mut start = Vec::new();
    _ = std::fs::File::open(path).and_then(|file| file.take(bytes).read_to_end(&mut start));
    start
}

/// A plain Kubernetes object: no Helm template, and no Kustomize file.
fn is_manifest(path: &Path) -> bool {
    let text = String::from_utf8_lossy(&start(path, 1 << 20)).into_owned();
    let has = |key: &str| text.trim_start_matches('\u{feff}').lines().any(|line| line.starts_with(key));
    let is_template = text.contains("{{") && path.ancestors().any(|above| above.join("Chart.yaml").exists());
    has("apiVersion:")
        && has("kind:")
        && has("metadata:")
        && !text.contains("kustomize.config.k8s.io")
        && !is_template
}
