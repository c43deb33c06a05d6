//! Scripts for brains, effects and quests.

use throng_schema::EntityId;
use throng_sim::{Assets, Game, Plugins};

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
    let mobs = "[mob.thinker]\nextends = 'dog'\nhealth = 1000\nresistances.fire = 0\nwander_radius = 0\nscript = 'test'\n\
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
fn a_script_that_fails_or_loops_costs_only_its_own_entity_and_names_its_line() {
    for (body, cause) in [
        ("loop {}", "Too many operations"),
        ("let n = 0; while n >= 0 { n += 1; }", "Too many operations"),
        ("let x = 1 / (this.level - 1);", "Division by zero"),
        ("throw \"up\";", "up"),
        ("let me = this; me.helth;", "helth"),
        ("let kind = \"wlof\"; this.summon(kind, 1);", "there is no mob called `wlof`"),
        ("sleep(1000);", "Function not found: sleep"),
        ("timestamp();", "Function not found: timestamp"),
        ("let s = \"x\"; loop { s += s; }", "too large"),
        ("let a = [1]; loop { a += a; }", "too large"),
        ("this.on_fight();", "Stack overflow"),
        ("loop { this.say(\"a\"); }", "more than 16 actions"),
        ("for i in 0..99 { this.remember(`${i}`, 1); }", "can remember 16"),
        ("let n = 2; loop { n *= n; }", "overflow"),
    ] {
        let (mut host, mob, hero) = fight(&format!("// A comment.\r\nfn on_fight() {{\r\n    {body}\r\n}}"));
        host.run(20);
        let [(entity, _, told)] = host.faults()[..] else { panic!("{body}: {:?}", host.faults()) };
        // rhai gives the engine's limits no place, so they have the line of the function.
        let line =
            if ["Too many operations", "too large", "Stack overflow"].contains(&cause) { 2 } else { 3 };
        let is_told = told.starts_with(&format!("scripts/test.rhai:{line}: ")) && told.contains(cause);
        assert!(entity == mob && is_told, "{body}: {told}");
        assert!(host.sim.pose(hero).is_some() && host.sim.pose(mob).is_none());
    }
}

#[test]
fn a_script_that_cannot_work_is_refused_when_it_loads() {
    for (script, cause) in [
        ("fn on_fight() {\n  let = 3;\n}", "scripts/test.rhai:2: "),
        ("fn on_fight() {\n\n  this.say(wrods);\n}", "scripts/test.rhai:3: Undefined variable: wrods"),
        ("fn on_fight() { eval(\"1\"); }", "scripts/test.rhai:1: "),
        ("fn on_fight() { import \"x\"; }", "scripts/test.rhai:1: "),
        ("fn on_fight() {}\nfn on_thnik() {}", "test.rhai:2: `on_thnik()` is never called"),
        ("fn on_effect() {}", "scripts/test.rhai has no function on_fight or"),
    ] {
        let error = Game::load(Plugins::stock(), scripted(&lair(), script)).err().unwrap().to_string();
        assert!(error.contains(cause), "{script}: {error}");
    }
}

#[test]
fn a_slip_that_would_show_only_in_a_fight_is_refused_with_its_line_and_a_suggestion() {
    for (body, cause) in [
        ("this.helth", "`this` has no `helth`; did you mean `health`?"),
        ("this.enrge()", "`this` has no `enrge`; did you mean `enrage`?"),
        ("this.health()", "`this.health` is a number"),
        (r#"this.summon("wolf")"#, "`this.summon` takes 2 arguments"),
        (r#"this.summon("wlof", 2)"#, "there is no mob called `wlof`; did you mean `wolf`?"),
        (r#"this.cast("wihter")"#, "there is no spell called `wihter`; did you mean `wither`?"),
        (r#"this.buff_self("furry")"#, "there is no buff called `furry`"),
        (r#"this.damage("fier", 3)"#, "there is no school called `fier`"),
        (r#"this.say(`${this.holds("item.fnag")}`)"#, "there is no item called `fnag`"),
    ] {
        let script = format!("/* Two\nlines. */ fn enrage() {{}}\nfn on_fight() {{ {body}; }}");
        let error = Game::load(Plugins::stock(), scripted(&lair(), &script)).err().unwrap().to_string();
        assert!(error.contains(&format!("scripts/test.rhai:3: {cause}")), "{body}: {error}");
    }
}

#[test]
fn what_only_looks_like_a_slip_loads_and_runs() {
    for body in [
        r#"this.say("this.helth \" this.x"); // this.y"#,
        r#"/* this.x /* this.y */ this.z */ let quote = '"'; this.say("é}");"#,
        r##"this.say(#"a " this.x"#);"##,
        r#"this.say(`a, this.x ${this.random(1, 2)}, "${#{ a: 1, b: 2 }.a}" this.y, z`);"#,
        r#"this.summon("wo" + "lf", [1, 2][0],);"#,
        r#"let list = [1]; list.grow();"#,
        r#"let list = [[1]]; list.for_each(|| this.push(2));"#,
        r#"this.heal(this.power + this.target_health); this.heal_self(this.holds("gold") + this.seconds);"#,
    ] {
        let helper = if body.contains("grow") { "fn grow() { this.push(1); }" } else { "" };
        let (mut host, mob, _) =
            fight(&format!("{helper}\nfn on_fight() {{\n{body}\nthis.say(\"done\");\n}}"));
        host.run(20);
        assert_eq!((host.faults(), said(&host).pop()), (vec![], Some("done".into())), "{body}");
        assert!(host.sim.pose(mob).is_some());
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
