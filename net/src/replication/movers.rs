//! The entities that move or have lately stopped. Each is looked at once a tick, however many watch it.

use glam::{UVec3, Vec2, Vec3Swizzles};
use throng_schema::Pose;

use super::{
    bits::Word,
    forms::{Basis, COARSE, Exact, FINE, Lattice, STEPS_A_METRE},
    gait::Gait,
    guesses::Guesses,
    motion::Velocity,
    table::{Handle, bit, handles},
    tolerance::{Blocks, Errors},
};
use throng_schema::prefetch::prefetch;

/// After this many ticks at rest, an entity's place is only sent exactly, and is due to all who would notice.
pub(super) const SETTLING_TICKS: u32 = 60;
/// After this many, every guess but that one has been forgotten.
pub(super) const LONGEST_REST: u32 = 240;
/// How many movers ahead memory is asked for. In a large world, waiting for it was most of the time.
const AHEAD: usize = 8;
const NO_MOVER: u32 = u32::MAX;

/// What every entity has.
#[derive(Clone, Copy)]
struct Body {
    pose: Pose,
    gait: Gait,
    mover: u32,
}

/// The exact form, and what dates it.
#[derive(Clone, Copy, Default)]
pub(super) struct Told {
    exact: Exact,
    stepped: u32,
    /// The last tick in which it moved, stopped or turned.
    pub(super) changed: u32,
}

struct Mover {
    handle: Handle,
    /// As of the last tick.
    pose: Pose,
    /// None are kept while no client here holds it, so a shard among many judges only what its own clients see.
    guesses: Option<Guesses>,
}

/// An entity's coarse forms of this tick. An empty one means that it must be sent exactly.
#[derive(Clone, Copy, Default)]
pub(super) struct Forms {
    pub(super) place: Vec2,
    words: [Word; COARSE.len()],
    pub(super) fine: Word,
}

impl Forms {
    /// That precision with its form, or else the exact precision, which is 0, with a form that means nothing.
    #[inline]
    pub(super) fn at(&self, precision: usize) -> (usize, Word) {
        let word = self.words[precision.saturating_sub(1)];
        (precision * usize::from(word.bits() > 0), word)
    }
}

pub(super) struct Movers {
    pub(super) lattice: Lattice,
    bodies: Vec<Body>,
    pub(super) told: Vec<Told>,
    movers: Vec<Mover>,
    /// For each page, those that are movers.
    pub(super) active: Vec<u64>,
    /// And those that any client may hold.
    held: Vec<u64>,
    /// And those that some may not perceive. Nothing that clients share tells of them.
    pub(super) veiled: Vec<u64>,
    /// For each mover's handle, the next tick in which to look at it.
    looks: Vec<u32>,
    pub(super) blocks: Blocks,
    pub(super) forms: Vec<Forms>,
    /// Of the forms, with the tick that they are of.
    basis: (u32, Basis),
    /// The steps on an axis that hold everything in one watcher's view.
    window: u32,
}

impl Movers {
    pub(super) fn new(lattice: Lattice, outer_radius: f32) -> Self {
        Self {
            lattice,
            bodies: Vec::new(),
            told: Vec::new(),
            movers: Vec::new(),
            active: Vec::new(),
            held: Vec::new(),
            veiled: Vec::new(),
            looks: Vec::new(),
            blocks: Blocks::default(),
            forms: Vec::new(),
            basis: Default::default(),
            window: (2.0 * (outer_radius + 3.0) * STEPS_A_METRE) as u32,
        }
    }

    /// The handle is free, or the next that there is.
    pub(super) fn insert(&mut self, handle: Handle, pose: Pose, now: u32) {
        let (at, body) = (handle as usize, Body { pose, gait: Gait::default(), mover: NO_MOVER });
        if at == self.bodies.len() {
            self.bodies.push(body);
            self.looks.push(0);
            self.told.push(Told::default());
            self.active.resize(at / 64 + 1, 0);
            self.held.resize(at / 64 + 1, 0);
            self.veiled.resize(at / 64 + 1, 0);
            self.blocks.resize(at / 64 + 1);
        }
        self.bodies[at] = body;
        self.told[at] =
            Told { exact: self.lattice.exact(pose, Velocity::default(), 0), stepped: now, changed: now };
        self.blocks.set(handle, pose.position.xz(), Errors::default());
    }

