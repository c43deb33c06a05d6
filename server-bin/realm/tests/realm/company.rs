//! Several players in a [`World`], who talk and trade.

use std::collections::BTreeMap;

use serde::Serialize;
use throng_net::shard::{ClientId, Report};
use throng_net::wire::{Credentials, Reason};
use throng_realm_core::balancer::operations::Teleport;
use throng_realm_core::map::inspection::Grant;
use throng_realm_core::player::Denied;
use throng_runtime::threads::lock;
use throng_runtime::{Address, CharacterId, Message};
use throng_schema::{EventId, Payload, decode, encode};
use throng_social::relay::Line;
use throng_social::trade::{Closed, Table};
use throng_store::internal::ReadStatement;

use super::game::{PLAZA, game};
use super::world::World;

pub(super) struct Member {
    pub(super) name: String,
    pub(super) client: ClientId,
    pub(super) character: CharacterId,
    token: Credentials,
}

/// Its members are known by their numbers, which rise with their characters' ids.
pub(super) struct Company {
    pub(super) world: World,
    pub(super) members: Vec<Member>,
    schema: std::sync::Arc<throng_schema::Schema>,
}

impl Company {
    /// On the plaza, with so many to a channel.
    pub(super) fn new(count: usize, a_channel: usize) -> Self {
        Self::with(count, &[&format!("balancer.max_players_per_instance={a_channel}")])
    }

    pub(super) fn with(count: usize, settings: &[&str]) -> Self {
        Self::of(World::with(settings), count)
    }

    pub(super) fn of(mut world: World, count: usize) -> Self {
        let member = |_| {
            let client = world.enter(Credentials::Guest, PLAZA);
            world.run(0.1);
            let name = world.client(client).name.unwrap();
            let character = world.directory().avatar_named(&name).unwrap().character;
            Member { name, client, character, token: world.token(client) }
        };
        let members = (0..count).map(member).collect();
        Self { world, members, schema: throng_realm::schema(&game()).unwrap() }
    }

    pub(super) fn name(&self, who: usize) -> String {
        self.members[who].name.clone()
    }

    pub(super) fn map(&self, who: usize) -> Address {
        Address::map(self.world.seat(self.members[who].client).0)
    }

    pub(super) fn is_playing(&self, who: usize) -> bool {
        self.world.position(self.members[who].client).is_some()
    }

    /// Sends a realm command, and lets no time pass.
    pub(super) fn post(&mut self, who: usize, name: &str, value: &impl Serialize) {
        let (command, payload) = (self.schema.command(name).unwrap(), encode(value));
        self.schema.check_command(command, &payload).unwrap();
        let client = self.members[who].client;
        lock(&self.world.shell).reports.push(Report::Request { client, command, payload });
    }

    #[track_caller]
    pub(super) fn send(&mut self, who: usize, name: &str, value: &impl Serialize) {
        assert_eq!(self.attempt(who, name, value), None, "{name} was denied");
    }

    /// Gives why it was denied, if it was.
    pub(super) fn attempt(&mut self, who: usize, name: &str, value: &impl Serialize) -> Option<String> {
        self.post(who, name, value);
        self.world.run(0.1);
        self.take::<Denied>(who).pop().map(|denied| {
            assert_eq!(denied.command, name);
            denied.reason
        })
    }

    /// The events of this kind since the last time of asking.
    pub(super) fn take<E: Message>(&mut self, who: usize) -> Vec<E> {
        let (kind, mut shell) = (self.schema.event(E::NAME).unwrap(), lock(&self.world.shell));
        let events = &mut shell.clients.get_mut(&self.members[who].client).unwrap().events;
        events.extract_if(.., |event| event.0 == kind).map(|event| decode(&event.1).unwrap()).collect()
    }

    /// Each [`Table`] and each end of a trade, in order.
    pub(super) fn take_trade_events(&mut self, who: usize) -> Vec<Result<Table, Closed>> {
        let mut shell = lock(&self.world.shell);
        let events = shell.clients.get_mut(&self.members[who].client).unwrap().events.drain(..);
        let read = |(kind, payload): (EventId, Payload)| match &*self.schema.events[usize::from(kind.0)].name
        {
            Table::NAME => Some(Ok(decode(&payload).unwrap())),
            Closed::NAME => Some(Err(decode(&payload).unwrap())),
            _ => None,
        };
        events.filter_map(read).collect()
    }

    /// Who has got lines, and their texts.
    pub(super) fn heard(&mut self) -> Vec<(usize, String)> {
        let count = self.members.len();
        let lines = |who| self.take::<Line>(who).into_iter().map(move |line| (who, line.text));
        (0..count).flat_map(lines).collect()
    }

