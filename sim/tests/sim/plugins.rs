//! Choosing, replacing and ordering plugins.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_schema::{Delivery, EntityId, record};
use throng_sim::{
    Assets, Blueprint, Game, Join, Phase, Plugin, Plugins, Registry,
    rules::{Cast, Damage, DamageFormula, Health, Holdings, Points, Provocable, Stat, Threat, Trader},
    testing::TestMap,
};

/// It needs no kind of content but those of a fight.
const YARD: &str = "
    realm.default = { starting_map = 'yard', avatar = 'hero' }
    map.yard = { mesh = 'yard.obj', entry = [0, 0, 0] }
    school.steel = { armoured = true }
    faction = { people = {}, beasts = {} }
    spell.hit = { range = 9, cooldown = 1, damage = { school = 'steel', min = 40, max = 40 }, effects = [{ buff = 'sore' }] }
    spell.tap = { range = 9, damage = { school = 'steel', min = 1, max = 1 }, effects = [{ knock_back = 1 }] }
    buff.sore = { duration = 1, percent = { speed = -10 } }
    avatar.hero = { faction = 'people', health = 100, speed = 5, respawn = 1, spells = ['hit', 'tap'] }
    mob.ogre = { faction = 'beasts', health = 100, speed = 3, stats = { armour = 25 }, spells = ['tap'], gold = 5, experience = 1 }
";
const OGRE: &str = "spawn.ogre = { map = 'yard', mob = 'ogre', at = [0, 0, 3], respawn = 99 }";

fn load(plugins: Plugins, more: &str) -> Result<Game, String> {
    let floor = "v -20 0 -20\nv -20 0 20\nv 20 0 20\nv 20 0 -20\nf 1 2 3 4\n";
    let files = [("content/yard.toml", YARD), ("content/more.toml", more), ("yard.obj", floor)];
    let assets = Assets::from_files(files.map(|(path, text)| (path.to_owned(), text.to_owned())));
    Game::load(plugins, assets).map_err(|error| error.to_string())
}

/// With a hero and the ogre.
fn yard(plugins: Plugins) -> (TestMap, EntityId, EntityId) {
    let mut map = TestMap::new(&load(plugins, OGRE).unwrap(), "yard");
    let hero = map.join("Ada", [0.0; 3]);
    map.step();
    let is_ogre = |&id: &EntityId| map.sim().get::<Threat>(id).is_some();
    let ogre = map.sim().entities().into_iter().find(is_ogre).unwrap();
    (map, hero, ogre)
}

fn cast(map: &mut TestMap, caster: EntityId, spell: &str, target: EntityId) {
    map.command(caster, "cast", &Cast { spell: spell.into(), target: Some(target) });
    map.run(1.1);
}

#[test]
fn a_studio_replaces_threat_and_the_damage_formula_and_leaves_quests_out() {
    let plugins = Plugins::stock()
        .without("quests")
        .with(|registry| {
            registry.provide(DamageFormula(|damage, _, stats| {
                damage.points() - Points::whole((stats.thousandths(Stat::Armour) / 1000) as u32)
            }))
        })
        .replace("threat", |registry| {
            registry.on_message::<Damage, Provocable>("count_blows", |turn, _, damage, mut mob| {
                mob.provoke(turn, damage.attacker, Points::whole(1))
            });
        });
    for (plugins, left, threat, has_quests) in [(Plugins::stock(), 68, 40, true), (plugins, 85, 1, false)] {
        let (mut map, hero, ogre) = yard(plugins.clone());
        cast(&mut map, hero, "hit", ogre);
        assert_eq!(map.get::<Health>(ogre).current(), left);
        assert_eq!(Vec::from_iter(map.get::<Threat>(ogre).iter()), [(hero, Points::whole(threat))]);
        map.run_until(3.0, |map| map.get::<Health>(hero).current() < 100);
        assert_eq!(map.sim().game().schema().command("accept_quest").is_some(), has_quests);
        assert_eq!(load(plugins, "quest.errand.giver = 'ogre'").is_ok(), has_quests);
    }
}

