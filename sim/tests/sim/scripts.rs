//! Scripts for brains, effects and quests.

mod mistakes;

use throng_schema::EntityId;
use throng_sim::{Assets, Game, Notice, Plugins};

use crate::{
    host::{Host, assets, duellists, hurts, quick},
    items::attempt,
};

pub(crate) fn scripted(content: &str, script: &str) -> Assets {
    let mut assets = assets(content);
    assets.insert("scripts/test.rhai", script);
    assets
}

fn lair() -> String {
    let mobs = "[mob.thinker]\nextends = 'dog'\nhealth = 1000\ngold = 7\nresistances.fire = 0\nwander_radius = 0\nscript = 'test'\n\
        [spawn.thinker]\nmap = 'test'\nmob = 'thinker'\nat = [0, 0, 0]\nrespawn = 99\n";
    [mobs, &quick("zap", &hurts(400)), &duellists("'zap'", "")].concat()
}

fn start(assets: Assets) -> Host {
    let mut host =
        Host::on(Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}")), "test", 1);
    host.run(2);
    host
}

fn fight(script: &str) -> (Host, EntityId, EntityId) {
    let mut host = start(scripted(&lair(), script));
    let (mob, hero) = (host.of_kind("mob.thinker")[0], host.join_as("hero", [1.5, 0.0, 0.0]));
    (host, mob, hero)
}

fn said(host: &Host) -> Vec<String> {
    host.seen("said").into_iter().map(|said| said.1).collect()
}

pub(crate) fn warnings(host: &Host) -> Vec<&str> {
    let warnings = host.notices.iter().filter_map(|notice| match notice {
        Notice::Warning { cause, .. } => Some(cause.as_str()),
        _ => None,
    });
    warnings.collect()
}

const PHASES: &str = r#"
    fn on_fight() { this.say(`hello ${this.recall("phase")}`); }
    fn on_think() {
        if this.health <= 60 && this.recall("phase") == 0 {
            this.remember("phase", 1);
            this.summon("wolf", 2);
            this.buff_self("fury");
            this.cast("wither");
        }
    }
    fn on_reset() { this.say("bye"); }
    fn on_death() { this.say("argh"); }
"#;

#[test]
fn a_brain_has_phases_and_forgets_them_with_its_summons_when_it_resets() {
    let (mut host, mob, hero) = fight(PHASES);
    host.zap(hero, "zap", mob);
    host.run(70);
    assert_eq!((host.of_kind("mob.wolf").len(), host.buffs(mob)), (2, vec![("fury", 1)]));
    assert!(host.buffs(hero).contains(&("withering", 1)));
    assert!(host.seen::<crate::host::Damaged>("damaged").iter().any(|blow| blow.1.3 == "maul"));
    host.leave(hero);
    host.run(30);
    assert_eq!((host.of_kind("mob.wolf").len(), host.buffs(mob), host.health(mob)), (0, vec![], 1000));
    let hero = host.join_as("hero", [1.5, 0.0, 0.0]);
    (0..3).for_each(|_| host.zap(hero, "zap", mob));
    host.run(60);
    assert_eq!(
        (said(&host), host.faults()),
        (["hello 0", "bye", "hello 0", "argh"].map(String::from).to_vec(), vec![])
    );
}

