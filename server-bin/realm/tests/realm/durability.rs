//! What survives a stop, a crash, a fault and a failing store.

mod saves;

use throng_net::wire::Credentials::Guest;
use throng_net::wire::Reason;
use throng_realm_core::limits::{FAULTS, WAITING_TRANSFERS};
use throng_runtime::Address;
use throng_runtime::bus::Subject;
use throng_runtime::threads::lock;
use throng_store::internal::Written;

use super::game::{EARN, FAIL, PLAZA};
use super::sqlite::sql;
use super::world::World;

fn stored_gold(world: &World) -> i64 {
    sql(&world.disk.path(), "SELECT concat(coalesce(sum(balance), 0)) FROM holdings")[0].parse().unwrap()
}

#[test]
fn a_stop_saves_everyone_and_finishes_the_ledger() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    let (token, position) = (world.token(client), world.walk(client));
    (0..5).for_each(|_| world.command(client, EARN, &2_i64));
    world.stop();
    assert_eq!(world.client(client).closed.unwrap().0, Reason::Shutdown);
    let mut world = world.restart();
    let client = world.enter(token, None);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    assert_eq!(world.gold(client), Some(10));
}

#[test]
fn a_crash_loses_no_confirmed_gold_and_at_most_five_seconds() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    let (token, position) = (world.token(client), world.walk(client));
    world.run(4.5);
    world.command(client, EARN, &9_i64);
    world.until(1.0, |world| world.gold(client) == Some(9));
    let mut world = world.restart();
    let client = world.enter(token, None);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    assert_eq!(world.gold(client), Some(9));
}

#[test]
fn saves_are_spread_over_the_round() {
    let mut world = World::new();
    (0..240).for_each(|_| _ = world.connect(Guest, PLAZA));
    for _ in 0..4 {
        let before = world.metrics.saves.get();
        world.run(1.0);
        assert!((40..=80).contains(&(world.metrics.saves.get() - before)));
    }
}

#[test]
fn repeated_spending_never_overdraws() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    world.command(client, EARN, &10_i64);
    world.run(0.5);
    (0..5).for_each(|_| world.command(client, EARN, &-4_i64));
    world.run(1.0);
    assert_eq!((world.gold(client), stored_gold(&world)), (Some(2), 2));
}

#[test]
fn a_store_outage_stops_no_play_and_its_writes_are_sent_again() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    *lock(&world.disk.broken) = true;
    world.command(client, EARN, &5_i64);
    world.run(30.0);
    let position = world.walk(client);
    assert_eq!(world.gold(client), Some(0), "gold shows only once it is committed");
    assert_eq!(world.refusal(Guest, None).0, Reason::Unavailable);
    world.hang_up(client);
    world.run(30.0);
    assert!(world.metrics.store_retries.get() > 0 && world.metrics.players.get() == 1);

    *lock(&world.disk.broken) = false;
    let client = world.enter(world.token(client), None);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    assert_eq!(world.gold(client), Some(5));
}

#[test]
fn one_row_that_cannot_be_written_holds_up_no_other() {
    let mut world = World::new();
    let clients = [(); 3].map(|()| world.enter(Guest, PLAZA));
    let path = world.disk.path();
    sql(
        &path,
        "CREATE TRIGGER jam BEFORE UPDATE ON characters WHEN old.id = 2 BEGIN SELECT raise(ABORT, 'jam'); END",
    );
    clients.into_iter().for_each(|client| world.hang_up(client));
    world.run(2.0);
    let saved = "SELECT concat(id) FROM characters WHERE saved IS NOT NULL AND owner IS NULL";
    assert_eq!(sql(&path, saved), ["1", "3"]);
    sql(&path, "DROP TRIGGER jam");
    world.run(1.0);
    assert_eq!(sql(&path, saved), ["1", "2", "3"]);
}

#[test]
fn the_operations_that_wait_for_the_store_are_bounded() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    *lock(&world.disk.broken) = true;
    for _ in 0..WAITING_TRANSFERS + 50 {
        world.command(client, EARN, &1_i64);
        world.run(0.034);
    }
    *lock(&world.disk.broken) = false;
    world.run(2.0);
    assert_eq!(world.gold(client), Some(WAITING_TRANSFERS as i64 + 1));
}

