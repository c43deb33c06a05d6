//! A world that tests move by hand, and the clients who watch it.

use std::{collections::BTreeMap, sync::Arc};

use glam::{Vec3, Vec3Swizzles};
use throng_client::{Replica, Seen};
use throng_net::replication::{Ack, DEFAULT_BUDGET, Mirror, REQUIRED_BYTES, Watcher};
use throng_schema::*;

pub(crate) const HEALTH: FieldId = FieldId(0);
pub(crate) const NAME: FieldId = FieldId(1);
pub(crate) const GOLD: FieldId = FieldId(2);
pub(crate) const TARGET: FieldId = FieldId(3);
pub(crate) const PARTY: FieldId = FieldId(4);
/// Its tag takes two bytes.
pub(crate) const RARE: FieldId = FieldId(40);
pub(crate) const HIT: EventId = EventId(0);
pub(crate) const WHISPER: EventId = EventId(1);

pub(crate) fn schema() -> Arc<Schema> {
    let mut schema = Schema::default();
    schema.fields = vec![
        FieldSpec::new("health", Type::U32, Audience::Everyone),
        FieldSpec::new("name", Type::Text, Audience::Everyone),
        FieldSpec::new("gold", Type::U32, Audience::Owner),
        FieldSpec::new("target", Option::<EntityId>::describe(), Audience::Owner),
    ];
    schema.fields[3].focus = true;
    schema
        .fields
        .extend((4..=40).map(|n| FieldSpec::new(format!("spare{n}"), Type::U32, Audience::Everyone)));
    schema.fields[4].focus = true;
    schema.events = vec![
        EventSpec::new("hit", Type::U32, Audience::Everyone),
        EventSpec::new("whisper", Type::U32, Audience::Owner),
    ];
    schema.events[0].focus = true;
    Arc::new(schema)
}

pub(crate) fn p95(mut values: Vec<f32>) -> f32 {
    values.sort_by(f32::total_cmp);
    values.get(values.len() * 95 / 100).copied().unwrap_or(0.0)
}

#[derive(Default)]
pub(crate) struct Thing {
    pub(crate) pose: Pose,
    pub(crate) fields: BTreeMap<FieldId, Payload>,
}

pub(crate) struct Client {
    pub(crate) avatar: EntityId,
    pub(crate) watcher: Watcher,
    pub(crate) replica: Replica,
    pub(crate) budget: usize,
    pub(crate) last_packet: Vec<u8>,
    pub(crate) seen: Vec<Seen>,
    down: Vec<(Tick, Vec<u8>)>,
    up: Vec<(Tick, Ack)>,
}

pub(crate) struct Stage {
    pub(crate) rng: fastrand::Rng,
    pub(crate) scene: Scene,
    pub(crate) mirror: Mirror,
    pub(crate) things: BTreeMap<EntityId, Thing>,
    pub(crate) clients: Vec<Client>,
    /// The share of packets and acknowledgements that are lost, and that come twice.
    pub(crate) loss: f32,
    pub(crate) duplicates: f32,
    /// The most ticks by which one is late.
    pub(crate) jitter: u64,
    /// The share of ticks in which a client's link is not ready for a packet.
    pub(crate) skips: f32,
    /// Ticks from one packet to the next.
    pub(crate) every: u64,
    frames: Frames,
    births: u64,
    views: u8,
}

impl Stage {
    pub(crate) fn new(side: f32, inner: f32, outer: f32, seed: u64) -> Self {
        Self::starting_at(0, side, inner, outer, seed)
    }

    pub(crate) fn starting_at(tick: Tick, side: f32, inner: f32, outer: f32, seed: u64) -> Self {
        let corner = Vec3::new(side / 2.0, 0.0, side / 2.0);
        Self::of(Scene::new("stage", [-corner, corner + Vec3::Y], inner, outer), tick, seed)
    }

    /// Everything is in view.
    pub(crate) fn on(bounds: [Vec3; 2], seed: u64) -> Self {
        Self::of(Scene::new("stage", bounds, 200.0, 230.0), 0, seed)
    }

