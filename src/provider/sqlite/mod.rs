//! `--sqlite FILE`: every table and view, read-only and streamed.
//!
//! A call reads inside one transaction, so it sees one state of the database.

mod connection;
mod pushdown;
mod schema;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Statement};
use sha2::{Digest, Sha256};

use self::connection::{Lease, Pool};
use self::schema::{Relation, Schema, identifier};
use super::{About, Query, Source, StateProvider, View, file, lock};
use crate::state::{Deadline, Domain, Error, Evidence, Record, Text, Value, text};

pub(crate) struct Sqlite {
    pool: Arc<Pool>,
}

struct Session {
    name: String,
    schema: Arc<Schema>,
    lease: Mutex<Lease>,
}

impl Sqlite {
    pub fn new(path: PathBuf) -> Self {
        Self { pool: Arc::new(Pool::new(path)) }
    }
}

impl Source for Sqlite {
    fn open(&self, deadline: &Deadline) -> Result<View, Error> {
        let name = file::short_name(&self.pool.path);
        let lease = self.pool.lease(deadline).map_err(|error| error.at(&name))?;
        let schema = lease.schema();
        let domains = schema.domains.clone();
        let provider = Arc::new(Session { name, schema, lease: Mutex::new(lease) });
        Ok(View { provider, domains, about: About::default() })
    }
}

impl StateProvider for Session {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        Ok(self.schema.domains.to_vec())
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        let relation =
            self.schema.relations.get(query.domain()).ok_or_else(|| Error::new("no such table"))?;
        let relation = relation.as_ref().map_err(|error| error.clone().at(&self.name))?;
        let mut lease = lock(&self.lease);
        let deadline = query.deadline;
        lease
            .read(deadline, |connection| scan(connection, relation, query))
            .map_err(|error| error.at(&self.name))?;
        Ok(Evidence::recorded(&self.name, lease.written))
    }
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
    if let Some(read) = add_rows(&mut statement, &parameters, &names, query)? {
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
) -> rusqlite::Result<Option<u64>> {
    let mut rows = statement.query(rusqlite::params_from_iter(parameters))?;
    let mut read = 0;
    while let Some(row) = rows.next()? {
        if query.enough() {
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