#[test]
fn an_operation_whose_answer_is_lost_happens_once() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    world.lose(|mail| mail.from.kind() == "store");
    world.command(client, EARN, &5_i64);
    world.run(25.0);
    world.lose(|_| false);
    world.until(15.0, |world| world.gold(client) != Some(0));
    assert_eq!((world.gold(client), stored_gold(&world)), (Some(5), 5));
}

#[test]
fn an_instance_frozen_past_its_lease_cannot_write() {
    let mut world = World::new();
    let first = world.enter(Guest, PLAZA);
    let frozen = world.seat(first).0;
    world.frozen = Some(Address::map(frozen));
    world.command(first, EARN, &1000_i64);
    world.run(25.0);
    let second = world.enter(world.token(first), None);
    assert_ne!(world.seat(second).0, frozen);
    world.frozen = None;
    world.run(5.0);
    assert!(world.metrics.store_fenced.get() > 0);
    assert_eq!((stored_gold(&world), world.metrics.players.get()), (0, 1));
    world.walk(second);
}

#[test]
fn a_login_is_never_given_a_stale_copy_that_has_not_written_yet() {
    let mut world = World::new();
    let first = world.enter(Guest, PLAZA);
    world.run(10.0);
    let stale = world.seat(first);
    sql(&world.disk.path(), "UPDATE characters SET epoch = epoch + 1, owner = NULL");
    let second = world.enter(world.token(first), None);
    assert_ne!(world.seat(second), stale);
    assert_eq!((world.metrics.store_fenced.get(), world.metrics.players.get()), (1, 1));
    world.walk(second);
}

#[test]
fn a_mistake_in_the_content_is_counted_each_time_and_costs_the_player_nothing() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    let seat = world.seat(client);
    for _ in 0..5 {
        world.command(client, super::game::WARN, &());
        world.run(0.2);
    }
    assert_eq!(
        (world.seat(client), world.metrics.content_errors.get(), world.metrics.faults.get()),
        (seat, 5, 0)
    );
}

#[test]
fn a_faulted_avatar_comes_back_from_its_last_good_save_on_the_same_connection() {
    let mut world = World::new();
    let (client, bystander) = (world.enter(Guest, PLAZA), world.enter(Guest, PLAZA));
    let (seats, position) = ([world.seat(client), world.seat(bystander)], world.walk(client));
    let saves = world.metrics.saves.get();
    world.until(5.0, |world| world.metrics.saves.get() > saves);
    world.run(4.0);
    world.command(client, EARN, &3_i64);
    world.run(0.04);
    world.command(client, FAIL, &());
    world.run(0.5);
    assert_ne!(world.seat(client), seats[0]);
    assert_eq!((world.seat(bystander), world.metrics.faults.get()), (seats[1], 1));
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    assert_eq!((world.gold(client), world.copies(client)), (Some(3), 1));
}

#[test]
fn an_avatar_that_keeps_faulting_is_sent_away() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    for _ in 0..=FAULTS {
        world.command(client, FAIL, &());
        world.run(1.0);
    }
    assert!(world.client(client).closed.unwrap().1.contains("keeps failing"));
    assert_eq!(world.metrics.players.get(), 0);
}

#[test]
fn an_instance_that_panics_still_writes_what_it_owes() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    let map = Address::map(world.seat(client).0);
    *lock(&world.disk.broken) = true;
    world.command(client, EARN, &5_i64);
    world.run(1.0);
    let mut once = true;
    world.lose(move |mail| match &mail.subject {
        Subject::Tell(name) if name == "gateway.ticked" && std::mem::take(&mut once) => panic!("on purpose"),
        _ => false,
    });
    world.run(1.0);
    *lock(&world.disk.broken) = false;
    world.run(1.0);
    assert_eq!((world.deaths.as_slice(), world.metrics.instances.get()), (&[map][..], 0));
    assert_eq!(stored_gold(&world), 5);
}

#[test]
fn an_unreadable_save_is_refused_and_left_as_it_is() {
    let mut world = World::new();
    let client = world.enter(Guest, None);
    let token = world.token(client);
    world.stop();
    sql(&world.disk.path(), "UPDATE characters SET saved = x'FF00FF'");
    let mut world = world.restart();
    assert_eq!(world.refusal(token, None).1, "this character cannot be loaded");
    world.stop();
    assert_eq!(sql(&world.disk.path(), "SELECT hex(saved) FROM characters"), ["FF00FF"]);
}

