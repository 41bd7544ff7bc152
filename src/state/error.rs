//! The one error type.

use std::fmt::Display;

use serde_json::json;

use super::{Json, secret, text};

/// Why something could not be read or done. A claim that rests on it is `unknown`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(crate) class: Class,
    message: String,
    /// What its reply has besides.
    more: Vec<(&'static str, Json)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Class {
    BadInput,
    NotFound,
    Gone,
    Conflict,
    Unsupported,
    Upstream,
    RateLimited,
    Denied,
    /// Denied only until a person approves, which a front end may be able to ask for.
    #[serde(rename = "denied")]
    Unapproved,
    Internal,
}

impl Error {
    /// A source could not be read. Say what was tried and why it failed.
    pub fn new(cause: impl Display) -> Self {
        Self::of(Class::Upstream, cause)
    }

    pub(crate) fn of(class: Class, cause: impl Display) -> Self {
        // Causes quote other programs, which quote their command lines and URLs.
        let message = cause.to_string();
        Self { class, message: secret::mask_text(&message).unwrap_or(message), more: Vec::new() }
    }

    pub(crate) fn bad_input(cause: impl Display) -> Self {
        Self::of(Class::BadInput, cause)
    }

    /// Says where it happened.
    pub(crate) fn at(mut self, place: impl Display) -> Self {
        self.message = Self::new(format_args!("{place}: {}", self.message)).message;
        self
    }

    /// Offers a call that works.
    pub(crate) fn with_next(self, call: Json) -> Self {
        self.with("next", call)
    }

    pub(crate) fn with(mut self, key: &'static str, value: Json) -> Self {
        self.more.push((key, value));
        self
    }

    pub(crate) fn to_json(&self) -> Json {
        let mut reply = json!({"error": self.class, "message": text::clip(&self.message, 1000)});
        self.more.iter().for_each(|(key, value)| reply[key] = value.clone());
        reply
    }

    /// Runs `work`, and turns a panic into an error.
    pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let cause = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(Self::of(Class::Internal, format_args!("panicked: {cause}")))
        })
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}
