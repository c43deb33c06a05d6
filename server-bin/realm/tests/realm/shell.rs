//! Stands in for the shards: keeps what each client was told, and the state that the frames describe.

use std::collections::BTreeMap;

use throng_net::shard::{ClientId, InstanceId, Order, Report};
use throng_net::wire::{Endpoint, Login, Reason};
use throng_realm_core::shell::Shards;
use throng_schema::{Change, EntityId, EventId, FieldId, Frames, Payload, Tick};

#[derive(Clone, Debug, Default)]
pub(super) struct Client {
    pub(super) name: Option<String>,
    pub(super) token: Option<String>,
    pub(super) seat: Option<(InstanceId, EntityId)>,
    /// The realm's events that it was sent.
    pub(super) events: Vec<(EventId, Payload)>,
    pub(super) held: bool,
    pub(super) redirect: Option<(Endpoint, String)>,
    pub(super) closed: Option<(Reason, String)>,
}

#[derive(Default)]
pub(super) struct Entity {
    pub(super) position: glam::Vec3,
    pub(super) fields: BTreeMap<FieldId, Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Mirror {
    pub(super) map: String,
    /// `None` after a gap.
    pub(super) tick: Option<Tick>,
    pub(super) entities: BTreeMap<EntityId, Entity>,
    /// The latest of each kind that each entity has emitted.
    pub(super) events: BTreeMap<(EntityId, EventId), Payload>,
}

impl Mirror {
    fn apply(&mut self, frames: &Frames) {
        self.tick = Some(frames.tick());
        self.events.extend(frames.events().iter().map(|it| ((it.subject, it.kind), it.payload.clone())));
        for entry in frames.entries().filter(|entry| entry.change != Change::Left) {
            let entity = self.entities.entry(entry.id).or_default();
            entity.position = entry.pose.position;
            for (field, value) in entry.fields {
                entity.fields.remove(&field);
                entity.fields.extend(value.map(|value| (field, value.to_vec())));
            }
            if entry.change == Change::Removed {
                self.entities.remove(&entry.id);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Shell {
    pub(super) clients: BTreeMap<ClientId, Client>,
    pub(super) mirrors: BTreeMap<InstanceId, Mirror>,
    pub(super) reports: Vec<Report>,
    pub(super) keyframes: usize,
    pub(super) sheddings: usize,
    /// The players that would take all of its time, if it is to report a load.
    pub(super) saturation: Option<usize>,
    /// Those who were on maps at the last report. Their cost shows in the next.
    seated: usize,
}

impl Shell {
    pub(super) fn connect(&mut self, login: Login) -> ClientId {
        self.connect_from(login, ([127, 0, 0, 1], 1).into())
    }

    pub(super) fn connect_from(&mut self, login: Login, address: std::net::SocketAddr) -> ClientId {
        let client = ClientId::from_bits(self.clients.len() as u64);
        self.clients.insert(client, Client::default());
        self.reports.push(Report::Login { client, address, login });
        client
    }

    fn connected(&mut self, client: ClientId) -> Option<&mut Client> {
        self.clients.get_mut(&client).filter(|client| client.closed.is_none())
    }

    pub(super) fn close(&mut self, client: ClientId, reason: Reason, detail: &str) {
        if let Some(state) = self.connected(client) {
            (state.seat, state.closed) = (None, Some((reason, detail.into())));
            self.reports.push(Report::Gone { client, reason });
        }
    }

    pub(super) fn avatar(&self, client: ClientId) -> Option<&Entity> {
        let (instance, avatar) = self.clients[&client].seat?;
        self.mirrors.get(&instance)?.entities.get(&avatar)
    }
}

impl Shards for Shell {
    fn order(&mut self, order: Order) {
        let shell = self;
        match order {
            Order::Open { instance, scene, keyframe } => {
                let mut mirror = Mirror { map: scene.map, ..Mirror::default() };
                mirror.apply(&keyframe);
                shell.mirrors.insert(instance, mirror);
                shell.keyframes += 1;
            }
            Order::Frames { instance, frames } => {
                let mirror = shell.mirrors.get_mut(&instance).expect("frames came before a keyframe");
                match mirror.tick.take() {
                    Some(tick) if tick + 1 == frames.tick() => mirror.apply(&frames),
                    Some(_) => shell.reports.push(Report::Stale { instance }),
                    None => {}
                }
            }
            Order::ShedDetail { .. } => shell.sheddings += 1,
            Order::Close { instance } => _ = shell.mirrors.remove(&instance),
            Order::Accept { client, name, token } => {
                if let Some(client) = shell.connected(client) {
                    (client.name, client.token) = (Some(name), token);
                }
            }
            Order::Enter { client, instance, avatar } => {
                assert!(shell.mirrors.contains_key(&instance), "a client entered before a keyframe");
                if let Some(client) = shell.connected(client) {
                    client.seat = Some((instance, avatar));
                }
            }
            Order::Tell { client, event, payload } => {
                shell.connected(client).into_iter().for_each(|it| it.events.push((event, payload.clone())));
            }
            Order::TellAll { event, payload } => {
                let accepted =
                    shell.clients.values_mut().filter(|it| it.name.is_some() && it.closed.is_none());
                accepted.for_each(|client| client.events.push((event, payload.clone())));
            }
            Order::Hold { client } => shell.connected(client).into_iter().for_each(|it| it.held = true),
            Order::Redirect { client, to, ticket } => {
                shell
                    .connected(client)
                    .into_iter()
                    .for_each(|it| it.redirect = Some((to.clone(), ticket.clone())));
                shell.close(client, Reason::Redirected, "");
            }
            Order::Kick { client, reason, detail } => shell.close(client, reason, &detail),
            other => panic!("an unknown order: {other:?}"),
        }
    }

    fn loads(&mut self) -> Vec<usize> {
        let shell = self;
        let seated = shell.clients.values().filter(|client| client.seat.is_some()).count();
        let seated = std::mem::replace(&mut shell.seated, seated);
        shell.saturation.map(|saturation| (100 * seated / saturation).min(100)).into_iter().collect()
    }

    fn take_reports(&mut self) -> Vec<Report> {
        std::mem::take(&mut self.reports)
    }

    fn close(&mut self) {
        let shell = self;
        for client in shell.clients.keys().copied().collect::<Vec<_>>() {
            shell.close(client, Reason::Shutdown, "");
        }
    }
}