#[test]
fn under_loss_and_outages_gold_adds_up_and_nobody_is_doubled() {
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::with(&["balancer.max_players_per_instance=2"]);
        let mut clients: Vec<_> = (0..4).map(|_| world.enter(Guest, PLAZA)).collect();
        let tokens: Vec<_> = clients.iter().map(|&client| world.token(client)).collect();
        let (mut earned, mut confirmed) = ([0; 4], [0; 4]);
        // Commands are spared, so that what was earned is known.
        let mut weather = random.fork();
        world.lose(move |mail| mail.subject != Subject::Tell("map.commands".into()) && weather.u8(..100) < 5);
        for _ in 0..300 {
            let who = random.usize(..4);
            match random.u8(..20) {
                0 => *lock(&world.disk.broken) = random.u8(..4) == 0,
                1 => world.hang_up(clients[who]),
                2..5 => clients[who] = world.connect(tokens[who].clone(), PLAZA),
                _ if world.position(clients[who]).is_some() => {
                    world.command(clients[who], EARN, &1_i64);
                    earned[who] += 1;
                }
                _ => {}
            }
            world.run(random.f64() * 0.6);
            confirmed[who] = confirmed[who].max(world.gold(clients[who]).unwrap_or(0));
        }
        world.lose(|_| false);
        *lock(&world.disk.broken) = false;
        world.run(70.0);
        let mut total = 0;
        for who in 0..4 {
            let client = world.enter(tokens[who].clone(), PLAZA);
            let gold = world.gold(client).unwrap();
            assert!((confirmed[who]..=earned[who]).contains(&gold), "seed {seed}: {gold} of {earned:?}");
            assert_eq!(world.copies(client), 1, "seed {seed}");
            total += gold;
        }
        world.run(1.0);
        assert_eq!((world.metrics.players.get(), world.metrics.sessions.get()), (4, 4), "seed {seed}");
        assert!(total > 20 && total == stored_gold(&world), "seed {seed}: {total}");
        assert_eq!(sql(&world.disk.path(), "SELECT concat(sum(amount)) FROM audit"), [total.to_string()]);
    }
}

/// Walks, and has the store put the next save off. Returns where the walk led.
fn walk_and_be_deferred(world: &mut World, client: throng_net::shard::ClientId) -> glam::Vec3 {
    world.lose(|it| matches!(&it.subject, Subject::Call(name, _) if name == "store.save"));
    let position = world.walk(client);
    // Until one is on its way that was taken after the walk.
    world.answer_lost(|| throng_store::Result::Ok(Written::Deferred));
    let rounds = (0..45).take_while(|_| {
        world.run(0.1);
        world.answer_lost(|| throng_store::Result::Ok(Written::Deferred)) == 0
    });
    assert!(rounds.count() < 45, "no save was sent");
    world.run(3.5);
    assert_eq!(world.answer_lost(|| ()), 0, "it waits for the next round");
    world.lose(|_| false);
    position
}

#[test]
fn a_save_that_is_put_off_goes_with_the_next_round_or_with_the_last_save() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    let (token, position) = (world.token(client), walk_and_be_deferred(&mut world, client));
    world.run(1.0);
    let mut world = world.restart();
    let client = world.enter(token.clone(), None);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
    let position = walk_and_be_deferred(&mut world, client);
    world.stop();
    let mut world = world.restart();
    let client = world.enter(token, None);
    assert!(world.position(client).unwrap().distance(position) < 0.01);
}

#[test]
fn a_player_who_leaves_does_not_wait_for_its_periodic_save() {
    let mut world = World::new();
    let client = world.enter(Guest, PLAZA);
    let saves = std::rc::Rc::new(std::cell::Cell::new(0));
    world.walk(client);
    let counter = saves.clone();
    world.lose(move |it| {
        counter.update(|count| {
            count + u32::from(matches!(&it.subject, Subject::Call(name, _) if name == "store.save"))
        });
        false
    });
    world.until(4.5, |_| saves.get() == 1);
    world.hang_up(client);
    world.until(0.1, |_| saves.get() == 2);
}
