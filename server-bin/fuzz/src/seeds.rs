//! Valid inputs, made by the code that makes the real ones.

use throng_client::Credentials;
use throng_net::wire::{InputHeader, StateHeader, ToServer, frame};
use throng_schema::movement::{MOVE, Move};
use throng_schema::{Payload, encode};
use throng_sim::recording::{Detail, Recorder};
use throng_sim::{Game, Input, Join, Notice, Plugins, Sim};

use crate::files::{PACK_HEADER, RECORDING_HEADER, TEMPLATE, YARD, small_game};
use crate::stage::{DATAGRAM, GAME, MAP, SCHEMA, STREAM, Stage, login};
use crate::{BREAK, files, messages};

/// A target's name, what it runs, and its seeds.
pub struct Target(pub &'static str, pub fn(&[u8]) -> bool, pub Vec<Vec<u8>>);

fn command(name: &str, payload: Payload) -> Vec<u8> {
    let mut record = vec![STREAM];
    frame(&ToServer::Command { view: 1, command: SCHEMA.command(name).unwrap(), payload }, &mut record);
    record
}

/// A client logs in, walks, and tries its commands on everyone there.
fn session(stage: &Stage) -> Vec<Vec<u8>> {
    let mut step = vec![DATAGRAM];
    InputHeader { view: 1, first: 0, ack: None }.write(&mut step);
    let stride = encode(&Move { seq: 1, epoch: 0, heading: 9000, pace: 255 });
    InputHeader::write_command(SCHEMA.command(MOVE).unwrap(), &stride, &mut step);
    let mut records = vec![login(Credentials::Guest), step];
    records.extend(["equip", "unequip", "equip"].map(|name| command(name, encode("iron_sword"))));
    records.extend([
        command("drop", encode(&("healing_potion", 1_u32))),
        command("chat", encode(&("say", "hi"))),
    ]);
    records.extend(stage.sim.entities().into_iter().map(|other| {
        let commands = [
            command("talk", encode(&other)),
            command("accept_quest", encode(&(other, "strays"))),
            command("sell", encode(&(other, "iron_sword", 1_u32))),
            command("cast", encode(&("fireball", Some(other)))),
        ];
        [STREAM].into_iter().chain(commands.iter().flat_map(|record| &record[1..]).copied()).collect()
    }));
    records
}

fn recording(game: &Game, before: usize) -> Vec<u8> {
    let mut sim = Sim::new(game, "field", 1).unwrap();
    let join = |ticket| vec![Input::Join(Box::new(Join::new(ticket, "Ann")))];
    (0..before).for_each(|ticket| drop(sim.tick(&join(ticket as u64))));
    let mut recorder = Recorder::start(Vec::new(), &mut sim, Detail::Light).unwrap();
    for inputs in [join(9), vec![], vec![], vec![]] {
        let output = sim.tick(&inputs);
        recorder.record(&mut sim, &inputs, &output).unwrap();
    }
    let file = recorder.finish(&mut sim).unwrap();
    let (mut rest, mut chunks) = (&file[RECORDING_HEADER.len()..], Vec::new());
    while let [kind, a, b, c, d, ..] = *rest {
        let length = u32::from_le_bytes([a, b, c, d]) as usize;
        chunks.push([&[kind], &rest[9..9 + length]].concat());
        rest = &rest[17 + length..];
    }
    chunks.join(BREAK)
}

/// Every target.
pub fn targets() -> Vec<Target> {
    let mut stage = Stage::new();
    let said = session(&stage);
    let frames: Vec<_> = said.iter().map(|record| stage.hear(record)).collect();
    let datagrams = stage.wire.sent.iter().filter_map(|record| record.strip_prefix(&[DATAGRAM]));
    let packets: Vec<_> = datagrams.filter_map(|datagram| Some(StateHeader::read(datagram)?.1)).collect();
    let left = stage.sim.tick(&[Input::Leave { avatar: stage.avatar }]).notices.into_iter();
    let saves = left.filter_map(|notice| match notice {
        Notice::Saved { saved, .. } => Some(saved),
        _ => None,
    });
    let bodies = [
        encode(&(MAP, stage.sim.scene(), stage.sim.keyframe())),
        encode(&(MAP, &frames[1])),
        encode(&[1_u8; 32]),
    ];
    let envelopes = bodies.iter().flat_map(|body| throng_faults::fuzz::envelopes(body));

    let stock = throng_assets::files();
    let stock = |folder: &'static str| stock.iter().filter(move |file| file.0.starts_with(folder));
    let template = TEMPLATE.iter().zip(0..).map(|(file, index)| [&[index], file.1.as_bytes()].concat());
    let content = stock("content/").chain(stock("scripts/")).map(|(path, text)| {
        let like = TEMPLATE.iter().position(|file| file.0.rsplit('.').next() == path.rsplit('.').next());
        [&[like.unwrap() as u8], *text].concat()
    });
    let glb = include_bytes!("../../../sim/tests/sim/content/blender.glb");
    let meshes = stock("maps/").map(|file| file.1).filter(|mesh| mesh.len() < 1 << 15);
    let game = Game::load(Plugins::stock(), small_game()).unwrap();
    let packs = [game.pack().unwrap(), GAME.pack_without_terrain()];
    let terrain = GAME.terrain("plaza").unwrap().to_bytes();
    let password = Credentials::Password { name: "ann".into(), password: "sesame".into() };

    let later_frames: Vec<_> = frames[1..].iter().map(|frames| encode(frames).to_vec()).collect();
    vec![
        Target("bus_messages", messages::bus_messages, envelopes.map(|parts| parts.join(BREAK)).collect()),
        Target("client_messages", messages::client_messages, vec![said.join(BREAK), login(password)]),
        Target("content", files::content, template.chain(content).collect()),
        Target("frames", messages::frames, vec![later_frames.join(BREAK)]),
        Target("meshes", files::meshes, meshes.chain([&glb[..], YARD.as_bytes()]).map(Vec::from).collect()),
        Target(
            "packs",
            files::packs,
            packs.map(|it| it[PACK_HEADER.len() + 8..it.len() - 8].to_vec()).into(),
        ),
        Target("recordings", files::recordings, vec![recording(&game, 0), recording(&game, 2)]),
        Target("roles", files::roles, stock("roles/").map(|file| file.1.to_vec()).collect()),
        Target("saves", files::saves, saves.collect()),
        Target("server_messages", messages::server_messages, vec![stage.wire.sent.join(BREAK)]),
        Target("state_packets", messages::state_packets, vec![packets.join(BREAK)]),
        Target("terrains", files::terrains, vec![terrain[..terrain.len() - 8].to_vec()]),
    ]
}
