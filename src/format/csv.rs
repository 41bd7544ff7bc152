//! CSV as spreadsheets save it: any usual separator, titles above the header, and blank rows.

use super::table::{Table, unique};
use crate::state::{Error, Value};

/// Rows that are read to choose the separator.
const SNIFFED: usize = 200;
const MOST_TITLES: usize = 12;
/// Appended as a last row. If it does not come back as one, a quote was left open.
const END: &str = "\0end\0";

struct Row {
    cells: Vec<String>,
    /// Where it starts in the text.
    offset: usize,
    after_blank: bool,
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }

    /// Its cells, without the empty ones at the end.
    fn width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }

    fn fits(&self, header: &Self) -> bool {
        self.cells.len() >= header.width() && self.width() <= header.cells.len()
    }
}

/// `usual` is the separator that the file's name promises. It wins a tie.
pub(crate) fn parse(text: &str, usual: u8) -> Result<Table, Error> {
    let text = &format!("{text}\n{END}");
    let declared = text.lines().next().and_then(|line| line.trim_matches('"').strip_prefix("sep="));
    let declared =
        declared.filter(|separator| separator.len() == 1).and_then(|separator| separator.bytes().next());
    let separator = declared.unwrap_or_else(|| sniff(text, usual));
    let mut rows = rows(text, separator, usize::MAX)?;
    let at_line = |row: &Row, cause: &str| {
        Error::new(format_args!("line {}: {cause}", super::position(text, row.offset).0))
    };
    if let Some(last) = rows.pop().filter(|last| last.cells != [END]) {
        return Err(at_line(&last, "a quote is never closed"));
    }
    let rows = &rows[usize::from(declared.is_some()).min(rows.len())..];
    let Some((header, body)) = rows[header_row(rows).unwrap_or_else(|| single_header(rows))..].split_first()
    else {
        return Err(Error::new("it has no header"));
    };
    if let Some(row) = body.iter().find(|row| !row.fits(header)) {
        return Err(at_line(
            row,
            &format!("{} values, but the header has {}", row.cells.len(), header.width()),
        ));
    }
    // Someone typed a space after each separator, or lined the columns up.
    let is_padded = header.cells.len() > 1 && header.cells[1..].iter().all(|name| name.starts_with(' '));
    let clean = |cell: &'_ str| -> String {
        let bare = cell.trim();
        let unquoted =
            bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).filter(|_| cell.starts_with(' '));
        if is_padded {
            unquoted.map_or_else(|| bare.into(), |inner| inner.replace("\"\"", "\""))
        } else {
            cell.into()
        }
    };
    let is_used = |row: &Row, at: usize| row.cells.get(at).is_some_and(|cell| !cell.trim().is_empty());
    let columns: Vec<usize> = (0..header.cells.len())
        .filter(|&at| is_used(header, at) || body.iter().any(|row| is_used(row, at)))
        .collect();
    let name = |&at: &usize| {
        if is_used(header, at) {
            clean(&header.cells[at]).trim().into()
        } else {
            format!("column_{}", at + 1)
        }
    };
    // Only the first may lack a name, as an index does. Others are the sign of a header over two rows.
    if let Some(at) = columns.iter().find(|&&at| at > 0 && !is_used(header, at)) {
        return Err(at_line(
            header,
            &format!("column {} has values but no name; the header must be one row", at + 1),
        ));
    }
    let body = without_trimmings(body);
    let names = unique(columns.iter().map(name));
    let record = |row: &Row| {
        let values = columns
            .iter()
            .map(|&at| Value::from(row.cells.get(at).map(|cell| clean(cell)).unwrap_or_default()));
        names.iter().map(String::as_str).zip(values).collect()
    };
    // Exports that were joined end to end repeat their header.
    let records =
        body.iter().filter(|row| columns.len() == 1 || row.cells != header.cells).map(record).collect();
    Ok(Table { columns: names, records, gap: None })
}

