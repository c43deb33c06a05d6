//! Rounding to ticks and to whole points changes no rate and no total. Each test has a closed form.

use std::sync::LazyLock;

use throng_schema::{EntityId, Tick};
use throng_sim::{
    Assets, Game, Key, Plugins,
    rules::{Damage, Mana},
};

use crate::{
    host::{Damaged, Host, duellists, hurts, quick},
    items::{CAMP, attempt, holder},
};

fn assets(hz: u64, content: &str) -> Assets {
    let base = format!(
        "realm.default = {{ starting_map = 'floor', avatar = 'hero', tick_hz = {hz} }}\n\
         map.floor = {{ mesh = 'maps/floor.obj', entry = [0, 0, 0], interaction_range = 30 }}\n\
         school = {{ fire = {{}}, physical = {{ armoured = true }} }}\n\
         faction = {{ people = {{}}, rivals = {{}} }}\n"
    );
    let floor = "v -5 0 -5\nv -5 0 5\nv 5 0 5\nv 5 0 -5\nf 1 2 3 4\n";
    let files = [("content/base.toml", &*base), ("content/test.toml", content), ("maps/floor.obj", floor)];
    Assets::from_files(files.map(|(path, text)| (path.to_owned(), text.to_owned())))
}

/// A game of this content alone, at any tick rate, with a hero at the origin.
fn floor(hz: u64, content: &[String], script: Option<&str>) -> (Host, EntityId) {
    static BAKED: LazyLock<Game> =
        LazyLock::new(|| Game::load(Plugins::stock(), assets(30, &duellists("", ""))).unwrap());
    let mut assets = assets(hz, &content.concat().replace("health = 1000\n", "health = 1000000\n"));
    script.into_iter().for_each(|text| assets.insert("scripts/brain.rhai", text));
    let mut host = Host::on(BAKED.reload(assets).unwrap_or_else(|error| panic!("{error}")), "floor", 1);
    let hero = host.join_as("hero", [0.0; 3]);
    (host, hero)
}

fn duel(hz: u64, content: &[String]) -> (Host, EntityId, EntityId) {
    let (mut host, hero) = floor(hz, content, None);
    let villain = host.join_as("villain", [2.0, 0.0, 0.0]);
    (host, hero, villain)
}

fn seconds(milliseconds: u64) -> String {
    format!("{}.{:03}0", milliseconds / 1000, milliseconds % 1000)
}

/// The ticks of a victim's next blows, while `act` is done before each tick.
fn blow_ticks(host: &mut Host, victim: EntityId, ticks: u64, mut act: impl FnMut(&mut Host)) -> Vec<Tick> {
    let (damaged, mut all) = (host.game.schema().event("damaged").unwrap(), Vec::new());
    for _ in 0..ticks {
        act(host);
        host.tick();
        let blows = host.frames.events().iter().filter(|it| (it.kind, it.subject) == (damaged, victim));
        all.extend(blows.map(|_| host.sim.now()));
    }
    assert_eq!(host.faults(), []);
    all
}

/// However many there are, each is within a tick of where an exact beat from the first would have it.
#[track_caller]
fn assert_beat(ticks: &[Tick], hz: u64, milliseconds: f64, case: &str) {
    assert!(ticks.len() >= 20, "{case} at {hz} Hz: {ticks:?}");
    for (index, tick) in ticks.iter().enumerate() {
        let error = (tick - ticks[0]) as f64 - index as f64 * milliseconds * hz as f64 / 1000.0;
        assert!(error.abs() <= 1.0, "{case} at {hz} Hz: {ticks:?}");
    }
}

#[test]
fn a_buff_and_a_channel_pulse_once_for_each_whole_period_in_their_duration() {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = (0..30).map(|_| {
        let period = rng.u64(100..900);
        (rng.u64(10..=60), period * rng.u64(1..9) + rng.choice([0, 0, 1, period - 1]).unwrap(), period)
    });
    let written = [(30, 3000, 750), (30, 5000, 1250), (30, 1000, 250), (10, 1000, 100), (11, 33_300, 100)];
    for (hz, duration, period) in written.into_iter().chain(random) {
        let times = format!("duration = {}, period = {}", seconds(duration), seconds(period));
        let (mut host, hero, villain) = duel(
            hz,
            &[
                format!("buff.burn = {{ {times}, effects = [{{ {} }}] }}\n", hurts(1)),
                quick("burn", "effects = [{ buff = 'burn' }]"),
                quick("ray", &format!("channel = {{ {times} }}\n{}", hurts(1))),
                duellists("'burn', 'ray'", ""),
            ],
        );
        // A buff lands a tick after its cast, and any blow a tick after it is struck.
        for (spell, delay) in [("burn", 3), ("ray", 2)] {
            host.cast(hero, spell, Some(villain));
            let start = host.sim.now() + delay;
            let expected = (1..=duration / period).map(|pulse| start + (pulse * period * hz + 500) / 1000);
            let ticks = blow_ticks(&mut host, villain, duration * hz / 1000 + 20, |_| ());
            assert_eq!(ticks, Vec::from_iter(expected), "{spell}, {times} at {hz} Hz");
        }
    }
}

