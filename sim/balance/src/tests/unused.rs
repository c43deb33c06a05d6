//! What a study asks about and no fight uses.

use super::*;

#[track_caller]
fn warnings(text: &str, edit: impl FnOnce(&mut Options)) -> Vec<String> {
    report(&study(text, 3, edit)).warnings
}

#[test]
fn a_spell_that_is_never_cast_is_named_with_the_cause() {
    let gunner = |fields: &str, content: &str| {
        let content =
            format!("content = '''\navatar.gunner = {{ spells = ['shot', 'strike']{content} }}\n'''");
        warnings(&format!("{}{content}", range(5, fields)), |_| {})
    };
    assert_eq!(
        gunner("", ", priorities = [{ spell = 'shot' }]"),
        ["the gunner never cast strike, which its `priorities` leave out"]
    );
    let ruled_out =
        gunner(", priorities = [{ spell = 'strike', when = 'time > 99' }, { spell = 'shot' }]", "");
    assert!(matches!(&ruled_out[..], [it] if it.contains("strike, since something")), "{ruled_out:?}");
    assert_eq!(gunner(", priorities = [{ spell = 'shot' }]", ""), [""; 0], "the scenario has left it out");
}

#[test]
fn a_change_that_no_fight_uses_is_named_even_beside_one_that_shows() {
    let (used, idle) = ("spell.shot.damage.max=200", "spell.fireball.damage.max=40");
    let set = |set: &[&str]| warnings(&range(3, ""), |it| it.set = set.iter().map(|&it| it.into()).collect());
    let expected =
        [format!("--set {idle} made no difference to any fight, so the scenario may not use it at all")];
    assert_eq!((set(&[idle]), set(&[used, idle])), (expected.to_vec(), expected.to_vec()));
    assert_eq!(set(&[used]), [""; 0]);
    let swept = warnings(&range(3, ""), |it| it.sweep = "mob.lich.gold=1,2".parse().ok());
    assert!(swept[0].starts_with("--sweep mob.lich.gold made no difference"), "{swept:?}");
}
