//! Looting. A corpse, a chest, a plant and an item on the ground all hold their goods in the same way.
//!
//! The holder decides, so of two who grab at once one gets it, on whichever side of a border they stand.
//! It offers its goods to one looter, who reserves what fits and says what it took in the same turn.

use bevy_ecs::{component::Component, query::Has};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{
    Blueprint, Check, Definition, Dice, Key, Look, Map, Neighbour, Outcome, Registry, Settled, Turn,
    limits::NAME_BYTES,
};
use throng_schema::{Audience, Delivery, EntityId, Pose, Tick, record};

use crate::{
    base::{
        checks, conduct,
        health::Health,
        identity::Identity,
        limits::BAG_SLOTS,
        refusal::{self, Refusal},
    },
    definitions::{
        item::{Changes, GOLD, ItemDef, item_of},
        loot_table::LootDef,
        phase::{self, PhaseDef},
        recipe::Skill,
    },
    items::holdings::{Holdings, Purpose, Stack, Trader, TraderItem},
};

/// Mail takes two ticks at most. After this many the looter has left, and has taken nothing.
const OFFER_TICKS: Tick = 10;

/// A chest, a plant or the like. It goes when it is empty.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ObjectDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Its model in the 3D view. Without one, it is a plain figure.
    look: Option<Look>,
    /// What it holds.
    loot: Key<LootDef>,
    /// The skill that gathering it asks for, and gives.
    skill: Option<Skill>,
    /// An item without which it cannot be gathered.
    tool: Option<Key<ItemDef>>,
    /// It exists only for the characters who are in this phase.
    phase: Option<Key<PhaseDef>>,
}

impl Definition for ObjectDef {
    const KIND: &'static str = "object";
    const PUBLIC: &'static [&'static str] = &["name", "icon", "look", "skill", "tool"];

    fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("loot", self.loot);
        self.skill.iter().for_each(|skill| skill.check(check));
        self.tool.into_iter().for_each(|tool| check.refers("tool", tool));
        self.phase.into_iter().for_each(|phase| check.refers("phase", phase));
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Loot {
    goods: Changes,
    /// Until that tick, only they may take it.
    rights: Option<(Vec<EntityId>, Tick)>,
    offered: Option<(EntityId, Tick)>,
}

impl Loot {
    pub(crate) fn new(goods: Changes, rights: Option<(Vec<EntityId>, Tick)>) -> Self {
        Self { goods, rights, offered: None }
    }

    /// Says who may take it, for as long as that was to last.
    pub(crate) fn award(&mut self, to: Vec<EntityId>) {
        self.rights.iter_mut().for_each(|rights| rights.0.clone_from(&to));
    }

    /// Holds the goods for a looter, who answers with what it leaves.
    pub(crate) fn offer(&mut self, now: Tick, looter: EntityId) -> Changes {
        self.offered = Some((looter, now + OFFER_TICKS));
        self.goods.clone()
    }
}

pub(crate) fn object(
    map: &Map,
    key: Option<Key<ObjectDef>>,
    pose: Pose,
    dice: &mut Dice,
) -> Result<Blueprint, &'static str> {
    let content = map.content();
    let (key, def) =
        key.and_then(|key| Some((key, content.get(key)?))).ok_or("its object is not in the content")?;
    let goods = content.get(def.loot).map(|table| table.roll(content, dice)).unwrap_or_default();
    Ok(Blueprint::at(pose)
        .with(phase::put_in(def.phase, Identity::of(content, key, def.name.as_deref(), "")))
        .with(Loot::new(goods, None)))
}

record! {
    #[derive(Deserialize)]
    struct LootCommand { target: EntityId }
}

record! {
    #[derive(Serialize)]
    struct Looted { gold: i64, items: Vec<Stack> }
}

#[derive(Serialize, Deserialize)]
struct Grab;

/// The goods, or why not.
#[derive(Serialize, Deserialize)]
struct Offer(Result<Changes, Withheld>);

#[derive(Serialize, Deserialize)]
pub(crate) enum Withheld {
    NotYours,
    Taken,
}

/// What the looter left.
#[derive(Serialize, Deserialize)]
struct Leftovers(Changes);

/// The skill that emptying a holder gives, if the looter has what that takes.
fn gathering(
    turn: &Turn<'_>,
    holdings: &Holdings,
    holder: Neighbour<'_>,
) -> Result<Option<(String, i64)>, Refusal> {
    let content = turn.map().content();
    let Some(def) = holder.get().and_then(Identity::key::<ObjectDef>).and_then(|key| content.get(key)) else {
        return Ok(None);
    };
    if def
        .tool
        .is_some_and(|tool| holdings.iter().all(|it| item_of(content, it.0).is_none_or(|it| it.1 != tool)))
    {
        return Err(refusal::NEEDS_TOOL);
    }
    def.skill.as_ref().map(|skill| holdings.practise(content, skill, 1)).transpose()
}

