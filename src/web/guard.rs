//! Who may ask: `Host`, `Origin`, the token, and the rate.
//!
//! A token only ever comes in a header, never in a cookie, so no other origin can make a browser send one.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{App, page};
use crate::instance::http::Access;
use crate::provider::{lock, random_hex};
use crate::state::Error;

/// Nothing but our own script and style, and no frame around it.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Caller {
    Agent(String),
    Admin,
    /// On a server with no tokens.
    Anyone,
}

pub(super) struct Guard {
    access: Access,
    address: SocketAddr,
    /// The admin token, or one made for this run.
    admin: String,
    /// Can be exchanged once for `admin`.
    key: Mutex<Option<String>>,
    /// For each caller, the requests that it has in hand, and since when.
    allowances: Mutex<HashMap<Caller, (f64, Instant)>>,
}

/// By their hashes, so that neither the time taken nor a length tells anything.
fn is_same(a: &str, b: &str) -> bool {
    Sha256::digest(a).as_slice().ct_eq(&Sha256::digest(b)).into()
}

impl Guard {
    pub fn new(access: Access, address: SocketAddr) -> Result<Self, Error> {
        if access.tokens.is_empty() && !address.ip().to_canonical().is_loopback() {
            return Err(Error::bad_input(
                "with no [http.tokens] it serves only on loopback, such as 127.0.0.1",
            ));
        }
        let key = access.admin_token.is_none().then(|| random_hex(16)).transpose()?;
        let admin = access.admin_token.clone().map_or_else(|| random_hex(16), Ok)?;
        Ok(Self { access, address, admin, key: Mutex::new(key), allowances: Mutex::default() })
    }

    /// With no tokens there is one, which has no name.
    pub fn actors(&self) -> Vec<Option<String>> {
        self.access
            .tokens
            .keys()
            .cloned()
            .map(Some)
            .chain(self.access.tokens.is_empty().then_some(None))
            .collect()
    }

    /// The key is in the fragment, which no server, log or `Referer` gets.
    pub fn link(&self) -> Option<String> {
        let host = if self.address.ip().is_unspecified() {
            format!("localhost:{}", self.address.port())
        } else {
            self.address.to_string()
        };
        lock(&self.key).as_ref().map(|key| format!("http://{host}/#key={key}"))
    }

    pub fn redeem(&self, key: &str) -> Option<&str> {
        lock(&self.key).take_if(|own| is_same(own, key)).map(|_| self.admin.as_str())
    }

    /// A name that is not ours may be an attacker's, pointed at this address. An address cannot be.
    fn is_own_host(&self, host: &Authority) -> bool {
        let name = host.host().trim_matches(['[', ']']);
        let is_ours =
            |ip: IpAddr| ip.is_loopback() || ip == self.address.ip() || self.address.ip().is_unspecified();
        let is_listed =
            |own: &String| own.eq_ignore_ascii_case(name) || own.eq_ignore_ascii_case(host.as_str());
        !host.as_str().contains('@')
            && (name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(is_ours)
                || self.access.hosts.iter().any(is_listed))
    }

    fn is_from_here(&self, headers: &HeaderMap) -> bool {
        let host = headers
            .get(header::HOST)
            .and_then(|host| Authority::try_from(host.as_bytes()).ok())
            .filter(|host| self.is_own_host(host));
        let is_own_origin = |origin: &HeaderValue| {
            let named = origin
                .to_str()
                .ok()
                .and_then(|origin| origin.strip_prefix("http://").or(origin.strip_prefix("https://")));
            // Behind a proxy that rewrites `Host`, the page's origin is one of `hosts`.
            named.is_some_and(|named| {
                host.iter()
                    .map(Authority::as_str)
                    .chain(self.access.hosts.iter().map(String::as_str))
                    .any(|own| own.eq_ignore_ascii_case(named))
            })
        };
        host.is_some() && headers.get_all(header::ORIGIN).iter().all(is_own_origin)
    }

    fn caller(&self, headers: &HeaderMap) -> Option<Caller> {
        let Some(written) = headers.get(header::AUTHORIZATION) else {
            return self.access.tokens.is_empty().then_some(Caller::Anyone);
        };
        let (_, token) = written
            .to_str()
            .ok()?
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
        let agent = self
            .access
            .tokens
            .iter()
            .find(|(_, own)| is_same(own, token.trim()))
            .map(|(name, _)| Caller::Agent(name.clone()));
        agent.or_else(|| is_same(&self.admin, token.trim()).then_some(Caller::Admin))
    }

    /// A caller may save up two seconds' worth.
    fn is_within_rate(&self, caller: &Caller) -> bool {
        let (mut allowances, most) = (lock(&self.allowances), 2.0 * self.access.rate);
        let (left, since) = allowances.entry(caller.clone()).or_insert((most, Instant::now()));
        *left = most
            .min(*left + std::mem::replace(since, Instant::now()).elapsed().as_secs_f64() * self.access.rate);
        (*left >= 1.0).then(|| *left -= 1.0).is_some()
    }
}

pub(super) fn unauthorized() -> Response {
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], "a valid bearer token is needed\n")
        .into_response()
}

pub(super) async fn check(State(app): State<Arc<App>>, mut request: Request, next: Next) -> Response {
    let (guard, path) = (&app.guard, request.uri().path());
    let mut response = match guard.caller(request.headers()) {
        _ if !guard.is_from_here(request.headers()) => {
            (StatusCode::FORBIDDEN, "this Host or Origin is not allowed; see [http] hosts\n").into_response()
        }
        _ if path == "/healthz" || page::PUBLIC.contains(&path) => next.run(request).await,
        // The page has no data in it, and asks for the token itself.
        None if path == "/" => {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], page::INDEX).into_response()
        }
        None => unauthorized(),
        Some(caller) if !guard.is_within_rate(&caller) => {
            (StatusCode::TOO_MANY_REQUESTS, [(header::RETRY_AFTER, "1")], "past [http] rate\n")
                .into_response()
        }
        Some(caller) => {
            request.extensions_mut().insert(caller);
            next.run(request).await
        }
    };
    let always = [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ];
    response.headers_mut().extend(always.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}
