//! What a player sees of a fight, and what they do about it.

use glam::{Vec2, Vec3};
use throng_schema::{
    EntityId, Tick,
    priority::{Priorities, View},
};
use throng_terrain::Spot;

use crate::{Book, Hazard};

/// A living creature in view.
#[derive(Clone, Copy, Debug)]
pub struct Fighter<'a> {
    /// Who.
    pub id: EntityId,
    /// Such as `avatar.mage` or `mob.dog`.
    pub kind: &'a str,
    /// Of its feet.
    pub position: Vec3,
    /// The points that it has, and the most.
    pub health: [u32; 2],
    /// Metres a second at which it can run just now.
    pub speed: f32,
    /// The spell on its cast bar, and the tick at which that ends.
    pub cast: Option<(&'a str, Tick)>,
}

impl Fighter<'_> {
    pub(crate) fn is_mob(&self) -> bool {
        self.kind.starts_with("mob.")
    }
}

/// One look at a fight.
pub struct Situation<'a> {
    /// The game.
    pub book: &'a Book,
    /// The tick that is seen.
    pub now: Tick,
    /// The tick that would get a command chosen now.
    pub lands: Tick,
    /// Ticks a second.
    pub tick_hz: f32,
    /// The player.
    pub me: Fighter<'a>,
    /// Where the steps under way will leave it.
    pub here: Spot,
    /// Its level.
    pub level: u16,
    /// In percent, if it has any.
    pub mana: Option<f32>,
    /// The `NAME` of each spell that it may have.
    pub spells: &'a [String],
    /// The `NAME` of each item that it carries.
    pub bag: &'a [&'a str],
    /// How it fights when nothing else is called for.
    pub priorities: &'a Priorities,
    /// Metres from which it fights.
    pub range: f32,
    /// The one of `foes` whom its party goes for.
    pub target: Fighter<'a>,
    /// Those whom it is fighting.
    pub foes: &'a [Fighter<'a>],
    /// The others of its party.
    pub friends: &'a [Fighter<'a>],
    /// Ground that would hurt it.
    pub hazards: &'a [Hazard<'a>],
    /// Where mobs stand that would join in if it came near.
    pub bystanders: &'a [Vec3],
}

impl Situation<'_> {
    pub(crate) fn ticks(&self, seconds: f32) -> Tick {
        (seconds * self.tick_hz) as Tick
    }

    /// From when a command would arrive.
    pub(crate) fn seconds_until(&self, tick: Tick) -> f32 {
        tick.saturating_sub(self.lands) as f32 / self.tick_hz
    }
}

/// What a player can try out in their head.
pub trait Surroundings {
    /// The facts of a priority list, with this enemy and this friend.
    fn view(&self, target: EntityId, ally: EntityId) -> impl View;
    /// How far a straight walk gets.
    fn walk(&self, from: Spot, to: Vec2) -> Spot;
    /// Whether two who stand there see each other.
    fn sees(&self, from: Vec3, to: Vec3) -> bool;
}

/// A press of a button.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act<'a> {
    /// The spell of this `NAME`, on that one.
    Cast(&'a str, EntityId),
    /// The item of this `NAME`.
    Use(&'a str),
}

/// How to move until the next look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gait {
    /// Not at all.
    Stand,
    /// Along a path, until that one is in sight and within so many metres.
    Approach(EntityId, f32),
    /// In this direction.
    Run(Vec2),
}

/// What to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision<'a> {
    /// With the hands.
    pub act: Option<Act<'a>>,
    /// With the feet.
    pub gait: Gait,
}
