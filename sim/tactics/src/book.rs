//! The part of the client content that a fight is judged by.

use std::collections::BTreeMap;

use serde::Deserialize;
use throng_schema::{Pose, priority::Priorities};

use crate::Hazard;

/// What a spell, an item or a buff is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the words of `uses` in the client content")]
#[non_exhaustive]
pub enum Use {
    Blink,
    Heal,
    Interrupt,
    KnockBack,
    Mana,
    Root,
    ShedThreat,
    Slow,
    Stun,
    Taunt,
    /// One of a later build.
    #[serde(other)]
    Other,
}

/// An `[avatar.NAME]`.
#[derive(Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Class {
    /// What it can cast.
    pub spells: Vec<String>,
    /// Its list, or else its spells in order.
    pub priorities: Priorities,
    /// Metres from which it fights: the shortest range of the spells in its list that are cast on an enemy.
    #[serde(skip)]
    pub range: Option<f32>,
    #[serde(skip)]
    pub(crate) taunts: bool,
}

/// A `[spell.NAME]`, with the fields that content gives it.
#[derive(Default, Deserialize)]
#[serde(default)]
#[expect(missing_docs, reason = "the manual of content has them")]
#[non_exhaustive]
pub struct Spell {
    pub target: Option<String>,
    pub range: f32,
    pub area: Option<Area>,
    pub cost: u64,
    pub costs: BTreeMap<String, u32>,
    pub consumes: Option<String>,
    pub requires: Option<String>,
    pub level: u16,
    pub ignores_global_cooldown: bool,
    cast_time: f32,
    channel: Option<Channel>,
    uses: Vec<Use>,
}

#[derive(Deserialize)]
struct Channel {
    duration: f32,
}

/// A circle, a cone or a line.
#[derive(Deserialize)]
#[non_exhaustive]
pub struct Area {
    /// In metres.
    pub radius: f32,
    pub(crate) angle: Option<f32>,
    pub(crate) width: Option<f32>,
    affects: Option<String>,
}

impl Area {
    /// Whether it strikes the enemies of its source.
    pub fn is_hostile(&self) -> bool {
        self.affects.as_deref() != Some("friends")
    }
}

impl Spell {
    pub(crate) fn serves(&self, purpose: Use) -> bool {
        self.uses.contains(&purpose)
    }

    /// For which its caster must stand still.
    pub(crate) fn seconds(&self) -> f32 {
        self.channel.as_ref().map_or(self.cast_time, |channel| channel.duration)
    }

    pub(crate) fn is_channel(&self) -> bool {
        self.channel.is_some()
    }

    pub(crate) fn needs_enemy(&self) -> bool {
        match self.target.as_deref() {
            None | Some("enemy") => true,
            Some("ground" | "direction") => self.area.as_ref().is_none_or(Area::is_hostile),
            _ => false,
        }
    }

    pub(crate) fn is_hostile(&self) -> bool {
        self.needs_enemy() || self.area.as_ref().is_some_and(Area::is_hostile)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Item {
    pub(crate) level: u16,
    pub(crate) usable: Usable,
    pub(crate) uses: Vec<Use>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Usable {
    pub(crate) cooldown: f32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Buff {
    uses: Vec<Use>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Mob {
    boss: bool,
}

#[derive(Deserialize)]
struct Ground {
    area: Area,
}

/// What every player can look up.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Book {
    avatar: BTreeMap<String, Class>,
    spell: BTreeMap<String, Spell>,
    pub(crate) item: BTreeMap<String, Item>,
    buff: BTreeMap<String, Buff>,
    mob: BTreeMap<String, Mob>,
    hazard: BTreeMap<String, Ground>,
}

impl Book {
    /// From the JSON of a game's client content.
    pub fn read(json: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Document {
            resources: Book,
        }

        let Document { resources: mut book } =
            serde_json::from_slice(json).map_err(|error| error.to_string())?;
        for class in book.avatar.values_mut() {
            if class.priorities.lines().is_empty() {
                class.priorities = Priorities::of(class.spells.iter().map(String::as_str));
            }
            let listed = class.priorities.lines().iter().filter_map(|line| book.spell.get(&line.spell));
            class.range = listed.filter(|it| it.needs_enemy()).map(|it| it.range).reduce(f32::min);
            class.taunts =
                class.spells.iter().filter_map(|name| book.spell.get(name)).any(|it| it.serves(Use::Taunt));
        }
        Ok(book)
    }

    /// By an entity's kind, such as `avatar.mage`.
    pub fn class(&self, kind: &str) -> Option<&Class> {
        self.avatar.get(kind.strip_prefix("avatar.")?)
    }

    /// By its `NAME`.
    pub fn spell(&self, name: &str) -> Option<&Spell> {
        self.spell.get(name)
    }

    /// An entity of this kind and pose, if it is a hazard for the enemies of its source.
    pub fn hazard(&self, kind: &str, pose: Pose) -> Option<Hazard<'_>> {
        let (name, Ground { area }) = self.hazard.get_key_value(kind.strip_prefix("hazard.")?)?;
        area.is_hostile().then_some(Hazard { name, area, pose })
    }

    pub(crate) fn is_hazard(&self, name: &str) -> bool {
        self.hazard.contains_key(name)
    }

    /// Whether the buff of this `NAME` does that.
    pub fn buff_serves(&self, name: &str, purpose: Use) -> bool {
        self.buff.get(name).is_some_and(|buff| buff.uses.contains(&purpose))
    }

    pub(crate) fn is_boss(&self, kind: &str) -> bool {
        kind.strip_prefix("mob.").and_then(|name| self.mob.get(name)).is_some_and(|mob| mob.boss)
    }
}
