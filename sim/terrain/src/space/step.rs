//! One tick's step in any mode: the routine that the server and prediction share.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_schema::movement::{Action, Agility, Aloft, GRAVITY, Mode, stride};

use super::body::{ABYSS, RADIUS};
use super::fixtures::WADING;
use super::{FixtureKind, Space};
use crate::limits::{MAX_FALL_SECONDS, MAX_SPEED};
use crate::{Spot, direction_of};

/// Metres of water over the feet of one who floats.
const FLOATING: f32 = 1.2;
/// A swimmer within so many metres of floating comes up at so many a second.
const BOBBING: (f32, f32) = (0.35, 1.0);
/// The shares of its speed at which it swims and climbs.
const SWIMMING: f32 = 0.7;
const CLIMBING: f32 = 0.5;
const DODGE_SECONDS: f32 = 0.3;
/// A ledge is a place with so many metres of free way ahead, and then no ground so many metres down.
const LEDGE: (f32, f32) = (1.6, 0.9);
/// The navmesh is under the feet from so many metres below them to so many above, since a sphere rests on edges.
const UNDERFOOT: [f32; 2] = [-0.5, 0.15];
/// A walker steps on to a deck from so many metres below its feet to so many above.
const BOARDING: [f32; 2] = [-0.05, 0.5];

/// Where something is, and how it moves.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Mover {
    /// Its feet. The polygon means nothing unless it walks or dodges.
    pub spot: Spot,
    /// None while it walks on the navmesh.
    pub aloft: Option<Aloft>,
}

/// What a mover wants of one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stride {
    /// The way to go.
    pub heading: u16,
    /// 255 is full speed.
    pub pace: u8,
    /// What else it does.
    pub action: Action,
    /// Metres a second. With none it can take no action.
    pub speed: f32,
    /// The tick, which says where decks are.
    pub tick: u64,
}

/// What a step led to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// Nothing that needs an answer.
    Moved,
    /// A dodge began, and lasts so many ticks.
    Dodged(u16),
    /// It hit the ground as fast as after a fall of so many metres.
    Landed(f32),
    /// It has fallen off the map, and must be put back.
    Lost,
}

impl Mover {
    /// Its mode, unless it walks.
    #[inline]
    pub fn mode(&self) -> Option<Mode> {
        self.aloft.map(|aloft| aloft.mode)
    }

    /// Whether it goes on by itself, and so needs a step in every tick.
    #[inline]
    pub fn is_restless(&self) -> bool {
        self.aloft.is_some_and(|aloft| aloft.is_restless())
    }

    fn set_mode(&mut self, mode: Mode) {
        self.aloft = Some(Aloft::new(mode));
    }

    fn board(&mut self, (count, middle): (u16, Vec3)) {
        self.spot.position.y = middle.y;
        self.aloft = Some(Aloft { mode: Mode::Riding, vector: self.spot.position - middle, count });
    }
}

fn flat(way: Vec2) -> Vec3 {
    Vec3::new(way.x, 0.0, way.y)
}

