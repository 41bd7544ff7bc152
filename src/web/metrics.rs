//! `/metrics`, in Prometheus's text format. Each scrape reads the sources.

use std::fmt::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::App;
use crate::state::Json;

pub(super) async fn serve(State(app): State<Arc<App>>) -> Response {
    match app.run(|system, cancel| system.overview(false, cancel)).await {
        Ok(view) => ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], render(&view))
            .into_response(),
        Err(error) => super::page::respond(Err(error)),
    }
}

fn render(view: &Json) -> String {
    let label = |name: &str, value: &str| {
        format!("{{{name}=\"{}\"}}", value.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let number = |value: &Json| value.as_f64().or(value.as_bool().map(f64::from));
    let per_domain = |key: &str| {
        let one = |domain: &Json| Some((label("domain", domain["name"].as_str()?), number(&domain[key])?));
        view["domains"].as_array().into_iter().flatten().filter_map(one).collect()
    };
    let single = |value: Option<f64>| Vec::from_iter(value.map(|value| (String::new(), value)));
    let drift = view["counts"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(kind, count)| Some((label("kind", kind), number(count)?)));
    let gauges = [
        (
            "clean",
            "1 only if something was checked, with no drift and nothing unknown.",
            single(Some(f64::from(view["verdict"] == "clean"))),
        ),
        ("drift", "Drift items by kind. It may be too low while something is unknown.", drift.collect()),
        ("waived", "Drift items that a waiver covers.", single(number(&view["waived"]))),
        ("checked", "Declared things and rules that were checked.", single(number(&view["checked"]))),
        (
            "unknown",
            "Causes for which something could not be read or checked.",
            single(view["unknown"].as_array().map(|all| all.len() as f64)),
        ),
        ("domain_unknown", "1 if the domain could not be read whole.", per_domain("unknown")),
        ("domain_read_seconds", "How long reading the domain took.", per_domain("seconds")),
    ];
    let mut text = String::new();
    for (name, help, samples) in gauges {
        _ = writeln!(text, "# HELP state_rag_{name} {help}\n# TYPE state_rag_{name} gauge");
        samples.iter().for_each(|(labels, value)| _ = writeln!(text, "state_rag_{name}{labels} {value}"));
    }
    text
}
