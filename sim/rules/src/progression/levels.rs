//! Experience and levels. Only the experience is saved, so a new table of levels applies to everyone.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Registry, Turn};
use throng_schema::{Audience, record};

use crate::{
    base::{health::Health, review::Review, tuning::Tuning},
    combat::{
        creature::Body,
        stats::{Refill, Restat},
    },
};

/// What an avatar has earned by kills and quests.
#[derive(Component, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Experience {
    points: u64,
}

impl Experience {
    /// The points so far.
    pub fn points(&self) -> u64 {
        self.points
    }

    pub(crate) fn at_level(content: &Content, level: u16) -> Self {
        Self { points: Tuning::of(content).levels.iter().take(usize::from(level.max(1)) - 1).sum() }
    }

    fn level(&self, content: &Content) -> u16 {
        let mut left = self.points;
        let is_passed = |&&needed: &&u64| left.checked_sub(needed).map(|rest| left = rest).is_some();
        1 + Tuning::of(content).levels.iter().take_while(is_passed).count() as u16
    }

    pub(crate) fn earn(&mut self, turn: &mut Turn<'_>, points: u64) {
        let before = self.level(turn.map().content());
        self.points = self.points.saturating_add(points);
        if self.level(turn.map().content()) > before {
            turn.insert(Promotion);
            turn.insert(Review);
        }
    }
}

/// A message from a service: points of experience for an avatar.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GiveExperience(pub u64);

#[derive(Component, Clone, Serialize, Deserialize)]
#[component(storage = "SparseSet")]
struct Promotion;

record! {
    #[derive(Serialize)]
    struct Levelled { level: u16 }
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Experience>("experience")
        .field("points", Audience::Owner, Experience::points)
        .saved(Experience::clone, |experience, saved| *experience = saved);
    registry.on_join(|_, avatar| Ok(avatar.with(Experience::default())));
    registry.component::<Promotion>("promotion");
    registry.event::<Levelled>("levelled", Audience::Everyone);
    registry.message::<GiveExperience>("give_experience");

    registry.on_message::<GiveExperience, &mut Experience>(
        "be_given_experience",
        |turn, _, given, mut experience| {
            experience.earn(turn, given.0);
            Ok(())
        },
    );
    registry.rule::<(&Review, &Experience, &mut Body, &Health, Option<&Promotion>)>(
        "find_level",
        |turn, (_, experience, mut body, health, promotion)| {
            body.level = experience.level(turn.map().content());
            turn.insert(Restat);
            if promotion.is_some() {
                turn.remove::<Promotion>();
                turn.emit(&Levelled { level: body.level }, None);
                if health.is_alive() {
                    turn.insert(Refill);
                }
            }
            Ok(())
        },
    );
}
