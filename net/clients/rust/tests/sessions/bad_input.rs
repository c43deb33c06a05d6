//! Bad input costs its sender the connection, and nobody else anything.

use throng_client::{Credentials, Login, Reason};
use throng_net::{
    limits::{INPUT_BYTES, SERVER_RATE},
    wire::{InputHeader, ToServer, VERSION, frame, preamble},
};
use throng_schema::{CommandId, encode};

use crate::{
    game::{AIM, SAY, ZOOM},
    stage::{CARRIERS, Carrier, Line, Stage},
};

/// Something that a client on a map may send, and what it is then told.
pub(crate) struct Offence {
    pub(crate) stream: Vec<u8>,
    pub(crate) datagram: Option<Vec<u8>>,
    /// It is an offence only if it is sent over and over.
    pub(crate) repeated: bool,
    pub(crate) reason: Reason,
    pub(crate) detail: &'static str,
}

fn framed(message: ToServer) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame(&message, &mut bytes);
    bytes
}

fn on_stream(command: CommandId, payload: &[u8]) -> Vec<u8> {
    framed(ToServer::Command { view: 1, command, payload: payload.into() })
}

fn in_datagram(first: u16, command: CommandId, payload: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    InputHeader { view: 1, first, ack: None }.write(&mut bytes);
    InputHeader::write_command(command, payload, &mut bytes);
    bytes
}

pub(crate) fn offences() -> Vec<Offence> {
    use Reason::{Flood, Malformed, Oversized};
    let stream = |stream, reason, detail| Offence { stream, datagram: None, repeated: false, reason, detail };
    let datagram =
        |bytes, reason, detail| Offence { datagram: Some(bytes), ..stream(Vec::new(), reason, detail) };
    let one = encode(&1.0_f32);
    vec![
        stream(vec![1, 99], Malformed, "out of range"),
        stream(vec![0], Malformed, "cut short"),
        stream(vec![2, 2, 0], Malformed, "bytes follow"),
        stream(vec![0xff, 0xff, 0xff, 0x7f], Oversized, "6144 bytes"),
        stream(vec![0xff; 12], Oversized, "6144 bytes"),
        stream(framed(ToServer::Login(Login::new(Credentials::Guest))), Malformed, "a second login"),
        stream(on_stream(CommandId(99), &[]), Malformed, "command 99: no such command"),
        stream(on_stream(ZOOM, &encode(&f32::NAN)), Malformed, "`zoom`: a number is NaN"),
        stream(on_stream(SAY, &[2, 0xc3, 0x28]), Malformed, "not UTF-8"),
        stream(on_stream(SAY, &encode(&"x".repeat(300))), Oversized, "`say`: the value is too long"),
        stream(on_stream(AIM, &one), Malformed, "its delivery is Datagram"),
        datagram(vec![7, 7, 7, 7, 7], Malformed, "cannot be read"),
        datagram(in_datagram(0, AIM, &one)[..9].to_vec(), Malformed, "cannot be read"),
        datagram(
            in_datagram(0, AIM, &encode(&f32::INFINITY)),
            Malformed,
            "`aim`: a number is NaN or infinite",
        ),
        datagram(in_datagram(0, ZOOM, &one), Malformed, "its delivery is Stream"),
        datagram(vec![0; INPUT_BYTES + 1], Oversized, "1024 bytes"),
        datagram(in_datagram(30_000, AIM, &one), Flood, "commands a second"),
        Offence { repeated: true, ..datagram(in_datagram(0, AIM, &one), Flood, "datagrams a second") },
        Offence { repeated: true, ..stream(on_stream(ZOOM, &one), Flood, "commands a second") },
        Offence { repeated: true, ..stream(framed(ToServer::KeepAlive), Flood, "commands a second") },
    ]
}

