//! Bags, loot, vendors, equipment and trades.

use throng_schema::EntityId;
use throng_sim::{
    Input, Notice, Proposal,
    rules::{Purse, Stat, Stats},
};

use crate::{host::Host, mobs::kennel};

pub(crate) const CAMP: &str = "
    [spawn.shop]
    map = 'test'
    mob = 'merchant'
    at = [0, 0, 2]
    [avatar.pauper]
    extends = 'adventurer'
    bag_slots = 2
";

const HURT: &str = "
    [avatar.patient]
    extends = 'adventurer'
    spells = ['prick']
    [spell.prick]
    target = 'self'
    damage = { school = 'fire', min = 150, max = 150 }
";

type Bags = (u32, Vec<(String, u32)>, Vec<String>);

pub(crate) fn holder(host: &mut Host, class: &str, at: [f32; 3], holdings: &[(&str, i64)]) -> EntityId {
    let holdings = holdings.iter().map(|&(asset, count)| (asset.to_owned(), count)).collect();
    host.try_join(|join| {
        (join.avatar, join.at, join.holdings) = (Some(class.into()), Some(at.into()), holdings)
    })
    .unwrap()
}

fn camp(more: &str, class: &str, holdings: &[(&str, i64)]) -> (Host, EntityId, EntityId) {
    let mut host = Host::new(&format!("{CAMP}{more}"));
    let me = holder(&mut host, class, [0.0; 3], holdings);
    host.tick();
    let merchant = host.of_kind("mob.merchant")[0];
    (host, me, merchant)
}

/// Gives a command, lets it settle, and returns why it was refused.
pub(crate) fn attempt(
    host: &mut Host,
    me: EntityId,
    name: &str,
    value: &impl serde::Serialize,
) -> Option<String> {
    let before = host.refusals().len();
    host.command(me, name, value);
    host.run(8);
    host.refusals().into_iter().nth(before)
}

fn bags(host: &Host) -> Bags {
    host.seen("bags").pop().unwrap().1
}

#[test]
fn buying_and_selling_go_through_the_ledger() {
    let (mut host, me, merchant) = camp("", "adventurer", &[("gold", 100), ("item.hide", 3)]);
    assert_eq!(attempt(&mut host, me, "buy", &(merchant, "healing_potion", 3u32)), None);
    assert_eq!(attempt(&mut host, me, "sell", &(merchant, "hide", 2u32)), None);
    assert_eq!(bags(&host), (16, vec![("healing_potion".into(), 3), ("hide".into(), 1)], vec![]));
    assert_eq!((host.holds(me, "gold"), host.field(me, "purse.gold")), (70, Some(70i64)));
    for (command, item, count, reason) in [
        ("buy", "iron_sword", 2, "not enough gold"),
        ("buy", "iron_sword", u32::MAX, "not enough gold"),
        ("buy", "bone_staff", 1, "they do not deal in that"),
        ("buy", "healing_potion", 0, "there is no such item"),
        ("sell", "hide", 2, "you do not have that in your bags"),
        ("sell", "", 1, "there is no such item"),
    ] {
        assert_eq!(attempt(&mut host, me, command, &(merchant, item, count)).unwrap(), reason);
    }
    let far = holder(&mut host, "adventurer", [0.0, 0.0, 8.0], &[("gold", 100)]);
    assert_eq!(attempt(&mut host, far, "buy", &(merchant, "healing_potion", 1u32)).unwrap(), "out of range");
    assert_eq!((host.holds(me, "gold"), host.suspicions().is_empty()), (70, false));
}

#[test]
fn repeating_a_command_rapidly_consumes_its_inputs_once() {
    let (mut host, me, merchant) =
        camp(HURT, "patient", &[("gold", 70), ("item.hide", 1), ("item.healing_potion", 5)]);
    host.zap(me, "prick", me);
    host.stalled = Some(Vec::new());
    for _ in 0..20 {
        host.command(me, "sell", &(merchant, "hide", 1u32));
        host.command(me, "drop", &("hide", 1u32));
        host.command(me, "buy", &(merchant, "iron_sword", 1u32));
        host.command(me, "use_item", &"healing_potion");
        host.tick();
    }
    host.stalled.take().unwrap().into_iter().for_each(|intent| host.commit(intent));
    host.run(5);
    let held =
        ["gold", "item.hide", "item.iron_sword", "item.healing_potion"].map(|asset| host.holds(me, asset));
    assert_eq!(
        (held, host.of_kind("item.hide").len(), host.seen::<crate::host::Damaged>("healed").len()),
        ([13, 0, 1, 4], 0, 1)
    );
}

