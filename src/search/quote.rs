//! Whether words stand in a text, however either is wrapped. Signs count: `x > 5` is not `x < 5`.

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use super::split::Form;

pub(super) fn stands_in(quote: &str, lines: &[String], form: Form) -> bool {
    let text = in_force(lines.join("\n"), form, quote);
    // What begins each line of a block quote or a comment may be wrapping, or may be meant.
    let bare = text.lines().map(without_lead).collect::<Vec<_>>().join("\n");
    let readings = [text, bare];
    let quote = plain(quote);
    let has = |text: &str| has_whole(&plain(text), &quote);
    // A hyphen at the end of a line may be wrapping too.
    let has_unwrapped = |text: &String| {
        has(text) || (text.contains("-\n") && (has(&joined(text, "-")) || has(&joined(text, ""))))
    };
    !quote.is_empty() && readings.iter().any(has_unwrapped)
}

/// Each has the marks that it begins with, its pattern, and what takes its place.
type Void = (&'static [&'static str], &'static str, &'static str);

const VOID_IN_MARKDOWN: [Void; 4] = [
    (&["<!--"], r"(?sm)^ {0,3}<!--.*?(?:-->|\z)|<!--.*?-->", "\0"),
    (&["~~"], r"(^|[^~])~~[^~\s](?:[^~\n]|\n[^~\n])*~~", "${1}\0"),
    (&["<del", "<s>", "<strike>"], r"(?s)<(?:del\b[^>]*|s|strike)>.*?</(?:del|s|strike)>", "\0"),
    (&["]: #", "]: <>"], r"(?m)^\[[^\]]*\]: (?:#|<>) .*$", "\0"),
];

const VOID_IN_TEX: [Void; 4] = [
    (&["%"], r"(?m)((?:^|[^\\])(?:\\\\)*)%.*$", "$1"),
    (&["\\iffalse"], r"(?s)\\iffalse\b.*?\\(?:fi|else)\b", "\0"),
    (&["\\begin{comment}"], r"(?s)\\begin\{comment\}.*?\\end\{comment\}", "\0"),
    (&["out{", "\\st{"], r"\\(?:sout|xout|st)\{(?:[^{}]|\{[^{}]*\})*\}", "\0"),
];

/// Without what a document has commented out or struck through, unless the quote is of such a mark.
fn in_force(text: String, form: Form, quote: &str) -> String {
    let voids: &[Void] = match form {
        Form::Markdown => &VOID_IN_MARKDOWN,
        Form::Tex => &VOID_IN_TEX,
        _ => &[],
    };
    voids.iter().fold(text, |text, (marks, pattern, instead)| {
        let has_mark = |text: &str| marks.iter().any(|mark| text.contains(mark));
        if has_mark(&quote.replace("\\%", "")) || !has_mark(&text) {
            return text;
        }
        Regex::new(pattern).expect("the patterns are valid").replace_all(&text, *instead).into_owned()
    })
}

/// A mark counts as a lead only before a space: `!ready` and `>= 3` keep theirs.
fn without_lead(line: &str) -> &str {
    let is_lead =
        |word: &str| ["//!", "#!", "/*!"].contains(&word) || word.chars().all(|c| ">/#%*".contains(c));
    let mut rest = line.trim_start();
    while let Some(word) = rest.split_whitespace().next().filter(|word| is_lead(word)) {
        rest = rest[word.len()..].trim_start();
    }
    rest
}

/// With the words that a line's end has split made whole, by `joint`.
fn joined(text: &str, joint: &str) -> String {
    text.split("-\n").fold(String::new(), |before, after| match after.trim_start() {
        _ if before.is_empty() => after.to_owned(),
        rest if before.ends_with(char::is_alphabetic) && rest.starts_with(char::is_alphabetic) => {
            before + joint + rest
        }
        _ => before + "-\n" + after,
    })
}

/// One spelling for spaces, quotation marks, ligatures and accents, and no marks of emphasis.
fn plain(text: &str) -> String {
    let mut plain = String::new();
    for c in text.nfc() {
        match c {
            '`' | '\u{ad}' => {}
            '\u{2212}' => plain.push('-'),
            '‘' | '’' => plain.push('\''),
            '“' | '”' => plain.push('"'),
            '\u{fb00}'..='\u{fb06}' => plain.extend(c.nfkc()),
            c => plain.push(c),
        }
    }
    let word = |word: &str| match word.split("**").collect::<Vec<_>>()[..] {
        // `2**8` is no emphasis.
        [before, after]
            if before.ends_with(char::is_alphanumeric) && after.starts_with(char::is_alphanumeric) =>
        {
            word.to_owned()
        }
        _ => word.replace("**", ""),
    };
    plain.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// "safe" is not in "unsafe" or "non-safe", nor "port 80" in "port 8080", nor "2" in "2.5" or "-2".
fn has_whole(text: &str, quote: &str) -> bool {
    // Chinese and Japanese have no spaces between words.
    let is_word = |c: char| (c.is_alphanumeric() || c == '_') && c < '\u{2e80}';
    let goes_on = |edge: Option<char>, outside: &mut dyn Iterator<Item = char>| match (
        edge,
        outside.next(),
        outside.next(),
    ) {
        (Some(edge), Some(next), _) if is_word(edge) && is_word(next) => true,
        (Some(edge), Some('.' | ',' | ':'), Some(then)) => edge.is_numeric() && then.is_numeric(),
        (Some(edge), Some('-' | '\''), Some(then)) => is_word(edge) && is_word(then),
        _ => false,
    };
    text.match_indices(quote).any(|(at, _)| {
        let is_changed = match quote.starts_with(char::is_numeric) {
            true => text[..at].ends_with(['-', '–', '.']),
            false => {
                text[..at].ends_with(['!', '¬'])
                    && !text[..at].trim_end_matches('!').ends_with(char::is_alphanumeric)
            }
        };
        !is_changed
            && !goes_on(quote.chars().next(), &mut text[..at].chars().rev())
            && !goes_on(quote.chars().next_back(), &mut text[at + quote.len()..].chars())
    })
}
