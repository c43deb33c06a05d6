//! Scenarios that cannot be run.

use super::*;

#[track_caller]
fn failure(text: &str) -> String {
    let run = try_study(text, |it| it.iterations = Some(3)).and_then(|study| study.run(&|_| true));
    run.err().unwrap_or_else(|| panic!("it ran: {text}")).to_string()
}

#[test]
fn a_bad_scenario_names_its_line_and_cause() {
    let good = "map = 'plaza'\nend = { when = 'time', seconds = 2 }\n[[actors]]\nmob = 'dummy'\nat = [9, 0, 0]\n\
                [[actors]]\nclass = 'mage'\n";
    let cases = [
        ("'plaza'", "'plasa'", "test.toml:1: there is no map called `plasa`; did you mean `plaza`?"),
        (
            "map =",
            "version = 2\nfuture = 1\nmap =",
            "test.toml: it has version 2, and this build reads version 1",
        ),
        ("map =", "version = '1'\nmap =", "test.toml:1: invalid type: string \"1\""),
        ("'mage'", "\u{2018}mage\u{2019}", "(this line has curly quotes; type straight ones)"),
        ("'time'", "'never'", "test.toml:2: unknown variant `never`"),
        ("= 2 }", "= nan }", "test.toml:2: `seconds` is NaN, and must be from 1 to 86400"),
        ("'dummy'", "'dumy'", "test.toml:4: there is no mob called `dumy`; did you mean `dummy`?"),
        ("[9, 0, 0]", "[900, 0, 0]", "test.toml:5: [900, 0, 0] is not within 2 m of walkable ground"),
        ("at = [9, 0, 0]", "", "test.toml:3: the map `plaza` has no mob.dummy"),
        ("at = [9, 0, 0]", "level = 2", "test.toml:3: `level` is for players"),
        ("at = [9, 0, 0]", "team = 'players'", "all actors are of one team"),
        ("class = 'mage'", "mob = 'dog'", "no actor has a `class`"),
        ("'mage'", "'Mage'", "test.toml:7: there is no class called `Mage`; did you mean `mage`?"),
        ("'mage'", "3", "test.toml:7: invalid type: integer `3`, expected a string"),
        ("'mage'", "'mage'\nlevle = 3", "test.toml:8: unknown field `levle`"),
        ("'mage'", "'mage'\nlevel = 99", "`level` is 99, and the game's highest is 10"),
        (
            "'mage'",
            "'mage'\nlatency = 80",
            "test.toml:8: `latency` is 80, and must be from 0 to 5; it is in seconds",
        ),
        ("'mage'", "'mage'\nreaction = [2, 1]", "test.toml:8: `reaction` is seconds"),
        ("'mage'", "'mage'\ncount = 150", "at most 100 actors"),
        ("'mage'", "'mage'\nname = 'dummy'", "test.toml:6: two actors are called `dummy`"),
        ("'mage'", "'mage'\ngear = ['fang']", "test.toml:8: `fang` cannot be worn"),
        ("'mage'", "'mage'\ngear = ['bone_staff']", "test.toml:8: `bone_staff` needs level 3"),
        (
            "'mage'",
            "'mage'\ngear = ['oak_staff', 'iron_sword']",
            "`iron_sword` is a second item for \"hand\"",
        ),
        (
            "'mage'",
            "'mage'\npriorities = [\n{ spell = 'slash' }]",
            "test.toml:9: a mage has no spell `slash`",
        ),
        (
            "'mage'",
            "'mage'\npriorities = [{ spell = 'blink', when = 'tme > 1' }]",
            "test.toml:8: `tme` is not a fact",
        ),
        ("'mage'", "'mage'\npriorities = [{ spell = 'blink', when = 'self.buff.x' }]", "no buff called `x`"),
        (
            "'mage'",
            "'mage'\n[[expect]]\nmetric = 'mage.dsp'\nmin = 1",
            "test.toml:9: there is no metric called `mage.dsp`; did",
        ),
        ("'mage'", "'mage'\n[[expect]]\nmetric = 'mage.dps'", "needs `min`, `max` or both"),
        ("'mage'", "'mage'\n[[expect]]\nmetric = 'mobs.win_rate'\nmin = 0", "needs a fight that ends with"),
        ("end =", "content = '''\n[mob.dummy]\nhealth = -1\n'''\nend =", "test.toml:4: mob.dummy"),
    ];
    let misses = cases.map(|(old, new, cause)| (failure(&good.replacen(old, new, 1)), cause));
    let misses: Vec<_> = misses.iter().filter(|(message, cause)| !message.contains(cause)).collect();
    assert!(misses.is_empty(), "{misses:#?}");
    assert!(
        failure(&format!("{DUEL}expect = [{{ metric = 'red.win_rate', min = 45 }}]"))
            .contains("write \"45%\" or 0.45")
    );
    assert!(failure(&"#".repeat(Scenario::BYTES + 1)).contains("at most 1048576 bytes"));
}

#[test]
fn a_fight_that_cannot_end_says_why() {
    let peaceful = failure(&DUEL.replace("at = [", "priorities = [], at = ["));
    assert!(
        peaceful.starts_with("test.toml:2: the fight does not end") && peaceful.contains("Nobody was hurt:"),
        "{peaceful}"
    );
    let endless = failure(&range(5, "").replace("'time'", "'defeat'"));
    assert!(endless.contains("dummy dealt 0 damage and has 100% health. Raise `seconds`"), "{endless}");
}

#[test]
fn some_time_outs_are_wins_for_nobody_and_are_told() {
    let report = json(&DUEL.replace("seconds = 60", "seconds = 4"), 30, |_| {});
    let [red, blue, nobody] =
        [&report["teams"][0]["win_rate"], &report["teams"][1]["win_rate"], &report["timeout_rate"]].map(mean);
    assert!(nobody > 0.0 && (red + blue + nobody - 1.0).abs() < 1e-12);
    assert!(report["warnings"][0].as_str().unwrap().contains("timed out"));
}

#[test]
fn a_rule_that_fails_stops_the_study_and_names_the_seed() {
    let plugins = Plugins::stock().with(|registry| {
        registry.on_message::<throng_sim::rules::Damage, ()>("brittle", |_, _, _, ()| Err("it broke".into()));
    });
    let scenario = Scenario::read("test.toml", range(5, "").as_bytes()).unwrap();
    let study =
        Study::new(scenario, plugins, assets(), Options { only: Some(42), ..Options::default() }).unwrap();
    let error = study.run(&|_| true).err().unwrap().to_string();
    assert!(error.contains("with seed 42, the rule `brittle` failed: it broke"), "{error}");
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let text = format!("\u{feff}{}", range(2, "").replace('\n', "\r\n"));
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &wide] {
        assert_eq!(Scenario::read("test.toml", bytes).unwrap().actors[1].name, "dummy");
    }
}
