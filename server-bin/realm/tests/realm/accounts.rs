//! Characters and tickets, with two account services.

mod guests;
mod life_cycle;
mod throttles;

use throng_net::wire::{Credentials, Login, Reason};
use throng_realm_core::account::{CreateCharacter, DeleteCharacter, ListCharacters};
use throng_realm_core::balancer::operations::Kick;
use throng_realm_core::limits::{CHARACTER_COMMANDS, REQUEST_BURST};
use throng_realm_core::messages::{Characters, SessionToken};
use throng_realm_core::player::{Confirmed, Denied};
use throng_store::internal::{Ban, Choice, Choose, Delete, FindCharacter, Name, SetBan, Unchosen};

use super::fleet::{Fleet, Player};
use crate::conformance::{Subject, account, conformance};

pub(super) const SECRET: &str = "correct horse";

pub(super) fn register(name: &str) -> Login {
    Login::new(Credentials::Register { name: name.into(), password: SECRET.into() })
}

pub(super) fn password(name: &str, password: &str) -> Login {
    Login::new(Credentials::Password { name: name.into(), password: password.into() })
}

fn playing(mut login: Login, character: &str, avatar: Option<&str>) -> Login {
    (login.character, login.avatar) = (Some(character.into()), avatar.map(Into::into));
    login
}

fn names(fleet: &Fleet, player: Player) -> Vec<String> {
    fleet.last::<Characters>(player).unwrap().characters.into_iter().map(|it| it.name).collect()
}

#[test]
fn an_account_has_several_characters_with_a_class_each_and_plays_one_at_a_time() {
    let mut fleet = Fleet::new(2, &["account.characters=2"]);
    let ann = fleet.log_in(playing(register("player1"), "Ann", None));
    fleet.warp(ann, "field");
    let login = || password("PLAYER1", SECRET);
    for unlisted in ["dragon", "warden"] {
        assert_eq!(fleet.refusal(playing(login(), "Ιώ", Some(unlisted))).0, Reason::NoSuchAvatar);
    }
    let io = fleet.log_in(playing(login(), "Ιώ", Some("mage")));
    assert_eq!([fleet.name(io), fleet.kind(io), fleet.place(io).0], ["Ιώ", "avatar.mage", "town"]);
    assert_eq!(
        (fleet.closed(ann).unwrap().0, names(&fleet, io)),
        (Reason::Replaced, vec!["Ann".into(), "Ιώ".into()])
    );
    assert!(fleet.refusal(playing(login(), "Third", None)).1.contains("2 characters"));

    let last = fleet.log_in(login());
    assert_eq!(fleet.name(last), "Ιώ");
    let ann = fleet.log_in(playing(login(), "ann", Some("mage")));
    assert_eq!([fleet.name(ann), fleet.kind(ann), fleet.place(ann).0], ["Ann", "avatar.adventurer", "field"]);
    fleet.run(1.0);
    assert_eq!(fleet.avatars(), 1);
}

#[test]
fn a_name_is_reserved_once_whichever_front_is_asked() {
    let mut fleet = Fleet::new(1, &[]);
    let guest = |name| playing(Login::new(Credentials::Guest), name, None);
    let rivals = ["Bill", "BiII"].map(|name| fleet.connect(guest(name)));
    fleet.run(1.0);
    assert_eq!(rivals.map(|it| fleet.closed(it).map(|closed| closed.0)), [None, Some(Reason::NameTaken)]);
    assert_eq!(fleet.refusal(register("bILL")).0, Reason::NameTaken);
    let other = fleet.guest();
    assert_eq!(fleet.refusal(playing(fleet.again(other), "Bill", None)).0, Reason::NameTaken);
    assert_eq!(fleet.refusal(playing(fleet.again(other), "Bi\u{200b}ll", None)).0, Reason::BadName);
}

#[test]
fn creating_a_character_never_gives_one_that_exists() {
    let mut fleet = Fleet::new(1, &["account.characters=2"]);
    let bella = fleet.log_in(playing(Login::new(Credentials::Guest), "Bella", None));
    for (name, avatar) in
        [("bella", None), ("<>", None), ("Ann", Some("dragon")), ("Ann", Some("mage")), ("Eve", None)]
    {
        fleet.ask(bella, &CreateCharacter { name: name.into(), avatar: avatar.map(Into::into) });
    }
    let codes = Vec::from_iter(fleet.events::<Denied>(bella).into_iter().map(|it| it.code));
    assert_eq!(codes, ["name_taken", "bad_name", "no_such_avatar", "too_many"]);
    assert_eq!(fleet.last::<Confirmed>(bella).unwrap().name, "Ann");
    assert_eq!(
        (names(&fleet, bella), fleet.name(bella)),
        (vec!["Bella".into(), "Ann".into()], "Bella".into())
    );
    let ann = fleet.log_in(playing(fleet.again(bella), "Ann", None));
    assert_eq!(fleet.kind(ann), "avatar.mage");
}

#[test]
fn a_password_begins_a_session_that_a_kick_or_time_ends() {
    let mut fleet = Fleet::new(1, &["account.session_minutes=1"]);
    let session = |fleet: &Fleet, player| {
        Login::new(Credentials::Token(fleet.last::<SessionToken>(player).unwrap().token))
    };
    let first = fleet.log_in(register("Ann"));
    let back = fleet.log_in(session(&fleet, first));
    assert!(fleet.is_playing(back) && fleet.last::<SessionToken>(back).is_none());
    fleet.call(Kick { name: "Ann".into(), reason: String::new() }).unwrap();
    assert_eq!(fleet.refusal(session(&fleet, first)).0, Reason::BadCredentials);

    let wrong = fleet.log_in(password("Ann", "another horse"));
    assert!(fleet.last::<SessionToken>(wrong).is_none());
    let second = fleet.log_in(password("Ann", SECRET));
    fleet.run(61.0);
    assert!(fleet.refusal(session(&fleet, second)).1.contains("session has ended"));
}

