//! Search over 7,000 operations and 100,000 sections.

use std::path::Path;
use std::time::Instant;

use serde_json::{Value as Json, json};

use crate::client::{BINARY, Client, command, run as run_command, settle, write};
use crate::timing::{medians, time_row};

/// Words of a made-up language, of which a few are common and most are rare, as in prose.
struct Words(u64);

impl Words {
    fn take(&mut self, count: usize) -> Vec<String> {
        let word = |_| {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let rank = 30_000_f64.powf((self.0 >> 11) as f64 / (1_u64 << 53) as f64) as usize + 10;
            let syllable = |digit: u8| {
                ["ba", "ko", "mu", "ti", "ra", "no", "pu", "zo", "fa", "lu"][usize::from(digit - b'0')]
            };
            rank.to_string().bytes().map(syllable).collect()
        };
        (0..count).map(word).collect()
    }
}

fn generate(dir: &Path, operations: usize, files: usize, words: &mut Words) {
    std::fs::create_dir_all(dir.join("docs")).expect("the folder can be written");
    let mut text = |count| words.take(count).join(" ");
    for file in 0..files {
        let sections =
            (0..if files == 1 { 1 } else { 20 }).map(|_| format!("## {}\n\n{}\n\n", text(3), text(60)));
        write(dir, &format!("docs/{file}.md"), sections.collect::<String>());
    }
    let path = |n| {
        (format!("/things/{n}"), json!({"get": {"operationId": format!("getThing{n}"), "summary": text(15)}}))
    };
    write(
        dir,
        "api.json",
        json!({"openapi": "3.1.0", "paths": (0..operations).map(path).collect::<Json>()}).to_string(),
    );
    write(
        dir,
        "state-rag.toml",
        "library.docs.paths = 'docs'\napi.big = { openapi = 'api.json', base_url = 'http://127.0.0.1' }",
    );
}

pub fn run(dir: &Path) {
    let (sides, mut words) = (["large", "small"].map(|name| dir.join(name)), Words(1));
    generate(&sides[0], 7000, 5000, &mut words);
    generate(&sides[1], 1, 1, &mut words);
    settle();
    let own = |dir: &Path, arguments| {
        let mut own = command(dir, BINARY, arguments);
        own.env("XDG_CACHE_HOME", dir.join("cache"));
        own
    };
    assert_eq!(run_command(&mut own(&sides[0], "index")).1, "100000 sections, 0 symbols, 7000 operations\n");
    let mut lists = std::collections::HashSet::new();
    let [large, small] = medians(101, |_| {
        sides.each_ref().map(|dir| {
            let start = Instant::now();
            let mut server = Client::start(&mut own(dir, "--config state-rag.toml"));
            lists.insert(server.exchange(r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#).1.to_string());
            start.elapsed()
        })
    });
    assert_eq!(lists.len(), 1, "the tool list is the same");
    time_row(
        "Spawn to tool list, with 7,000 operations and 100,000 sections",
        large,
        ("one of each", small),
        1.1,
    );

    let index = std::fs::read_dir(sides[0].join("cache/state-rag-mcp/index")).expect("it was made").flatten();
    let index = index.map(|file| file.path()).find(|path| path.extension().is_some_and(|end| end == "db"));
    let index = rusqlite::Connection::open(index.expect("it was made")).expect("it is a database");
    let mut bare = index
        .prepare("SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words, 2, 1) LIMIT 8")
        .expect("it has words");
    let mut ours = Client::start(&mut own(&sides[0], "--config state-rag.toml"));
    let [own, theirs] = medians(201, |_| {
        let (query, start) = (words.take(4), Instant::now());
        let rows = bare
            .query_map([query.join(" OR ")], |row| row.get::<_, i64>(0))
            .and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let theirs = start.elapsed();
        let best =
            index.query_row("SELECT id FROM items WHERE number = ?", [rows.expect("it runs")[0]], |row| {
                row.get::<_, String>(0)
            });
        [ours.time("state_search", json!({"q": query.join(" ")}), &best.expect("it is there")), theirs]
    });
    time_row("Search them for four words", own, ("the bare FTS5 query", theirs), 2.0);
}
