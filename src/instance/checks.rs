//! `[reconcile.NAME]`, `[[rule]]` and `[[waiver]]`.

use serde_json::json;

use super::Whole;
use super::file::{File, conditions, filter};
use super::spec::{
    Key, Name, Orphans, Preset, ReconcileSpec, ReplicasSpec, RuleSpec, Spanned, Spec, WaiverSpec,
};
use crate::format::toml::convert;
use crate::reconcile::{Cel, Check, Options, Pairing, Replicas, Waiver, kubernetes};
use crate::state::spelling::{quote, suggest};
use crate::state::{Error, Filter, Path};
use crate::system::{Rule, RuleTest, SystemBuilder, claim};

pub(super) fn add(
    spec: &Spec,
    file: &File,
    mounted: &[(Whole, String)],
    builder: &mut SystemBuilder,
) -> Result<(), Error> {
    for (name, reconcile) in &spec.reconcile {
        if feeds_on(spec, name.get_ref(), name.get_ref(), spec.reconcile.len()) {
            return Err(
                file.wrong(name.span(), format_args!("{} is made from itself", quote(name.get_ref())))
            );
        }
        builder.pairing(pairing(name, reconcile, file)?);
    }
    let mut rules = Vec::new();
    for written in &spec.rule {
        let rule = rule(written, file)?;
        if rules.contains(&rule.name) {
            return Err(file.wrong(written.span(), format_args!("two rules are named {}", quote(&rule.name))));
        }
        rules.push(rule.name.clone());
        builder.add_rule(rule);
    }
    // The built-in reconcilers have names and rules of their own.
    let built_in: Vec<&String> = mounted
        .iter()
        .filter(|(whole, _)| *whole == Whole::Git { reconciled: true })
        .map(|(_, name)| name)
        .collect();
    rules.extend(built_in.first().map(|_| crate::reconcile::git::RULE.to_owned()));
    let has_own_rules = mounted.iter().any(|(whole, _)| *whole == Whole::Microstack);
    for written in &spec.waiver {
        let WaiverSpec { domain, rule, .. } = written.get_ref();
        domain
            .iter()
            .filter(|name| !built_in.contains(&name.get_ref()))
            .try_for_each(|name| file.domain(name).map(drop))?;
        if let Some(name) = rule.as_ref().filter(|name| !has_own_rules && !rules.contains(name.get_ref())) {
            let advice = suggest(name.get_ref(), rules.iter().map(String::as_str));
            return Err(
                file.wrong(name.span(), format_args!("unknown rule {}; {advice}", quote(name.get_ref())))
            );
        }
        builder.waiver(waiver(written, file)?);
    }
    Ok(())
}

/// Whether the join `name` is made from the join `target`, within `steps`.
fn feeds_on(spec: &Spec, name: &str, target: &str, steps: usize) -> bool {
    let Some((_, join)) = spec.reconcile.iter().find(|(key, _)| key.get_ref() == name).filter(|_| steps > 0)
    else {
        return false;
    };
    // Its own bare name means another source's domain.
    let sides =
        [&join.declared, &join.observed].into_iter().map(Spanned::get_ref).filter(|side| *side != name);
    sides
        .map(|side| side.strip_prefix("reconcile.").unwrap_or(side))
        .any(|side| side == target || feeds_on(spec, side, target, steps - 1))
}

