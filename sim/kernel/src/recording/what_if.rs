//! A recording run twice, side by side: as it was, and with other content.

use std::collections::{BTreeMap, BTreeSet};

use throng_schema::{EntityId, Tick, Type, varint};

use super::{Playback, Recording, RecordingError, editions::Editions};
use crate::{Assets, Input, Intent, Notice, OpId, Output, PluginSet};

/// The players do in both runs what they did in the recording, whatever happens to them in the second.
///
/// Avatars are followed to the ids that the second run gives them. Its ledger operations get the
/// recorded answers where they are the recorded ones, and are otherwise granted from memory.
pub struct WhatIf {
    recorded: Playback,
    changed: Playback,
    guide: Guide,
}

/// Adapts recorded inputs to the changed run.
#[derive(Default)]
struct Guide {
    first: Tick,
    /// From the recorded ids of those who have joined.
    avatars: BTreeMap<EntityId, EntityId>,
    /// Operations that both runs asked for, and that wait for the recorded answer.
    shared: BTreeMap<(EntityId, OpId), Vec<(String, i64)>>,
    /// Avatars whose balances are no longer the recorded ones.
    strayed: BTreeSet<EntityId>,
    balances: BTreeMap<(EntityId, String), i64>,
    /// Of this tick's joins, by ticket.
    holdings: BTreeMap<u64, Vec<(String, i64)>>,
    answers: Vec<Input>,
}

impl WhatIf {
    /// `change` is given the recorded content, at the start and at each reload.
    pub fn new(
        recording: &Recording,
        plugins: impl Into<PluginSet>,
        change: impl Fn(Assets) -> Assets + Send + 'static,
    ) -> Result<Self, RecordingError> {
        let plugins: PluginSet = plugins.into();
        Ok(Self {
            recorded: Playback::new(recording, plugins.clone(), 1)?,
            changed: Playback::of(Editions::new(recording, plugins, Some(Box::new(change)))?, 1)?,
            guide: Guide { first: recording.first(), ..Guide::default() },
        })
    }

    /// The recorded run and the changed one.
    pub fn runs(&mut self) -> [&mut Playback; 2] {
        [&mut self.recorded, &mut self.changed]
    }

    /// Runs the next tick of both. `None` at the end.
    pub fn step(&mut self) -> Result<Option<[Output; 2]>, RecordingError> {
        let schema = self.changed.game().schema().clone();
        let changed = self.changed.step_with(|inputs| {
            inputs.retain_mut(|input| self.guide.adapt(input, &schema));
            inputs.append(&mut self.guide.answers);
        })?;
        let Some((recorded, changed)) = self.recorded.step()?.zip(changed) else { return Ok(None) };
        self.guide.observe(&recorded.notices, &changed.notices);
        Ok(Some([recorded, changed]))
    }
}

impl Guide {
    fn follow(&self, id: EntityId) -> EntityId {
        self.avatars.get(&id).copied().unwrap_or(id)
    }

    /// Returns whether the changed run is to have the input.
    fn adapt(&mut self, input: &mut Input, schema: &throng_schema::Schema) -> bool {
        match input {
            Input::Command { avatar, command, payload } => {
                *avatar = self.follow(*avatar);
                let mut adapted = Vec::new();
                let spec = schema.commands.get(usize::from(command.0));
                if spec.and_then(|spec| self.retarget(&spec.ty, &mut &payload[..], &mut adapted)).is_some() {
                    *payload = adapted[..].into();
                }
            }
            Input::Save { avatar } | Input::Leave { avatar } => *avatar = self.follow(*avatar),
            Input::Message(message) => message.to = self.follow(message.to),
            Input::Join(join) => drop(self.holdings.insert(join.ticket, join.holdings.clone())),
            Input::Ledger { avatar, op, outcome } => {
                *avatar = self.follow(*avatar);
                let changes = self.shared.remove(&(*avatar, *op));
                match (outcome, changes) {
                    // What was asked before the recording began is the same in both runs.
                    (_, None) if op.tick > self.first => return false,
                    (Ok(balances), Some(changes)) if self.strayed.contains(avatar) => {
                        *balances = self.grant(*avatar, &changes);
                    }
                    (Ok(balances), _) => self.learn(*avatar, balances.clone()),
                    (Err(_), _) => {}
                }
            }
            Input::Relay(_) | Input::Density { .. } | Input::Overloaded => {}
        }
        true
    }

    /// Copies a value, with the entities in it followed.
    fn retarget(&self, ty: &Type, bytes: &mut &[u8], out: &mut Vec<u8>) -> Option<()> {
        match ty {
            Type::Entity => {
                varint::write(out, self.follow(EntityId::from_bits(varint::read(bytes)?)).to_bits())
            }
            Type::Option(inner) | Type::List(inner) => {
                let count = varint::read(bytes).filter(|&count| count <= bytes.len() as u64 + 1)?;
                varint::write(out, count);
                (0..count).try_for_each(|_| self.retarget(inner, bytes, out))?;
            }
            Type::Record(members) => {
                members.iter().try_for_each(|(_, member)| self.retarget(member, bytes, out))?
            }
            _ => out.extend_from_slice(ty.take(bytes).ok()?),
        }
        Some(())
    }

    fn observe(&mut self, recorded: &[Notice], changed: &[Notice]) {
        let joined = |notices: &[Notice]| -> BTreeMap<_, _> {
            let joined = notices.iter().filter_map(|notice| match *notice {
                Notice::Joined { ticket, avatar } => Some((ticket, avatar)),
                _ => None,
            });
            joined.collect()
        };
        let (theirs, mut holdings) = (joined(changed), std::mem::take(&mut self.holdings));
        for (ticket, avatar) in joined(recorded) {
            // If the changed run refused it, its commands must reach nobody.
            let twin = theirs.get(&ticket).copied().unwrap_or(EntityId::from_bits(0));
            self.avatars.insert(avatar, twin);
            self.learn(twin, holdings.remove(&ticket).unwrap_or_default());
        }
        let mut asked: BTreeMap<_, _> = intents(recorded)
            .map(|intent| ((self.follow(intent.avatar), intent.op), &intent.changes))
            .collect();
        for Intent { avatar, op, changes, .. } in intents(changed) {
            if asked.get(&(*avatar, *op)) == Some(&changes) {
                asked.remove(&(*avatar, *op));
                self.shared.insert((*avatar, *op), changes.clone());
            } else {
                self.strayed.insert(*avatar);
                let outcome = Ok(self.grant(*avatar, changes));
                self.answers.push(Input::Ledger { avatar: *avatar, op: *op, outcome });
            }
        }
        self.strayed.extend(asked.into_keys().map(|(avatar, _)| avatar));
    }

    fn learn(&mut self, avatar: EntityId, balances: Vec<(String, i64)>) {
        self.balances.extend(balances.into_iter().map(|(asset, balance)| ((avatar, asset), balance)));
    }

    /// A balance that the recording has not shown counts as nothing.
    fn grant(&mut self, avatar: EntityId, changes: &[(String, i64)]) -> Vec<(String, i64)> {
        let balances = changes.iter().map(|(asset, change)| {
            let balance = self.balances.entry((avatar, asset.clone())).or_default();
            *balance = balance.saturating_add(*change).max(0);
            (asset.clone(), *balance)
        });
        balances.collect()
    }
}

fn intents(notices: &[Notice]) -> impl Iterator<Item = &Intent> {
    notices.iter().filter_map(|notice| match notice {
        Notice::Intent(intent) => Some(intent),
        _ => None,
    })
}
