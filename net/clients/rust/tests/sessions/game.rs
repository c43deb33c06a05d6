//! The smallest game that a shard can serve: avatars that walk, and a crowd that never stands still.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, LazyLock},
};

use glam::{Vec3, vec3};
use throng_client::{Credentials, Login, Reason};
use throng_net::shard::{ClientId, Command, InstanceId, Order, Report};
use throng_schema::{
    Audience, Cell, Change, CommandId, CommandSpec, Delivery, Describe, EntityId, Event, EventId, EventSpec,
    FieldId, FieldSpec, Frames, Pose, Scene, Schema, Type, decode, encode,
    movement::{self, Footing, Move, is_newer, stride},
};
use throng_terrain::{BakeOptions, Mesh, Spot, Terrain};

pub(crate) const MAP: InstanceId = InstanceId(7);
const MOVE: CommandId = CommandId(0);
/// On the stream: text.
pub(crate) const SAY: CommandId = CommandId(1);
/// In datagrams: a float.
pub(crate) const AIM: CommandId = CommandId(2);
/// On the stream: a float.
pub(crate) const ZOOM: CommandId = CommandId(3);
/// For the realm: text.
pub(crate) const ASK: CommandId = CommandId(4);
/// For the owner: text.
pub(crate) const NOTE: EventId = EventId(0);
/// The hash of the content.
pub(crate) const CONTENT: EventId = EventId(1);
const MOOD: FieldId = FieldId(2);
const CELL: Cell = Cell { x: 0, z: 0 };

/// A floor of 40 m square, with a wall from (5, -10) to (5, 10).
pub(crate) static TERRAIN: LazyLock<Arc<Terrain>> = LazyLock::new(|| {
    let floor =
        [vec3(-20.0, 0.0, -20.0), vec3(-20.0, 0.0, 20.0), vec3(20.0, 0.0, 20.0), vec3(20.0, 0.0, -20.0)];
    let wall = [vec3(5.0, 0.0, -10.0), vec3(5.0, 0.0, 10.0), vec3(5.0, 3.0, 10.0), vec3(5.0, 3.0, -10.0)];
    let mesh = Mesh::new([floor, wall].concat(), vec![[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7]]).unwrap();
    Arc::new(Terrain::bake(&mesh, &BakeOptions::default()).unwrap())
});

pub(crate) fn schema() -> Arc<Schema> {
    let mut schema = Schema::default();
    schema.fields = vec![
        FieldSpec::new(movement::FOOTING, Footing::describe(), Audience::Owner),
        FieldSpec::new(movement::SPEED, Type::F32, Audience::Owner),
        FieldSpec::new("mood", Type::Text, Audience::Everyone),
    ];
    schema.commands = vec![
        CommandSpec::new(movement::MOVE, Move::describe(), Delivery::Datagram),
        CommandSpec::new("say", Type::Text, Delivery::Stream),
        CommandSpec::new("aim", Type::F32, Delivery::Datagram),
        CommandSpec::new("zoom", Type::F32, Delivery::Stream),
        CommandSpec::new("ask", Type::Text, Delivery::Realm),
    ];
    schema.events = vec![
        EventSpec::new("note", Type::Text, Audience::Owner),
        EventSpec::new("content", Type::Record(vec![("hash".into(), Type::Text)]), Audience::Owner),
    ];
    Arc::new(schema)
}

pub(crate) struct Avatar {
    pub(crate) footing: Footing,
    pub(crate) speed: f32,
    pub(crate) queue: VecDeque<Move>,
    new: bool,
}

impl Avatar {
    fn act(&mut self) {
        while let Some(step) = self.queue.pop_front() {
            self.footing.seq = step.seq;
            if step.epoch == self.footing.epoch {
                let from = Spot { position: self.footing.position, polygon: self.footing.polygon };
                let to = TERRAIN.step(from, step.heading, stride(self.speed, step.pace, 30));
                (self.footing.position, self.footing.polygon) = (to.position, to.polygon);
                break;
            }
        }
        self.footing.queued = self.queue.len() as u8;
    }

    pub(crate) fn teleport(&mut self, to: Vec3) {
        let spot = TERRAIN.locate(to, 1.0).unwrap();
        let epoch = self.footing.epoch.wrapping_add(1);
        self.footing = Footing { position: spot.position, polygon: spot.polygon, epoch, ..self.footing };
    }
}

/// Admits everyone but those whose password is "wrong", and ignores the token "unanswered".
pub(crate) struct Game {
    pub(crate) tick: u64,
    pub(crate) scene: Scene,
    pub(crate) avatars: BTreeMap<EntityId, Avatar>,
    pub(crate) clients: BTreeMap<ClientId, EntityId>,
    pub(crate) commands: Vec<Command>,
    pub(crate) logins: Vec<(ClientId, Login)>,
    pub(crate) requests: Vec<(ClientId, String)>,
    /// Logins are refused for this reason.
    pub(crate) refusal: Option<Reason>,
    pub(crate) gone: Vec<(ClientId, Reason)>,
    pub(crate) keyframes: usize,
    crowd: u64,
    events: Vec<Event>,
    removed: Vec<EntityId>,
}

impl Game {
    pub(crate) fn new(crowd: u64) -> Self {
        let mut scene = Scene::new("yard", TERRAIN.bounds(), 80.0, 90.0);
        scene.terrain_hash = TERRAIN.hash();
        let (avatars, clients, commands, gone, events, removed) = Default::default();
        let (logins, requests) = Default::default();
        Self {
            tick: 0,
            refusal: None,
            logins,
            requests,
            scene,
            avatars,
            clients,
            commands,
            gone,
            keyframes: 0,
            crowd,
            events,
            removed,
        }
    }

