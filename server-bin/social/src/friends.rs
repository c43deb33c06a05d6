//! Friends. Each keeps a row for the other, and only with both does either see who is online.
//!
//! A gateway watches its clients' friends in the directory, so a login sends no message to anyone's friends.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use throng_realm_core::store::{self, Db, Request, Tables, ask};
use throng_realm_core::{
    Asked, CharacterId, ClientId, Context, Erased, Module, Paces, Presence, PresenceChange, Recipient,
    Routes, ServiceRegistry, Session, Time, Watch, deny, message, tell,
};

use crate::denial;
use crate::errand::{self, Befriended, Books, Done, Errand, errands, register_errands};
use crate::limits::{ERRANDS, FRIENDS, PRESENCE_LAP};
use crate::relay::words;

/// A lap is cut into so many parts, so that a full gateway never stalls for it.
const PARTS: u32 = 10;

words! {
    "friends_open": Open {}
    "friend_add": Add { name: String }
    "friend_remove": Remove { name: String }

    "friends": Friends { friends: Vec<Friend> }
}

throng_schema::record! {
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Friend { pub name: String, pub state: String, pub online: bool, pub map: String }
}

errands!("store.befriend": Befriending = Add | Remove);

pub(crate) fn register(registry: &mut ServiceRegistry) {
    let tables = Tables::new("friends")
        .migration(
            "CREATE TABLE friends (
                 character BIGINT NOT NULL REFERENCES characters (id),
                 other BIGINT NOT NULL REFERENCES characters (id),
                 PRIMARY KEY (character, other)
             );
             CREATE INDEX friends_by_other ON friends (other);",
        )
        .on_character_deleted(|db, it| {
            db.execute("DELETE FROM friends WHERE character = $1 OR other = $1", &[&it]).map(drop)
        })
        .request::<LoadFriends>();
    let tables = register_errands::<Befriending>(registry, tables);
    registry.tables(tables);
    registry.attach("gateway", |_| Ok(Watcher::new));
    registry.hears_erasures("gateway");
    registry.command::<Open>(Recipient::Gateway);
    registry.event::<Friends>();
}

impl Errand for Add {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let other = books.other(me, &self.name)?;
        let others = "SELECT count(*) FROM friends WHERE character = $1 AND other <> $2";
        if books.db.one::<i64>(others, &[&me, &other])? >= FRIENDS {
            return Err(denial::TOO_MANY_FRIENDS.into());
        }
        books.db.execute(
            "INSERT INTO friends VALUES ($1, $2) ON CONFLICT (character, other) DO NOTHING",
            &[&me, &other],
        )?;
        books.outdate(errand::FRIENDS, [me, other]);
        Ok(())
    }
}

impl Errand for Remove {
    fn run(&self, books: &mut Books<'_, '_>, me: CharacterId) -> Done {
        let other = books.other(me, &self.name)?;
        let both = "DELETE FROM friends WHERE character = $1 AND other = $2 OR character = $2 AND other = $1";
        books.db.execute(both, &[&me, &other])?;
        books.outdate(errand::FRIENDS, [me, other]);
        Ok(())
    }
}

/// Each with its name and its state.
type Rows = Vec<(CharacterId, String, String)>;

#[derive(Serialize, Deserialize)]
struct LoadFriends(CharacterId);
message!("store.load_friends": LoadFriends => store::Result<Rows>);

impl Request for LoadFriends {
    type Outcome = Rows;

    fn run(&self, db: &mut Db) -> store::Result<Rows> {
        let mut rows: Rows = db.all(
            "SELECT id, name, CASE WHEN EXISTS (SELECT 1 FROM friends AS theirs WHERE theirs.character = id AND theirs.other = $1)
                                   THEN 'friend' ELSE 'asked' END
             FROM friends JOIN characters ON id = other WHERE character = $1",
            &[&self.0],
        )?;
        let room = (FRIENDS - rows.len() as i64).max(0);
        rows.extend(db.all(
            "SELECT id, name, 'asks' FROM friends JOIN characters ON id = character WHERE other = $1
               AND NOT EXISTS (SELECT 1 FROM friends AS mine WHERE mine.character = $1 AND mine.other = id)
               AND NOT EXISTS (SELECT 1 FROM ignores WHERE ignores.character = $1 AND ignores.other = id)
             LIMIT $2",
            &[&self.0, &room],
        )?);
        rows.sort_by(|one, other| one.1.cmp(&other.1));
        Ok(rows)
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.0)
    }
}

