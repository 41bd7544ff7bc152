//! `postgres`: tables and queries, streamed inside one read-only transaction per call.

mod connection;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use futures_util::TryStreamExt;

pub(crate) use self::connection::Connection;
use super::sqlite::Statements;
use super::{About, Query, Source, StateProvider, View, lock};
use crate::format::json;
use crate::state::spelling::quote;
use crate::state::{Deadline, Domain, Error, Evidence};

const NAME: &str = "PostgreSQL";

#[derive(Clone)]
pub(crate) struct Postgres {
    /// A URL or `key=value` settings, with variables.
    pub address: String,
    pub base: PathBuf,
    pub statements: Arc<Statements>,
}

struct Session {
    source: Postgres,
    /// Made by the first read, and not tried twice.
    connection: Mutex<Option<Result<Connection, Error>>>,
}

impl Source for Postgres {
    fn open(&self, _: &Deadline) -> Result<View, Error> {
        View::new(Arc::new(Session { source: self.clone(), connection: Mutex::default() }), About::default())
    }
}

impl StateProvider for Session {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        Ok(Vec::new())
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        let sql = self.source.statements.get(query.domain()).ok_or_else(|| Error::new("no such domain"))?;
        let mut connection = lock(&self.connection);
        let connection =
            connection.get_or_insert_with(|| Connection::for_reading(&self.source, query.deadline));
        let columns = connection
            .as_ref()
            .map_err(Clone::clone)
            .and_then(|open| open.read(sql, query))
            .map_err(|error| error.at(NAME))?;
        // PostgreSQL does not keep the time of a table's last write.
        Ok(Evidence {
            undated: true,
            ..Evidence::recorded(NAME, std::time::SystemTime::now()).with_columns(Some(columns))
        })
    }
}

impl Connection {
    fn for_reading(source: &Postgres, deadline: &Deadline) -> Result<Self, Error> {
        let connection = Self::open(&source.address, &source.base, deadline)?;
        let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL TIME ZONE 'UTC'; SELECT 1; SAVEPOINT reading";
        connection.ask(deadline, connection.client.batch_execute(begin)).map(|()| connection)
    }

    /// Gives the names of the columns.
    fn read(&self, sql: &str, query: &mut Query<'_>) -> Result<Vec<String>, Error> {
        let deadline = query.deadline;
        let failed = |error| self.explain(&error);
        let result = self.run(deadline, async {
            // Going back to the savepoint clears the failure of an earlier read.
            let millis = deadline.remaining().as_millis().clamp(1, i32::MAX as u128);
            let reset = format!("ROLLBACK TO reading; SET LOCAL statement_timeout = {millis}");
            self.client.batch_execute(&reset).await.map_err(failed)?;
            // Preparing it alone shows that it is one whole statement.
            let statement = self.client.prepare(sql).await.map_err(failed)?;
            let mut names = std::collections::HashSet::new();
            if let Some(column) = statement.columns().iter().find(|column| !names.insert(column.name())) {
                return Err(Error::new(format_args!(
                    "two columns are named {}; rename one with AS",
                    quote(column.name())
                )));
            }
            if names.is_empty() {
                return Err(Error::new("`sql` must be a query that only reads"));
            }
            let sql = sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
            let as_json =
                format!("WITH state_rag AS ({sql}\n) SELECT to_json(state_rag.*)::text FROM state_rag");
            let mut rows = std::pin::pin!(self.client.query_raw(&as_json, [0; 0]).await.map_err(failed)?);
            while let Some(row) = rows.try_next().await.map_err(failed)? {
                query.add(json::parse(row.try_get(0).map_err(failed)?)?.into_record());
            }
            Ok(statement.columns().iter().map(|column| column.name().to_owned()).collect())
        });
        result.map_err(|error| {
            let Err(late) = deadline.check() else { return error };
            self.interrupt();
            late
        })
    }
}
