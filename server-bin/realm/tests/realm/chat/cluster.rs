//! Chat, friends and trade between hosts that do not keep every avatar.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use throng_net::wire::Reason;
use throng_runtime::bus::Subject;
use throng_social::chat::{Say, Whisper};
use throng_social::friends::{Add, Friends, Open};
use throng_social::limits::WORLD_TRAFFIC;
use throng_social::relay::{Line, TradeRequested, TradeWithdrawn};
use throng_social::trade::{Cancel, Request};

use crate::fleet::{Fleet, Player};

/// Each on a host of its own.
fn apart<const N: usize>() -> (Fleet, [Player; N]) {
    let mut fleet = Fleet::new(N, &["balancer.max_players_per_instance=1"]);
    let players = [(); N].map(|()| fleet.guest());
    fleet.run(0.5);
    assert_eq!(BTreeSet::from(players.map(|it| fleet.host(it))).len(), N);
    (fleet, players)
}

fn world(text: &str) -> Say {
    Say { channel: "world".into(), text: text.into() }
}

fn lines(fleet: &Fleet, player: Player) -> Vec<String> {
    fleet.events::<Line>(player).into_iter().map(|line| line.text).collect()
}

#[test]
fn hosts_keep_only_their_own_avatars_and_a_whisper_outlasts_either_hub() {
    let (mut fleet, [ann, bob]) = apart();
    let kept = Vec::from_iter(fleet.stepper.processes.iter().map(|it| it.directory.avatars().len()));
    // A store, two fronts that run a plugin's module, two hubs and two hosts.
    assert_eq!(kept, [0, 2, 2, 2, 2, 1, 1]);
    // They could be asked in the hubs' place.
    ["front0", "front1"].into_iter().for_each(|front| fleet.kill(front));
    fleet.run(4.0);
    for hub in ["hub0", "hub1"] {
        fleet.kill(hub);
        fleet.ask(ann, &Whisper { to: fleet.name(bob), text: hub.into() });
        fleet.run(1.1);
        assert_eq!(lines(&fleet, bob).pop().as_deref(), Some(hub));
        fleet.start(hub);
        fleet.run(5.0);
    }
    ["hub0", "hub1"].into_iter().for_each(|hub| fleet.kill(hub));
    fleet.ask(ann, &Whisper { to: fleet.name(bob), text: "lost".into() });
    fleet.run(4.5);
    assert_eq!(fleet.denial(ann), "that player cannot be reached just now");
}

#[test]
fn a_friend_on_another_host_is_seen_to_come_and_go() {
    let (mut fleet, [ann, bob]) = apart();
    for (one, other) in [(ann, bob), (bob, ann)] {
        fleet.ask(one, &Add { name: fleet.name(other) });
        fleet.run(0.5);
    }
    fleet.ask(ann, &Open {});
    fleet.run(0.5);
    let shown =
        |fleet: &Fleet| Vec::from_iter(fleet.events::<Friends>(ann).iter().map(|it| it.friends[0].online));
    assert_eq!(shown(&fleet), [true], "not first as offline");
    fleet.close(bob, Reason::Left);
    fleet.run(2.0);
    fleet.log_in(fleet.again(bob));
    fleet.run(2.0);
    assert_eq!(shown(&fleet), [true, false, true]);
}

#[test]
fn a_cancel_does_not_overtake_the_request_that_is_still_looking_for_its_name() {
    let (mut fleet, [ann, bob]) = apart();
    fleet.stepper.lose(|it| matches!(&it.subject, Subject::Call(name, _) if name == "node.locate"));
    fleet.ask(ann, &Request { name: fleet.name(bob) });
    fleet.ask(ann, &Cancel {});
    fleet.stepper.lose(|_| false);
    fleet.run(1.5);
    assert_eq!(
        (fleet.events::<TradeRequested>(bob).len(), fleet.events::<TradeWithdrawn>(bob).len()),
        (1, 1)
    );
}

#[test]
fn hosts_that_speak_at_once_share_one_limit_and_hear_the_same_lines() {
    let mut fleet = Fleet::new(3, &["balancer.max_players_per_instance=6"]);
    let players = fleet.guests(18);
    let hosts = BTreeSet::from_iter(players.iter().map(|&it| fleet.host(it)));
    fleet.run(0.5);
    hosts.iter().for_each(|host| fleet.freeze(host, true));
    (0..36).for_each(|line| fleet.ask(players[line / 2], &world(&line.to_string())));
    hosts.iter().for_each(|host| fleet.freeze(host, false));
    fleet.run(0.1);
    let heard = BTreeSet::from_iter(players.iter().map(|&it| lines(&fleet, it)));
    assert_eq!((hosts.len(), heard.len()), (3, 1));
    assert_eq!(heard.first().unwrap().len(), WORLD_TRAFFIC.burst as usize);
}

#[test]
fn a_gateway_is_sent_world_lines_only_while_it_has_players() {
    let mut fleet = Fleet::new(2, &["balancer.max_players_per_instance=1"]);
    let ann = fleet.guest();
    fleet.run(0.5);
    fleet.ask(ann, &world("first"));
    let sent = Rc::new(RefCell::new(0));
    let counter = sent.clone();
    fleet.stepper.lose(move |it| {
        *counter.borrow_mut() +=
            usize::from(matches!(&it.subject, Subject::Tell(name) if name == "chat.shouted"));
        false
    });
    let bob = fleet.guest();
    fleet.run(0.5);
    fleet.ask(ann, &world("second"));
    assert_eq!((*sent.borrow(), lines(&fleet, bob)), (2, vec!["second".into()]), "the fronts get none");
}
