//! A dungeon or an arena, as the content had it when it was asked for.

use std::time::Duration;

use throng_kernel::{Game, Key};
use throng_rules::{ArenaDef, DungeonDef};

use crate::errand::Verdict;
use crate::{denial, leaderboard};

#[derive(Clone)]
pub(super) struct Activity {
    /// `KIND.NAME`
    pub(super) name: String,
    pub(super) map: String,
    /// A dungeon's roles, one for each player.
    pub(super) places: Vec<String>,
    pub(super) arena: Option<Arena>,
}

#[derive(Clone)]
pub(super) struct Arena {
    pub(super) name: String,
    pub(super) team: usize,
    /// With its countdown.
    pub(super) length: Duration,
    /// The asset that is its rating.
    pub(super) score: String,
    /// Each currency's asset, its amount and its cap.
    pub(super) reward: Vec<(String, i64, i64)>,
}

impl Activity {
    pub(super) fn named(game: &Game, whole: &str) -> Option<Self> {
        let (content, (kind, name)) = (game.content(), whole.split_once('.')?);
        let (map, places, arena) = match kind {
            "dungeon" => {
                let def = content.get(Key::<DungeonDef>::new(name))?;
                let places = def.roles.iter().flat_map(|(role, &count)| vec![role.clone(); count as usize]);
                (def.map, places.collect(), None)
            }
            "arena" => {
                let def = content.get(Key::<ArenaDef>::new(name))?;
                let reward = def.reward.iter().filter_map(|(&key, &amount)| {
                    Some((format!("currency.{}", content.name(key)?), amount.into(), content.get(key)?.cap()))
                });
                let arena = Arena {
                    name: name.into(),
                    team: def.team as usize,
                    length: Duration::from_secs((ArenaDef::COUNTDOWN + def.seconds).into()),
                    score: leaderboard::asset(content.name(def.leaderboard)?),
                    reward: reward.collect(),
                };
                (def.map, Vec::new(), Some(arena))
            }
            _ => return None,
        };
        Some(Self { name: whole.into(), map: content.name(map)?.into(), places, arena })
    }

    /// Whether one with these roles, in a party of this size, can be matched.
    pub(super) fn admits(&self, roles: &[String], party: usize) -> Verdict {
        if party > self.arena.as_ref().map_or(self.places.len(), |arena| arena.team) {
            return Err(denial::PARTY_TOO_LARGE);
        }
        let has_role = self.arena.is_some() || !roles.is_empty();
        if has_role && roles.iter().all(|it| self.places.contains(it)) {
            Ok(())
        } else {
            Err(denial::NO_SUCH_ROLE)
        }
    }
}
