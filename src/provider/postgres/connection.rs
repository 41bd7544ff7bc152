//! A connection that blocking code can use, and interrupt at a deadline.
//!
//! The driver's blocking client cannot be interrupted, so the async one runs here on a runtime of its own.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::runtime::Runtime;
use tokio::sync::Notify;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::{AsyncMessage, Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::provider::template::Expander;
use crate::provider::tls;
use crate::state::{Deadline, Error};

pub(crate) struct Connection {
    pub client: Client,
    /// Of a `NOTIFY` on a channel that it listens to, and of the connection's end.
    pub notified: Arc<Notify>,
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

impl Connection {
    /// Fails if the address is malformed. It connects to nothing.
    pub fn check(address: &str, base: &Path) -> Result<(), Error> {
        let mut variables = Expander::default();
        settings(&variables.expand(address)?, base).map(drop).map_err(|error| variables.error(error))
    }

    /// `address` may have variables in it, and paths in it start at `base`.
    pub fn open(address: &str, base: &Path, deadline: &Deadline) -> Result<Self, Error> {
        let mut variables = Expander::default();
        let (config, tls) =
            settings(&variables.expand(address)?, base).map_err(|error| variables.error(error))?;
        let runtime = Background(Some(tokio::runtime::Builder::new_current_thread().enable_all().build()?));
        let notified = Arc::new(Notify::new());
        let client = runtime.run(deadline, async {
            let (client, mut link) =
                config.connect(tls.clone()).await.map_err(|error| explain(&error, &variables))?;
            let notified = notified.clone();
            tokio::spawn(async move {
                while let Some(Ok(message)) = std::future::poll_fn(|context| link.poll_message(context)).await
                {
                    matches!(message, AsyncMessage::Notification(_)).then(|| notified.notify_one());
                }
                drop(link);
                notified.notify_one();
            });
            Ok(client)
        })?;
        Ok(Self { client, notified, tls, variables, runtime })
    }

    pub fn run<T>(
        &self,
        deadline: &Deadline,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        self.runtime.run(deadline, work)
    }

    /// Runs one request of the driver.
    pub fn ask<T>(
        &self,
        deadline: &Deadline,
        request: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Error> {
        self.run(deadline, async { request.await.map_err(|error| self.explain(&error)) })
    }

    pub fn explain(&self, error: &tokio_postgres::Error) -> Error {
        explain(error, &self.variables)
    }

    /// Asks the server to stop the statement that is running.
    pub fn interrupt(&self) {
        let deadline = Deadline::after(Duration::from_millis(500), &Default::default());
        _ = self.ask(&deadline, self.client.cancel_token().cancel_query(self.tls.clone()));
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
fn settings(address: &str, base: &Path) -> Result<(Config, MakeRustlsConnect), Error> {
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
