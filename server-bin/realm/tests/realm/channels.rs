//! Channels, private copies and portals, across hosts.

use std::collections::BTreeSet;

use glam::Vec3;
use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::balancer::operations::Drain;
use throng_realm_core::balancer::{ChannelList, ListChannels};
use throng_realm_core::gateway::SwitchChannel;

use super::fleet::{Fleet, Player, Warp};

fn channels(fleet: &Fleet, players: &[Player]) -> Vec<u32> {
    players.iter().map(|&player| fleet.place(player).1).collect()
}

fn instances(fleet: &Fleet, players: &[Player]) -> usize {
    players.iter().map(|&player| fleet.seat(player).0).collect::<BTreeSet<_>>().len()
}

fn switch(fleet: &mut Fleet, player: Player, channel: u32) {
    fleet.ask(player, &SwitchChannel { channel });
    fleet.run(1.0);
}

#[test]
fn a_crowd_fills_whole_channels_spread_over_the_hosts() {
    let mut fleet = Fleet::new(3, &[]);
    let crowd: Vec<_> = (0..16).map(|_| fleet.connect(Login::new(Credentials::Guest))).collect();
    fleet.until(2.0, |fleet| crowd.iter().all(|&it| fleet.is_playing(it)));
    let overview = fleet.survey();
    let filled: Vec<_> = overview.channels.iter().map(|it| (it.channel, it.players)).collect();
    assert_eq!(filled, [(1, 4), (2, 4), (3, 4), (4, 4)]);
    assert_eq!(overview.hosts.iter().map(|host| host.players).collect::<Vec<_>>(), [8, 4, 4]);
    for &player in &crowd {
        assert_eq!(fleet.find(player).online.unwrap().host, fleet.host(player), "it talks to its map's host");
    }
}

#[test]
fn empty_channels_retire_and_their_numbers_come_again() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(5);
    crowd[..4].iter().for_each(|&player| fleet.close(player, Reason::Left));
    fleet.run(1.0);
    let next = fleet.guest();
    assert_eq!(fleet.place(next).1, 2, "the channel with company");
    fleet.run(35.0);
    assert_eq!(fleet.metrics("host0").instances.get(), 0);
    let more = fleet.guests(3);
    assert_eq!(channels(&fleet, &more), [2, 2, 1]);
}

#[test]
fn a_player_lists_the_channels_and_switches_to_one_on_another_host() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(5);
    let (player, position) = (crowd[0], fleet.position(crowd[0]).unwrap());
    fleet.party(7, &[player, crowd[4]]);
    fleet.ask(player, &ListChannels {});
    let list: ChannelList = fleet.last(player).unwrap();
    let listed: Vec<_> = list.channels.iter().map(|it| (it.channel, it.players, it.party)).collect();
    assert_eq!((&*list.map, list.limit, listed), ("town", 4, vec![(1, 4, 0), (2, 1, 1)]));

    fleet.run(5.0);
    switch(&mut fleet, player, 2);
    assert_eq!((fleet.place(player).1, fleet.host(player)), (2, fleet.host(crowd[4])));
    assert!(fleet.position(player).unwrap().distance(position) < 0.01 && fleet.avatars() == 5);
}

#[test]
fn a_switch_that_is_refused_says_why_and_moves_nobody() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(6);
    let (player, seat) = (crowd[5], fleet.seat(crowd[5]));
    let refused = |fleet: &mut Fleet, channel, why: &str| {
        switch(fleet, player, channel);
        assert!(fleet.denial(player).contains(why), "{}", fleet.denial(player));
        assert!(fleet.is_playing(player) && fleet.seat(player) == seat);
    };
    refused(&mut fleet, 1, "only just");
    fleet.run(5.0);
    refused(&mut fleet, 1, "is full");
    refused(&mut fleet, 2, "you are on that");
    refused(&mut fleet, u32::MAX, "is not open");
    fleet.close(crowd[0], Reason::Left);
    fleet.act(player, "brawl", &());
    fleet.run(1.0);
    refused(&mut fleet, 1, "in a fight");
    let newcomer = fleet.guest();
    assert_eq!(fleet.place(newcomer).1, 1, "the seat that was kept for it is free again");
}

#[test]
fn a_portal_moves_an_avatar_between_hosts_and_a_login_returns_to_the_last_map() {
    let mut fleet = Fleet::new(2, &[]);
    let (player, at) = (fleet.guest(), Vec3::new(6.0, 0.0, -5.0));
    fleet.act(player, "warp", &Warp { map: "field".into(), at: Some(at) });
    fleet.run(1.0);
    assert_eq!(
        (fleet.place(player).0, fleet.host(player), fleet.avatars()),
        ("field".into(), "host1".into(), 1)
    );
    assert!(fleet.position(player).unwrap().distance(at) < 0.1);
    fleet.close(player, Reason::Left);
    fleet.run(40.0);
    let back = fleet.log_in(fleet.again(player));
    assert!(fleet.place(back).0 == "field" && fleet.position(back).unwrap().distance(at) < 0.1);
}

