//! The game's binary: played by its bots, recorded, split over nodes, and under faults.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use throng::client::{Client, Credentials, Event, Login, Options, Server, Session};

const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");

fn flags(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng-flags"));
    command.args(args.split(' ').map(|arg| arg.replace("ASSETS", ASSETS)));
    command.current_dir(folder).env("XDG_CACHE_HOME", folder).stdin(Stdio::null());
    command
}

#[track_caller]
fn json(folder: &Path, args: &str) -> Value {
    let output = flags(folder, &format!("{args} --json")).output().unwrap();
    assert!(output.status.success(), "{args}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// With its URL. It is killed when dropped, so that a failed test leaves no process.
struct Realm(Child, String);

impl Drop for Realm {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn serve(folder: &Path, more: &str) -> Realm {
    let args =
        "serve --json --assets ASSETS --role ASSETS/roles/local.toml --quic 127.0.0.1:0 --http 127.0.0.1:0";
    let mut child = flags(folder, &format!("{args} {more}")).stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let ready: Value = serde_json::from_str(&line).unwrap();
    Realm(child, format!("http://{}", ready["http"].as_str().unwrap()))
}

#[track_caller]
fn until<T>(mut happened: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(found) = happened() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(20));
    }
}

fn log_in(realm: &Realm, credentials: Credentials) -> Client {
    let mut options = Options::default();
    options.cache = None;
    Client::with_options(&Server::discover(&realm.1).unwrap(), Login::new(credentials), options).unwrap()
}

fn play<T>(client: &mut Client, mut happened: impl FnMut(&mut Session) -> Option<T>) -> T {
    until(|| {
        client.poll().unwrap();
        let found = happened(client.session());
        client.flush();
        found
    })
}

/// The season, and each name with its captures.
fn standings(realm: &Realm) -> (u32, Vec<(String, u32)>) {
    let mut client = log_in(realm, Credentials::Guest);
    play(&mut client, |session| session.command("show_standings", &()).ok());
    play(&mut client, |session| match session.next_event()? {
        Event::Owner { kind, payload, .. } if session.schema()?.event("standings") == Some(kind) => {
            throng::schema::decode(&payload).ok()
        }
        _ => None,
    })
}

#[test]
fn bots_score_on_a_seamless_field_and_the_winner_is_paid_while_offline() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let realm = serve(folder, "--record tapes");
    let bots =
        format!("bots --server {} --count 3 --seconds 8 --name team --password sesame-street", realm.1);
    let (winner, captures) = until(|| {
        assert_eq!(json(folder, &bots)["errors"], 0);
        standings(&realm).1.first().cloned()
    });
    drop(realm);

    let tape = std::fs::read_dir(folder.join("tapes")).unwrap().next().unwrap().unwrap().path();
    let [one, four] = [1, 4].map(|nodes| json(folder, &format!("replay {} --nodes {nodes}", tape.display())));
    assert!(
        one["diverged_at"].is_null() && four["diverged_at"].is_null() && one["hash"].is_string(),
        "{four}"
    );
    assert!(four["hash"] == one["hash"] && four["migrations"].as_u64() > Some(0), "{four}");

    let realm = serve(folder, "--set league.season_seconds=1");
    let found = until(|| {
        let found = json(folder, &format!("admin --server {} find {winner}", realm.1));
        (found["holdings"]["#1"] == "1").then_some(found)
    });
    assert!(found["online"].is_null() && standings(&realm) == (2, Vec::new()), "{found}");
    let mut client = log_in(&realm, Credentials::Password { name: winner, password: "sesame-street".into() });
    let coins = play(&mut client, |session| {
        let (schema, stay) = (session.schema()?, session.stay()?);
        let seasons: u32 = stay.replica().entity(stay.avatar())?.get(schema.field("winnings.seasons")?)?;
        stay.replica().own::<i64>(schema.field("winnings.coins")?).filter(|_| seasons == 1)
    });
    assert_eq!(coins, 100 + i64::from(captures));
}

#[test]
fn its_invariants_hold_under_faults_and_notice_a_database_that_forgets() {
    let folder = tempfile::tempdir().unwrap();
    let simulate = "simulate --assets ASSETS --services ASSETS/roles/league.toml";
    let report = json(folder.path(), &format!("{simulate} --runs 24"));
    let happened = |what: &str| report["activity"][what].as_u64() > Some(0);
    assert!(
        report["violations"] == 0
            && ["operations", "hashes_compared", "migrations"].map(happened) == [true; 3],
        "{report}"
    );

    let broken = flags(folder.path(), &format!("{simulate} --runs 24 --break idempotence")).output().unwrap();
    assert!(String::from_utf8_lossy(&broken.stderr).contains("a service's operation happened twice"));
}
