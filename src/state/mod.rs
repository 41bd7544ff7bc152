//! Records, and how a claim about them is judged. No I/O.

pub(crate) mod claim;
pub(crate) mod compare;
mod deadline;
mod domain;
mod error;
mod evidence;
pub(crate) mod filter;
pub(crate) mod lookup;
pub(crate) mod near;
pub(crate) mod number;
mod path;
pub(crate) mod pattern;
pub(crate) mod regex;
pub(crate) mod secret;
pub(crate) mod sort;
pub(crate) mod spelling;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod text;
pub(crate) mod time;
pub(crate) mod typed;
mod value;
mod version;

pub(crate) use compare::{Kind, Truth};
pub(crate) use deadline::{Cancel, Deadline};
pub use domain::Domain;
pub(crate) use domain::{Location, Shown};
pub(crate) use error::Class;
pub use error::Error;
pub use evidence::Evidence;
pub(crate) use evidence::{Basis, Reading};
pub(crate) use filter::Filter;
pub(crate) use path::Path;
pub(crate) use value::{ByName, Json, JsonMap, Record, Text, Value, record, visit_scalars};
