//! Operations in a call: a read as a domain, and an action as the remedy for drift.

use serde_json::json;

use super::catalogue::{Entry, Origin};
use super::snapshot::Snapshot;
use super::tools::Tool;
use crate::action::{Failure, Offered, Operation};
use crate::reconcile::Drift;
use crate::state::spelling::quote;
use crate::state::{Class, Error, Json, Reading};

impl Snapshot<'_> {
    /// `None` if the name is no operation's. An action may share its name with a domain, so it is never meant.
    pub fn find_operation(&self, name: &str) -> Option<Result<Entry<'_>, Error>> {
        let at = self.system.catalogue.owner(name).filter(|_| self.is_operation(name))?;
        let offered = &self.system.catalogue.services[at];
        let operations =
            self.operations[at].get_or_init(|| offered.operations(&self.deadline(offered.gate.timeout)));
        Some(operations.as_ref().map_err(Clone::clone).and_then(|operations| {
            match Offered::pick(operations, name)? {
                Operation { writes: true, .. } => Err(Error::of(
                    Class::Denied,
                    format_args!("{} is a write, which only state_act can make", quote(name)),
                )),
                operation => {
                    Ok(Entry { domain: &operation.domain, origin: Origin::Operation(operation, None) })
                }
            }
        }))
    }

    /// Told from the name, without reading a document or starting a server.
    pub fn is_operation(&self, name: &str) -> bool {
        let catalogue = &self.system.catalogue;
        catalogue.owner(name).is_some_and(|at| !catalogue.services[at].is_action())
    }

    /// The domain that a call or a claim names, with its `args`.
    pub fn find_with<'s>(&'s self, name: &str, args: Option<&'s Json>) -> Result<Entry<'s>, Error> {
        let entry = self.find(name).map_err(|error| self.as_record(name, error))?;
        match (entry.origin, args.filter(|args| **args != json!({}))) {
            (Origin::Operation(operation, _), args) => {
                Ok(Entry { origin: Origin::Operation(operation, args), ..entry })
            }
            (_, None) => Ok(entry),
            _ => Err(Error::bad_input(format_args!(
                "{} is no operation, and takes no `args`; use `filter`",
                quote(name)
            ))),
        }
    }

    pub fn call(&self, operation: &Operation, args: Option<&Json>) -> Result<Reading, Error> {
        let open = || Tool::Query.call(json!({"domain": "operations", "filter": {"id": operation.id()}}));
        let prepared = operation.prepare(args).map_err(|error| error.with_next(open()))?;
        (prepared.run)(&self.deadline(operation.domain.timeout))
            .map_err(|failure| Failure::into_error(failure).at(operation.id()))
    }

    /// The arguments of `state_act` for the first action whose check is about the drift's record.
    pub fn remedy(&self, drift: &Drift) -> Option<Json> {
        let observed = self
            .system
            .joins
            .iter()
            .find(|(domain, _)| domain.name == drift.domain)
            .map(|(_, pairing)| pairing.observed.as_str());
        // A check may have the qualified name.
        let is_about = |domain: &str| {
            [domain, domain.split_once('.').map_or(domain, |(_, bare)| bare)]
                .iter()
                .any(|name| *name == drift.domain || Some(*name) == observed)
        };
        let remedy = |action: &std::sync::Arc<crate::action::command::Action>| {
            Some(json!({"operation": action.name, "args": action.mends(drift, is_about)?}))
        };
        self.system.catalogue.actions.iter().find_map(remedy)
    }
}
