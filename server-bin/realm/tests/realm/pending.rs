//! Writes that a stop keeps in a file while the store is down, and their replay.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use glam::Vec3;
use throng_net::shard::InstanceId;
use throng_net::wire::Credentials::{self, Guest};
use throng_realm_core::Database;
use throng_realm_core::limits::{REPLAY_BATCH, STOP_OUTAGE, STOP_STALL};
use throng_realm_core::pending::format::{Unreadable, decode, encode};
use throng_realm_core::pending::{Folder, Pending, Replayer};
use throng_runtime::CharacterId;
use throng_runtime::bus::{Envelope, Subject};
use throng_runtime::threads::lock;
use throng_store::internal::{PendingWrites, Replay, Replayed, Save};
use throng_store::{Fence, Leg, OperationId, Transfer};

use super::game::{EARN, PLAZA};
use super::sqlite::sql;
use super::trade::{assert_bargain, bargain};
use super::world::World;

fn data(world: &World) -> PathBuf {
    world.disk.path().parent().unwrap().into()
}

fn files(world: &World, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(data(world).join("pending")).into_iter().flatten().map(|it| it.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}

fn counts(world: &World) -> (usize, usize) {
    (files(world, "writes").len(), files(world, "set-aside").len())
}

/// Saves, fences and holdings.
fn stored(world: &World) -> Vec<String> {
    let rows = "SELECT concat_ws(' ', epoch, revision, owner, hex(saved)) FROM characters
                UNION ALL SELECT concat(asset, balance) FROM holdings";
    sql(&world.disk.path(), rows)
}

fn is_replay(mail: &Envelope) -> bool {
    matches!(&mail.subject, Subject::Call(name, _) if name == "store.replay")
}

fn restart(world: World) -> World {
    *lock(&world.disk.broken) = false;
    let mut world = world.restart();
    world.run(0.1);
    world
}

/// A guest earns 1 gold. After `before`, the store goes down, the guest earns 14 more and walks, and the realm stops.
fn stop_in_an_outage(
    before: impl FnOnce(&mut World, throng_net::shard::ClientId),
) -> (World, Credentials, Vec3) {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    world.command(client, EARN, &1_i64);
    world.run(5.0);
    before(&mut world, client);
    *lock(&world.disk.broken) = true;
    [2_i64, 4, 8].iter().for_each(|gold| world.command(client, EARN, gold));
    let (token, position, began) = (world.token(client), world.walk(client), world.now());
    world.stop();
    assert!((world.now() - began).as_secs() <= STOP_OUTAGE.as_secs());
    assert_eq!(counts(&world), (1, 0));
    (world, token, position)
}

#[track_caller]
fn assert_back(world: &mut World, token: &Credentials, position: Vec3, gold: i64) {
    let client = world.enter(token.clone(), None);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    assert_eq!(world.gold(client), Some(gold));
}

#[test]
fn a_stop_in_an_outage_is_quick_and_the_next_start_writes_what_waited() {
    let (world, token, position) = stop_in_an_outage(|_, _| ());
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&files(&world, "writes")[0].metadata().unwrap()) & 0o777,
        0o600
    );

    // A start and a stop that still have no store change nothing.
    let mut world = world.restart();
    world.run(3.0);
    world.stop();
    let mut world = restart(world);
    assert_eq!(counts(&world), (0, 0));
    assert_back(&mut world, &token, position, 15);
}

#[test]
fn writes_that_were_done_but_not_answered_are_not_done_again() {
    // With no operation in the way, the release too is done.
    for earnings in [&[][..], &[2_i64, 4]] {
        let mut world = World::new();
        let client = world.enter(Guest, PLAZA);
        world.run(5.0);
        let (token, position) = (world.token(client), world.walk(client));
        world.lose(|mail| mail.from.kind() == "store");
        earnings.iter().for_each(|gold| world.command(client, EARN, gold));
        world.run(0.1);
        let began = world.now();
        world.stop();
        assert_eq!(((world.now() - began).as_secs(), counts(&world)), (STOP_STALL.as_secs(), (1, 0)));
        let mut world = restart(world);
        assert_eq!(counts(&world), (0, 0));
        assert_back(&mut world, &token, position, earnings.iter().sum());
    }
}

