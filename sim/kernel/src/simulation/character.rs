//! Characters: entering a map, and the save that they leave with.
//!
//! A save is the byte 1 and then JSON, with components by their registered names.

use std::collections::BTreeMap;

use bevy_ecs::{component::Component, entity::Entity};
use glam::{Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use throng_schema::{Cell, Pose};
use throng_terrain::Spot;

use super::{
    Blueprint, Dice, Fault, Join, Node, Notice, Slot, access::Components, component::Column, node::Scope,
    rule::guard,
};
use crate::{Game, Map, RealmDef, limits::NAME_BYTES};

const SAVE_VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
struct Save {
    map: String,
    /// The seed of the map instance, which tells it from other copies of that map.
    instance: Option<u64>,
    /// The start of its terrain's hash.
    terrain: Option<u32>,
    avatar: String,
    position: Vec3,
    facing: u16,
    components: BTreeMap<String, Value>,
}

impl Save {
    fn to_bytes(&self) -> serde_json::Result<Vec<u8>> {
        let mut bytes = vec![SAVE_VERSION];
        serde_json::to_writer(&mut bytes, self)?;
        Ok(bytes)
    }

    fn read(bytes: &[u8]) -> Result<Self, String> {
        match bytes {
            [SAVE_VERSION, json @ ..] => {
                serde_json::from_slice(json).map_err(|error| format!("the save is damaged: {error}"))
            }
            [version, ..] => {
                Err(format!("the save has version {version}, and this build reads version {SAVE_VERSION}"))
            }
            [] => Err("the save is empty".into()),
        }
    }
}

/// What the character of a save plays, as in [`Joining::avatar`]. `None` if the save cannot be read.
pub fn saved_avatar(save: &[u8]) -> Option<String> {
    Save::read(save).ok().map(|save| save.avatar)
}

/// Whether a save may hold something that its player would miss: any value but zero, `false` or an empty
/// one, outside the [`transient`](Game::transient_components) components. One that cannot be read may.
pub fn has_progress(save: &[u8], transient: &[String]) -> bool {
    let Ok(save) = Save::read(save) else { return true };
    save.components.iter().any(|(name, value)| !transient.contains(name) && !is_blank(value))
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(set) => !set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(is_blank),
    }
}

impl Game {
    /// The names of the components that are [`transient`](crate::ComponentBuilder::transient).
    pub fn transient_components(&self) -> Vec<String> {
        self.registry().components.iter().filter_map(|kind| kind.transient()).map(String::from).collect()
    }
}

#[derive(Component, Clone, Serialize, Deserialize)]
pub(super) struct Character {
    avatar: String,
    /// Saved components that nothing took, as JSON. They are saved again, in case their plugin returns.
    unclaimed: String,
}

/// A player who is entering a map.
#[non_exhaustive]
pub struct Joining<'a> {
    /// The map.
    pub map: &'a Map,
    /// The character's name.
    pub name: &'a str,
    /// What it plays: the `NAME` of an `[avatar.NAME]` in the stock game.
    pub avatar: &'a str,
    /// Its balances in the ledger.
    pub holdings: &'a [(String, i64)],
    /// Where it stands.
    pub spot: Spot,
}

impl Node {
    /// Every node is given every join, and the one that owns the place of entry takes it.
    pub(super) fn join(&mut self, join: &Join) {
        let save = join.saved.as_deref().map(Save::read).transpose();
        let (spot, facing) = self.place_of_entry(join, save.as_ref().ok().and_then(Option::as_ref));
        let cell = self.map().cell_at(spot.position.xz());
        if !self.owns(cell) {
            return;
        }
        if self.scope.is_full(cell) {
            let entry = self.entry_of(join).position;
            return self.notify(Notice::Crowded { ticket: join.ticket, entry });
        }
        let notice = match save.and_then(|save| self.admit(join, save, spot, facing, cell)) {
            Ok(slot) => {
                Notice::Joined { ticket: join.ticket, avatar: self.scope.view.figures[slot as usize].id }
            }
            Err(reason) => Notice::Refused { ticket: join.ticket, reason },
        };
        self.notify(notice);
    }

    pub(crate) fn forget_place_in_other_copy(&self, join: &mut Join) {
        let save = join.saved.as_deref().and_then(|saved| Save::read(saved).ok());
        if let Some(save) = save.filter(|save| save.instance != Some(self.seed()))
            && let Ok(placeless) = (Save { map: String::new(), ..save }).to_bytes()
        {
            join.saved = Some(placeless);
        }
    }

