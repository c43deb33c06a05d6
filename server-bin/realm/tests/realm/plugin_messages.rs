//! What rules, services and the store say to one another for a plugin.

use throng_net::shard::ClientId;
use throng_net::wire::Credentials;
use throng_realm::store::Operation;
use throng_realm::{Address, CharacterId};
use throng_runtime::threads::lock;

use crate::game::PLAZA;
use crate::plugin::{self, Apply, Count, Post};
use crate::world::World;

const STORE: Address = Address::new("store", 0);

fn world() -> (World, ClientId, CharacterId) {
    let mut world = World::of(plugin::game(), &["host.save_seconds=3600"]);
    let client = world.enter(Credentials::Guest, PLAZA);
    world.run(0.1);
    let character = world.directory().avatars()[0].character;
    (world, client, character)
}

fn heard(world: &World, client: ClientId) -> Vec<u32> {
    world.field(client, "notes.heard").unwrap_or_default()
}

fn post(world: &mut World, character: CharacterId, number: u32) {
    assert_eq!(world.call(STORE, Post(character, Some(number))), Ok(true));
}

#[test]
fn a_message_reaches_an_avatar_at_once_or_at_its_next_login() {
    let (mut world, client, character) = world();
    post(&mut world, character, 1);
    world.until(0.5, |world| heard(world, client) == [1]);
    let token = world.token(client);
    world.hang_up(client);
    world.run(2.0);
    [2, 3, 4].into_iter().for_each(|number| post(&mut world, character, number));
    assert_eq!(world.call(STORE, Count), Ok([0, 3]));

    let mut world = world.restart();
    let client = world.enter(token, PLAZA);
    world.run(3.0);
    assert_eq!((heard(&world, client), world.call(STORE, Count)), (vec![1, 2, 3, 4], Ok([0, 0])));
    assert_eq!(world.call(STORE, Post(CharacterId(99), Some(1))), Ok(false));
}

#[test]
fn a_saved_character_has_had_each_message_once_wherever_a_crash_or_a_loss_falls() {
    for seed in 0..24 {
        let ((mut world, client, character), mut random) = (world(), fastrand::Rng::with_seed(seed));
        let (token, mut losses) = (world.token(client), random.fork());
        world.lose(move |it| {
            [it.from, it.to].iter().all(|it| ["map", "store"].contains(&it.kind())) && losses.u8(..8) == 0
        });
        for number in 1..=6 {
            post(&mut world, character, number);
            world.run(random.f64() * [0.1, 0.5, 6.0][random.usize(..3)]);
            world.deliver_late(random.usize(..));
        }
        let mut world = world.restart();
        let client = world.enter(token, PLAZA);
        world.run(3.0);
        assert_eq!(
            (heard(&world, client), world.call(STORE, Count)),
            (Vec::from_iter(1..=6), Ok([0, 0])),
            "seed {seed}"
        );
    }
}

#[test]
fn a_message_that_the_rules_cannot_take_waits_and_holds_up_no_other() {
    let (mut world, client, character) = world();
    assert_eq!(world.call(STORE, Post(character, None)), Ok(true));
    [1, 0, 2].into_iter().for_each(|number| post(&mut world, character, number));
    world.run(5.0);
    assert_eq!((heard(&world, client), world.call(STORE, Count)), (vec![1, 2], Ok([0, 2])));
    assert_eq!(world.metrics.faults.get(), 1);
}

#[test]
fn a_request_whose_sql_fails_is_counted_and_harms_no_other() {
    let (mut world, client, character) = world();
    let error = world.call(STORE, super::plugin::Blunder).unwrap_err().0;
    assert!(error.starts_with("there is no value for $2"), "{error}");
    assert_eq!(world.metrics.store_mistakes.get(), 1);
    post(&mut world, character, 1);
    world.until(0.5, |world| heard(world, client) == [1]);
}

#[test]
fn an_avatar_is_shown_what_a_service_gives_and_takes() {
    let (mut world, client, character) = world();
    for (key, amount, balance) in [("gift", 70, 70), ("fine", -70, 0)] {
        world.call(STORE, Apply(Operation::new(key, key).add(character, "gold", amount))).unwrap();
        world.until(0.5, |world| world.gold(client) == Some(balance));
    }
    world.run(1.0);
    assert_eq!(world.call(STORE, Count), Ok([0, 0]));
}

#[test]
fn each_report_counts_once_through_losses_and_an_outage() {
    let ((mut world, client, _), mut random) = (world(), fastrand::Rng::with_seed(1));
    world.lose(move |it| [it.from, it.to].iter().any(|it| it.kind() == "account") && random.u8(..4) == 0);
    for ring in 0..20 {
        *lock(&world.disk.broken) = (5..10).contains(&ring);
        world.command(client, "ring", &());
        world.run(0.5);
    }
    world.lose(|_| false);
    world.run(30.0);
    assert_eq!(world.call(STORE, Count), Ok([20, 0]));
}

#[test]
fn an_object_outlives_its_realm_and_a_late_write_undoes_no_newer_one() {
    let read = |world: &mut World, client| {
        world.command(client, "read", &());
        world.run(1.0);
        world.field::<String>(client, "notes.read").unwrap()
    };
    let (mut world, client, _) = world();
    assert_eq!(read(&mut world, client), "nothing");
    world.lose(|it| matches!(&it.subject, throng_runtime::bus::Subject::Call(name, _) if name == "store.store_object"));
    world.command(client, "carve", &"first");
    assert_eq!(read(&mut world, client), "first", "its own instance knows it before the store does");
    world.lose(|_| false);
    world.command(client, "carve", &"second");
    world.run(1.0);
    assert!(world.deliver_late(0));
    world.run(20.0);
    assert_eq!(read(&mut world, client), "second");

    world.command(client, "carve", &"last");
    world.run(0.05);
    world.stop();
    let mut world = world.restart();
    let client = world.enter(Credentials::Guest, PLAZA);
    assert_eq!(read(&mut world, client), "last");
}
