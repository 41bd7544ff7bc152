//! `preset = "kubernetes"`: what a cluster does to an object that is no drift.

use std::borrow::Cow;

use base64::Engine;

use super::Options;
use crate::state::compare::equal;
use crate::state::{Kind, Path, Record, Truth, Value, secret};

pub(super) const NAMESPACE: &str = "metadata.namespace";
pub(crate) const KEY: [&str; 3] = ["kind", NAMESPACE, "metadata.name"];

/// An extra port is drift, also where none was declared.
pub(super) const PORTS: &str = "ports";

/// The API keeps a false or zero in these, so one that is absent has its default, which is something else.
const NEVER_OMITTED: [&str; 7] = [
    "allocateLoadBalancerNodePorts",
    "allowPrivilegeEscalation",
    "automountServiceAccountToken",
    "enableServiceLinks",
    "hostUsers",
    "replicas",
    "terminationGracePeriodSeconds",
];

const QUANTITIES: [&str; 7] = [
    "**.resources.limits.*",
    "**.resources.requests.*",
    "**.sizeLimit",
    "spec.hard.*",
    "spec.capacity.*",
    "spec.limits.*.*",
    "spec.metrics.*.target.averageValue",
];

/// The cluster writes these, though a manifest that was exported from one has them too.
const BOOKKEEPING: [&str; 10] = [
    "status",
    "spec.volumeClaimTemplates.status",
    "**.metadata.creationTimestamp",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.selfLink",
    "metadata.uid",
    "metadata.annotations.kubectl.kubernetes.io/last-applied-configuration",
    "metadata.annotations.deployment.kubernetes.io/revision",
];

/// Those of Istio, Linkerd and Vault. Any other extra container is drift.
const SIDECARS: [&str; 8] = [
    "istio-proxy",
    "istio-init",
    "istio-validation",
    "linkerd-proxy",
    "linkerd-init",
    "linkerd-network-validator",
    "vault-agent",
    "vault-agent-init",
];
const VOLUME_PREFIXES: [&str; 10] = [
    "kube-api-access-",
    "default-token-",
    "istio-",
    "istiod-",
    "workload-socket",
    "workload-certs",
    "credential-socket",
    "linkerd-",
    "vault-secrets",
    "aws-iam-token",
];

pub(crate) fn apply(options: &mut Options) {
    options.kubernetes = true;
    options.kinds.extend(QUANTITIES.map(|path| (path.to_owned(), Kind::Quantity)));
    let is_asked_for =
        |path: &&str| options.compare.iter().flatten().any(|own| Path::new(own).starts_at(path));
    options.ignore.extend(BOOKKEEPING.into_iter().filter(|path| !is_asked_for(path)).map(String::from));
    // Controllers add their own finalizers.
    options.partial.push("metadata.finalizers".into());
    options.unordered.push("metadata.finalizers".into());
}

fn text(record: &Record, path: &str) -> String {
    Path::new(path).pick(record).map(|value| value.revealed().to_string()).unwrap_or_default()
}

/// Whether the two values of `field` agree, where Kubernetes has its own view of that.
pub(super) fn agrees(field: &str, declared: &Value, observed: &Value) -> Option<bool> {
    match (declared, observed) {
        // The API leaves out what is false or zero.
        (Value::Bool(_) | Value::Number(_), Value::Null) => {
            Some(equal(declared, &false.into(), Kind::Plain) == Truth::Yes && !NEVER_OMITTED.contains(&field))
        }
        // Here an empty object chooses a kind of volume.
        (Value::Map(_), Value::Null) if field == "emptyDir" => Some(false),
        // Kubernetes reads YAML 1.1, in which 0644 is octal.
        (Value::Text(mode), Value::Number(n))
            if mode.starts_with('0') && matches!(field, "defaultMode" | "mode") =>
        {
            Some(u64::from_str_radix(mode.trim_start_matches("0o"), 8).ok() == n.as_u64())
        }
        _ => None,
    }
}

/// Whether a declared scalar may agree with one that it does not equal.
pub(super) fn may_be_stored_otherwise(declared: &Value) -> bool {
    declared.spelling().is_some_and(|text| text == "false" || text.starts_with('0'))
}

/// Whether an extra `item` of the list named `list` was put there by the cluster.
pub(super) fn is_injected(list: &str, item: &Value) -> bool {
    let Value::Map(item) = item else { return false };
    let name = text(item, "name");
    match list {
        "containers" | "initContainers" => SIDECARS.contains(&name.as_str()),
        "volumes" | "volumeMounts" => VOLUME_PREFIXES.iter().any(|prefix| name.starts_with(prefix)),
        "tolerations" => text(item, "key").starts_with("node.kubernetes.io/"),
        "secrets" | "imagePullSecrets" => name.contains("-token-") || name.contains("-dockercfg-"),
        _ => false,
    }
}

/// Whether a controller made the object, so that no manifest is expected for it.
pub(super) fn is_owned(object: &Record) -> bool {
    let has_owner = matches!(Path::new("metadata.ownerReferences").pick(object), Some(Value::List(all)) if !all.is_empty());
    has_owner
        || match (text(object, "kind").as_str(), text(object, "metadata.name").as_str()) {
            ("ConfigMap", "kube-root-ca.crt") | ("ServiceAccount", "default") => true,
            ("Service", "kubernetes") => text(object, NAMESPACE) == "default",
            _ => false,
        }
}

/// The object as the cluster stores it: a Secret's `stringData` goes into `data`, encoded.
pub(super) fn stored(object: &Record) -> Cow<'_, Record> {
    let (Some("Secret"), Some(Value::Map(plain))) = (object.text("kind"), object.get("stringData")) else {
        return Cow::Borrowed(object);
    };
    let mut data = object
        .get("data")
        .cloned()
        .filter(|data| *data != Value::Null)
        .map(Value::into_record)
        .unwrap_or_default();
    for (key, value) in plain.iter() {
        let mut encoded = base64::prelude::BASE64_STANDARD
            .encode(value.revealed().spelling().unwrap_or_default().as_bytes())
            .into();
        secret::hide(&mut encoded);
        data.set(key, encoded);
    }
    let mut object = object.clone();
    object.set("data", data);
    object.set("stringData", Value::Null);
    Cow::Owned(object)
}
