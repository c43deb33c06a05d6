//! Recordings of real realms, and `throng replay` on them.

use std::fs;

use serde_json::{Value, json};
use throng_client::Credentials;
use throng_schema::{EntityId, encode};
use throng_sim::recording::{Detail, Recorder, Recording};
use throng_sim::{Assets, Game, Input, Join, Notice, Plugins, Sim};

use crate::process::{Folder, Player, hunters, wait_for};

/// The files in `tapes/`, by their first ticks.
pub(crate) fn tapes(folder: &Folder) -> Vec<String> {
    let names =
        fs::read_dir(folder.path("tapes")).unwrap().map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut paths: Vec<_> = names.map(|name| format!("tapes/{name}")).collect();
    paths.sort_by_key(|path| {
        path.rsplit_once("-t").unwrap().1.strip_suffix(".replay").unwrap().parse::<u64>().unwrap()
    });
    paths
}

/// Replays on one node and on four, to the hash that the live map had. Returns the report of the four.
#[track_caller]
pub(crate) fn verified(folder: &Folder, tape: &str) -> Value {
    let [one, four] = ["1", "4"].map(|nodes| folder.json(&["replay", tape, "--nodes", nodes]));
    assert!(
        one["hash"].is_string() && one["diverged_at"].is_null() && four["diverged_at"].is_null(),
        "{one}"
    );
    assert_eq!(
        [&one["hash"], &four["hash"], &one["migrations"]],
        [&one["recorded_hash"], &one["hash"], &json!(0)]
    );
    four
}

pub(crate) fn events<'a>(report: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    report["events"].as_array().unwrap().iter().filter(move |event| event["event"] == name)
}

#[test]
fn a_fight_recorded_over_quic_replays_to_the_same_hash_and_can_be_read_and_questioned() {
    let folder = Folder::new();
    let realm = folder.serve(&["--record", "tapes"]);
    // A short fight may cross no border between cells. There is one at x = -16.
    let mut rover =
        realm.enter(Credentials::Register { name: "Rover".into(), password: "correct-horse".into() });
    folder.json(&["admin", "--server", &realm.url(), "teleport", "Rover", "meadow", "--at", "-17,0,2"]);
    let x = |rover: &mut Player| Some(rover.0.session().stay()?.prediction()?.footing().position.x);
    rover.until(|rover| x(rover).filter(|&x| x < -16.5));
    rover.0.steer(0x4000, u8::MAX);
    rover.until(|rover| x(rover).filter(|&x| x > -15.0));
    drop(rover);
    assert_eq!(hunters(&realm.bots("--count 3 --script dog --seconds 120")), 3);
    realm.stop("TERM");
    let [tape] = &tapes(&folder)[..] else { panic!("one instance makes one file") };
    let report = verified(&folder, tape);
    assert!(report["ending"] == "finished" && report["migrations"].as_u64() > Some(0), "{report}");

    let [one, four] = ["1", "4"].map(|nodes| {
        let profile = folder.json(&["replay", tape, "--profile", "--nodes", nodes, "--threads", nodes]);
        let chase = profile["rules"].as_array().unwrap().iter().find(|it| it["name"] == "chase").unwrap();
        assert!(chase["ms"].as_f64() > Some(0.0) && chase["ms"].as_f64() < profile["elapsed_ms"].as_f64());
        assert_eq!(profile["hash"], report["hash"]);
        chase["turns"].as_u64().unwrap()
    });
    assert!(one > 0 && one == four, "{one} and {four} turns");
    assert!(folder.output(&["replay", tape, "--profile"]).contains("\nchase "));

    let log = folder.json(&["replay", tape, "--combat-log"]);
    assert_eq!(log["events"], folder.json(&["replay", tape, "--combat-log", "--nodes", "4"])["events"]);
    let hunters = events(&log, "entered").filter(|event| event["subject"]["name"] != "Rover");
    assert_eq!((hunters.count(), events(&log, "killed").count() >= 3), (3, true));
    let on_dog = |event: &&Value| event["subject"]["name"] == "Dog";
    let (blow, death) =
        (events(&log, "damaged").find(on_dog).unwrap(), events(&log, "died").find(on_dog).unwrap());

    let (before, at) = ((death["tick"].as_u64().unwrap() - 1).to_string(), death["tick"].to_string());
    let text = folder.output(&["replay", tape, "--combat-log", "--from", &before, "--to", &at]);
    assert!(
        text.contains(&format!("Dog#{} dies", death["subject"]["id"])) && !text.contains("enters"),
        "{text}"
    );
    let hash = &folder.json(&["replay", tape, "--to", &at])["hash"];
    assert!(text.contains(hash.as_str().unwrap()) && *hash != report["hash"], "{text}");

    let same = folder.json(&["replay", tape, "--set", "realm.default.tick_hz=30"]);
    assert_eq!((&same["diverged_at"], &same["what_if"]["differences"]), (&Value::Null, &json!([])));
    let mut deadly = vec!["replay", tape];
    let sets = ["fireball", "strike"]
        .map(|spell| ["min", "max"].map(|end| format!("spell.{spell}.damage.{end}=900")));
    deadly.extend(sets.iter().flatten().flat_map(|set| ["--set", set]));
    let changed = folder.json(&deadly);
    let first = &changed["what_if"]["differences"][0];
    assert_eq!(
        (&first["field"], &first["entity"]),
        (&json!("event.damaged"), &blow["subject"]["id"]),
        "{changed}"
    );
    let dogs =
        changed["what_if"]["outcome"].as_array().unwrap().iter().find(|row| row["name"] == "Dog").unwrap();
    let ticks = [&changed["diverged_at"], &dogs["changed"]["first_death"], &dogs["recorded"]["first_death"]];
    assert_eq!(ticks, [&blow["tick"], &blow["tick"], &death["tick"]]);
    assert!(folder.output(&deadly).contains("recorded players do not adapt"));
    assert!(folder.failure(&["replay", tape, "--set", "spell.firebal.range=1"]).contains("did you mean"));
}

