//! A `Reconciler` as a provider of two hidden domains, which the generic pairing then reads.

use super::{Query, Reconciler, StateProvider};
use crate::state::{Domain, Error, Evidence};

pub(crate) const DECLARED: &str = "declared";
pub(crate) const OBSERVED: &str = "observed";

pub(crate) struct Sides<R>(pub R);

impl<R: Reconciler> StateProvider for Sides<R> {
    fn list_domains(&self) -> Result<Vec<Domain>, Error> {
        Ok([DECLARED, OBSERVED].map(|name| Domain { hidden: true, ..Domain::new(name) }).into())
    }

    fn query(&self, query: &mut Query<'_>) -> Result<Evidence, Error> {
        if query.domain() == DECLARED { self.0.declared(query) } else { self.0.observe(query) }
    }
}