#[test]
fn a_buff_that_is_refreshed_as_it_ends_loses_no_pulse() {
    for refresh in ["renew", "restart", "extend"] {
        let times = format!("duration = 3, period = 0.75, refresh = '{refresh}'");
        let (mut host, hero, villain) = duel(
            30,
            &[
                format!("buff.burn = {{ {times}, effects = [{{ {} }}] }}\n", hurts(1)),
                quick("burn", "effects = [{ buff = 'burn' }]"),
                duellists("'burn'", ""),
            ],
        );
        for _ in 0..5 {
            host.cast(hero, "burn", Some(villain));
            host.run(90);
        }
        host.run(90);
        assert_eq!(host.blows(villain).len(), 20, "{refresh}");
    }
}

/// A tick rate, content that has the spell `shot`, the caster's haste, and the milliseconds between shots.
fn rotations() -> impl Iterator<Item = (u64, String, u64, f64)> {
    let mut rng = fastrand::Rng::with_seed(2);
    (0..30).map(move |case| {
        let (hz, time, more) = (rng.u64(10..=60), rng.u64(200..500), rng.u64(1..300));
        let haste = rng.choice([0, 13, 100]).unwrap();
        let (hastened, [time_text, more_text]) =
            (time as f64 * 100.0 / (100 + haste) as f64, [time, more].map(seconds));
        let (global, fields, cycle) = match case % 5 {
            0 => ("0", format!("cooldown = {time_text}"), time as f64),
            1 => (&*time_text, String::new(), hastened),
            2 => ("0", format!("cast_time = {time_text}"), hastened),
            3 => ("0", format!("cast_time = {time_text}\ncooldown = {more_text}"), hastened + more as f64),
            _ => ("0", format!("channel = {{ duration = {time_text}, period = {time_text} }}"), time as f64),
        };
        let content = format!(
            "[rules.default]\nglobal_cooldown = {global}\n[spell.shot]\nrange = 9\n{fields}\n{}\n",
            hurts(1)
        );
        (hz, content, haste, cycle)
    })
}

#[test]
fn a_player_who_casts_back_to_back_keeps_the_written_rate() {
    for (hz, shot, haste, cycle) in rotations() {
        let (mut host, hero, villain) =
            duel(hz, &[shot.clone(), duellists("'shot'", &format!("stats.haste = {haste}"))]);
        let ticks = (cycle * hz as f64 / 25.0) as u64;
        let ticks = blow_ticks(&mut host, villain, ticks, |host| host.cast(hero, "shot", Some(villain)));
        assert_beat(&ticks, hz, cycle, &shot);
    }
}

fn brute(fields: &str) -> String {
    format!(
        "[spawn.one]\nmap = 'floor'\nmob = 'brute'\nat = [2, 0, 0]\n\
         [mob.brute]\nfaction = 'rivals'\nhealth = 1000\nnotice_radius = 9\n{fields}\n"
    )
}

#[test]
fn a_mob_keeps_the_written_rate_whenever_it_thinks() {
    for (hz, shot, haste, cycle) in rotations() {
        let mob = brute(&format!("spells = ['shot']\nstats.haste = {haste}"));
        let (mut host, hero) = floor(hz, &[shot.clone(), mob, duellists("", "")], None);
        let ticks = blow_ticks(&mut host, hero, (cycle * hz as f64 / 25.0) as u64, |_| ());
        assert_beat(&ticks, hz, cycle, &shot);
    }
}

#[test]
fn a_mob_sees_what_a_cast_did_before_it_repeats_it_and_loses_no_time_by_that() {
    let curse = "buff.cursed.duration = 600\nspell.curse = { range = 9, cast_time = 1, effects = [{ buff = 'cursed' }] }\n";
    let list = "spells = ['curse', 'shot']\n\
        priorities = [{ spell = 'curse', when = 'not target.buff.cursed' }, { spell = 'shot', when = 'time > 0' }]";
    let shot = format!("spell.shot = {{ range = 9, cast_time = 1.05, {} }}\n", hurts(1));
    let (mut host, hero) = floor(30, &[curse.into(), shot, brute(list), duellists("", "")], None);
    assert_beat(&blow_ticks(&mut host, hero, 900, |_| ()), 30, 1050.0, "a line with a condition");
    assert_eq!(host.seen::<String>("cast").iter().filter(|cast| cast.1 == "curse").count(), 1);
}

