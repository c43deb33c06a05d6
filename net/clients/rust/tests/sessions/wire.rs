//! The bytes that `docs/protocol.md` promises.

use throng_client::{Closed, Credentials, Login, Reason};
use throng_net::wire::{Endpoint, InputHeader, StateHeader, ToClient, ToServer, frame, preamble};
use throng_schema::{CommandId, EntityId, EventId, Schema};

fn framed(message: impl serde::Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame(&message, &mut bytes);
    bytes
}

#[test]
fn messages_have_their_documented_bytes() {
    let login = |credentials| framed(ToServer::Login(Login::new(credentials)));
    let (name, password) = ("a".to_owned(), "p".to_owned());
    assert_eq!(&preamble(1), b"THRG\x01\0\0\0");
    assert_eq!(login(Credentials::Guest), [5, 0, 0, 0, 0, 0]);
    assert_eq!(login(Credentials::Token("t".into())), [7, 0, 1, 1, b't', 0, 0, 0]);
    assert_eq!(login(Credentials::Register { name: name.clone(), password: password.clone() })[1..3], [0, 2]);
    assert_eq!(login(Credentials::Password { name, password }), [9, 0, 3, 1, b'a', 1, b'p', 0, 0, 0]);
    assert_eq!(login(Credentials::Jwt("j".into()))[1..5], [0, 4, 1, b'j']);
    let mut whole = Login::new(Credentials::Ticket("t".into()));
    (whole.map, whole.character, whole.avatar) = (Some("m".into()), Some("c".into()), Some("a".into()));
    assert_eq!(framed(ToServer::Login(whole)), b"\x0d\0\x05\x01t\x01\x01m\x01\x01c\x01\x01a");
    assert_eq!(framed(ToServer::Ping { stamp: 7 }), [2, 3, 7]);
    let payload = [9_u8][..].into();
    assert_eq!(
        framed(ToServer::Command { view: 4, command: CommandId(300), payload }),
        [6, 1, 4, 0xac, 2, 1, 9]
    );
    assert_eq!(framed(ToServer::KeepAlive), [1, 2]);

    assert_eq!(framed(ToClient::Welcome { schema: Schema::default() }), [4, 0, 0, 0, 0]);
    assert_eq!(framed(ToClient::Accepted { name: "a".into(), token: None }), [4, 1, 1, b'a', 0]);
    let (other, payload) = (Some(EntityId::from_bits(6)), [9_u8][..].into());
    assert_eq!(
        framed(ToClient::Event { tick: 5, kind: EventId(2), other, payload }),
        [7, 3, 5, 2, 1, 6, 1, 9]
    );
    assert_eq!(framed(ToClient::KeepAlive), [1, 4]);
    assert_eq!(
        framed(ToClient::Pong { stamp: 7, view: 1, tick: Some(9), micros: 3, held: 4 }),
        [7, 5, 7, 1, 1, 9, 3, 4]
    );
    assert_eq!(
        framed(ToClient::Redirect { to: Endpoint::new("h:1", vec![[8; 32]]), ticket: "t".into() }),
        [&b"\x2a\x06\x03h:1\x01"[..], &[8; 32], b"\x01\x00\x01t"].concat()
    );

    let mut input = Vec::new();
    InputHeader { view: 1, first: 258, ack: None }.write(&mut input);
    InputHeader::write_command(CommandId(3), &[9], &mut input);
    assert_eq!(input, [0, 1, 2, 1, 0, 3, 1, 9]);
    assert_eq!(StateHeader::read(&[0, 1, 2, 1, 9]), Some((StateHeader { view: 1, expected: 258 }, &[9][..])));
}

#[test]
fn reasons_keep_their_codes() {
    use Reason::*;
    let shell =
        [Left, Version, Unknown, Shutdown, Malformed, Oversized, Flood, Timeout, Idle, SlowReader, Transport];
    let others =
        [Certificate, BadCredentials, NameTaken, BadName, NoSuchMap, Full, Replaced, Kicked, Unavailable];
    let last = [Throttled, Banned, Redirected, NoSuchAvatar, Refused];
    assert!(shell.into_iter().chain(others).chain(last).map(Reason::code).eq(0..=24));
}

#[test]
fn a_peers_words_are_cut_short_and_cannot_forge_a_log_line() {
    assert_eq!(Closed::new(Reason::Kicked, "a\nb\x1b[2J").detail, "a b [2J");
    assert_eq!(Closed::new(Reason::Kicked, "€".repeat(1000)).detail, "€".repeat(85));
}

#[test]
fn secrets_stay_out_of_debug_output() {
    let password = Credentials::Password { name: "ann".into(), password: "hunter2".into() };
    let shown = format!("{:?}", [Login::new(password), Login::new(Credentials::Token("hunter2".into()))]);
    assert!(shown.contains("ann") && !shown.contains("hunter2"), "{shown}");
}
