//! `[http]`: who may call `serve`.

use indexmap::IndexMap;

use super::Sources;
use super::spec::Spec;
use crate::format;
use crate::provider::file::read_text;
use crate::provider::template::Expander;
use crate::state::Error;
use crate::state::spelling::quote;

/// With its variables expanded.
pub(crate) struct Access {
    pub tokens: IndexMap<String, String>,
    pub admin_token: Option<String>,
    pub hosts: Vec<String>,
    pub rate: f64,
}

impl Sources {
    /// Only `serve` needs the tokens, so no other command asks for their variables.
    pub fn access(&self) -> Result<Access, Error> {
        let read = |path| format::toml::read::<Spec>(&read_text(path)?.0);
        let spec = self.config.as_deref().map(read).transpose()?.unwrap_or_default().http;
        let mut seen = Vec::new();
        let mut token = |name: &str, written: &str| {
            let token =
                Expander::default().expand(written).map_err(Error::bad_input).and_then(|token| match token {
                    _ if token.len() < 16 || !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                        Err(Error::bad_input(
                            "it needs at least 16 characters and no space; `openssl rand -hex 16` makes one",
                        ))
                    }
                    _ if seen.contains(&token) => {
                        Err(Error::bad_input("another has the same value, so they could not be told apart"))
                    }
                    _ if !(1..=60).contains(&name.len()) || name == "admin" => {
                        Err(Error::bad_input("its name must have 1 to 60 characters, and not be `admin`"))
                    }
                    _ => Ok(token),
                });
            token
                .inspect(|token| seen.push(token.clone()))
                .map_err(|error| error.at(format_args!("[http] {}", quote(name))))
        };
        Ok(Access {
            tokens: spec
                .tokens
                .iter()
                .map(|(name, written)| Ok((name.clone(), token(name, written)?)))
                .collect::<Result<_, Error>>()?,
            admin_token: spec.admin_token.map(|written| token("admin_token", &written)).transpose()?,
            hosts: spec.hosts,
            rate: spec.rate.map_or(200.0, |rate| rate.get().into()),
        })
    }
}
