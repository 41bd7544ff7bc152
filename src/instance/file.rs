//! Loads the instance file, and says where a mistake in it is.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::spec::{Name, Spanned, Spec, Table, Time};
use super::{Whole, checks, domains};
use crate::digest::DigestPolicy;
use crate::format::{self, error_at};
use crate::provider::{file, git};
use crate::state::filter::OPERATORS;
use crate::state::spelling::{quote, suggest};
use crate::state::{Error, Filter, Json, JsonMap, time};
use crate::system::SystemBuilder;
use crate::system::memory::Memory;

pub(super) struct File {
    text: String,
    pub name: String,
    pub written: SystemTime,
    /// Paths are relative to it, and commands run in it.
    pub base: PathBuf,
    /// The domains that are known without reading a source, bare and qualified.
    domains: Vec<String>,
    /// A source has domains that are known only once it is read.
    open_ended: bool,
    /// What the ids of operations begin with.
    services: Vec<String>,
}

/// `mounted` has the sources that flags gave, with their qualifying names.
pub(super) fn load(
    path: &Path,
    text: String,
    written: SystemTime,
    mut builder: SystemBuilder,
    mut mounted: Vec<(Whole, String)>,
) -> Result<SystemBuilder, Error> {
    let spec: Spec = format::toml::read(&text)?;
    let base = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
    let label = base.canonicalize().ok().map(|folder| file::short_name(&folder));
    let mut file = File {
        text,
        name: file::short_name(path),
        written,
        base,
        domains: Vec::new(),
        open_ended: false,
        services: Vec::new(),
    };

    domains::mount(&spec, &file, &mut builder)?;
    let reconciled = spec.reconcile_git.as_ref().filter(|flag| *flag.get_ref());
    for (whole, paths) in [
        (Whole::State, &spec.state),
        (Whole::Sqlite, &spec.sqlite),
        (Whole::Git { reconciled: reconciled.is_some() }, &spec.git),
    ] {
        for (path, span) in
            paths.iter().flat_map(|paths| paths.get_ref().all().iter().map(|path| (path, paths.span())))
        {
            let name = whole
                .mount(&file.base.join(path), &mut builder)
                .map_err(|error| file.wrong(span, error.at(path)))?;
            mounted.push((whole, name));
        }
    }
    if let Some(flag) =
        reconciled.filter(|_| !mounted.iter().any(|(whole, _)| matches!(whole, Whole::Git { .. })))
    {
        return Err(file.wrong(flag.span(), "`reconcile_git` needs `git`"));
    }
    super::journal::configure(&spec, &file, builder.memory())?;
    file.learn_names(&spec, &mounted, builder.memory().as_ref());
    super::knowledge::add(&spec, &file, &mut builder)?;
    checks::add(&spec, &file, &mounted, &mut builder)?;
    for (name, policy) in &spec.digest {
        let fields = policy.fields.as_ref().map(|fields| fields.all().to_vec());
        builder = builder.digest(
            file.domain(name)?,
            DigestPolicy { fields, max: policy.max, last: policy.last, skip: policy.skip },
        );
    }
    let name = spec.system.clone().or(label.filter(|_| mounted.is_empty()));
    Ok(name.into_iter().fold(builder, SystemBuilder::name))
}

impl File {
    fn learn_names(&mut self, spec: &Spec, mounted: &[(Whole, String)], memory: Option<&Memory>) {
        let of_journal = memory.into_iter().flat_map(Memory::domain_names).map(|name| ("journal", name));
        let own = spec.domain.keys().map(|name| (domains::QUALIFIER, name.get_ref().clone()));
        let joins = spec.reconcile.keys().map(|name| ("reconcile", name.get_ref().clone()));
        let repositories = mounted.iter().filter(|(whole, _)| matches!(whole, Whole::Git { .. }));
        let of_git = repositories.flat_map(|(_, source)| {
            git::domains(true).into_iter().map(|domain| (source.as_str(), domain.name))
        });
        let of_library = ["documents", "symbols"]
            .map(|name| ("library", name.to_owned()))
            .into_iter()
            .filter(|_| !spec.library.is_empty());
        self.services =
            spec.api.keys().chain(spec.mcp.keys()).map(|name| format!("{}.", name.get_ref())).collect();
        let has_operations = !self.services.is_empty() || !spec.action.is_empty();
        let of_operations =
            [("catalogue", "operations"), ("journal", "plans")].into_iter().filter(|_| has_operations);
        self.domains = own
            .chain(of_library)
            .chain(of_operations.map(|(source, name)| (source, name.to_owned())))
            .chain(joins)
            .chain(of_git)
            .chain(of_journal)
            .flat_map(|(source, name)| [format!("{source}.{name}"), name])
            .collect();
        self.domains.push("_schema".into());
        self.open_ended = mounted.iter().any(|(whole, _)| !matches!(whole, Whole::Git { .. }));
    }

    pub fn wrong(&self, span: Range<usize>, cause: impl Display) -> Error {
        error_at(&self.text, span.start, cause)
    }

    /// Makes something of a setting, and places the error if that fails.
    pub fn parse<S, T>(
        &self,
        setting: &Option<Spanned<S>>,
        make: impl FnOnce(&S) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        setting
            .as_ref()
            .map(|setting| make(setting.get_ref()).map_err(|error| self.wrong(setting.span(), error)))
            .transpose()
    }

    /// The name, unless it is sure to lead nowhere.
    pub fn domain<'a>(&self, name: &'a Name) -> Result<&'a str, Error> {
        let is_operation = self.services.iter().any(|start| name.get_ref().starts_with(start));
        if self.open_ended || is_operation || self.domains.contains(name.get_ref()) {
            return Ok(name.get_ref());
        }
        let advice = suggest(name.get_ref(), self.domains.iter().skip(1).step_by(2).map(String::as_str));
        Err(self.wrong(name.span(), format_args!("unknown domain {}; {advice}", quote(name.get_ref()))))
    }
}

pub(super) fn filter(table: &Table) -> Result<Filter, Error> {
    Filter::parse(&conditions(table))
}

/// TOML reads an unquoted `a.b = 1` as a table in a table, and here that is the path `a.b`.
pub(super) fn conditions(table: &Table) -> JsonMap {
    fn add(path: String, test: Json, all: &mut JsonMap) {
        let is_operator =
            |key: &String| key.starts_with('$') || OPERATORS.contains(&format!("${key}").as_str());
        match test {
            Json::Object(below) if !below.is_empty() && !below.keys().any(is_operator) => {
                below.into_iter().for_each(|(key, test)| add(format!("{path}.{key}"), test, all));
            }
            test => _ = all.insert(path, test),
        }
    }
    let mut all = JsonMap::new();
    table
        .0
        .iter()
        .for_each(|(path, test)| add(path.clone(), format::toml::convert(test.clone()).to_json(), &mut all));
    all
}

pub(super) fn duration(written: &Time) -> Result<Duration, Error> {
    let seconds = |seconds| Duration::try_from_secs_f64(seconds).ok();
    let time = match written {
        Time::Seconds(count) => seconds(*count),
        Time::Text(text) => time::duration(text).or_else(|| seconds(text.parse().ok()?)),
    };
    time.ok_or_else(|| Error::bad_input("expected seconds, or a time such as \"15m\""))
}
