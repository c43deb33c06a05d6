//! What effects and scripts keep with a character: numbers by name, and the phases that it is in.

use std::collections::BTreeMap;

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Key, Registry, Turn, limits::NAME_BYTES};

use crate::{
    base::{
        identity::Identity,
        limits::{PHASES, VARIABLES},
        review::Review,
    },
    combat::deed::Deed,
    definitions::phase::{self, PhaseDef},
};

/// A character's saved numbers and phases. Neighbours can observe it.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Variables {
    pub(crate) numbers: BTreeMap<String, i64>,
    pub(crate) phases: Vec<Key<PhaseDef>>,
}

impl Variables {
    /// One that was never set is 0.
    pub fn get(&self, name: &str) -> i64 {
        self.numbers.get(name).copied().unwrap_or(0)
    }

    fn set(&mut self, turn: &mut Turn<'_>, name: String, value: i64) {
        if value == 0 {
            self.numbers.remove(&name);
        } else if name.len() <= NAME_BYTES
            && (self.numbers.len() < VARIABLES || self.numbers.contains_key(&name))
        {
            self.numbers.insert(name, value);
        } else {
            turn.warn(&format!(
                "a character has at most {VARIABLES} variables, with names of {NAME_BYTES} bytes"
            ));
        }
    }

    fn set_phase(&mut self, turn: &mut Turn<'_>, key: Key<PhaseDef>, enters: bool) {
        let content = turn.map().content();
        self.phases.retain(|&other| other != key);
        if enters && self.phases.iter().filter(|&&other| content.get(other).is_some()).count() >= PHASES {
            turn.warn(&format!("a character is in at most {PHASES} phases at once"));
        } else if enters {
            self.phases.push(key);
        }
        turn.insert(Review);
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry.content::<PhaseDef>();
    registry
        .component::<Variables>("variables")
        .observed()
        .saved(Variables::clone, |all, saved| *all = saved);
    registry.on_join(|_, avatar| Ok(avatar.with(Variables::default())));

    registry.on_message::<Deed, &mut Variables>("keep_variable", |turn, _, deed, mut variables| {
        match deed {
            Deed::Set(name, value) => variables.set(turn, name, value),
            Deed::Add(name, amount) => {
                let value = variables.get(&name).saturating_add(amount);
                variables.set(turn, name, value);
            }
            Deed::Phase(key, enters) => variables.set_phase(turn, key, enters),
            _ => {}
        }
        Ok(())
    });
    registry.rule::<(&Review, &Variables, &mut Identity)>(
        "enter_phases",
        |turn, (_, variables, mut identity)| {
            let known = variables.phases.iter().filter(|&&key| turn.map().content().get(key).is_some());
            let phases = Vec::from_iter(known.take(PHASES).map(|&key| phase::group(key)));
            if identity.labels().map_or(&[][..], |labels| &labels.phases) != phases {
                identity.relabel(turn, |labels| labels.phases = phases);
            }
            Ok(())
        },
    );
}
