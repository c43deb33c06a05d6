//! The numbers that all of a game's rules share.

use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Content, Definition, Key, Registry};

use crate::base::{
    checks,
    limits::{LONGEST, REWIND_SECONDS},
};

/// Numbers that hold for the whole game. There is one, `[rules.default]`, and it may be left out.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Tuning {
    /// Seconds after a cast begins in which no other can, unless either ignores it.
    pub(crate) global_cooldown: f32,
    /// Metres added to the range of a player's spell, since a lagging player sees the target where it was.
    pub(crate) lag_allowance: f32,
    /// The armour that halves a blow. Twice as much leaves a third.
    pub(crate) halving_armour: u32,
    /// A critical hit's share of an ordinary one, in percent.
    pub(crate) critical_percent: u32,
    /// Seconds after a blow in which its giver and taker are in a fight, and regenerate no health.
    pub(crate) fight_seconds: f32,
    /// The experience needed to leave level 1, then level 2, and so on.
    pub(crate) levels: Vec<u64>,
    /// Metres within which a player loots, talks, buys and takes a portal.
    pub(crate) reach: f32,
    /// Metres from a kill within which party members share it, at most the interaction range.
    pub(crate) share_radius: f32,
    /// Seconds in which only those with the credit for a kill may loot it.
    pub(crate) loot_rights: f32,
    /// Seconds that a dropped item lies on the ground.
    pub(crate) ground_seconds: f32,
    /// The share of an item's price that a vendor pays, in percent.
    pub(crate) sale_percent: u32,
    /// The most gold that a character can hold.
    pub(crate) gold_cap: i64,
    /// Seconds, up to 0.3, by which an aimed spell is judged against where its caster saw the others.
    pub(crate) rewind: f32,
    /// Metres of a fall that do no harm.
    pub(crate) safe_fall: f32,
    /// Metres of a fall that take all health. No fall counts as more than 40.
    pub(crate) deadly_fall: f32,
    /// Seconds under water before drowning takes a tenth of the most health each second.
    pub(crate) breath: f32,
    /// Seconds from one `unstuck` to the next.
    pub(crate) unstuck_cooldown: f32,
    /// Talent points for each level after the first.
    pub(crate) talent_points: u16,
    /// The hour, in UTC, at which daily quests come back.
    pub(crate) day_begins: u8,
}

static DEFAULT: Tuning = Tuning {
    global_cooldown: 1.0,
    lag_allowance: 1.5,
    halving_armour: 100,
    critical_percent: 200,
    fight_seconds: 5.0,
    levels: Vec::new(),
    reach: 4.0,
    share_radius: 50.0,
    loot_rights: 60.0,
    ground_seconds: 120.0,
    sale_percent: 25,
    gold_cap: i64::MAX,
    rewind: REWIND_SECONDS,
    safe_fall: 6.0,
    deadly_fall: 30.0,
    breath: 30.0,
    unstuck_cooldown: 300.0,
    talent_points: 1,
    day_begins: 0,
};

impl Default for Tuning {
    fn default() -> Self {
        DEFAULT.clone()
    }
}

impl Tuning {
    pub(crate) fn of(content: &Content) -> &Self {
        content.get(Key::new("default")).unwrap_or(&DEFAULT)
    }
}

impl Definition for Tuning {
    const KIND: &'static str = "rules";
    const PUBLIC: &'static [&'static str] =
        &["global_cooldown", "levels", "reach", "sale_percent", "talent_points"];

    fn check(&self, check: &mut Check<'_>) {
        if !std::ptr::eq(self, Self::of(check.content())) {
            check.fail("", "a game has one set of rules, and it is called `default`");
        }
        check.range("global_cooldown", self.global_cooldown, 0.0..=60.0);
        check.range("lag_allowance", self.lag_allowance, 0.0..=5.0);
        check.range("halving_armour", self.halving_armour, 1..=u32::MAX);
        check.range("critical_percent", self.critical_percent, 100..=10_000);
        check.range("fight_seconds", self.fight_seconds, 0.0..=LONGEST);
        checks::count(check, "levels", self.levels.len(), 999);
        self.levels.iter().for_each(|&needed| check.range("levels", needed, 1..=u64::MAX / 1000));
        checks::reach(check, "reach", self.reach);
        check.range("share_radius", self.share_radius, 0.0..=1000.0);
        check.range("loot_rights", self.loot_rights, 0.0..=LONGEST);
        check.range("ground_seconds", self.ground_seconds, 0.0..=3600.0);
        check.range("sale_percent", self.sale_percent, 0..=100);
        check.range("gold_cap", self.gold_cap, 0..=i64::MAX);
        check.range("rewind", self.rewind, 0.0..=REWIND_SECONDS);
        check.range("safe_fall", self.safe_fall, 0.0..=1000.0);
        check.range("deadly_fall", self.deadly_fall, self.safe_fall + 0.1..=10_000.0);
        check.range("breath", self.breath, 0.0..=LONGEST);
        check.range("unstuck_cooldown", self.unstuck_cooldown, 0.0..=LONGEST);
        check.range("talent_points", self.talent_points, 0..=10);
        check.range("day_begins", self.day_begins, 0..=23);
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<Tuning>();
}
