//! The quest log. Progress is in the save. The ledger counts how often a quest was done, and holds the day on which a
//! daily one last was. Both are committed with its reward and with what it takes, so it pays once whatever crashes.

use bevy_ecs::{component::Component, query::QueryData};
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Fault, Key, Outcome, Registry, Turn};
use throng_schema::{Audience, Delivery, EntityId, record};

use crate::{
    base::{
        calendar::{self, Calendar},
        conduct::{self, Refreshed},
        identity::Identity,
        limits::QUESTS,
        refusal::{self, Refusal},
        review::Review,
    },
    combat::{
        deed::Deed,
        effects::{Blow, Cause, Potency},
        stats::Stats,
    },
    definitions::{
        item::{GOLD, asset},
        mob::MobDef,
        place::PlaceDef,
        script::{Call, Hook},
    },
    items::{
        holdings::{Purpose, Trader},
        partner,
    },
    progression::{levels::Experience, rewards::Killed},
    quests::{
        definition::{self, Goal, QuestDef, Repeats},
        escort::{self, Escorted},
    },
};

/// Bytes of finished quests' names that a client is told.
const DONE_BYTES: usize = 5000;

#[derive(Clone, Serialize, Deserialize)]
struct Active {
    quest: Key<QuestDef>,
    progress: Vec<(Goal, u32)>,
    /// How often it had been done when it was taken.
    #[serde(default)]
    done: i64,
}

/// A quest that the content lacks stays in it, out of sight.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct QuestLog {
    active: Vec<Active>,
}

/// A message from a service: an avatar is no longer on the quest of this `NAME`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ForgetQuest(pub String);

/// Only those who have a place to reach on this map look for it.
#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Seeking(Vec<Key<PlaceDef>>);

record! {
    #[derive(Deserialize)]
    struct Accept { giver: EntityId, quest: String }
}

record! {
    #[derive(Deserialize)]
    struct Complete { receiver: EntityId, quest: String }
}

record! {
    #[derive(Deserialize)]
    struct Abandon { quest: String }
}

record! {
    #[derive(Serialize)]
    struct Progress { quest: String, progress: Vec<u32> }
}

record! {
    #[derive(Serialize)]
    struct Shown { active: Vec<Progress>, done: Vec<String> }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Quester {
    log: &'static mut QuestLog,
    experience: &'static mut Experience,
    stats: &'static Stats,
    calendar: Option<&'static Calendar>,
    pub(crate) me: &'static Identity,
    pub(crate) trader: Trader,
}

fn flag(content: &Content, quest: Key<QuestDef>) -> String {
    format!("quest.{}", content.name(quest).unwrap_or_default())
}

fn day_flag(content: &Content, quest: Key<QuestDef>) -> String {
    format!("daily.{}", content.name(quest).unwrap_or_default())
}

/// A refusal, or a fault of a script.
type Attempt = Result<Result<(), Refusal>, Fault>;

impl QuesterItem<'_, '_> {
    fn active<'a>(&'a self, content: &'a Content) -> impl Iterator<Item = (&'a Active, &'a QuestDef)> {
        self.log.active.iter().filter_map(|active| Some((active, content.get(active.quest)?)))
    }

    fn progress(&self, content: &Content, active: &Active, (goal, count): (Goal, u32)) -> u32 {
        let done = match goal {
            Goal::Gather(item) => self.trader.spare(content, &asset(content.name(item).unwrap_or_default())),
            _ => active.progress.iter().find(|known| known.0 == goal).map_or(0, |known| known.1.into()),
        };
        done.clamp(0, count.into()) as u32
    }

    pub(crate) fn is_fulfilled(&self, content: &Content, quest: Key<QuestDef>, def: &QuestDef) -> bool {
        self.log.active.iter().find(|active| active.quest == quest).is_some_and(|active| {
            def.goals().all(|goal| self.progress(content, active, goal) == goal.1)
                && !self.is_handed_in(content, active)
        })
    }

    /// Also while that is being committed.
    fn is_handed_in(&self, content: &Content, active: &Active) -> bool {
        self.trader.holdings.bounds(&flag(content, active.quest)).1 > active.done.into()
    }

