//! A mob gives up only when it cannot go on, and its next fight is then the same as its first.

use throng_schema::EntityId;
use throng_sim::{Plugins, Summon};

use crate::host::{Damaged, Host, assets, duellists, hurts, quick};

/// No path leads from the first to the second.
const FOOT: [f32; 3] = [-25.0, 0.0, 20.0];
const CLIFF: [f32; 3] = [-33.0, 2.0, 20.0];

const SCRIPT: &str = r#"
    fn on_think() {
        if this.recall("phase") == 0 && this.seconds >= 1 {
            this.remember("phase", 1);
            this.buff_self("rage");
            this.cast("call");
        }
    }
"#;

fn summons(mob: &str, count: u32) -> String {
    format!("cooldown = 1000\neffects = [{{ summon = {{ mob = '{mob}', count = {count} }} }}]")
}

fn lair(at: [f32; 3], ogre: &str) -> (Host, EntityId) {
    let content = [
        format!("[spawn.one]\nmap = 'test'\nmob = 'ogre'\nat = {at:?}\n[mob.ogre]\nextends = 'mite'\n{ogre}\n"),
        "[mob.mite]\nfaction = 'rivals'\nhealth = 1000\nspeed = 5\nspells = ['thump']\nleash_radius = 200\n".into(),
        "[mob.imp]\nextends = 'mite'\nspells = ['breed', 'thump']\n[mob.totem]\nextends = 'mite'\npassive = true\n".into(),
        "[buff.rage]\nduration = 600\npercent.damage_done = 35\n[buff.mired]\nduration = 9\npercent.speed = -100\n".into(),
        format!("[spell.thump]\nrange = 2\n{}\n", hurts(3)),
        quick("spit", &format!("cooldown = 8\ncost = 10\n{}", hurts(7))),
        quick("call", &summons("imp", 2)),
        quick("breed", &summons("mite", 1)),
        quick("rally", &format!("target = 'self'\n{}", summons("mite", 1))),
        quick("plant", &summons("totem", 1)),
        quick("tap", &hurts(1)),
        quick("hit", &hurts(100)),
        quick("slay", &hurts(100_000)),
        quick("mire", "effects = [{ buff = 'mired' }]"),
        quick("shove", "effects = [{ knock_back = 12 }]"),
        duellists("'tap', 'hit', 'slay', 'mire', 'shove'", ""),
    ];
    let mut assets = assets(&content.concat());
    assets.insert("scripts/ogre.rhai", SCRIPT);
    let game = throng_sim::Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}"));
    let mut host = Host::on(game, "test", 1);
    host.run(3);
    let ogre = host.of_kind("mob.ogre")[0];
    (host, ogre)
}

fn summoned(host: &Host) -> [usize; 3] {
    ["mob.imp", "mob.mite", "mob.totem"].map(|kind| host.of_kind(kind).len())
}

fn was_hit_by(host: &Host, victim: EntityId, attacker: EntityId) -> bool {
    let damaged = host.game.schema().event("damaged").unwrap();
    host.events.iter().any(|it| (it.kind, it.subject, it.other) == (damaged, victim, Some(attacker)))
}

#[test]
fn summons_and_their_summons_go_when_their_summoner_resets() {
    let (mut host, ogre) = lair([0.0; 3], "leash_radius = 8\nspells = ['call', 'plant', 'rally', 'thump']");
    let hero = host.join_as("hero", [1.5, 0.0, 0.0]);
    host.zap(hero, "hit", ogre);
    host.run(100);
    assert_eq!(summoned(&host), [2, 3, 1]);
    assert!(host.of_kind("mob.mite").into_iter().all(|mite| was_hit_by(&host, hero, mite)));
    // The line from the ogre to this one's summon must hold without it.
    host.zap(hero, "slay", host.of_kind("mob.imp")[0]);
    host.tell(hero, &Summon { to: [20.0, 0.0, 0.0].into() });
    host.until(100, |host| host.position(ogre).length() > 8.0);
    host.run(12);
    assert_eq!(summoned(&host), [1, 0, 0], "only the corpse is left");
    assert_eq!(host.faults(), []);
}

