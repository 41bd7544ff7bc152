//! `doctor`: reads everything once, and says what each source costs and what is wrong with it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::assess::{Report, Scope};
use super::catalogue::{Entry, Origin};
use super::snapshot::Snapshot;
use super::{System, fields, onboard, side_by_side};
use crate::digest::Budget;
use crate::provider::{Flow, Hints, program};
use crate::state::spelling::quote;
use crate::state::{Cancel, Error, Location, Value};

#[derive(Default, serde::Serialize)]
pub(crate) struct Diagnosis {
    pub domains: Vec<DomainHealth>,
    pub reconcilers: Vec<Paired>,
    /// Each makes something unknown, or its drift false.
    pub problems: Vec<Finding>,
    pub warnings: Vec<Finding>,
}

#[derive(serde::Serialize)]
pub(crate) struct DomainHealth {
    pub name: String,
    /// The path, program or address.
    pub source: String,
    pub readable: bool,
    /// `None` if it is unreadable or too long to count.
    pub records: Option<u64>,
    pub milliseconds: u128,
    /// Estimated.
    pub digest_tokens: usize,
}

#[derive(serde::Serialize)]
pub(crate) struct Paired {
    pub name: String,
    pub declared: u64,
    pub paired: u64,
}

#[derive(serde::Serialize)]
pub(crate) struct Finding {
    pub subject: String,
    pub cause: String,
    pub fix: String,
}

impl Diagnosis {
    pub fn first_problem(&self) -> Option<String> {
        self.problems.first().map(|problem| problem.cause.clone())
    }

    /// One cause is told once, however many things it breaks.
    fn problem(&mut self, subject: &str, cause: &str) {
        if !self.problems.iter().any(|known| cause.contains(&known.cause)) {
            self.problems.push(Finding {
                subject: subject.to_owned(),
                cause: cause.to_owned(),
                fix: fix(cause).to_owned(),
            });
        }
    }
}

/// Causes come from many programs and libraries, so they are told apart by their words.
fn fix(cause: &str) -> &'static str {
    const FIXES: [(&str, &str); 21] = [
        ("journal in postgresql", "start the database, or correct the journal's URL and its user's rights"),
        (
            "journal ",
            "check its folder's permissions and free space; if it is damaged, restore a copy or import an export into a new one",
        ),
        ("daemon", "start the daemon"),
        ("not a git repository", "point `git` at a repository, or remove it"),
        ("did you mean", "correct the spelling"),
        ("not installed", "install the program, or write its absolute path in `command`"),
        ("no such file", "create the file, or correct its path, which is relative to the instance file"),
        ("is not set", "set the variable here and in the client's entry, or give a default: ${NAME:-value}"),
        (
            "timed out",
            "make the source quicker, or raise `timeout`; add `on_demand = true` to keep it out of the digest",
        ),
        ("permission denied", "give this user access"),
        ("locked", "end the writer's transaction, or put the database in WAL mode"),
        (
            "certificate",
            "name the authority in SSL_CERT_FILE or `sslrootcert`, and use the host name on the certificate",
        ),
        ("refused", "start the service, or correct its address"),
        ("http 40", "check the URL, and the credentials in `headers`"),
        ("max_age", "run whatever writes it, or raise `max_age`"),
        ("allow_empty", "find out why it is empty; if that is right, set `allow_empty = true`"),
        ("matches no record", "correct the rule's `filter`, or set `allow_empty = true`"),
        ("records have no", "make `key` a field of both sides; `fields` renames one"),
        (" times", "add a field to `key`, or leave the repeats out with `where`"),
        ("exit ", "run the command yourself, and mend what it reports"),
        ("line ", "repair the file at that line, or set `format` to what it really is"),
    ];
    let cause = cause.to_lowercase();
    let known = FIXES.iter().find(|(sign, _)| cause.contains(sign));
    known.map_or("check this source's settings, and look at it with `state-rag-mcp query`", |(_, fix)| fix)
}

impl System {
    /// The programs that its commands run.
    pub(crate) fn programs(&self) -> Vec<PathBuf> {
        let cancel = Cancel::default();
        let snapshot = Snapshot::new(self, &cancel);
        let program = |(_, entry): &(String, Entry<'_>)| match &entry.domain.location {
            Some(Location::Program(program)) => Some(program.clone()),
            _ => None,
        };
        snapshot.catalogue().entries.iter().filter_map(program).collect()
    }

