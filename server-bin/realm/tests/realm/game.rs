//! The stock game, with commands that earn and that fail, a closed map and a broken one.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use throng_schema::{Delivery, record};
use throng_sim::rules::{Damage, Purse};
use throng_sim::{Assets, Game, Key, Plugins, Registry};

pub(super) const PLAZA: Option<&str> = Some("plaza");
/// Takes an `i64`: the gold to add through the ledger.
pub(super) const EARN: &str = "earn";
/// Takes nothing, and faults the avatar.
pub(super) const FAIL: &str = "fail";
/// Takes nothing, and reports a mistake in the content.
pub(super) const WARN: &str = "warn";
/// Takes nothing, and kills the avatar.
pub(super) const PERISH: &str = "perish";

record! {
    #[derive(Serialize, Deserialize)]
    struct Perish {}
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Earn { gold: i64 }
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Fail {}
}

record! {
    #[derive(Serialize, Deserialize)]
    struct Warn {}
}

fn cheats(registry: &mut Registry) {
    registry.command::<Earn>(EARN, Delivery::Stream);
    registry.on_command::<Earn, &Purse>("earn_at_will", |turn, Earn { gold }, _| {
        turn.transact(vec![("gold".into(), gold)], "a test");
        Ok(())
    });
    registry.command::<Fail>(FAIL, Delivery::Stream);
    registry.on_command::<Fail, &Purse>("fail_at_will", |_, _, _| Err("on purpose".into()));
    registry.command::<Perish>(PERISH, Delivery::Stream);
    registry.on_command::<Perish, &Purse>("perish_at_will", |turn, _, _| {
        turn.send(turn.id(), &Damage::new(turn.id(), Key::new("fire"), u32::MAX));
        Ok(())
    });
    registry.command::<Warn>(WARN, Delivery::Stream);
    registry.on_command::<Warn, &Purse>("warn_at_will", |turn, _, _| {
        turn.warn("on purpose");
        Ok(())
    });
}

/// Goods to trade, and a map where everyone enters beside something that dies at one blow.
const LARDER: &str = r#"
item.anvil = { stack = 1 }
item.pebble = { stack = 10 }
map.larder = { extends = "plaza", entry_radius = 0.5 }
mob.ham = { extends = "dog", health = 1, passive = true, wander_radius = 0, gold = 8, experience = 30, loot = "ham" }
loot.ham = { items = [{ item = "pebble" }] }
spawn.ham = { map = "larder", mob = "ham", at = [1, 0, 0] }
"#;

pub(super) fn assets() -> Assets {
    let mut assets = Assets::from_files(throng_assets::files());
    assets.insert("maps/wall.obj", "v 0 0 0\nv 9 0 0\nv 0 9 0\nf 1 2 3\n");
    let maps = "[map.vault]\nextends = 'plaza'\nopen = false\n[map.ruin]\nmesh = 'maps/wall.obj'\n";
    assets.insert("content/more.toml", maps);
    assets.insert("content/larder.toml", LARDER);
    assets
}

pub(super) fn game() -> Game {
    static GAME: LazyLock<Game> =
        LazyLock::new(|| Game::load(Plugins::stock().with(cheats), assets()).unwrap());
    GAME.clone()
}