#[test]
fn each_stock_plugin_is_missed_by_name_or_a_fight_goes_well_with_only_its_needs() {
    for name in Plugins::stock().names() {
        if let Err(error) = load(Plugins::stock().without(name), "") {
            assert!(error.contains(&format!("needs `{name}`, which the game lacks")), "{name}: {error}");
        }
        let (mut map, hero, ogre) = yard(Plugins::stock().only(&[name, "avatars", "spawning"]));
        (0..4).for_each(|_| cast(&mut map, hero, "hit", ogre));
        assert!(!map.get::<Health>(ogre).is_alive(), "{name}");
    }
    let fewest = Plugins::stock().only(&["avatars"]);
    assert!(fewest.names().all(|name| !["holdings", "quests", "spawning"].contains(&name)));
}

#[test]
fn a_plugin_that_is_not_there_is_named() {
    for (plugins, cause) in [
        (
            Plugins::stock().without("quest"),
            "there is no plugin `quest` to leave out; the game has: creatures, ",
        ),
        (Plugins::stock().replace("harm", |_| {}), "there is no plugin `harm` to replace"),
        (Plugins::stock().only(&["mounts"]), "there is no plugin `mounts` to keep"),
        (
            Plugins::stock().with_plugin(Plugin::new("mounts").before("ai")),
            "there is no plugin `ai` to run before",
        ),
        (
            Plugins::stock().with_plugin(Plugin::new("mounts").needs(&["taming"])),
            "the plugin `mounts` needs `taming`",
        ),
        (Plugins::stock().with_plugin(Plugin::new("loot")), "the plugin `loot` is added twice"),
    ] {
        let error = load(plugins, "").err().unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

/// The health that each watcher saw as a blow arrived.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Seen(Vec<(String, u32)>);

#[test]
fn a_studios_rules_run_in_their_phase_and_before_the_plugin_that_they_name() {
    let watcher = |name: &'static str, phase| {
        Plugin::new(name).in_phase(phase, move |registry: &mut Registry| {
            registry.on_message::<Damage, (&Health, &mut Seen)>(name, move |_, _, _, (health, mut seen)| {
                seen.0.push((name.into(), health.current()));
                Ok(())
            });
        })
    };
    let plugins = Plugins::stock()
        .with(|registry| _ = registry.component::<Seen>("seen"))
        .with_plugin(watcher("late", Phase::Act))
        .with_plugin(watcher("after", Phase::Receive))
        .with_plugin(watcher("before", Phase::Receive).before("damage"))
        .with_plugin(watcher("first", Phase::First));
    let mut map = TestMap::new(&load(plugins, "").unwrap(), "yard");
    let post = map.spawn(Blueprint::at(Default::default()).with(Health::new(9)).with(Seen::default()));
    map.send(post, &Damage::new(post, throng_sim::Key::new("steel"), 2));
    map.step();
    let seen = Vec::from_iter(map.get::<Seen>(post).0.iter().map(|(name, health)| (name.as_str(), *health)));
    assert_eq!(seen, [("first", 9), ("before", 9), ("after", 7), ("late", 7)]);
}

record! {
    #[derive(Deserialize)]
    struct Donate { gold: i64 }
}

#[test]
fn a_studios_rule_spends_through_the_stock_holdings_and_never_twice() {
    let shrine = |registry: &mut Registry| {
        registry.command::<Donate>("donate", Delivery::Stream);
        registry.on_command::<Donate, Trader>("donate", |turn, Donate { gold }, mut trader| {
            _ = trader.transact(turn, vec![("gold".into(), -gold.max(0))], "the shrine");
            Ok(())
        });
    };
    let mut map = TestMap::new(&load(Plugins::stock().with(shrine), "").unwrap(), "yard");
    let mut join = Join::new(1, "Ada");
    join.holdings = vec![("gold".into(), 50)];
    let hero = map.join_with(join);
    (0..3).for_each(|_| map.command(hero, "donate", &20i64));
    map.run(0.1);
    assert_eq!(Vec::from_iter(map.get::<Holdings>(hero).iter()), [("gold", 10)]);
    assert_eq!((map.balance(hero, "gold"), map.events::<(String, String, String)>("refused").len()), (10, 0));
}

#[test]
fn the_guide_lists_every_stock_plugin() {
    let guide = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/plugins.md")).unwrap();
    for name in Plugins::stock().names() {
        assert!(guide.contains(&format!("`{name}`")), "{name}");
    }
}