    /// A store starts again, as after a panic. A map instance is gone for good.
    pub(super) fn kill(&mut self, service: Address) {
        self.world.deaths.push(service);
        self.world.kill(service);
    }

    pub(super) fn drop_line(&mut self, who: usize) {
        lock(&self.world.shell).close(self.members[who].client, Reason::Timeout, "");
    }

    /// Logs in again, and does not wait.
    pub(super) fn dial(&mut self, who: usize) {
        self.members[who].client = self.world.connect(self.members[who].token.clone(), None);
    }

    /// Logs in again until it is playing.
    #[track_caller]
    pub(super) fn come_back(&mut self, who: usize) {
        for _ in 0..4 {
            if self.world.settle(self.members[who].client, 130.0).closed.is_none() {
                return self.world.run(0.1);
            }
            self.dial(who);
        }
        panic!("it cannot log in: {:?}", self.world.settle(self.members[who].client, 130.0).closed);
    }

    /// A point is on the first channel.
    #[track_caller]
    pub(super) fn teleport(&mut self, who: usize, map: &str, at: Option<[f32; 3]>) {
        let teleport = Teleport { name: self.name(who), map: map.into(), channel: at.and(Some(1)), at };
        self.world.call(Address::BALANCER, teleport).unwrap();
        self.world.run(0.5);
    }

    pub(super) fn grant(&mut self, who: usize, asset: &str, amount: i64) -> Result<i64, String> {
        let character = self.members[who].character;
        let grant = Grant { character, asset: asset.into(), amount, reason: "grant".into() };
        let granted = self.world.call(self.map(who), grant);
        self.world.run(0.1);
        granted
    }

    pub(super) fn stored(&mut self, who: usize) -> BTreeMap<String, i64> {
        let store = self.world.directory().all("store")[0];
        self.world
            .call(store, ReadStatement(self.members[who].character))
            .unwrap()
            .holdings
            .into_iter()
            .collect()
    }

    /// What the store holds for it, after checking that its avatar believes the same.
    #[track_caller]
    pub(super) fn holdings(&mut self, who: usize) -> BTreeMap<String, i64> {
        let client = self.members[who].client;
        self.world.command(client, "refresh", &());
        self.world.run(0.1);
        let (_, items, _): (u32, Vec<(String, u32)>, Vec<String>) = self.latest(who, "bags").unwrap();
        let items = items.into_iter().map(|(item, count)| (format!("item.{item}"), count.into()));
        let gold = self.world.gold(client).filter(|&gold| gold != 0).map(|gold| ("gold".to_owned(), gold));
        let believed: BTreeMap<_, _> = items.chain(gold).collect();
        assert_eq!(believed, self.stored(who), "the avatar of member {who} disagrees with the store");
        believed
    }

    /// The last event of this name that its avatar's rules emitted.
    pub(super) fn latest<T: serde::de::DeserializeOwned>(&self, who: usize, name: &str) -> Option<T> {
        let ((instance, avatar), kind) =
            (self.world.seat(self.members[who].client), self.schema.event(name)?);
        Some(decode(lock(&self.world.shell).mirrors[&instance].events.get(&(avatar, kind))?).unwrap())
    }

    #[track_caller]
    pub(super) fn open_trade(&mut self, one: usize, other: usize) {
        self.send(one, "trade_request", &self.name(other));
        self.send(other, "trade_request", &self.name(one));
    }

    #[track_caller]
    pub(super) fn table(&mut self, who: usize) -> Table {
        self.take(who).pop().expect("it was shown no trade")
    }

    /// Shows that nothing is still reserved: it can part with all that it has, and then be filled to the brim.
    #[track_caller]
    pub(super) fn assert_unreserved(&mut self, who: usize) {
        for (asset, balance) in self.holdings(who) {
            assert_eq!(self.grant(who, &asset, -balance), Ok(0));
        }
        let (slots, ..): (u32, Vec<(String, u32)>, Vec<String>) = self.latest(who, "bags").unwrap();
        for (asset, most) in [("gold", i64::MAX), (ANVIL, slots.into())] {
            assert_eq!(self.grant(who, asset, most), Ok(most));
        }
    }
}

/// It takes a slot each.
pub(super) const ANVIL: &str = "item.anvil";
/// Ten to a slot.
pub(super) const PEBBLE: &str = "item.pebble";

pub(super) fn goods<const N: usize>(goods: [(&str, i64); N]) -> BTreeMap<String, i64> {
    goods.into_iter().map(|(asset, amount)| (asset.to_owned(), amount)).collect()
}