    pub(crate) fn open(&mut self) -> Order {
        self.keyframes += 1;
        let mut frames = Frames::new(self.tick);
        self.push_crowd(&mut frames, Change::Arrived);
        for (&id, avatar) in self.avatars.iter().filter(|(_, avatar)| !avatar.new) {
            push_avatar(&mut frames, id, avatar, Change::Arrived);
        }
        Order::Open { instance: MAP, scene: self.scene.clone(), keyframe: Arc::new(frames) }
    }

    pub(crate) fn hear(&mut self, report: Report) -> Vec<Order> {
        if let Report::Login { client, login, .. } = &report {
            self.logins.push((*client, login.clone()));
            if let Some(reason) = self.refusal {
                return vec![Order::Kick { client: *client, reason, detail: String::new() }];
            }
        }
        match report {
            Report::Login { client, login, .. } => match login.credentials {
                Credentials::Password { password, .. } if password == "wrong" => {
                    return vec![Order::Kick {
                        client,
                        reason: Reason::BadCredentials,
                        detail: "try again".into(),
                    }];
                }
                Credentials::Token(token) if token == "unanswered" => {}
                _ => {
                    let accept =
                        Order::Accept { client, name: format!("guest{client}"), token: Some("t".into()) };
                    return vec![accept, self.spawn(client)];
                }
            },
            Report::Commands { commands, .. } => commands.into_iter().for_each(|command| self.obey(command)),
            Report::Request { client, command: ASK, payload } => {
                self.requests.push((client, decode(&payload).unwrap()))
            }
            Report::Gone { client, reason } => {
                self.gone.push((client, reason));
                let avatar = self.clients.remove(&client);
                self.removed
                    .extend(avatar.filter(|id| self.avatars.remove(id).is_some_and(|avatar| !avatar.new)));
            }
            Report::Stale { .. } => return vec![self.open()],
            other => panic!("{other:?}"),
        }
        Vec::new()
    }

    /// Gives a client a new avatar, whose steps are numbered from just before the wrap.
    pub(crate) fn spawn(&mut self, client: ClientId) -> Order {
        let avatar = EntityId::from_bits(1 << 40 | self.tick << 20 | client.to_bits());
        let Spot { position, polygon } = TERRAIN.locate(Vec3::ZERO, 1.0).unwrap();
        let footing = Footing { position, polygon, seq: u16::MAX - 50, epoch: 0, queued: 0 };
        self.avatars.insert(avatar, Avatar { footing, speed: 5.0, queue: VecDeque::new(), new: true });
        self.clients.insert(client, avatar);
        Order::Enter { client, instance: MAP, avatar }
    }

    fn obey(&mut self, command: Command) {
        let avatar =
            self.avatars.get_mut(&command.avatar).expect("no command comes after its client has gone");
        if command.command == MOVE {
            let step: Move = decode(&command.payload).unwrap();
            let last = avatar.queue.back().map_or(avatar.footing.seq, |last| last.seq);
            if is_newer(step.seq, last) && avatar.queue.len() < movement::QUEUE {
                avatar.queue.push_back(step);
            }
        }
        self.commands.push(command);
    }

    /// The values of one kind of command that an avatar has given, in order.
    pub(crate) fn given<T: serde::de::DeserializeOwned>(&self, avatar: EntityId, kind: CommandId) -> Vec<T> {
        let given =
            self.commands.iter().filter(|command| command.avatar == avatar && command.command == kind);
        given.map(|command| decode(&command.payload).unwrap()).collect()
    }

    pub(crate) fn note(&mut self, avatar: EntityId, text: &str) {
        self.events.push(Event::new(NOTE, CELL, avatar, None, encode(text)));
    }

    pub(crate) fn advance(&mut self) -> Order {
        self.tick += 1;
        let mut frames = Frames::new(self.tick);
        self.push_crowd(&mut frames, Change::Changed);
        for (&id, avatar) in &mut self.avatars {
            avatar.act();
            let change = if std::mem::take(&mut avatar.new) { Change::Arrived } else { Change::Changed };
            push_avatar(&mut frames, id, avatar, change);
        }
        self.removed.drain(..).for_each(|id| frames.push_entry(id, CELL, Change::Removed, Pose::default()));
        self.events.drain(..).for_each(|event| frames.push_event(event));
        Order::Frames { instance: MAP, frames: Arc::new(frames) }
    }

    fn push_crowd(&self, frames: &mut Frames, change: Change) {
        for number in 0..self.crowd {
            // Nothing of them can be guessed, so they fill any budget.
            let mut rng = fastrand::Rng::with_seed(self.tick << 20 | number);
            let (sin, cos) = (number as f32 + self.tick as f32 / 60.0 + rng.f32() / 20.0).sin_cos();
            let position = vec3(sin, 0.0, cos) * (3 + number % 16) as f32;
            frames.push_entry(EntityId::from_bits(number), CELL, change, Pose { position, facing: 0 });
            frames.push_field(MOOD, Some(&encode(&format!("{:040}", rng.u64(..)))));
        }
    }
}

fn push_avatar(frames: &mut Frames, id: EntityId, avatar: &Avatar, change: Change) {
    frames.push_entry(id, CELL, change, Pose { position: avatar.footing.position, facing: 0 });
    frames.push_field(FieldId(0), Some(&encode(&avatar.footing)));
    frames.push_field(FieldId(1), Some(&encode(&avatar.speed)));
}
