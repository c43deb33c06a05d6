//! What the benchmark puts in place of sockets, accounts and the database.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use throng_net::shard::{ClientId, InstanceId, Order, Report};
use throng_net::wire::{Credentials, Login, Reason};
use throng_realm::store::internal::{
    Character, Claim, Claimed, LoadCapacity, OpenInstance, Renew, Save, Written,
};
use throng_realm::store::{self, Fence};
use throng_realm::{AccountId, CharacterId, Denial, Module, Routes, message};
use throng_realm_core::messages::{Authenticate, Authenticated, Characters, Identity};
use throng_realm_core::shell::Shards;
use throng_runtime::threads::lock;
use throng_schema::{Payload, Schema, decode, encode};
use throng_social::friends::Friends;
use throng_social::party::Party;
use throng_social::store::{LoadParties, LoadStanding, SaveMembers, Standing};

/// Those of a player who are in play, and all of them.
pub(crate) const FRIENDS: (usize, usize) = (5, 20);
pub(crate) const GUILD: (usize, usize) = (20, 50);

pub(crate) fn name(player: usize) -> String {
    format!("Player{player}")
}

/// What one player's client has seen.
#[derive(Clone, Default)]
pub(crate) struct Client {
    /// Of its gateway, while it is on a map.
    pub(crate) process: Option<usize>,
    pub(crate) world_lines: usize,
    pub(crate) friends_online: usize,
    pub(crate) party_online: usize,
}

/// A client has its player's number at every gateway.
pub(crate) struct Clients {
    schema: Arc<Schema>,
    /// By process.
    pub(crate) reports: BTreeMap<usize, Vec<Report>>,
    pub(crate) all: Vec<Client>,
    pub(crate) opens_friends: bool,
    pub(crate) whispers: usize,
    pub(crate) guild_lines: usize,
    pub(crate) kicked: usize,
}

impl Clients {
    pub(crate) fn new(schema: Arc<Schema>, players: usize) -> Self {
        let (reports, opens_friends, whispers, guild_lines, kicked) = Default::default();
        let all = vec![Client::default(); players];
        Self { schema, reports, all, opens_friends, whispers, guild_lines, kicked }
    }

    pub(crate) fn connect(&mut self, process: usize, player: usize, credentials: Credentials) {
        let (client, address) = (ClientId::from_bits(player as u64), ([127, 0, 0, 1], 1).into());
        let login = Report::Login { client, address, login: Login::new(credentials) };
        self.reports.entry(process).or_default().push(login);
    }

    pub(crate) fn close(&mut self, process: usize, player: usize, reason: Reason) {
        self.all[player].process = None;
        let client = ClientId::from_bits(player as u64);
        self.reports.entry(process).or_default().push(Report::Gone { client, reason });
    }

    /// Does nothing unless the player is on a map.
    pub(crate) fn command(&mut self, player: usize, name: &str, value: &impl Serialize) -> bool {
        let Some(process) = self.all[player].process else { return false };
        let (client, command) = (ClientId::from_bits(player as u64), self.schema.command(name));
        let request = Report::Request { client, command: command.expect(name), payload: encode(value) };
        self.reports.entry(process).or_default().push(request);
        true
    }

    fn hear(&mut self, player: usize, event: usize, payload: &Payload) {
        let client = &mut self.all[player];
        match &*self.schema.events[event].name {
            // Decoding each line for each player would take most of the run.
            "chat" if payload.starts_with(b"\x05world") => client.world_lines += 1,
            "chat" if payload.starts_with(b"\x05guild") => self.guild_lines += 1,
            "chat" if payload.starts_with(b"\x07whisper") => self.whispers += 1,
            "friends" => {
                let Friends { friends } = decode(payload).expect("a list of friends");
                client.friends_online = friends.iter().filter(|it| it.online).count();
            }
            "party" => {
                let Party { members, .. } = decode(payload).expect("a party");
                client.party_online = members.iter().filter(|it| it.online).count();
            }
            _ => {}
        }
    }
}

/// One process's shell. Its address is the number of that process.
pub(crate) struct Door(pub(crate) usize, pub(crate) Arc<Mutex<Clients>>);

