//! When work must stop: at a time limit, when the caller cancels, or when the program ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::Error;

/// How long a blocked thread may go without looking at its deadline.
const TICK: Duration = Duration::from_millis(20);

static ENDING: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Debug, Default)]
pub(crate) struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn everything() {
        ENDING.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<(), Error> {
        let cancelled = self.0.load(Ordering::Relaxed) || ENDING.load(Ordering::Relaxed);
        if cancelled { Err(Error::new("cancelled")) } else { Ok(()) }
    }

    pub fn sleep(&self, time: Duration) -> Result<(), Error> {
        let deadline = Deadline::after(time, self);
        while deadline.check().is_ok() {
            std::thread::sleep(deadline.tick());
        }
        self.check()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Deadline {
    until: Instant,
    limit: Duration,
    cancel: Cancel,
}

impl Deadline {
    pub fn after(limit: Duration, cancel: &Cancel) -> Self {
        // Adding more would overflow some clocks, and nobody waits a year.
        let limit = limit.min(Duration::from_secs(365 * 86_400));
        Self { until: Instant::now() + limit, limit, cancel: cancel.clone() }
    }

    /// What is left of the limit once `spent` is used up.
    ///
    /// One runaway read should not make every later one unknown, so each gets a twentieth, up to twice the limit.
    pub fn after_spending(self, spent: Duration) -> Self {
        let grace = if spent < self.limit * 2 { self.limit / 20 } else { Duration::ZERO };
        Self { until: Instant::now() + self.limit.saturating_sub(spent).max(grace), ..self }
    }

    /// Another limit from now, for the same call.
    pub fn anew(&self, limit: Duration) -> Self {
        Self::after(limit, &self.cancel)
    }

    pub fn remaining(&self) -> Duration {
        self.until.saturating_duration_since(Instant::now())
    }

    /// How long to block before the next `check`.
    pub fn tick(&self) -> Duration {
        self.remaining().min(TICK)
    }

    pub fn check(&self) -> Result<(), Error> {
        self.cancel.check()?;
        if self.remaining().is_zero() {
            return Err(Error::new(format_args!("timed out after {} s", self.limit.as_secs_f64())));
        }
        Ok(())
    }
}

#[cfg(test)]
impl Default for Deadline {
    fn default() -> Self {
        Self::after(Duration::from_secs(10), &Cancel::default())
    }
}
