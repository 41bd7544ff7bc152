//! "Did you mean": the nearest valid names.

use super::text::clip;

/// Edit distance is quadratic, and nobody misspells a paragraph.
const LONGEST: usize = 100;

/// Edits between two names, ignoring case.
pub(crate) fn distance(a: &str, b: &str) -> usize {
    if a.len().max(b.len()) > LONGEST {
        return usize::MAX;
    }
    strsim::osa_distance(&a.to_lowercase(), &b.to_lowercase())
}

/// The most edits that still look like a slip.
pub(crate) fn tolerance(name: &str) -> usize {
    (name.chars().count() / 3).min(3)
}

pub(crate) fn nearest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let lower = wrong.to_lowercase();
    let overlaps = |name: &str| {
        let name = name.to_lowercase();
        name.len().min(lower.len()) >= 3 && (name.contains(&lower) || lower.contains(&name))
    };
    names
        .into_iter()
        .map(|name| (distance(wrong, name), name))
        .filter(|&(edits, name)| edits <= tolerance(wrong).max(1) || overlaps(name))
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, name)| name)
}

/// The end of an error message: the nearest name, or else the choices.
pub(crate) fn suggest<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 15;
    let names: Vec<&str> = names.into_iter().collect();
    if let Some(name) = nearest(wrong, names.iter().copied()) {
        return format!("did you mean {}?", quote(name));
    }
    let listed: Vec<_> = names.iter().take(LISTED).map(|name| clip(name, 60)).collect();
    match names.len() {
        0 => "there are none".to_owned(),
        1..=LISTED => format!("choose from {}", listed.join(", ")),
        all => format!("choose from {} and {} more", listed.join(", "), all - LISTED),
    }
}

/// A name as it stands in a message.
pub(crate) fn quote(name: &str) -> String {
    format!("`{}`", clip(name, LONGEST))
}
