//! Spells as content.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, Definition, limits::SPEED};

use crate::{
    base::{
        checks,
        limits::{AREA_TARGETS, LONGEST},
    },
    definitions::effect::{self, DamageDef, Effect, HealDef},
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
    /// The level from which it can be cast.
    #[serde(default)]
    pub(crate) level: u16,
    /// Metres a second. Its effects travel in a missile, which follows its target through anything for up to 10 s.
    pub(crate) missile_speed: Option<f32>,
    /// Damage to each target, before its `effects`.
    pub(crate) damage: Option<DamageDef>,
    /// Healing for each target, before its `effects`.
    pub(crate) heal: Option<HealDef>,
    /// What else happens to each target.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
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
}

/// A circle or a cone. Each target must be in sight of its centre.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Area {
    /// Metres from the centre. Heights count.
    pub(crate) radius: f32,
    /// Degrees. It makes a cone of this width, which points at the target or the way the caster faces.
    pub(crate) angle: Option<f32>,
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

impl SpellDef {
    /// How near an enemy must be for it to hurt them, if it is for hurting.
    pub fn attack_range(&self) -> Option<f32> {
        match (&self.area, self.target) {
            (_, Aim::Enemy) => Some(self.range),
            (Some(area), Aim::Myself) if area.affects == Side::Enemies => Some(area.radius),
            _ => None,
        }
    }

    /// Whether it is cast on an enemy.
    pub fn needs_enemy(&self) -> bool {
        self.target == Aim::Enemy
    }

    /// Whether it can be cast on the move.
    pub fn is_instant(&self) -> bool {
        self.cast_time == 0.0 && self.channel.is_none()
    }

    pub(crate) fn does_damage(&self) -> bool {
        self.damage.is_some() || self.effects.iter().any(|effect| matches!(effect, Effect::Damage(_)))
    }

    pub(crate) fn is_hostile(&self) -> bool {
        self.area.as_ref().map_or(self.target == Aim::Enemy, |area| area.affects == Side::Enemies)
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
        "level",
        "missile_speed",
        "damage",
        "heal",
    ];

    fn check(&self, check: &mut Check<'_>) {
        checks::reach(check, "range", self.range);
        if self.range == 0.0 && self.target != Aim::Myself {
            check.fail("range", "a spell needs a range, unless its target is \"self\"");
        }
        check.range("cast_time", self.cast_time, 0.0..=LONGEST);
        check.range("cooldown", self.cooldown, 0.0..=LONGEST);
        if let Some(area) = &self.area {
            let from = if area.around == Centre::Target { self.range } else { 0.0 };
            check.range("area.radius", area.radius, 0.0..=1000.0);
            checks::reach(check, "area.radius", from + area.radius.max(0.0));
            check.range("area.angle", area.angle.unwrap_or(360.0), 1.0..=360.0);
            check.range("area.targets", area.targets, 1..=AREA_TARGETS);
            if area.angle.is_some() && area.around == Centre::Target {
                check.fail("area.angle", "a cone starts at the caster");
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
