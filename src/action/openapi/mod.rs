//! `[api.NAME]`: each operation of an OpenAPI 3 document.

mod request;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::schema::{self, resolve};
use super::{Callable, Gate, Operation, Prepared, Service};
use crate::format;
use crate::provider::file::{self, Stamp};
use crate::provider::http::Headers;
use crate::provider::lock;
use crate::state::{Deadline, Error, Json, JsonMap};

const METHODS: [&str; 8] = ["get", "head", "options", "post", "put", "patch", "delete", "trace"];
/// The specification has a parameter of one of these names ignored, or it would let an agent redirect or sign a request.
const OWN_HEADERS: [&str; 9] = [
    "accept",
    "content-type",
    "authorization",
    "host",
    "cookie",
    "content-length",
    "transfer-encoding",
    "x-http-method-override",
    "x-method-override",
];

pub(crate) struct Api {
    name: String,
    path: PathBuf,
    gate: Gate,
    remote: Arc<Remote>,
    /// With the version of the file.
    read: Mutex<Option<(String, Arc<[Operation]>)>>,
}

/// Both may have variables in them.
pub(crate) struct Remote {
    pub base_url: String,
    pub headers: Headers,
}

struct Route {
    remote: Arc<Remote>,
    document: Arc<Json>,
    path: String,
    method: &'static str,
}

impl Api {
    pub fn new(name: &str, path: PathBuf, remote: Remote, gate: Gate) -> Self {
        Self { name: name.to_owned(), path, gate, remote: remote.into(), read: Mutex::default() }
    }

    pub(crate) fn parse(&self, text: String) -> Result<Arc<[Operation]>, Error> {
        let document = match text.trim_start().starts_with(['{', '/']) {
            true => format::json::parse(text)?,
            false => format::yaml::parse(&text)?.into_iter().next().unwrap_or_default(),
        };
        let document = Arc::new(document.to_json());
        if !super::spelt(&document["openapi"]).starts_with('3') {
            let advice = if document.get("swagger").is_some() { "; convert it from Swagger 2" } else { "" };
            return Err(Error::new(format_args!("it is not an OpenAPI 3 document{advice}")));
        }
        let (mut operations, mut taken) = (Vec::new(), HashSet::new());
        for (path, item) in
            document["paths"].as_object().into_iter().flatten().filter(|(path, _)| path.starts_with('/'))
        {
            let item = resolve(&document, item).map_err(|error| error.at(path))?;
            for (method, written) in
                METHODS.into_iter().filter_map(|method| Some((method, item.get(method)?)))
            {
                let of_route = || {
                    path.split(|c: char| !c.is_alphanumeric())
                        .filter(|word| !word.is_empty())
                        .fold(method.to_owned(), |name, word| name + "_" + word)
                };
                let mut name = written["operationId"]
                    .as_str()
                    .filter(|name| !name.is_empty())
                    .map_or_else(of_route, str::to_owned);
                while !taken.insert(name.clone()) {
                    name = format!("{name}_{}", of_route());
                }
                let route = Route {
                    remote: self.remote.clone(),
                    document: document.clone(),
                    path: path.clone(),
                    method,
                };
                let about = ["summary", "description"]
                    .map(|key| written[key].as_str().or(item[key].as_str()).unwrap_or_default());
                let (id, names) = (
                    format!("{}.{name}", self.name),
                    vec![name, format!("{} {path}", method.to_uppercase())],
                );
                operations.extend(self.gate.admit(id, names, about, METHODS[..3].contains(&method), route));
            }
        }
        Ok(operations.into())
    }
}

impl Service for Api {
    fn version(&self, _: &Deadline) -> Result<String, Error> {
        let version =
            Stamp::of(&self.path).map_err(|error| error.at(file::short_name(&self.path)))?.version();
        Ok(if version.is_empty() { version } else { format!("{version} {}", self.gate.written) })
    }