#[test]
fn a_failed_hook_does_nothing_and_its_boss_fights_on_and_pays() {
    let (mut host, mob, hero) = fight(
        "fn on_fight() { this.remember(\"n\", 1); }
        fn on_think() { this.remember(\"n\", 2); this.say(\"lost\"); this.summon(\"wolf\", 1); 1 / (this.level - 1); }
        fn on_death() { this.say(`${this.recall(\"n\")}`); }",
    );
    host.zap(hero, "zap", mob);
    host.run(40);
    assert!(warnings(&host).len() >= 2, "it is called again");
    assert!(
        warnings(&host).iter().all(|it| it.starts_with("scripts/test.rhai:2: in on_think: Division by zero"))
    );
    (0..2).for_each(|_| host.zap(hero, "zap", mob));
    host.run(5);
    assert_eq!(
        (said(&host), host.of_kind("mob.wolf"), host.faults()),
        (vec!["1".to_owned()], vec![], vec![])
    );
    assert_eq!(host.ledger[&(hero, "gold".to_owned())], 7);
}

#[test]
fn a_failed_effect_costs_neither_the_caster_nor_the_spells_other_effects() {
    let spell = quick("slip", &format!("effects = [{{ script = 'test' }}, {{ {} }}]", hurts(9)));
    let script = "fn on_effect() { this.damage(\"fire\", 50); this.buff(`rank${this.power}`); }";
    let mut host = start(scripted(&[spell, duellists("'slip'", "")].concat(), script));
    let (hero, villain) = (host.join_as("hero", [0.0; 3]), host.join_as("villain", [2.0, 0.0, 0.0]));
    (0..2).for_each(|_| host.zap(hero, "slip", villain));
    assert_eq!((host.blows(villain), host.faults()), (vec![9, 9], vec![]));
    assert_eq!(warnings(&host), ["scripts/test.rhai:1: in on_effect: there is no buff called `rank0`"; 2]);
}

#[test]
fn a_failed_guard_withholds_its_quest_and_a_failed_ending_still_pays() {
    let content = "[spawn.giver]\nmap = 'test'\nmob = 'elder'\nat = [0, 0, 2]\n\
        [quest.toll]\ngiver = 'elder'\nscript = 'test'\nreward.gold = 3";
    let script = "fn can_accept() { 10 / this.holds(\"gold\") > 0 }\nfn on_complete() { [][this.level]; }";
    let mut host = start(scripted(content, script));
    let [poor, rich] =
        [0, 5].map(|gold| crate::items::holder(&mut host, "mage", [0.0; 3], &[("gold", gold)]));
    let elder = host.of_kind("mob.elder")[0];
    assert_eq!(
        attempt(&mut host, poor, "accept_quest", &(elder, "toll")).unwrap(),
        "you are not ready for that quest"
    );
    for command in ["accept_quest", "complete_quest"] {
        assert_eq!(attempt(&mut host, rich, command, &(elder, "toll")), None);
    }
    assert_eq!(
        (host.ledger[&(rich, "gold".to_owned())], warnings(&host).len(), host.faults()),
        (8, 2, vec![])
    );
}

#[test]
fn a_pack_of_the_first_release_serves_with_mistakes_that_files_are_refused_for() {
    // It has a long speech, a call without `this.`, a circle of quests, and 22 offers from one mob.
    let pack = || Assets::from_pack("old.pack", *include_bytes!("scripts/slips-0.1.0.pack"));
    let game = Game::load(Plugins::stock(), pack()).unwrap();
    let mut host =
        Host::on(game.reload(Assets::from_pack("again", game.pack().unwrap())).unwrap(), "yard", 1);
    host.join_as("hero", [0.0; 3]);
    host.run(60);
    assert_eq!((said(&host), host.faults()), (vec!["a".repeat(120)], vec![]));
    assert!(warnings(&host)[0].contains("a text of 130 bytes is cut"));
    assert!(warnings(&host)[1].starts_with("scripts/crier.rhai:2: in on_think: Function not found: say"));

    // What is written on top of it is checked.
    for (change, cause) in [
        ("mob.crier.health=5", None),
        ("quest.step9.level=2", None),
        ("quest.step0.requires=step69", Some("it goes round in a circle")),
        ("script.crier.source='fn on_think() { foo(3); }'", Some("there is no function `foo`")),
    ] {
        let mut assets = pack();
        assets.set(change);
        let error = Game::load(Plugins::stock(), assets).err().map(|error| error.to_string());
        assert!(
            error.is_some() == cause.is_some() && error.iter().zip(cause).all(|it| it.0.contains(it.1)),
            "{change}: {error:?}"
        );
    }
}

#[test]
fn an_effects_script_sees_its_target_and_rolls_the_same_dice_for_the_same_seed() {
    let content =
        [quick("finish", "effects = [{ script = 'test' }]"), duellists("'finish'", "stats.power = 100")]
            .concat();
    let script = "fn on_effect() { this.damage(\"fire\", if this.target_health < 80 { 1 } else { this.power + this.random(1, 50) }); }";
    let blows = [0, 1].map(|_| {
        let mut host = start(scripted(&content, script));
        let (hero, villain) = (host.join_as("hero", [0.0; 3]), host.join_as("villain", [2.0, 0.0, 0.0]));
        (0..3).for_each(|_| host.zap(hero, "finish", villain));
        host.blows(villain)
    });
    assert!(
        blows[0] == blows[1]
            && blows[0][2] == 1
            && blows[0][..2].iter().all(|blow| (101..=150).contains(blow))
    );
}

#[test]
fn a_quests_script_guards_it_and_rewards_it() {
    let content = "[spawn.giver]\nmap = 'test'\nmob = 'elder'\nat = [0, 0, 2]\n[quest.toll]\ngiver = 'elder'\nscript = 'test'";
    let script =
        "fn can_accept() { this.holds(\"gold\") >= 5 }\nfn on_complete() { this.buff(\"blessed\"); }";
    let mut host = start(scripted(content, script));
    let [poor, rich] =
        [4, 5].map(|gold| crate::items::holder(&mut host, "mage", [0.0; 3], &[("gold", gold)]));
    let elder = host.of_kind("mob.elder")[0];
    assert_eq!(
        attempt(&mut host, poor, "accept_quest", &(elder, "toll")).unwrap(),
        "you are not ready for that quest"
    );
    ["accept_quest", "complete_quest"]
        .into_iter()
        .for_each(|name| assert_eq!(attempt(&mut host, rich, name, &(elder, "toll")), None));
    assert_eq!(host.buffs(rich), [("blessed", 1)]);
}

#[test]
fn a_script_changed_in_mid_fight_takes_over_with_its_memory() {
    let (mut host, mob, hero) = fight(PHASES);
    host.zap(hero, "zap", mob);
    host.run(30);
    host.reload_with(scripted(&lair(), "fn on_think() { this.say(`phase ${this.recall(\"phase\")}`); }"));
    host.run(15);
    assert_eq!(said(&host), ["hello 0", "phase 1"]);
}
