//! A studio's plugin, in rules and services, that does each thing which the public API offers.

use std::sync::LazyLock;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_realm::store::{self, Applied, Db, Operation, Request, Tables, ask};
use throng_realm::{Address, Caller, CharacterId, Module, Reported, Routes, Services, message};
use throng_schema::{Audience, Delivery, record};
use throng_sim::{Assets, Game, Plugins, Registry};

pub(super) const STORE: Address = Address::any("store");

#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Notes {
    heard: Vec<u32>,
    read: String,
}

/// The avatar notes the number. Zero faults it.
#[derive(Serialize, Deserialize)]
struct Number(u32);
message!("number": Number);

/// It is registered, and no rule takes it.
#[derive(Serialize, Deserialize)]
struct Riddle;
message!("riddle": Riddle);

record! {
    #[derive(Serialize, Deserialize)]
    struct Ring {}
}
message!("ring": Ring);

record! {
    #[derive(Serialize, Deserialize)]
    struct Carving { text: String }
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Read {}
}

pub(super) fn rules(registry: &mut Registry) {
    registry
        .component::<Notes>("notes")
        .field("heard", Audience::Everyone, |notes| notes.heard.clone())
        .field("read", Audience::Everyone, |notes| notes.read.clone())
        .saved(|notes| notes.heard.clone(), |notes, heard| notes.heard = heard);
    registry.on_join(|_, avatar| Ok(avatar.with(Notes::default())));
    registry.message::<Number>("number");
    registry.message::<Riddle>("riddle");
    registry.on_message::<Number, &mut Notes>("plugin_note", |_, _, Number(number), mut notes| {
        notes.heard.push(number);
        if number == 0 { Err("on purpose".into()) } else { Ok(()) }
    });

    registry.command::<Ring>("ring", Delivery::Stream);
    registry.message::<Ring>("ring");
    registry.on_command::<Ring, ()>("plugin_report", |turn, ring, ()| {
        turn.report(&ring);
        Ok(())
    });

    registry.command::<Carving>("carve", Delivery::Stream);
    registry.command::<Read>("read", Delivery::Stream);
    registry.message::<Carving>("carving");
    registry.on_command::<Carving, ()>("plugin_carve", |turn, carving, ()| {
        turn.store_object("stone", &carving);
        Ok(())
    });
    registry.on_command::<Read, ()>("plugin_look", |turn, _, ()| {
        turn.load_object("stone", &Carving { text: "nothing".into() });
        Ok(())
    });
    registry.on_message::<Carving, &mut Notes>("plugin_read", |_, _, carving, mut notes| {
        notes.read = carving.text;
        Ok(())
    });
}

pub(super) fn game() -> Game {
    static GAME: LazyLock<Game> = LazyLock::new(|| {
        Game::load(Plugins::stock().with(rules), Assets::from_files(throng_assets::files())).unwrap()
    });
    GAME.clone()
}

#[derive(Serialize, Deserialize)]
pub(super) struct Apply(pub(super) Operation);
message!("plugin.apply": Apply => store::Result<Applied>);

impl Request for Apply {
    type Outcome = Applied;

    fn run(&self, db: &mut Db) -> store::Result<Applied> {
        db.apply(&self.0)
    }
}

/// Sends a character each number once, and for `None` a message that no rule knows.
#[derive(Serialize, Deserialize)]
pub(super) struct Post(pub(super) CharacterId, pub(super) Option<u32>);
message!("plugin.post": Post => store::Result<bool>);

impl Request for Post {
    type Outcome = bool;

    fn run(&self, db: &mut Db) -> store::Result<bool> {
        match (db.apply(&Operation::new(format!("post:{:?}:{:?}", self.0, self.1), "post"))?, self.1) {
            (Applied::Now(_), Some(number)) => db.send(self.0, &Number(number)),
            (Applied::Now(_), None) => db.send(self.0, &Riddle),
            _ => Ok(true),
        }
    }
}

/// Answers the rings that have been counted, and the messages that wait for anyone.
#[derive(Serialize, Deserialize)]
pub(super) struct Count;
message!("plugin.count": Count => store::Result<[i64; 2]>);

impl Request for Count {
    type Outcome = [i64; 2];

    fn run(&self, db: &mut Db) -> store::Result<[i64; 2]> {
        Ok([db.balance("bell", "rings")?, db.one("SELECT count(*) FROM inbox", &[])?])
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Blunder;
message!("plugin.blunder": Blunder => store::Result<u64>);

impl Request for Blunder {
    type Outcome = u64;

    fn run(&self, db: &mut Db) -> store::Result<u64> {
        db.execute("UPDATE items SET kind = $1 WHERE id = $2", &[&"sword"])
    }
}

struct Bell;

impl Module for Bell {
    fn routes(routes: &mut Routes<Self>) {
        routes.serve(|_, cx, caller: Caller<Reported<Ring>>, Reported { origin, .. }| {
            assert!(origin.character.is_some());
            ask(cx, Apply(Operation::new(origin.key(), "ring").add("bell", "rings", 1)), |_, cx, applied| {
                if applied.is_ok() {
                    cx.answer(caller, ());
                }
            });
        });
    }
}

/// The stock ones, and the plugin's if the game has its rules.
pub(super) fn services(game: &Game) -> Services {
    Services::stock().with(|registry| {
        registry.tables(
            Tables::new("plugin")
                .request::<Apply>()
                .request::<Post>()
                .request::<Count>()
                .request::<Blunder>(),
        );
        if game.has_message("ring") {
            registry.attach("account", |_| Ok(|| Bell));
            registry.report::<Ring>(Address::any("account"));
        }
    })
}
