//! Money loops.

use throng_sim::Game;

use super::*;
use crate::{MoneyLoop, MoneyLoops, statistics::keyed};

fn loops_in(game: &Game, content: &str) -> Vec<MoneyLoop> {
    let mut assets = assets();
    assets.overlay("planted.toml", content);
    let loops = MoneyLoops::of(&game.reload(assets).unwrap());
    assert!(!loops.is_unfinished);
    loops.found
}

fn stock_game() -> Game {
    Game::load(Plugins::stock(), assets()).unwrap()
}

#[test]
fn a_planted_loop_is_found_with_its_steps_and_its_line() {
    let game = stock_game();
    assert!(loops_in(&game, "").is_empty());
    let wares = "mob.merchant.sells = ['fang', 'hide', 'sunleaf']\n";
    for (content, line) in [
        (
            "recipe.cloak = { takes = { hide = 1, fang = 2 }, gold = 1, gives = { wolfskin_cloak = 1 } }",
            "planted.toml:2: recipe.cloak.gives: a loop makes 4 gold from nothing: buy 2 fang, buy 1 hide, craft recipe.cloak, sell 1 wolfskin_cloak",
        ),
        // Neither of its products pays for it alone, and one is worth something only in another recipe.
        (
            "item.scrap = {}\nitem.gem.price = 40\nrecipe.split = { takes = { hide = 1 }, gives = { gem = 1, scrap = 1 } }\n\
             recipe.melt = { takes = { scrap = 2 }, gives = { silk = 1 } }",
            "1 gold from nothing: buy 2 hide, craft recipe.melt, craft recipe.split 2 times, sell 2 gem, sell 1 silk",
        ),
        (
            "recipe.grind = { takes = { silk = 2 }, gives = { copper = 3 } }\nrecipe.spin = { takes = { copper = 1 }, gives = { silk = 1 } }",
            "4 gold from nothing: craft recipe.grind, craft recipe.spin 2 times, sell 1 copper",
        ),
        (
            "item.fang.usable.effects = [{ chance = { percent = 10, effects = [{ give = { item = 'elders_ring', count = 1 } }] } }]",
            "60 gold from nothing: buy 10 fang, use 10 fang, sell 1 elders_ring",
        ),
        (
            "quest.herbs = { giver = 'elder', repeats = 'always', objectives = [{ gather = 'sunleaf', count = 3 }], reward.gold = 13 }",
            "1 gold from nothing: buy 3 sunleaf, hand in quest.herbs",
        ),
        (
            "mob.merchant.stock = []\nitem.token.costs.laurel = 1\nmob.smith.sells = ['copper', 'token']\n\
             quest.tokens = { giver = 'elder', repeats = 'always', objectives = [{ gather = 'token' }], reward.currencies.laurel = 2 }",
            "1 currency.laurel from nothing: buy 1 token, hand in quest.tokens",
        ),
    ] {
        let found = loops_in(&game, &format!("{wares}{content}"));
        assert!(
            found.len() == 1 && found[0].to_string().ends_with(line) && found[0].limits.is_empty(),
            "{found:#?}"
        );
    }
}

#[test]
fn a_loop_through_limited_stock_says_so_and_hides_no_other() {
    let content = "item.copper_blade.price = 4000\nrecipe.brew = { takes = { mana_potion = 1 }, gives = { bone_staff = 1 } }";
    let found = loops_in(&stock_game(), content);
    assert_eq!(Vec::from_iter(found.iter().map(|it| (it.gain, it.limits.len()))), [(188.0, 0), (894.0, 1)]);
    assert!(
        found[1].to_string().contains("though vendors have only so much copper in stock"),
        "{}",
        found[1]
    );
}

