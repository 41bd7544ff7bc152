//! Recall at 5 of `state_search`, on the public RestBench (TMDB) and ToolE sets.
//!
//! The ranking was tuned on the queries at even places, so those at odd places are the ones to report.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use crate::client::{BINARY, Client, command, parsed, run as run_command, settle, write};

const MODEL: &str = "[search]\nmodel = 'sentence-transformers/all-MiniLM-L6-v2'";

/// An OpenAPI document, and each query with the routes that answer it.
type Set = (Json, Vec<(String, HashSet<String>)>);

fn read(path: &Path) -> Json {
    parsed(&std::fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display())))
}

fn restbench(data: &Path) -> Set {
    let text = |value: &Json| value.as_str().unwrap_or_default().trim().to_owned();
    let query = |one: &Json| {
        (text(&one["query"]), one["solution"].as_array().into_iter().flatten().map(text).collect())
    };
    (
        read(&data.join("restbench/tmdb_oas.json")),
        read(&data.join("restbench/tmdb.json")).as_array().into_iter().flatten().map(query).collect(),
    )
}

/// Each tool becomes an operation with its name and description.
fn toole(data: &Path) -> Set {
    let path = |(name, about): (&String, &Json)| {
        (format!("/{name}"), json!({"get": {"operationId": name, "description": about}}))
    };
    let paths: Json =
        read(&data.join("toole/plugin_des.json")).as_object().into_iter().flatten().map(path).collect();
    let mut rows = csv::Reader::from_path(data.join("toole/all_clean_data.csv")).expect("it is there");
    let queries =
        rows.records().flatten().map(|row| (row[0].to_owned(), [format!("GET /{}", &row[1])].into()));
    (json!({"openapi": "3.1.0", "paths": paths}), queries.collect())
}

/// For each query, the share of its routes that are among the first five hits.
fn recalls<'a>(
    dir: &Path,
    settings: &str,
    queries: impl Iterator<Item = &'a (String, HashSet<String>)>,
) -> Vec<f64> {
    write(
        dir,
        "state-rag.toml",
        format!("api.a = {{ openapi = 'api.json', base_url = 'http://127.0.0.1' }}\n{settings}"),
    );
    let operations =
        parsed(&run_command(&mut command(dir, BINARY, "query operations --fields id,route --json")).1);
    let route = |hit: &Json| {
        operations["records"].as_array()?.iter().find(|one| one["id"] == hit["id"])?["route"].as_str()
    };
    let indexed = run_command(&mut command(dir, BINARY, "index")).1;
    assert!(!indexed.contains("lexical_only"), "{indexed}");
    let mut server = Client::start(&mut command(dir, BINARY, "--config state-rag.toml --timeout 100"));
    let recall = |(query, routes): &(String, HashSet<String>)| {
        let reply =
            parsed(&server.call("state_search", json!({"q": query, "in": "operations", "limit": 5})).1);
        assert!(reply.get("lexical_only").is_none(), "{reply}");
        let found = reply["hits"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(route)
            .filter(|route| routes.contains(*route));
        found.count() as f64 / routes.len() as f64
    };
    queries.map(recall).collect()
}

fn mean<'a>(all: impl ExactSizeIterator<Item = &'a f64>) -> String {
    let count = all.len() as f64;
    format!("{:.3}", all.sum::<f64>() / count)
}

pub fn run(dir: &Path) {
    let Some(data) = std::env::var_os("STATE_RAG_DATA").map(PathBuf::from) else {
        return eprintln!(
            "recall is left out: STATE_RAG_DATA should name a folder with restbench and toole in it"
        );
    };
    println!(
        "\n| Set | Held-out queries | Lexical | The model alone | Both | Lexical, all queries |\n|---|---|---|---|---|---|"
    );
    for (name, (document, queries)) in [("RestBench", restbench(&data)), ("ToolE", toole(&data))] {
        write(dir, "api.json", document.to_string());
        settle();
        let lexical = recalls(dir, "", queries.iter());
        let [alone, both] = ["\nweight = 1", ""].map(|weight| match cfg!(feature = "embeddings") {
            true => mean(recalls(dir, &format!("{MODEL}{weight}"), queries.iter().skip(1).step_by(2)).iter()),
            false => "needs `--features embeddings`".into(),
        });
        let (held_out, all) = (mean(lexical.iter().skip(1).step_by(2)), mean(lexical.iter()));
        println!("| {name} | {} | {held_out} | {alone} | {both} | {all} |", queries.len() / 2);
    }
}