struct Watched {
    character: CharacterId,
    rows: Option<Rows>,
    watch: Option<Watch>,
    shown: Option<Friends>,
    /// Counts readings, so that a late answer cannot undo a newer one.
    readings: u32,
}

/// A module of each gateway, for the clients that have opened their lists.
struct Watcher {
    clients: BTreeMap<ClientId, Watched>,
    paces: Paces<CharacterId>,
    part: u32,
    due: Time,
}

impl Module for Watcher {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Asked { player, .. }: Asked<Open>| {
            if !this.paces.take(cx.now, player.character) {
                return deny::<Open, _>(cx, player.session, denial::TOO_FAST);
            }
            let fresh =
                Watched { character: player.character, rows: None, watch: None, shown: None, readings: 0 };
            let watched = this.clients.entry(player.session.client).or_insert(fresh);
            (watched.rows, watched.shown) = (None, None);
            this.load(cx, player.session.client);
        });
        routes.on(|this, cx, _, Befriended(client)| this.load(cx, client));
        routes.on_event(|this, cx, erased: &Erased| {
            let lists = |it: &Watched| it.rows.iter().flatten().any(|row| erased.characters.contains(&row.0));
            let clients = Vec::from_iter(this.clients.iter().filter(|it| lists(it.1)).map(|it| *it.0));
            clients.into_iter().for_each(|client| this.load(cx, client));
        });
        routes.on_event(|this, _, Presence { player, step }| {
            if matches!(step, PresenceChange::Left | PresenceChange::Redirected) {
                this.clients.remove(&player.session.client);
            }
        });
    }

    fn frame(&mut self, cx: &mut Context<Self>) -> Option<Time> {
        if cx.now >= self.due && !self.clients.is_empty() {
            (self.due, self.part) = (cx.now + PRESENCE_LAP / PARTS, (self.part + 1) % PARTS);
            let part = self.clients.iter_mut().skip(self.part as usize).step_by(PARTS as usize);
            part.for_each(|(&client, watched)| watched.show(cx, client));
        }
        Some(self.due).filter(|_| !self.clients.is_empty())
    }
}

impl Watcher {
    fn new() -> Self {
        Self { clients: BTreeMap::new(), paces: Paces::new(ERRANDS), part: 0, due: Time::default() }
    }

    fn load(&mut self, cx: &mut Context<Self>, client: ClientId) {
        let Some(watched) = self.clients.get_mut(&client) else { return };
        watched.readings += 1;
        let reading = watched.readings;
        ask(cx, LoadFriends(watched.character), move |this, cx, rows| {
            let Some(watched) = this.clients.get_mut(&client).filter(|it| it.readings == reading) else {
                return;
            };
            let Ok(rows) = rows else {
                return cx.after(5 * PRESENCE_LAP, move |this, cx| this.load(cx, client));
            };
            let friends = Vec::from_iter(rows.iter().filter(|it| it.2 == "friend").map(|it| it.0));
            watched.watch = Some(cx.watch(friends, move |this, cx| {
                if let Some(watched) = this.clients.get_mut(&client).filter(|it| it.readings == reading) {
                    watched.rows = Some(rows);
                    watched.show(cx, client);
                }
            }));
        });
    }
}

impl Watched {
    fn show(&mut self, cx: &mut Context<Watcher>, client: ClientId) {
        let Some(rows) = &self.rows else { return };
        let friend = |(character, name, state): &(CharacterId, String, String)| {
            let at = cx.whereabouts(*character).filter(|at| state == "friend" && at.session.is_some());
            let (name, state) = (name.clone(), state.clone());
            Friend { name, state, online: at.is_some(), map: at.map(|at| at.map).unwrap_or_default() }
        };
        let friends = Friends { friends: rows.iter().map(friend).collect() };
        if self.shown.as_ref() != Some(&friends) {
            tell(cx, Session { gateway: cx.address(), client }, &friends);
            self.shown = Some(friends);
        }
    }
}