    pub(crate) fn is_active(&self, quest: Key<QuestDef>) -> bool {
        self.log.active.iter().any(|active| active.quest == quest)
    }

    pub(crate) fn has_done(&self, content: &Content, quest: Key<QuestDef>) -> bool {
        self.trader.holdings.balance(&flag(content, quest)) > 0
    }

    /// What brings a daily quest's flag up to today.
    fn days_since(&self, content: &Content, quest: Key<QuestDef>) -> i64 {
        calendar::today(content, self.calendar) - self.trader.holdings.balance(&day_flag(content, quest))
    }

    /// Sends off one whom it is to escort for this giver, unless one is on the way.
    pub(crate) fn begin_escort(&self, turn: &mut Turn<'_>, giver: Key<MobDef>) -> Outcome {
        let content = turn.map().content();
        let mut open = self.active(content).filter(|it| it.1.giver == giver).flat_map(|(active, def)| {
            let escorts = def.objectives.iter().filter_map(|objective| objective.escort.zip(objective.to));
            escorts.filter(|escort| self.progress(content, active, (Goal::Escort(escort.0), 1)) == 0)
        });
        open.next().map_or(Ok(()), |(mob, place)| escort::begin(turn, mob, place))
    }

    fn run_script(&self, turn: &mut Turn<'_>, def: &QuestDef, hook: Hook) -> Result<bool, Fault> {
        let Some(script) = def.script else { return Ok(true) };
        let (potency, health) = (Potency::of(turn.id(), self.stats), self.trader.health.percent());
        let mut call = Call::new(potency, health, health);
        (call.level, call.holdings) =
            (self.trader.body.level().into(), self.trader.holdings.balances.clone());
        match hook {
            // It is asked at every talk, so it must do nothing.
            Hook::CanAccept => call.run(turn, script, hook),
            _ => call.perform(turn, script, hook, Blow::new(potency, Cause::Other, turn.id())),
        }
    }

    pub(crate) fn may_accept(&self, turn: &mut Turn<'_>, quest: Key<QuestDef>, def: &QuestDef) -> Attempt {
        let (content, holdings) = (turn.map().content(), &self.trader.holdings);
        let is_open = match def.repeats {
            None => holdings.bounds(&flag(content, quest)).1 == 0,
            Some(Repeats::Daily) => self.days_since(content, quest) > 0,
            Some(Repeats::Always) => true,
        };
        Ok(if self.is_active(quest) || !is_open {
            Err(refusal::QUEST_TAKEN)
        } else if self.trader.body.level() < def.level {
            Err(refusal::LEVEL_TOO_LOW)
        } else if def.requires.iter().any(|&other| !self.has_done(content, other))
            || !self.run_script(turn, def, Hook::CanAccept)?
        {
            Err(refusal::QUEST_LOCKED)
        } else {
            Ok(())
        })
    }

    /// Counts one towards every quest that asks for it.
    pub(crate) fn advance(&mut self, turn: &mut Turn<'_>, goal: Goal) {
        let (content, mut changed) = (turn.map().content(), false);
        for index in 0..self.log.active.len() {
            let active = &self.log.active[index];
            let Some(def) = content.get(active.quest) else { continue };
            let Some((_, count)) = def.goals().find(|wanted| wanted.0 == goal) else { continue };
            // Talking to the giver is reporting back. Otherwise taking the quest would already do it.
            let is_open =
                |other: (Goal, u32)| other.0 != goal && self.progress(content, active, other) < other.1;
            if goal == Goal::Talk(def.giver) && def.goals().any(is_open) {
                continue;
            }
            let active = &mut self.log.active[index];
            match active.progress.iter_mut().find(|known| known.0 == goal) {
                Some(known) if known.1 >= count => continue,
                Some(known) => known.1 += 1,
                None => active.progress.push((goal, 1)),
            }
            changed = true;
        }
        if changed {
            self.show(turn);
        }
    }

