//! Making items from recipes. What a recipe takes, makes and teaches is one transaction.

use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Registry, Settled, Turn};
use throng_schema::{Audience, Delivery, record};

use crate::{
    base::{
        conduct,
        identity::Identity,
        limits::{BAG_SLOTS, CRAFTS},
        refusal::{self, Refusal},
    },
    definitions::{
        item::{self, GOLD},
        recipe::{RecipeDef, Skill},
    },
    items::{
        holdings::{Holdings, Purpose, Stack, Trader, TraderItem},
        partner,
    },
};

record! {
    #[derive(Deserialize)]
    struct Craft { recipe: String, count: u32 }
}

record! {
    #[derive(Serialize)]
    struct Crafted { items: Vec<Stack> }
}

impl Holdings {
    /// The skill that doing some work so often gives, which may be none, if it has the skill for that work.
    pub(crate) fn practise(
        &self,
        content: &Content,
        skill: &Skill,
        times: u32,
    ) -> Result<(String, i64), Refusal> {
        let asset = skill.asset(content);
        if self.balance(&asset) < skill.needs.into() {
            return Err(refusal::SKILL_TOO_LOW);
        }
        let gain = (i128::from(skill.teaches) - self.bounds(&asset).1).clamp(0, times.into());
        Ok((asset, gain as i64))
    }
}

fn craft(
    turn: &mut Turn<'_>,
    trader: &mut TraderItem<'_, '_>,
    me: &Identity,
    craft: Craft,
) -> Result<(), Refusal> {
    let (content, Craft { recipe, count }) = (turn.map().content(), craft);
    let def = content.get(Key::<RecipeDef>::new(&recipe)).filter(|_| (1..=CRAFTS).contains(&count));
    let def = def.ok_or(refusal::UNKNOWN_RECIPE)?;
    if !trader.health.is_alive() {
        return Err(refusal::DEAD);
    }
    def.station.as_ref().map_or(Ok(()), |station| partner::use_service(turn, trader.health, me, station))?;
    let times = i64::from(count);
    let mut changes =
        [item::changes(content, &def.takes, -times), item::changes(content, &def.gives, times)].concat();
    changes.push((GOLD.into(), -i64::from(def.gold) * times));
    changes
        .extend(def.skill.as_ref().map(|skill| trader.holdings.practise(content, skill, count)).transpose()?);
    trader.exchange(turn, Purpose::Craft, changes, &format!("crafted recipe.{recipe}"))
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<RecipeDef>();
    registry.command::<Craft>("craft", Delivery::Stream);
    registry.event::<Crafted>("crafted", Audience::Owner);

    registry.on_command::<Craft, (Trader, &Identity)>("craft", |turn, command, (mut trader, me)| {
        let result = craft(turn, &mut trader, me, command);
        conduct::answer(turn, "craft", result)
    });
    registry.on_message::<Settled, &Holdings>("show_crafted", |turn, _, settled, holdings| {
        if let Some(changes) = holdings.committed(&settled, Purpose::Craft) {
            turn.emit(&Crafted { items: Stack::gains(changes).take(BAG_SLOTS as usize).collect() }, None);
        }
        Ok(())
    });
}
