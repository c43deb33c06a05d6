//! How the players play.

use throng_sim::Input;

use super::*;
use crate::iteration;

/// The ticks at which the first iteration's casts arrive.
fn presses(text: &str) -> Vec<u64> {
    let study = study(text, 1, |_| {});
    let (lineup, mut ticks) = (study.lineup(&study.edition.game, &[]).unwrap(), Vec::new());
    let is_cast =
        |input: &&Input| matches!(input, Input::Command { command, .. } if *command == lineup.words.cast);
    let mut sim = iteration::new_sim(&lineup, 1).unwrap();
    iteration::show(&lineup, &mut sim, 1, &mut |sim, inputs, _| {
        ticks.extend(inputs.iter().filter(is_cast).map(|_| sim.now()));
    })
    .unwrap();
    ticks
}

#[test]
fn a_surprise_costs_reaction_and_latency_and_a_timer_does_not() {
    assert_eq!(presses(&range(3, "")), [3, 33, 63]);
    assert_eq!(presses(&range(3, ", reaction = 0.3, latency = 0.1")), [15, 45, 75]);
    // Each press waits for the result of the last.
    assert_eq!(presses(&range(5, ", latency = 1.5")), [48, 95, 142]);
    // 37.5 ticks are 38 and 37 in turn.
    assert_eq!(presses(&range(6, ", latency = 1.25")), [41, 80, 120, 159]);
}

#[test]
fn a_priority_list_of_the_scenario_replaces_the_class_s() {
    let list = ", priorities = [{ spell = 'shot', when = 'time >= 2 and time < 4' }]";
    assert_eq!(presses(&range(6, list)).len(), 2);
}

#[test]
fn a_cast_under_way_is_not_pressed_again_for_its_buff_or_past_its_cooldown_or_mana() {
    let content = "content = '''
        avatar.gunner = { mana = 25, spells = ['curse', 'bomb', 'drain'] }
        spell.curse = { range = 30, cast_time = 1, effects = [{ buff = 'cursed' }] }
        spell.bomb = { range = 30, cast_time = 1, cooldown = 60 }
        spell.drain = { range = 30, cast_time = 1, cost = 10 }
        buff.cursed = { duration = 60, harmful = true }
    '''";
    let list =
        "[{ spell = 'curse', when = 'not target.buff.cursed' }, { spell = 'bomb' }, { spell = 'drain' }]";
    let text = format!("{}{content}", range(10, &format!(", reaction = 0.3, priorities = {list}")));
    let spells = &json(&text, 1, |_| {})["actors"][0]["spells"];
    for (name, casts) in [("curse", 1.0), ("bomb", 1.0), ("drain", 2.0)] {
        let spell = named(spells, name);
        assert_eq!((mean(&spell["casts"]), mean(&spell["refused"])), (casts, 0.0), "{name}");
    }
}

#[test]
fn a_player_walks_round_a_wall_to_see_its_target() {
    let text = "map = 'empty'
        content = 'map.empty.extends = \"meadow\"'
        end = { when = 'time', seconds = 10 }
        actors = [{ class = 'gunner', at = [0, 0, 33] }, { mob = 'dummy', at = [0, 0, 38] }]";
    let presses = presses(text);
    // The wall's end is 10 m away, and the gunner walks 5 m a second.
    assert!((60..150).contains(&presses[0]) && presses.len() >= 5, "{presses:?}");
}

#[test]
fn a_grinder_kills_loots_and_is_paid_by_the_ledger() {
    let text = "map = 'plaza'
        end = { when = 'time', seconds = 60 }
        actors = [{ class = 'gunner', at = [-15, 0, 0], loot = true }, { mob = 'rat', at = [0, 0, 0], count = 2, radius = 3 }]
        content = '''
            mob.rat = { extends = 'dog', gold = 7, experience = 3, loot = 'rat' }
            loot.rat = { items = [{ item = 'fang' }] }
        '''";
    let report = json(text, 1, |_| {});
    let [kills, gold, experience, items] = ["kills", "gold", "experience", "items"]
        .map(|it| mean(&report["actors"][0][format!("{it}_per_hour")]) / 60.0);
    assert!(kills >= 8.0 && (kills - 2.0..=kills).contains(&items), "{kills} kills, {items} items");
    assert_eq!((gold, experience), (7.0 * kills, 3.0 * kills));
    assert_eq!(mean(&report["actors"][1]["deaths"]), kills);
    assert!(mean(&report["teams"][0]["time_to_kill"]) < 5.0);
}

#[test]
fn a_hurt_player_rests_before_the_next_fight() {
    let text = |fields: &str| {
        format!(
            "map = 'plaza'\nend = {{ when = 'time', seconds = 40 }}\n\
             actors = [{{ class = 'gunner', at = [0, 0, 0]{fields} }}, {{ mob = 'rat', at = [9, 0, 0] }}]\n\
             content = '''\nmob.rat = {{ extends = 'dummy', health = 1 }}\navatar.gunner.stats.regeneration = 1\n\
             spell.shot.damage.min = 1\nspell.shot.caster_effects = [{{ mana = -20 }}]\navatar.gunner.mana = 100\n'''"
        )
    };
    let kills = |fields| mean(&json(&text(fields), 1, |_| {})["actors"][1]["deaths"]);
    assert!(kills("") >= 6.0);
    // Its mana never comes back.
    assert_eq!(kills(", rest_below = 50"), 3.0);
}