#[test]
fn a_crash_during_the_replay_repeats_it_and_pays_once() {
    // More than one request holds.
    let count = REPLAY_BATCH / 20 + 3;
    let mut world = World::new();
    let clients: Vec<_> = (0..count).map(|_| world.enter(Guest, PLAZA)).collect();
    *lock(&world.disk.broken) = true;
    for _ in 0..20 {
        clients.iter().for_each(|&client| world.command(client, EARN, &1_i64));
        world.run(0.04);
    }
    world.stop();
    *lock(&world.disk.broken) = false;
    let mut world = world.restart();
    world.lose(|mail| mail.from.kind() == "store");
    world.run(1.0);
    let paid = |world: &World| sql(&world.disk.path(), "SELECT concat(balance) FROM holdings");
    assert!((1..count).contains(&paid(&world).len()) && counts(&world) == (1, 0));
    let world = restart(world);
    assert_eq!((paid(&world), counts(&world)), (vec!["20".to_owned(); count], (0, 0)));
}

#[test]
fn a_login_waits_for_its_own_replay_and_others_do_not() {
    let (world, token, position) = stop_in_an_outage(|_, _| ());
    *lock(&world.disk.broken) = false;
    let mut world = world.restart();
    world.lose(is_replay);
    world.run(8.0);
    let client = world.connect(token, None);
    world.enter(Guest, PLAZA);
    world.run(1.0);
    assert_eq!((world.position(client), world.client(client).closed), (None, None));
    world.lose(|_| false);
    world.settle(client, 4.0);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    assert_eq!(world.gold(client), Some(15));
}

#[test]
fn a_file_that_comes_late_overwrites_no_newer_play() {
    let (world, token, _) = stop_in_an_outage(|_, _| ());
    let file = files(&world, "writes").remove(0);
    let bytes = fs::read(&file).unwrap();
    fs::remove_file(&file).unwrap();
    let mut world = restart(world);
    let client = world.enter(token.clone(), None);
    world.walk(client);
    let position = world.walk(client);
    world.stop();

    fs::write(&file, &bytes).unwrap();
    let mut world = restart(world);
    assert_eq!((counts(&world), fs::read(&files(&world, "set-aside")[0]).unwrap()), ((0, 1), bytes));
    assert_back(&mut world, &token, position, 1);
}

#[test]
fn what_was_paid_or_has_passed_to_a_standby_is_not_told_as_missed() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    world.lose(|mail| mail.from.kind() == "store");
    [2_i64, 4].iter().for_each(|gold| world.command(client, EARN, gold));
    world.run(0.1);
    world.stop();
    let file = files(&world, "writes").remove(0);
    let writes = decode(&fs::read(&file).unwrap()).unwrap();
    fs::remove_file(file).unwrap();
    let mut world = restart(world);
    for (change, outcome) in [
        ("UPDATE characters SET epoch = epoch + 1", Replayed::TakenOver),
        ("UPDATE characters SET owner = NULL", Replayed::Fenced { settled: 1 }),
    ] {
        sql(&world.disk.path(), change);
        let (store, before) = (world.directory().all("store")[0], stored(&world));
        assert_eq!((world.call(store, Replay(writes.clone())), stored(&world)), (Ok(vec![outcome]), before));
    }
}

#[test]
fn a_database_from_earlier_in_the_same_stay_is_left_alone_and_undoing_the_restore_loses_nothing() {
    for has_walked in [false, true] {
        let (world, token, position) = stop_in_an_outage(|world, client| {
            Database::find(&data(world), None).unwrap().back_up(&data(world).join("backup.db")).unwrap();
            if has_walked {
                _ = world.walk(client)
            } else {
                world.command(client, EARN, &100_i64)
            }
            world.run(5.0);
        });
        let database = Database::find(&data(&world), None).unwrap();
        let (_, replaced) = database.restore(&data(&world).join("backup.db")).unwrap();
        let before = stored(&world);
        let mut world = restart(world);
        assert_eq!((stored(&world), counts(&world)), (before, (1, 0)));
        world.stop();

        database.restore(&replaced.unwrap().join("realm.db")).unwrap();
        assert_back(&mut restart(world), &token, position, if has_walked { 15 } else { 115 });
    }
}

