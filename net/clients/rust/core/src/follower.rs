//! Where an entity is drawn: it runs after its guess, along the ground, and so never jumps or passes a wall.

use glam::{Vec3, Vec3Swizzles};
use throng_packet::Motion;
use throng_schema::Pose;
use throng_terrain::{Reach, Spot, Terrain};

/// The share of its distance from the guess that it makes up in a tick.
const PULL: f32 = 0.6;
/// It makes up no more in a tick than so many metres, or than this share if that is more.
const MOST_PULL: (f32, f32) = (0.2, 0.15);
/// Metres that are made up at once, so that it comes to rest.
const CLOSE: f32 = 0.01;
/// Metres by which an exact place may miss the ground that its entity stands on: sideways, and in height.
const MISS: (f32, f32) = (0.05, 0.5);
/// Metres from its guess, by the way that it would have to go, past which it is put there.
const FAR: f32 = 30.0;
/// After so many ticks in which it was not drawn, it begins again at its guess.
const UNSEEN_TICKS: u32 = 32;

/// What the packets have said of an entity's place.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Told {
    pub(crate) motion: Motion,
    pub(crate) tick: u32,
    /// The newest mark of a teleport, and a count of those that were news.
    mark: u8,
    teleports: u8,
}

impl Told {
    pub(crate) fn new(motion: Motion, tick: u32) -> Self {
        Self { motion, tick, mark: motion.teleport.unwrap_or(0), teleports: 0 }
    }

    pub(crate) fn hear(&mut self, motion: Motion, tick: u32) {
        let mark = motion.teleport.unwrap_or(self.mark);
        let teleports = self.teleports.wrapping_add(u8::from(mark != 0 && mark != self.mark));
        *self = Self { motion, tick, mark, teleports };
    }

    pub(crate) fn guess(&self, tick: u32) -> Pose {
        self.motion.guess(tick.wrapping_sub(self.tick) as i32)
    }

    /// How a fall goes on, if by this tick it has met ground that is under that height.
    fn landed(&self, terrain: Option<&Terrain>, tick: u32, height: f32) -> Option<Self> {
        let terrain = terrain.filter(|_| self.motion.velocity.is_falling())?;
        let (mut pose, next) = (self.guess(tick), self.guess(tick.wrapping_add(1)).position);
        if next.y >= pose.position.y.min(height) {
            return None;
        }
        // A guess may have run over the edge of the map.
        let bottom = Some(terrain.bounds()[0].y).filter(|&bottom| (next.y..=height).contains(&bottom));
        pose.position.y = terrain.cast(next.with_y(height + MISS.1), next).map(|floor| floor.y).or(bottom)?;
        let mut motion = self.motion;
        (motion.pose, motion.age, motion.velocity.turn, motion.velocity.climb) = (pose, 0, 0, 0);
        Some(Self { motion, tick, ..*self })
    }
}