#[test]
fn summons_fight_on_when_their_first_target_or_their_summoner_dies() {
    let (mut host, ogre) = lair([0.0; 3], "spells = ['call', 'thump']");
    let [first, second] = [1.5, -1.5].map(|x| host.join_as("hero", [x, 0.0, 0.0]));
    host.zap(first, "hit", ogre);
    host.zap(second, "tap", ogre);
    host.run(30);
    host.leave(first);
    host.run(30);
    host.zap(second, "slay", ogre);
    host.events.clear();
    host.run(100);
    assert_eq!(summoned(&host), [2, 2, 0]);
    assert!(host.of_kind("mob.imp").into_iter().all(|imp| was_hit_by(&host, second, imp)));
    host.leave(second);
    host.run(10);
    assert_eq!(summoned(&host), [0; 3]);
}

#[test]
fn the_fight_after_a_reset_is_the_same_as_the_first() {
    let (mut host, ogre) =
        lair([0.0; 3], "spells = ['spit', 'thump']\nmana = 15\nscript = 'ogre'\nresistances.fire = 30");
    let fights = [(); 3].map(|()| {
        let hero = host.join_as("hero", [1.0, 0.0, 0.0]);
        host.events.clear();
        let mut course = Vec::new();
        for _ in 0..21 {
            host.zap(hero, "tap", ogre);
            host.run(3);
            let own =
                host.seen::<String>("cast").into_iter().filter(|cast| cast.0 == ogre).map(|cast| cast.1);
            let taken =
                host.seen::<Damaged>("damaged").into_iter().filter(|blow| blow.0 == ogre).map(|it| it.1.0);
            course.push((
                Vec::from_iter(own),
                Vec::from_iter(taken),
                host.buffs(ogre).len(),
                summoned(&host),
            ));
        }
        host.leave(hero);
        host.run(60);
        course
    });
    let (casts, _, buffs, summoned) = &fights[0][20];
    assert!(casts.contains(&"spit".into()) && (*buffs, *summoned) == (1, [2, 2, 0]), "{:?}", fights[0][20]);
    assert_eq!([&fights[1], &fights[2]], [&fights[0]; 2]);
}

#[test]
fn a_mob_turns_from_an_enemy_that_it_cannot_get_at_to_one_that_it_can() {
    for (far, fields) in
        [(CLIFF, ""), ([-5.0, 0.0, 20.0], "leash_radius = 8"), ([-15.0, 0.0, 20.0], "speed = 0")]
    {
        let (mut host, ogre) = lair(FOOT, fields);
        let (sniper, tank) = (host.join_as("hero", far), host.join_as("hero", [-25.0, 0.0, 21.5]));
        host.zap(sniper, "hit", ogre);
        host.zap(tank, "tap", ogre);
        host.run(400);
        assert!(host.health(ogre) == 899 && host.blows(tank).len() > 5, "{fields}");
        // The top of its list has its attention again as soon as it can get there.
        host.tell(sniper, &Summon { to: [-25.0, 0.0, 18.5].into() });
        host.until(60, |host| was_hit_by(host, sniper, ogre));
        host.tell(sniper, &Summon { to: far.into() });
        host.leave(tank);
        host.until(300, |host| host.health(ogre) == 1000);
    }
}

#[test]
fn a_mob_that_is_slowed_to_a_halt_or_thrown_past_its_leash_fights_on() {
    for (spell, from) in [("mire", 6.0), ("shove", 1.5)] {
        let (mut host, ogre) = lair([0.0; 3], "leash_radius = 8");
        let hero = host.join_as("hero", [from, 0.0, 0.0]);
        [spell, "hit"].into_iter().for_each(|spell| host.zap(hero, spell, ogre));
        host.run(280);
        host.events.clear();
        host.run(90);
        assert!(host.health(ogre) == 900 && was_hit_by(&host, hero, ogre), "{spell}");
    }
}

#[test]
fn a_mob_that_can_hurt_its_enemy_from_afar_waits_for_that_cooldown_while_it_has_the_mana() {
    let (mut host, ogre) = lair(FOOT, "spells = ['spit', 'thump']\nmana = 30");
    let hero = host.join_as("hero", CLIFF);
    host.zap(hero, "hit", ogre);
    host.until(1000, |host| host.health(ogre) == 1000);
    assert_eq!(host.blows(hero), [7; 3]);
}