#[test]
fn each_offence_costs_its_sender_the_connection_and_an_honest_client_nothing() {
    for carrier in CARRIERS {
        let mut stage = Stage::new(carrier, 10);
        let honest = stage.enter(Line::default());
        stage.players[honest].walks = Some(0);
        let (began, before) = (stage.game.tick, stage.players[honest].session.counts());
        for offence in offences() {
            let offender = stage.enter(Line::default());
            let avatar = stage.players[offender].avatar();
            stage.players[offender].muted = true;
            let mut waiting = Vec::new();
            stage.until(if offence.repeated { 400 } else { 3 }, |stage| {
                for _ in 0..if offence.repeated { 100 } else { 1 } {
                    waiting.extend_from_slice(&offence.stream);
                    let written = stage.say(offender, &waiting, offence.datagram.as_deref());
                    waiting.drain(..written);
                }
                stage.players[offender].session.closed().is_some()
            });
            let closed = stage.until_closed(0, offender);
            assert!(closed.reason == offence.reason && closed.detail.contains(offence.detail), "{closed}");
            assert_eq!(stage.game.gone.last().unwrap().1, offence.reason);
            let reached_the_game =
                stage.game.commands.iter().filter(|command| command.avatar == avatar).count();
            assert!(reached_the_game as u32 <= if offence.repeated { 2 * SERVER_RATE.burst } else { 0 });
        }
        let (ticks, after) = (stage.game.tick - began, stage.players[honest].session.counts());
        assert_eq!((after.state_packets - before.state_packets, after.steps - before.steps), (ticks, ticks));
        assert_eq!((stage.shard.metrics().connections, stage.shard.metrics().inputs_lost), (1, 0));
    }
}

#[test]
fn a_flood_of_packets_that_each_say_almost_nothing_is_a_flood_too() {
    let mut stage = Stage::new(Carrier::Quic, 0);
    stage.enter(Line::default());
    stage.players[0].muted = true;
    let mut bytes = on_stream(SAY, &encode(&"x".repeat(250))).into_iter().cycle().peekable();
    stage.until(900, |stage| {
        for _ in 0..250 {
            bytes.next_if(|&byte| stage.say(0, &[byte], None) == 1);
        }
        stage.players[0].session.closed().is_some()
    });
    assert_eq!(stage.until_closed(0, 0).to_string(), "the client sent too much: too many QUIC frames");
}

#[test]
fn a_stream_that_begins_wrongly_is_refused_before_the_realm_hears_of_it() {
    let after_preamble = |message: Vec<u8>| [preamble(VERSION).to_vec(), message].concat();
    let login = |credentials| after_preamble(framed(ToServer::Login(Login::new(credentials))));
    let cases: [(Vec<u8>, _, _); 4] = [
        (b"GET / HTTP/1.1\r\n".to_vec(), Reason::Malformed, "does not begin"),
        (after_preamble(on_stream(SAY, &encode("hi"))), Reason::Malformed, "before the login"),
        (login(Credentials::Token("x".repeat(513))), Reason::Oversized, "512 bytes"),
        (
            login(Credentials::Register { name: "x".repeat(65), password: "p".into() }),
            Reason::Oversized,
            "64 bytes",
        ),
    ];
    let mut stage = Stage::new(Carrier::Memory, 0);
    for (bytes, reason, detail) in cases {
        let offender = stage.connect_mute();
        stage.say(offender, &bytes, None);
        let closed = stage.until_closed(3, offender);
        assert!(closed.reason == reason && closed.detail.contains(detail), "{closed}");
    }
    assert!(stage.game.clients.is_empty() && stage.game.gone.is_empty());
}

#[test]
fn mutated_input_never_puts_a_bad_command_before_the_game() {
    let (mut stage, mut random) = (Stage::new(Carrier::Memory, 5), fastrand::Rng::with_seed(3));
    let honest = stage.enter(Line::default());
    let with_ack = |stage: &Stage, player: usize| {
        let mut bytes = Vec::new();
        InputHeader { view: 1, first: 0, ack: stage.players[player].stay().replica().ack() }
            .write(&mut bytes);
        InputHeader::write_command(AIM, &encode(&f32::MAX), &mut bytes);
        bytes
    };
    for _ in 0..600 {
        let offender = stage.enter(Line::default());
        let in_a_datagram = random.bool();
        let mut bytes =
            if in_a_datagram { with_ack(&stage, offender) } else { on_stream(ZOOM, &encode(&f32::MAX)) };
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..bytes.len());
            bytes[at] ^= 1 << random.u8(..8);
        }
        let (stream, datagram) = if in_a_datagram { (&[][..], Some(&bytes[..])) } else { (&bytes[..], None) };
        stage.say(offender, stream, datagram);
        stage.tick();
        stage.players[offender].session.leave();
        stage.tick();
        stage.players.pop();
    }
    let schema = crate::game::schema();
    assert!(stage.game.commands.len() > 100 && stage.shard.metrics().disconnects(Reason::Malformed) > 100);
    assert!(stage.game.commands.iter().all(|it| schema.check_command(it.command, &it.payload).is_ok()));
    assert_eq!(stage.players[honest].stay().replica().tick(), Some(stage.game.tick as u32));
}
