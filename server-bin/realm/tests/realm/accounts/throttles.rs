//! Guesses, failures and new accounts are slowed, with two account services, and owners still get in.

use std::net::IpAddr;

use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::account::Hasher;
use throng_realm_core::limits::{ADDRESS_FAILURES, WAITING_HASHES};
use throng_runtime::threads::lock;
use throng_store::internal::{FindPassword, RememberAddress};
use throng_store::limits::FAMILIAR_ADDRESSES;

use super::{SECRET, password, register};
use crate::conformance::{Subject, account, conformance};
use crate::fleet::Fleet;
use crate::world::World;

const WRONG: Option<Reason> = Some(Reason::BadCredentials);
const THROTTLED: Option<Reason> = Some(Reason::Throttled);

fn come_from(fleet: &mut Fleet, address: &str) {
    fleet.address = (address.parse::<IpAddr>().unwrap(), 1).into();
}

/// Why it was refused, if it was.
fn attempt(fleet: &mut Fleet, address: &str, login: Login) -> Option<Reason> {
    come_from(fleet, address);
    let player = fleet.log_in(login);
    fleet.closed(player).map(|closed| closed.0)
}

fn stale() -> Login {
    Login::new(Credentials::Token("stale".into()))
}

#[test]
fn guesses_are_throttled_across_fronts_and_one_address_locks_no_owner_out() {
    let mut fleet = Fleet::new(1, &["account.guesses_per_minute=2"]);
    fleet.log_in(register("Ann"));
    let mut guess = |last: u8, secret: &str, wait| {
        fleet.run(wait);
        attempt(&mut fleet, &format!("192.0.2.{last}"), password("ann", secret))
    };
    assert_eq!(["a", "b", "c", SECRET].map(|it| guess(1, it, 0.0)), [WRONG, WRONG, THROTTLED, THROTTLED]);
    assert_eq!([(); 3].map(|()| guess(2, SECRET, 0.0)), [None; 3]);
    assert_eq!([3, 4, 5, 6, 7, 8].map(|last| guess(last, "d", 0.0)), [WRONG; 6]);
    assert_eq!([guess(9, "e", 0.0), guess(1, SECRET, 31.0)], [THROTTLED, None]);
}

#[test]
fn a_home_network_is_one_address() {
    let mut fleet = Fleet::new(1, &[]);
    fleet.log_in(register("Ann"));
    let guess = |count| attempt(&mut fleet, &format!("2001:db8:0:{:x}::1", count % 4), password("Ann", "a"));
    assert_eq!((0..20).map(guess).filter(|outcome| *outcome == WRONG).count(), 5);
    assert_eq!(attempt(&mut fleet, "2001:db8:0:100::1", password("Ann", SECRET)), None);
}

#[test]
fn no_number_of_addresses_locks_an_owner_out_of_where_it_has_logged_in() {
    let mut fleet = Fleet::new(1, &["account.guesses_per_minute=1"]);
    let (home, work) = ("198.51.100.1", "2001:db8:7::1");
    assert_eq!(attempt(&mut fleet, home, register("Ann")), None);
    assert_eq!(attempt(&mut fleet, work, password("Ann", SECRET)), None);
    let guess = |last| attempt(&mut fleet, &format!("192.0.2.{last}"), password("Ann", "a"));
    assert_eq!((0..100).map(guess).filter(|outcome| *outcome == WRONG).count(), 4);
    let places = [home, home, "2001:db8:7:ff::2", "203.0.113.1"];
    assert_eq!(
        places.map(|at| attempt(&mut fleet, at, password("Ann", SECRET))),
        [None, None, None, THROTTLED]
    );
    assert_eq!(["b", "c"].map(|it| attempt(&mut fleet, home, password("Ann", it))), [WRONG, THROTTLED]);
}

#[test]
fn strangers_who_fill_the_hashers_queue_leave_room_for_owners_also_after_a_restart() {
    let mut world = World::with(&["account.hashers=1"]);
    world.enter(register("Ann").credentials, None);
    let mut world = world.restart();
    world.frozen = Some(Hasher::address(0));
    let connect =
        |world: &World, login, last| lock(&world.shell).connect_from(login, ([192, 0, 2, last], 1).into());
    (0..WAITING_HASHES).for_each(|index| _ = connect(&world, register(&format!("hero{index}")), 1));
    let stranger = connect(&world, password("Ann", SECRET), 2);
    let owner = world.connect(password("Ann", SECRET).credentials, None);
    world.run(1.0);
    assert_eq!([stranger, owner].map(|it| world.client(it).closed.map(|closed| closed.0)), [THROTTLED, None]);
}