    fn of(scene: Scene, tick: Tick, seed: u64) -> Self {
        Self {
            rng: fastrand::Rng::with_seed(seed),
            mirror: Mirror::new(schema(), &scene, &Frames::new(tick)).unwrap(),
            scene,
            things: BTreeMap::new(),
            clients: Vec::new(),
            loss: 0.0,
            duplicates: 0.0,
            jitter: 0,
            skips: 0.0,
            every: 1,
            frames: Frames::new(tick + 1),
            births: 0,
            views: 0,
        }
    }

    pub(crate) fn anywhere(&mut self) -> Vec3 {
        let [low, high] = self.scene.bounds;
        low + (high - low) * Vec3::new(self.rng.f32(), self.rng.f32(), self.rng.f32())
    }

    pub(crate) fn ids(&self) -> Vec<EntityId> {
        self.things.keys().copied().collect()
    }

    pub(crate) fn spawn(&mut self, position: Vec3) -> EntityId {
        self.births += 1;
        let id = EntityId::new(Cell::default(), self.births);
        let fields = [
            (HEALTH, encode(&1000u32)),
            (NAME, encode(&format!("n{}", self.births / 3))),
            (GOLD, encode(&7u32)),
        ];
        self.things.insert(id, Thing { pose: Pose { position, facing: 0 }, fields: fields.into() });
        self.arrive(id);
        id
    }

    pub(crate) fn crowd(&mut self, count: usize) -> Vec<EntityId> {
        let places: Vec<_> = (0..count).map(|_| self.anywhere()).collect();
        places.into_iter().map(|place| self.spawn(place)).collect()
    }

    /// Says the entity again whole, as when it changes cell.
    pub(crate) fn arrive(&mut self, id: EntityId) {
        let thing = &self.things[&id];
        self.frames.push_entry(id, Cell::default(), Change::Arrived, thing.pose);
        thing.fields.iter().for_each(|(field, value)| self.frames.push_field(*field, Some(value)));
    }

    pub(crate) fn remove(&mut self, id: EntityId) {
        let thing = self.things.remove(&id).unwrap();
        self.frames.push_entry(id, Cell::default(), Change::Removed, thing.pose);
    }

    pub(crate) fn put(&mut self, id: EntityId, position: Vec3) {
        let thing = self.things.get_mut(&id).unwrap();
        thing.pose.position = position.clamp(self.scene.bounds[0], self.scene.bounds[1]);
        self.frames.push_entry(id, Cell::default(), Change::Changed, thing.pose);
    }

    pub(crate) fn position(&self, id: EntityId) -> Vec3 {
        self.things[&id].pose.position
    }

    pub(crate) fn distance(&self, a: EntityId, b: EntityId) -> f32 {
        self.position(a).xz().distance(self.position(b).xz())
    }

    /// Moves it round a small circle, so that it changes every tick and stays where it is.
    pub(crate) fn fidget(&mut self, id: EntityId) {
        let pose = &mut self.things.get_mut(&id).unwrap().pose;
        pose.facing = pose.facing.wrapping_add(8192);
        let angle = f32::from(pose.facing) / 65536.0 * std::f32::consts::TAU;
        self.put(id, self.position(id) + Vec3::new(angle.sin(), 0.0, angle.cos()) * 0.1);
    }

    pub(crate) fn set(&mut self, id: EntityId, field: FieldId, value: Option<Payload>) {
        let thing = self.things.get_mut(&id).unwrap();
        self.frames.push_entry(id, Cell::default(), Change::Changed, thing.pose);
        self.frames.push_field(field, value.as_deref());
        match value {
            Some(value) => thing.fields.insert(field, value),
            None => thing.fields.remove(&field),
        };
    }

    pub(crate) fn emit(&mut self, kind: EventId, subject: EntityId, other: Option<EntityId>, value: u32) {
        self.frames.push_event(Event::new(kind, Cell::default(), subject, other, encode(&value)));
    }

    pub(crate) fn watch(&mut self, avatar: EntityId) -> usize {
        self.apply();
        self.views = self.views.wrapping_add(1);
        self.clients.push(Client {
            avatar,
            watcher: self.mirror.watch(avatar, self.views).unwrap(),
            replica: Replica::new(schema(), &self.scene, self.views),
            budget: DEFAULT_BUDGET,
            last_packet: Vec::new(),
            seen: Vec::new(),
            down: Vec::new(),
            up: Vec::new(),
        });
        self.clients.len() - 1
    }