impl<S: Fn(u16) -> Option<bool>> Space<'_, S> {
    fn hz(&self) -> f32 {
        self.fixtures.tick_hz.into()
    }

    /// Metres a tick squared.
    fn gravity(&self) -> f32 {
        GRAVITY / (self.hz() * self.hz())
    }

    /// The metres a tick with which something rises so high.
    fn launch(&self, height: f32) -> f32 {
        (2.0 * self.gravity() * height).sqrt() + self.gravity() / 2.0
    }

    /// Throws it so high, and so far that it comes down after `way` on level ground.
    pub fn throw(&self, mover: &mut Mover, way: Vec2, height: f32) {
        let up = self.launch(height);
        let out = (way * self.gravity() / (2.0 * up)).clamp_length_max(0.75 * MAX_SPEED / self.hz());
        mover.aloft = Some(Aloft { vector: flat(out).with_y(up), ..Aloft::new(Mode::Falling) });
    }

    /// Where a body that goes straight along `way` comes to, through air or water.
    pub fn glide(&self, mut feet: Vec3, way: Vec2) -> Vec3 {
        let parts = way.length() as usize + 1;
        for _ in 0..parts {
            self.solids(feet, 1.0).glide(&mut feet, flat(way) / parts as f32);
        }
        feet
    }

    /// Takes one tick's step.
    #[inline]
    pub fn step(&self, mover: &mut Mover, stride: Stride, agility: &Agility) -> Outcome {
        let metres = self::stride(stride.speed, stride.pace, self.fixtures.tick_hz);
        let way = if metres > 0.0 { direction_of(stride.heading) * metres } else { Vec2::ZERO };
        if mover.aloft.is_none() && stride.action == Action::None && self.fixtures.is_empty() {
            return self.walk(mover, way, stride.tick, agility);
        }
        self.step_in_any_mode(mover, way, stride, agility)
    }

    #[inline(never)]
    fn step_in_any_mode(&self, mover: &mut Mover, way: Vec2, stride: Stride, agility: &Agility) -> Outcome {
        let (start, Stride { tick, speed, .. }) = (mover.spot.position, stride);
        let action = if speed > 0.0 { stride.action } else { Action::None };
        self.carry(mover, tick);
        // A deck has used up some of the way that one tick allows.
        let way = way.clamp_length_max(
            (MAX_SPEED / self.hz() - start.xz().distance(mover.spot.position.xz())).max(0.0),
        );
        let dodged = self.begin(mover, action, stride, agility);
        let rise = speed / self.hz() * (f32::from(action == Action::Up) - f32::from(action == Action::Down));
        let outcome = match &mut mover.aloft {
            None => self.walk(mover, way, tick, agility),
            Some(Aloft { mode: Mode::Dodging, vector, count }) => {
                let way = vector.xz();
                *count = count.saturating_sub(1);
                mover.aloft.take_if(|aloft| aloft.count == 0);
                self.walk(mover, way, tick, agility)
            }
            Some(Aloft { mode: Mode::Riding, .. }) => self.ride(mover, way),
            Some(Aloft { mode: Mode::Swimming, .. }) => self.float(mover, way * SWIMMING, rise * SWIMMING),
            Some(Aloft { mode: Mode::Climbing, .. }) => self.float(mover, way * CLIMBING, rise * CLIMBING),
            Some(Aloft { mode: Mode::Flying, .. }) => self.float(mover, way, rise),
            Some(_) => self.fall(mover, way, tick),
        };
        self.follow_surroundings(mover, tick);
        dodged.map_or(outcome, Outcome::Dodged)
    }

    /// Moves a rider with its deck. What is in the way scrapes it off.
    pub fn carry(&self, mover: &mut Mover, tick: u64) {
        let Some(Aloft { mode: Mode::Riding, vector, count }) = mover.aloft else { return };
        let (from, to) = (mover.spot.position, self.fixtures.deck(count, tick).map(|middle| middle + vector));
        match to.filter(|&to| to == from || !self.solids(from, from.distance(to)).crosses(from, to)) {
            Some(to) => mover.spot.position = to,
            None => mover.set_mode(Mode::Falling),
        }
    }

    /// Changes the mode as the action asks. Gives the ticks of a dodge that begins.
    fn begin(&self, mover: &mut Mover, action: Action, stride: Stride, agility: &Agility) -> Option<u16> {
        let (feet, tick) = (mover.spot.position, stride.tick);
        let jump = |height, carried: Vec3| {
            Some(Aloft { vector: carried + Vec3::Y * self.launch(height), ..Aloft::new(Mode::Falling) })
        };
        match (action, mover.mode()) {
            (_, Some(Mode::Flying)) if !agility.flies => mover.set_mode(Mode::Falling),
            (Action::Up, None | Some(Mode::Standing | Mode::Falling))
            | (Action::Down, Some(Mode::Standing | Mode::Falling))
                if self.ladder_top(feet).is_some() =>
            {
                mover.set_mode(Mode::Climbing);
            }
            (Action::Up, Some(Mode::Falling)) if agility.flies => mover.set_mode(Mode::Flying),
            (Action::Up, None | Some(Mode::Standing)) if agility.jump > 0.0 => {
                mover.aloft = jump(agility.jump, Vec3::ZERO)
            }
            (Action::Up, Some(Mode::Swimming))
                if agility.jump > 0.0 && self.fixtures.water_over(feet) < FLOATING + 0.01 =>
            {
                mover.aloft = jump(agility.jump + FLOATING, Vec3::ZERO);
            }
            (Action::Up, Some(Mode::Riding)) if agility.jump > 0.0 => {
                let [now, next] = [tick, tick + 1].map(|tick| self.fixtures.deck(mover.aloft?.count, tick));
                let carried = next? - now?;
                mover.aloft = jump(agility.jump, carried.with_y(carried.y.max(0.0)));
            }
            (Action::Dodge, None) if agility.dodge > 0.0 && tick >= agility.dodge_at => {
                let count = (DODGE_SECONDS * self.hz() + 0.5) as u16;
                let vector = flat(direction_of(stride.heading) * (agility.dodge / f32::from(count)));
                mover.aloft = Some(Aloft { mode: Mode::Dodging, vector, count });
                return Some(count);
            }
            _ => {}
        }
        None
    }

    #[inline]
    fn walk(&self, mover: &mut Mover, way: Vec2, tick: u64, agility: &Agility) -> Outcome {
        if way == Vec2::ZERO {
            return Outcome::Moved;
        }
        let (from, to) = (mover.spot, self.slide(mover.spot, way));
        let is_held_up = (to.position - from.position).xz().distance_squared(way) > 0.01 * 0.01;
        if is_held_up && self.leads_off(from.position, way, tick, agility) {
            mover.set_mode(Mode::Standing);
            return self.fall(mover, way, tick);
        }
        mover.spot = to;
        Outcome::Moved
    }

    /// Whether the navmesh ends here at a ledge, a deck or water, and not at a wall or at the end of the world.
    #[cold]
    fn leads_off(&self, feet: Vec3, way: Vec2, tick: u64, agility: &Agility) -> bool {
        if agility.jump == 0.0 && self.fixtures.is_empty() {
            return false;
        }
        let (beyond, knee) = (feet + flat(way.normalize_or_zero() * LEDGE.0), Vec3::Y * RADIUS);
        let (under, bottom) = (beyond - Vec3::Y * LEDGE.1, beyond.with_y(self.fixtures.bounds[0].y - 1.0));
        self.visible(feet + knee, beyond + knee)
            && self.visible(beyond + knee, under)
            && !self.changes(beyond, beyond).doors.iter().any(|door| door.holds(beyond + knee, RADIUS))
            && (agility.jump > 0.0 && self.terrain.cast(under, bottom).is_some()
                || self.fixtures.deck_at(beyond, [-LEDGE.1, RADIUS], tick).is_some()
                || self.fixtures.surface_over(under).is_some())
    }

    fn fall(&self, mover: &mut Mover, way: Vec2, tick: u64) -> Outcome {
        let Aloft { vector: mut velocity, count, .. } = mover.aloft.unwrap_or(Aloft::new(Mode::Falling));
        velocity.y = (velocity.y - self.gravity()).max(-MAX_SPEED / self.hz());
        let (feet, way) =
            (&mut mover.spot.position, (way + velocity.xz()).clamp_length_max(0.99 * MAX_SPEED / self.hz()));
        let solids = self.solids(*feet, way.length() + velocity.y.abs());
        solids.glide(feet, flat(way));
        // Water and decks stop a fall, and are no triangles.
        let before = feet.y;
        let afloat =
            self.fixtures.surface_over(*feet + Vec3::Y * velocity.y).map(|surface| surface - FLOATING);
        let afloat = afloat.filter(|&afloat| velocity.y < 0.0 && before + velocity.y <= afloat);
        let contacts =
            solids.glide(feet, Vec3::Y * afloat.map_or(velocity.y, |afloat| (afloat - before).min(0.0)));
        let landed = Outcome::Landed(velocity.y * velocity.y / (2.0 * self.gravity()));
        let deck = self.fixtures.deck_at(*feet, [0.0, (before - feet.y).max(0.0) + RADIUS], tick);
        let is_caught = |&(number, middle): &(u16, Vec3)| {
            self.fixtures.deck(number, tick + 1).is_some_and(|next| velocity.y <= next.y - middle.y)
                && !solids.crosses(*feet, feet.with_y(middle.y))
        };
        if let Some(deck) = deck.filter(is_caught) {
            mover.board(deck);
            return landed;
        }
        if velocity.y < 0.0 && (contacts.floor || contacts.wedged) {
            self.land(mover);
            return landed;
        }
        if afloat.is_some() {
            mover.set_mode(Mode::Swimming);
            return Outcome::Moved;
        }
        if contacts.ceiling || contacts.wedged {
            velocity.y = velocity.y.min(0.0);
        }
        let is_lost =
            feet.y < self.fixtures.bounds[0].y - ABYSS || count > MAX_FALL_SECONDS * self.fixtures.tick_hz;
        mover.aloft = Some(Aloft { mode: Mode::Falling, vector: velocity, count: count.saturating_add(1) });
        if is_lost { Outcome::Lost } else { Outcome::Moved }
    }

    /// It has something under its feet, which may be the navmesh.
    fn land(&self, mover: &mut Mover) {
        let feet = mover.spot.position;
        let spot = self.terrain.top_between(feet.xz(), UNDERFOOT.map(|height| feet.y + height));
        let is_sound = |spot: &Spot| {
            self.visible(feet + Vec3::Y * RADIUS, spot.position + Vec3::Y * 0.05)
                && !self.is_in_gap(spot.position)
        };
        match spot.filter(is_sound) {
            Some(spot) => *mover = Mover { spot, aloft: None },
            None => mover.set_mode(Mode::Standing),
        }
    }

    fn float(&self, mover: &mut Mover, way: Vec2, rise: f32) -> Outcome {
        let (mode, feet) = (mover.mode(), &mut mover.spot.position);
        let solids = self.solids(*feet, way.length() + rise.abs());
        solids.glide(feet, flat(way));
        let top = match mode {
            Some(Mode::Swimming) => self.fixtures.surface_over(*feet).map(|surface| surface - FLOATING),
            Some(Mode::Climbing) => self.ladder_top(*feet).map(|top| top - 0.01),
            _ => None,
        };
        // One who has waded in is a little deeper than one who floats.
        let bobs =
            mode == Some(Mode::Swimming) && rise == 0.0 && top.is_some_and(|top| top - feet.y < BOBBING.0);
        let rise = if bobs { BOBBING.1 / self.hz() } else { rise };
        let rise = top.map_or(rise, |top| rise.min((top - feet.y).max(0.0)));
        // Only a fall leaves the map.
        let rise = rise.max((self.fixtures.bounds[0].y - feet.y - RADIUS).min(0.0));
        if solids.glide(feet, Vec3::Y * rise).floor && rise < 0.0 && mode != Some(Mode::Swimming) {
            self.land(mover);
        }
        Outcome::Moved
    }

    fn ride(&self, mover: &mut Mover, way: Vec2) -> Outcome {
        let Mover { spot: Spot { position: feet, .. }, aloft: Some(aloft) } = mover else {
            return Outcome::Moved;
        };
        let from = *feet;
        self.solids(from, way.length()).glide(feet, flat(way));
        // Kept apart from the deck's place, so that it does not depend on the tick of the step.
        let moved = *feet - from;
        aloft.vector += if moved.abs_diff_eq(flat(way), 1e-3) { flat(way) } else { moved.with_y(0.0) };
        let deck = self.fixtures.get(aloft.count);
        if moved.y > 0.05 || deck.is_none_or(|deck| deck.depth(deck.at + aloft.vector, RADIUS / 2.0) < 0.0) {
            mover.set_mode(Mode::Falling);
        }
        Outcome::Moved
    }

    /// Changes the mode as the place that it has come to asks.
    fn follow_surroundings(&self, mover: &mut Mover, tick: u64) {
        let (feet, mode) = (mover.spot.position, mover.mode());
        if self.fixtures.is_empty() || matches!(mode, Some(Mode::Riding | Mode::Falling)) {
            return;
        }
        let (water, walks) = (self.fixtures.water_over(feet), matches!(mode, None | Some(Mode::Dodging)));
        match mode {
            Some(Mode::Swimming) if water < FLOATING - 0.05 => mover.set_mode(Mode::Falling),
            Some(Mode::Climbing) if self.ladder_top(feet).is_none() => mover.set_mode(Mode::Falling),
            Some(Mode::Swimming | Mode::Climbing) => {}
            _ if water > WADING => mover.set_mode(Mode::Swimming),
            _ if walks && self.is_in_gap(feet) => mover.set_mode(Mode::Falling),
            Some(Mode::Flying) => {}
            _ => self.fixtures.deck_at(feet, BOARDING, tick).into_iter().for_each(|deck| mover.board(deck)),
        }
    }

    /// Whether the ground at a place is that of an open bridge.
    pub fn is_in_gap(&self, feet: Vec3) -> bool {
        self.changes(feet, feet).gaps.iter().any(|gap| gap.holds(feet, 0.0))
    }

    fn ladder_top(&self, feet: Vec3) -> Option<f32> {
        let mut ladders = self.fixtures.near(feet, feet).map(|(_, fixture)| fixture);
        let ladder =
            ladders.find(|it| matches!(it.kind, FixtureKind::Ladder { .. }) && it.holds(feet, 0.0))?;
        Some(ladder.at.y + ladder.size.y)
    }
}
