//! Quests as content.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, Content, ContentError, Definition, Key};

use crate::{
    base::{
        checks,
        limits::{OBJECTIVES, QUESTS, STACK},
    },
    definitions::{
        currency::{self, Sums},
        device::DeviceDef,
        item::{self, ItemDef},
        mob::MobDef,
        place::PlaceDef,
        script::{self, Hook, Script},
    },
};

/// A task for a character.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct QuestDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What its giver says.
    #[expect(dead_code, reason = "for clients")]
    text: Option<String>,
    /// The mob that offers it.
    pub(crate) giver: Key<MobDef>,
    /// The mob that rewards it. Without one, its giver.
    receiver: Option<Key<MobDef>>,
    /// Quests that must be done first.
    #[serde(default)]
    pub(crate) requires: Vec<Key<QuestDef>>,
    /// The level from which it is offered.
    #[serde(default)]
    pub(crate) level: u16,
    /// Whether it can be done again. Without this it is done once.
    pub(crate) repeats: Option<Repeats>,
    /// What must be done, in any order.
    #[serde(default)]
    pub(crate) objectives: Vec<Objective>,
    /// What it pays.
    #[serde(default)]
    pub(crate) reward: Reward,
    /// A script with any of `can_accept`, `on_accept` and `on_complete`.
    pub(crate) script: Option<Key<Script>>,
}

/// When a quest can be done again.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Repeats {
    /// On the day after it was handed in. The rules say when a day begins.
    Daily,
    /// At once.
    Always,
}

/// One of `kill`, `gather`, `talk`, `reach`, `use` and `escort`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Objective {
    /// A mob to get the credit for.
    pub(crate) kill: Option<Key<MobDef>>,
    /// An item to bring. The receiver takes them.
    pub(crate) gather: Option<Key<ItemDef>>,
    /// A mob to talk to. Talking to the quest's giver counts only once the other objectives are met.
    pub(crate) talk: Option<Key<MobDef>>,
    /// A place to stand in.
    reach: Option<Key<PlaceDef>>,
    /// A device to work.
    #[serde(rename = "use")]
    work: Option<Key<DeviceDef>>,
    /// A mob to bring alive to the place `to`. It sets out when the quest is taken, and at a talk with the giver if it has gone.
    pub(crate) escort: Option<Key<MobDef>>,
    /// Where an escort ends.
    pub(crate) to: Option<Key<PlaceDef>>,
    /// How many to kill or gather, or how often to use.
    #[serde(default = "one")]
    pub(crate) count: u32,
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
pub(crate) struct Reward {
    /// Gold.
    pub(crate) gold: u32,
    /// Experience.
    pub(crate) experience: u32,
    /// How many of each item.
    pub(crate) items: BTreeMap<Key<ItemDef>, u32>,
    /// How much of each currency.
    pub(crate) currencies: Sums,
}

/// Progress is saved under this, and not by its place in the list, so that editing a quest keeps it.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Goal {
    Kill(Key<MobDef>),
    Gather(Key<ItemDef>),
    Talk(Key<MobDef>),
    Reach(Key<PlaceDef>),
    Use(Key<DeviceDef>),
    Escort(Key<MobDef>),
}

impl Objective {
    fn goals(&self) -> impl Iterator<Item = Goal> {
        let Self { kill, gather, talk, reach, work, escort, .. } = *self;
        let mobs = [kill.map(Goal::Kill), talk.map(Goal::Talk), escort.map(Goal::Escort)];
        mobs.into_iter()
            .chain([gather.map(Goal::Gather), reach.map(Goal::Reach), work.map(Goal::Use)])
            .flatten()
    }
}

impl QuestDef {
    pub(crate) fn receiver(&self) -> Key<MobDef> {
        self.receiver.unwrap_or(self.giver)
    }

    /// Each objective's goal and count.
    pub(crate) fn goals(&self) -> impl Iterator<Item = (Goal, u32)> {
        self.objectives.iter().flat_map(|objective| objective.goals().map(|goal| (goal, objective.count)))
    }
}