#[test]
fn a_recording_cut_short_by_a_crash_plays_up_to_the_cut() {
    let folder = Folder::new();
    let realm = folder.serve(&["--record", "tapes"]);
    let mut player = realm.enter(Credentials::Guest);
    player.0.steer(0, 255);
    let written = player.until(|_| {
        let recording =
            Recording::read(fs::File::open(folder.path(tapes(&folder).first()?)).unwrap()).ok()?;
        Some(recording.last()).filter(|&last| last > 150)
    });
    drop(realm);
    let tape = &tapes(&folder)[0];
    let report = folder.json(&["replay", tape]);
    assert!(report["ticks"].as_u64() >= Some(written) && report["diverged_at"].is_null(), "{report}");
    assert_eq!(report["ending"], "cut");
    let checkpoint = folder.json(&["replay", tape, "--to", "5s"]);
    assert_eq!((&checkpoint["ticks"], &checkpoint["hash"]), (&json!(150), &checkpoint["recorded_hash"]));
}

#[test]
fn the_folder_stays_bounded_and_each_part_stands_alone() {
    let folder = Folder::new();
    let limits = ["host.record_part_mb=1", "host.record_total_mb=2", "host.record_every_tick=true"];
    let realm =
        folder.serve(&[&["--record", "tapes"][..], limits.map(|it| ["--set", it]).as_flattened()].concat());
    folder.write("tapes/notes-t9999999.replay", "not the recorder's");
    wait_for(|| {
        realm.bots("--count 40 --script plaza --seconds 3");
        (!tapes(&folder)[0].ends_with("-t0.replay")).then_some(())
    });
    realm.stop("TERM");
    fs::remove_file(folder.path("tapes/notes-t9999999.replay")).unwrap();
    let parts = tapes(&folder);
    assert!(parts.iter().map(|part| fs::metadata(folder.path(part)).unwrap().len()).sum::<u64>() <= 2 << 20);
    let reports: Vec<_> = parts.iter().map(|part| verified(&folder, part)).collect();
    assert!(reports[0]["first_tick"].as_u64() > Some(0));
    assert!(reports.windows(2).all(|pair| pair[0]["last_tick"] == pair[1]["first_tick"]));
}

