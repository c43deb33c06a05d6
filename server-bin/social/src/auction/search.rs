//! Searching the listings.
//!
//! Names, categories and levels belong to the content, so the gateway turns them into a list of kinds of item. The
//! store then reads one index from a place in it, at a cost that does not grow with the number of listings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use throng_kernel::Game;
use throng_realm_core::store::{self, Db, Request, Tables, ask};
use throng_realm_core::{
    Asked, CharacterId, Module, Paces, Recipient, Routes, ServiceRegistry, deny, message,
};
use throng_rules::ItemDef;
use throng_schema::Schema;

use super::listings::{Row, select};
use super::{Auctions, Search};
use crate::denial;
use crate::limits::{ERRANDS, PAGE, PROBED_KINDS, SEARCHED_KINDS};

struct Entry {
    kind: String,
    /// In small letters.
    name: String,
    category: String,
    level: u32,
}

/// A game's items, by kind.
fn catalogue(game: &Game) -> Vec<Entry> {
    let content = game.content();
    let mut all = Vec::from_iter(content.all::<ItemDef>().map(|(key, def)| {
        let kind = content.name(key).unwrap_or_default().to_owned();
        let name = def.name().map_or_else(|| kind.replace('_', " "), str::to_owned).to_lowercase();
        Entry { kind, name, category: def.category().into(), level: def.level().into() }
    }));
    all.sort_unstable_by(|one, other| one.kind.cmp(&other.kind));
    all
}

#[derive(Serialize, Deserialize)]
pub struct FindListings {
    pub by: CharacterId,
    /// In order. The last of more than `SEARCHED_KINDS` only says where the next page begins.
    pub kinds: Vec<String>,
    /// The price and the id after which the first kind goes on.
    pub after: (i64, i64),
    pub max_price: i64,
}
message!("store.find_listings": FindListings => store::Result<Auctions>);

impl FindListings {
    fn new(by: CharacterId, catalogue: &[Entry], search: &Search) -> Self {
        let mut cursor = search.after.splitn(3, ' ');
        let [price, id] = [(); 2].map(|()| cursor.next().and_then(|it| it.parse().ok()).unwrap_or(0));
        let (first, text) = (cursor.next().unwrap_or_default(), search.text.trim().to_lowercase());
        let levels = search.min_level..=if search.max_level == 0 { u32::MAX } else { search.max_level };
        let matches = |it: &&Entry| {
            (search.category.is_empty() || it.category == search.category)
                && levels.contains(&it.level)
                && it.name.contains(&text)
        };
        let rest = catalogue[catalogue.partition_point(|it| *it.kind < *first)..].iter();
        let kinds = Vec::from_iter(rest.filter(matches).take(SEARCHED_KINDS + 1).map(|it| it.kind.clone()));
        let after = if kinds.first().is_some_and(|kind| kind == first) { (price, id) } else { (0, 0) };
        Self { by, kinds, after, max_price: if search.max_price > 0 { search.max_price } else { i64::MAX } }
    }
}

impl Request for FindListings {
    type Outcome = Auctions;

    fn run(&self, db: &mut Db) -> store::Result<Auctions> {
        let (now, mut listings, mut index) = (db.now.millis(), Vec::new(), 0);
        for _ in 0..PROBED_KINDS {
            let Some(kind) = self.kinds.get(index).filter(|_| index < SEARCHED_KINDS) else { break };
            let ((price, id), room) = (if index == 0 { self.after } else { (0, 0) }, PAGE - listings.len());
            let rows = Row::all(
                db,
                select!(
                    "WHERE kind = $1 AND (unit_price, id) > ($2, $3) AND unit_price <= $4 AND expires_at + 0 > $5
                     ORDER BY unit_price, id LIMIT $6"
                ),
                &[kind, &price, &id, &self.max_price, &now, &(room as i64)],
            )?;
            let full = rows
                .last()
                .filter(|_| rows.len() == room)
                .map(|it| format!("{} {} {kind}", it.unit_price(), it.id));
            listings.extend(rows.into_iter().map(|row| row.shown(now)));
            if let Some(next) = full {
                return Ok(Auctions { listings, next });
            }
            // Most kinds have no listing, so it leaps to the next that has.
            let listed: Option<String> = db.one("SELECT min(kind) FROM listings WHERE kind > $1", &[kind])?;
            let Some(listed) = listed else { return Ok(Auctions { listings, next: String::new() }) };
            index = self.kinds.partition_point(|kind| *kind < listed).min(SEARCHED_KINDS);
        }
        Ok(Auctions {
            listings,
            next: self.kinds.get(index).map(|kind| format!("0 0 {kind}")).unwrap_or_default(),
        })
    }

    fn character(&self) -> Option<CharacterId> {
        Some(self.by)
    }
}

struct Searching {
    game: Arc<dyn Fn() -> Game + Send + Sync>,
    /// Each loading of a game has a schema of its own, by which a reload is noticed.
    catalogue: Option<(Arc<Schema>, Vec<Entry>)>,
    paces: Paces<CharacterId>,
}

impl Module for Searching {
    fn routes(routes: &mut Routes<Self>) {
        routes.on(|this, cx, _, Asked { player, command }: Asked<Search>| {
            if !this.paces.take(cx.now, player.character) {
                return deny::<Search, _>(cx, player.session, denial::TOO_FAST);
            }
            let game = (this.game)();
            this.catalogue.take_if(|known| !Arc::ptr_eq(&known.0, game.schema()));
            let (_, catalogue) =
                this.catalogue.get_or_insert_with(|| (game.schema().clone(), catalogue(&game)));
            ask(
                cx,
                FindListings::new(player.character, catalogue, &command),
                move |_, cx, found| match found {
                    Ok(found) => player.tell(cx, &found),
                    Err(_) => deny::<Search, _>(cx, player.session, denial::NO_STORE),
                },
            );
        });
    }
}

pub(super) fn register(registry: &mut ServiceRegistry, tables: Tables) -> Tables {
    registry.attach("gateway", |setup| {
        let game = Arc::new(setup.current_game());
        Ok(move || Searching { game: game.clone(), catalogue: None, paces: Paces::new(ERRANDS) })
    });
    registry.command::<Search>(Recipient::Gateway);
    tables.request::<FindListings>()
}