impl Definition for QuestDef {
    const KIND: &'static str = "quest";
    const PUBLIC: &'static [&'static str] =
        &["name", "text", "giver", "receiver", "requires", "level", "repeats", "objectives", "reward"];

    fn check(&self, check: &mut Check<'_>) {
        check.refers("giver", self.giver);
        self.receiver.into_iter().for_each(|receiver| check.refers("receiver", receiver));
        self.requires.iter().for_each(|&quest| check.refers("requires", quest));
        checks::count(check, "objectives", self.objectives.len(), OBJECTIVES);
        for (index, objective) in self.objectives.iter().enumerate().take(OBJECTIVES) {
            let (at, goals) = (|key| format!("objectives.{index}.{key}"), Vec::from_iter(objective.goals()));
            match goals[..] {
                [goal] if self.goals().take(index).any(|earlier| earlier.0 == goal) => {
                    check.fail(&at(""), "an earlier objective asks for the same");
                }
                [Goal::Kill(mob)] => check.refers(&at("kill"), mob),
                [Goal::Gather(item)] => {
                    check.refers(&at("gather"), item);
                    item::check_plain(check, &at("gather"), item);
                }
                [Goal::Talk(mob)] => check.refers(&at("talk"), mob),
                [Goal::Reach(place)] => check.refers(&at("reach"), place),
                [Goal::Use(device)] => check.refers(&at("use"), device),
                [Goal::Escort(mob)] => {
                    check.refers(&at("escort"), mob);
                    if check.content().get(mob).is_some_and(|def| def.speed == 0.0) {
                        check.fail(&at("escort"), "a mob that is escorted needs a speed");
                    }
                }
                _ => check.fail(&at(""), "an objective has one of kill, gather, talk, reach, use and escort"),
            }
            match (objective.escort, objective.to) {
                (Some(_), Some(place)) => check.refers(&at("to"), place),
                (None, None) => {}
                _ => check.fail(&at(""), "`escort` and `to` go together"),
            }
            let most =
                if matches!(goals[..], [Goal::Kill(_) | Goal::Gather(_) | Goal::Use(_)]) { STACK } else { 1 };
            check.range(&at("count"), objective.count, 1..=most);
        }
        item::check_counts(check, "reward.items", &self.reward.items);
        currency::check_sums(check, "reward.currencies", &self.reward.currencies);
        let hooks = [Hook::CanAccept, Hook::Accept, Hook::Complete];
        self.script.into_iter().for_each(|key| script::check(check, "script", key, &hooks));
    }
}

/// Reports what is wrong only among several quests.
pub(crate) fn check_all(content: &Content) -> Result<(), ContentError> {
    let circles = circles(content).into_iter().map(|(quest, cause)| (quest, "requires", cause));
    let crowds = unseen_offers(content).into_iter().map(|(quest, cause)| (quest, "giver", cause));
    let errors =
        circles.chain(crowds).map(|(quest, field, cause)| Err::<(), _>(content.error(quest, field, cause)));
    ContentError::all(errors).map(drop)
}

/// A search in depth, which follows each requirement once. Its path is a list, since a chain may be long.
fn circles(content: &Content) -> Vec<(Key<QuestDef>, String)> {
    let requirements = |quest| content.get::<QuestDef>(quest).map_or(&[][..], |def| &def.requires).iter();
    // Each quest that has been reached, with its place in the path while it is there.
    let (mut places, mut found) = (BTreeMap::new(), Vec::new());
    for (first, _) in content.all::<QuestDef>().filter(|quest| !content.is_packed(quest.0)) {
        if places.contains_key(&first) {
            continue;
        }
        places.insert(first, Some(0));
        let mut path = vec![(first, requirements(first))];
        while let Some((quest, rest)) = path.last_mut() {
            let Some(&required) = rest.next() else {
                places.insert(*quest, None);
                path.pop();
                continue;
            };
            match places.get(&required) {
                Some(&Some(place)) => found.push((required, describe_circle(content, &path[place..]))),
                Some(None) => {}
                None => {
                    places.insert(required, Some(path.len()));
                    path.push((required, requirements(required)));
                }
            }
        }
    }
    found
}

fn describe_circle<T>(content: &Content, circle: &[(Key<QuestDef>, T)]) -> String {
    const NAMED: usize = 8;
    let name = |quest: &(Key<QuestDef>, T)| content.name(quest.0).unwrap_or_default().to_owned();
    let more = (circle.len() > NAMED).then(|| format!("{} more", circle.len() - NAMED));
    let names = Vec::from_iter(circle.iter().take(NAMED).map(name).chain(more).chain([name(&circle[0])]));
    format!("it goes round in a circle, so nobody could begin: {}", names.join(" -> "))
}

/// Quests on the same terms are offered together, and a dialog has room for only so many.
fn unseen_offers(content: &Content) -> Vec<(Key<QuestDef>, String)> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (quest, def) in content.all::<QuestDef>().filter(|quest| quest.1.script.is_none()) {
        groups
            .entry((def.giver, def.level.max(1), BTreeSet::from_iter(&def.requires)))
            .or_default()
            .push(quest);
    }
    let crowded = groups.into_iter().filter(|group| group.1.len() > QUESTS);
    let blamed = crowded.filter_map(|((giver, ..), quests)| {
        let (giver, count) = (content.name(giver)?, quests.len());
        let cause = format!(
            "mob.{giver} would offer {count} quests at once, and the limit is {QUESTS}; give some another giver, a level or a quest to require"
        );
        Some((quests.into_iter().find(|&quest| !content.is_packed(quest))?, cause))
    });
    blamed.collect()
}
