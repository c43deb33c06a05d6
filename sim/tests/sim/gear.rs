//! Unique items, bag slots, currencies, vendors and crafting, with the content of `docs/items.md` as it is printed there.

use throng_schema::EntityId;
use throng_sim::{
    Game, Input, Notice, Plugins, Proposal,
    rules::{Damage, Piece, Stat, Stats, at_service},
};

use crate::{
    host::{Host, assets},
    items::holder,
};

const CAMP: &str = "
    spawn.pedlar = { map = 'test', mob = 'pedlar', at = [0, 0, 2] }
    spawn.forge = { map = 'test', mob = 'smith', at = [2, 0, 0] }
    spawn.vein = { map = 'test', object = 'vein', at = [-2, 0, 0], respawn = 0.1 }
    avatar.pauper = { extends = 'adventurer', bag_slots = 3 }
";
const BLADE: &str = "runed_blade#a00000000001";

pub(crate) fn manual() -> String {
    let pages = [
        include_str!("../../../docs/items.md"),
        include_str!("../../../docs/economy.md"),
        include_str!("../../../docs/groups.md"),
    ];
    pages
        .concat()
        .replace("\r\n", "\n")
        .split("```")
        .filter_map(|block| block.strip_prefix("toml\n"))
        .collect()
}

fn camp(holdings: &[(&str, i64)]) -> (Host, EntityId) {
    let mut assets = assets(CAMP);
    assets.insert("content/manual.toml", manual());
    let game = Game::load(Plugins::stock(), assets).unwrap_or_else(|error| panic!("{error}"));
    let mut host = Host::on(game, "test", 1).made_strict();
    let me = holder(&mut host, "pauper", [0.0; 3], holdings);
    host.run(4);
    (host, me)
}

/// The names of the pieces that the ledger holds for it.
pub(crate) fn pieces(host: &Host, me: EntityId) -> Vec<String> {
    let held = host
        .ledger
        .iter()
        .filter(|((owner, asset), count)| *owner == me && asset.contains('#') && **count > 0);
    held.map(|((_, asset), _)| asset["item.".len()..].to_owned()).collect()
}

fn stat(host: &Host, me: EntityId, stat: Stat) -> i64 {
    host.sim.get::<Stats>(me).unwrap().thousandths(stat)
}

fn layout(host: &Host) -> Vec<(u32, String, u32)> {
    host.seen("bag_layout").pop().unwrap().1
}

fn verdict(host: &mut Host, me: EntityId, changes: &[(&str, i64)], reason: String) -> Option<String> {
    let changes = changes.iter().map(|&(asset, amount)| (asset.into(), amount)).collect();
    let deal = host.sim.now();
    host.tell(me, &Proposal { deal, changes, reason });
    host.run(4);
    host.notices.iter().find_map(|notice| match notice {
        Notice::Declined { deal: declined, code, .. } if *declined == deal => Some(code.clone()),
        _ => None,
    })
}

#[test]
fn each_piece_is_rolled_for_itself_within_what_its_item_allows() {
    let (host, me) = camp(&[("item.runed_blade", 90)]);
    let names = pieces(&host, me);
    let all = Vec::from_iter(names.iter().map(|name| Piece::of(name).unwrap()));
    assert_eq!((all.len(), host.holds(me, "item.runed_blade")), (90, 0));
    assert_eq!(std::collections::BTreeSet::from_iter(all.iter().map(|it| it.id)).len(), 90);
    for (piece, name) in all.iter().zip(&names) {
        assert_eq!(piece.to_string(), *name);
        assert!(piece.affixes.iter().all(|it| (50..=100).contains(&it.1)), "{name}");
        assert!(
            matches!(piece.affixes[..], [_] | [("bear", _), ("keen", _)] | [("keen", _), ("bear", _)]),
            "{name}"
        );
    }
    assert!((25..65).contains(&all.iter().filter(|it| it.affixes.len() == 2).count()));
}