    fn operations(&self, deadline: &Deadline) -> Result<Arc<[Operation]>, Error> {
        let (mut read, version) = (lock(&self.read), self.version(deadline)?);
        if let Some((_, operations)) =
            read.as_ref().filter(|(known, _)| !version.is_empty() && *known == version)
        {
            return Ok(operations.clone());
        }
        let operations = file::read_text(&self.path).and_then(|(text, _)| self.parse(text));
        let operations = operations.map_err(|error| error.at(file::short_name(&self.path)))?;
        *read = Some((version, operations.clone()));
        Ok(operations)
    }
}

impl Route {
    fn item(&self) -> Result<&Json, Error> {
        resolve(&self.document, &self.document["paths"][&self.path])
    }

    /// Those that an agent may give. An operation's own replace those of its path.
    fn parameters(&self) -> Result<Vec<&Json>, Error> {
        let (item, mut all) = (self.item()?, indexmap::IndexMap::new());
        for written in [item, &item[self.method]]
            .into_iter()
            .filter_map(|owner| owner["parameters"].as_array())
            .flatten()
        {
            let parameter = resolve(&self.document, written)?;
            all.extend(parameter["name"].as_str().zip(parameter["in"].as_str()).map(|key| (key, parameter)));
        }
        let is_set = |name: &str| {
            self.remote
                .headers
                .iter()
                .map(|(own, _)| own.as_str())
                .chain(OWN_HEADERS)
                .any(|own| own.eq_ignore_ascii_case(name))
        };
        let is_in_url = |name: &str| {
            self.remote.base_url.split(['?', '&']).skip(1).any(|pair| pair.split('=').next() == Some(name))
        };
        all.retain(|&(name, place), _| {
            // Arguments go by name, so the path's value must not be sent a second time.
            let is_free = !self.path.contains(&format!("{{{name}}}"));
            place == "path"
                || (is_free
                    && ((place == "query" && !is_in_url(name)) || (place == "header" && !is_set(name))))
        });
        Ok(all.into_values().collect())
    }

    /// The media type that is sent, the body's schema, and whether a body is required.
    fn body(&self) -> Result<Option<(&str, &Json, bool)>, Error> {
        let body = resolve(&self.document, &self.item()?[self.method]["requestBody"])?;
        let preference = |(media, _): &(&String, &Json)| {
            ["json", "x-www-form-urlencoded", "text/"]
                .iter()
                .position(|part| media.contains(part))
                .unwrap_or(3)
        };
        let content = body["content"]
            .as_object()
            .into_iter()
            .flatten()
            .min_by_key(preference)
            .filter(|_| !METHODS[..3].contains(&self.method));
        Ok(content.map(|(media, content)| (media.as_str(), &content["schema"], body["required"] == true)))
    }
}

impl Callable for Route {
    fn schema(&self) -> Result<Json, Error> {
        let (mut properties, mut required) = (JsonMap::new(), Vec::new());
        // Some documents leave out a parameter that their path has.
        super::fill(&self.path, |name| {
            required.push(name.to_owned());
            properties.insert(name.to_owned(), json!({})).and(None)
        });
        for parameter in self.parameters()? {
            let name = super::spelt(&parameter["name"]);
            let of_content = || parameter["content"].as_object()?.values().next()?.get("schema");
            let schema = parameter.get("schema").or_else(of_content).unwrap_or(&Json::Null);
            properties
                .insert(name.clone(), json!({"allOf": [schema], "description": parameter["description"]}));
            required.extend((parameter["required"] == true).then_some(name));
        }
        if let Some((_, schema, is_required)) = self.body()? {
            properties.insert("body".into(), schema.clone());
            required.extend(is_required.then(|| "body".to_owned()));
        }
        schema::bundle(
            &json!({"properties": properties, "required": required, "additionalProperties": false}),
            &self.document,
        )
    }

    fn prepare(&self, args: &JsonMap, is_read: bool) -> Result<Prepared<'_>, Error> {
        request::prepare(self, args, is_read)
    }
}
