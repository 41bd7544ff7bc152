//! `[domain.NAME]`, made into sources.

use std::sync::Arc;

use indexmap::IndexMap;

use super::file::{File, duration, filter};
use super::fingerprint;
use super::spec::{DomainSpec, FieldSpec, Name, Probe, Several, Spanned, Spec, Types};
use crate::format::select::{Select, json_path};
use crate::format::{Format, Reader, toml::convert};
use crate::provider::command::Command;
use crate::provider::described::{Described, Fetch, Field, Member, Shape, Single};
use crate::provider::documents::Files;
use crate::provider::http::{Headers, Http};
use crate::provider::sqlite::{Sqlite, Statements, identifier};
use crate::provider::{probe, template};
use crate::state::{Domain, Error, Evidence, Kind, Location, Path, Reading, Shown, regex, secret};
use crate::system::SystemBuilder;

pub(super) const QUALIFIER: &str = "domain";

#[derive(PartialEq, Eq, Hash)]
enum Database<'a> {
    Sqlite(&'a str),
    Postgres(&'a str),
}

pub(super) fn mount(spec: &Spec, file: &File, builder: &mut SystemBuilder) -> Result<(), Error> {
    let mut databases = IndexMap::<Database<'_>, (Vec<Member>, Statements)>::new();
    for (name, spec) in &spec.domain {
        super::keys::check(name, spec, file)?;
        let mut member = member(name, spec, file)?;
        member.domain.fingerprint = reach(spec);
        let database =
            text(&spec.sqlite).map(Database::Sqlite).or(text(&spec.postgres).map(Database::Postgres));
        let Some(database) = database else {
            let (inner, fetch) = fetch(spec, file)?;
            let built_in = if spec.probe.is_some() { "probe" } else { &file.name };
            member.domain.location = fetch.location().or(Some(Location::Other(built_in.to_owned())));
            if member.shape.fields.is_none() {
                member.domain.shown = inner.shown;
            }
            builder.mount(QUALIFIER, None, Described::new(Single(inner, fetch), vec![member]));
            continue;
        };
        file.parse(&spec.postgres, |address| template::check(address).and_then(|()| has_postgres()))?;
        let sql = match (&database, text(&spec.table)) {
            (Database::Sqlite(_), Some(_)) => None,
            (_, Some(table)) => Some(format!(
                "SELECT * FROM {}",
                table.splitn(2, '.').map(identifier).collect::<Vec<_>>().join(".")
            )),
            (_, None) => text(&spec.sql).map(str::to_owned),
        };
        member.domain.location = Some(match database {
            Database::Sqlite(path) => Location::Other(file.base.join(path).display().to_string()),
            Database::Postgres(address) => Location::Address(secret::marked(address).to_string()),
        });
        member.domain.streamed = member.domain.ttl.is_none();
        member.inner_name = text(&spec.table)
            .filter(|_| sql.is_none())
            .map_or_else(|| format!("sql of {}", name.get_ref()), str::to_owned);
        let (members, statements) = databases.entry(database).or_default();
        statements.extend(sql.map(|sql| (member.inner_name.clone(), sql)));
        members.push(member);
    }
    for (database, (members, statements)) in databases {
        match database {
            Database::Sqlite(path) => {
                builder.mount(
                    QUALIFIER,
                    None,
                    Described::new(Sqlite::new(file.base.join(path), statements), members),
                );
            }
            #[cfg(feature = "postgres")]
            Database::Postgres(address) => {
                let (address, base, statements) = (address.to_owned(), file.base.clone(), statements.into());
                builder.mount(
                    QUALIFIER,
                    None,
                    Described::new(
                        crate::provider::postgres::Postgres { address, base, statements },
                        members,
                    ),
                );
            }
            #[cfg(not(feature = "postgres"))]
            Database::Postgres(_) => has_postgres()?,
        }
    }
    Ok(())
}

fn has_postgres() -> Result<(), Error> {
    if cfg!(feature = "postgres") {
        Ok(())
    } else {
        Err(Error::bad_input("this build lacks the `postgres` feature"))
    }
}

fn reach(spec: &DomainSpec) -> String {
    let single = [&spec.http, &spec.postgres, &spec.ssh, &spec.table, &spec.sql].into_iter().filter_map(text);
    let lists = spec.command.iter().chain(&spec.paths).flat_map(fingerprint::words);
    let maps = [&spec.headers, &spec.urls].into_iter().flat_map(fingerprint::pairs);
    fingerprint::of(single.map(|value| ("", value)).chain(lists).chain(maps))
}

fn text(setting: &Option<Name>) -> Option<&str> {
    setting.as_ref().map(|setting| setting.get_ref().as_str())
}

fn member(name: &Name, spec: &DomainSpec, file: &File) -> Result<Member, Error> {
    let field = |(name, field): (&Name, &FieldSpec)| {
        let (from, pattern, optional) = match field {
            FieldSpec::Path(from) => (from, None, None),
            FieldSpec::Cut { from, pattern, optional } => (from, pattern.as_deref(), *optional),
        };
        let one_group = |pattern| {
            let pattern = Some(regex::compile(pattern)?).filter(|pattern| pattern.captures_len() == 2);
            pattern
                .ok_or_else(|| Error::bad_input("`pattern` needs exactly one group; write others as (?:…)"))
        };
        let pattern = pattern.map(one_group).transpose().map_err(|error| file.wrong(name.span(), error))?;
        let optional = optional.unwrap_or(spec.defaults.0.contains_key(name.get_ref()));
        Ok(Field { name: name.get_ref().clone(), from: Path::new(from), pattern, optional })
    };
    let shape = Shape {
        fields: spec
            .fields
            .as_ref()
            .map(|fields| fields.iter().map(field).collect::<Result<_, Error>>())
            .transpose()?,
        defaults: convert(spec.defaults.0.clone().into()).into_record(),
        filter: file.parse(&spec.filter, filter)?.unwrap_or_default(),
        secret: spec.secret.all().to_vec(),
        public: spec.public.all().to_vec(),
    };
    let mut domain = Domain {
        kinds: kinds("", &spec.types),
        on_demand: spec.on_demand,
        untracked: spec.track == Some(false),
        volatile: spec.volatile.all().to_vec(),
        mapped: shape
            .fields
            .iter()
            .flatten()
            .filter(|field| !field.optional)
            .map(|field| field.name.clone())
            .collect(),
        secret: shape.secret.clone(),
        timeout: file.parse(&spec.timeout, duration)?,
        ttl: file.parse(&spec.ttl, duration)?,
        ..Domain::new(name.get_ref()).description(&spec.description).key(spec.key.all())
    };
    if spec.probe.as_ref().is_some_and(|probe| *probe.get_ref() == Probe::Processes) {
        domain.volatile.push("state".into());
    }
    if spec.probe.as_ref().is_some_and(|probe| *probe.get_ref() == Probe::Files) {
        // So that 644 and "0644" are one mode.
        domain = domain.typed("mode", Kind::Number);
    }
    Ok(Member {
        domain,
        inner_name: String::new(),
        shape,
        max_age: file.parse(&spec.max_age, duration)?,
        basis: spec.basis,
    })
}

fn kinds(prefix: &str, types: &IndexMap<String, Types>) -> Vec<(String, Kind)> {
    let flat = |(path, types): (&String, &Types)| match types {
        Types::Kind(kind) => vec![(format!("{prefix}{path}"), *kind)],
        Types::Below(below) => kinds(&format!("{prefix}{path}."), below),
    };
    types.iter().flat_map(flat).collect()
}

/// What reads a domain that is not in a database, and what is known of its records.
fn fetch(spec: &DomainSpec, file: &File) -> Result<(Domain, Arc<dyn Fetch>), Error> {
    let reader = Reader {
        format: spec
            .format
            .as_ref()
            .map(|format| *format.get_ref())
            .or(spec.pattern.as_ref().map(|_| Format::Lines)),
        pattern: file.parse(&spec.pattern, |pattern| regex::compile(pattern))?,
        select: file.parse(&spec.select, |path| Select::parse(path))?,
        allow_empty: spec.allow_empty,
    };
    let (base, headers) = (file.base.clone(), file.parse(&spec.headers, headers)?.unwrap_or_default());
    let patterns = file.parse(&spec.file, globs)?;
    let of_name = patterns.iter().flatten().find_map(|pattern| Format::of_file(pattern));
    let documents = match reader.format.or(of_name) {
        Some(Format::Tfstate) => Domain::new("").key(["address"]).shown(Shown::Rows(&["address", "id"], 20)),
        _ => Domain::new(""),
    };
    if let Some(patterns) = patterns {
        return Ok((documents, Arc::new(Files { base, patterns, reader })));
    }
    if let Some(arguments) = file.parse(&spec.command, arguments)? {
        let ok_exit = spec.ok_exit.as_ref().map(|codes| codes.get_ref().clone()).unwrap_or_default();
        return Ok((
            documents,
            Arc::new(Command {
                base,
                arguments,
                ssh: file.parse(&spec.ssh, |name| host(name))?,
                ok_exit,
                reader,
            }),
        ));
    }
    if let Some(url) = file.parse(&spec.http, |written| url(written))? {
        return Ok((
            documents,
            Arc::new(Http { url, headers, next: file.parse(&spec.next, |path| json_path(path))?, reader }),
        ));
    }
    Ok(match spec.probe.as_ref().map(Spanned::get_ref) {
        Some(Probe::Processes) => (probe::Processes::domain(), Arc::new(probe::Processes)),
        Some(Probe::Ports) => (probe::Ports::domain(), Arc::new(probe::Ports)),
        Some(Probe::Files) => (
            probe::FileFacts::domain(),
            Arc::new(probe::FileFacts {
                base,
                patterns: file.parse(&spec.paths, globs)?.unwrap_or_default(),
            }),
        ),
        Some(Probe::Endpoints) => {
            let urls = file.parse(&spec.urls, |urls| {
                urls.iter().map(|(name, written)| Ok((name.clone(), url(written)?))).collect()
            })?;
            (
                probe::Endpoints::domain(),
                Arc::new(probe::Endpoints { urls: urls.unwrap_or_default(), headers }),
            )
        }
        None => {
            let records = spec
                .records
                .iter()
                .flat_map(Spanned::get_ref)
                .map(|one| convert(one.0.clone()).into_record())
                .collect();
            (documents, Arc::new(Reading { records, evidence: Evidence::recorded(&file.name, file.written) }))
        }
    })
}

pub(super) fn globs(patterns: &Several) -> Result<Vec<String>, Error> {
    if patterns.all().is_empty() || patterns.all().iter().any(String::is_empty) {
        return Err(Error::bad_input("a path is missing"));
    }
    Ok(patterns.all().to_vec())
}

pub(super) fn arguments(command: &Several) -> Result<Vec<String>, Error> {
    match command {
        Several::Many(arguments) if !arguments.is_empty() => Ok(arguments.clone()),
        _ => Err(Error::bad_input(
            r#"`command` is a list of arguments, such as ["ps", "aux"], and never a shell line"#,
        )),
    }
}

fn host(name: &str) -> Result<String, Error> {
    let is_host = !name.is_empty() && !name.starts_with('-') && !name.contains(char::is_whitespace);
    if is_host {
        Ok(name.to_owned())
    } else {
        Err(Error::bad_input("`ssh` is one host; put options in ~/.ssh/config"))
    }
}

pub(super) fn url(written: &str) -> Result<String, Error> {
    template::check(written)?;
    let is_url = ["http://", "https://", "${"].iter().any(|start| written.starts_with(start));
    if is_url {
        Ok(written.to_owned())
    } else {
        Err(Error::bad_input("a URL starts with http:// or https://"))
    }
}

pub(super) fn headers(written: &IndexMap<String, String>) -> Result<Headers, Error> {
    written
        .iter()
        .map(|(name, value)| template::check(value).map(|()| (name.clone(), value.clone())))
        .collect()
}
