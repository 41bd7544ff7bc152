//! A plan to make one write, as its events leave it.

use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde_json::json;

use super::{Event, EventType, Events, Transaction};
use crate::state::{Error, Json, text, time};

const LASTS: Duration = Duration::from_secs(600);

super::entry::named! {
    Step {
        Planned = "planned",
        Approved = "approved",
        Refused = "refused",
        /// Written before the call is made. With no step after it, the outcome is unknown.
        Started = "started",
        Finished = "finished",
        Checked = "checked",
    }
}

super::entry::named! {
    Standing {
        /// For a person.
        Waiting = "waiting",
        /// For the agent's second call.
        Ready = "ready",
        Expired = "expired",
        Refused = "refused",
        Done = "done",
        Failed = "failed",
        Unknown = "unknown",
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub id: String,
    pub at: String,
    pub by: String,
    /// The fields of all its steps: `operation`, `preview`, `binding`, `approval`, `check`, `done`, `result`, `verdict`.
    pub data: Json,
    pub step: Step,
    /// Who approved or refused it.
    pub decided_by: Option<String>,
}

impl Plan {
    /// The plans whose first event is among `events`, which are in order.
    fn replay(events: Vec<Event>) -> Vec<Self> {
        let mut plans = IndexMap::<String, Self>::new();
        for Event { at, by, subject, data, .. } in events {
            let Some(step) = data["step"].as_str().and_then(|step| step.parse().ok()) else { continue };
            if step == Step::Planned {
                plans.insert(subject.clone(), Self { id: subject, at, by, data, step, decided_by: None });
            } else if let Some(plan) = plans.get_mut(&subject) {
                data.as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(name, value)| plan.data[name] = value.clone());
                plan.decided_by =
                    matches!(step, Step::Approved | Step::Refused).then_some(by).or(plan.decided_by.take());
                plan.step = step;
            }
        }
        plans.into_values().collect()
    }

    fn is_older_than(&self, limit: Duration) -> bool {
        time::parse(&self.at).is_none_or(|at| Timestamp::now().duration_since(at).unsigned_abs() > limit)
    }

    /// An unknown outcome is shown for a week, since nothing ever settles it.
    pub fn needs_a_person(&self) -> bool {
        match self.state() {
            Standing::Unknown => !self.is_older_than(Duration::from_secs(7 * 86_400)),
            state => state == Standing::Waiting,
        }
    }

    pub fn state(&self) -> Standing {
        match (self.step, self.data["done"].as_bool()) {
            (Step::Planned | Step::Approved, _) if self.is_older_than(LASTS) => Standing::Expired,
            (Step::Planned, _) if self.data["approval"] != "plan" => Standing::Waiting,
            (Step::Planned | Step::Approved, _) => Standing::Ready,
            (Step::Refused, _) => Standing::Refused,
            (_, Some(true)) => Standing::Done,
            (_, Some(false)) => Standing::Failed,
            (_, None) => Standing::Unknown,
        }
    }

    /// What a person is shown. No character in it can hide another.
    pub fn question(&self) -> String {
        let [operation, preview] =
            ["operation", "preview"].map(|key| self.data[key].as_str().unwrap_or_default());
        let preview: String =
            preview.split('\n').map(|line| format!("\n  {}", text::one_line(line))).collect();
        format!("{} asks to run {}:{preview}", text::one_line(&self.by), text::one_line(operation))
    }

    pub fn to_json(&self) -> Json {
        let mut row = json!({"id": self.id, "at": self.at, "by": self.by, "state": self.state()});
        let fields = ["operation", "preview", "check", "result", "verdict"]
            .map(|name| (name, self.data[name].clone()));
        for (name, value) in fields
            .into_iter()
            .chain([("decided_by", json!(self.decided_by))])
            .filter(|(_, value)| !value.is_null())
        {
            row[name] = value;
        }
        row
    }
}

impl dyn Transaction + '_ {
    pub fn plan(&self, id: &str) -> Result<Option<Plan>, Error> {
        let own = Events { types: &[EventType::Plan], subject: Some(id), ..Events::default() };
        Ok(Plan::replay(self.some_events(own, usize::MAX)?).pop())
    }

    /// Oldest first, those that the last `events` steps tell of.
    pub fn plans(&self, events: usize) -> Result<Vec<Plan>, Error> {
        let mut last = self.some_events(
            Events { types: &[EventType::Plan], newest_first: true, ..Events::default() },
            events,
        )?;
        last.reverse();
        Ok(Plan::replay(last))
    }

    pub fn add_step(&mut self, plan: &str, step: Step, by: &str, mut data: Json) -> Result<(), Error> {
        data["step"] = step.name().into();
        self.apply(Event::new(EventType::Plan, plan, by, data)).map(drop)
    }
}
