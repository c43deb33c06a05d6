//! Keeps `tests/vectors/` equal to what the Rust code does. The JavaScript library's tests read those files.

mod packets;
mod steps;

use std::path::Path;

use serde_json::Value;

/// Compares a file with these entries, which are written one a line.
fn keep_current(name: &str, entries: &[Value]) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vectors").join(name);
    let lines: Vec<String> = entries.iter().map(Value::to_string).collect();
    if std::env::var_os("THRONG_BLESS").is_some() {
        std::fs::write(&path, lines.join("\n") + "\n").unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap();
    // As values, since the order of an object's keys depends on serde_json's features.
    let parse = |line: &str| serde_json::from_str::<Value>(line).unwrap();
    assert!(
        stored.lines().map(parse).eq(lines.iter().map(|line| parse(line))),
        "{name} is out of date: run this test with THRONG_BLESS=1, then `npm test` in net/clients/web"
    );
}
