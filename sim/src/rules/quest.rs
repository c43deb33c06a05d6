//! Quests and places as content.

use std::collections::BTreeMap;

use glam::Vec3;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    MobDef, checks,
    item::ItemDef,
    limits::{OBJECTIVES, STACK, WARES},
    script::{self, Hook, Script},
};
use crate::{Check, Definition, Key, MapDef};

/// A task that a character does once.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct QuestDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What its giver says.
    #[expect(dead_code, reason = "for clients")]
    text: Option<String>,
    /// The mob that offers it.
    pub(super) giver: Key<MobDef>,
    /// The mob that rewards it. Without one, its giver.
    receiver: Option<Key<MobDef>>,
    /// Quests that must be done first.
    #[serde(default)]
    pub(super) requires: Vec<Key<QuestDef>>,
    /// The level from which it is offered.
    #[serde(default)]
    pub(super) level: u16,
    /// What must be done, in any order.
    #[serde(default)]
    pub(super) objectives: Vec<Objective>,
    /// What it pays.
    #[serde(default)]
    pub(super) reward: Reward,
    /// A script with any of `can_accept`, `on_accept` and `on_complete`.
    pub(super) script: Option<Key<Script>>,
}

/// One of `kill`, `gather`, `talk` and `reach`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Objective {
    /// A mob to get the credit for.
    kill: Option<Key<MobDef>>,
    /// An item to bring. The receiver takes them.
    gather: Option<Key<ItemDef>>,
    /// A mob to talk to.
    talk: Option<Key<MobDef>>,
    /// A place to stand in.
    reach: Option<Key<PlaceDef>>,
    /// How many to kill or gather.
    #[serde(default = "one")]
    pub(super) count: u32,
    /// What the quest log says.
    #[expect(dead_code, reason = "for clients")]
    text: Option<String>,
}

fn one() -> u32 {
    1
}

/// What a quest pays.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Reward {
    /// Gold.
    pub(super) gold: u32,
    /// Experience.
    pub(super) experience: u32,
    /// How many of each item.
    pub(super) items: BTreeMap<Key<ItemDef>, u32>,
}

/// Progress is saved under this, and not by its place in the list, so that editing a quest keeps it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Goal {
    Kill(Key<MobDef>),
    Gather(Key<ItemDef>),
    Talk(Key<MobDef>),
    Reach(Key<PlaceDef>),
}

impl Objective {
    fn goals(&self) -> impl Iterator<Item = Goal> {
        let Self { kill, gather, talk, reach, .. } = *self;
        [kill.map(Goal::Kill), gather.map(Goal::Gather), talk.map(Goal::Talk), reach.map(Goal::Reach)]
            .into_iter()
            .flatten()
    }
}

impl QuestDef {
    pub(super) fn receiver(&self) -> Key<MobDef> {
        self.receiver.unwrap_or(self.giver)
    }

    /// Each objective's goal and count.
    pub(super) fn goals(&self) -> impl Iterator<Item = (Goal, u32)> {
        self.objectives.iter().flat_map(|objective| objective.goals().map(|goal| (goal, objective.count)))
    }

    fn requires_itself(&self, check: &Check<'_>) -> bool {
        // Only a quest's near ancestors are searched, so that a long chain loads in linear time.
        let mut open = self.requires.clone();
        for _ in 0..64 {
            let Some(other) = open.pop().and_then(|key| check.content().get(key)) else { return false };
            if std::ptr::eq(other, self) {
                return true;
            }
            open.extend(&other.requires);
        }
        false
    }
}

impl Definition for QuestDef {
    const KIND: &'static str = "quest";
    const PUBLIC: &'static [&'static str] =
        &["name", "text", "giver", "receiver", "requires", "level", "objectives", "reward"];

    fn check(&self, check: &mut Check<'_>) {
        check.refers("giver", self.giver);
        self.receiver.into_iter().for_each(|receiver| check.refers("receiver", receiver));
        self.requires.iter().for_each(|&quest| check.refers("requires", quest));
        if self.requires_itself(check) {
            check.fail("requires", "it goes round in a circle, so nobody could begin");
        }
        checks::count(check, "objectives", self.objectives.len(), OBJECTIVES);
        for (index, objective) in self.objectives.iter().enumerate().take(OBJECTIVES) {
            let (at, goals) = (|key| format!("objectives.{index}.{key}"), Vec::from_iter(objective.goals()));
            match goals[..] {
                [goal] if self.goals().take(index).any(|earlier| earlier.0 == goal) => {
                    check.fail(&at(""), "an earlier objective asks for the same");
                }
                [Goal::Kill(mob)] => check.refers(&at("kill"), mob),
                [Goal::Gather(item)] => check.refers(&at("gather"), item),
                [Goal::Talk(mob)] => check.refers(&at("talk"), mob),
                [Goal::Reach(place)] => check.refers(&at("reach"), place),
                _ => check.fail(&at(""), "an objective has one of kill, gather, talk and reach"),
            }
            let most = if objective.kill.is_some() || objective.gather.is_some() { STACK } else { 1 };
            check.range(&at("count"), objective.count, 1..=most);
        }
        checks::count(check, "reward.items", self.reward.items.len(), WARES);
        for (&item, &count) in &self.reward.items {
            check.refers("reward.items", item);
            check.range("reward.items", count, 1..=STACK);
        }
        let hooks = [Hook::CanAccept, Hook::Accept, Hook::Complete];
        self.script.into_iter().for_each(|key| script::check(check, "script", key, &hooks));
    }
}

/// A named spot, for quests to send players to.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlaceDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// Its map.
    pub(super) map: Key<MapDef>,
    /// Its centre.
    #[schemars(with = "[f32; 3]")]
    pub(super) at: Vec3,
    /// Metres from its centre that count as there. Heights count.
    #[serde(default = "three")]
    pub(super) radius: f32,
}

fn three() -> f32 {
    3.0
}

impl Definition for PlaceDef {
    const KIND: &'static str = "place";
    const PUBLIC: &'static [&'static str] = &["name", "map", "at", "radius"];

    fn check(&self, check: &mut Check<'_>) {
        check.refers("map", self.map);
        check.range("radius", self.radius, 0.5..=1000.0);
    }
}
