//! `index`: builds the search index ahead of time.

use super::told;
use crate::search::{Effort, Shortfall};
use crate::state::{Cancel, Deadline, Error, Json};
use crate::system::System;

impl System {
    /// Indexes everything, however long it takes. Gives the number of items in each place, and what was skipped.
    pub(crate) fn index(
        &self,
        rebuild: bool,
        progress: &dyn Fn(&'static str, usize, usize),
    ) -> Result<Json, Error> {
        if !self.offer.library && !self.offer.operations {
            return Err(Error::bad_input(
                "there is nothing to index; add [library.NAME], [api.NAME] or [mcp.NAME] to the instance file",
            ));
        }
        let (deadline, timeout) =
            (Deadline::after(std::time::Duration::MAX, &Cancel::default()), self.timeout.saturating_mul(12));
        let (listing, mut shortfall) = (deadline.anew(self.timeout), Shortfall::default());
        let counts = self.finder.build(
            &self.catalogue.feeds(&listing),
            rebuild,
            &Effort { deadline: &deadline, timeout, progress },
            &mut shortfall,
        )?;
        Ok(counts
            .into_iter()
            .map(|(place, count)| (place.name().to_owned(), count.into()))
            .chain(told(shortfall, usize::MAX))
            .collect())
    }
}
