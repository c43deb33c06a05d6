//! Spells as content.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, Content, Definition, Key, limits::SPEED};

use crate::{
    base::{
        checks,
        limits::{AREA_TARGETS, LONGEST},
    },
    definitions::{
        buff::BuffDef,
        effect::{self, DamageDef, Effect, HealDef},
        hazard::HazardDef,
        pool::PoolDef,
    },
};

/// Anything that an avatar or a mob can do to someone, from a sword's blow to a prayer.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpellDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What players read about it.
    #[expect(dead_code, reason = "for clients")]
    description: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Whom it is cast on.
    #[serde(default)]
    pub(crate) target: Aim,
    /// Metres to its target. Heights count, and the target must be in sight.
    #[serde(default)]
    pub(crate) range: f32,
    /// It hits those in this area, and not just its target.
    pub(crate) area: Option<Area>,
    /// Seconds before it goes off. Moving, a stun or an interrupt stops it, and then it costs nothing.
    #[serde(default)]
    pub(crate) cast_time: f32,
    /// It goes off again and again, and is paid for at the start.
    pub(crate) channel: Option<Channel>,
    /// Seconds from its going off until it can be cast again.
    #[serde(default)]
    pub(crate) cooldown: f32,
    /// It neither waits for the global cooldown nor starts it.
    #[serde(default)]
    pub(crate) ignores_global_cooldown: bool,
    /// Mana.
    #[serde(default)]
    pub(crate) cost: u32,
    /// Points of each pool, besides.
    #[serde(default)]
    pub(crate) costs: BTreeMap<Key<PoolDef>, u32>,
    /// It takes all the points of this pool, and needs one. Its damage and healing are multiplied by them, up to 100.
    pub(crate) consumes: Option<Key<PoolDef>>,
    /// A buff that its caster must have.
    pub(crate) requires: Option<Key<BuffDef>>,
    /// It cannot be cast in a fight.
    #[serde(default)]
    pub(crate) peaceful: bool,
    /// Its higher ranks. The last whose level the caster has is cast in its place, under this one's name and cooldown.
    #[serde(default)]
    ranks: Vec<Key<SpellDef>>,
    /// The level from which it can be cast.
    #[serde(default)]
    pub(crate) level: u16,
    /// Metres a second. Its effects travel in a missile, which follows its target through anything for up to 10 s.
    /// That of a spell aimed in a direction flies straight to its range, and hits the first enemy or wall that it meets.
    pub(crate) missile_speed: Option<f32>,
    /// Damage to each target, before its `effects`.
    pub(crate) damage: Option<DamageDef>,
    /// Healing for each target, before its `effects`.
    pub(crate) heal: Option<HealDef>,
    /// What else happens to each target.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    /// It leaves this at its target, or at the caster if it is aimed in a direction.
    pub(crate) hazard: Option<Key<HazardDef>>,
    /// What happens to the caster.
    #[serde(default)]
    pub(crate) caster_effects: Vec<Effect>,
}

/// Whom a spell is cast on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Aim {
    /// A living enemy.
    #[default]
    Enemy,
    /// A living friend. Without one, the caster.
    Friend,
    /// The caster.
    #[serde(rename = "self")]
    Myself,
    /// A place, which its area is around. Cast at a target, it is where that stood when the cast began.
    Ground,
    /// A way from the caster, which its cone, line or missile takes.
    Direction,
    /// A dead player who is a friend.
    Fallen,
}

/// A circle, a cone or a line. Each target must be in sight of its centre.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Area {
    /// Metres from the centre. Heights count.
    pub(crate) radius: f32,
    /// Degrees. It makes a cone of this width, which points at the target or the way the caster faces.
    pub(crate) angle: Option<f32>,
    /// Metres. It makes a line of this width, as long as the radius, which points as a cone does.
    pub(crate) width: Option<f32>,
    /// Its centre.
    #[serde(default)]
    pub(crate) around: Centre,
    /// Whom it hits.
    #[serde(default)]
    pub(crate) affects: Side,
    /// It hits at most this many, nearest first.
    pub(crate) targets: u32,
}

/// The centre of an area.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Centre {
    /// Where the caster stands.
    #[default]
    Caster,
    /// Where the target stands.
    Target,
}

/// Whom an area hits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Side {
    /// Those whom the caster can attack.
    #[default]
    Enemies,
    /// The caster's friends, and the caster.
    Friends,
}

/// A spell that goes on.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Channel {
    /// Seconds that it lasts.
    pub(crate) duration: f32,
    /// Seconds before each time that it goes off.
    pub(crate) period: f32,
}

impl Area {
    /// Whether it points some way.
    pub(crate) fn is_directed(&self) -> bool {
        self.angle.is_some() || self.width.is_some()
    }

    pub(crate) fn check(&self, check: &mut Check<'_>) {
        check.range("area.radius", self.radius, 0.0..=1000.0);
        check.range("area.angle", self.angle.unwrap_or(360.0), 1.0..=360.0);
        check.range("area.width", self.width.unwrap_or(1.0), 0.1..=1000.0);
        check.range("area.targets", self.targets, 1..=AREA_TARGETS);
        if self.angle.is_some() && self.width.is_some() {
            check.fail("area.width", "an area is a cone or a line, and not both");
        }
    }
}

impl SpellDef {
    /// The rank of it that a caster of that level casts.
    #[inline]
    pub(crate) fn rank<'a>(&'a self, content: &'a Content, level: u16) -> &'a Self {
        self.ranks
            .iter()
            .filter_map(|&rank| content.get(rank))
            .rfind(|rank| rank.level <= level)
            .unwrap_or(self)
    }

    pub(crate) fn is_aimed(&self) -> bool {
        matches!(self.target, Aim::Ground | Aim::Direction)
    }

