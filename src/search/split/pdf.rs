//! The text and the outline of a PDF.
//!
//! A damaged file can make the reader loop, overflow its stack or fill the memory, so it runs in a child process.

use std::path::{Path, PathBuf};
use std::process::Command;

use pdf_extract::{Document, PlainTextOutput};

use super::{Content, Heading};
use crate::provider::child::Child;
use crate::state::{Deadline, Error};

/// The hidden command of this program that calls `extract`.
pub(crate) const COMMAND: &str = "__pdf";

pub(in crate::search) fn read(path: &Path, deadline: &Deadline) -> Result<Content, Error> {
    // On Linux this is the running program even after an upgrade has replaced its file.
    let own = Some(PathBuf::from("/proc/self/exe")).filter(|own| own.exists());
    let mut command = Command::new(own.map_or_else(std::env::current_exe, Ok)?);
    command.arg(COMMAND).arg(path);
    let output = Child::spawn(command)?.finish(deadline)?;
    let read: Result<Content, String> =
        serde_json::from_slice(&output.stdout).map_err(|_| Error::new("it crashed the PDF reader"))?;
    read.map_err(Error::new)
}

/// The content, or why there is none, as JSON.
pub(crate) fn extract(path: &Path) -> String {
    let content =
        Error::catch(|| content(path)).map_err(|error| format!("it cannot be read as a PDF: {error}"));
    serde_json::json!(content).to_string()
}

fn content(path: &Path) -> Result<Content, Error> {
    let mut document = Document::load(path).map_err(Error::new)?;
    if document.is_encrypted() {
        document.decrypt("").map_err(|_| Error::new("it needs a password"))?;
    }
    let (mut lines, mut pages, mut gap) = (Vec::<String>::new(), Vec::new(), None);
    // The crate's own loop over the pages takes the first one that fails for the end.
    for (number, id) in document.get_pages() {
        let mut text = String::new();
        pdf_extract::output_doc_page(&document, &mut PlainTextOutput::new(&mut text), number)
            .map_err(|error| Error::new(error).at(format_args!("page {number}")))?;
        // A page that is blank draws nothing.
        if text.trim().is_empty()
            && !document.get_page_content(id).is_ok_and(|drawn| drawn.trim_ascii().len() < 16)
        {
            gap.get_or_insert(format!("page {number} has no text; is it a scan?"));
        }
        pages.push(lines.len());
        lines.extend(text.trim().lines().map(|line| line.trim_end().to_owned()));
    }
    if lines.is_empty() {
        return Err(Error::new("it has no text; is it a scan?"));
    }
    let letters =
        |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase();
    let heading = |level, title: String, page: usize| {
        let start = *pages.get(page.checked_sub(1)?)?;
        let (mut own, wanted) = (start..pages.get(page).copied().unwrap_or(lines.len()), letters(&title));
        let is_title =
            |at: &usize| letters(&lines[*at]).strip_suffix(&wanted).is_some_and(|number| number.len() < 5);
        Some(Heading { line: own.find(is_title).unwrap_or(start), level, title })
    };
    let outline = document.get_toc().map(|outline| outline.toc).unwrap_or_default();
    let mut headings: Vec<_> =
        outline.into_iter().filter_map(|one| heading(one.level, one.title, one.page)).collect();
    if headings.is_empty() {
        headings.extend((1..).zip(&pages).map(|(page, &line)| Heading {
            line,
            level: 1,
            title: format!("Page {page}"),
        }));
    }
    headings.sort_by_key(|heading| heading.line);
    Ok(Content { text: lines.join("\n"), pages, headings, gap })
}