impl Shards for Door {
    fn order(&mut self, order: Order) {
        let (mut clients, number) = (lock(&self.1), |client: ClientId| client.to_bits() as usize);
        match order {
            Order::Enter { client, .. } => {
                clients.all[number(client)].process = Some(self.0);
                if clients.opens_friends {
                    clients.command(number(client), "friends_open", &());
                }
            }
            Order::Redirect { client, to, ticket } => {
                clients.close(self.0, number(client), Reason::Redirected);
                let process = to.quic.parse().expect("a door's address");
                clients.connect(process, number(client), Credentials::Ticket(ticket));
            }
            Order::Kick { client, reason, .. } => {
                clients.kicked += 1;
                clients.close(self.0, number(client), reason);
            }
            Order::Tell { client, event, payload } => clients.hear(number(client), event.0.into(), &payload),
            _ => {}
        }
    }

    fn take_reports(&mut self) -> Vec<Report> {
        lock(&self.1).reports.remove(&self.0).unwrap_or_default()
    }

    fn close(&mut self) {}
}

/// Takes a player's number as its token.
pub(crate) struct Accounts;

impl Module for Accounts {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, Authenticate(login, _)| {
            let Credentials::Token(token) = login.credentials else { unreachable!("players have tokens") };
            let player: usize = token.parse().expect("a player's number");
            let character = Character { id: id(player), name: name(player), map: None, avatar: None };
            let identity = Identity { account: AccountId(player as i64), character };
            let characters = Characters { limit: 1, characters: Vec::new() };
            cx.answer(caller, Ok(Authenticated { identity, token: None, session: None, characters }));
        });
    }
}

fn id(player: usize) -> CharacterId {
    CharacterId(player as i64)
}

// The stock services keep these two requests to themselves.
#[derive(Serialize, Deserialize)]
struct LoadFriends(CharacterId);
message!("store.load_friends": LoadFriends => store::Result<Vec<(CharacterId, String, String)>>);

#[derive(Serialize, Deserialize)]
struct GuildListeners(CharacterId);
message!("store.guild_listeners": GuildListeners => store::Result<Result<Vec<CharacterId>, Denial>>);

/// Characters from the number of players on are never in play.
pub(crate) struct Store {
    pub(crate) players: usize,
    /// The last instance and epoch that any store has issued.
    pub(crate) serial: Arc<Mutex<i64>>,
}

impl Store {
    fn issue(&self) -> i64 {
        let mut serial = lock(&self.serial);
        *serial += 1;
        *serial
    }
}

impl Module for Store {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller, LoadCapacity { configured }| cx.answer(caller, Ok(configured)));
        routes.serve(|this, cx, caller, _: OpenInstance| {
            cx.answer(caller, Ok(InstanceId(this.issue() as u64)))
        });
        routes.serve(|_, cx, caller, _: Renew| cx.answer(caller, Ok(Vec::new())));
        routes.serve(|this, cx, caller, Claim { character, .. }| {
            let fence = Fence { character, epoch: this.issue() };
            cx.answer(caller, Ok(Claimed::Granted { fence, saved: None, holdings: Vec::new() }));
        });
        routes.serve(|_, cx, caller, _: Save| cx.answer(caller, Ok(Written::Done)));
        routes.serve(|_, cx, caller, _: LoadStanding| cx.answer(caller, Ok(Standing::default())));
        routes.serve(|_, cx, caller, LoadParties| cx.answer(caller, Ok((0, Vec::new()))));
        routes.serve(|_, cx, caller, _: SaveMembers| cx.answer(caller, Ok(())));
        routes.serve(|&mut Store { players, .. }, cx, caller, LoadFriends(character)| {
            let mut random = fastrand::Rng::with_seed(character.0 as u64);
            let friends = (0..FRIENDS.1).map(|nth| match nth < FRIENDS.0 {
                true => random.usize(..players),
                false => random.usize(players..4 * players),
            });
            cx.answer(caller, Ok(friends.map(|it| (id(it), name(it), "friend".into())).collect()));
        });
        // Neighbours in number enter the same channel, so a guild's members are far apart.
        routes.serve(|&mut Store { players, .. }, cx, caller, GuildListeners(character)| {
            let guilds = players / GUILD.0;
            let members = (0..GUILD.1).map(|nth| id(character.0 as usize % guilds + nth * guilds));
            cx.answer(caller, Ok(Ok(members.collect())));
        });
    }
}