fn pairing(name: &Name, spec: &ReconcileSpec, file: &File) -> Result<Pairing, Error> {
    let mut key: Vec<Path> = spec.key.all().iter().map(|part| Path::new(part)).collect();
    let mut options = Options {
        compare: spec.compare.as_ref().map(|paths| paths.all().to_vec()),
        ignore: spec.ignore.all().to_vec(),
        exact: spec.exact.all().to_vec(),
        partial: spec.partial.all().to_vec(),
        unordered: spec.unordered.all().to_vec(),
        ..Options::default()
    };
    if let Some(Preset::Kubernetes) = spec.preset {
        kubernetes::apply(&mut options);
        if key.is_empty() {
            key = kubernetes::KEY.map(Path::new).into();
        }
    }
    if key.is_empty() {
        return Err(
            file.wrong(name.span(), format_args!("reconciler {} needs a `key`", quote(name.get_ref())))
        );
    }
    if spec.declared == spec.observed {
        return Err(file.wrong(
            spec.observed.span(),
            "`declared` and `observed` are the same domain, so they always agree",
        ));
    }
    let orphans = file.parse(&spec.orphans, |orphans| match orphans {
        Orphans::All(all) => Ok(all.then(Filter::default)),
        Orphans::Ours(table) => filter(table).map(Some),
    })?;
    Ok(Pairing {
        name: name.get_ref().clone(),
        declared: file.domain(&spec.declared)?.to_owned(),
        observed: file.domain(&spec.observed)?.to_owned(),
        key,
        present: file.parse(&spec.present, filter)?.unwrap_or_default(),
        replicas: spec.replicas.as_ref().map(|replicas| match replicas {
            ReplicasSpec::Fixed(count) => Replicas::Fixed(*count),
            ReplicasSpec::At(path) => Replicas::At(Path::new(path)),
        }),
        orphans: orphans.unwrap_or(Some(Filter::default())),
        allow_empty: spec.allow_empty,
        options,
    })
}

fn rule(written: &Spanned<RuleSpec>, file: &File) -> Result<Rule, Error> {
    let spec = written.get_ref();
    let name = spec.name.as_ref().unwrap_or(&spec.text);
    let has_claim = spec.domain.is_some()
        || spec.filter.is_some()
        || spec.expect.is_some()
        || spec.count.is_some()
        || spec.live.is_some();
    let test = match (&spec.cel, has_claim) {
        (None, false) => RuleTest::Prose,
        (Some(source), true) => {
            return Err(file.wrong(source.span(), "a rule has a claim or `cel`, not both"));
        }
        (Some(source), false) => {
            let cel = Cel::new(name, &spec.text, source.get_ref())
                .map_err(|error| file.wrong(source.span(), error))?;
            cel.inputs().into_iter().try_for_each(|domain| {
                file.domain(&Spanned::new(source.span(), domain.to_owned())).map(drop)
            })?;
            RuleTest::Check(Box::new(cel))
        }
        (None, true) => {
            let arguments = json!({
                "domain": spec.domain.as_ref().map(|name| file.domain(name)).transpose()?,
                "args": spec.args.as_ref().map(|args| convert(args.0.clone().into()).to_json()),
                "filter": spec.filter.as_ref().map(conditions),
                "expect": spec.expect.as_ref().map(conditions),
                "count": spec.count.clone().map(|count| convert(count.0).to_json()),
                "live": spec.live,
            });
            let claim = claim(arguments).map_err(|error| file.wrong(written.span(), error))?;
            RuleTest::Claim { claim: Box::new(claim), allow_empty: spec.allow_empty }
        }
    };
    Ok(Rule { name: name.clone(), text: spec.text.clone(), test })
}

fn waiver(written: &Spanned<WaiverSpec>, file: &File) -> Result<Waiver, Error> {
    let spec = written.get_ref();
    if spec.domain.is_none()
        && spec.key.is_none()
        && spec.rule.is_none()
        && spec.kind.is_none()
        && spec.fields.is_none()
    {
        return Err(file.wrong(
            written.span(),
            "a waiver must say what it covers: `domain`, `key`, `kind`, `rule` or `fields`",
        ));
    }
    if spec.reason.trim().is_empty() {
        return Err(file.wrong(written.span(), "a waiver needs a `reason`"));
    }
    let until = convert(spec.until.get_ref().0.clone()).as_str().and_then(|date| date.parse().ok());
    Ok(Waiver {
        domain: spec.domain.clone().map(Spanned::into_inner),
        key: spec.key.as_ref().map(|key| match key {
            Key::Text(text) => text.clone(),
            Key::Number(n) => n.to_string(),
        }),
        kind: spec.kind,
        rule: spec.rule.clone().map(Spanned::into_inner),
        fields: spec.fields.as_ref().map(|paths| paths.all().to_vec()),
        reason: spec.reason.clone(),
        until: until.ok_or_else(|| file.wrong(spec.until.span(), "`until` is a date, such as 2027-01-31"))?,
    })
}