/// Ada enters the plaza at tick 1 and walks, and Bo stands there from tick 100 to 200. The recording
/// is not told of Ada's step at the tick `lost`. Returns their avatars, and Ada's x after each tick.
fn stroll(folder: &Folder, lost: u64) -> (Vec<EntityId>, Vec<f32>) {
    let game = Game::load(Plugins::stock(), Assets::from_files(throng_assets::files())).unwrap();
    let mut sim = Sim::new(&game, "plaza", 1).unwrap();
    let mut recorder = Recorder::start(Vec::new(), &mut sim, Detail::Light).unwrap();
    let (mut avatars, mut places) = (Vec::new(), vec![0.0]);
    for tick in 1..=3000 {
        let step = throng_schema::movement::Move { seq: tick as u16 - 1, epoch: 0, heading: 16384, pace: 40 };
        let command = game.schema().command("move").unwrap();
        let step = avatars.first().filter(|_| tick < 400).map(|&avatar| Input::Command {
            avatar,
            command,
            payload: encode(&step),
        });
        let mut inputs = Vec::from_iter(step);
        inputs.extend(match tick {
            1 | 100 => {
                Some(Input::Join(Box::new(Join::new(tick, if tick == 1 { "Ada" } else { "B\u{1b}[2Jo" }))))
            }
            200 => Some(Input::Leave { avatar: avatars[1] }),
            _ => None,
        });
        let output = sim.tick(&inputs);
        recorder.record(&mut sim, if tick == lost { &[] } else { &inputs }, &output).unwrap();
        avatars.extend(output.notices.iter().filter_map(|notice| match notice {
            Notice::Joined { avatar, .. } => Some(*avatar),
            _ => None,
        }));
        places.push(sim.pose(avatars[0]).unwrap().position.x);
    }
    folder.write("stroll.replay", recorder.finish(&mut sim).unwrap());
    (avatars, places)
}

#[test]
fn a_divergence_fails_and_names_its_tick_entity_and_field() {
    let folder = Folder::new();
    let ada = stroll(&folder, 77).0[0];
    let run = |json: &[&str]| folder.throng(&[&["replay", "stroll.replay"], json].concat()).output().unwrap();
    let (text, json) = (run(&[]), run(&["--json"]));
    assert_eq!((text.status.code(), json.status.code()), (Some(1), Some(1)));
    let report: Value = serde_json::from_slice(&json.stdout).unwrap();
    let found = &report["divergence"];
    assert_eq!(
        [&report["diverged_at"], &found["entity"], &found["compared_at"]],
        [&json!(77), &json!(ada), &json!(150)]
    );
    assert!(
        ["pose", "movement.footing"].iter().any(|it| found["field"].as_str().unwrap().starts_with(it)),
        "{found}"
    );
    let text = String::from_utf8(text.stdout).unwrap();
    assert!(text.contains(&format!("diverged at tick 77: Ada{ada}, ")), "{text}");
    assert!(text.contains(&format!("Ada{ada}, pose.position: recorded [")), "{text}");
}

