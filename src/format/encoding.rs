//! Bytes to text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::state::Error;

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