#[test]
fn a_portal_within_a_host_keeps_the_connection() {
    let mut fleet = Fleet::new(1, &[]);
    let player = fleet.guest();
    for map in ["field", "field", "town"] {
        fleet.warp(player, map);
        assert_eq!(
            (&*fleet.place(player).0, fleet.connections(player).count(), fleet.avatars()),
            (map, 2, 1)
        );
    }
}

#[test]
fn a_portal_that_leads_nowhere_leaves_the_player_on_the_map() {
    let mut fleet = Fleet::new(1, &["balancer.max_instances=2"]);
    let player = fleet.guest();
    for (map, why) in
        [("atlantis", "no map of that name"), ("ruin", "cannot be loaded"), ("field", "is full")]
    {
        fleet.warp(player, map);
        fleet.run(3.0);
        assert!(fleet.denial(player).contains(why), "{}", fleet.denial(player));
        assert_eq!(fleet.place(player).0, "town");
    }
}

#[test]
fn a_party_stays_together_and_strangers_do_not_take_its_room() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(9);
    let (party, strangers) = crowd.split_at(3);
    fleet.party(7, party);
    strangers[..2].iter().for_each(|&player| fleet.warp(player, "field"));
    fleet.warp(party[0], "field");
    assert_eq!(fleet.place(party[0]).1, 2, "the first channel has no room for all three");
    strangers[2..].iter().for_each(|&player| fleet.warp(player, "field"));
    party[1..].iter().for_each(|&player| fleet.warp(player, "field"));
    assert_eq!(
        (channels(&fleet, party), channels(&fleet, strangers)),
        (vec![2, 2, 2], vec![1, 1, 1, 1, 2, 3])
    );
}

#[test]
fn strangers_never_share_a_personal_or_a_groups_map() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(5);
    fleet.party(7, &crowd[..2]);
    fleet.party(8, &crowd[2..4]);
    for (map, copies) in [("lair", 3), ("cell", 5)] {
        crowd.iter().for_each(|&player| fleet.act(player, "warp", &Warp { map: map.into(), at: None }));
        fleet.run(1.0);
        assert_eq!((instances(&fleet, &crowd), channels(&fleet, &crowd)), (copies, vec![0; 5]));
        assert_eq!(instances(&fleet, &crowd[..2]) == 1, map == "lair");
    }
    let used = fleet.seat(crowd[0]).0;
    fleet.warp(crowd[0], "town");
    let newcomer = fleet.guest();
    fleet.warp(newcomer, "cell");
    assert_ne!(fleet.seat(newcomer).0, used, "nor one after the other");
    fleet.warp(crowd[0], "cell");
    assert_eq!(fleet.seat(crowd[0]).0, used);
}

#[test]
fn a_copy_follows_its_group_as_that_forms_and_splits() {
    let mut fleet = Fleet::new(2, &[]);
    let crowd = fleet.guests(5);
    fleet.warp(crowd[0], "lair");
    fleet.party(7, &crowd[..4]);
    crowd[1..4].iter().for_each(|&player| fleet.warp(player, "lair"));
    assert_eq!((instances(&fleet, &crowd[..3]), &*fleet.place(crowd[3]).0), (1, "town"));
    assert!(fleet.denial(crowd[3]).contains("copy of that map is full"));

    fleet.warp(crowd[2], "town");
    fleet.party(7, &[crowd[0], crowd[2]]);
    fleet.party(8, &[crowd[1], crowd[4]]);
    fleet.warp(crowd[4], "lair");
    assert_ne!(fleet.seat(crowd[4]).0, fleet.seat(crowd[0]).0, "a former member lets no stranger in");
}

#[test]
fn a_group_that_returns_after_a_wipe_lands_in_the_same_copy_of_the_map() {
    let mut fleet = Fleet::new(2, &[]);
    let party = fleet.guests(2);
    fleet.party(7, &party);
    party.iter().for_each(|&player| fleet.warp(player, "lair"));
    let copy = fleet.seat(party[0]).0;
    party.iter().for_each(|&player| fleet.warp(player, "town"));
    fleet.kill("hub0");
    fleet.run(120.0);
    party.iter().rev().for_each(|&player| fleet.warp(player, "lair"));
    assert_eq!([fleet.seat(party[0]).0, fleet.seat(party[1]).0], [copy; 2]);

    party.iter().for_each(|&player| fleet.close(player, Reason::Left));
    fleet.run(305.0);
    assert_eq!(fleet.metrics("host0").instances.get() + fleet.metrics("host1").instances.get(), 0);
}