#[test]
fn a_bad_file_or_flag_gets_a_message_that_names_it() {
    let folder = Folder::new();
    stroll(&folder, 0);
    assert!(folder.output(&["replay", "stroll.replay", "--combat-log"]).contains(r"B\u{1b}[2Jo#"));
    let mut bytes = fs::read(folder.path("stroll.replay")).unwrap();
    folder.write("stump.replay", &bytes[..100]);
    folder.write("notes.txt", "hello");
    fs::File::create(folder.path("huge.replay")).unwrap().set_len(3 << 30).unwrap();
    for (args, message) in [
        ("replay absent.replay", "absent.replay: No such file"),
        ("replay .", "it is a folder"),
        ("replay huge.replay", "more than 2147483648 bytes"),
        ("replay notes.txt", "notes.txt: it is not a recording"),
        ("replay stump.replay", "cut short or damaged before its first checkpoint"),
        ("replay stroll.replay --nodes 0", "1..=64"),
        ("replay stroll.replay --from 2:00", "--from: it holds ticks 0 to 3000 (1:40.00), and not 3600"),
        ("replay stroll.replay --from 9 --to 8", "after --to"),
        ("serve --record notes.txt --quic 127.0.0.1:0 --http 127.0.0.1:0", "notes.txt: cannot record there"),
    ] {
        let failure = folder.failure(&args.split(' ').collect::<Vec<_>>());
        assert!(failure.contains(message), "{failure}");
    }
    let at = bytes.len() - 2000;
    bytes[at] ^= 1;
    folder.write("damaged.replay", bytes);
    let output = folder.throng(&["replay", "damaged.replay", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        report["ending"] == "damaged" && (1..3000).contains(&report["ticks"].as_u64().unwrap()),
        "{report}"
    );
    assert!(
        !output.status.success() && String::from_utf8_lossy(&output.stderr).contains("is damaged after tick")
    );
}

/// A client of `replay --watch`, with the last of each owner's event.
struct Spectator(Player, Value);

impl Spectator {
    #[track_caller]
    fn until(&mut self, mut happened: impl FnMut(&Value, &throng_client::Stay) -> bool) {
        self.0.until(|player| {
            let session = player.0.session();
            while let Some(event) = session.next_event() {
                session.event_value(&event).into_iter().for_each(|(name, value)| self.1[name] = value);
            }
            assert_eq!(session.closed(), None);
            session.content().and(session.stay()).filter(|stay| happened(&self.1, stay)).map(drop)
        });
    }

    fn ask(&mut self, command: &str, value: Value) {
        self.0.0.session().command_value(command, &value).unwrap();
    }
}

#[test]
fn each_viewer_pauses_scrubs_and_follows_for_itself() {
    let folder = Folder::new();
    let (avatars, places) = stroll(&folder, 0);
    let (ada, bo) = (avatars[0], avatars[1]);
    let cinema = folder.start(&["replay", "stroll.replay", "--watch", "--json"]);
    assert!(
        cinema.get("/").0 == 200
            && String::from_utf8(cinema.get("/realm").1).unwrap().contains(r#""replay":true"#)
    );
    let mut viewer = Spectator(cinema.connect(Credentials::Guest), json!({}));
    viewer.until(|told, stay| {
        told["replay"]["tick"].as_u64() > Some(5) && stay.avatar() == ada && stay.terrain().is_some()
    });
    viewer.ask("replay_pace", json!({ "percent": 0 }));

    for (tick, with_bo) in [(150, true), (350, false), (120, true), (20, false), (199, true)] {
        viewer.ask("replay_seek", json!({ "tick": tick }));
        viewer.until(|told, stay| {
            let place = stay.replica().entity(ada).map_or(f32::NAN, |ada| ada.pose().position.x);
            told["replay"]
                == json!({ "tick": tick, "first": 0, "last": 3000, "percent": 0, "diverged": false })
                && told["replay_players"]["players"].as_array().unwrap().len() == 1 + usize::from(with_bo)
                && stay.replica().entity(bo).is_some() == with_bo
                && (place - places[tick]).abs() < 0.02
        });
    }
    viewer.ask("replay_follow", json!({ "entity": bo }));
    viewer.until(|_, stay| stay.avatar() == bo);
    // Before anyone has entered, there are only the camera and the portal.
    viewer.ask("replay_seek", json!({ "tick": 0 }));
    viewer.until(|_, stay| !avatars.contains(&stay.avatar()) && stay.replica().len() == 2);
    viewer.ask("replay_seek", json!({ "tick": 2900 }));
    viewer.ask("replay_pace", json!({ "percent": 60_000 }));
    viewer.until(|told, stay| {
        told["replay"]["tick"] == 3000 && told["replay"]["percent"] == 0 && stay.avatar() == ada
    });

    let mut other = Spectator(cinema.connect(Credentials::Guest), json!({}));
    other.until(|told, _| told["replay"]["percent"] == 100 && told["replay"]["tick"].as_u64() < Some(2900));
    cinema.stop("INT");
}