    /// How near an enemy must be for it to hurt them, if it is for hurting.
    pub fn attack_range(&self) -> Option<f32> {
        match (&self.area, self.target) {
            (_, Aim::Enemy) => Some(self.range),
            (_, Aim::Ground | Aim::Direction) if self.is_hostile() => Some(self.range),
            (Some(area), Aim::Myself) if area.affects == Side::Enemies => Some(area.radius),
            _ => None,
        }
    }

    /// Whether it is cast on an enemy.
    pub fn needs_enemy(&self) -> bool {
        self.target == Aim::Enemy || self.is_aimed() && self.is_hostile()
    }

    /// Whether it can be cast on the move.
    pub fn is_instant(&self) -> bool {
        self.cast_time == 0.0 && self.channel.is_none()
    }

    pub(crate) fn does_damage(&self) -> bool {
        self.damage.is_some() || self.effects.iter().any(|effect| matches!(effect, Effect::Damage(_)))
    }

    /// Whether a talent could make it stronger.
    pub(crate) fn has_amounts(&self) -> bool {
        let has = |it: &Effect| {
            matches!(it, Effect::Damage(_) | Effect::Heal(_) | Effect::Hazard(_) | Effect::Script(_))
        };
        self.damage.is_some()
            || self.heal.is_some()
            || self.hazard.is_some()
            || effect::any(&self.effects, &has)
    }

    pub(crate) fn is_hostile(&self) -> bool {
        self.area
            .as_ref()
            .map_or(self.target == Aim::Enemy || self.is_aimed(), |area| area.affects == Side::Enemies)
    }
}

impl SpellDef {
    fn check_aim(&self, check: &mut Check<'_>) {
        let (is_directed, has_missile) =
            (self.area.as_ref().map(Area::is_directed), self.missile_speed.is_some());
        let is_bare = self.area.is_none() && !has_missile;
        let strikes = self.damage.is_some() || self.heal.is_some() || !self.effects.is_empty();
        match self.target {
            Aim::Ground if has_missile => {
                check.fail("missile_speed", "a spell aimed at the ground has no missile")
            }
            Aim::Ground if is_bare && (strikes || self.hazard.is_none()) => {
                check.fail("target", "a spell aimed at the ground needs an area, or only a hazard");
            }
            Aim::Direction if is_bare && (strikes || self.hazard.is_none()) => {
                check.fail(
                    "target",
                    "a spell aimed in a direction needs a cone, a line, a missile, or only a hazard",
                );
            }
            Aim::Direction if is_directed == Some(false) && !has_missile => {
                check.fail("area", "without a missile to burst, it needs an angle or a width");
            }
            _ => {}
        }
    }
}

impl Definition for SpellDef {
    const KIND: &'static str = "spell";
    const PUBLIC: &'static [&'static str] = &[
        "name",
        "description",
        "icon",
        "target",
        "range",
        "area",
        "cast_time",
        "channel",
        "cooldown",
        "ignores_global_cooldown",
        "cost",
        "costs",
        "consumes",
        "requires",
        "peaceful",
        "ranks",
        "hazard",
        "level",
        "missile_speed",
        "damage",
        "heal",
    ];

    fn uses(&self, content: &Content) -> Vec<&'static str> {
        let mut all = super::uses::of_effects(content, &self.effects);
        all.extend((self.heal.is_some() && !all.contains(&"heal")).then_some("heal"));
        all
    }

    fn check(&self, check: &mut Check<'_>) {
        checks::reach(check, "range", self.range);
        if self.range == 0.0 && self.target != Aim::Myself {
            check.fail("range", "a spell needs a range, unless its target is \"self\"");
        }
        check.range("cast_time", self.cast_time, 0.0..=LONGEST);
        check.range("cooldown", self.cooldown, 0.0..=LONGEST);
        if let Some(area) = &self.area {
            let is_away = area.around == Centre::Target || self.target == Aim::Ground;
            area.check(check);
            checks::reach(
                check,
                "area.radius",
                if is_away { self.range } else { 0.0 } + area.radius.max(0.0),
            );
            if area.is_directed() && is_away {
                let field = if area.angle.is_some() { "area.angle" } else { "area.width" };
                check.fail(field, "a cone starts at the caster, and so does a line");
            }
        }
        self.check_aim(check);
        for (&pool, &points) in &self.costs {
            check.refers("costs", pool);
            check.range("costs", points, 1..=check.content().get(pool).map_or(u32::MAX, |pool| pool.max));
        }
        self.consumes.into_iter().for_each(|pool| check.refers("consumes", pool));
        self.requires.into_iter().for_each(|buff| check.refers("requires", buff));
        self.hazard.into_iter().for_each(|hazard| check.refers("hazard", hazard));
        for &rank in &self.ranks {
            check.refers("ranks", rank);
            if check.content().get(rank).is_some_and(|rank| rank.target != self.target) {
                check.fail("ranks", "each rank has the same kind of target");
            }
        }
        if let Some(channel) = &self.channel {
            check.range("channel.duration", channel.duration, 0.1..=LONGEST);
            check.range("channel.period", channel.period, 0.1..=channel.duration);
            if self.cast_time > 0.0 {
                check.fail("cast_time", "a spell has this or a channel, and not both");
            }
        }
        self.missile_speed.into_iter().for_each(|speed| check.range("missile_speed", speed, 1.0..=SPEED));
        self.damage.iter().for_each(|damage| damage.check(check, "damage"));
        self.heal.iter().for_each(|heal| heal.check(check, "heal"));
        effect::check(check, "effects", &self.effects);
        effect::check(check, "caster_effects", &self.caster_effects);
    }
}