    pub(crate) fn diagnose(&self, cancel: &Cancel) -> Diagnosis {
        let (snapshot, mut diagnosis) = (Snapshot::new(self, cancel), Diagnosis::default());
        let catalogue = snapshot.catalogue();
        catalogue.failures.iter().for_each(|failure| diagnosis.problem("source", &failure.to_string()));
        let entries: Vec<_> =
            catalogue.entries.iter().filter(|(_, entry)| !matches!(entry.origin, Origin::Join(_))).collect();
        for (health, outcome) in side_by_side(&entries, |(name, entry)| examine(&snapshot, name, entry)) {
            match outcome {
                Ok(warnings) => diagnosis.warnings.extend(warnings),
                Err(error) => diagnosis.problem(&health.name, &error.to_string()),
            }
            diagnosis.domains.push(health);
        }
        for cause in onboard::dangling_policies(&snapshot, &catalogue.entries)
            .iter()
            .filter(|_| catalogue.failures.is_empty())
        {
            diagnosis.problem("digest", cause);
        }
        let report = Report::of(&snapshot, Scope::All).unwrap_or_default();
        report.unknown.iter().for_each(|(domain, cause)| diagnosis.problem(domain, cause));
        for (name, keys) in report.keys {
            let (subject, cause) = (
                name.clone(),
                format!(
                    "none of its {} declared keys pairs, and {} others are observed",
                    keys.declared, keys.observed
                ),
            );
            if keys.paired == 0 && keys.declared > 0 && keys.observed > 0 {
                let fix = format!(
                    "unless all are really missing, compare the keys with `state-rag-mcp query {name}`, and align them with `fields` or `types`"
                );
                diagnosis.warnings.push(Finding { subject, cause, fix });
            }
            diagnosis.reconcilers.push(Paired { name, declared: keys.declared, paired: keys.paired });
        }
        if let Some(Err(fault)) = self.memory.as_ref().map(|memory| memory.store.check()) {
            diagnosis.problem("journal", &fault.to_string());
        }
        let stale = |cause| Finding { subject: "waiver".into(), cause, fix: "remove it, or renew it".into() };
        diagnosis.warnings.extend(report.notes.into_iter().map(stale));
        diagnosis
    }
}

fn examine(
    snapshot: &Snapshot<'_>,
    name: &str,
    entry: &Entry<'_>,
) -> (DomainHealth, Result<Vec<Finding>, Error>) {
    let (start, mut seen, mut unreadable) = (Instant::now(), 0, None);
    let scanned = snapshot.scan(entry, Hints::default(), &mut |record| {
        seen += 1;
        let cause = |(field, value): (&str, &Value)| {
            if let Value::Unreadable(cause) = value {
                Some(format!("{}: {cause}", quote(field)))
            } else {
                None
            }
        };
        unreadable = unreadable.take().or_else(|| record.iter().find_map(cause));
        if seen < 1000 { Flow::More } else { Flow::Enough }
    });
    let took = start.elapsed();
    let sample = scanned.as_ref().ok().and_then(|_| onboard::sample(snapshot, name, entry, Budget::AGENT));
    let health = DomainHealth {
        name: name.to_owned(),
        source: source(snapshot, entry),
        readable: scanned.is_ok(),
        records: scanned.as_ref().ok().and_then(|scanned| scanned.count),
        milliseconds: took.as_millis(),
        digest_tokens: sample.as_ref().map_or(0, |sample| sample.table.tokens()),
    };
    let outcome = scanned.and_then(|scanned| {
        sample.and_then(|sample| sample.evidence).transpose()?;
        let mut warnings = Vec::new();
        let mut warn = |cause: String, fix: &str| warnings.push(Finding { subject: name.to_owned(), cause, fix: fix.to_owned() });
        if let Some(cause) = scanned.evidence.gap.or(unreadable) {
            warn(format!("a part could not be seen: {cause}"), "claims about that part are unknown until this user can read it");
        }
        if let Some(Location::Program(name)) = &entry.domain.location
            && let Some(folder) = program::unusual_folder(name)
        {
            let cause = format!("{} is found in {}, which is not on a desktop client's PATH", name.display(), folder.display());
            warn(cause, "`state-rag-mcp install` adds that folder to the client's entry; or write the absolute path in `command`");
        }
        if took > Duration::from_secs(2) && entry.domain.ttl.is_none() && !entry.domain.on_demand {
            warn(format!("it delays each digest by {} s", took.as_secs()), "set `ttl`, or `on_demand = true`");
        }
        if seen > 0 && !entry.domain.mapped.is_empty() {
            let had = fields::seen(snapshot, entry)?;
            for field in entry.domain.mapped.iter().filter(|field| !had.contains(field)) {
                warn(format!("no record has {}", quote(field)), "correct its path in `fields`, or mark it `optional`");
            }
        }
        Ok(warnings)
    });
    (health, outcome)
}

fn source(snapshot: &Snapshot<'_>, entry: &Entry<'_>) -> String {
    match (&entry.domain.location, entry.origin) {
        (Some(Location::Program(name)), _) => {
            program::locate(name).unwrap_or_else(|| name.clone()).display().to_string()
        }
        (Some(Location::Address(place) | Location::Other(place)), _) => place.clone(),
        (None, Origin::Source(source, _)) => snapshot.system.sources[source]
            .path
            .as_ref()
            .map(|path| path.display().to_string())
            .unwrap_or_default(),
        (None, Origin::Journal(_)) => snapshot
            .system
            .memory
            .as_ref()
            .map(|memory| {
                Some(memory.path.display().to_string())
                    .filter(|path| !path.is_empty())
                    .unwrap_or("PostgreSQL".into())
            })
            .unwrap_or_default(),
        (None, _) => String::new(),
    }
}
