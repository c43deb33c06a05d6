//! A map's state as bytes that are brought up to date entity by entity, so that a checkpoint costs
//! the tick only what has been awake since the last.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map as Members, Value, json};
use throng_schema::{EntityId, Payload, Tick, decode, encode_into, varint};

use super::{
    Node, Relay, Slot, Snapshot, SnapshotError,
    io::Cargo,
    snapshot::{Parts, Record},
};
use crate::Game;

/// The entity and its hash that each slot had when changes were last taken.
#[derive(Default)]
pub(crate) struct Marks(Vec<Option<(EntityId, u64)>>);

/// What turns one [`Image`] into a later one. Kernel types stay encoded, so that any build reads this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Changes {
    pub(crate) tick: Tick,
    pub(crate) hash: u64,
    /// It builds on nothing.
    pub(crate) whole: bool,
    /// The snapshot without its entities.
    rest: Vec<u8>,
    gone: Vec<EntityId>,
    /// Each entity's id, and the length of its record.
    changed: Vec<(EntityId, u32)>,
    records: Vec<u8>,
}

impl Changes {
    pub(crate) fn entities(&self) -> usize {
        self.changed.len()
    }

    pub(crate) fn bytes(&self) -> usize {
        self.rest.len() + self.records.len() + size_of_val(&*self.gone) + size_of_val(&*self.changed)
    }

    /// Those of all the nodes of a map, as one's.
    pub(crate) fn merge(shares: Vec<Self>, whole: bool) -> Option<Self> {
        let rests = shares.iter().map(|share| decode(&share.rest).ok()).collect::<Option<Vec<Parts>>>()?;
        let mut all = Self { tick: shares.first()?.tick, whole, ..Self::default() };
        encode_into(&Parts::join(rests.into_iter())?, &mut all.rest);
        for mut share in shares {
            all.hash = all.hash.wrapping_add(share.hash);
            all.gone.append(&mut share.gone);
            all.changed.append(&mut share.changed);
            all.records.append(&mut share.records);
        }
        Some(all)
    }

    /// The tick, the hash and `whole` of encoded changes, without reading the rest.
    pub(crate) fn peek(mut bytes: &[u8]) -> Option<(Tick, u64, bool)> {
        Some((varint::read(&mut bytes)?, varint::read(&mut bytes)?, *bytes.first()? == 1))
    }
}

/// A whole state.
#[derive(Default)]
pub(crate) struct Image {
    pub(crate) tick: Tick,
    pub(crate) hash: u64,
    rest: Vec<u8>,
    records: BTreeMap<EntityId, Vec<u8>>,
}

impl Image {
    pub(crate) fn apply(&mut self, changes: &Changes) -> Result<(), SnapshotError> {
        if changes.whole {
            self.records.clear();
        }
        (self.tick, self.hash) = (changes.tick, changes.hash);
        self.rest.clone_from(&changes.rest);
        // First, since an entity that teleported may have gone from one slot and come to another.
        changes.gone.iter().for_each(|id| drop(self.records.remove(id)));
        let mut records = &changes.records[..];
        for &(id, length) in &changes.changed {
            let record = records.split_off(..length as usize).ok_or(SnapshotError::Damaged)?;
            record.clone_into(self.records.entry(id).or_default());
        }
        Ok(())
    }

    pub(crate) fn whole(&self) -> Changes {
        let (tick, hash, rest) = (self.tick, self.hash, self.rest.clone());
        let mut whole = Changes { tick, hash, whole: true, rest, ..Changes::default() };
        for (&id, record) in &self.records {
            whole.changed.push((id, record.len() as u32));
            whole.records.extend_from_slice(record);
        }
        whole
    }

    pub(crate) fn snapshot(&self) -> Result<Snapshot, SnapshotError> {
        let entities = self.records.values().map(|record| decode(record)).collect::<Result<_, _>>()?;
        Ok(Snapshot(Parts { entities, ..decode(&self.rest)? }))
    }
}

impl Node {
    pub(crate) fn changes(&mut self, marks: &mut Marks) -> Changes {
        let mut changes = Changes { tick: self.now(), whole: marks.0.is_empty(), ..Changes::default() };
        marks.0.resize(self.actors.len(), None);
        let mut buffers = Default::default();
        for (slot, mark) in marks.0.iter_mut().enumerate() {
            let actor = &self.actors[slot];
            let id = actor.entity.map(|_| self.scope.view.figures[slot].id);
            changes.gone.extend(mark.map(|mark| mark.0).filter(|&marked| Some(marked) != id));
            let Some(id) = id else {
                *mark = None;
                continue;
            };
            if actor.hash.is_some_and(|hash| *mark == Some((id, hash))) {
                continue;
            }
            let hash = self.hash_record(slot as Slot, &mut buffers);
            self.actors[slot].hash = Some(hash);
            if mark.replace((id, hash)) != Some((id, hash)) {
                let record = &buffers[0][1..];
                changes.changed.push((id, record.len() as u32));
                changes.records.extend_from_slice(record);
            }
        }
        changes.hash = self.hash();
        encode_into(&self.rest(), &mut changes.rest);
        changes
    }
}

/// One place in which two states differ.
pub(crate) struct Unlike {
    pub(crate) entity: Option<EntityId>,
    /// `component.member`, or a part of the kernel's own state.
    pub(crate) field: String,
    pub(crate) values: [Value; 2],
}

