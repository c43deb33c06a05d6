//! The login queue, across two fronts.

use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::balancer::operations::{Drain, SetCapacity};
use throng_realm_core::gateway::InQueue;

use super::fleet::{Fleet, Player};

fn positions(fleet: &Fleet, players: &[Player]) -> Vec<u32> {
    players.iter().map(|&player| fleet.last::<InQueue>(player).unwrap().position).collect()
}

fn playing(fleet: &Fleet, players: &[Player]) -> usize {
    players.iter().filter(|&&player| fleet.is_playing(player)).count()
}

fn never_queued(fleet: &Fleet, player: Player) -> bool {
    fleet.is_playing(player) && fleet.last::<InQueue>(player).is_none()
}

#[test]
fn the_first_to_come_is_the_first_served_and_all_know_their_position() {
    let mut fleet = Fleet::new(2, &["balancer.capacity=2"]);
    let crowd = fleet.guests(7);
    assert_eq!((playing(&fleet, &crowd), positions(&fleet, &crowd[2..])), (2, vec![1, 2, 3, 4, 5]));
    assert_eq!(fleet.last::<InQueue>(crowd[6]).unwrap().wait_seconds, None, "the line has not moved");
    for gone in 0..3 {
        fleet.close(crowd[gone], Reason::Left);
        fleet.run(0.5);
        assert!(fleet.is_playing(crowd[gone + 2]) && playing(&fleet, &crowd) == 2);
        fleet.run(9.5);
        assert_eq!(positions(&fleet, &crowd[gone + 3..]), Vec::from_iter(1..5 - gone as u32));
    }
    // One enters every ten seconds, and this one is the second.
    let wait = fleet.last::<InQueue>(crowd[6]).unwrap().wait_seconds.unwrap();
    assert!((17..=23).contains(&wait), "{wait}");
    assert_eq!((fleet.metrics("hub0").queue_waiting.get(), fleet.metrics("hub0").queue_inside.get()), (2, 2));
}

#[test]
fn raising_the_player_limit_drains_the_queue_at_once() {
    let mut fleet = Fleet::new(2, &["balancer.capacity=1"]);
    let crowd = fleet.guests(12);
    fleet.call(SetCapacity(Some(9))).unwrap();
    fleet.run(0.5);
    assert_eq!((playing(&fleet, &crowd[..9]), playing(&fleet, &crowd[9..])), (9, 0));
    fleet.call(SetCapacity(Some(2))).unwrap();
    fleet.close(crowd[0], Reason::Left);
    fleet.run(5.0);
    assert_eq!(playing(&fleet, &crowd), 8, "a lower limit removes nobody, and admits nobody");
}

#[test]
fn a_failed_admission_gives_its_slot_to_the_next() {
    let mut fleet = Fleet::new(1, &["balancer.capacity=1"]);
    let first = fleet.guest();
    let mut doomed = Login::new(Credentials::Guest);
    doomed.map = Some("ruin".into());
    let (doomed, next) = (fleet.log_in(doomed), fleet.guest());
    fleet.close(first, Reason::Left);
    fleet.until(1.0, |fleet| fleet.is_playing(next));
    assert_eq!(fleet.closed(doomed).unwrap().0, Reason::Unavailable);
}

#[test]
fn a_ticket_that_is_never_used_gives_its_slot_back() {
    let mut fleet = Fleet::new(1, &["balancer.capacity=1"]);
    fleet.follows_redirects = false;
    let (idler, next) = (fleet.guest(), fleet.guest());
    assert_eq!((fleet.closed(idler).unwrap().0, positions(&fleet, &[next])), (Reason::Redirected, vec![1]));
    fleet.until(25.0, |fleet| fleet.closed(next).is_some_and(|it| it.0 == Reason::Redirected));
}

#[test]
fn a_full_realm_answers_and_does_not_let_the_client_time_out() {
    let mut fleet = Fleet::new(1, &["balancer.capacity=0", "balancer.max_waiting=1"]);
    let waiter = fleet.guest();
    assert_eq!(fleet.refusal(Login::new(Credentials::Guest)).0, Reason::Full);
    fleet.run(300.0);
    assert!(fleet.events::<InQueue>(waiter).len() >= 150 && fleet.closed(waiter).is_none());
    assert!(fleet.connections(waiter).all(|it| it.held), "the shell's limit on waiting is lifted");
}

#[test]
fn a_reconnect_keeps_its_place_while_the_line_moves_past_it() {
    let mut fleet = Fleet::new(1, &["balancer.capacity=1"]);
    let crowd = fleet.guests(5);
    fleet.close(crowd[1], Reason::Idle);
    fleet.run(1.0);
    fleet.close(crowd[0], Reason::Left);
    fleet.until(1.0, |fleet| fleet.is_playing(crowd[2]));
    fleet.run(60.0);
    let back = fleet.log_in(fleet.again(crowd[1]));
    // Its earlier connection is not known to be lost yet.
    let twin = fleet.log_in(fleet.again(crowd[3]));
    fleet.run(4.0);
    assert_eq!(positions(&fleet, &[back, twin, crowd[4]]), [1, 2, 3]);
    assert_eq!(fleet.closed(crowd[3]).unwrap().0, Reason::Replaced);

    fleet.close(back, Reason::Left);
    fleet.run(125.0);
    let late = fleet.log_in(fleet.again(crowd[1]));
    assert_eq!(positions(&fleet, &[twin, crowd[4], late]), [1, 2, 3]);
}

