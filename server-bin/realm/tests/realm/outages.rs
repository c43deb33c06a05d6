//! Lost connections, dead processes and lost messages.

use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::gateway::SwitchChannel;

use super::fleet::{Fleet, Player, Warp};

#[test]
fn a_lost_connection_leaves_its_avatar_standing_for_a_new_login() {
    let mut fleet = Fleet::new(2, &[]);
    let player = fleet.guest();
    let seat = fleet.seat(player);
    fleet.close(player, Reason::Idle);
    fleet.run(28.0);
    assert_eq!(fleet.find(player).online.unwrap().session, None);
    let back = fleet.log_in(fleet.again(player));
    fleet.run(40.0);
    assert_eq!((fleet.seat(back), fleet.avatars()), (seat, 1));
    fleet.close(back, Reason::Transport);
    fleet.until(33.0, |fleet| fleet.avatars() == 0);
}

#[test]
fn leaving_is_no_way_out_of_a_fight() {
    let mut fleet = Fleet::new(1, &[]);
    let (idler, fighter) = (fleet.guest(), fleet.guest());
    fleet.act(fighter, "brawl", &());
    fleet.run(0.2);
    [idler, fighter].into_iter().for_each(|player| fleet.close(player, Reason::Left));
    fleet.run(4.0);
    assert!(fleet.find(idler).online.is_none() && fleet.find(fighter).online.is_some());
    fleet.until(4.0, |fleet| fleet.avatars() == 0);
}

#[test]
fn a_second_login_takes_over_a_fighting_avatar_and_does_not_pull_it_out() {
    let mut fleet = Fleet::new(2, &[]);
    let first = fleet.guest();
    let seat = fleet.seat(first);
    fleet.act(first, "brawl", &());
    let mut login = fleet.again(first);
    login.map = Some("field".into());
    let second = fleet.log_in(login);
    assert_eq!((fleet.seat(second), fleet.closed(first).unwrap().0), (seat, Reason::Replaced));
}

#[test]
fn the_players_of_a_dead_host_play_again_within_ten_seconds() {
    // However soon or late their clients notice.
    for noticed in [0.0, 2.0, 5.0, 8.0] {
        let mut fleet = Fleet::new(3, &[]);
        let crowd = fleet.guests(10);
        fleet.run(6.0);
        let (lost, others) = crowd.split_at(4);
        let seats: Vec<_> = others.iter().map(|&it| fleet.seat(it)).collect();
        let positions: Vec<_> = lost.iter().map(|&it| fleet.position(it).unwrap()).collect();
        fleet.kill("host0");
        fleet.run(noticed);
        let back: Vec<_> = lost.iter().map(|&it| fleet.connect(fleet.again(it))).collect();
        fleet.until(9.0 - noticed, |fleet| back.iter().all(|&it| fleet.is_playing(it)));
        assert!(
            back.iter().zip(positions).all(|(&it, was)| fleet.position(it).unwrap().distance(was) < 0.01)
        );
        assert!(others.iter().map(|&it| fleet.seat(it)).eq(seats));
    }
}

#[test]
fn a_frozen_host_that_wakes_takes_no_avatar_back() {
    let mut fleet = Fleet::new(2, &[]);
    let first = fleet.guest();
    fleet.freeze("host0", true);
    let second = fleet.log_in(fleet.again(first));
    let seat = fleet.seat(second);
    fleet.run(25.0);
    fleet.freeze("host0", false);
    fleet.run(40.0);
    assert_eq!((fleet.seat(second), fleet.avatars(), fleet.survey().playing), (seat, 1, 1));
    assert_eq!(fleet.closed(first).unwrap().0, Reason::Replaced);
}

#[test]
fn a_new_balancer_knows_every_seat_and_finishes_a_move() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(6);
    let seat = fleet.seat(crowd[4]);
    fleet.kill("hub0");
    fleet.act(crowd[5], "warp", &Warp { map: "field".into(), at: None });
    let (twin, newcomer) =
        (fleet.connect(fleet.again(crowd[4])), fleet.connect(Login::new(Credentials::Guest)));
    fleet.run(8.0);
    assert_eq!((fleet.seat(twin), fleet.seat(newcomer).0), (seat, seat.0));
    let channels = fleet.survey().channels;
    let channels: Vec<_> = channels.iter().map(|it| (&*it.map, it.channel, it.players)).collect();
    assert_eq!(channels, [("field", 1, 1), ("town", 1, 4), ("town", 2, 2)]);
}

#[test]
fn a_host_without_a_gateway_is_played_on_from_the_front() {
    let mut fleet = Fleet::new(0, &[]);
    ["bare0", "bare1"].into_iter().for_each(|name| fleet.start(name));
    fleet.run(2.0);
    let player = fleet.guest();
    let (instance, _) = fleet.seat(player);
    fleet.kill("bare0");
    fleet.until(9.0, |fleet| fleet.is_playing(player) && fleet.seat(player).0 != instance);
    assert_eq!((fleet.host(player), fleet.connections(player).count()), ("front0".into(), 1));
}

/// Players come, move and go while a tenth of all that passes between processes is lost.
#[test]
fn lost_messages_leave_one_avatar_each_and_no_slot_taken() {
    for seed in 0..6 {
        let mut fleet = Fleet::new(3, &["balancer.capacity=8"]);
        let originals = fleet.guests(12);
        let mut crowd = originals.clone();
        let (mut dice, mut losses) = (fastrand::Rng::with_seed(seed), fastrand::Rng::with_seed(!seed));
        fleet.stepper.lose(move |_| losses.u8(..10) == 0);
        for _ in 0..120 {
            let index = dice.usize(..crowd.len());
            let (player, map) = (crowd[index], ["town", "field", "lair", "cell"][dice.usize(..4)]);
            match dice.u8(..6) {
                0 => fleet.close(player, [Reason::Left, Reason::Idle][dice.usize(..2)]),
                1 | 2 if fleet.is_playing(player) => {
                    fleet.act(player, "warp", &Warp { map: map.into(), at: None })
                }
                3 => fleet.ask(player, &SwitchChannel { channel: dice.u32(1..3) }),
                _ => {
                    fleet.close(player, Reason::Transport);
                    crowd[index] = fleet.connect(fleet.again(originals[index]));
                }
            }
            fleet.run(dice.f64() * 0.6);
        }
        fleet.stepper.lose(|_| false);
        for (player, &original) in crowd.iter_mut().zip(&originals) {
            fleet.run(2.0);
            if fleet.closed(*player).is_some() {
                *player = fleet.connect(fleet.again(original));
            }
        }
        fleet.run(70.0);
        let open: Vec<Player> = crowd.iter().copied().filter(|&it| fleet.closed(it).is_none()).collect();
        let playing = open.iter().filter(|&&it| fleet.is_playing(it)).count();
        let overview = fleet.survey();
        let found = (fleet.avatars() as usize, overview.playing as usize, overview.waiting as usize);
        assert_eq!(found, (playing, playing, open.len() - playing), "seed {seed}");
        assert!(playing >= open.len().min(8) && playing <= 9 && open.len() >= 8, "seed {seed}: {playing}");
        assert!(overview.channels.iter().all(|it| it.players <= it.limit));

        open.into_iter().for_each(|player| fleet.close(player, Reason::Left));
        fleet.run(25.0);
        assert_eq!((fleet.avatars(), fleet.survey().playing), (0, 0), "seed {seed}");
    }
}
