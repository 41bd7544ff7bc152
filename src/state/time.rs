//! Times and durations in text.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp};

/// An ISO 8601 date or time, UTC unless it says otherwise, or `now`, `now-1h`, `now+2d`.
pub(crate) fn parse(text: &str) -> Option<Timestamp> {
    if let Some(shift) = text.strip_prefix("now") {
        let shift = if shift.is_empty() { SignedDuration::ZERO } else { signed_duration(shift)? };
        return Timestamp::now().checked_add(shift).ok();
    }
    // ISO 8601 also allows `20260101`, which is more often a number.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let text = text.strip_suffix(" UTC").unwrap_or(text);
    let joined = text.replace(" +", "+").replace(" -", "-");
    joined.parse().ok().or_else(|| {
        // A civil time would drop a zone given by name, and so be hours off.
        let civil: DateTime = joined.parse().ok().filter(|_| !joined.contains('['))?;
        TimeZone::UTC.to_timestamp(civil).ok()
    })
}

fn signed_duration(text: &str) -> Option<SignedDuration> {
    let span: Span = text.parse().ok().filter(|_| text.starts_with(['+', '-']))?;
    span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()
}

/// A length of time such as `15m` or `2d`.
pub(crate) fn duration(text: &str) -> Option<std::time::Duration> {
    signed_duration(&format!("+{text}"))?.try_into().ok()
}

/// To the second, in UTC.
pub(crate) fn show(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// How long ago, in its largest unit: `40s`, `3h`, `12d`.
pub(crate) fn age(time: Timestamp) -> String {
    match Timestamp::now().duration_since(time).as_secs().max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}