/// Far from the entry.
const DEEP: Vec3 = Vec3::new(7.0, 0.0, 7.0);

fn go_deep(fleet: &mut Fleet, player: Player, map: &str) {
    fleet.act(player, "warp", &Warp { map: map.into(), at: Some(DEEP) });
    fleet.run(1.0);
    assert!(fleet.position(player).unwrap().distance(DEEP) < 0.1);
}

fn is_at_the_entry(fleet: &Fleet, player: Player, map: &str) -> bool {
    fleet.place(player).0 == map && fleet.position(player).unwrap().length() < 3.1
}

#[test]
fn a_login_keeps_its_place_in_the_same_copy_of_a_dungeon_and_starts_a_fresh_one_at_its_entry() {
    for map in ["lair", "cell"] {
        let mut fleet = Fleet::new(1, &[]);
        let first = fleet.guest();
        let mut player = first;
        go_deep(&mut fleet, player, map);
        let copy = fleet.seat(player).0;
        for (away, is_same) in [(40.0, true), (305.0, false)] {
            fleet.close(player, Reason::Left);
            fleet.run(away);
            player = fleet.log_in(fleet.again(first));
            assert_eq!(fleet.seat(player).0 == copy, is_same);
            assert_eq!(fleet.position(player).unwrap().distance(DEEP) < 0.1, is_same);
            assert_eq!(is_at_the_entry(&fleet, player, map), !is_same);
        }
    }
}

#[test]
fn a_group_that_a_drain_a_crash_or_a_restart_moves_to_a_fresh_copy_starts_at_its_entry() {
    for cause in ["drain", "crash", "restart"] {
        let mut fleet = Fleet::new(1, &["host.drain_seconds=1"]);
        let mut crowd = fleet.guests(3);
        fleet.party(7, &crowd[..2]);
        crowd.iter().zip(["lair", "lair", "field"]).for_each(|(&it, map)| go_deep(&mut fleet, it, map));
        fleet.start("host1");
        fleet.run(12.0);
        match cause {
            "drain" => assert_eq!(fleet.call(Drain { host: "host0".into(), drain: true }), Ok(true)),
            "crash" => fleet.kill("host0"),
            _ => fleet.stop("host0"),
        }
        fleet.run(15.0);
        if cause != "drain" {
            crowd = crowd.into_iter().map(|player| fleet.log_in(fleet.again(player))).collect();
        }
        assert!(crowd.iter().all(|&player| fleet.host(player) == "host1"), "{cause}");
        assert!(crowd[..2].iter().all(|&player| is_at_the_entry(&fleet, player, "lair")), "{cause}");
        assert!(fleet.position(crowd[2]).unwrap().distance(DEEP) < 0.1, "a shared map keeps the place");
    }
}

#[test]
fn a_draining_host_hands_its_players_on_and_lets_fights_and_groups_end_first() {
    let mut fleet = Fleet::new(1, &["host.drain_seconds=20"]);
    let crowd = fleet.guests(5);
    let (idle, fighter, party, position) =
        (&crowd[..2], crowd[2], &crowd[3..], fleet.position(crowd[0]).unwrap());
    fleet.party(7, party);
    party.iter().for_each(|&player| fleet.warp(player, "lair"));
    fleet.start("host1");
    fleet.run(1.0);
    assert!(fleet.call(Drain { host: "host9".into(), drain: true }).unwrap_err().contains("host9"));
    fleet.act(fighter, "brawl", &());
    fleet.run(0.2);
    fleet.call(Drain { host: "host0".into(), drain: true }).unwrap();
    fleet.run(3.0);
    let newcomer = fleet.guest();
    assert!(idle.iter().chain([&newcomer]).all(|&it| fleet.is_playing(it) && fleet.host(it) == "host1"));
    assert!(fleet.position(crowd[0]).unwrap().distance(position) < 0.01 && fleet.host(fighter) == "host0");
    fleet.run(6.0);
    assert_eq!([fleet.host(fighter), fleet.host(party[0])], ["host1", "host0"]);
    fleet.run(16.0);
    assert_eq!((instances(&fleet, party), fleet.host(party[0])), (1, "host1".into()));
    let host = fleet.survey().hosts.remove(0);
    assert!(host.draining && host.players == 0, "{host:?}");
}