#[derive(Clone, Copy, Debug)]
struct Ground {
    /// Under the drawn entity, and under the place that it was last told to be at.
    here: Spot,
    told: Spot,
    /// A straight walk may not lead to its guess.
    astray: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Follower {
    /// Its poses in this tick and in the next.
    tick: u32,
    from: Pose,
    to: Pose,
    /// What it was told when it last looked for the ground. That is none without terrain, and for a missile.
    told: Told,
    ground: Option<Ground>,
    /// It has been told of ground, and is not drawn on it yet.
    is_landing: bool,
    /// The tick of a falling motion that has met the ground. `told` then has how it goes on.
    landed: Option<u32>,
}

fn pull(distance: f32) -> f32 {
    if distance < CLOSE { distance } else { (distance * PULL).min(MOST_PULL.0.max(distance * MOST_PULL.1)) }
}

/// Whether an entity that was told to be there may stand on the spot. A slope turns rounding into height.
fn is_at(spot: Spot, place: Vec3, rounding: f32) -> bool {
    let off = (spot.position - place).abs();
    off.xz().length() <= MISS.0 + 0.75 * rounding && off.y <= MISS.1 + 0.5 * rounding
}

fn walk(terrain: &Terrain, from: Spot, to: Vec3) -> Spot {
    terrain.slide(from, (to - from.position).xz())
}

fn ground_at(terrain: &Terrain, place: Vec3, rounding: f32) -> Option<Spot> {
    terrain.locate(place, MISS.0 + MISS.1 + rounding).filter(|&spot| is_at(spot, place, rounding))
}

/// The corners of the way between two spots, and its length, unless that is over `most`.
fn way(terrain: &Terrain, from: Spot, to: Spot, most: f32) -> Option<(Vec<Vec3>, f32)> {
    let path = terrain.path(from, to);
    let ends = std::iter::once(&from.position).chain(&path.corners).zip(&path.corners);
    let length = ends.map(|(a, b)| a.xz().distance(b.xz())).sum();
    (path.reach == Reach::Complete && length <= most).then_some((path.corners, length))
}

impl Follower {
    /// The pose at a fraction after `tick`. It is smooth while the times go forward.
    pub(crate) fn draw(
        this: &mut Option<Self>,
        told: &Told,
        terrain: Option<&Terrain>,
        tick: u32,
        fraction: f32,
    ) -> Pose {
        let goes_on = |it: &Self| {
            it.told.teleports == told.teleports
                && (tick.wrapping_sub(it.tick) as i32).unsigned_abs() <= UNSEEN_TICKS
        };
        *this = this.filter(goes_on);
        let this = this.get_or_insert_with(|| Self::new(told, terrain, tick));
        while tick.wrapping_sub(this.tick) as i32 > 0 {
            this.step(told, terrain);
        }
        let part = if tick == this.tick { fraction } else { 0.0 };
        let turn = f32::from(this.to.facing.wrapping_sub(this.from.facing) as i16);
        Pose {
            position: this.from.position + (this.to.position - this.from.position) * part,
            facing: this.from.facing.wrapping_add_signed((turn * part) as i16),
        }
    }

    fn new(heard: &Told, terrain: Option<&Terrain>, tick: u32) -> Self {
        let landed = heard.landed(terrain, tick, heard.motion.pose.position.y);
        let (told, landed) = (&landed.unwrap_or(*heard), landed.map(|_| heard.tick));
        let mut pose = told.guess(tick);
        let ground = terrain.filter(|_| !told.motion.velocity.is_falling()).and_then(|terrain| {
            let told = ground_at(terrain, told.motion.pose.position, told.motion.rounding)?;
            Some(Ground { here: goal(terrain, told, pose.position), told, astray: false })
        });
        pose.position = ground.map_or(pose.position, |ground| ground.here.position);
        let mut this = Self {
            tick: tick.wrapping_sub(1),
            from: pose,
            to: pose,
            told: *told,
            ground,
            is_landing: false,
            landed,
        };
        this.step(heard, terrain);
        this
    }

