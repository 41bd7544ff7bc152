//! `--sqlite FILE`: every table and view, read-only and streamed.
//!
//! A call reads inside one transaction, so it sees one state of the database.

mod connection;
mod pushdown;
mod schema;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};
use sha2::{Digest, Sha256};

use self::connection::{Lease, Pool};
pub(crate) use self::schema::identifier;
use self::schema::{Relation, Schema};
use super::{About, Query, Source, StateProvider, View, file, lock};
use crate::state::spelling::{quote, suggest};
use crate::state::{Deadline, Domain, Error, Evidence, Record, Text, Value, text};

pub(crate) struct Sqlite {
    pool: Arc<Pool>,
    statements: Arc<Statements>,
}

/// SQL from the instance file, by the name under which it is asked for.
pub(crate) type Statements = HashMap<String, String>;

struct Session {
    name: String,
    statements: Arc<Statements>,
    schema: Arc<Schema>,
    lease: Mutex<Lease>,
}

impl Sqlite {
    pub fn new(path: PathBuf, statements: Statements) -> Self {
        Self { pool: Arc::new(Pool::new(path)), statements: statements.into() }
    }
}

impl Source for Sqlite {
    fn open(&self, deadline: &Deadline) -> Result<View, Error> {
        let name = file::short_name(&self.pool.path);
        let lease = self.pool.lease(deadline).map_err(|error| error.at(&name))?;
        let schema = lease.schema();
        let domains = schema.domains.clone();
        let provider =
            Arc::new(Session { name, statements: self.statements.clone(), schema, lease: Mutex::new(lease) });
        Ok(View { provider, domains, about: About::default() })
    }
}

impl StateProvider for Session {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        Ok(self.schema.domains.to_vec())
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        let mut lease = lock(&self.lease);
        let (name, deadline) = (query.domain(), query.deadline);
        let mut columns = None;
        match (self.statements.get(name), self.schema.relations.get(name)) {
            (Some(sql), _) => lease.read(deadline, |connection| {
                select(connection, sql, query).map(|names| columns = Some(names))
            }),
            (_, Some(Ok(relation))) => lease.read(deadline, |connection| scan(connection, relation, query)),
            (_, Some(Err(broken))) => Err(broken.clone()),
            (None, None) => {
                let advice = suggest(name, self.schema.domains.iter().map(|domain| domain.name.as_str()));
                Err(Error::new(format_args!("no table {}; {advice}", quote(name))))
            }
        }
        .map_err(|error| error.at(&self.name))?;
        Ok(Evidence::recorded(&self.name, lease.written).with_columns(columns))
    }
}

/// Gives the names of the columns.
fn select(connection: &Connection, sql: &str, query: &mut Query<'_>) -> rusqlite::Result<Vec<String>> {
    // Otherwise a misspelt "column" is a string, and the query quietly finds nothing.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    let statement = connection.prepare(sql);
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, true)?;
    let mut statement = statement?;
    if !statement.readonly() || statement.column_count() == 0 {
        let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_MISUSE);
        return Err(rusqlite::Error::SqliteFailure(
            code,
            Some("`sql` must be a query that only reads".into()),
        ));
    }
    let names = crate::format::table::unique(statement.column_names().map(Into::into));
    add_rows(&mut statement, &[], &names.iter().map(Into::into).collect::<Vec<Text>>(), query, false)?;
    Ok(names)
}

fn scan(connection: &Connection, relation: &Relation, query: &mut Query<'_>) -> rusqlite::Result<()> {
    let hints = query.hints;
    let names: Vec<Text> = relation.columns.iter().filter(|name| hints.needs(name)).map(Into::into).collect();
    // Qualified, because SQLite reads a lone quoted name that it does not know as a string.
    let columns: Vec<String> = names.iter().map(|name| format!("t.{}", identifier(name))).collect();
    let columns = if columns.is_empty() { "1".to_owned() } else { columns.join(",") };
    let (condition, parameters) =
        hints.filter.map(|filter| pushdown::condition(filter, relation)).unwrap_or_default();
    let from = format!("FROM main.{} AS t{condition}", identifier(&relation.name));
    let count = || -> rusqlite::Result<u64> {
        let mut statement = connection.prepare_cached(&format!("SELECT count(*) {from}"))?;
        statement.query_row(rusqlite::params_from_iter(&parameters), |row| row.get(0).map(i64::unsigned_abs))
    };
    let skipped = hints.tail.map_or(Ok(0), |tail| count().map(|all| all.saturating_sub(tail as u64)))?;
    query.skip(skipped);
    let offset = if skipped > 0 { format!(" LIMIT -1 OFFSET {skipped}") } else { String::new() };
    let mut statement =
        connection.prepare_cached(&format!("SELECT {columns} {from}{}{offset}", relation.order))?;
    if let Some(read) = add_rows(&mut statement, &parameters, &names, query, true)? {
        query.skip(count()?.saturating_sub(skipped + read));
    }
    Ok(())
}

/// How many rows were read, if it stopped because the query has enough.
fn add_rows(
    statement: &mut Statement<'_>,
    parameters: &[rusqlite::types::Value],
    names: &[Text],
    query: &mut Query<'_>,
    may_stop: bool,
) -> rusqlite::Result<Option<u64>> {
    let mut rows = statement.query(rusqlite::params_from_iter(parameters))?;
    let mut read = 0;
    while let Some(row) = rows.next()? {
        if may_stop && query.enough() {
            return Ok(Some(read));
        }
        let mut fields = Vec::with_capacity(names.len());
        for (at, name) in names.iter().enumerate() {
            fields.push((name.clone(), value(row.get_ref(at)?)));
        }
        query.add(Record::from_unique(fields));
        read += 1;
    }
    Ok(None)
}

fn value(stored: ValueRef<'_>) -> Value {
    match stored {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(n) => n.into(),
        ValueRef::Real(n) => n.into(),
        ValueRef::Text(bytes) => Value::Text(text::from_bytes(bytes).into()),
        ValueRef::Blob(bytes) => blob(bytes),
    }
}

pub(super) const BLOB_MARK: &str = "blob ";

pub(super) fn blob(bytes: &[u8]) -> Value {
    format!("{BLOB_MARK}{} bytes sha256:{}", bytes.len(), text::hex(&Sha256::digest(bytes)[..8])).into()
}