    /// Stops looking at it, until it moves again.
    pub(super) fn retire(&mut self, handle: Handle) {
        let body = &mut self.bodies[handle as usize];
        let (index, place) = (std::mem::replace(&mut body.mover, NO_MOVER), body.pose.position.xz());
        if index != NO_MOVER {
            self.movers.swap_remove(index as usize);
            if let Some(moved) = self.movers.get(index as usize) {
                self.bodies[moved.handle as usize].mover = index;
            }
            self.active[handle as usize / 64] &= !bit(handle);
            self.blocks.set(handle, place, Errors::default());
            self.forms.get_mut(handle as usize).map(std::mem::take);
        }
    }

    #[inline]
    pub(super) fn prefetch(&self, handle: Handle) {
        prefetch(&self.bodies[handle as usize]);
    }

    #[inline]
    pub(super) fn set_pose(&mut self, handle: Handle, pose: Pose, now: u32) {
        let body = &mut self.bodies[handle as usize];
        let before = std::mem::replace(&mut body.pose, pose);
        if before == pose {
            return;
        }
        self.looks[handle as usize] = now;
        if body.mover == NO_MOVER {
            body.mover = self.movers.len() as u32;
            self.active[handle as usize / 64] |= bit(handle);
            let guesses = Some(Guesses::new(before, Velocity::default(), now - 1));
            self.movers.push(Mover { handle, pose: before, guesses });
        }
    }

    /// Ends a tick, once all its poses are in.
    pub(super) fn update(&mut self, now: u32) {
        let active = (0..).zip(&self.active).flat_map(|(page, &active)| handles(page, active));
        // No branch: which are due is anyone's guess.
        let (mut due, mut count) = (vec![0; self.movers.len() + 1], 0);
        active.for_each(|handle| {
            due[count] = handle;
            count += usize::from(self.looks[handle as usize] <= now);
        });
        due.truncate(count);
        for (at, &handle) in due.iter().enumerate() {
            if let Some(&later) = due.get(at + 2 * AHEAD) {
                prefetch(&self.bodies[later as usize]);
                prefetch(&self.told[later as usize]);
                self.blocks.prefetch(later as usize / 16);
                let sooner = due[at + AHEAD];
                let mover = &self.movers[self.bodies[sooner as usize].mover as usize];
                if self.is_held(sooner) { prefetch(mover) } else { prefetch(&mover.pose) }
            }
            self.look(handle, now);
        }
    }

    #[inline]
    fn look(&mut self, handle: Handle, now: u32) {
        let is_held = self.is_held(handle);
        let Body { pose, gait, mover } = &mut self.bodies[handle as usize];
        let (mover, told) = (&mut self.movers[*mover as usize], &mut self.told[handle as usize]);
        let before = std::mem::replace(&mut mover.pose, *pose);
        let moved = pose.position != before.position;
        if moved {
            gait.step(pose.position - before.position, self.lattice.gravity, now);
        }
        if moved || gait.pause(now) || pose.facing != before.facing {
            let exact = self.lattice.exact(*pose, gait.velocity, gait.teleport(now));
            *told = Told { exact, stepped: gait.stepped, changed: now };
        }
        let (rested, moving) = (now - told.changed, !gait.velocity.is_still());
        // At rest, only its older guesses change, and those that matter are soon found wrong.
        self.looks[handle as usize] = match rested {
            _ if moving => gait.overdue(),
            0..4 => now + 1,
            4..SETTLING_TICKS => now + 4 - rested % 4,
            _ => now + 8,
        };
        // Between the steps of a slow stride, its place is behind its guess.
        if moved || !moving {
            if !is_held {
                mover.guesses = None;
            }
            let errors = mover.guesses.as_mut().map(|it| {
                it.judge(*pose, gait.velocity, self.lattice.gravity, rested == SETTLING_TICKS, now)
            });
            self.blocks.set(handle, pose.position.xz(), errors.unwrap_or_default());
        }
        if rested > SETTLING_TICKS && mover.guesses.as_ref().is_none_or(Guesses::are_all_right) {
            self.retire(handle);
        }
    }

    #[inline]
    fn is_held(&self, handle: Handle) -> bool {
        self.held[handle as usize / 64] & bit(handle) != 0
    }

    pub(super) fn pose(&self, handle: Handle) -> Pose {
        self.bodies[handle as usize].pose
    }

    #[inline]
    pub(super) fn is_veiled(&self, handle: Handle) -> bool {
        self.veiled[handle as usize / 64] & bit(handle) != 0
    }