#[test]
fn the_waiters_of_a_dead_front_keep_their_places_at_another() {
    let mut fleet = Fleet::new(1, &["balancer.capacity=0"]);
    let crowd = fleet.guests(4);
    fleet.kill("front0");
    fleet.run(20.0);
    assert_eq!(positions(&fleet, &[crowd[1], crowd[3]]), [1, 2]);
    let back = [crowd[2], crowd[0]].map(|player| fleet.connect_at("front1", fleet.again(player)));
    fleet.run(5.0);
    assert_eq!(positions(&fleet, &[back[1], crowd[1], back[0], crowd[3]]), [1, 2, 3, 4]);
}

#[test]
fn one_who_has_played_and_left_goes_to_the_back() {
    let mut fleet = Fleet::new(1, &["balancer.capacity=1"]);
    let crowd = fleet.guests(4);
    for &gone in &crowd[..2] {
        fleet.close(gone, Reason::Left);
        fleet.run(1.0);
    }
    let back = fleet.log_in(fleet.again(crowd[1]));
    assert_eq!(positions(&fleet, &[back]), [2]);
}

#[test]
fn changing_hosts_characters_or_connections_needs_no_second_turn() {
    let mut fleet = Fleet::new(2, &["balancer.capacity=1"]);
    let (player, waiter) = (fleet.guest(), fleet.guest());
    fleet.warp(player, "field");
    assert_eq!((fleet.host(player), fleet.place(player).0), ("host1".into(), "field".into()));
    fleet.close(player, Reason::Transport);
    fleet.run(20.0);
    let back = fleet.log_in(fleet.again(player));
    assert!(never_queued(&fleet, back));
    let mut login = fleet.again(player);
    login.character = Some("Second".into());
    let second = fleet.log_in(login);
    fleet.run(10.0);
    assert!(never_queued(&fleet, second) && !fleet.is_playing(waiter));
}

#[test]
fn the_players_of_a_dead_or_stopped_host_do_not_queue_again() {
    for end in [Fleet::kill, Fleet::stop] {
        let mut fleet = Fleet::new(2, &["balancer.capacity=2"]);
        let crowd = fleet.guests(3);
        end(&mut fleet, "host0");
        fleet.run(30.0);
        let back = fleet.log_in(fleet.again(crowd[0]));
        assert!(never_queued(&fleet, back) && !fleet.is_playing(crowd[2]));
        // The other never comes back.
        fleet.until(35.0, |fleet| fleet.is_playing(crowd[2]));
    }
}

#[test]
fn a_new_balancer_keeps_the_order_and_the_capacity() {
    let mut fleet = Fleet::new(2, &["balancer.capacity=100"]);
    fleet.call(SetCapacity(Some(3))).unwrap();
    let mut crowd = fleet.guests(8);
    fleet.kill("hub0");
    crowd.push(fleet.connect(Login::new(Credentials::Guest)));
    fleet.run(12.0);
    assert_eq!((playing(&fleet, &crowd), positions(&fleet, &crowd[3..])), (3, vec![1, 2, 3, 4, 5, 6]));
    fleet.close(crowd[0], Reason::Left);
    fleet.run(1.0);
    assert_eq!((playing(&fleet, &crowd[1..4]), playing(&fleet, &crowd[4..])), (3, 0));
}

#[test]
fn slow_frames_close_the_queue_and_it_reopens_without_flapping() {
    let mut fleet = Fleet::new(1, &[]);
    fleet.guest();
    fleet.slow_down("host0", 29);
    fleet.run(6.0);
    let second = fleet.guest();
    assert!(never_queued(&fleet, second));
    fleet.slow_down("host0", 31);
    fleet.run(6.0);
    let crowd = fleet.guests(25);
    // Around the threshold, and quick only for short spells.
    for tick_ms in [29, 31, 25, 5, 25, 5, 21] {
        fleet.slow_down("host0", tick_ms);
        fleet.run(6.0);
        assert!(playing(&fleet, &crowd) == 0 && fleet.survey().strained);
    }
    fleet.slow_down("host0", 5);
    fleet.until(16.0, |fleet| playing(fleet, &crowd) > 0);
    fleet.run(1.0);
    assert_eq!((playing(&fleet, &crowd[..10]), playing(&fleet, &crowd[10..])), (10, 0), "a few at a time");
    fleet.until(4.0, |fleet| playing(fleet, &crowd) == 25);
}

