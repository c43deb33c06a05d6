//! Signals and closed terminals.

use std::fs;
use std::io::Write;
use std::process::Command;

use glam::Vec3;
use throng_client::Reason;
use throng_schema::movement::{FOOTING, Footing};

use crate::admin::account;
use crate::play::walk;
use crate::process::{ANY_PORTS, Folder, binary, is_alive, kill, wait_for};

/// So that only the stop can have saved anyone.
const SERVE: &str = "serve --json --quic 127.0.0.1:0 --http 127.0.0.1:0 --set host.save_seconds=3600";

/// A shell command in which `$THRONG` is the binary, with SIGHUP as in a terminal whatever this test inherited.
fn shell(folder: &Folder, script: &str) -> Command {
    let mut command = folder.command("env".as_ref(), &["--default-signal=HUP", "sh", "-c", script]);
    command.env("THRONG", binary()).env("SHELL", "sh");
    command
}

fn place_of_ann(folder: &Folder) -> Vec3 {
    folder.serve(&[]).enter(account("Ann", false)).own::<Footing>(FOOTING).unwrap().position
}

#[test]
fn a_hangup_or_a_quit_tells_the_players_why_and_saves_them() {
    for signal in ["HUP", "QUIT"] {
        let folder = Folder::new();
        let realm = folder.launch(shell(&folder, &format!(r#"exec "$THRONG" {SERVE}"#)));
        let mut ann = realm.enter(account("Ann", true));
        let place = walk(&mut ann);
        realm.stop(signal);
        assert_eq!((ann.closed().reason, place_of_ann(&folder)), (Reason::Shutdown, place));
    }
}

#[test]
fn closing_the_terminal_that_has_the_log_saves_everyone() {
    let folder = Folder::new();
    let inside = format!(r#"echo $$ >pid; exec "$THRONG" {SERVE} >&3"#);
    let terminal =
        folder.launch(shell(&folder, &format!("exec script -qc '{inside}' /dev/null 3>&1 >/dev/null")));
    let mut ann = terminal.enter(account("Ann", true));
    let place = walk(&mut ann);
    let server = fs::read_to_string(folder.path("pid")).unwrap().trim().parse().unwrap();
    drop(terminal);
    assert_eq!(ann.closed().reason, Reason::Shutdown);
    wait_for(|| (!is_alive(&server)).then_some(()));
    assert_eq!(place_of_ann(&folder), place);
}

#[test]
fn under_nohup_a_hangup_stops_nothing() {
    let folder = Folder::new();
    let realm = folder.launch(shell(&folder, &format!(r#"exec nohup "$THRONG" {SERVE}"#)));
    kill("HUP", realm.id());
    walk(&mut realm.enter(account("Ann", true)));
    assert!(!realm.log().contains("stopping"));
    realm.stop("TERM");
}

#[test]
fn a_signal_ends_a_start_that_is_held_up() {
    let folder = Folder::new();
    assert!(folder.command("mkfifo".as_ref(), &["role.toml"]).status().unwrap().success());
    let mut server =
        folder.throng(&[&["serve", "--role", "role.toml"], &ANY_PORTS[..]].concat()).spawn().unwrap();
    // This returns once the server has begun to read, and it reads until the end of the test.
    let mut role = fs::File::create(folder.path("role.toml")).unwrap();
    role.write_all(b"version = 1\n").unwrap();
    kill("TERM", server.id());
    assert!(wait_for(|| server.try_wait().unwrap()).success());
}

#[test]
fn bots_report_after_the_two_hangups_of_a_closing_terminal() {
    let folder = Folder::new();
    let realm = folder.serve(&[]);
    let script = format!(r#"exec "$THRONG" bots --json --server {} --seconds 900 2>bots.log"#, realm.url());
    let bots = shell(&folder, &script).spawn().unwrap();
    wait_for(|| fs::read_to_string(folder.path("bots.log")).ok().filter(|log| log.contains("1 of 1 bots")));
    (0..2).for_each(|_| kill("HUP", bots.id()));
    let output = bots.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", output.status);
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["connected"], 1);
}