#[test]
fn a_gift_without_end_is_a_loop_and_one_that_is_given_once_is_none() {
    let (game, gift) = (stock_game(), "effects = [{ give = { item = 'silk', count = 1 } }]");
    let dialogue = |first: &str| {
        format!(
            "dialogue.a = {{ mob = 'elder', text = 'a', choices = [{{ text = 'b', next = 'b', {first} }}] }}\n\
             dialogue.b = {{ text = 'b', choices = [{{ text = 'c', gives = {{ silk = 1 }} }}] }}"
        )
    };
    // The number of limits on each loop.
    for (content, limits) in [
        (dialogue("when.level = 2"), vec![0]),
        (dialogue("when.doing = 'strays'"), vec![1]),
        (dialogue("unless.holds.silk = 1"), vec![]),
        ("quest.chat = { giver = 'elder', repeats = 'always', objectives = [{ talk = 'elder' }], reward.gold = 5 }".into(), vec![0]),
        (format!("avatar.gunner.spells = ['spin']\nspell.spin = {{ target = 'self', {gift} }}"), vec![0]),
        (format!("avatar.gunner.spells = ['spin']\nspell.spin = {{ target = 'self', cooldown = 60, {gift} }}"), vec![1]),
        (format!("device.loom = {{ map = 'meadow', at = [0, 0, 0], {gift} }}"), vec![1]),
        (format!("item.mana_potion.usable.effects = [{{ buff = 'rich' }}]\nbuff.rich = {{ duration = 3, period = 1, {gift} }}"), vec![0]),
    ] {
        assert_eq!(Vec::from_iter(loops_in(&game, &content).iter().map(|it| it.limits.len())), limits, "{content}");
    }
}

#[test]
fn what_only_breaks_even_or_needs_a_drop_is_no_loop() {
    let content = "recipe.even = { takes = { healing_potion = 1 }, gives = { hide = 4 } }
        recipe.rich = { takes = { silk = 1 }, gives = { bone_staff = 9 } }
        recipe.there = { takes = { fang = 2 }, gives = { sunleaf = 1 } }
        recipe.back = { takes = { sunleaf = 1 }, gives = { fang = 2 } }";
    assert!(loops_in(&stock_game(), content).is_empty());
}

#[test]
fn in_random_crafting_trees_there_is_a_loop_just_when_something_is_made_for_less_than_it_sells() {
    let (game, mut with_loops) = (stock_game(), 0);
    for seed in 0..60 {
        let (mut count, mut content) = (0, String::from("mob.merchant.sells = ['i0', 'i1', 'i2']\n"));
        let mut roll = |below: u64| {
            count += 1;
            keyed(seed, 0, count) % below
        };
        // Each recipe makes one item of earlier ones, so the least cost of each follows in order.
        let (mut costs, mut pays) = (Vec::<f64>::new(), false);
        for item in 0..9 {
            let price = 1 + roll(if item < 3 { 20 } else { 90 });
            let mut cost = if item < 3 { price as f64 } else { f64::MAX };
            content += &format!("item.i{item}.price = {price}\n");
            for way in 0..if item < 3 { 0 } else { 2 } {
                let (first, [a, b, made], gold) = (roll(item - 1), [0; 3].map(|_| 1 + roll(3)), roll(9));
                let second = first + 1 + roll(item - 1 - first);
                content += &format!(
                    "recipe.r{item}_{way} = {{ takes = {{ i{first} = {a}, i{second} = {b} }}, gold = {gold}, gives = {{ i{item} = {made} }} }}\n"
                );
                cost = cost.min(
                    (costs[first as usize] * a as f64 + costs[second as usize] * b as f64 + gold as f64)
                        / made as f64,
                );
            }
            pays |= price as f64 / 4.0 > cost + 1e-9;
            costs.push(cost);
        }
        let found = loops_in(&game, &content);
        assert_eq!(!found.is_empty(), pays, "{content}");
        assert!(found.iter().all(|it| it.gain > 0.0));
        with_loops += u32::from(pays);
    }
    assert!((10..50).contains(&with_loops), "{with_loops}");
}