#[test]
fn a_map_sheds_work_only_once_the_queue_has_closed_and_detail_before_thinking() {
    let mut fleet = Fleet::new(1, &[]);
    let shed = |fleet: &Fleet| (fleet.sheddings(), fleet.metrics("host0").ticks_overloaded.get());
    fleet.guest();
    // These maps have 100 ms for a tick.
    fleet.slow_down("host0", 93);
    fleet.run(6.0);
    assert_eq!((fleet.survey().strained, shed(&fleet)), (true, (0, 0)));
    fleet.slow_down("host0", 180);
    fleet.until(1.0, |fleet| shed(fleet).0 > 0);
    assert_eq!(shed(&fleet).1, 0);
    fleet.until(1.0, |fleet| shed(fleet).1 > 0);

    fleet.slow_down("host0", 5);
    fleet.run(8.0);
    let before = shed(&fleet);
    fleet.run(8.0);
    let after = shed(&fleet);
    assert!(after.0 > before.0 && after.1 == before.1, "thinking comes back first: {before:?} {after:?}");
    fleet.run(3.0);
    assert_eq!(shed(&fleet), after);
}

#[test]
fn one_slow_host_closes_no_queue_and_gets_no_newcomers() {
    let mut fleet = Fleet::new(2, &[]);
    let first = fleet.guest();
    fleet.slow_down(&fleet.host(first), 50);
    fleet.run(6.0);
    let crowd = fleet.guests(9);
    assert!(crowd.iter().all(|&it| never_queued(&fleet, it) && fleet.host(it) != fleet.host(first)));
}

fn rush(fleet: &mut Fleet, count: usize) -> Vec<Player> {
    (0..count).map(|_| fleet.connect(Login::new(Credentials::Guest))).collect()
}

#[test]
fn a_rush_fills_a_gateway_only_as_far_as_it_keeps_up_and_the_rest_wait_in_order() {
    let mut fleet = Fleet::new(0, &[]);
    fleet.start_measured("host0", Some(250));
    fleet.run(3.0);
    let crowd = rush(&mut fleet, 300);
    fleet.run(15.0);
    let inside = playing(&fleet, &crowd);
    assert!((190..=225).contains(&inside) && fleet.survey().strained, "{inside}");

    let (mut line, inside): (Vec<_>, Vec<_>) = crowd.into_iter().partition(|&it| !fleet.is_playing(it));
    line.sort_by_key(|&it| positions(&fleet, &[it]));
    assert_eq!(positions(&fleet, &line), Vec::from_iter(1..=line.len() as u32));
    inside[150..].iter().for_each(|&it| fleet.close(it, Reason::Left));
    fleet.run(15.0);
    let called = playing(&fleet, &line);
    assert!((40..=55).contains(&called) && playing(&fleet, &line[..called]) == called, "{called}");
}

#[test]
fn a_rush_that_fits_one_channel_is_not_spread_over_the_hosts() {
    let mut fleet = Fleet::new(0, &[]);
    ["host0", "host1", "host2"].into_iter().for_each(|host| fleet.start_measured(host, Some(5000)));
    fleet.run(3.0);
    let mut login = Login::new(Credentials::Guest);
    login.map = Some("plaza".into());
    let crowd: Vec<_> = (0..200).map(|_| fleet.connect(login.clone())).collect();
    fleet.run(5.0);
    assert_eq!((playing(&fleet, &crowd), fleet.survey().channels.len()), (200, 1));
}

#[test]
fn a_gateway_that_is_overloaded_or_silent_gets_no_newcomers_and_closes_the_queue_only_if_all_are() {
    let mut fleet = Fleet::new(0, &[]);
    fleet.start_measured("host0", Some(1));
    fleet.run(3.0);
    let first = fleet.guest();
    fleet.run(1.0);
    let second = fleet.guest();
    assert!(fleet.is_playing(first) && !fleet.is_playing(second));
    fleet.start_measured("host1", Some(1000));
    fleet.run(3.0);
    let third = fleet.guest();
    assert!(never_queued(&fleet, third) && [second, third].iter().all(|&it| fleet.host(it) == "host1"));
    fleet.freeze("host1", true);
    fleet.run(1.6);
    assert!(fleet.survey().strained);
}

#[test]
fn with_no_host_to_take_them_logins_wait() {
    let mut fleet = Fleet::new(1, &[]);
    let stayer = fleet.guest();
    fleet.call(Drain { host: "host0".into(), drain: true }).unwrap();
    fleet.run(0.5);
    let waiter = fleet.guest();
    fleet.run(130.0);
    assert!(fleet.is_playing(stayer) && !fleet.is_playing(waiter));
    fleet.call(Drain { host: "host0".into(), drain: false }).unwrap();
    fleet.until(3.0, |fleet| fleet.is_playing(waiter));
}

#[test]
fn the_benchmark_takes_every_session_through_in_turn() {
    let report = throng_faults::bench::sessions(&super::game::game(), 2000).unwrap();
    assert_eq!((report.channels, report.players_a_host), (8, (1000, 1000)));
}
