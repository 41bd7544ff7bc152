use proptest::prelude::*;
use serde_json::json;

use super::{encoding, json, table};
use crate::state::tests::seeded;
use crate::state::{Json, Record};

fn read_json(bytes: &[u8]) -> Result<Json, String> {
    let value = encoding::decode(bytes.to_vec()).and_then(json::parse);
    value.map(|value| value.to_json()).map_err(|error| error.to_string())
}

#[test]
fn json_reads_as_people_save_it() {
    let text = "// note\r\n{\"a\": [\"é//\", 1,], /* two\nlines */ }\r\n";
    let wide = |order: fn(u16) -> [u8; 2], mark: &str| {
        format!("{mark}{text}").encode_utf16().flat_map(order).collect()
    };
    for bytes in [
        text.into(),
        format!("\u{feff}{text}").into_bytes(),
        wide(u16::to_le_bytes, "\u{feff}"),
        wide(u16::to_be_bytes, "\u{feff}"),
        wide(u16::to_le_bytes, ""),
    ] {
        assert_eq!(read_json(&bytes), Ok(json!({"a": ["é//", 1]})));
    }
}

#[test]
fn broken_json_is_refused_with_its_place() {
    for (bytes, cause) in [
        (&b" \n"[..], "it is empty"),
        (b"/* a\nb */ {\"a\": 1 \"b\": 2}", "line 2, column 14"),
        (b"{\"a\": [1,", "EOF while parsing"),
        (b"{}\n{}", "JSON lines"),
        (b"{\n\"a\": \"\xe9\"}", "line 2, column 7: not valid UTF-8"),
        (("[".repeat(200) + &"]".repeat(200)).as_bytes(), "limit of 128"),
    ] {
        let error = read_json(bytes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

fn read_table(lines: &[&str]) -> Json {
    table::parse(&lines.join("\n")).unwrap().records.iter().map(Record::to_json).collect()
}

#[test]
fn a_table_may_have_empty_cells_and_cells_of_several_words() {
    let docker = [
        "CONTAINER ID   STATUS       PORTS    NAMES",
        "4c01db0b339c   Up 3 hours   80/tcp   web",
        "d7886598dbe2   Exited (0)            job",
    ];
    assert_eq!(
        read_table(&docker)[1],
        json!({"container_id": "d7886598dbe2", "status": "Exited (0)", "ports": "", "names": "job"})
    );
    let units =
        ["  UNIT      ACTIVE DESCRIPTION", "● a.service failed A  thing", "", "1 loaded units listed."];
    assert_eq!(
        read_table(&units),
        json!([{"unit": "a.service", "active": "failed", "description": "A  thing"}])
    );
}

#[test]
fn a_long_value_may_push_a_row_along() {
    let df = [
        "Filesystem  Size Use% Mounted on",
        "----------  ---- ---- ----------",
        "/dev/mapper/vg-root 20G 30% /my disk",
    ];
    assert_eq!(
        read_table(&df),
        json!([{"filesystem": "/dev/mapper/vg-root", "size": "20G", "use%": "30%", "mounted_on": "/my disk"}])
    );
}

#[test]
fn a_row_that_fits_no_way_is_an_error() {
    let error = table::parse("PID  NAME  STATE\n1    a     up\nconnection-was-lost").err().unwrap();
    assert!(error.to_string().starts_with("line 3"), "{error}");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_aligned_table_reads_back(rows in prop::collection::vec(("[a-z]{1,9}", "[0-9]{0,7}", "([a-z]{1,5}( [a-z]{1,5})?)?", "[a-z]( {1,2}[a-z]{1,4}){0,3}"), 0..6)) {
        let header = ("NAME".into(), "SIZE".into(), "STATE".into(), "NOTE".into());
        let line = |(a, b, c, d): &(String, String, String, String)| format!("{a:9}  {b:>7}  {c:11}  {d}");
        let lines: Vec<String> = [&header].into_iter().chain(&rows).map(line).collect();
        let expected: Json = rows.iter().map(|(a, b, c, d)| json!({"name": a, "size": b, "state": c, "note": d})).collect();
        prop_assert_eq!(read_table(&lines.iter().map(String::as_str).collect::<Vec<_>>()), expected);
    }

    #[test]
    fn any_text_is_a_table_or_an_error(text in "[aB é●|:\t\n-]{0,60}") {
        if let Ok(table) = table::parse(&text) {
            prop_assert!(table.records.iter().all(|record| record.len() == table.columns.len()));
        }
    }
}