#[test]
fn a_piece_binds_as_it_is_worn_and_gives_its_rolls_and_upgrades_also_after_a_logout() {
    let (mut host, me) = camp(&[(&format!("item.{BLADE}:bear=50"), 1), ("gold", 60), ("item.fang", 5)]);
    let bare = [Stat::Health, Stat::Power].map(|it| stat(&host, me, it));
    let gains =
        |host: &Host, me| [stat(host, me, Stat::Health) - bare[0], stat(host, me, Stat::Power) - bare[1]];
    assert_eq!(host.ask(me, "equip", &format!("{BLADE}:bear=100")).unwrap(), "not_held");
    assert_eq!(host.ask(me, "equip", &format!("{BLADE}:bear=50")), None);
    assert_eq!((pieces(&host, me), gains(&host, me)), (vec![format!("{BLADE}:bear=50,b")], [20_000, 8000]));

    assert_eq!(host.ask(me, "upgrade", &format!("{BLADE}:bear=50,b")), None);
    let upgraded = format!("{BLADE}:bear=50,u1,b");
    assert_eq!([host.holds(me, "gold"), host.holds(me, "item.fang")], [10, 0]);
    assert_eq!(host.ask(me, "upgrade", &upgraded).unwrap(), "no_upgrade");
    let me = host.relog(me);
    host.run(3);
    assert_eq!((pieces(&host, me), gains(&host, me)), (vec![upgraded.clone()], [22_000, 8800]));

    assert_eq!(host.ask(me, "unequip", &upgraded), None);
    assert_eq!(gains(&host, me), [0, 0]);
    assert_eq!(
        verdict(&mut host, me, &[(&format!("item.{upgraded}"), -1)], "trade".into()).unwrap(),
        "bound"
    );
    assert_eq!(
        verdict(&mut host, me, &[(&format!("item.{upgraded}"), -1)], at_service("mail")).unwrap(),
        "bound"
    );
    assert_eq!(host.ask(me, "drop", &(&upgraded, 1u32)), None);
    assert!(pieces(&host, me).is_empty() && host.of_kind("item.runed_blade").is_empty());
}

#[test]
fn a_death_wears_a_piece_out_and_a_smith_repairs_it() {
    let (mut host, me) = camp(&[(&format!("item.{BLADE}:w47,b"), 1), ("gold", 40)]);
    let bare = stat(&host, me, Stat::Power);
    assert_eq!(host.ask(me, "equip", &format!("{BLADE}:w47,b")), None);
    assert_eq!(stat(&host, me, Stat::Power), bare + 8000);
    host.tell(me, &Damage::new(me, throng_sim::Key::new("fire"), 9999));
    host.run(6);
    assert_eq!((pieces(&host, me), stat(&host, me, Stat::Power)), (vec![format!("{BLADE}:w50,b")], bare));
    host.run(400);
    host.tell(me, &throng_sim::Summon { to: [0.0; 3].into() });
    host.run(4);
    assert_eq!(host.ask(me, "repair", &()), None);
    assert_eq!((pieces(&host, me), stat(&host, me, Stat::Power)), (vec![format!("{BLADE}:b")], bare + 8000));
    assert_eq!((host.holds(me, "gold"), host.ask(me, "repair", &()).unwrap()), (0, "no_effect".into()));
}

#[test]
fn a_piece_that_is_dropped_or_sold_comes_back_the_same_and_none_can_be_devised() {
    let name = format!("{BLADE}:keen=77");
    let (mut host, me) = camp(&[(&format!("item.{name}"), 1)]);
    assert_eq!(host.ask(me, "drop", &(&name, 1u32)), None);
    let lying = host.the("item.runed_blade");
    assert_eq!(host.ask(me, "loot", &lying), None);
    let pedlar = host.the("mob.pedlar");
    assert_eq!(host.ask(me, "sell", &(pedlar, &name, 1u32)), None);
    assert_eq!((pieces(&host, me).len(), host.holds(me, "gold")), (0, 50));
    assert_eq!(host.ask(me, "buy", &(pedlar, "medal#a00000000002:bear=100", 1u32)).unwrap(), "not_dealt_in");
    assert_eq!(host.ask(me, "buy_back", &(pedlar, &name)), None);
    assert_eq!((pieces(&host, me), host.holds(me, "gold")), (vec![name.clone()], 0));
    assert_eq!(host.ask(me, "buy_back", &(pedlar, &name)).unwrap(), "sold_out");
}

#[test]
fn of_two_who_order_the_last_wares_at_once_one_gets_them_and_they_come_back_in_time() {
    let (mut host, me) = camp(&[("gold", 500)]);
    let (other, pedlar) =
        (holder(&mut host, "pauper", [1.0, 0.0, 1.0], &[("gold", 500)]), host.the("mob.pedlar"));
    host.command(other, "buy", &(pedlar, "healing_potion", 3u32));
    host.ask(me, "buy", &(pedlar, "healing_potion", 3u32));
    assert_eq!(host.holds(me, "item.healing_potion") + host.holds(other, "item.healing_potion"), 3);
    assert_eq!(host.refusals(), ["they have not that many left"]);
    let left = |host: &mut Host| {
        host.ask(me, "browse", &pedlar);
        host.seen::<(Vec<(String, u32)>, Vec<(String, u32, i64)>)>("wares").pop().unwrap().1.0[0].1
    };
    assert_eq!(left(&mut host), 2);
    (0..60 * 30).for_each(|_| _ = host.sim.tick(&[] as &[Input]));
    assert_eq!(left(&mut host), 3);
}

#[test]
fn a_vendor_takes_other_currencies_and_none_passes_its_cap() {
    let (mut host, me) = camp(&[("currency.valor", 15)]);
    let pedlar = host.the("mob.pedlar");
    assert_eq!(host.ask(me, "buy", &(pedlar, "medal", 2u32)).unwrap(), "not_enough_currency");
    assert_eq!(host.ask(me, "buy", &(pedlar, "medal", 1u32)), None);
    let [currencies, _]: [Vec<(String, i64)>; 2] = host.seen("wallet").pop().unwrap().1;
    assert_eq!(currencies, [("valor".into(), 5)]);
    assert_eq!(
        verdict(&mut host, me, &[("currency.valor", 996)], "grant".into()).unwrap(),
        "too_much_currency"
    );
    assert_eq!(verdict(&mut host, me, &[("currency.valor", 995)], "grant".into()), None);
}

