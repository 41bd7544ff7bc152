//! `postgres`: tables and queries, streamed inside one read-only transaction per call.
//!
//! The driver's blocking client cannot be interrupted, so the async one runs here on a runtime of its own.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::TryStreamExt;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::runtime::Runtime;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::sqlite::Statements;
use super::template::Expander;
use super::{About, Query, Source, StateProvider, View, lock, tls};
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

struct Connection {
    client: Client,
    tls: MakeRustlsConnect,
    variables: Expander,
    runtime: Background,
}

/// A runtime that does not wait for a hung name lookup when it is dropped.
struct Background(Option<Runtime>);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Background {
    fn run<T>(&self, deadline: &Deadline, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
        self.0.as_ref().ok_or_else(|| Error::new("the connection is closed"))?.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                deadline.check()?;
                if let Ok(result) = tokio::time::timeout(deadline.tick(), &mut work).await {
                    return result;
                }
            }
        })
    }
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
        let connection = connection.get_or_insert_with(|| Connection::open(&self.source, query.deadline));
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
    fn open(source: &Postgres, deadline: &Deadline) -> Result<Self, Error> {
        let mut variables = Expander::default();
        let address = variables.expand(&source.address)?;
        let (config, tls) = settings(&address, &source.base).map_err(|error| variables.error(error))?;
        let runtime = Background(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?));
        let client = runtime.run(deadline, async {
            let (client, link) = config.connect(tls.clone()).await.map_err(|error| explain(&error, &variables))?;
            tokio::spawn(link);
            let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL TIME ZONE 'UTC'; SELECT 1; SAVEPOINT reading";
            client.batch_execute(begin).await.map_err(|error| explain(&error, &variables))?;
            Ok(client)
        })?;
        Ok(Self { client, tls, variables, runtime })
    }

    /// Gives the names of the columns.
    fn read(&self, sql: &str, query: &mut Query<'_>) -> Result<Vec<String>, Error> {
        let deadline = query.deadline;
        let failed = |error| explain(&error, &self.variables);
        let result = self.runtime.run(deadline, async {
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
            let cancel =
                async { self.client.cancel_token().cancel_query(self.tls.clone()).await.map_err(failed) };
            _ = self.runtime.run(&Deadline::after(Duration::from_millis(500), &Default::default()), cancel);
            late
        })
    }
}

/// The driver's own text is only "db error" or the like.
fn explain(error: &tokio_postgres::Error, variables: &Expander) -> Error {
    variables.error(error.as_db_error().map_or_else(|| chain(error), |said| said.message().to_owned()))
}

fn chain(error: &tokio_postgres::Error) -> String {
    std::error::Error::source(error).map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}

/// Takes `sslmode` and `sslrootcert` out of the address, since the driver knows them only in part.
///
/// Whenever TLS is used, the certificate and its name are checked. A server on this machine needs no TLS.
fn settings(address: &str, base: &std::path::Path) -> Result<(Config, MakeRustlsConnect), Error> {
    let (mut mode, mut root) = (None, None);
    let mut keep = |key: &str, value: &str| {
        match key {
            "sslmode" => mode = Some(value.to_owned()),
            "sslrootcert" => root = Some(value.to_owned()),
            _ => return true,
        }
        false
    };
    let rest = match address.split_once('?').filter(|_| address.contains("://")) {
        Some((start, parameters)) => {
            let kept = parameters
                .split('&')
                .filter(|one| url::form_urlencoded::parse(one.as_bytes()).all(|(k, v)| keep(&k, &v)));
            format!("{start}?{}", kept.collect::<Vec<_>>().join("&"))
        }
        None => {
            let kept = address
                .split(' ')
                .filter(|one| one.split_once('=').is_none_or(|(k, v)| keep(k, v.trim_matches('\''))));
            kept.collect::<Vec<_>>().join(" ")
        }
    };
    let mut config: Config = rest.trim_end_matches('?').parse().map_err(|error| Error::new(chain(&error)))?;
    let is_local = config.get_hostaddrs().iter().all(|address| address.is_loopback())
        && config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(name) if !tls::is_loopback(name)));
    let uses_tls = match mode.as_deref() {
        Some("disable") => false,
        None | Some("allow" | "prefer") => !is_local || root.is_some(),
        Some("require" | "verify-ca" | "verify-full") => true,
        Some(_) => {
            return Err(Error::new("`sslmode` must be disable, prefer, require, verify-ca or verify-full"));
        }
    };
    config
        .ssl_mode(if uses_tls { SslMode::Require } else { SslMode::Disable })
        .application_name("state-rag-mcp");
    let mut roots = rustls::RootCertStore::empty();
    match root.filter(|root| root != "system") {
        Some(file) => {
            let read = CertificateDer::pem_file_iter(base.join(file))
                .and_then(Iterator::collect::<Result<Vec<_>, _>>);
            roots.add_parsable_certificates(read.map_err(|error| Error::new(error).at("sslrootcert"))?)
        }
        None => {
            roots.add_parsable_certificates(uses_tls.then(tls::system_roots).into_iter().flatten().cloned())
        }
    };
    let versions =
        rustls::ClientConfig::builder_with_provider(tls::provider()).with_safe_default_protocol_versions();
    let checked = versions.map_err(Error::new)?.with_root_certificates(roots).with_no_client_auth();
    Ok((config, MakeRustlsConnect::new(checked)))
}
