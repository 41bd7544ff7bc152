//! `http`: a GET, followed through redirects and pages.

use std::collections::HashSet;
use std::io::Read;
use std::time::Duration;

use serde_json_path::JsonPath;
use ureq::http::Response;
use ureq::tls::{Certificate, TlsConfig};
use url::Url;

use super::described::Fetch;
use super::file::{SIZE_LIMIT, read_all, too_large};
use super::paging::Paging;
use super::template::Expander;
use super::tls;
use crate::format::{Documents, Format, Reader};
use crate::state::text::{self, clip};
use crate::state::{Class, Deadline, Error, Evidence, Json, Location, Reading, secret};

const MOST_REDIRECTS: usize = 5;

/// Names and values.
pub(crate) type Headers = Vec<(String, String)>;

pub(crate) struct Http {
    pub url: String,
    pub headers: Headers,
    pub next: Option<JsonPath>,
    pub reader: Reader,
}

/// The first URL of a read, and the headers that only its origin may see.
pub(crate) struct Target {
    pub url: Url,
    pub headers: Headers,
    pub variables: Expander,
}

impl Target {
    pub fn new(url: &str, headers: &Headers) -> Result<Self, Error> {
        let mut variables = Expander::default();
        let url = Url::parse(&variables.expand(url)?).map_err(|error| Error::new(error).at("bad URL"))?;
        Ok(Self { url, headers: variables.expand_values(headers)?, variables })
    }

    /// What it sends that no reply may show: what variables put in its headers, and whatever is named like a secret.
    pub fn credentials(&self) -> secret::Known {
        let query: Vec<_> = self.url.query_pairs().into_owned().collect();
        let is_secret = |(name, value): &&(String, String)| {
            secret::is_secret_name(name)
                || name.to_lowercase().contains("key")
                || self.variables.values().any(|own| value.contains(own))
        };
        let sent = self.headers.iter().chain(&query).filter(is_secret).map(|(_, value)| value.as_str());
        let of_variables =
            self.variables.values().filter(|own| self.headers.iter().any(|(_, value)| value.contains(own)));
        secret::Known::new(sent.chain(of_variables).chain(self.url.password()))
    }

    /// One request. No redirect is followed, no status is an error, and nothing is sent twice.
    pub fn send(
        &self,
        method: &str,
        url: &Url,
        body: Option<&str>,
        time: Duration,
        may_proxy: bool,
    ) -> Result<Response<ureq::Body>, ureq::Error> {
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(time));
        if !may_proxy || url.host_str().is_some_and(tls::is_loopback) {
            config = config.proxy(None);
        }
        if url.scheme() == "https" {
            let roots = tls::system_roots().iter().map(|root| Certificate::from_der(root));
            let checked = TlsConfig::builder()
                .root_certs(roots.into())
                .unversioned_rustls_crypto_provider(tls::provider());
            config = config.tls_config(checked.build());
        }
        let agent = config.user_agent("state-rag-mcp").build().new_agent();
        let headers = self.headers.iter().filter(|_| url.origin() == self.url.origin());
        let request = ureq::http::Request::builder().method(method).uri(url.as_str());
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        match body {
            // Some servers refuse a write that does not give its length.
            None if !matches!(method, "POST" | "PUT" | "PATCH") => agent.run(request.body(())?),
            body => agent.run(request.body(body.unwrap_or_default())?),
        }
    }

    /// The answer to a GET of `url`, after redirects, with the URL that it was found at.
    pub fn redirected(
        &self,
        mut url: Url,
        deadline: &Deadline,
    ) -> Result<(Url, Response<ureq::Body>), Error> {
        for _ in 0..=MOST_REDIRECTS {
            deadline.check()?;
            let failed = |error| deadline.check().err().unwrap_or_else(|| self.variables.error(error));
            let response = self.send("GET", &url, None, deadline.remaining(), true).map_err(failed)?;
            let location = response.headers().get("location").and_then(|value| value.to_str().ok());
            match (response.status().as_u16(), location) {
                (301..=303 | 307 | 308, Some(location)) => url = follow(&url, location)?,
                _ => return Ok((url, response)),
            }
        }
        Err(Error::new(format_args!("more than {MOST_REDIRECTS} redirects")))
    }

    /// Like `redirected`, but any answer other than a whole page is an error.
    pub fn page(&self, url: Url, deadline: &Deadline) -> Result<(Url, Response<ureq::Body>), Error> {
        let (url, response) = self.redirected(url, deadline)?;
        if is_whole(&response) {
            Ok((url, response))
        } else {
            Err(self.refusal(response, &self.credentials()))
        }
    }

    /// Its status, and why if it says so.
    pub fn refusal(&self, response: Response<ureq::Body>, hidden: &secret::Known) -> Error {
        let (status, retry) = (response.status(), response.headers().get("retry-after").cloned());
        let retry = retry
            .map(|time| format!(", retry after {}", clip(&text::from_bytes(time.as_bytes()), 40)))
            .unwrap_or_default();
        let body = read_all(response.into_body().into_reader().take(4096), 0).unwrap_or_default();
        // An API says why. A page of HTML would only cost tokens.
        let said =
            self.variables.error(secret::marked(hidden.mask(text::from_bytes(&body).trim()))).to_string();
        let said = if said.len() < 3 || said.starts_with('<') {
            String::new()
        } else {
            format!(": {}", clip(&said, 150))
        };
        Error::of(
            if status == 429 { Class::RateLimited } else { Class::Upstream },
            format_args!("HTTP {status}{retry}{said}"),
        )
    }
}

