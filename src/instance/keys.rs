//! Which keys of a `[domain.NAME]` go together.

use std::ops::Range;

use super::file::File;
use super::spec::{DomainSpec, Name, Probe, Spanned};
use crate::format::Format;
use crate::state::spelling::quote;
use crate::state::{Basis, Error};

fn span<T>(setting: &Option<Spanned<T>>) -> Option<Range<usize>> {
    setting.as_ref().map(Spanned::span)
}

/// Exactly one source, with the keys that it needs and none that it would ignore.
pub(super) fn check(name: &Name, spec: &DomainSpec, file: &File) -> Result<(), Error> {
    let wrong =
        |cause: &str| Err(file.wrong(name.span(), format_args!("domain {} {cause}", quote(name.get_ref()))));
    let (is_file, is_command, is_http) = (spec.file.is_some(), spec.command.is_some(), spec.http.is_some());
    let others =
        [spec.sqlite.is_some(), spec.postgres.is_some(), spec.records.is_some(), spec.probe.is_some()];
    if [is_file, is_command, is_http].into_iter().chain(others).filter(|given| *given).count() != 1 {
        return wrong("needs exactly one of file, command, http, sqlite, postgres, records and probe");
    }
    let (is_text, is_database) =
        (is_file || is_command || is_http, spec.sqlite.is_some() || spec.postgres.is_some());
    let is_probe = |probe| spec.probe.as_ref().is_some_and(|given| *given.get_ref() == probe);
    let format = spec.format.as_ref().map(|format| *format.get_ref());
    let keys = [
        ("ssh", span(&spec.ssh), is_command, "`command`"),
        ("ok_exit", span(&spec.ok_exit), is_command, "`command`"),
        (
            "headers",
            span(&spec.headers),
            is_http || is_probe(Probe::Endpoints),
            "`http` or the endpoints probe",
        ),
        ("next", span(&spec.next), is_http, "`http`"),
        ("table", span(&spec.table), is_database, "`sqlite` or `postgres`"),
        ("sql", span(&spec.sql), is_database, "`sqlite` or `postgres`"),
        ("urls", span(&spec.urls), is_probe(Probe::Endpoints), "the endpoints probe"),
        ("paths", span(&spec.paths), is_probe(Probe::Files), "the files probe"),
        ("format", span(&spec.format), is_text, "`file`, `command` or `http`"),
        ("format = \"exit\"", span(&spec.format), is_command || format != Some(Format::Exit), "`command`"),
        (
            "pattern",
            span(&spec.pattern),
            is_text && format.is_none_or(|format| format == Format::Lines),
            "the format `lines`",
        ),
        ("select", span(&spec.select), is_text && format != Some(Format::Exit), "a document"),
        (
            "max_age",
            span(&spec.max_age),
            spec.postgres.is_none() && !((is_command || is_http) && spec.basis == Some(Basis::Recorded)),
            "a source that keeps the time of its last write",
        ),
    ];
    if let Some((key, Some(span), _, needs)) =
        keys.into_iter().find(|(_, span, fits, _)| span.is_some() && !fits)
    {
        return Err(file.wrong(span, format_args!("`{key}` goes only with {needs}")));
    }
    match name.get_ref().as_str() {
        "" | "_schema" => wrong("needs another name"),
        _ if is_database && spec.table.is_some() == spec.sql.is_some() => {
            wrong("needs either `table` or `sql`")
        }
        _ if is_probe(Probe::Endpoints) && spec.urls.is_none() => wrong("needs `urls`"),
        _ if is_probe(Probe::Files) && spec.paths.is_none() => wrong("needs `paths`"),
        _ => Ok(()),
    }
}