#[test]
fn gathering_teaches_what_a_recipe_needs_and_crafting_needs_its_station() {
    let (mut host, me) = camp(&[("gold", 10)]);
    assert_eq!(host.ask(me, "craft", &("runed_blade", 1u32)).unwrap(), "skill_too_low");
    for _ in 0..6 {
        let vein = host.the("object.vein");
        assert_eq!(host.ask(me, "loot", &vein), None);
    }
    let ore = host.holds(me, "item.ore");
    assert_eq!(host.holds(me, "skill.mining"), 6);
    assert_eq!(host.ask(me, "craft", &("runed_blade", 4u32)).unwrap(), "not_held");
    let far =
        holder(&mut host, "pauper", [20.0, 0.0, 0.0], &[("item.ore", 6), ("gold", 10), ("skill.mining", 9)]);
    assert_eq!(host.ask(far, "craft", &("runed_blade", 1u32)).unwrap(), "no_service");
    assert_eq!(verdict(&mut host, far, &[("gold", -1)], at_service("bank")).unwrap(), "no_service");

    assert_eq!(host.ask(me, "craft", &("runed_blade", 1u32)), None);
    assert_eq!(["item.ore", "gold", "skill.mining"].map(|it| host.holds(me, it)), [ore - 6, 0, 7]);
    assert_eq!(host.seen::<Vec<(String, u32)>>("crafted")[0].1, [(pieces(&host, me).remove(0), 1)]);
}

#[test]
fn stacks_stay_where_they_are_put_and_split_ones_make_way() {
    let (mut host, me) = camp(&[("item.fang", 10), ("item.hide", 1)]);
    let placed =
        |all: &[(u32, &str, u32)]| Vec::from_iter(all.iter().map(|it| (it.0, it.1.to_owned(), it.2)));
    assert_eq!(host.ask(me, "move_item", &(0u32, 2u32, 4u32)), None);
    assert_eq!(host.ask(me, "move_item", &(1u32, 0u32, 0u32)), None);
    assert_eq!(host.ask(me, "move_item", &(1u32, 3u32, 0u32)).unwrap(), "no_such_slot");
    let me = host.relog(me);
    host.ask(me, "refresh", &());
    assert_eq!(layout(&host), placed(&[(0, "hide", 1), (1, "fang", 6), (2, "fang", 4)]));
    assert_eq!(verdict(&mut host, me, &[("item.silk", 2)], "grant".into()), None);
    assert_eq!(layout(&host), placed(&[(0, "hide", 1), (1, "fang", 10), (2, "silk", 2)]));
}

#[test]
fn whatever_is_moved_gained_and_lost_the_slots_add_up_to_the_ledger() {
    let (mut host, me) = camp(&[]);
    let mut random = fastrand::Rng::with_seed(20);
    for _ in 0..300 {
        let item = random.choice(["item.fang", "item.hide"]).unwrap();
        verdict(&mut host, me, &[(item, random.i64(-15..20))], "grant".into());
        host.command(me, "move_item", &(random.u32(..4), random.u32(..4), random.u32(..12)));
        host.tick();
        let stacks = layout(&host);
        let sum =
            stacks.iter().filter(|it| it.1 == item["item.".len()..]).map(|it| i64::from(it.2)).sum::<i64>();
        assert_eq!(sum, host.holds(me, item), "{stacks:?}");
        assert!(
            stacks.is_sorted_by(|a, b| a.0 < b.0)
                && stacks.iter().all(|it| it.0 < 3 && (1..=20).contains(&it.2))
        );
    }
}

#[test]
fn content_that_would_break_a_piece_is_refused_with_the_cause() {
    for (content, cause) in [
        ("item.x = { durability = 5, stack = 2 }", "a unique item does not stack"),
        ("recipe.x = { takes = { copper_blade = 1 }, gives = { fang = 1 } }", "item.copper_blade is unique"),
        ("recipe.x = { gives = { fang = 1 } }", "from nothing"),
        ("recipe.x = { gold = 1, gives = { fang = 1 }, station = 'loom' }", "no mob has `loom`"),
        (&format!("item.{} = {{ binds = 'equip' }}", "x".repeat(60)), "passes 72 bytes"),
        (
            "mob.x = { extends = 'merchant', stock = [{ item = 'fang', count = 1, restock = 1 }] }",
            "not among what",
        ),
    ] {
        let error = Game::load(Plugins::stock(), assets(content)).err().expect(content).to_string();
        assert!(error.contains(cause) && error.contains("content/test.toml:1"), "{error}");
    }
}
