//! Where the sections of a text begin.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::Heading;

pub(super) fn markdown(text: &str) -> Vec<Heading> {
    let (mut headings, mut open) = (Vec::new(), None);
    let (mut counted, mut line) = (0, 0);
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_HEADING_ATTRIBUTES;
    for (event, span) in Parser::new_ext(text, options).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::Heading { level, .. }), _) => {
                line += text.get(counted..span.start).unwrap_or_default().matches('\n').count();
                counted = counted.max(span.start);
                open = Some(Heading { line, level: level as usize, title: String::new() });
            }
            (Event::Text(words) | Event::Code(words), Some(heading)) => heading.title += &words,
            (Event::SoftBreak, Some(heading)) => heading.title.push(' '),
            (Event::End(TagEnd::Heading(_)), _) => headings.extend(open.take()),
            _ => {}
        }
    }
    headings
}

pub(super) fn tex(lines: &[String]) -> Vec<Heading> {
    const COMMANDS: [&str; 5] = ["part", "chapter", "section", "subsection", "subsubsection"];
    let mut is_verbatim = false;
    let heading = |(line, text): (usize, &String)| {
        let text = text.trim_start().strip_prefix('\\')?;
        if ["verbatim}", "lstlisting}", "minted}", "comment}"].iter().any(|name| text.contains(name)) {
            is_verbatim = text.starts_with("begin") && !text.contains("\\end");
        }
        let command = text.split(['*', '[', '{', ' ']).next().filter(|_| !is_verbatim)?;
        let level = COMMANDS.iter().position(|known| *known == command)? + 1;
        Some(Heading { line, level, title: argument(&lines[line..lines.len().min(line + 3)].join(" "))? })
    };
    lines.iter().enumerate().filter_map(heading).collect()
}

/// The first argument in braces, without the commands and braces inside it.
fn argument(text: &str) -> Option<String> {
    let (mut title, mut depth) = (String::new(), 1);
    let inside = text.split_once('{')?.1;
    let mut rest = inside.split("\\label").next()?.chars().peekable();
    while let Some(c) = rest.next().filter(|_| depth > 0) {
        match c {
            '{' => depth += 1,
            '}' => depth -= 1,
            '~' => title.push(' '),
            '\\' if rest.peek().is_some_and(char::is_ascii_alphabetic) => {
                while rest.next_if(char::is_ascii_alphabetic).is_some() {}
            }
            '\\' => title.extend(rest.next()),
            c => title.push(c),
        }
    }
    Some(title.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// A line with a rule under it, as in reStructuredText and many a README.
pub(super) fn underlined(lines: &[String]) -> Vec<Heading> {
    let heading = |(line, pair): (usize, &[String])| {
        let (title, rule) = (pair[0].trim(), pair[1].trim_end());
        let level = "=-~^".chars().position(|sign| rule.len() > 2 && rule.chars().all(|c| c == sign))? + 1;
        let fits = title.contains(char::is_alphanumeric) && title.chars().count() <= rule.len() + 2;
        fits.then(|| Heading { line, level, title: title.to_owned() })
    };
    lines.windows(2).enumerate().filter_map(heading).collect()
}