    fn step(&mut self, heard: &Told, terrain: Option<&Terrain>) {
        (self.tick, self.from) = (self.tick.wrapping_add(1), self.to);
        let known = (self.landed == Some(heard.tick)).then_some(self.told);
        let landed = known.or_else(|| heard.landed(terrain, self.tick, self.from.position.y));
        let told = &landed.unwrap_or(*heard);
        self.landed = landed.map(|_| heard.tick);
        let (before, is_falling) =
            (std::mem::replace(&mut self.told, *told), told.motion.velocity.is_falling());
        if before.tick != told.tick || before.motion.velocity.is_falling() || self.is_landing {
            let (place, rounding) = (told.motion.pose.position, told.motion.rounding);
            let terrain = terrain.filter(|_| !is_falling);
            self.ground = terrain.and_then(|terrain| self.find_ground(terrain));
            self.is_landing = self.ground.is_none()
                && (self.is_landing || before.motion.velocity.is_falling())
                && terrain.is_some_and(|terrain| ground_at(terrain, place, rounding).is_some());
        }
        let (now, next) = (told.guess(self.tick), told.guess(self.tick.wrapping_add(1)));
        let turn = next.facing.wrapping_sub(self.from.facing) as i16;
        self.to.facing = next.facing.wrapping_add_signed(-(turn / 3));
        let (stride, off) = (next.position - now.position, now.position - self.from.position);
        let (Some(ground), Some(terrain)) = (&mut self.ground, terrain) else {
            let is_there = !(CLOSE..=FAR).contains(&off.length());
            let pulled = self.from.position + stride + off.clamp_length_max(pull(off.length()));
            self.to.position = if is_there { next.position } else { pulled };
            // It may be under its guess, and so meet the ground sooner.
            if let Some(terrain) = terrain.filter(|_| is_falling && self.to.position.y < self.from.position.y)
            {
                let floor =
                    terrain.cast(self.to.position.with_y(self.from.position.y + MISS.1), self.to.position);
                self.to.position.y = floor.map_or(self.to.position.y, |floor| floor.y);
            }
            return;
        };
        let (stride, off) = (stride.xz(), off.xz());
        let wanted = stride + off.clamp_length_max(pull(off.length()));
        let went = terrain.slide(ground.here, wanted);
        let is_blocked = (went.position - ground.here.position).xz().distance(wanted) > CLOSE;
        if ground.astray || is_blocked || off.length() > FAR {
            ground.go_round(terrain, next.position, stride.length());
        } else {
            ground.here = went;
        }
        // One that rests a little over or under the ground is drawn there.
        let rests = told.motion.velocity.is_still() && told.motion.is_exact();
        let is_there = rests && !ground.astray && off.length() < CLOSE;
        self.to.position = if is_there { next.position } else { ground.here.position };
    }

    /// A rounded place may lie beyond a thin wall, so the ground that a walk leads to is believed first.
    fn find_ground(&self, terrain: &Terrain) -> Option<Ground> {
        let (place, rounding) = (self.told.motion.pose.position, self.told.motion.rounding);
        let here =
            self.ground.map(|it| it.here).or_else(|| ground_at(terrain, self.to.position, rounding))?;
        let walked = Some(walk(terrain, here, place)).filter(|&walked| is_at(walked, place, rounding));
        Some(Ground {
            here,
            told: walked.or_else(|| ground_at(terrain, place, rounding))?,
            astray: walked.is_none(),
        })
    }
}

/// The ground that stands for a guess. The server judges guesses as if there were no walls, so one that has clipped a
/// doorpost goes through the door, and only one that has no short way round is stopped.
fn goal(terrain: &Terrain, told: Spot, guess: Vec3) -> Spot {
    let walked = walk(terrain, told, guess);
    let missed = walked.position.xz().distance(guess.xz());
    let beyond =
        (missed > CLOSE).then(|| terrain.locate(guess.with_y(walked.position.y), missed.max(1.0))).flatten();
    beyond.filter(|&beyond| way(terrain, walked, beyond, 2.0 * missed + 2.0).is_some()).unwrap_or(walked)
}

impl Ground {
    fn go_round(&mut self, terrain: &Terrain, guess: Vec3, stride: f32) {
        let goal = goal(terrain, self.told, guess);
        let Some((corners, length)) = way(terrain, self.here, goal, FAR) else {
            (self.here, self.astray) = (goal, false);
            return;
        };
        let mut left = stride + pull((length - stride).max(0.0));
        self.astray = corners.len() > 1;
        for corner in corners {
            let leg = (corner - self.here.position).xz().clamp_length_max(left);
            (self.here, left) = (terrain.slide(self.here, leg), (left - leg.length()).max(0.0));
        }
    }
}