    /// Ends the tick without sending anything, as a shell that is behind does.
    pub(crate) fn apply(&mut self) {
        let next = Frames::new(self.frames.tick() + 1);
        self.mirror.apply(&std::mem::replace(&mut self.frames, next)).unwrap();
    }

    pub(crate) fn tick(&mut self) {
        self.apply();
        let now = self.mirror.tick();
        let mut dice = self.rng.clone();
        let mut fate = || {
            let copies = usize::from(self.rng.f32() >= self.loss)
                * (1 + usize::from(self.rng.f32() < self.duplicates));
            (0..copies).map(|_| now + self.rng.u64(0..=self.jitter)).collect::<Vec<_>>()
        };
        for client in &mut self.clients {
            client.last_packet.clear();
            client.seen.clear();
            if dice.f32() >= self.skips
                && now.is_multiple_of(self.every)
                && self.mirror.write(client.watcher, client.budget, &mut client.last_packet)
            {
                assert!(client.last_packet.len() <= client.budget.max(REQUIRED_BYTES));
                client.down.extend(fate().into_iter().map(|due| (due, client.last_packet.clone())));
            }
            for (_, packet) in client.down.extract_if(.., |sent| sent.0 <= now) {
                client.replica.receive(&packet).unwrap();
                client.seen.extend_from_slice(client.replica.events());
                client.up.extend(fate().into_iter().filter_map(|due| Some((due + 2, client.replica.ack()?))));
            }
            for (_, ack) in client.up.extract_if(.., |sent| sent.0 <= now) {
                self.mirror.acknowledge(client.watcher, ack);
            }
        }
    }

    pub(crate) fn run(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick());
    }

    /// Where the client draws the entity in this tick, whether or not its packet has come.
    pub(crate) fn drawn(&self, client: usize, id: EntityId) -> Vec3 {
        let replica = &self.clients[client].replica;
        let later = (self.mirror.tick() as u32).wrapping_sub(replica.tick().unwrap());
        replica.smooth_pose(replica.entity(id).unwrap(), later as f32).position
    }

    /// Ticks since the client last heard of the entity.
    pub(crate) fn age(&self, client: usize, id: EntityId) -> u32 {
        (self.mirror.tick() as u32).wrapping_sub(self.clients[client].replica.entity(id).unwrap().updated())
    }

    /// Compares every replica with a brute-force reading of the world and the two radii.
    pub(crate) fn assert_converged(&self) {
        for Client { avatar, replica, budget, .. } in &self.clients {
            for held in replica.entities() {
                let thing = self.things.get(&held.id()).unwrap_or_else(|| panic!("{} is a ghost", held.id()));
                assert!(
                    self.distance(*avatar, held.id()) <= self.scene.outer_radius,
                    "{} is too far",
                    held.id()
                );
                assert!(
                    held.pose().position.distance(thing.pose.position) < 0.02,
                    "{} is misplaced",
                    held.id()
                );
                assert!((held.pose().facing.wrapping_sub(thing.pose.facing) as i16).abs() <= 512);
                let public = thing.fields.iter().filter(|(field, _)| ![GOLD, TARGET].contains(field));
                let public: BTreeMap<_, _> =
                    public.map(|(field, value)| (*field, value.as_slice())).collect();
                assert_eq!(
                    held.fields().collect::<BTreeMap<_, _>>(),
                    public,
                    "of {}, seen by {avatar} at {budget}",
                    held.id()
                );
            }
            for id in self.things.keys().filter(|&&id| self.distance(*avatar, id) <= self.scene.inner_radius)
            {
                assert!(replica.entity(*id).is_some(), "{avatar} lacks {id}");
            }
            for field in [HEALTH, GOLD] {
                let truth = self.things[avatar].fields.get(&field).map(|value| decode::<u32>(value).unwrap());
                assert_eq!(replica.own(field), truth);
            }
        }
    }
}
