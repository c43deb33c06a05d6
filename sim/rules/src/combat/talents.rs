//! The talents that a character has learnt.

use std::sync::Arc;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Registry, Turn};
use throng_schema::{Audience, Delivery, record};

use crate::{
    base::{
        conduct::{self, Refreshed},
        refusal::{self, Refusal},
        review::Review,
        tuning::Tuning,
    },
    combat::{
        creature::{Body, Origin},
        fighting::Combat,
        stats::Restat,
    },
    definitions::{spell::SpellDef, talent::TalentDef},
};

/// Each talent with its ranks, in the order in which they were first learnt.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
pub struct Talents {
    learnt: Vec<(Key<TalentDef>, u8)>,
}

record! {
    #[derive(Deserialize)]
    struct Learn { talent: String }
}

record! {
    #[derive(Deserialize)]
    struct Reset {}
}

record! {
    #[derive(Serialize)]
    struct Learnt { talent: Arc<str>, ranks: u8 }
}

record! {
    #[derive(Serialize)]
    struct Shown { points: u32, learnt: Vec<Learnt> }
}

impl Talents {
    /// The next review keeps those that the character can learn.
    pub(crate) fn unreviewed(all: &[(String, u8)]) -> Self {
        Self { learnt: all.iter().map(|(name, ranks)| (Key::new(name), *ranks)).collect() }
    }

    /// The ranks that it has of the talent of that `NAME`.
    pub fn ranks(&self, talent: &str) -> u8 {
        self.ranks_of(Key::new(talent))
    }

    fn ranks_of(&self, talent: Key<TalentDef>) -> u8 {
        self.learnt.iter().find(|learnt| learnt.0 == talent).map_or(0, |learnt| learnt.1)
    }

    pub(crate) fn defs<'a>(&'a self, content: &'a Content) -> impl Iterator<Item = (&'a TalentDef, u8)> {
        self.learnt.iter().filter_map(|&(key, ranks)| Some((content.get(key)?, ranks)))
    }

    pub(crate) fn teach(&self, content: &Content, spell: Key<SpellDef>) -> bool {
        self.defs(content).any(|(def, _)| def.spells.contains(&spell))
    }

    /// The percent that they add to a spell's amounts.
    pub(crate) fn bonus(&self, content: &Content, spell: Key<SpellDef>) -> u32 {
        self.defs(content).filter_map(|(def, ranks)| Some(def.empowers.get(&spell)? * u32::from(ranks))).sum()
    }

    fn unspent(&self, content: &Content, body: &Body) -> u32 {
        let earned = u32::from(body.level().saturating_sub(1)) * u32::from(Tuning::of(content).talent_points);
        earned.saturating_sub(self.learnt.iter().map(|learnt| u32::from(learnt.1)).sum())
    }

    fn learn(&mut self, content: &Content, body: &Body, key: Key<TalentDef>) -> Result<(), Refusal> {
        let is_ours = |def: &&TalentDef| matches!(body.origin, Origin::Avatar(class) if class == def.class);
        let def = content.get(key).filter(is_ours).ok_or(refusal::UNKNOWN_TALENT)?;
        if body.level() < def.level {
            return Err(refusal::LEVEL_TOO_LOW);
        }
        let is_whole =
            |&other: &Key<TalentDef>| content.get(other).is_some_and(|it| self.ranks_of(other) >= it.ranks);
        if self.unspent(content, body) == 0 || is_whole(&key) || !def.requires.iter().all(is_whole) {
            return Err(refusal::TALENT_LOCKED);
        }
        match self.learnt.iter_mut().find(|learnt| learnt.0 == key) {
            Some(learnt) => learnt.1 += 1,
            None => self.learnt.push((key, 1)),
        }
        Ok(())
    }

    fn show(&self, turn: &mut Turn<'_>, body: &Body) {
        let content = turn.map().content();
        if content.all::<TalentDef>().next().is_some() {
            let learnt = self
                .learnt
                .iter()
                .filter_map(|&(key, ranks)| Some(Learnt { talent: content.name(key)?.into(), ranks }));
            turn.emit(&Shown { points: self.unspent(content, body), learnt: learnt.collect() }, None);
        }
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<TalentDef>();
    registry.component::<Talents>("talents").saved(Talents::clone, |talents, saved| *talents = saved);
    registry.on_join(|_, avatar| Ok(avatar.with(Talents::default())));
    registry.command::<Learn>("learn_talent", Delivery::Stream);
    registry.command::<Reset>("reset_talents", Delivery::Stream);
    registry.event::<Shown>("talents", Audience::Owner);

    registry.on_message::<Refreshed, (&Talents, &Body)>("show_talents", |turn, _, _, (talents, body)| {
        talents.show(turn, body);
        Ok(())
    });
    registry.on_command::<Learn, (&mut Talents, &Body)>(
        "learn_talent",
        |turn, learn, (mut talents, body)| {
            let result = talents.learn(turn.map().content(), body, Key::new(&learn.talent));
            let result = result.map(|()| turn.insert(Review));
            conduct::answer(turn, "learn_talent", result)
        },
    );
    registry.on_command::<Reset, (&mut Talents, &Combat)>(
        "reset_talents",
        |turn, _, (mut talents, combat)| {
            if combat.is_fighting(turn.tick()) {
                return conduct::answer(turn, "reset_talents", Err(refusal::IN_A_FIGHT));
            }
            if !std::mem::take(&mut talents.learnt).is_empty() {
                turn.insert(Review);
            }
            Ok(())
        },
    );
    // They are learnt again, so the points of those that the content no longer allows come back.
    registry.rule::<(&Review, &mut Talents, &Body)>("review_talents", |turn, (_, mut talents, body)| {
        for (key, ranks) in std::mem::take(&mut talents.learnt) {
            (0..ranks).for_each(|_| _ = talents.learn(turn.map().content(), body, key));
        }
        talents.show(turn, body);
        turn.insert(Restat);
        Ok(())
    });
}
