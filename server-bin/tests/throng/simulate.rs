//! `throng simulate`.

use crate::process::Folder;

#[test]
fn a_seed_repeats_in_another_process_whether_or_not_it_is_traced() {
    let folder = Folder::new();
    let report = folder.json(&["simulate", "--seed", "7", "--runs", "3"]);
    assert!(
        report["runs"] == 3 && report["violations"] == 0 && report["faults"].as_u64() > Some(0),
        "{report}"
    );
    assert_eq!(folder.json(&["simulate", "--seed", "7", "--runs", "3", "--trace"]), report);
    assert_ne!(folder.json(&["simulate", "--seed", "8", "--runs", "3"])["trace_hash"], report["trace_hash"]);
}

#[test]
fn a_failure_gives_its_seed_and_its_trace() {
    let output =
        Folder::new().throng(&["simulate", "--runs", "12", "--break", "resending"]).output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{message}");
    for part in ["realm      seed ", "fault      ", "VIOLATION", "fails `convergence`", "--runs 1 --trace"] {
        assert!(message.contains(part), "{part}: {message}");
    }
    assert!(!message.contains("did not repeat"), "{message}");
}

#[test]
fn a_new_game_runs_as_it_is() {
    let folder = Folder::new();
    folder.output(&["new", "game"]);
    let report = folder.json(&["simulate", "--assets", "game", "--runs", "2"]);
    assert!(report["violations"] == 0 && report["activity"]["operations"].as_u64() > Some(0), "{report}");
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::new();
    folder.write("own.toml", "version = 1\n[services.lottery]\n");
    folder.write("stock.toml", "version = 1\n[services.host]\n");
    for (flags, cause) in [
        (["--runs", "0"], "--runs"),
        (["--seed", "18446744073709551615"], "the highest seed"),
        (["--assets", "nowhere"], "nowhere"),
        (["--services", "own.toml"], "own.toml:2"),
        (["--services", "stock.toml"], "each seed sets `host` itself"),
    ] {
        let message = folder.failure(&[&["simulate"], &flags[..]].concat());
        assert!(message.contains(cause), "{message}");
    }
}
