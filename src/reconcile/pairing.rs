//! The generic reconciler: pairs two domains by key, and says what became of each key.

use indexmap::IndexMap;

use super::diff::{Differ, Options};
use super::{Check, Difference, Drift, DriftKind, Findings, Input};
use crate::state::compare::canonical;
use crate::state::spelling::quote;
use crate::state::{Deadline, Domain, Error, Kind, Path, Reading, Record, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Pairing {
    pub name: String,
    pub declared: String,
    pub observed: String,
    pub key: Vec<Path>,
    pub options: Options,
}

/// The records that share one key.
#[derive(Default)]
struct Group<'a> {
    declared: Vec<&'a Record>,
    observed: Vec<&'a Record>,
}

enum Status {
    Ok,
    Missing(String),
    Orphan,
    Mismatch(Vec<Difference>),
    Unknown(String),
}

/// One run over the two sides.
struct Run<'a> {
    pairing: &'a Pairing,
    groups: IndexMap<Vec<String>, Group<'a>>,
    /// Why records may be missing from the declared side, and from the observed.
    gaps: [Option<String>; 2],
    unknown: Vec<String>,
    options: Options,
}

impl Check for Pairing {
    fn name(&self) -> &str {
        &self.name
    }

    fn inputs(&self) -> Vec<&str> {
        vec![&self.declared, &self.observed]
    }

    fn run(&self, inputs: &[Input<'_>], deadline: &Deadline) -> Result<Findings, Error> {
        let run = Run::new(self, inputs)?;
        let mut findings = Findings { unknown: run.unknown.clone(), ..Findings::default() };
        let mut doubts = Vec::new();
        run.judge(deadline, |group, status| {
            findings.checked += u64::from(!group.declared.is_empty());
            let drift = |kind, detail: String| Drift::new(kind, &self.name, self.label(group), detail);
            match status {
                Status::Ok => {}
                Status::Missing(detail) => findings.drift.push(drift(DriftKind::Missing, detail)),
                Status::Orphan => findings.drift.push(drift(DriftKind::Orphan, "not declared".into())),
                Status::Mismatch(fields) => {
                    let detail = match fields.len() {
                        1 => "1 field differs".to_owned(),
                        count => format!("{count} fields differ"),
                    };
                    findings.drift.push(Drift { fields, ..drift(DriftKind::Mismatch, detail) });
                }
                Status::Unknown(cause) if run.unknown.contains(&cause) => {}
                Status::Unknown(cause) => doubts.push(format!("{}: {cause}", quote(&self.label(group)))),
            }
        })?;
        findings.unknown.extend(doubts.first().map(|first| match doubts.len() {
            1 => first.clone(),
            count => format!("{first} (and {} more keys)", count - 1),
        }));
        Ok(findings)
    }
}

impl Pairing {
    /// The two sides joined, as a domain.
    pub fn domain(&self) -> Domain {
        let key = self.key.iter().map(Path::as_str);
        Domain::new(&self.name)
            .description("Declared and observed, joined; status is ok, missing, orphan or mismatch")
            .fields(key.clone().chain(["status", "declared", "observed"]))
            .key(key)
    }

    pub fn join(&self, inputs: &[Input<'_>], deadline: &Deadline) -> Result<Reading, Error> {
        let run = Run::new(self, inputs)?;
        let side = |records: &[&Record]| match records {
            [] => Value::Null,
            [one] => Value::Map(Record::clone(one)),
            several => several.iter().copied().cloned().collect::<Vec<_>>().into(),
        };
        let mut records = Vec::new();
        run.judge(deadline, |group, status| {
            let status = match status {
                Status::Ok => "ok".into(),
                Status::Missing(_) => "missing".into(),
                Status::Orphan => "orphan".into(),
                Status::Mismatch(_) => "mismatch".into(),
                Status::Unknown(cause) => Value::unreadable(cause),
            };
            let sides = [(&group.declared, "declared"), (&group.observed, "observed")];
            let sides = sides.into_iter().zip(&run.gaps).map(|((records, name), gap)| match gap {
                Some(gap) if records.is_empty() => (name, Value::unreadable(gap)),
                _ => (name, side(records)),
            });
            let key = self.key.iter().map(Path::as_str).zip(self.key_values(group));
            records.push(key.chain([("status", status)]).chain(sides).collect());
        })?;
        let evidence = inputs[1].reading.evidence.clone().with_gap(run.unknown.first().cloned());
        Ok(Reading { records, evidence })
    }

    fn key_values<'a>(&'a self, group: &'a Group<'_>) -> impl Iterator<Item = Value> {
        let record = group.declared.iter().chain(&group.observed).next();
        self.key.iter().map(move |part| record.and_then(|record| part.pick(record)).into())
    }

