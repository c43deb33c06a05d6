//! The example's binary, played by a real client over QUIC.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use throng_client::{Client, Credentials, Login, Options, Server, Session};
use throng_schema::EntityId;

fn example(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_throng-example"));
    command.args(args.split(' ')).current_dir(folder).stdin(Stdio::null());
    command
}

fn game() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(example(folder.path(), "new .").output().unwrap().status.success());
    std::fs::write(folder.path().join("content/sparks.toml"), include_str!("../content/sparks.toml"))
        .unwrap();
    folder
}

/// Killed when dropped, so that a failed test leaves no process.
struct Realm(Child);

impl Drop for Realm {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

fn play(folder: &Path, settings: &str) -> (Realm, Client) {
    let mut serve =
        example(folder, &format!("serve --json --assets . --quic 127.0.0.1:0 --http 127.0.0.1:0 {settings}"));
    let mut realm = Realm(serve.stdout(Stdio::piped()).spawn().unwrap());
    let line = BufReader::new(realm.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let ready: Value = serde_json::from_str(&line).unwrap();
    let server = Server::discover(&format!("http://{}", ready["http"].as_str().unwrap())).unwrap();
    let (mut login, mut options) = (Login::new(Credentials::Guest), Options::default());
    (login.avatar, options.cache) = (Some("kindler".into()), None);
    let mut client = Client::with_options(&server, login, options).unwrap();
    sparks_become(&mut client, 0);
    (realm, client)
}

#[track_caller]
fn until<T>(client: &mut Client, mut happened: impl FnMut(&mut Session) -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        client.poll().unwrap();
        if let Some(value) = happened(client.session()) {
            return value;
        }
        assert!(
            began.elapsed() < Duration::from_secs(120),
            "it did not happen: {:?}",
            client.session().closed()
        );
        client.flush();
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn sparks_become(client: &mut Client, count: u8) {
    until(client, |session| (session.own_value("sparks.count")? == count).then_some(()));
}

fn kindle(client: &mut Client) {
    client.session().command("cast", &("kindle", None::<EntityId>)).unwrap();
}

/// Sends a discharge that must fail, and returns the reason.
fn fizzle(client: &mut Client, target: EntityId) -> Value {
    client.session().command("discharge", &target).unwrap();
    until(client, |session| {
        let events: Vec<_> = std::iter::from_fn(|| session.next_event()).collect();
        let mut told = events.iter().filter_map(|event| session.event_value(event));
        told.find(|event| event.0 == "fizzled").map(|event| event.1["reason"].clone())
    })
}

#[test]
fn a_spell_gathers_sparks_and_a_command_discharges_them_into_a_dog() {
    let folder = game();
    let (_realm, mut client) = play(
        folder.path(),
        "--set-content kindling.embers.fade=3600 --set-content spawn.dogs.radius=0 --set-content mob.dog.notice_radius=0",
    );
    let (me, dog) = until(&mut client, |session| {
        let (stay, kind) = (session.stay()?, session.schema()?.field("identity.kind")?);
        let dog = stay
            .replica()
            .entities()
            .find(|it| it.get::<String>(kind).is_some_and(|kind| kind == "mob.dog"))?;
        Some((stay.avatar(), dog.id()))
    });
    assert_eq!(fizzle(&mut client, dog), "you have no sparks");
    kindle(&mut client);
    sparks_become(&mut client, 3);
    assert_eq!(fizzle(&mut client, me), "it is no enemy");

    client.session().command("discharge", &dog).unwrap();
    let health = until(&mut client, |session| {
        let field = session.schema()?.field("health.current")?;
        session.stay()?.replica().entity(dog)?.get::<u32>(field).filter(|&health| health < 60)
    });
    assert_eq!(health, 60 - 3 * 7);
    sparks_become(&mut client, 0);
    let public = until(&mut client, |session| session.content()?.get("kindling", "embers").cloned());
    assert_eq!(public, json!({ "sparks": 3 }));
}

#[test]
fn sparks_fade_by_themselves() {
    let folder = game();
    let (_realm, mut client) = play(folder.path(), "--set-content kindling.embers.fade=1.5");
    kindle(&mut client);
    until(&mut client, |session| (session.own_value("sparks.count")? != 0).then_some(()));
    sparks_become(&mut client, 0);
}

#[test]
fn the_studios_own_kind_is_checked_and_in_the_schema() {
    let folder = game();
    std::fs::write(
        folder.path().join("content/kindlings.csv"),
        "id,extends,sparks,school\nblaze,embers,10,fier\n",
    )
    .unwrap();
    let message =
        String::from_utf8(example(folder.path(), "check --assets .").output().unwrap().stderr).unwrap();
    assert!(
        message.contains("kindlings.csv:2: kindling.blaze.sparks: it is 10, and must be from 1 to 9"),
        "{message}"
    );
    assert!(message.contains("did you mean `fire`?"), "{message}");
    let schema: Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("schema.json")).unwrap()).unwrap();
    assert_eq!(
        schema["properties"]["kindling"]["additionalProperties"]["properties"]["fade"]["type"],
        "number"
    );
}
