//! What an operator asks of the balancer.

use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::balancer::operations::{BanAccount, Find, Kick, Suspects, Teleport, Unban};
use throng_runtime::bus::Subject;

use super::fleet::Fleet;

#[test]
fn a_kick_reaches_one_who_plays_waits_stands_or_holds_a_ticket() {
    let mut fleet = Fleet::new(2, &["balancer.capacity=3"]);
    let (player, absent) = (fleet.guest(), fleet.guest());
    fleet.close(absent, Reason::Idle);
    fleet.follows_redirects = false;
    let (traveller, waiter) = (fleet.guest(), fleet.guest());
    let mut first = true;
    fleet.stepper.lose(move |mail| {
        matches!(&mail.subject, Subject::Call(name, _) if name == "gateway.banish")
            && std::mem::take(&mut first)
    });
    for victim in [waiter, traveller, player, absent] {
        fleet
            .call(Kick { name: fleet.name(victim).to_uppercase(), reason: "be <b>nice</b>".into() })
            .unwrap();
    }
    fleet.follows_redirects = true;
    fleet.run(1.0);
    assert_eq!(
        [player, waiter].map(|it| fleet.closed(it).unwrap()),
        [(); 2].map(|()| (Reason::Kicked, "be <b>nice</b>".into()))
    );
    assert_eq!((fleet.closed(traveller).unwrap().0, fleet.avatars()), (Reason::BadCredentials, 0));

    let kick = |name: String, reason: &str| Kick { name, reason: reason.into() };
    assert!(fleet.call(kick(fleet.name(player), "")).unwrap_err().contains("is not online"));
    assert!(fleet.call(kick("Nobody".into(), "")).unwrap_err().contains("Nobody"));
    assert!(fleet.call(kick(fleet.name(player), &"x".repeat(201))).unwrap_err().contains("200 bytes"));
    let back = fleet.log_in(fleet.again(player));
    assert!(fleet.is_playing(back));
}

#[test]
fn a_ban_keeps_the_whole_account_out_until_it_ends_or_is_lifted() {
    let mut fleet = Fleet::new(1, &[]);
    let player = fleet.guest();
    let (name, mut other) = (fleet.name(player), fleet.again(player));
    other.character = Some("Disguise".into());
    let ban = |seconds| BanAccount { name: name.clone(), reason: "spam".into(), seconds };
    assert!(fleet.call(ban(Some(u64::MAX))).unwrap_err().contains("a ban lasts"));
    fleet.call(ban(Some(90))).unwrap();
    let told = (Reason::Banned, "banned for 2 more minutes: spam".to_owned());
    assert_eq!((fleet.closed(player).unwrap(), fleet.refusal(other.clone())), (told.clone(), told));
    assert!(fleet.call(Find { name: "Disguise".into() }).is_err() && fleet.find(player).ban.is_some());
    fleet.run(90.0);
    let disguised = fleet.log_in(other.clone());
    assert!(fleet.is_playing(disguised));

    fleet.call(ban(None)).unwrap();
    assert_eq!(fleet.closed(disguised).unwrap().1, "banned for good: spam");
    fleet.call(Unban { name }).unwrap();
    let back = fleet.log_in(other);
    assert!(fleet.is_playing(back));
}

#[test]
fn a_teleport_reaches_any_map_even_from_a_fight() {
    let mut fleet = Fleet::new(2, &[]);
    let player = fleet.log_in(Login::new(Credentials::Guest));
    let name = fleet.name(player);
    let teleport = |map: &str, channel, at| Teleport { name: name.clone(), map: map.into(), channel, at };
    fleet.act(player, "brawl", &());
    fleet.run(0.2);
    assert!(fleet.call(teleport("atlantis", None, None)).unwrap_err().contains("no map of that name"));
    assert!(fleet.call(teleport("town", Some(5), None)).unwrap_err().contains("channel 5"));
    assert!(fleet.call(teleport("town", None, Some([f32::NAN; 3]))).unwrap_err().contains("finite"));
    fleet.call(teleport("lair", None, Some([5.0, 0.0, 6.0]))).unwrap();
    fleet.run(0.5);
    assert!(
        fleet.place(player).0 == "lair"
            && fleet.position(player).unwrap().distance([5.0, 0.0, 6.0].into()) < 0.1
    );
    fleet.close(player, Reason::Left);
    fleet.run(1.0);
    assert!(fleet.call(teleport("town", None, None)).unwrap_err().contains("not playing"));
    assert_eq!(fleet.find(player).map.unwrap(), "lair");
}

#[test]
fn impossible_inputs_are_counted_by_account_across_hosts_and_may_kick() {
    for (settings, is_kicked) in [(&[][..], false), (&["balancer.kick_suspicions=3"], true)] {
        let mut fleet = Fleet::new(2, settings);
        let (cheat, sloppy, _honest) = (fleet.guest(), fleet.guest(), fleet.guest());
        // Three in all, but never three in a minute.
        for _ in 0..2 {
            fleet.act(sloppy, "cheat", &());
            fleet.run(40.0);
        }
        [sloppy, cheat, cheat].into_iter().for_each(|player| fleet.act(player, "cheat", &()));
        fleet.warp(cheat, "field");
        (0..2).for_each(|_| fleet.act(cheat, "cheat", &()));
        fleet.run(3.0);
        let suspects = fleet.call(Suspects).unwrap();
        let suspects: Vec<_> = suspects.into_iter().map(|it| (it.name, it.count, it.cause)).collect();
        assert_eq!(
            suspects,
            [(fleet.name(cheat), 4, "too fast".into()), (fleet.name(sloppy), 3, "too fast".into())]
        );
        assert_eq!(fleet.metrics("host0").suspicions.get() + fleet.metrics("host1").suspicions.get(), 7);
        assert_eq!(fleet.closed(cheat).map(|closed| closed.0), is_kicked.then_some(Reason::Kicked));
        assert!(fleet.is_playing(sloppy));
    }
}
