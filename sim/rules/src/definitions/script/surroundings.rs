//! What a script can know of those around it. It is gathered before the call, since a script cannot borrow the turn.

use std::collections::BTreeMap;

use glam::Vec3;
use rhai::{Engine, ImmutableString, NativeCallContext};
use throng_kernel::Key;
use throng_schema::EntityId;

use super::{call::Action, engine::This};
use crate::definitions::{door::DoorDef, phase::PhaseDef};

/// The members of `this` that read it.
const WORDS: [&str; 17] = [
    "x",
    "y",
    "z",
    "target_x",
    "target_y",
    "target_z",
    "target_distance",
    "enemies",
    "friends",
    "mobs",
    "stacks",
    "target_stacks",
    "variable",
    "in_phase",
    "is_open",
    "aim",
    "target_is_player",
];

pub(super) fn is_asked_about(source: &str) -> bool {
    source.split(|letter: char| !letter.is_alphanumeric() && letter != '_').any(|word| WORDS.contains(&word))
}

/// One entity, as it was at the end of the last tick.
#[derive(Clone, Default)]
pub(crate) struct Figure {
    pub(crate) id: Option<EntityId>,
    pub(crate) position: Vec3,
    pub(crate) health: i64,
    pub(crate) kind: String,
    pub(crate) is_player: bool,
    pub(crate) is_enemy: bool,
    pub(crate) buffs: Vec<(String, u8)>,
    pub(crate) variables: BTreeMap<String, i64>,
    pub(crate) phases: Vec<Key<PhaseDef>>,
}

impl Figure {
    fn stacks(&self, buff: &str) -> i64 {
        self.buffs.iter().find(|held| held.0 == buff).map_or(0, |held| held.1.into())
    }
}

#[derive(Default)]
pub(crate) struct Surroundings {
    pub(crate) me: Figure,
    pub(crate) target: Figure,
    /// The living whom it perceives, nearest first.
    pub(crate) others: Vec<Figure>,
    pub(crate) open_doors: Vec<Key<DoorDef>>,
}

impl Surroundings {
    fn count(&self, metres: i64, is_one: impl Fn(&Figure) -> bool) -> i64 {
        let is_near = |other: &&Figure| other.position.distance(self.me.position) <= metres as f32;
        self.others.iter().filter(is_near).filter(|other| is_one(other)).count() as i64
    }
}

fn metres(length: f32) -> i64 {
    libm::roundf(length) as i64
}

pub(super) fn register_members(engine: &mut Engine) {
    type Name = ImmutableString;
    for (axis, name) in ["x", "y", "z"].into_iter().enumerate() {
        engine
            .register_get(name, move |this: &mut This| {
                this.read(|call| metres(call.around.me.position[axis]))
            })
            .register_get(format!("target_{name}"), move |this: &mut This| {
                this.read(|call| metres(call.around.target.position[axis]))
            });
    }
    engine
        .register_get("target_distance", |this: &mut This| {
            this.read(|call| metres(call.around.target.position.distance(call.around.me.position)))
        })
        .register_get("target_is_player", |this: &mut This| {
            this.read(|call| call.around.target.is_player.into())
        })
        .register_fn("enemies", |this: &mut This, metres: i64| {
            this.read(|call| call.around.count(metres, |it| it.is_enemy))
        })
        .register_fn("friends", |this: &mut This, metres: i64| {
            this.read(|call| call.around.count(metres, |it| !it.is_enemy))
        })
        .register_fn("mobs", |this: &mut This, mob: Name, metres: i64| {
            this.read(|call| call.around.count(metres, |it| it.kind.strip_prefix("mob.") == Some(&mob)))
        })
        .register_fn("stacks", |this: &mut This, buff: Name| this.read(|call| call.around.me.stacks(&buff)))
        .register_fn("target_stacks", |this: &mut This, buff: Name| {
            this.read(|call| call.around.target.stacks(&buff))
        })
        .register_fn("variable", |this: &mut This, name: Name| {
            this.read(|call| call.around.target.variables.get(name.as_str()).copied().unwrap_or(0))
        })
        .register_fn("in_phase", |this: &mut This, phase: Name| {
            this.read(|call| call.around.target.phases.contains(&Key::new(&phase)).into())
        })
        .register_fn("is_open", |this: &mut This, door: Name| {
            this.read(|call| call.around.open_doors.contains(&Key::new(&door)).into())
        })
        .register_fn("aim", |cx: NativeCallContext<'_>, this: &mut This, rank: i64| {
            this.read(|_| 0);
            let chosen = {
                let call = &mut *this.lock();
                let mut enemies = call.around.others.iter().filter(|other| other.is_enemy);
                let chosen = enemies
                    .clone()
                    .nth(rank.saturating_sub(1).max(0) as usize)
                    .or_else(|| enemies.next_back())
                    .cloned();
                chosen.and_then(|chosen| {
                    (call.target_health, call.around.target) = (chosen.health, chosen);
                    call.around.target.id
                })
            };
            chosen.map_or(Ok(()), |id| this.ask(&cx, Action::Aim(id)))
        });
}