/// 206 is only a part, and 202 has no answer yet.
pub(crate) fn is_whole(response: &Response<ureq::Body>) -> bool {
    matches!(response.status().as_u16(), 200 | 201 | 203..=205)
}

/// Whether the request is sure not to have reached the server.
pub(crate) fn never_left(error: &ureq::Error) -> bool {
    match error {
        ureq::Error::Io(error) => error.kind() == std::io::ErrorKind::ConnectionRefused,
        ureq::Error::Timeout(stage) => matches!(stage, ureq::Timeout::Resolve | ureq::Timeout::Connect),
        other => matches!(
            other,
            ureq::Error::HostNotFound
                | ureq::Error::ConnectionFailed
                | ureq::Error::BadUri(_)
                | ureq::Error::Http(_)
        ),
    }
}

pub(crate) fn next_link(response: &Response<ureq::Body>) -> Option<String> {
    let mut links =
        response.headers().get_all("link").iter().map(|value| String::from_utf8_lossy(value.as_bytes()));
    links.find_map(|header| next_in(&header).map(str::to_owned))
}

fn follow(from: &Url, link: &str) -> Result<Url, Error> {
    let to = from.join(link).map_err(|error| Error::new(error).at("bad link"))?;
    let is_safe = to.scheme() == "https" || to.scheme() == from.scheme();
    if is_safe {
        Ok(to)
    } else {
        Err(Error::new(format_args!("a link leads from {} to {}", from.scheme(), to.scheme())))
    }
}

/// The target of `rel="next"` in a `Link` header.
fn next_in(header: &str) -> Option<&str> {
    let is_next = |parameter: &str| {
        let (name, value) = parameter.split_once('=').unwrap_or_default();
        let mut relations = value.trim_matches(['"', ',', ' ']).split_whitespace();
        name.trim().eq_ignore_ascii_case("rel")
            && relations.any(|relation| relation.eq_ignore_ascii_case("next"))
    };
    let links = header.split('<').filter_map(|link| link.split_once('>'));
    links.filter(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target).next()
}

impl Fetch for Http {
    fn location(&self) -> Option<Location> {
        Some(Location::Address(secret::marked(self.url.as_str()).to_string()))
    }

    fn fetch(&self, deadline: &Deadline) -> Result<Reading, Error> {
        let source = clip(&secret::marked(self.url.as_str()).to_string(), 100).into_owned();
        self.pages(Evidence::live(&source), deadline).map_err(|error| error.at(&source))
    }
}

impl Http {
    fn pages(&self, evidence: Evidence, deadline: &Deadline) -> Result<Reading, Error> {
        let target = Target::new(&self.url, &self.headers)?;
        let (mut documents, mut visited, mut size) = (Documents::default(), HashSet::new(), 0);
        let (mut next, mut paging) = (Some(target.url.clone()), Paging::default());
        while let Some(url) = next {
            if !visited.insert(url.clone()) {
                return Err(Error::new(format_args!("page {} links back to an earlier one", visited.len())));
            }
            let in_page = |error: Error| {
                if visited.len() > 1 { error.at(format_args!("page {}", visited.len())) } else { error }
            };
            (next, paging) = self.page(&target, url, deadline, &mut documents, &mut size).map_err(in_page)?;
        }
        let is_wrapper = self.reader.keeps_whole(&documents);
        let mut reading = self.reader.reading(documents, evidence)?;
        if visited.len() > 1 { paging.after_others() } else { paging }.mark(&mut reading, is_wrapper);
        Ok(reading)
    }

    /// Adds one page's documents, and gives the next page and what this one says of others.
    fn page(
        &self,
        target: &Target,
        url: Url,
        deadline: &Deadline,
        documents: &mut Documents,
        size: &mut u64,
    ) -> Result<(Option<Url>, Paging), Error> {
        let (url, response) = target.page(url, deadline)?;
        let (mut link, mut paging) = (next_link(&response), Paging::of(&response));
        let body =
            read_all(response.into_body().into_reader(), 0).map_err(|error| target.variables.error(error))?;
        *size += body.len() as u64;
        if *size > SIZE_LIMIT {
            return Err(too_large());
        }
        let earlier = documents.inputs.len();
        self.reader.add(self.reader.format.unwrap_or(Format::Json), body, documents)?;
        let document = documents.inputs.get(earlier).and_then(|page| page.last());
        document.into_iter().for_each(|document| paging.learn(document));
        if let (Some(path), Some(document)) = (&self.next, document) {
            match path.query(&document.to_json()).first() {
                None | Some(Json::Null | Json::Bool(false)) => {}
                Some(Json::String(text)) => {
                    link = Some(text.clone()).filter(|text| !text.is_empty()).or(link)
                }
                Some(_) => return Err(Error::new("`next` leads to something that is not a URL")),
            }
        }
        Ok((link.map(|link| follow(&url, &link)).transpose()?, paging))
    }
}