    fn label(&self, group: &Group<'_>) -> String {
        self.key_values(group).map(|part| part.to_string()).collect::<Vec<_>>().join("/")
    }
}

impl<'a> Run<'a> {
    fn new(pairing: &'a Pairing, inputs: &[Input<'a>]) -> Result<Self, Error> {
        let (declared, observed) = (inputs[0], inputs[1]);
        if declared.reading.records.is_empty() {
            return Err(Error::new("nothing is declared, which is more often a fault than a fact"));
        }
        let mut options = pairing.options.clone();
        options.kinds.extend(declared.domain.kinds.iter().chain(&observed.domain.kinds).cloned());
        options.ignore.extend(pairing.key.iter().map(Path::to_string));
        let gaps = [declared, observed].map(|side| side.reading.evidence.gap.clone());
        let unknown = gaps.iter().flatten().cloned().collect();
        let mut run = Self { pairing, groups: IndexMap::new(), gaps, unknown, options };
        let kind = |part| {
            let kinds = [declared, observed].map(|side| side.domain.kind_of(part));
            if kinds[0] == Kind::from_name(part.as_str()) { kinds[1] } else { kinds[0] }
        };
        let kinds: Vec<Kind> = pairing.key.iter().map(kind).collect();
        run.sort_in(0, declared, &kinds);
        run.sort_in(1, observed, &kinds);
        Ok(run)
    }

    fn sort_in(&mut self, side: usize, input: Input<'a>, kinds: &[Kind]) {
        let records = &input.reading.records;
        let (mut keyless, mut unreadable) = (0, false);
        for record in records {
            let part = |(path, kind): (&Path, &Kind)| {
                let value = path.pick(record)?;
                unreadable |= matches!(value, Value::Unreadable(_));
                canonical(&value, *kind).filter(|text| !text.is_empty())
            };
            let Some(key) = self.pairing.key.iter().zip(kinds).map(part).collect() else {
                keyless += 1;
                continue;
            };
            let group = self.groups.entry(key).or_default();
            if side == 0 { group.declared.push(record) } else { group.observed.push(record) }
        }
        if keyless > 0 {
            let key: Vec<String> = self.pairing.key.iter().map(|part| quote(part.as_str())).collect();
            let (name, all) = (["declared", "observed"][side], records.len());
            let cause = format!("{keyless} of {all} {name} records have no {}", key.join(" and "));
            // Such a record may be the partner that seems to be missing.
            if unreadable || keyless == all {
                self.gaps[side] = Some(cause.clone());
            }
            self.unknown.push(cause);
        }
    }

    fn judge(&self, deadline: &Deadline, mut visit: impl FnMut(&Group<'a>, Status)) -> Result<(), Error> {
        let differ = Differ::new(&self.options, deadline);
        for group in self.groups.values() {
            deadline.check()?;
            visit(group, self.status(group, &differ)?);
        }
        Ok(())
    }

    fn status(&self, group: &Group<'_>, differ: &Differ<'_>) -> Result<Status, Error> {
        let unless = |gap: &Option<String>, status| gap.clone().map_or(status, Status::Unknown);
        let declared = match group.declared.as_slice() {
            [] => return Ok(unless(&self.gaps[0], Status::Orphan)),
            [one] => one,
            several => return Ok(Status::Unknown(format!("declared {} times", several.len()))),
        };
        if group.observed.is_empty() {
            return Ok(unless(&self.gaps[1], Status::Missing("not observed".into())));
        }
        let (mut differences, mut doubt) = (Vec::new(), None);
        for observed in &group.observed {
            let mut diff = differ.diff(declared, observed)?;
            diff.differences.retain(|difference| !differences.contains(difference));
            differences.append(&mut diff.differences);
            doubt = doubt.or(diff.doubt);
        }
        Ok(if differences.is_empty() { unless(&doubt, Status::Ok) } else { Status::Mismatch(differences) })
    }
}
