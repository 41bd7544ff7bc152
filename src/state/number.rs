//! Numbers by value: 64-bit integers never pass through a float.

use std::cmp::Ordering;

use serde_json::Number;

pub(crate) fn compare(a: &Number, b: &Number) -> Ordering {
    match (a.as_i128(), b.as_i128()) {
        (Some(a), Some(b)) => a.cmp(&b),
        (Some(a), None) => integer_against_float(a, float(b)),
        (None, Some(b)) => integer_against_float(b, float(a)).reverse(),
        (None, None) => float(a).partial_cmp(&float(b)).unwrap_or(Ordering::Equal),
    }
}

fn integer_against_float(integer: i128, float: f64) -> Ordering {
    // The cast saturates, far outside the range of any 64-bit integer.
    let by_fraction = if float == float.floor() { Ordering::Equal } else { Ordering::Less };
    integer.cmp(&(float.floor() as i128)).then(by_fraction)
}

pub(crate) fn float(n: &Number) -> f64 {
    n.as_f64().unwrap_or_default()
}

/// The plain spelling: no exponent, and no zeros that could be left out.
pub(crate) fn spell(n: &Number) -> String {
    match n.as_i128() {
        Some(integer) => integer.to_string(),
        // Adding zero turns -0 into 0.
        None => (float(n) + 0.0).to_string(),
    }
}

/// Whether `text` is the plain spelling of `n`, or the one that a reply shows (`8.0`).
pub(crate) fn is_spelt(n: &Number, text: &str) -> bool {
    text == spell(n) || (n.is_f64() && text == n.to_string())
}

/// Reads a numeric string, such as `007`, `-1.50` or `2e3`.
pub(crate) fn parse(text: &str) -> Option<Number> {
    let integer = text.parse().ok().and_then(Number::from_i128);
    integer.or_else(|| Number::from_f64(text.parse().ok()?))
}