#[test]
fn a_player_deletes_only_its_own_characters_that_are_not_in_play() {
    let mut fleet = Fleet::new(1, &[]);
    let stranger = fleet.log_in(playing(Login::new(Credentials::Guest), "Eve", None));
    let first = fleet.log_in(playing(Login::new(Credentials::Guest), "Ann", None));
    fleet.act(first, "brawl", &());
    fleet.run(0.2);
    let bob = fleet.log_in(playing(fleet.again(first), "Bob", None));
    for (name, why) in
        [("Bob", "in play"), ("Eve", "no character"), ("Ann", "in play"), ("\0", "no character")]
    {
        fleet.ask(bob, &DeleteCharacter { name: name.into() });
        assert!(fleet.denial(bob).contains(why), "{name}: {}", fleet.denial(bob));
    }
    fleet.run(8.0);
    fleet.ask(bob, &DeleteCharacter { name: "ANN".into() });
    assert_eq!(names(&fleet, bob), ["Bob"]);
    let heir = fleet.log_in(playing(fleet.again(stranger), "Ann", None));
    assert_eq!(names(&fleet, heir), ["Eve", "Ann"]);
}

#[test]
fn a_flood_of_commands_is_denied_and_the_player_plays_on() {
    let mut fleet = Fleet::new(1, &[]);
    let player = fleet.guest();
    (0..100).for_each(|_| fleet.ask(player, &ListCharacters {}));
    let denials = fleet.events::<Denied>(player);
    assert_eq!(
        denials.iter().filter(|it| it.reason.contains("slow down")).count(),
        100 - REQUEST_BURST as usize
    );
    assert!(denials.iter().all(|it| it.command == "list_characters") && fleet.is_playing(player));
    for _ in 0..50 {
        fleet.run(0.05);
        fleet.ask(player, &ListCharacters {});
    }
    // Each of the two account services answers its own share, and the login brought one.
    assert_eq!(fleet.events::<Characters>(player).len(), 1 + 2 * CHARACTER_COMMANDS);
}

#[test]
fn a_ticket_is_good_once_at_one_gateway_for_a_short_time() {
    let mut fleet = Fleet::new(2, &[]);
    fleet.follows_redirects = false;
    let [first, second] = [(); 2].map(|()| {
        let player = fleet.guest();
        fleet.connections(player).next().unwrap().redirect.unwrap().1
    });
    let mut show = |host, ticket: &str, wait| {
        fleet.run(wait);
        let player = fleet.connect_at(host, Login::new(Credentials::Ticket(ticket.into())));
        fleet.run(0.3);
        assert_eq!(fleet.is_playing(player), fleet.closed(player).is_none());
        fleet.closed(player).map(|closed| closed.1).unwrap_or_default()
    };
    assert!(show("host1", &first, 0.0).contains("not issued here"));
    for altered in [&first.replacen("1.1.", "1.2.", 1), &first[..first.len() - 1], ""] {
        assert!(show("host0", altered, 0.0).contains("not issued here"));
    }
    assert_eq!(show("host0", &first, 0.0), "");
    assert!(show("host0", &first, 0.0).contains("has been used"));
    assert!(show("host0", &second, 15.0).contains("has expired"));
}

conformance!(characters_are_made_chosen_and_deleted_however_often_that_is_asked, a_ban_holds_until_it_ends);

fn characters_are_made_chosen_and_deleted_however_often_that_is_asked(s: &mut Subject) {
    let (ann, eve) = (s.run(account("Ann")).unwrap(), s.run(account("Eve")).unwrap());
    let new = |key: &str, look: &str| {
        let name = Name { shown: key.to_uppercase(), key: key.into(), look: look.into() };
        Choice::New { name, avatar: Some("mage".into()), most: 2 }
    };
    assert_eq!(s.run(Choose(ann.id, new("other", "eve"))).err(), Some(Unchosen::Taken));
    let [bob, again] = [(); 2].map(|()| s.run(Choose(ann.id, new("bob", "bob"))).unwrap().current);
    assert_eq!((again, s.run(Choose(ann.id, new("cy", "cy"))).err()), (bob, Some(Unchosen::TooMany)));
    assert_eq!(s.run(Choose(eve.id, Choice::Known(bob))).err(), Some(Unchosen::Gone));
    assert_eq!(s.run(FindCharacter("bob".into())).unwrap().character.avatar.unwrap(), "mage");
    assert!(s.run(Delete(ann.id, bob)).is_none() && s.run(Delete(eve.id, ann.current)).is_none());
    assert_eq!([(); 2].map(|()| s.run(Delete(ann.id, ann.current)).unwrap().characters.len()), [1, 1]);
    assert!(s.run(FindCharacter("ann".into())).is_none() && s.run(Choose(eve.id, new("ann", "ann"))).is_ok());
}

fn a_ban_holds_until_it_ends(s: &mut Subject) {
    let ann = s.run(account("Ann")).unwrap().id;
    s.run(SetBan(ann, Some(("it's 'spam'".into(), Some(1)))));
    let ban = Ban { reason: "it's 'spam'".into(), until: Some(s.now.millis() + 1000), left_ms: Some(1000) };
    s.reopen();
    assert_eq!(s.run(FindCharacter("ann".into())).unwrap().ban, Some(ban));
    s.now = s.now + std::time::Duration::from_secs(1);
    assert_eq!(s.run(FindCharacter("ann".into())).unwrap().ban, None);
}
