//! Accounts, and what a second login does.

use throng_net::wire::Credentials::{self, Guest};
use throng_net::wire::Reason;
use throng_realm_core::account::Hasher;
use throng_realm_core::limits::WAITING_HASHES;
use throng_runtime::threads::lock;

use super::game::{EARN, PLAZA};
use super::world::World;

fn register(name: &str, password: &str) -> Credentials {
    Credentials::Register { name: name.into(), password: password.into() }
}

fn password(name: &str, password: &str) -> Credentials {
    Credentials::Password { name: name.into(), password: password.into() }
}

#[test]
fn a_password_opens_its_own_account_only() {
    let mut world = World::new();
    world.enter(register("Ann", "correct hörse"), None);
    assert_eq!(world.refusal(register("aNN", "another one"), None).0, Reason::NameTaken);
    let wrong = world.refusal(password("Ann", "correct horse"), None);
    assert_eq!(wrong.0, Reason::BadCredentials);
    assert_eq!(world.refusal(password("Bob", "correct hörse"), None), wrong);
    let ann = world.enter(password("ann", "correct hörse"), None);
    assert_eq!(world.client(ann).name.unwrap(), "Ann");
}

#[test]
fn a_bad_name_or_a_short_password_is_refused_with_the_rule() {
    let mut world = World::new();
    for (name, secret, rule) in [
        ("A", "long enough", "2 to 24"),
        ("A234567890123456789012345", "long enough", "2 to 24"),
        ("007", "long enough", "starts with a letter"),
        ("\u{410}nn", "long enough", "mix alphabets"),
        ("Ann\n", "long enough", "only letters"),
        ("<b>Ann</b>", "long enough", "only letters"),
        ("GUEST-bcd", "long enough", "for guests"),
        ("Ann", "ääääää", "at least 8"),
    ] {
        let (reason, detail) = world.refusal(register(name, secret), None);
        assert!(reason == Reason::BadName && detail.contains(rule), "{name:?}: {detail}");
    }
}

#[test]
fn a_guest_comes_back_with_its_token_and_by_no_other_way() {
    let mut world = World::new();
    let guest = world.enter(Guest, None);
    let (name, token) = (world.client(guest).name.unwrap(), world.token(guest));
    let mut world = world.restart();
    assert_eq!(world.refusal(password(&name, ""), None).0, Reason::BadCredentials);
    assert_eq!(world.refusal(Credentials::Token(String::new()), None).0, Reason::BadCredentials);
    let back = world.enter(token, None);
    assert_eq!(world.client(back).name.unwrap(), name);
}

#[test]
fn the_database_holds_no_password_and_no_token() {
    let mut world = World::new();
    world.enter(register("Ann", "correct horse"), None);
    let guest = world.enter(Guest, None);
    world.stop();
    let file = String::from_utf8_lossy(&std::fs::read(world.disk.path()).unwrap()).into_owned();
    assert!(file.contains("$argon2id$"));
    assert!(!file.contains("correct horse") && !file.contains(&world.client(guest).token.unwrap()));
}

#[test]
fn a_role_can_close_the_door_to_guests_and_to_new_accounts() {
    let mut world = World::with(&["account.guests=false", "account.registration=false"]);
    assert!(world.refusal(Guest, None).1.contains("no guests"));
    assert!(world.refusal(register("Ann", "long enough"), None).1.contains("no new accounts"));
}

#[test]
fn a_busy_hasher_holds_up_no_guest_and_its_queue_is_bounded() {
    let mut world = World::with(&["account.hashers=1"]);
    world.frozen = Some(Hasher::address(0));
    for index in 0..WAITING_HASHES {
        world.connect(register(&format!("hero{index}"), "long enough"), None);
    }
    assert_eq!(world.refusal(register("Ann", "long enough"), None).0, Reason::Throttled);
    world.enter(Guest, None);
}

#[test]
fn a_crowd_of_guests_shares_a_few_commits() {
    let mut world = World::new();
    let crowd: Vec<_> = (0..1000).map(|_| world.connect(Guest, PLAZA)).collect();
    world.until(1.0, |world| world.metrics.logins.get() == 1000);
    world.run(0.1);
    assert!(crowd.iter().all(|&guest| world.position(guest).is_some()));
    world.stop();
    assert_eq!(world.metrics.players.get(), 0);
    assert!(*lock(&world.disk.commits) < 12, "{} commits", lock(&world.disk.commits));
}

#[test]
fn a_second_login_takes_over_the_avatar_where_it_is() {
    let mut world = World::new();
    let first = world.enter(Guest, None);
    let seat = world.seat(first);
    let second = world.enter(world.token(first), PLAZA);
    assert_eq!(world.seat(second), seat);
    let (reason, detail) = world.client(first).closed.unwrap();
    assert!(reason == Reason::Replaced && detail.contains("another connection"));
    world.run(30.0);
    assert_eq!((world.seat(second), world.copies(second)), (seat, 1));
}

#[test]
fn logging_in_again_at_once_finds_the_latest_state() {
    // The second login meets the first one's departure at each of its steps.
    for pause in [0.0, 0.01, 0.04, 0.1, 0.3] {
        let mut world = World::new();
        let first = world.enter(Guest, PLAZA);
        let position = world.walk(first);
        world.command(first, EARN, &7_i64);
        world.hang_up(first);
        world.run(pause);
        let second = world.enter(world.token(first), None);
        assert!(world.position(second).unwrap().distance(position) < 0.01);
        assert_eq!((world.gold(second), world.copies(second)), (Some(7), 1));
    }
}

#[test]
fn logging_in_several_times_at_once_gives_one_avatar() {
    let mut world = World::new();
    let first = world.enter(Guest, None);
    world.hang_up(first);
    world.run(1.0);
    let rivals = [PLAZA, None, PLAZA, None].map(|map| world.connect(world.token(first), map));
    world.run(1.0);
    for loser in &rivals[..3] {
        assert_eq!(world.client(*loser).closed.unwrap().0, Reason::Replaced);
    }
    assert_eq!((world.copies(rivals[3]), world.metrics.players.get()), (1, 1));
    world.walk(rivals[3]);
}