/// Leaves out a row of units or dashes under the header, and a last row that adds the others up.
fn without_trimmings(mut body: &[Row]) -> &[Row] {
    let is_unit = |cell: &str| {
        cell.chars().all(|c| c == '-') || (cell.len() < 9 && cell.starts_with('(') && cell.ends_with(')'))
    };
    if body.len() > 1 && body[0].cells.len() > 1 && body[0].cells.iter().all(|cell| is_unit(cell.trim())) {
        body = &body[1..];
    }
    let Some((last, others)) = body.split_last().filter(|(_, others)| others.len() > 1) else { return body };
    let number = |row: &Row, at: usize| row.cells.get(at)?.trim().replace(',', ".").parse::<f64>().ok();
    let adds_up = |at| {
        number(last, at).is_some_and(|sum| {
            (others.iter().filter_map(|row| number(row, at)).sum::<f64>() - sum).abs() < 1e-6
        })
    };
    let label = last.cells[0].trim().trim_end_matches(':').to_lowercase();
    if ["total", "totals", "grand total", "sum"].contains(&label.as_str())
        && (1..last.cells.len()).any(adds_up)
    {
        others
    } else {
        body
    }
}

/// The first `most` rows that are not blank.
fn rows(text: &str, separator: u8, most: usize) -> Result<Vec<Row>, Error> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut rows, mut after_blank) = (Vec::new(), false);
    for record in reader.records() {
        let record = record.map_err(Error::new)?;
        // The reader passes over empty lines, so they are found in the text.
        let from = record.position().map_or(0, |position| position.byte() as usize);
        let offset =
            text.len() - text[text.floor_char_boundary(from)..].trim_start_matches(['\r', '\n']).len();
        let breaks = &text[text[..offset].trim_end_matches(['\r', '\n']).len()..offset];
        after_blank |= breaks.len() > 1 && breaks != "\r\n";
        let row = Row { cells: record.iter().map(Into::into).collect(), offset, after_blank };
        after_blank = row.filled() == 0;
        rows.extend((!after_blank).then_some(row));
        if rows.len() >= most {
            break;
        }
    }
    Ok(rows)
}

/// The separator under which the most rows fit a header of several columns.
fn sniff(text: &str, usual: u8) -> u8 {
    let score = |separator: u8| {
        let rows = rows(text, separator, SNIFFED).ok()?;
        // A bar under a single heading is more likely part of the values.
        let at = header_row(&rows).filter(|&at| at == 0 || separator != b'|')?;
        let fitting = rows[at..].iter().filter(|row| row.fits(&rows[at])).count();
        Some(((fitting, rows[at].filled(), separator == usual), separator))
    };
    [b',', b';', b'\t', b'|'].into_iter().filter_map(score).max().map_or(usual, |(_, separator)| separator)
}

/// The first row that is not a title, if it has several columns.
///
/// A title is a row with one cell or a comment, or any narrower rows that a blank one sets off.
fn header_row(rows: &[Row]) -> Option<usize> {
    let rows = &rows[..rows.len().min(MOST_TITLES + 1)];
    let is_comment =
        |row: &Row| row.cells[0].starts_with("# ") || (row.cells[0].starts_with('#') && row.filled() < 2);
    let is_title = |at: usize| {
        rows[at].filled() < 2
            || (is_comment(&rows[at]) && rows.last().is_some_and(|last| !last.fits(&rows[at])))
    };
    let first = (0..rows.len()).find(|&at| !is_title(at))?;
    let is_set_off = |&at: &usize| {
        rows[at].after_blank && rows[..at].iter().all(|above| above.filled() < rows[at].filled())
    };
    // Under a real header, a wider row is a broken one; the rows after it would not agree with it.
    let is_followed =
        |&at: &usize| rows.get(at + 1).is_some_and(|next| next.cells != [END] && next.fits(&rows[at]));
    let has_holes = |row: &Row| row.filled() < row.width();
    Some(
        (first + 1..rows.len())
            .filter(is_set_off)
            .find(is_followed)
            .filter(|_| !has_holes(&rows[first]))
            .unwrap_or(first),
    )
}

/// With one column, only a blank row can tell a title from the header.
fn single_header(rows: &[Row]) -> usize {
    usize::from(
        rows.len() > 2 && rows[1].after_blank && !rows[2].after_blank && rows[0].cells[0].contains(' '),
    )
}