    fn show(&self, turn: &mut Turn<'_>) {
        let (content, mut room) = (turn.map().content(), DONE_BYTES);
        let active = self.active(content).take(QUESTS).map(|(active, def)| Progress {
            quest: content.name(active.quest).unwrap_or_default().to_owned(),
            progress: def.goals().map(|goal| self.progress(content, active, goal)).collect(),
        });
        let done = self.trader.holdings.balances.keys().filter_map(|asset| asset.strip_prefix("quest."));
        let done = done.take_while(|name| room.checked_sub(name.len() + 1).map(|left| room = left).is_some());
        turn.emit(&Shown { active: active.collect(), done: done.map(str::to_owned).collect() }, None);
    }

    /// The quest that a command names, if the mob at hand is the right one for it.
    fn with_mob<'a>(
        &self,
        turn: &mut Turn<'a>,
        (mob, quest): (EntityId, Key<QuestDef>),
        is_giver: bool,
    ) -> Result<&'a QuestDef, Refusal> {
        let (mob, _) = partner::partner(turn, self.trader.health, self.me, mob)?;
        let def = turn
            .map()
            .content()
            .get(quest)
            .filter(|def| mob == if is_giver { def.giver } else { def.receiver() });
        def.ok_or_else(|| {
            conduct::report(turn, "named a quest that the mob has nothing to do with");
            refusal::UNKNOWN_QUEST
        })
    }

    fn accept(&mut self, turn: &mut Turn<'_>, giver: EntityId, quest: Key<QuestDef>) -> Attempt {
        let def = match self.with_mob(turn, (giver, quest), true) {
            Ok(_) if self.active(turn.map().content()).count() >= QUESTS => {
                return Ok(Err(refusal::QUEST_LOG_FULL));
            }
            Ok(def) => def,
            Err(reason) => return Ok(Err(reason)),
        };
        let allowed = self.may_accept(turn, quest, def)?;
        if allowed.is_ok() {
            let done = self.trader.holdings.balance(&flag(turn.map().content(), quest));
            self.log.active.push(Active { quest, progress: Vec::new(), done });
            self.begin_escort(turn, def.giver)?;
            self.run_script(turn, def, Hook::Accept)?;
            turn.insert(Review);
        }
        Ok(allowed)
    }

    fn complete(
        &mut self,
        turn: &mut Turn<'_>,
        receiver: EntityId,
        quest: Key<QuestDef>,
    ) -> Result<(), Refusal> {
        let (content, def) = (turn.map().content(), self.with_mob(turn, (receiver, quest), false)?);
        if !self.is_fulfilled(content, quest, def) {
            return Err(refusal::QUEST_NOT_DONE);
        }
        let item = |key| asset(content.name(key).unwrap_or_default());
        let gold = i64::from(def.reward.gold).min(self.trader.room_for_gold(content));
        let mut changes = vec![(flag(content, quest), 1), (GOLD.to_owned(), gold)];
        if def.repeats == Some(Repeats::Daily) {
            changes.push((day_flag(content, quest), self.days_since(content, quest).max(0)));
        }
        changes.extend(self.trader.earnings(content, &def.reward.currencies));
        changes.extend(def.reward.items.iter().map(|(&key, &count)| (item(key), count.into())));
        changes.extend(def.goals().filter_map(|(goal, count)| match goal {
            Goal::Gather(key) => Some((item(key), -i64::from(count))),
            _ => None,
        }));
        self.trader.exchange(turn, Purpose::Quest, changes, &format!("completed {}", flag(content, quest)))
    }

    /// Ends the quests whose flags the ledger holds. Doing it here, and not on the store's answer, also
    /// pays the experience of one that was committed after the last save.
    fn review(&mut self, turn: &mut Turn<'_>) -> Outcome {
        let (map, content) = (turn.map(), turn.map().content());
        let had_any = !self.log.active.is_empty();
        while let Some(index) = self
            .log
            .active
            .iter()
            .position(|it| self.trader.holdings.balance(&flag(content, it.quest)) > it.done)
        {
            if let Some(def) = content.get(self.log.active.remove(index).quest) {
                self.experience.earn(turn, def.reward.experience.into());
                self.run_script(turn, def, Hook::Complete)?;
            }
        }
        let goals =
            self.active(content).flat_map(|(active, def)| def.goals().map(move |goal| (active, goal)));
        let places = goals.filter(|&(active, goal)| self.progress(content, active, goal) == 0).filter_map(
            |(_, goal)| match goal.0 {
                Goal::Reach(place) => {
                    content.get(place).is_some_and(|def| def.map == map.key()).then_some(place)
                }
                _ => None,
            },
        );
        let places = Vec::from_iter(places);
        if !places.is_empty() {
            turn.insert(Seeking(places));
        }
        if had_any {
            self.show(turn);
        }
        Ok(())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<QuestDef>();
    registry.component::<QuestLog>("quests").saved(QuestLog::clone, |log, saved| *log = saved);
    registry.on_join(|_, avatar| Ok(avatar.with(QuestLog::default())));
    registry.on_load(definition::check_all);
    registry.component::<Seeking>("seeking");
    registry.message::<ForgetQuest>("forget_quest");
    registry.command::<Accept>("accept_quest", Delivery::Stream);
    registry.command::<Complete>("complete_quest", Delivery::Stream);
    registry.command::<Abandon>("abandon_quest", Delivery::Stream);
    registry.event::<Shown>("quests", Audience::Owner);

    registry.on_message::<ForgetQuest, Quester>("forget_quest", |turn, _, ForgetQuest(name), mut quester| {
        quester.log.active.retain(|active| active.quest != Key::new(&name));
        quester.show(turn);
        Ok(())
    });
    registry.on_message::<Deed, Quester>("count_use", |turn, _, deed, mut quester| {
        if let Deed::Worked(device) = deed {
            quester.advance(turn, Goal::Use(device));
        }
        Ok(())
    });
    registry.on_message::<Escorted, Quester>("count_escort", |turn, _, Escorted(mob), mut quester| {
        quester.advance(turn, Goal::Escort(mob));
        Ok(())
    });
    registry.on_message::<Refreshed, Quester>("show_quests", |turn, _, _, quester| {
        quester.show(turn);
        Ok(())
    });
    registry.on_message::<Killed, Quester>("count_kill", |turn, _, killed, mut quester| {
        quester.advance(turn, Goal::Kill(Key::new(killed.kind.strip_prefix("mob.").unwrap_or_default())));
        Ok(())
    });
    registry.on_command::<Accept, Quester>("accept_quest", |turn, accept, mut quester| {
        let result = quester.accept(turn, accept.giver, Key::new(&accept.quest))?;
        conduct::answer(turn, "accept_quest", result)
    });
    registry.on_command::<Complete, Quester>("complete_quest", |turn, complete, mut quester| {
        let result = quester.complete(turn, complete.receiver, Key::new(&complete.quest));
        conduct::answer(turn, "complete_quest", result)
    });
    registry.on_command::<Abandon, Quester>("abandon_quest", |turn, abandon, mut quester| {
        let (quest, before) = (Key::new(&abandon.quest), quester.log.active.len());
        // One that is being committed must stay, for its experience.
        let mut own = quester.log.active.iter().filter(|active| active.quest == quest);
        if !own.any(|active| quester.is_handed_in(turn.map().content(), active)) {
            quester.log.active.retain(|active| active.quest != quest);
        }
        let result = (quester.log.active.len() < before).then(|| quester.show(turn));
        conduct::answer(turn, "abandon_quest", result.ok_or(refusal::QUEST_NOT_TAKEN))
    });
    registry.rule::<(&Review, Quester)>("review_quests", |turn, (_, mut quester)| quester.review(turn));
    registry.rule::<(&mut Seeking, Quester)>("seek", |turn, (mut seeking, mut quester)| {
        let (content, here) = (turn.map().content(), turn.pose().position);
        let is_here = |&mut place: &mut Key<PlaceDef>| {
            content.get(place).is_none_or(|def| def.at.distance(here) <= def.radius)
        };
        seeking.0.extract_if(.., is_here).for_each(|place| quester.advance(turn, Goal::Reach(place)));
        if seeking.0.is_empty() {
            turn.remove::<Seeking>();
        }
        Ok(())
    });
}