#[test]
fn a_purchase_or_trade_into_a_full_bag_or_a_sale_at_the_gold_cap_changes_nothing() {
    let (mut host, me, merchant) =
        camp("", "pauper", &[("gold", i64::MAX - 2), ("item.hide", 20), ("item.healing_potion", 9)]);
    assert_eq!(
        attempt(&mut host, me, "sell", &(merchant, "hide", 1u32)).unwrap(),
        "you cannot hold that much gold"
    );
    assert_eq!(
        attempt(&mut host, me, "buy", &(merchant, "healing_potion", 2u32)).unwrap(),
        "your bags are full"
    );
    for (changes, answer) in [
        (vec![("item.fang", 1)], Some("your bags are full")),
        (vec![("gold", 3)], Some("you cannot hold that much gold")),
        (vec![("gold", i64::MIN), ("gold", i64::MAX)], Some("not enough gold")),
        (vec![("quest.strays", 1)], Some("there is no such item")),
        (vec![("item.fang", 1), ("item.hide", -20)], None),
    ] {
        assert!(!host.notices.iter().any(|notice| matches!(notice, Notice::Intent(_))));
        let changes = changes.into_iter().map(|(asset, count)| (asset.to_owned(), count)).collect();
        host.tell(me, &Proposal { deal: 9, changes, reason: "a test".into() });
        host.tick();
        match host.notices.last().unwrap() {
            Notice::Declined { deal: 9, reason, .. } => assert_eq!(Some(reason.as_str()), answer),
            Notice::Intent(intent) => assert_eq!((intent.deal, answer), (Some(9), None)),
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn what_the_store_refuses_is_released() {
    let (mut host, me, merchant) = camp("", "pauper", &[("gold", 60)]);
    host.stalled = Some(Vec::new());
    attempt(&mut host, me, "buy", &(merchant, "iron_sword", 1u32));
    let intent = host.stalled.take().unwrap().remove(0);
    host.inputs.push(Input::Ledger { avatar: me, op: intent.op, outcome: Err("it is down".into()) });
    host.tick();
    assert_eq!(attempt(&mut host, me, "buy", &(merchant, "oak_staff", 1u32)), None);
    assert_eq!(
        (host.refusals(), bags(&host).1),
        (vec!["it is down".to_owned()], vec![("oak_staff".to_owned(), 1)])
    );
}

#[test]
fn whatever_is_tried_while_the_store_lags_bags_never_overfill_and_the_copy_ends_right() {
    for seed in 0..6 {
        let (mut host, me, merchant) = camp("", "pauper", &[("gold", 3000), ("item.hide", 15)]);
        let mut rng = fastrand::Rng::with_seed(seed);
        host.stalled = Some(Vec::new());
        for _ in 0..400 {
            let (item, count) = (
                rng.choice(["hide", "healing_potion", "iron_sword", "oak_staff"]).unwrap(),
                rng.u32(1..4) / 2 + 1,
            );
            match rng.u8(..6) {
                0 | 1 => host.command(me, "buy", &(merchant, item, count / 2 + rng.u32(..2))),
                2 => host.command(me, "sell", &(merchant, item, count - rng.u32(..2))),
                3 => host.command(me, rng.choice(["equip", "unequip"]).unwrap(), &item),
                _ => {
                    let waiting = host.stalled.as_mut().unwrap();
                    match (!waiting.is_empty()).then(|| waiting.remove(0)) {
                        Some(it) if rng.u8(..4) == 0 => host.inputs.push(Input::Ledger {
                            avatar: me,
                            op: it.op,
                            outcome: Err("no".into()),
                        }),
                        it => it.into_iter().for_each(|it| host.commit(it)),
                    }
                }
            }
            host.tick();
            assert_eq!(host.sim.get::<Purse>(me).unwrap().gold(), host.holds(me, "gold"));
        }
        let all = host.seen::<Bags>("bags");
        let stack = |item: &str| {
            [("hide", 20), ("healing_potion", 10)].iter().find(|it| it.0 == item).map_or(1, |it| it.1)
        };
        assert!(
            all.len() > 20
                && all.iter().all(|(_, bags)| bags
                    .1
                    .iter()
                    .map(|it| it.1.div_ceil(stack(&it.0)))
                    .sum::<u32>()
                    <= 2)
        );
    }
}

#[test]
fn worn_items_count_take_no_slot_cannot_be_sold_and_are_kept_only_while_held() {
    let (mut host, me, merchant) =
        camp("", "pauper", &[("item.iron_sword", 1), ("item.bandit_blade", 1), ("item.oak_staff", 1)]);
    let power = |host: &Host, id| host.sim.get::<Stats>(id).unwrap().thousandths(Stat::Power);
    assert_eq!(attempt(&mut host, me, "equip", &"bandit_blade").unwrap(), "your level is too low");
    ["oak_staff", "iron_sword"]
        .into_iter()
        .for_each(|item| assert_eq!(attempt(&mut host, me, "equip", &item), None));
    assert_eq!((power(&host, me), bags(&host).2), (4000, vec!["iron_sword".to_owned()]));
    assert_eq!(
        attempt(&mut host, me, "sell", &(merchant, "iron_sword", 1u32)).unwrap(),
        "you do not have that in your bags"
    );
    assert_eq!(attempt(&mut host, me, "unequip", &"iron_sword").unwrap(), "your bags are full");
    let saved = host.leave(me);
    for (held, expected) in [(1, 4000), (0, 0)] {
        let holdings =
            vec![("item.iron_sword".to_owned(), held), ("item.removed_from_the_game".to_owned(), 5)];
        let id = host.try_join(|join| (join.saved, join.holdings) = (Some(saved.clone()), holdings)).unwrap();
        attempt(&mut host, id, "refresh", &());
        assert_eq!((power(&host, id), bags(&host).1), (expected, vec![]));
    }
}

#[test]
fn a_corpse_is_its_killers_until_their_rights_run_out() {
    let (mut host, dog) = kennel(
        [0.0; 3],
        "health = 1\ncorpse = 100\nloot = 'rich'\n[loot.rich]\ngold = [7, 7]\nitems = [{ item = 'fang', count = [2, 2] }]",
    );
    let [killer, other] = [1.0, -1.0].map(|x| host.join([x, 0.0, 0.0]));
    assert_eq!(attempt(&mut host, killer, "loot", &dog).unwrap(), "there is nothing to take");
    host.zap(killer, "strike", dog);
    assert_eq!(host.field(dog, "loot.lootable"), Some(true));
    assert_eq!(attempt(&mut host, other, "loot", &dog).unwrap(), "that is not yours to take");
    let mut late = host.sim.snapshot();
    assert_eq!(attempt(&mut host, killer, "loot", &dog), None);
    assert_eq!(host.seen("looted"), [(killer, (7i64, vec![("fang".to_owned(), 2u32)]))]);
    assert_eq!((host.holds(killer, "gold"), host.field::<bool>(dog, "loot.lootable")), (12, None));

    host.sim =
        throng_sim::Sim::restore(&host.game, &std::mem::replace(&mut late, host.sim.snapshot())).unwrap();
    host.leave(killer);
    host.run(1800);
    assert_eq!((attempt(&mut host, other, "loot", &dog), host.holds(other, "item.fang")), (None, 2));
}

#[test]
fn of_two_who_grab_at_once_one_gets_it_also_across_a_cell_border() {
    let (mut host, mut winners) = (Host::new(""), [0; 2]);
    // The meadow's cells meet at x = -16.
    let pair = [-17.0, -15.0].map(|x| holder(&mut host, "adventurer", [x, 0.0, 0.0], &[("item.fang", 10)]));
    assert_ne!(pair[0].birthplace(), pair[1].birthplace());
    for round in 0..20 {
        let before = pair.map(|id| host.holds(id, "item.fang"));
        let dropper = if before[round % 2] > 0 { round % 2 } else { 1 - round % 2 };
        assert_eq!(attempt(&mut host, pair[dropper], "drop", &("fang", 1u32)), None);
        let fang = host.of_kind("item.fang")[0];
        for _ in 0..8 {
            pair.into_iter().for_each(|id| host.command(id, "loot", &fang));
            host.tick();
        }
        let after = pair.map(|id| host.holds(id, "item.fang"));
        assert_eq!((after[0] + after[1], host.of_kind("item.fang").len()), (20, 0));
        winners[usize::from((after == before) == (dropper == 1))] += 1;
    }
    assert!(winners.iter().all(|&wins| wins > 3), "{winners:?}");
}

#[test]
fn a_looter_who_leaves_at_any_instant_leaves_the_item_in_exactly_one_place() {
    let mut outcomes = Vec::new();
    for instant in 0..6 {
        let mut host =
            Host::new("[spawn.herb]\nmap = 'test'\nobject = 'sunleaf'\nat = [0, 0, 1]\nrespawn = 99");
        let [first, second] = [1.0, -1.0].map(|x| host.join([x, 0.0, 0.0]));
        let herb = host.of_kind("object.sunleaf")[0];
        host.command(first, "loot", &herb);
        host.run(instant);
        host.leave(first);
        host.run(12);
        attempt(&mut host, second, "loot", &herb);
        outcomes.push([first, second].map(|id| host.holds(id, "item.sunleaf")));
    }
    outcomes.dedup();
    assert_eq!(outcomes, [[0, 1], [1, 0]]);
}

#[test]
fn what_does_not_fit_stays_in_the_chest_which_comes_back_once_emptied() {
    let chest = "[spawn.box]\nmap = 'test'\nobject = 'box'\nat = [1, 0, 0]\nrespawn = 2\n[object.box]\nloot = 'box'\n\
        [loot.box]\nitems = [{ item = 'fang' }, { item = 'hide' }, { item = 'silk', percent = 0 }]\none_of = [{ item = 'oak_staff' }]";
    let (mut host, me, _) = camp(chest, "pauper", &[]);
    let chest = host.of_kind("object.box")[0];
    assert_eq!(attempt(&mut host, me, "loot", &chest).unwrap(), "your bags are full");
    attempt(&mut host, me, "drop", &("fang", 1u32));
    assert_eq!(attempt(&mut host, me, "loot", &chest), None);
    assert_eq!(
        (bags(&host).1, host.of_kind("object.box")),
        (vec![("hide".into(), 1), ("oak_staff".into(), 1)], vec![])
    );
    host.until(60, |host| host.of_kind("object.box").len() == 1);
    assert!(host.until(3600, |host| host.of_kind("item.fang").is_empty()) > 3400);
}

#[test]
fn an_item_that_would_do_nothing_is_kept_and_one_that_is_used_tells_its_cooldown() {
    let (mut host, me, _) = camp(HURT, "patient", &[("item.healing_potion", 2), ("item.mana_potion", 1)]);
    for item in ["healing_potion", "mana_potion"] {
        attempt(&mut host, me, "use_item", &item);
    }
    host.zap(me, "prick", me);
    assert_eq!(attempt(&mut host, me, "use_item", &"healing_potion"), None);
    attempt(&mut host, me, "use_item", &"healing_potion");
    let codes = host.seen::<(String, String, String)>("refused").into_iter().map(|(_, (_, _, code))| code);
    assert_eq!(codes.collect::<Vec<_>>(), ["no_effect", "no_effect", "not_ready"]);
    assert_eq!(["item.healing_potion", "item.mana_potion"].map(|asset| host.holds(me, asset)), [1, 1]);
    let until: u64 = host.seen("item_cooldown").pop().unwrap().1;
    host.run((until - host.sim.now()) as usize);
    assert_eq!(attempt(&mut host, me, "use_item", &"healing_potion"), None);
}