    /// The first client is sent it, between two ticks.
    pub(super) fn hold(&mut self, handle: Handle, now: u32) {
        self.held[handle as usize / 64] |= bit(handle);
        let Body { pose, gait, mover } = self.bodies[handle as usize];
        if let Some(mover) = self.movers.get_mut(mover as usize) {
            let tick = if gait.velocity.is_still() { now } else { gait.stepped };
            mover.guesses.get_or_insert_with(|| Guesses::new(pose, gait.velocity, tick));
        }
    }

    /// The last client has let go of it.
    pub(super) fn let_go(&mut self, handle: Handle) {
        self.held[handle as usize / 64] &= !bit(handle);
    }

    /// Whether it has changed after that tick, or would be guessed to.
    #[inline]
    pub(super) fn has_news(&self, handle: Handle, since: u32) -> bool {
        let told = &self.told[handle as usize];
        told.changed > since || told.exact.is_moving()
    }

    /// Whether a correction of it may be coarse.
    #[inline]
    pub(super) fn is_unsettled(&self, handle: Handle, now: u32) -> bool {
        self.active[handle as usize / 64] & bit(handle) != 0
            && now - self.told[handle as usize].changed <= SETTLING_TICKS
    }

    #[inline]
    pub(super) fn exact(&self, handle: Handle, now: u32) -> [Word; 2] {
        let told = &self.told[handle as usize];
        told.exact.words(now - told.stepped)
    }

    /// The exact place alone, for a watcher that is sent every change and so needs no guess.
    pub(super) fn exact_place(&self, handle: Handle, now: u32) -> [Word; 2] {
        let body = &self.bodies[handle as usize];
        self.lattice.exact(body.pose, Velocity::default(), body.gait.teleport(now)).words(0)
    }

    /// Makes this tick's forms if nobody has asked for them yet, and gives their basis for a watcher.
    #[inline]
    pub(super) fn prepare_forms(&mut self, from: Vec2, now: u32) -> Basis {
        if self.basis.0 != now {
            self.basis = (now, self.encode(now));
        }
        let (mut basis, centre) = (self.basis.1, self.lattice.steps(from.extend(0.0).xzy()));
        for axis in [0, 2].into_iter().filter(|&axis| self.basis.1.span[axis] == self.window) {
            basis.corner[axis] = centre[axis].saturating_sub(self.window / 2);
        }
        basis
    }

    fn encode(&mut self, now: u32) -> Basis {
        self.forms.resize(self.bodies.len(), Forms::default());
        let (mut least, mut most, mut speed, mut votes) = (UVec3::MAX, UVec3::ZERO, 0, 0);
        let mut coarse = Vec::with_capacity(self.movers.len());
        for mover in &self.movers {
            let gait = &self.bodies[mover.handle as usize].gait;
            // Only the exact form tells a teleport from a large correction. The basis would betray one that is veiled.
            if now - self.told[mover.handle as usize].changed >= SETTLING_TICKS
                || gait.teleport(now) != 0
                || self.is_veiled(mover.handle)
            {
                self.forms[mover.handle as usize] = Forms::default();
                continue;
            }
            let (Gait { velocity, stepped, .. }, mut position) = (*gait, mover.pose.position);
            if !velocity.is_still() {
                // The majority vote of Boyer and Moore.
                speed = if votes == 0 { velocity.speed } else { speed };
                votes += if velocity.speed.abs_diff(speed) <= 1 { 1 } else { -1 };
                if stepped != now {
                    position += velocity.step() * (now - stepped) as f32;
                }
            }
            // A window allows for three metres more than the outer radius.
            let position = mover.pose.position.move_towards(position, 2.0);
            let steps = self.lattice.steps(position);
            let [low, high] =
                if velocity.is_falling() { [steps.with_y(u32::MAX), steps.with_y(0)] } else { [steps; 2] };
            (least, most) = (least.min(low), most.max(high));
            coarse.push((mover.handle, position.xz(), steps, mover.pose.facing, velocity));
        }
        let span = most.saturating_sub(least).min(UVec3::new(self.window, u32::MAX, self.window));
        let basis = Basis { corner: least.min(most), span, speed };
        for (handle, place, steps, facing, velocity) in coarse {
            let words =
                COARSE.each_ref().map(|form| form.word(&basis, steps, facing, velocity).unwrap_or_default());
            let is_true = velocity.is_still() || self.told[handle as usize].stepped == now;
            let fine = FINE.1.word(&basis, steps, facing, velocity).filter(|_| is_true).unwrap_or_default();
            self.forms[handle as usize] = Forms { place, words, fine };
        }
        basis
    }
}
