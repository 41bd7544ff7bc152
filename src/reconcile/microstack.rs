//! The demo's reconciler: the manifest against the process table, and its one kind of rule.

use super::{Check, Difference, Drift, DriftKind, Findings, Input};
use crate::state::spelling::quote;
use crate::state::{Deadline, Error, Record, Value};

pub(crate) struct Services {
    inputs: [String; 3],
}

impl Services {
    /// `source` is the name under which the demo's domains are qualified.
    pub fn new(source: &str) -> Self {
        Self { inputs: ["services", "processes", "same_version"].map(|name| format!("{source}.{name}")) }
    }
}

fn text(record: &Record, field: &str) -> String {
    record.get(field).map(Value::to_string).unwrap_or_default()
}

impl Check for Services {
    fn name(&self) -> &str {
        "services"
    }

    fn inputs(&self) -> Vec<&str> {
        self.inputs.iter().map(String::as_str).collect()
    }

    fn run(&self, inputs: &[Input<'_>], _: &Deadline) -> Result<Findings, Error> {
        let [services, processes, rules] = [0, 1, 2].map(|at| &inputs[at].reading.records);
        let mut findings = Findings { checked: services.len() as u64, ..Findings::default() };
        for service in services {
            let (declared, actual) = (text(service, "declared"), text(service, "actual"));
            let kind = match (declared.as_str(), actual.as_str()) {
                ("active", "stopped") => DriftKind::Missing,
                ("disabled", "running") => DriftKind::Orphan,
                _ => continue,
            };
            let detail = format!("declared {declared}, observed {actual}");
            findings.drift.push(Drift::new(kind, self.name(), text(service, "name"), detail));
        }
        for rule in rules {
            self.same_version(rule, services, processes, &mut findings);
        }
        for process in processes {
            let name = text(process, "name");
            let is_known = services.iter().any(|service| text(service, "name") == name)
                || findings.drift.iter().any(|drift| drift.key == name);
            if !is_known {
                let detail = format!("running as {}, declared nowhere", text(process, "user"));
                findings.drift.push(Drift::new(DriftKind::Orphan, self.name(), name, detail));
            }
        }
        Ok(findings)
    }
}

impl Services {
    fn same_version(
        &self,
        rule: &Record,
        services: &[Record],
        processes: &[Record],
        findings: &mut Findings,
    ) {
        let name = text(rule, "name");
        let Some(Value::List(members)) = rule.get("services") else { return };
        let mut running: Vec<(String, String)> = Vec::new();
        for member in members.iter().map(Value::to_string) {
            let versions = processes.iter().filter(|process| text(process, "name") == member);
            let before = running.len();
            running.extend(versions.map(|process| (member.clone(), text(process, "version"))));
            if running.len() == before {
                let declared = services.iter().any(|service| text(service, "name") == member);
                let why = if declared { "is not running" } else { "is no service" };
                findings.unknown.push(format!("rule {}: {} {why}", quote(&name), quote(&member)));
            }
        }
        let Some((first, version)) = running.first() else { return };
        let differing: Vec<_> = running.iter().filter(|(_, other)| other != version).collect();
        if differing.is_empty() {
            return;
        }
        let others: String = differing.iter().map(|(name, other)| format!(", {name} runs {other}")).collect();
        let fields = differing.iter().map(|(name, other)| Difference {
            field: format!("{name}.version"),
            declared: version.as_str().into(),
            observed: other.as_str().into(),
        });
        let drift = Drift::violation(&name, self.name(), &name, format!("{first} runs {version}{others}"));
        findings.drift.push(Drift { fields: fields.collect(), ..drift });
    }
}