#[test]
fn a_script_thinks_twice_a_second_at_an_odd_tick_rate() {
    let content = [brute("script = 'brain'"), duellists("", "")];
    let (mut host, hero) = floor(11, &content, Some(r#"fn on_think() { this.damage("fire", 1); }"#));
    assert_beat(&blow_ticks(&mut host, hero, 220, |_| ()), 11, 500.0, "on_think");
}

#[test]
fn a_proc_whose_cooldown_is_the_time_between_blows_follows_every_one() {
    for skipped in 0..2 {
        let proc = format!("{{ on = 'struck', cooldown = 0.75, effects = [{{ {} }}] }}", hurts(1));
        let (mut host, hero, villain) = duel(
            30,
            &[
                format!("buff.thorns = {{ duration = 600, procs = [{proc}] }}\n"),
                quick("thorns", "target = 'self'\neffects = [{ buff = 'thorns' }]"),
                quick("shot", &format!("cooldown = 0.75\n{}", hurts(1))),
                duellists("'thorns', 'shot'", ""),
            ],
        );
        let begins = host.sim.now() + 10 + 23 * skipped;
        let ticks = blow_ticks(&mut host, hero, 700, |host| {
            host.cast(hero, "shot", Some(villain));
            if host.sim.now() == begins {
                host.cast(villain, "thorns", None);
            }
        });
        assert_beat(&ticks, 30, 750.0, "thorns");
    }
}

#[test]
fn a_spawn_takes_its_respawn_time_on_average() {
    let mob = brute("passive = true\ncorpse = 0").replace("[mob.brute]", "respawn = 0.25\n[mob.brute]");
    let (mut host, hero) = floor(10, &[mob, duellists("", "")], None);
    let mut waited = 0;
    for _ in 0..20 {
        host.tell(host.of_kind("mob.brute")[0], &Damage::new(hero, Key::new("fire"), u32::MAX));
        host.tick();
        waited += host.until(9, |host| !host.of_kind("mob.brute").is_empty());
    }
    assert_eq!(waited, 50);
}

#[test]
fn many_small_blows_and_heals_add_up_to_the_exact_total() {
    let mut rng = fastrand::Rng::with_seed(3);
    let random = (0..20)
        .map(|_| [1..5, 0..40, 0..150, 100..300, 0..90, 0..100, 0..300, 0..100].map(|range| rng.u64(range)));
    for case in [[1, 0, 0, 100, 0, 10, 0, 0]].into_iter().chain(random) {
        let [points, power, share, critical, done, resistance, armour, less] = case;
        let roll = format!("min = {points}, max = {points}, power = {share}");
        let stats = format!(
            "resistances.physical = {resistance}\nstats = {{ power = {power}, critical = 100, damage_done = {done}, \
             armour = {armour}, damage_taken = -{less}, healing_taken = -{less} }}"
        );
        let (mut host, hero, villain) = duel(
            30,
            &[
                format!("rules.default.critical_percent = {critical}\n"),
                quick("hit", &format!("damage = {{ school = 'physical', {roll} }}\nheal = {{ {roll} }}")),
                duellists("'hit'", &stats),
            ],
        );
        (0..100).for_each(|_| host.zap(hero, "hit", villain));
        let [points, power, share, critical, done, resistance, armour, less] = case.map(|it| it as f64);
        let healing = (100.0 * points + power * share) * critical / 100.0 * (1.0 - less / 100.0);
        let damage = healing * (1.0 + done / 100.0) * (100.0 - resistance) / (100.0 + armour);
        for (event, exact) in [("damaged", damage), ("healed", healing)] {
            let total: u32 = host.seen::<Damaged>(event).iter().map(|it| it.1.0 + it.1.1).sum();
            assert!((f64::from(total) - exact).abs() < 0.501, "{event} {total} for {exact}: {case:?}");
        }
    }
}

#[test]
fn shields_add_up_to_the_exact_total() {
    let (mut host, hero, villain) = duel(
        30,
        &[
            "buff.ward = { duration = 9, shield = { amount = 1, power = 25 } }\n".into(),
            quick("ward", "effects = [{ buff = 'ward' }]"),
            quick("hit", &hurts(9)),
            duellists("'ward', 'hit'", "stats.power = 3"),
        ],
    );
    (0..40).for_each(|_| ["ward", "hit"].into_iter().for_each(|spell| host.zap(hero, spell, villain)));
    assert_eq!(host.seen::<Damaged>("damaged").iter().map(|it| it.1.1).sum::<u32>(), 70);
}

#[test]
fn small_blows_and_heals_make_their_share_of_threat() {
    for (spell, each) in [("nip", 0.3), ("dab", 0.5)] {
        let (mut host, tank) = floor(
            30,
            &[
                quick("hit", &hurts(10)),
                quick("nip", "damage = { school = 'fire', min = 1, max = 1, threat = 30 }"),
                quick("dab", "target = 'friend'\nheal = { min = 1, max = 1 }"),
                quick("maul", &hurts(100)),
                brute("spells = ['maul']").replace("notice_radius = 9\n", ""),
                duellists("'hit', 'nip', 'dab'", ""),
            ],
            None,
        );
        let (other, mob) = (host.join_as("hero", [0.0, 0.0, 1.0]), host.of_kind("mob.brute")[0]);
        host.zap(tank, "hit", mob);
        host.run(3);
        // It turns once the other has more than 11.
        for _ in 0..(11.0 / each) as usize {
            host.zap(other, spell, if spell == "nip" { mob } else { tank });
        }
        host.run(9);
        assert_eq!(host.blows(other), [0; 0], "{spell}");
        host.zap(other, spell, if spell == "nip" { mob } else { tank });
        host.until(9, |host| !host.blows(other).is_empty());
    }
}

#[test]
fn mana_comes_back_at_its_written_rate_and_its_client_stays_within_a_point() {
    for (hz, thousandths) in [(30, 10), (30, 500), (60, 1234), (11, 4000), (47, 333)] {
        let stats = format!("mana = 500\nstats.mana_regeneration = {}", seconds(thousandths));
        let (mut host, hero, _) =
            duel(hz, &[quick("all", "target = 'self'\ncost = 500"), duellists("'all'", &stats)]);
        host.cast(hero, "all", None);
        host.tick();
        let (start, mut turns) = (host.sim.now(), 0);
        let affords_at = host.sim.get::<Mana>(hero).unwrap().affords_at(1).unwrap();
        assert!((affords_at - start).abs_diff((1000 * hz).div_ceil(thousandths)) <= hz.div_ceil(thousandths));
        for second in 1..=100 {
            turns += (0..hz).filter(|_| (host.tick(), host.sim.awake()).1 > 0).count() as u64;
            let (now, exact) = (host.sim.now(), second * thousandths);
            assert_eq!(host.sim.get::<Mana>(hero).unwrap().points(now), exact / 1000);
            let (value, _, rate, since): (u64, u64, u64, Tick) = host.field(hero, "mana.pool").unwrap();
            assert!((exact.saturating_sub(1000)..=exact).contains(&(value + rate * (now - since))));
        }
        assert!(turns <= hz / 10, "{turns} turns in {} ticks", 100 * hz);
    }
}

#[test]
fn slow_regeneration_keeps_its_fractions_while_buffs_come_and_go() {
    let (mut host, hero, villain) = duel(
        10,
        &[
            "rules.default.fight_seconds = 0\nbuff.glow = { duration = 0.5, add.armour = 1 }\n".into(),
            quick("glow", "target = 'self'\neffects = [{ buff = 'glow' }]"),
            quick("hit", &hurts(100)),
            duellists("'glow', 'hit'", "stats.regeneration = 0.2"),
        ],
    );
    host.zap(hero, "hit", villain);
    let before = host.health(villain);
    for _ in 0..100 {
        host.cast(villain, "glow", None);
        host.run(10);
    }
    assert_eq!(host.health(villain) - before, 20);
}

#[test]
fn a_spell_faster_than_a_tick_goes_off_once_in_each() {
    let shot = quick("shot", &format!("cast_time = 0.02\ncooldown = 0.01\n{}", hurts(1)));
    let (mut host, hero, villain) = duel(10, &[shot, duellists("'shot'", "")]);
    let ticks = blow_ticks(&mut host, villain, 30, |host| {
        (0..5).for_each(|_| host.cast(hero, "shot", Some(villain)))
    });
    assert_eq!(ticks.len(), 29);
    assert_beat(&ticks, 10, 100.0, "a flood");
}

#[test]
fn cheap_items_sell_for_the_same_one_by_one_and_all_at_once() {
    for count in [1u32, 20] {
        let mut host = Host::new(&format!("{CAMP}[item.bead]\nprice = 3\nstack = 99"));
        let me = holder(&mut host, "adventurer", [0.0; 3], &[("item.bead", 20)]);
        host.tick();
        let merchant = host.of_kind("mob.merchant")[0];
        (0..20 / count)
            .for_each(|_| assert_eq!(attempt(&mut host, me, "sell", &(merchant, "bead", count)), None));
        assert_eq!(host.holds(me, "gold"), 15);
    }
}