#[test]
fn another_realm_with_the_same_ids_is_left_alone() {
    let (world, ..) = stop_in_an_outage(|world, client| {
        world.walk(client);
        world.run(5.0);
    });
    let mut other = World::new();
    let client = other.enter(Guest, PLAZA);
    other.command(client, EARN, &1_i64);
    other.run(5.0);
    let fences = "SELECT concat_ws(' ', id, name, epoch, owner) FROM characters";
    assert_eq!(sql(&world.disk.path(), fences), sql(&other.disk.path(), fences));
    fs::rename(data(&world).join("pending"), data(&other).join("pending")).unwrap();
    let before = stored(&other);
    let other = restart(other);
    assert_eq!((stored(&other), counts(&other)), (before, (1, 0)));
}

#[test]
fn a_newer_file_stops_the_start_and_a_damaged_one_is_set_aside() {
    let (world, token, position) = stop_in_an_outage(|_, _| ());
    let (good, bad) =
        (fs::read(&files(&world, "writes")[0]).unwrap(), data(&world).join("pending/bad.writes"));
    fs::write(&bad, [&[2], &good[1..]].concat()).unwrap();
    let refusal =
        Replayer::load(Pending::new(Folder::in_data(&data(&world))), world.directory()).err().unwrap();
    assert!(refusal.0.contains("bad.writes: a newer Throng wrote it (format 2;"), "{refusal}");
    assert_eq!(counts(&world), (2, 0));

    fs::write(&bad, &good[..good.len() - 1]).unwrap();
    let mut world = restart(world);
    assert_eq!(files(&world, "set-aside"), [bad.with_added_extension("set-aside")]);
    assert_back(&mut world, &token, position, 15);
}

#[test]
fn a_trade_is_whole_or_nothing_whenever_the_store_is_lost_and_one_that_was_sent_is_completed() {
    let mut outcomes = BTreeMap::new();
    for (a_channel, stops_after) in [(1, 0.0), (1, 0.5), (2, 0.5)] {
        // Of the messages between maps and the store, so many get through.
        for spared in 0..4 {
            let mut company = bargain(a_channel);
            let revision = company.table(0).revision;
            company.send(0, "trade_accept", &revision);
            let passed = Rc::new(Cell::new(0));
            company.world.lose(move |mail| {
                let is_transfer = matches!(&mail.subject, Subject::Call(name, _) if name == "store.transfer");
                let kinds = [mail.from.kind(), mail.to.kind()];
                let counts =
                    kinds.contains(&"map") && kinds.contains(&"store") && (is_transfer || passed.get() > 0);
                counts && passed.replace(passed.get() + 1) >= spared
            });
            company.post(1, "trade_accept", &revision);
            company.world.run(stops_after);
            company.world.stop();
            let kept = counts(&company.world).0;
            company.world = restart(company.world);
            assert_eq!(counts(&company.world), (0, 0));
            for who in 0..2 {
                company.dial(who);
                company.come_back(who);
            }
            let done = company.stored(0).contains_key("gold");
            assert!(done || stops_after == 0.0, "{a_channel} to a channel, {spared} spared");
            assert_bargain(&mut company, done);
            outcomes.insert((done, kept), spared);
        }
    }
    assert!(outcomes.contains_key(&(true, 2)) && outcomes.keys().any(|it| !it.0), "{outcomes:?}");
}

#[test]
fn version_1_of_the_file_keeps_its_bytes_and_any_damage_is_noticed() {
    let (instance, fence) = (InstanceId(3), Fence { character: CharacterId(4), epoch: 5 });
    let (id, legs) = (
        OperationId { instance, entity: 6, tick: 7, seq: 8 },
        vec![Leg { fence, asset: "g".into(), amount: -1 }],
    );
    let bytes = encode(&[PendingWrites {
        name: "A".into(),
        instance,
        stored_saves: Some([1, 2]),
        stored_balances: Some([("g".into(), 9)].into()),
        transfers: vec![Transfer { id, reason: "r".into(), legs }],
        save: Save { fence, revision: 10, saved: Some(vec![11]), handled: vec![12], release: true },
    }]);
    let released = b"\x01\x01\x01A\x03\x01\x01\x02\x01\x01\x01g\x12\x01\x03\x06\x07\x08\x01r\x01\x08\x0a\x01g\x01\x08\x0a\x14\x01\x01\x0b\x01\x18\x01";
    assert_eq!(&bytes[..bytes.len() - 8], released, "add a version, and go on reading this one");
    assert_eq!(encode(&decode(&bytes).unwrap()), bytes);
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1;
        assert_eq!(
            [decode(&flipped).err(), decode(&bytes[..at]).err()],
            [const { Some(Unreadable::Damaged) }; 2]
        );
    }
}
