//! What the group finder has queues for.

use std::collections::BTreeMap;

use glam::Vec3;
use schemars::JsonSchema;
use serde::Deserialize;
use throng_kernel::{Check, Definition, Key, MapDef, limits::NAME_BYTES};

use crate::{
    base::{checks, limits::GROUP},
    definitions::currency::{self, CurrencyDef, LeaderboardDef},
};

/// A map for which the group finder makes parties.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DungeonDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// Where the party is taken.
    pub map: Key<MapDef>,
    /// How many it has in each role, which is any word.
    pub roles: BTreeMap<String, u32>,
}

impl Definition for DungeonDef {
    const KIND: &'static str = "dungeon";
    const PUBLIC: &'static [&'static str] = &["name", "map", "roles"];
    const NAMES_SCENERY: bool = true;

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("map", self.map);
        checks::count(check, "roles", self.roles.len(), 8);
        self.roles.keys().for_each(|role| checks::text(check, "roles", role, NAME_BYTES));
        check.range("roles", self.roles.values().fold(0, |sum: u32, &it| sum.saturating_add(it)), 2..=GROUP);
    }
}

/// A rated fight between two teams.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ArenaDef {
    /// What players call it. Without one, its `NAME`.
    name: Option<String>,
    /// Where it is fought: a map that is not `open`, and that serves nothing else.
    pub map: Key<MapDef>,
    /// Players in each team.
    pub team: u32,
    /// Where each team begins.
    #[schemars(with = "[[f32; 3]; 2]")]
    pub starts: [Vec3; 2],
    /// Seconds after which it is a draw.
    #[serde(default = "five_minutes")]
    pub seconds: u32,
    /// The map to which players go afterwards.
    pub exit: Key<MapDef>,
    /// The one whose scores are its ratings.
    pub leaderboard: Key<LeaderboardDef>,
    /// The currencies that each winner gets.
    #[serde(default)]
    pub reward: BTreeMap<Key<CurrencyDef>, u32>,
}

fn five_minutes() -> u32 {
    300
}

impl ArenaDef {
    /// Seconds from a bout's order until the teams are enemies.
    pub const COUNTDOWN: u32 = 5;
}

impl Definition for ArenaDef {
    const KIND: &'static str = "arena";
    const PUBLIC: &'static [&'static str] = &["name", "team", "leaderboard", "reward"];
    const NAMES_SCENERY: bool = true;

    fn check(&self, check: &mut Check<'_>) {
        checks::text(check, "name", self.name.as_deref().unwrap_or_default(), NAME_BYTES);
        check.refers("map", self.map);
        check.refers("exit", self.exit);
        if check.content().all::<Self>().any(|(_, other)| other.map == self.exit) {
            check.fail("exit", "that map is an arena itself");
        }
        check.range("team", self.team, 1..=GROUP / 2);
        check.range("seconds", self.seconds, 1..=3600);
        check.refers("leaderboard", self.leaderboard);
        currency::check_sums(check, "reward", &self.reward);
    }
}
