//! Dialogues as content.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, limits::NAME_BYTES};

use crate::{
    base::{
        checks,
        limits::{CHOICE_BYTES, CHOICES, TEXT_BYTES},
    },
    definitions::{
        class::AvatarDef,
        effect::{self, Effect},
        item::{self, Counts},
        mob::MobDef,
        phase::PhaseDef,
    },
    quests::definition::QuestDef,
};

/// One step of a conversation: what a mob says, and what a player can answer.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct DialogueDef {
    /// The mob that opens with it, in place of its greeting. Of several that are allowed, the first by `NAME` is said.
    pub(crate) mob: Option<Key<MobDef>>,
    /// It opens with it only if this holds.
    pub(crate) when: Option<Condition>,
    /// And not if this does.
    pub(crate) unless: Option<Condition>,
    /// What the mob says.
    pub(super) text: String,
    /// What the player can answer.
    #[serde(default)]
    pub(crate) choices: Vec<Choice>,
}

/// An answer in a dialogue. A client is told only those that its player can give.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choice {
    /// What the player says.
    pub(super) text: String,
    /// It can be said only if this holds.
    pub(crate) when: Option<Condition>,
    /// And not if this does.
    pub(crate) unless: Option<Condition>,
    /// Gold that it costs.
    #[serde(default)]
    pub(crate) price: u32,
    /// How many of each item it takes.
    #[serde(default)]
    pub(crate) takes: Counts,
    /// How many of each it gives. The store commits these three together.
    #[serde(default)]
    pub(crate) gives: Counts,
    /// What then happens to the player, who is the source.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    /// The step that follows. Without one, the conversation ends.
    pub(crate) next: Option<Key<DialogueDef>>,
}

/// What is true of a player. It holds if all that it gives do.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Condition {
    /// They are of this level or more.
    pub(super) level: u16,
    /// They are of this class.
    pub(super) class: Option<Key<AvatarDef>>,
    /// They have at least so many of each item.
    pub(crate) holds: Counts,
    /// They have this quest in their log.
    pub(crate) doing: Option<Key<QuestDef>>,
    /// They have done this quest.
    pub(super) done: Option<Key<QuestDef>>,
    /// They are in this phase.
    pub(crate) phase: Option<Key<PhaseDef>>,
    /// Each of these variables is at least so much.
    pub(crate) variables: BTreeMap<String, i64>,
}

fn check_asked(check: &mut Check<'_>, field: &str, items: &Counts) {
    item::check_counts(check, field, items);
    items.keys().for_each(|&item| item::check_plain(check, field, item));
}

fn check_conditions(check: &mut Check<'_>, prefix: &str, [when, unless]: [&Option<Condition>; 2]) {
    for (name, condition) in [("when", when), ("unless", unless)] {
        let (Some(condition), at) = (condition, |key| format!("{prefix}{name}.{key}")) else { continue };
        condition.class.into_iter().for_each(|class| check.refers(&at("class"), class));
        condition.doing.into_iter().for_each(|quest| check.refers(&at("doing"), quest));
        condition.done.into_iter().for_each(|quest| check.refers(&at("done"), quest));
        condition.phase.into_iter().for_each(|phase| check.refers(&at("phase"), phase));
        condition
            .variables
            .keys()
            .for_each(|variable| checks::text(check, &at("variables"), variable, NAME_BYTES));
        check_asked(check, &at("holds"), &condition.holds);
    }
}

impl Definition for DialogueDef {
    const KIND: &'static str = "dialogue";
    const NAMES_SCENERY: bool = true;

    fn check(&self, check: &mut Check<'_>) {
        match self.mob {
            Some(mob) => check.refers("mob", mob),
            None if self.when.is_some() || self.unless.is_some() => {
                check.fail("", "only a step that a mob opens with has conditions; put them on the choice that leads here");
            }
            None => {}
        }
        check_conditions(check, "", [&self.when, &self.unless]);
        checks::text(check, "text", &self.text, TEXT_BYTES);
        checks::count(check, "choices", self.choices.len(), CHOICES);
        for (index, choice) in self.choices.iter().enumerate().take(CHOICES) {
            let at = |key| format!("choices.{index}.{key}");
            checks::text(check, &at("text"), &choice.text, CHOICE_BYTES);
            check_conditions(check, &at(""), [&choice.when, &choice.unless]);
            check_asked(check, &at("takes"), &choice.takes);
            item::check_counts(check, &at("gives"), &choice.gives);
            effect::check(check, &at("effects"), &choice.effects);
            choice.next.into_iter().for_each(|next| check.refers(&at("next"), next));
        }
    }
}
