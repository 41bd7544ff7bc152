//! Bytes to text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::state::{Error, text};

/// UTF-8 or UTF-16, with or without a byte-order mark.
pub(crate) fn decode(mut bytes: Vec<u8>) -> Result<String, Error> {
    if bytes.starts_with(b"\xff\xfe\0\0") || bytes.starts_with(b"\0\0\xfe\xff") {
        return Err(Error::new("it is UTF-32; save it as UTF-8"));
    }
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or(match bytes.as_slice() {
        [0, 1..=127, ..] => (UTF_16BE, 0),
        [1..=127, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    if encoding != UTF_8 {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes[mark..]);
        return text
            .map(Into::into)
            .ok_or_else(|| Error::new("it starts as UTF-16, but is not valid UTF-16"));
    }
    bytes.drain(..mark);
    String::from_utf8(bytes).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        super::error_at(&valid, valid.len(), "not valid UTF-8; save the file as UTF-8")
    })
}

/// Also Windows-1252, in which older Windows programs save text, and a lone CR as the end of a line.
pub(crate) fn decode_legacy(bytes: Vec<u8>) -> Result<String, Error> {
    // Accents stand among plain letters. Longer runs are another script, which would be misread.
    let is_western = !bytes.windows(4).any(|run| run.iter().all(|byte| !byte.is_ascii()))
        && bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii());
    let text = match is_narrow(&bytes) && is_western {
        true => WINDOWS_1252.decode_without_bom_handling(&bytes).0.into_owned(),
        false => decode(bytes)?,
    };
    if text.contains('\0') {
        return Err(Error::new("it is binary, not text"));
    }
    Ok(with_line_feeds(text))
}

/// For logs and command output, where one stray byte should not hide the rest. It shows as `\xNN`.
pub(crate) fn decode_output(bytes: Vec<u8>) -> Result<String, Error> {
    let text = if is_narrow(&bytes) { text::from_bytes(&bytes).into_owned() } else { decode(bytes)? };
    Ok(without_colour(&with_line_feeds(text)))
}

/// In a text with no LF, a lone CR ends a line.
fn with_line_feeds(text: String) -> String {
    if text.contains('\n') { text } else { text.replace('\r', "\n") }
}

fn is_narrow(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_none() && !bytes.iter().take(2).any(|&byte| byte == 0)
}

fn without_colour(text: &str) -> String {
    let mut pieces = text.split("\u{1b}[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| {
        match piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m') {
            Some(rest) => all + rest,
            None => all + "\u{1b}[" + piece,
        }
    })
}
