//! An operation's reply as records, marked where it is only one page of a list.

use crate::format::{Documents, Format, Reader};
use crate::provider::paging::{MORE, Paging};
use crate::state::{Error, Evidence, Reading, Record};

/// `documents` are the JSON texts of one reply. Several are the items of a list.
pub(super) fn records(documents: &[&[u8]], mut paging: Paging, evidence: Evidence) -> Result<Reading, Error> {
    let (reader, mut read) = (Reader::default(), Documents::default());
    if documents.iter().all(|text| text.trim_ascii().is_empty()) {
        return Err(Error::new("it is empty"));
    }
    documents.iter().try_for_each(|text| reader.add(Format::Json, text.to_vec(), &mut read))?;
    read.only().into_iter().for_each(|document| paging.learn(document));
    let is_wrapper = reader.keeps_whole(&read);
    let mut reading = reader.reading(read, evidence)?;
    paging.mark(&mut reading, is_wrapper);
    Ok(reading)
}

/// A reply that is not JSON.
pub(super) fn plain(record: Record, is_page: bool, evidence: Evidence) -> Reading {
    Reading { records: vec![record], evidence: evidence.with_gap(is_page.then(|| MORE.to_owned())) }
}