impl Snapshot {
    /// Lets a game go on from it that another build's fingerprint would keep out.
    pub(crate) fn claimed_by(mut self, game: &Game) -> Self {
        self.0.header.game = game.fingerprint();
        self
    }

    /// Rewrites components and mail for other rules.
    pub(crate) fn translate(&mut self, translator: &impl Translator) {
        self.0.mail.retain_mut(|(_, letter)| translator.message(&mut letter.kind, &mut letter.payload));
        self.0.entities.iter_mut().for_each(|record| record.translate(translator));
    }

    /// Where two states of one game differ, with at most `most` entities. `first` comes first if it differs.
    pub(crate) fn unlike(
        &self,
        other: &Self,
        game: &Game,
        first: Option<EntityId>,
        most: usize,
    ) -> Vec<Unlike> {
        let mut pairs = BTreeMap::<_, [Option<&Record>; 2]>::new();
        for (side, snapshot) in [self, other].into_iter().enumerate() {
            for record in &snapshot.0.entities {
                pairs.entry((Some(record.id) != first, record.id)).or_default()[side] = Some(record);
            }
        }
        let mut found = Vec::new();
        // By their bytes, as the hash is: zero equals its negative.
        let bytes = |record: Option<&Record>| throng_schema::encode(&record);
        for ((_, id), pair) in pairs.into_iter().filter(|(_, [a, b])| bytes(*a) != bytes(*b)).take(most) {
            match pair {
                [Some(a), Some(b)] => compare(Some(id), "", &a.shown(game), &b.shown(game), &mut found),
                _ => compare(
                    Some(id),
                    "exists",
                    &pair[0].is_some().into(),
                    &pair[1].is_some().into(),
                    &mut found,
                ),
            }
        }
        let (ours, theirs) = (&self.0, &other.0);
        let longest = ours.mail.len().max(theirs.mail.len());
        let letters =
            (0..longest).map(|at| [ours, theirs].map(|side| side.mail.get(at).map(|letter| &letter.1)));
        if let Some([a, b]) = letters.into_iter().find(|[a, b]| a != b) {
            let Some(letter) = a.or(b) else { return found };
            let kind = game.registry().named("message").nth(letter.kind.into()).unwrap_or_default();
            let field = format!("mail.{kind}");
            found.push(Unlike { entity: Some(letter.from), field, values: [json!(a), json!(b)] });
        }
        let [a, b] = [ours, theirs].map(|side| json!({ "header": side.header, "births": side.births }));
        compare(None, "", &a, &b, &mut found);
        found
    }
}

/// Gives a component or a message the number and the form that other rules have for it. `false` drops it.
pub(crate) trait Translator {
    fn component(&self, kind: &mut u16, value: &mut Payload) -> bool;
    fn message(&self, kind: &mut u16, value: &mut Payload) -> bool;
}

impl Relay {
    /// Returns whether the other rules can take it.
    pub(crate) fn translate(&mut self, translator: &impl Translator) -> bool {
        match &mut *self.0 {
            Cargo::Letter(letter) => translator.message(&mut letter.kind, &mut letter.payload),
            Cargo::Traveller(record) => {
                record.translate(translator);
                true
            }
        }
    }
}

impl Record {
    fn translate(&mut self, translator: &impl Translator) {
        self.components.retain_mut(|(kind, value)| translator.component(kind, value));
    }

    /// Components by their names, and then what the kernel keeps.
    fn shown(&self, game: &Game) -> Value {
        let mut members = Members::new();
        for (index, bytes) in &self.components {
            let (index, registry) = (usize::from(*index), game.registry());
            let value = registry.components.get(index).and_then(|kind| kind.show(bytes));
            let name = registry.named("component").nth(index).unwrap_or_default();
            members.insert(name.to_owned(), value.unwrap_or_else(|| json!(bytes)));
        }
        let mut own = json!(self);
        own["components"].take();
        members.insert("pose".into(), own["pose"].take());
        members.insert("~kernel".into(), own);
        members.into()
    }
}

fn compare(entity: Option<EntityId>, path: &str, a: &Value, b: &Value, found: &mut Vec<Unlike>) {
    let mut inside = |name: &str, a: Option<&Value>, b: Option<&Value>| {
        let path =
            if path.is_empty() { name.trim_start_matches('~').to_owned() } else { format!("{path}.{name}") };
        compare(entity, &path, a.unwrap_or(&Value::Null), b.unwrap_or(&Value::Null), found);
    };
    match (a, b) {
        _ if a == b => {}
        (Value::Object(a), Value::Object(b)) => {
            let names = a.keys().chain(b.keys().filter(|name| !a.contains_key(*name)));
            names.for_each(|name| inside(name, a.get(name), b.get(name)));
        }
        // A short list of numbers is a vector, which reads best whole.
        (Value::Array(a), Value::Array(b))
            if a.len() == b.len() && (a.len() > 4 || !a.iter().all(Value::is_number)) =>
        {
            (0..a.len()).for_each(|at| inside(&at.to_string(), a.get(at), b.get(at)));
        }
        _ => found.push(Unlike { entity, field: path.to_owned(), values: [a.clone(), b.clone()] }),
    }
}
