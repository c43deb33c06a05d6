//! Buffs as content.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use throng_kernel::{Check, Content, Definition, Look};
use throng_schema::limits::DETECTION_METRES;

use crate::{
    base::{
        checks,
        limits::{LONGEST, PROCS},
    },
    definitions::{
        attribute::Attributes,
        effect::{self, Effect},
        procs::ProcDef,
        stats::{Amounts, Modifiers, Resistances},
    },
};

/// Something that stays on an entity for a time, for good or ill. Death ends it, and a logout does not.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuffDef {
    /// What players call it.
    #[expect(dead_code, reason = "for clients")]
    name: Option<String>,
    /// What players read about it.
    #[expect(dead_code, reason = "for clients")]
    description: Option<String>,
    /// A word by which clients choose its picture.
    #[expect(dead_code, reason = "for clients")]
    icon: Option<String>,
    /// Whether it is an affliction. Dispels go by this.
    #[serde(default)]
    pub(crate) harmful: bool,
    /// Seconds that it lasts.
    pub(crate) duration: f32,
    /// Seconds before each time that its `effects` happen.
    pub(crate) period: Option<f32>,
    /// What happens to its bearer each period, with the source's stats as they were. Stacks multiply damage and healing.
    #[serde(default)]
    pub(crate) effects: Vec<Effect>,
    /// The most stacks. Each application adds one.
    #[serde(default = "one")]
    pub(crate) stacks: u8,
    /// What another application does to its time.
    #[serde(default)]
    pub(crate) refresh: Refresh,
    /// Each source has one of its own on the bearer. Otherwise all share one.
    #[serde(default)]
    pub(crate) per_source: bool,
    /// Of buffs with the same group, only the strongest change of each stat counts.
    pub(crate) group: Option<String>,
    /// Added to the bearer's stats, for each stack.
    #[serde(default)]
    add: Amounts,
    /// Percent added to the bearer's stats, for each stack. Percentages add up; they do not multiply.
    #[serde(default)]
    percent: Amounts,
    /// Percent added to the bearer's resistance to each school, for each stack.
    #[serde(default)]
    resistances: Resistances,
    /// Added to the bearer's attributes, for each stack.
    #[serde(default)]
    attributes: Attributes,
    /// It absorbs damage, and ends when that is used up.
    pub(crate) shield: Option<ShieldDef>,
    /// The bearer cannot move. A boss ignores such a buff.
    #[serde(default)]
    pub(crate) root: bool,
    /// The bearer can neither move nor cast. A boss ignores such a buff.
    #[serde(default)]
    pub(crate) stun: bool,
    /// A mob attacks the source, whose threat rises to the highest.
    #[serde(default)]
    pub(crate) taunt: bool,
    /// No dispel takes it off.
    #[serde(default)]
    pub(crate) undispellable: bool,
    /// What may happen when the bearer hits, is struck or kills.
    #[serde(default)]
    pub(crate) procs: Vec<ProcDef>,
    /// Stealth: those outside the bearer's party notice it only within so many metres ahead of them, and a quarter of that behind.
    pub(crate) stealth: Option<f32>,
    /// Metres further at which the bearer notices stealth.
    #[serde(default)]
    pub(crate) detection: f32,
    /// Only those who are invisible too, or see the invisible, perceive and meet the bearer.
    #[serde(default)]
    pub(crate) invisible: bool,
    /// The bearer perceives the invisible.
    #[serde(default)]
    pub(crate) sees_invisible: bool,
    /// A word by which clients choose what the bearer rides. Give the speed in `percent`.
    #[expect(dead_code, reason = "for clients")]
    mount: Option<String>,
    /// The model of its `mount`.
    look: Option<Look>,
    /// An avatar can fly, on a map that has a `sky`.
    #[serde(default)]
    pub(crate) flight: bool,
    /// The bearer does not drown.
    #[serde(default)]
    pub(crate) breathes_water: bool,
    /// What ends it early.
    #[serde(default)]
    pub(crate) ends_on: Vec<Ending>,
}

fn one() -> u8 {
    1
}

/// What another application does to a buff's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Refresh {
    /// The duration starts again, and the period keeps its beat.
    #[default]
    Renew,
    /// The duration and the period start again.
    Restart,
    /// A duration is added, up to three in all.
    Extend,
    /// The time stays as it is.
    Keep,
}

/// What ends a buff early.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    /// A hostile spell of the bearer's goes off.
    Attack,
    /// The bearer takes damage.
    Damage,
    /// The bearer logs out or leaves the map.
    Leaving,
}

/// Damage that a buff absorbs.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ShieldDef {
    /// Points.
    pub(crate) amount: u32,
    /// The share of the source's power that is added, in percent.
    #[serde(default)]
    pub(crate) power: u32,
}

impl BuffDef {
    pub(crate) fn modifiers(&self) -> Modifiers<'_> {
        let Self { add, percent, resistances, attributes, .. } = self;
        Modifiers { add, percent, resistances, attributes }
    }

    pub(crate) fn changes_stats(&self) -> bool {
        let conceals =
            self.stealth.is_some() || self.detection != 0.0 || self.invisible || self.sees_invisible;
        self.root
            || self.stun
            || self.taunt
            || conceals
            || self.flight
            || self.breathes_water
            || !self.modifiers().is_empty()
    }
}

impl Definition for BuffDef {
    const KIND: &'static str = "buff";
    const PUBLIC: &'static [&'static str] = &[
        "name",
        "description",
        "icon",
        "look",
        "harmful",
        "duration",
        "root",
        "stun",
        "stealth",
        "invisible",
        "mount",
        "flight",
    ];

    fn look(&self) -> Option<&Look> {
        self.look.as_ref()
    }

    fn uses(&self, _: &Content) -> Vec<&'static str> {
        super::uses::of_buff(self)
    }

    fn check(&self, check: &mut Check<'_>) {
        check.range("duration", self.duration, 0.1..=LONGEST);
        match self.period {
            Some(period) => check.range("period", period, 0.1..=self.duration),
            None if !self.effects.is_empty() => check.fail("effects", "they need a period"),
            None => {}
        }
        effect::check(check, "effects", &self.effects);
        check.range("stacks", self.stacks, 1..=100);
        self.modifiers().check(check);
        check.range("stealth", self.stealth.unwrap_or(0.0), 0.0..=DETECTION_METRES);
        check.range("detection", self.detection, -DETECTION_METRES..=DETECTION_METRES);
        checks::count(check, "procs", self.procs.len(), PROCS);
        self.procs.iter().enumerate().for_each(|(index, proc)| proc.check(check, &format!("procs.{index}")));
    }
}
