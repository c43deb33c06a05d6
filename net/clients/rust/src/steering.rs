//! Turns a game's frames into one step a tick, and the steps back into smooth motion.

use std::time::{Duration, Instant};

use glam::Vec3;
use throng_schema::{
    EntityId, Pose,
    movement::{Action, stride},
};

use throng_terrain::Reach;

use crate::{Prediction, Route, Session, Stay};

/// Steps that a late frame makes up for. It lets further ones go.
const CATCH_UP: u32 = 8;
/// The seconds in which a correction shrinks to about a third.
const EASE: f32 = 0.1;
/// Metres of correction that are shown at once, as a teleport.
const SNAP: f32 = 3.0;
/// How far from walkable ground a goal may be, in metres.
const REACH: f32 = 4.0;

#[derive(Default)]
pub(crate) enum Wish {
    #[default]
    Stand,
    Go(u16, u8),
    Follow(Route),
}

#[derive(Default)]
pub(crate) struct Steering {
    pub(crate) wish: Wish,
    /// For the next step alone, and for every step.
    pub(crate) pressed: Action,
    pub(crate) held: Action,
    walk: Option<Walk>,
}

/// What belongs to one stay.
struct Walk {
    /// Tells one stay from the next.
    stay: (EntityId, u8, u64),
    /// When the last step was due, and where it went from where it ended.
    stepped: Instant,
    behind: Vec3,
    facing: Option<u16>,
    /// The corrections so far, and what of them was not yet shown at `eased`.
    corrected: Vec3,
    unshown: Vec3,
    eased: Instant,
}

impl Steering {
    pub(crate) fn walk_to(&mut self, session: &Session, goal: Vec3) -> bool {
        let route = session.stay().filter(|_| goal.is_finite()).and_then(|stay| {
            let (terrain, here) = (stay.terrain()?, stay.prediction()?.spot());
            let goal = terrain.locate(goal, REACH).filter(|&goal| terrain.connected(here, goal))?;
            let round_doors = stay.prediction()?.space()?.path(here, goal, true);
            let path = if round_doors.reach == Reach::Complete {
                round_doors
            } else {
                terrain.whole_path(here, goal)
            };
            Some(Route::along(path.corners))
        });
        route.map(|route| self.wish = Wish::Follow(route)).is_some()
    }

    /// Notes what the packets of this frame have changed. Call it before the game draws.
    pub(crate) fn observe(&mut self, now: Instant, session: &Session) {
        let Some((stay, prediction)) = session.stay().and_then(|it| Some((it, it.prediction()?))) else {
            return;
        };
        let counts = session.counts();
        let id = (stay.avatar(), stay.view, counts.reconnects + counts.redirects);
        if self.walk.take_if(|walk| walk.stay != id).is_some() && matches!(self.wish, Wish::Follow(_)) {
            self.wish = Wish::Stand;
        }
        let (corrected, zero) = (prediction.corrected(), Vec3::ZERO);
        let walk = self.walk.get_or_insert(Walk {
            stay: id,
            stepped: now,
            behind: zero,
            facing: None,
            corrected,
            unshown: zero,
            eased: now,
        });
        let unshown = walk.unshown(now) + corrected - walk.corrected;
        (walk.corrected, walk.eased) = (corrected, now);
        walk.unshown = if unshown.length() < SNAP { unshown } else { zero };
    }

    /// Takes the steps that are due.
    pub(crate) fn advance(&mut self, now: Instant, session: &mut Session) {
        let (Some(walk), Some(stay)) = (&mut self.walk, session.stay()) else { return };
        let (tick, tick_hz) = (tick(stay), stay.scene().tick_hz);
        walk.stepped = walk.stepped.max(now.checked_sub(tick * CATCH_UP).unwrap_or(walk.stepped));
        let speed = stay.prediction().map_or(0.0, Prediction::speed);
        let place = |session: &Session| Some(session.stay()?.prediction()?.spot().position);
        while walk.stepped + tick <= now
            && let Some(here) = place(session)
        {
            let step = match &mut self.wish {
                Wish::Stand => None,
                Wish::Go(heading, pace) => Some((*heading, *pace)),
                Wish::Follow(route) => route.follow(here, stride(speed, u8::MAX, tick_hz)),
            };
            if step.is_none() {
                self.wish = Wish::Stand;
            }
            let action = if self.pressed == Action::None { self.held } else { self.pressed };
            let on_the_spot = session.stay().and_then(|stay| {
                let goes_on = action != Action::None || stay.prediction()?.is_restless();
                let told = || Some(stay.replica().entity(stay.avatar())?.pose().facing);
                goes_on.then(|| (walk.facing.or_else(told).unwrap_or(0), 0))
            });
            match step.or(on_the_spot) {
                Some((heading, pace)) if session.maneuver(heading, pace, action) => {
                    (walk.facing, self.pressed) = (Some(heading), Action::None);
                    // One step is enough to turn on the spot.
                    if pace == 0 {
                        self.wish = Wish::Stand;
                    }
                }
                _ => {}
            }
            (walk.stepped, walk.behind) = (walk.stepped + tick, here - place(session).unwrap_or(here));
        }
    }

    /// Where to draw the avatar.
    pub(crate) fn pose(&self, now: Instant, stay: &Stay) -> Option<Pose> {
        let (prediction, walk) = (stay.prediction()?, self.walk.as_ref()?);
        let left = 1.0 - now.saturating_duration_since(walk.stepped).div_duration_f32(tick(stay)).min(1.0);
        // At rest the server's word counts, since a rule may turn the avatar.
        let steering = prediction.unconfirmed() > 0;
        let told = || Some(stay.smooth_pose(stay.replica().entity(stay.avatar())?, now).facing);
        Some(Pose {
            position: prediction.spot().position + walk.behind * left - walk.unshown(now),
            // The footing can come before the avatar is among the entities.
            facing: walk.facing.filter(|_| steering).or_else(told).or(walk.facing).unwrap_or(0),
        })
    }
}

impl Walk {
    fn unshown(&self, now: Instant) -> Vec3 {
        self.unshown * (-now.saturating_duration_since(self.eased).as_secs_f32() / EASE).exp()
    }
}

fn tick(stay: &Stay) -> Duration {
    Duration::from_secs(1).div_f64(stay.clock().hz())
}
