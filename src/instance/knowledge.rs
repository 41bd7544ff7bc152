//! `[library.*]`, `[search]`, `[api.*]`, `[mcp.*]` and `[action.*]`, as they are written and as they are made.

use std::sync::Arc;

use globset::{Glob, GlobSet};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::domains::{arguments, globs, headers, url};
use super::file::{File, conditions, duration};
use super::fingerprint::{self, pairs, words};
use super::spec::{Any, Name, Several, Spanned, Spec, Table, Time};
use crate::action::command::{Action, filled_check};
use crate::action::mounted::{Launch, Server};
use crate::action::openapi::{Api, Remote};
use crate::action::{Approval, Catalogue, Gate, Offered, Service};
use crate::format::toml::convert;
use crate::search::library::{Library, Shelf};
use crate::search::{Finder, Settings};
use crate::state::spelling::quote;
use crate::state::{Error, Json, JsonMap, regex};
use crate::system::{SystemBuilder, claim};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LibrarySpec {
    /// Globs or folders.
    paths: Spanned<Several>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SearchSpec {
    /// A Hugging Face name, which is downloaded, or a folder. It needs the `embeddings` feature.
    model: Option<String>,
    /// The model's share in the ranking, from 0 to 1.
    weight: Option<Spanned<f64>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ApiSpec {
    /// An OpenAPI 3.0 or 3.1 document, in JSON or YAML.
    openapi: String,
    /// What its paths are added to. `${VAR}` expands.
    base_url: Name,
    /// Sent with each request, and never shown. `${VAR}` expands.
    headers: Option<Spanned<IndexMap<String, String>>>,
    /// Offer only the operations that match these globs.
    only: Option<Spanned<Several>>,
    /// Operations that only read, though they are not GETs.
    reads: Option<Spanned<Several>>,
    /// Let `state_act` make its writes.
    #[serde(default)]
    writes: bool,
    #[serde(default)]
    approval: Approval,
    /// How long a call may take.
    timeout: Option<Spanned<Time>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct McpSpec {
    /// Starts the server on stdio. An argument list, never a shell line.
    command: Spanned<Several>,
    /// More environment variables. `${VAR}` expands.
    env: Option<Spanned<IndexMap<String, String>>>,
    /// Offer only the tools that match these globs.
    only: Option<Spanned<Several>>,
    /// Tools that only read, though they are not marked so.
    reads: Option<Spanned<Several>>,
    /// Let `state_act` call its other tools.
    #[serde(default)]
    writes: bool,
    #[serde(default)]
    approval: Approval,
    /// How long a call may take.
    timeout: Option<Spanned<Time>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ActionSpec {
    /// An argument list, never a shell line. `{name}` stands for a parameter.
    command: Spanned<Several>,
    /// One line, by which a search finds it.
    #[serde(default)]
    description: String,
    /// What each parameter may be.
    #[serde(default)]
    params: IndexMap<Name, ParamSpec>,
    /// The claim that holds once it has worked.
    check: Option<Spanned<CheckSpec>>,
    #[serde(default)]
    approval: Approval,
    /// How long it may take. The default is 5 minutes.
    timeout: Option<Spanned<Time>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ParamSpec {
    /// The only values.
    one_of: Option<Vec<Any>>,
    /// A regex that the whole value must match.
    pattern: Option<String>,
    /// What it is for.
    description: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CheckSpec {
    domain: Name,
    args: Option<Table>,
    filter: Option<Table>,
    expect: Option<Table>,
    count: Option<Any>,
    live: Option<bool>,
    /// Read again until it holds, for at most so many seconds.
    wait: Option<f64>,
}

pub(super) fn add(spec: &Spec, file: &File, builder: &mut SystemBuilder) -> Result<(), Error> {
    let mut shelves = Vec::new();
    for paths in spec.library.values().map(|library| &library.paths) {
        let made = globs(paths.get_ref()).and_then(|all| {
            all.iter().map(|glob| Shelf::new(&file.base, glob)).collect::<Result<Vec<_>, _>>()
        });
        shelves.extend(made.map_err(|error| file.wrong(paths.span(), error))?);
    }
    let weight = file.parse(&spec.search.weight, |weight| {
        Some(*weight)
            .filter(|weight| (0.0..=1.0).contains(weight))
            .ok_or_else(|| Error::bad_input("`weight` is from 0 to 1"))
    })?;
    let instance = file.base.canonicalize().unwrap_or_else(|_| file.base.clone()).join(&file.name);
    let finder = Finder::new(
        Arc::new(Library::new(shelves)),
        Settings { model: spec.search.model.clone(), weight, instance },
    );
    builder.knowledge(finder, catalogue(spec, file)?);
    Ok(())
}

fn catalogue(spec: &Spec, file: &File) -> Result<Catalogue, Error> {
    let (mut catalogue, withheld) = (Catalogue::default(), credentials(spec));
    let mut offer = |kind, name: &Name, gate: &Gate, service: Box<dyn Service>| {
        let own = name.get_ref().clone();
        let is_taken = catalogue.services.iter().any(|other| other.name == own);
        if is_taken || own.is_empty() || own.contains('.') {
            return Err(
                file.wrong(name.span(), format_args!("{} is taken, empty or has a dot in it", quote(&own)))
            );
        }
        catalogue.services.push(Offered { kind, name: own, gate: gate.clone(), service });
        Ok(())
    };
    for (name, api) in &spec.api {
        let mut gate = gate(file, [&api.only, &api.reads], &api.timeout, api.writes, api.approval)?;
        gate.fingerprint =
            fingerprint::of(pairs(&api.headers).chain([("", api.base_url.get_ref().as_str())]));
        let base_url = url(api.base_url.get_ref()).map_err(|error| file.wrong(api.base_url.span(), error))?;
        let remote = Remote { base_url, headers: file.parse(&api.headers, headers)?.unwrap_or_default() };
        offer(
            "api",
            name,
            &gate,
            Box::new(Api::new(name.get_ref(), file.base.join(&api.openapi), remote, gate.clone())),
        )?;
    }
    for (name, mcp) in &spec.mcp {
        let mut gate = gate(file, [&mcp.only, &mcp.reads], &mcp.timeout, mcp.writes, mcp.approval)?;
        gate.fingerprint = fingerprint::of(words(&mcp.command).chain(pairs(&mcp.env)));
        let launch = Launch {
            base: file.base.clone(),
            command: command(&mcp.command, file)?,
            env: file.parse(&mcp.env, headers)?.unwrap_or_default(),
            withheld: withheld.clone(),
        };
        offer("mcp", name, &gate, Box::new(Server::new(name.get_ref(), launch, gate.clone())))?;
    }
    let actions = spec
        .action
        .iter()
        .map(|(name, spec)| action(name, spec, withheld.clone(), file).map(Arc::new))
        .collect::<Result<Vec<_>, _>>()?;
    for (name, action) in spec.action.keys().zip(&actions) {
        offer("action", name, &action.gate, Box::new(action.clone()))?;
    }
    Ok(Catalogue { actions, ..catalogue })
}

/// The settings whose variables no child's output may show. With the admin token, an agent could approve its own plan.
fn credentials(spec: &Spec) -> Vec<String> {
    let headers =
        spec.api.values().map(|api| &api.headers).chain(spec.domain.values().map(|one| &one.headers));
    let sent = headers.chain(spec.mcp.values().map(|mcp| &mcp.env)).flat_map(pairs);
    let tokens = spec.http.tokens.values().chain(&spec.http.admin_token).cloned();
    sent.map(|(_, value)| value.to_owned()).chain(tokens).collect()
}

fn command(written: &Spanned<Several>, file: &File) -> Result<Vec<String>, Error> {
    arguments(written.get_ref()).map_err(|error| file.wrong(written.span(), error))
}

fn gate(
    file: &File,
    [only, reads]: [&Option<Spanned<Several>>; 2],
    timeout: &Option<Spanned<Time>>,
    writes: bool,
    approval: Approval,
) -> Result<Gate, Error> {
    let set = |written: &Several| {
        // In a route, braces stand for themselves.
        let glob = |glob: &String| Glob::new(&glob.replace('{', "[{]").replace('}', "[}]"));
        written
            .all()
            .iter()
            .map(glob)
            .collect::<Result<Vec<_>, _>>()
            .and_then(GlobSet::new)
            .map_err(Error::bad_input)
    };
    Ok(Gate {
        writes,
        approval,
        timeout: file.parse(timeout, duration)?,
        only: file.parse(only, set)?,
        reads: file.parse(reads, set)?.unwrap_or_default(),
        written: json!(only.as_ref().map(|only| only.get_ref().all())).to_string(),
        fingerprint: String::new(),
    })
}

fn action(name: &Name, spec: &ActionSpec, withheld: Vec<String>, file: &File) -> Result<Action, Error> {
    let command = command(&spec.command, file)?;
    let param = |(name, param): (&Name, &ParamSpec)| {
        let (own, wrong) = (name.get_ref(), |cause: &dyn std::fmt::Display| file.wrong(name.span(), cause));
        if !command.iter().any(|word| word.contains(&format!("{{{own}}}"))) {
            return Err(wrong(&format_args!("`command` has no {{{own}}}")));
        }
        let mut schema = match (&param.one_of, &param.pattern) {
            (Some(values), None) if !values.is_empty() => {
                json!({"type": "string", "enum": Vec::from_iter(values.iter().map(|value| convert(value.0.clone()).to_string()))})
            }
            // It is compiled alone first, or `a)|(b` would slip out of its anchors.
            (None, Some(pattern)) => regex::compile(pattern)
                .map(|_| json!({"type": "string", "pattern": format!("^(?:{pattern})$")}))
                .map_err(|error| wrong(&error))?,
            _ => return Err(wrong(&"a parameter needs either `one_of` or `pattern`")),
        };
        param.description.iter().for_each(|about| schema["description"] = about.as_str().into());
        Ok((own.clone(), schema))
    };
    let params = spec.params.iter().map(param).collect::<Result<_, Error>>()?;
    let mut gate = gate(file, [&None, &None], &spec.timeout, true, spec.approval)?;
    gate.timeout.get_or_insert(std::time::Duration::from_secs(300));
    let check = spec.check.as_ref().map(|check| check_of(check, &params, file)).transpose()?;
    Ok(Action {
        name: name.get_ref().clone(),
        description: spec.description.clone(),
        base: file.base.clone(),
        command,
        params,
        check,
        gate,
        withheld,
    })
}

fn check_of(written: &Spanned<CheckSpec>, params: &JsonMap, file: &File) -> Result<Json, Error> {
    let spec = written.get_ref();
    let mut check = json!({
        "domain": file.domain(&spec.domain)?,
        "args": spec.args.as_ref().map(|args| convert(args.0.clone().into()).to_json()),
        "filter": spec.filter.as_ref().map(conditions),
        "expect": spec.expect.as_ref().map(conditions),
        "count": spec.count.clone().map(|count| convert(count.0).to_json()),
        "live": spec.live,
    });
    // A parameter stands for a digit, so that one may be a count or be in a regex.
    let trial = filled_check(&check, &params.keys().map(|name| (name.clone(), json!("1"))).collect(), false);
    claim(trial).map_err(|error| file.wrong(written.span(), error))?;
    if spec.wait.is_some_and(|wait| !(0.0..=300.0).contains(&wait)) {
        return Err(file.wrong(written.span(), "`wait` is from 0 to the limit of 300 seconds"));
    }
    check["wait"] = spec.wait.into();
    check.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    Ok(check)
}
