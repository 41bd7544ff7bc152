//! A database's tables and views, and how to read each in a steady order.

use std::collections::HashMap;
use std::sync::Arc;

use rusqlite::Connection;

use crate::state::{Domain, Error, Path};

pub(super) struct Schema {
    pub version: i64,
    /// Tables come before views, so that a slow view cannot use up their time.
    pub domains: Arc<[Domain]>,
    /// A broken view fails alone.
    pub relations: HashMap<String, Result<Relation, Error>>,
}

#[derive(Debug)]
pub(super) struct Relation {
    pub name: String,
    pub columns: Vec<String>,
    key: Vec<String>,
    pub kind: RelationKind,
    /// An `ORDER BY` clause, so that pages do not shift with the query plan.
    pub order: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum RelationKind {
    Table,
    View,
    /// Its module decides what `=` means.
    Virtual,
}

pub(crate) fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// SQLite's message, without the statement that the driver adds.
pub(super) fn plain(error: &rusqlite::Error) -> Error {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => Error::new(msg),
        other => Error::new(other),
    }
}

impl Schema {
    pub fn version(connection: &Connection) -> rusqlite::Result<i64> {
        connection.prepare_cached("PRAGMA schema_version")?.query_row([], |row| row.get(0))
    }

    pub fn read(connection: &Connection) -> rusqlite::Result<Self> {
        let mut list = connection.prepare(
            r"SELECT s.name, l.type, l.wr FROM sqlite_schema AS s
              JOIN pragma_table_list AS l ON l.schema = 'main' AND l.name = s.name
              WHERE s.type IN ('table', 'view') AND s.name NOT LIKE 'sqlite\_%' ESCAPE '\'
              ORDER BY s.type, s.rowid",
        )?;
        let rows =
            list.query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?, row.get(2)?)))?;
        let (mut domains, mut relations) = (Vec::new(), HashMap::new());
        for row in rows {
            let (name, kind, without_rowid) = row?;
            // A shadow table holds the insides of a virtual one.
            let mut domain = Domain { streamed: true, hidden: kind == "shadow", ..Domain::new(&name) };
            let kind = match kind.as_str() {
                "view" => RelationKind::View,
                "virtual" => RelationKind::Virtual,
                _ => RelationKind::Table,
            };
            let relation =
                Relation::read(connection, &name, kind, without_rowid).map_err(|error| plain(&error));
            if let Ok(relation) = &relation {
                domain.fields = Some(relation.columns.clone());
                domain.key = relation.key.iter().map(|name| Path::new(name)).collect();
            }
            domains.push(if kind == RelationKind::View { domain.description("View") } else { domain });
            relations.insert(name, relation);
        }
        Ok(Self { version: Self::version(connection)?, domains: domains.into(), relations })
    }
}

impl Relation {
    fn read(
        connection: &Connection,
        name: &str,
        kind: RelationKind,
        without_rowid: bool,
    ) -> rusqlite::Result<Self> {
        // Generated columns are `hidden` 2 and 3, and are as real as any.
        let mut info =
            connection.prepare_cached("SELECT name, pk FROM pragma_table_xinfo(?) WHERE hidden <> 1")?;
        let columns = info.query_map([name], |row| Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?)))?;
        let columns: Vec<(String, i64)> = columns.collect::<Result<_, _>>()?;
        let mut key: Vec<_> = columns.iter().filter(|(_, place)| *place > 0).collect();
        key.sort_by_key(|(_, place)| place);
        let key: Vec<String> = key.into_iter().map(|(name, _)| name.clone()).collect();
        let columns: Vec<String> = columns.into_iter().map(|(name, _)| name).collect();
        let is_free = |alias: &&str| !columns.iter().any(|name| name.eq_ignore_ascii_case(alias));
        let order: Vec<String> = match (kind, without_rowid) {
            (RelationKind::Table, true) => key.iter().map(|name| identifier(name)).collect(),
            (RelationKind::Table, false) => {
                ["rowid", "_rowid_", "oid"].into_iter().filter(is_free).take(1).map(Into::into).collect()
            }
            _ => Vec::new(),
        };
        let order =
            if order.is_empty() { String::new() } else { format!(" ORDER BY t.{}", order.join(",t.")) };
        Ok(Self { name: name.to_owned(), columns, key, kind, order })
    }
}