#[test]
fn guesses_made_at_once_are_throttled_too() {
    let mut fleet = Fleet::new(1, &["account.guesses_per_minute=2"]);
    fleet.log_in(register("Ann"));
    let guesses: Vec<_> =
        (0..9).map(|it| fleet.connect_at("front0", password("Ann", &it.to_string()))).collect();
    fleet.run(1.0);
    let checked = guesses.iter().filter(|&&it| fleet.closed(it).unwrap().0 == Reason::BadCredentials);
    assert_eq!((checked.count(), fleet.metrics("front0").logins_throttled.get()), (2, 7));
}

#[test]
fn an_address_is_throttled_and_loopback_is_not() {
    let mut fleet = Fleet::new(1, &["account.guesses_per_minute=1", "account.new_accounts_per_hour=2"]);
    let guest = || Login::new(Credentials::Guest);
    let subnet = ["2001:db8::1", "2001:db8::2", "2001:db8:0:ff::3", "2001:db8:0:100::1"];
    assert_eq!(subnet.map(|address| attempt(&mut fleet, address, guest())), [None, None, THROTTLED, None]);
    for address in ["192.0.2.1", "127.0.0.1", "::ffff:127.0.0.1"] {
        for _ in 0..ADDRESS_FAILURES.0 {
            assert_eq!(attempt(&mut fleet, address, stale()), WRONG);
        }
        let expected = THROTTLED.filter(|_| address == "192.0.2.1");
        assert_eq!([(); 3].map(|()| attempt(&mut fleet, address, guest())), [expected; 3]);
    }
}

#[test]
fn one_pupils_failures_keep_no_other_from_coming_back() {
    let (mut fleet, school) = (Fleet::new(1, &["account.guesses_per_minute=1"]), "192.0.2.1");
    fleet.log_in(register("Bob"));
    come_from(&mut fleet, school);
    let (guest, _) = (fleet.guest(), fleet.log_in(register("Ann")));
    (0..ADDRESS_FAILURES.0).for_each(|_| _ = fleet.log_in(stale()));
    let logins = [stale(), password("Bob", "a"), fleet.again(guest), password("Ann", SECRET)];
    assert_eq!(logins.map(|login| attempt(&mut fleet, school, login)), [THROTTLED, THROTTLED, None, None]);
}

#[test]
fn a_school_with_its_typing_mistakes_gets_in_at_once() {
    let mut world = World::with(&["balancer.capacity=1"]);
    let connect = |login| lock(&world.shell).connect_from(login, ([192, 0, 2, 1], 1).into());
    let mistakes: Vec<_> = (0..500).map(|pupil| connect(password(&format!("pupil{pupil}"), "a"))).collect();
    world.run(0.5);
    let connect = |login| lock(&world.shell).connect_from(login, ([192, 0, 2, 1], 1).into());
    let guests: Vec<_> = (0..2500).map(|_| connect(Login::new(Credentials::Guest))).collect();
    world.run(1.0);
    assert!(mistakes.iter().all(|&it| world.client(it).closed.map(|closed| closed.0) == WRONG));
    assert!(guests.iter().all(|&it| world.client(it).token.is_some() && world.client(it).closed.is_none()));
}

conformance!(the_latest_addresses_are_familiar_to_their_account_alone);

fn the_latest_addresses_are_familiar_to_their_account_alone(s: &mut Subject) {
    let at = |last: u32| Some(IpAddr::from([192, 0, 2, last as u8]));
    ["Ann", "Eve"].into_iter().for_each(|name| _ = s.run(account(name)));
    for last in (0..FAMILIAR_ADDRESSES).chain([0, FAMILIAR_ADDRESSES]) {
        s.now = s.now + std::time::Duration::from_secs(1);
        assert!(s.run(RememberAddress("ann".into(), at(last))).is_some());
    }
    let asked = [("ann", at(0)), ("ann", at(1)), ("ann", at(2)), ("ann", None), ("eve", at(0))];
    let familiar = asked.map(|(name, origin)| s.run(FindPassword(name.into(), origin)).unwrap().1);
    assert_eq!(familiar, [true, false, true, false, false]);
    assert_eq!(s.run(FindPassword("bob".into(), at(0))), None);
}