/// Reserves what fits, and gives the holder the rest back.
pub(crate) fn take(
    turn: &mut Turn<'_>,
    trader: &mut TraderItem<'_, '_>,
    (holder, source): (EntityId, &str),
    goods: Changes,
) -> Outcome {
    let (content, mut taken, mut left, mut result) =
        (turn.map().content(), Changes::new(), Changes::new(), Ok(()));
    for good in goods.into_iter().filter(|good| good.0 == GOLD || item_of(content, &good.0).is_some()) {
        taken.push(good);
        if let Err(reason) = trader.admits(content, &taken) {
            left.extend(taken.pop());
            result = Err(reason);
        }
    }
    if !taken.is_empty() {
        let skill = turn.see(holder).and_then(|holder| gathering(turn, &trader.holdings, holder).ok()?);
        taken.extend(skill.filter(|gain| gain.1 > 0 && left.is_empty()));
        trader.reserve(turn, Purpose::Loot, taken, &format!("looted {source}"));
    }
    turn.send(holder, &Leftovers(left));
    conduct::answer(turn, "loot", result)
}

/// A corpse or a dropped item.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Remains {
    pub(crate) until: Tick,
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<LootDef>();
    registry.content::<ObjectDef>();
    registry.component::<Loot>("loot").field("lootable", Audience::Everyone, |_| true).observed();
    registry.message::<Grab>("grab");
    registry.message::<Offer>("offer");
    registry.message::<Leftovers>("leftovers");
    registry.command::<LootCommand>("loot", Delivery::Stream);
    registry.event::<Looted>("looted", Audience::Owner);

    registry.on_command::<LootCommand, (&Health, &Holdings)>(
        "loot",
        |turn, LootCommand { target }, (health, holdings)| {
            let holder = conduct::at_hand(turn, health, target)
                .and_then(|it| it.get::<Loot>().ok_or(refusal::NO_LOOT).and(gathering(turn, holdings, it)));
            let result = holder.map(|_| turn.send(target, &Grab));
            conduct::answer(turn, "loot", result)
        },
    );

    registry.on_message::<Leftovers, (&mut Loot, Has<Health>)>(
        "be_looted",
        |turn, looter, Leftovers(left), (mut loot, is_corpse)| {
            if loot.offered.take_if(|offered| offered.0 == looter).is_some() {
                loot.goods = left;
                match (loot.goods.is_empty(), is_corpse) {
                    (true, true) => turn.remove::<Loot>(),
                    (true, false) => turn.despawn(),
                    _ => {}
                }
            }
            Ok(())
        },
    );

    registry.on_message::<Grab, &mut Loot>("offer_loot", |turn, looter, Grab, mut loot| {
        let now = turn.tick();
        let offer = match (&loot.rights, loot.offered) {
            (Some((owners, until)), _) if now < *until && !owners.contains(&looter) => {
                Err(Withheld::NotYours)
            }
            // A second press of the key is no news.
            (_, Some((other, until))) if now < until && other == looter => return Ok(()),
            (_, Some((_, until))) if now < until => Err(Withheld::Taken),
            _ => Ok(loot.offer(now, looter)),
        };
        turn.send(looter, &Offer(offer));
        Ok(())
    });

    registry.on_message::<Offer, Trader>("take_loot", |turn, holder, Offer(offer), mut trader| {
        let goods = match offer {
            Ok(goods) => goods,
            Err(Withheld::NotYours) => return conduct::answer(turn, "loot", Err(refusal::NOT_YOURS)),
            Err(Withheld::Taken) => return conduct::answer(turn, "loot", Err(refusal::TAKEN)),
        };
        let source = turn.see(holder).and_then(|it| it.get()).map_or("", Identity::kind);
        take(turn, &mut trader, (holder, source), goods)
    });

    registry.on_message::<Settled, &Holdings>("show_loot", |turn, _, settled, holdings| {
        if let Some(goods) = holdings.committed(&settled, Purpose::Loot) {
            let gold = goods.iter().filter(|good| good.0 == GOLD).map(|good| good.1).sum();
            turn.emit(&Looted { gold, items: Stack::gains(goods).take(BAG_SLOTS as usize).collect() }, None);
        }
        Ok(())
    });
}