    fn entry_of(&self, join: &Join) -> Spot {
        self.map().entry(Dice::keyed("entry", &[self.scope.seed, self.now(), join.ticket]).pair())
    }

    fn place_of_entry(&self, join: &Join, save: Option<&Save>) -> (Spot, u16) {
        let (map, save) = (self.map(), save.filter(|save| save.map == self.map().scene.map));
        let entry = self.entry_of(join);
        let asked = join.at.and_then(|point| map.terrain().locate(point, Join::REACH));
        let saved = save.and_then(|save| {
            let (terrain, at) = (map.terrain(), save.position);
            let beside = terrain.locate(at, Join::REACH);
            if save.terrain != Some(terrain_mark(map)) {
                // An edit of the map must not wall anyone in.
                return beside.filter(|&spot| terrain.connected(spot, entry));
            }
            // It may have jumped, swum or ridden to where no path leads, or have been in the air.
            beside.or_else(|| terrain.top_between(at.xz(), [f32::MIN, at.y]))
        });
        (asked.or(saved).unwrap_or(entry), save.map_or(0, |save| save.facing))
    }

    fn admit(
        &mut self,
        join: &Join,
        save: Option<Save>,
        spot: Spot,
        facing: u16,
        cell: Cell,
    ) -> Result<Slot, String> {
        if join.name.len() > NAME_BYTES {
            return Err(format!("the name has {} bytes, and the limit is {NAME_BYTES}", join.name.len()));
        }
        let (game, map) = (self.scope.game.clone(), self.scope.map.clone());
        let (saved_avatar, saved) = save.map(|save| (save.avatar, save.components)).unzip();
        let default = map.content().get(RealmDef::key()).map(RealmDef::avatar);
        let avatar = join.avatar.as_deref().or(saved_avatar.as_deref()).or(default).unwrap_or_default();
        let joining = Joining { map: &map, name: &join.name, avatar, holdings: &join.holdings, spot };
        let bare = Blueprint::at(Pose { position: spot.position, facing });
        let mut blueprint = guard(|| {
            Ok(game.registry().joins.iter().try_fold(bare, |blueprint, hook| hook(&joining, blueprint))?)
        })?;
        blueprint.check(game.registry())?;
        blueprint.pose = Pose { position: spot.position, facing };
        let entity = self.build(&mut blueprint);
        if let Err(cause) = guard(|| self.load(entity, avatar, saved.unwrap_or_default())) {
            self.world.despawn(entity);
            return Err(cause);
        }
        let slot = self.give_id(cell, &blueprint, entity, true);
        self.awake.add(slot, true);
        Ok(slot)
    }

    fn load(
        &mut self,
        entity: Entity,
        avatar: &str,
        mut saved: BTreeMap<String, Value>,
    ) -> Result<(), Fault> {
        let shape = self.shapes.of(entity, &self.world, &self.scope.view.columns, &mut self.rules);
        let (now, mut entity) = (self.now(), self.world.entity_mut(entity));
        for &index in &self.shapes[shape].components {
            let column = &self.scope.view.columns[usize::from(index)];
            if let Some(loaded) =
                saved.get(column.name()).and_then(|value| column.load(&mut entity, value, now))
            {
                loaded.map_err(|error| format!("the saved `{}` cannot be read: {error}", column.name()))?;
                saved.remove(column.name());
            }
        }
        entity.insert(Character { avatar: avatar.to_owned(), unclaimed: serde_json::to_string(&saved)? });
        Ok(())
    }
}

fn terrain_mark(map: &Map) -> u32 {
    map.scene.terrain_hash[..4].iter().fold(0, |mark, &byte| mark << 8 | u32::from(byte))
}

/// The save of an entity that has these columns, if it is a character.
pub(super) fn save<'a>(
    scope: &Scope,
    pose: Pose,
    entity: Components<'_>,
    columns: impl Iterator<Item = &'a dyn Column>,
) -> Result<Option<Vec<u8>>, Fault> {
    let Some(character) = entity.find::<Character>() else { return Ok(None) };
    let mut save = Save {
        map: scope.map.scene.map.clone(),
        instance: Some(scope.seed),
        terrain: Some(terrain_mark(&scope.map)),
        avatar: character.avatar.clone(),
        position: pose.position,
        facing: pose.facing,
        components: serde_json::from_str(&character.unclaimed)?,
    };
    for column in columns {
        if let Some(value) = column.save(entity, scope.tick) {
            let value = value.map_err(|error| format!("`{}` cannot be saved: {error}", column.name()))?;
            save.components.insert(column.name().to_owned(), value);
        }
    }
    Ok(Some(save.to_bytes()?))
}
