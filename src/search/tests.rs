use proptest::prelude::*;

use super::quote::stands_in;
use super::ranking::identifiers;
use super::split::{Content, Form};
use crate::state::Deadline;
use crate::state::tests::seeded;

fn content(text: &str) -> Content {
    Content { text: text.to_owned(), ..Content::default() }
}

/// Each piece as its anchor, its parent and its lines.
#[track_caller]
fn check(name: &str, text: &str, expected: &[&str]) {
    let (pieces, _) = content(text).pieces(Form::of(name), &Deadline::default()).unwrap();
    let shown = pieces
        .iter()
        .map(|one| format!("{} <{}> {}-{}", one.anchor, one.parent, one.lines.start + 1, one.lines.end));
    assert_eq!(shown.collect::<Vec<_>>(), expected);
}

#[test]
fn a_document_is_split_at_its_headings() {
    check(
        "a.md",
        "---\ntitle: x\n---\n# One `x`!\n\n```\n# no\n```\nTwo\n---\n\n## Two\n# Über",
        &["top <> 1-3", "one-x <> 4-8", "two <One x!> 9-10", "two-1 <One x!> 12-12", "über <> 13-13"],
    );
    check(
        "a.tex",
        "\\section*{A \\emph{b}\nc}\\label{x}\n% \\section{no}\n\\begin{verbatim}\n\\section{no}\n\\end{verbatim}\n\\subsection[s]{R\\&D}",
        &["a-b-c <> 1-6", "rd <A b c> 7-7"],
    );
    check("a.txt", "words\n\nTitle\n=====\nmore", &["top <> 1-1", "title <> 3-5"]);
}

#[cfg(feature = "documents")]
#[test]
fn code_is_split_at_what_is_seen_from_outside() {
    check(
        "a.rs",
        "mod a;\n/// Doc\n#[derive(Debug)]\nstruct P<T>(T);\nimpl<T> P<T> {\n fn new() { fn local() {} }\n}\nconst N: u8 = 1;\nfn new() {}",
        &["P <> 2-4", "new <P> 6-6", "N <> 8-8", "new-1 <> 9-9"],
    );
    check(
        "a.py",
        "LIMIT = 3\nclass P:\n    @property\n    def size(self):\n        x = 1\n",
        &["LIMIT <> 1-1", "P <> 2-5", "size <P> 3-5"],
    );
    check(
        "a.ts",
        "export const f = () => { const x = 1 }\ninterface I { m(): void }\nclass C { #p() {} }\ntype T = 1\nit('x', () => { const y = 1 })",
        &["f <> 1-1", "I <> 2-2", "m <I> 2-2", "C <> 3-3", "p <C> 3-3", "T <> 4-4"],
    );
    check("a.jsx", "export default function App() { return <a/> }\nfunction broken( {", &["App <> 1-1"]);
    check(
        "a.go",
        "package a\n// P is.\ntype P struct{}\nfunc (p *P) Close() {}\nconst N = 1",
        &["P <> 2-3", "Close <P> 4-4", "N <> 5-5"],
    );
}

#[test]
fn a_secret_is_masked_and_the_lines_keep_their_numbers() {
    let key = "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\nIBAAKC\n-----END RSA PRIVATE KEY-----";
    assert_eq!(
        content(&format!("a TOKEN=abc\n{key}\nb")).lines(),
        ["a TOKEN=***", "***", "***", "***", "***", "b"]
    );
}

#[test]
fn a_quote_may_be_wrapped_in_any_way_but_not_changed() {
    for (quote, text, stands) in [
        ("the replica first", "Promote the\n  replica   first.", true),
        ("the replica first", "> the replica\n> first", true),
        ("never restart it's db", "// **never** restart\n// it’s `db`", true),
        ("configuration file", "conﬁgu-\nration file", true),
        ("read-only", "read-\nonly", true),
        ("倉庫から", "東京の倉庫から発送", true),
        ("x > 5", "x\n> 5", true),
        ("x > 5", "x < 5", false),
        ("safe to restart", "unsafe to restart", false),
        ("blocking call", "non-blocking call", false),
        ("you can", "you can't", false),
        ("port 80", "port 8080", false),
        ("version 2", "version 2.5", false),
        ("5 degrees", "at -5 degrees", false),
        ("28", "2**8", false),
        ("stop = ready;", "stop =\n  !ready;", false),
        ("ready to go", "if !ready to go", false),
        ("count = 3", "count\n!= 3", false),
        ("count = 3", "count\n>= 3", false),
        ("5 degrees", "at \u{2212}5 degrees", false),
        ("5 units", "add .5 units", false),
        ("two lines", "//! two\n//! lines", true),
        ("drain first", "<!-- old:\ndrain first -->", false),
        ("drain first", "~~drain first~~ pause", false),
        ("drain first", "<!-- never closed\n\ndrain first", false),
        ("drain first", "`<!--` opens one; drain first", true),
        ("drain first", "<del>drain first</del> pause", false),
        ("drain first", "[//]: # (drain first)", false),
        ("do drain", "do ~~not~~ drain", false),
        ("do ~~not~~ drain", "do ~~not~~ drain", true),
        ("drain first", "~~~\ndrain first\n~~~", true),
        (" ", "a b", false),
    ] {
        assert_eq!(stands_in(quote, &content(text).lines(), Form::Markdown), stands, "{quote} in {text}");
    }
    let in_tex = |quote| stands_in(quote, &content("5\\% are slow % drain first").lines(), Form::Tex);
    assert_eq!(["5\\% are slow", "drain first"].map(in_tex), [true, false]);
    for text in
        [r"a\\% drain", r"\iffalse drain \fi", r"\begin{comment} drain \end{comment}", r"\sout{\em{a} drain}"]
    {
        assert!(!stands_in("drain", &content(text).lines(), Form::Tex), "{text}");
    }
}

#[test]
fn only_what_is_plainly_code_is_an_identifier_within_a_question() {
    assert_eq!(
        identifiers("who calls `drain_pool()` or getUser, e-mail, GET /a/{b}?")[2..],
        ["GET /a/{b}", "drain_pool", "getUser", "/a/{b}"]
    );
}

proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 100, ..seeded() })]

    #[test]
    fn splitting_loses_no_word_and_each_piece_is_short_and_has_its_own_anchor(
        lines in prop::collection::vec("|#{1,3} [ab]|===|(é{1,30} ){0,9}|(word ){500,900}|é{1600}", 0..25),
        name in "a\\.md|a\\.txt",
    ) {
        let text = lines.join("\n");
        let (pieces, _) = content(&text).pieces(Form::of(&name), &Deadline::default()).unwrap();
        let signs = |text: &str| text.split_whitespace().collect::<String>();
        prop_assert_eq!(pieces.iter().map(|piece| signs(&piece.text)).collect::<String>(), signs(&text));
        prop_assert!(pieces.iter().all(|piece| piece.text.len() <= 3000));
        prop_assert_eq!(pieces.iter().map(|piece| &piece.anchor).collect::<std::collections::HashSet<_>>().len(), pieces.len());
    }
}
