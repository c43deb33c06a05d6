//! `--set` and overlays.

use throng_sim::{Assets, Key};

use super::{Spell, Target, assert_problems, assert_shows, base, game};

fn set(mut assets: Assets, assignments: &[&str]) -> Assets {
    assignments.iter().for_each(|assignment| assets.set(assignment));
    assets
}

#[test]
fn an_override_reaches_heirs_in_a_folder_and_in_a_pack() {
    let changes = [
        "spell.strike.damage.max=1",
        "spell.strike.damage.max = 40",
        "spell.strike.damage.school=fire",
        "spell.bite.effects.0.push.metres=2.5",
        "spell.bite.target=friend",
        "mob.dog.name='12'",
        "mob.dog.spells=bite,strike",
        "map.yard.player_limit=7",
    ];
    for assets in [base(), Assets::from_pack("game.pack", game(base()).pack().unwrap())] {
        let changed = game(set(assets, &changes));
        assert_shows(
            &changed,
            "spell.bite",
            "range = 2\ntarget = 'friend'\ndamage = { school = 'fire', min = 3, max = 40 }\n\
             effects = [{ push = { metres = 2.5 } }, 'silence']",
        );
        assert_shows(
            &changed,
            "mob.dog",
            "name = '12'\nhealth = 60\nspeed = 6\nresistances.fire = -25\nspells = ['bite', 'strike']",
        );
        assert_eq!(changed.content().get(Key::<Spell>::new("strike")).unwrap().target, Target::Enemy);
        assert_eq!(changed.player_limit("yard"), Some(7));
        changed.bake().unwrap();
    }
}

#[test]
fn a_wrong_override_is_named() {
    for (assignment, message) in [
        ("spell.strike.range", "write KIND.NAME.FIELD=VALUE"),
        ("spel.strike.range=1", "there is no kind of resource called `spel`; did you mean `spell`?"),
        ("spell.strik.range=1", "there is no spell called `strik`; did you mean `strike`?"),
        ("spell.strike.damage.mni=1", "there is no field `mni`; did you mean `min`?"),
        ("spell.strike.range=far", "\"far\" is not a number"),
        ("spell.strike.range.x=1", "`range` has no parts"),
        ("spell.strike.effects.5.cast=bite", "`effects` has no such item"),
        ("spell.strike.range=99", "spell.strike.range: it is 99"),
    ] {
        assert_problems(set(base(), &[assignment]), &[format!("--set {assignment}: {message}")]);
    }
}

#[test]
fn an_overlay_merges_into_resources_and_adds_new_ones() {
    let mut assets = base();
    assets.overlay(
        "trial",
        "[mob.dog]\nresistances.physical = 5\n[mob.wolf]\nextends = 'dog'\n[map.b]\nextends = 'yard'",
    );
    assets.set("mob.wolf.health=7");
    let expected =
        "name = 'Dog'\nhealth = 7\nspeed = 6\nresistances = { fire = -25, physical = 5 }\nspells = ['bite']";
    assert_shows(&game(assets.clone()), "mob.wolf", expected);
    assert_eq!(game(assets.clone()).map_names().count(), 2);
    assets.overlay("second", "[mob.dog]\n\nspeed = 99");
    assert_problems(assets, &["second:3: mob.dog.speed: it is 99"]);
}
