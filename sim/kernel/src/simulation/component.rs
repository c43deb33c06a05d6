//! Components: what of each is shown, observed and saved, and their frozen copies.

use std::{any::Any, marker::PhantomData, ops::Range, sync::Arc};

use bevy_ecs::{
    component::{Component, ComponentId, Mutable},
    world::{EntityWorldMut, World},
};
use rustc_hash::FxHashMap;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use throng_schema::{
    Audience, Describe, EntityId, FieldId, FieldSpec, Payload, Tick, Type, ValueError, decode, encode_into,
};

use super::{
    Slot,
    access::{Components, TypedId},
};
use crate::{Map, Registry};

/// A component that can be part of an entity's state. Its serde form must hold all of it, in postcard,
/// and in a fixed order: no hash maps, and no Bevy `Entity`.
pub trait State: Component<Mutability = Mutable> + Clone + Serialize + DeserializeOwned {}

impl<C: Component<Mutability = Mutable> + Clone + Serialize + DeserializeOwned> State for C {}

/// Refuses a component that would not survive a snapshot, a teleport or a move between nodes. This is
/// done when an entity gets it, so that the fault is the same however the map is run.
pub(super) fn round_trip<C: State>(component: &C) -> Result<(), String> {
    let bytes = postcard::to_extend(component, Payload::new());
    bytes.ok().and_then(|bytes| decode::<C>(&bytes).ok()).map(drop).ok_or_else(|| {
        let name = std::any::type_name::<C>();
        format!("{name} does not read back from postcard; serde's flatten, untagged and skip_serializing_if break it")
    })
}

/// Bytes of fields: of those that everyone sees, and of all.
pub(super) type Size = [usize; 2];

/// One entity's encoded fields, on their way into a frame.
#[derive(Default)]
pub(crate) struct Sink {
    fields: Vec<(FieldId, Option<Range<usize>>)>,
    bytes: Vec<u8>,
    /// The most bytes that those fields can take in a packet, until one sets `resized`.
    pub(super) size: Size,
    pub(super) resized: bool,
    /// A field that no client would accept.
    pub(super) invalid: Option<(FieldId, ValueError)>,
}

impl Sink {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.fields.clear();
        self.bytes.clear();
        (self.size, self.resized, self.invalid) = ([0; 2], false, None);
    }

    /// The most bytes that the fields which `write` adds can take. They stay if they are `kept`.
    pub(super) fn measure(&mut self, kept: bool, write: impl FnOnce(&mut Self)) -> Size {
        let (fields, size) = (self.fields.len(), self.size);
        write(self);
        self.fields.truncate(if kept { usize::MAX } else { fields });
        [0, 1].map(|at| self.size[at] - size[at])
    }

    pub(super) fn fields(&self) -> impl ExactSizeIterator<Item = (FieldId, Option<&[u8]>)> {
        self.fields.iter().map(|(field, span)| (*field, span.clone().map(|span| &self.bytes[span])))
    }
}

/// The most bytes in a value of this type, if there is a most.
fn longest(ty: &Type) -> Option<usize> {
    match ty {
        Type::Bool | Type::U8 => Some(1),
        Type::U16 => Some(3),
        Type::F32 => Some(4),
        Type::U32 | Type::I32 => Some(5),
        Type::U64 | Type::I64 | Type::Entity => Some(10),
        Type::Vec3 => Some(12),
        Type::Option(inner) => Some(1 + longest(inner)?),
        Type::Record(members) => members.iter().map(|(_, member)| longest(member)).sum(),
        _ => None,
    }
}

/// Writes a field to the sink, unless it is the same in the old component.
type Field<C> = Box<dyn Fn(Option<&C>, Option<&C>, &mut Sink) + Send + Sync>;
type Saver<C> = Box<dyn Fn(&C, Tick) -> serde_json::Result<Value> + Send + Sync>;
type Loader<C> = Box<dyn Fn(&mut C, &Value, Tick) -> serde_json::Result<()> + Send + Sync>;

type Preloader<C> = Box<dyn for<'a> Fn(&'a C, &'a Map) -> Option<&'a dyn Sync> + Send + Sync>;

struct Spec<C> {
    name: String,
    fields: Vec<Field<C>>,
    observed: bool,
    key: Option<fn(&C) -> u64>,
    saved: Option<(Saver<C>, Loader<C>)>,
    transient: bool,
    preload: Option<Preloader<C>>,
}

/// Says who may see what of a component.
pub struct ComponentBuilder<'a, C> {
    registry: &'a mut Registry,
    component: PhantomData<C>,
}

impl<'a, C: State> ComponentBuilder<'a, C> {
    pub(crate) fn new(registry: &'a mut Registry, name: &str) -> Self {
        let (name, fields) = (name.to_owned(), Vec::new());
        let spec = Spec::<C> {
            name,
            fields,
            observed: false,
            key: None,
            saved: None,
            transient: false,
            preload: None,
        };
        registry.components.push(Box::new(Arc::new(spec)));
        Self { registry, component: PhantomData }
    }

    fn spec(&mut self) -> &mut Spec<C> {
        let last = self.registry.components.last_mut().map(|kind| &mut **kind as &mut dyn Any);
        last.and_then(<dyn Any>::downcast_mut::<Arc<Spec<C>>>)
            .and_then(Arc::get_mut)
            .expect("the builder's is the last, unshared")
    }

    /// Shows clients a value, as the field `component.name`, whenever it changes.
    pub fn field<V: Describe + Serialize + PartialEq>(
        self,
        name: &str,
        audience: Audience,
        read: impl Fn(&C) -> V + Send + Sync + 'static,
    ) -> Self {
        self.optional_field(name, audience, move |component| Some(read(component)))
    }

    /// As [`field`](Self::field), for one that is absent, and costs no bytes, while `read` gives none.
    pub fn optional_field<V: Describe + Serialize + PartialEq>(
        mut self,
        name: &str,
        audience: Audience,
        read: impl Fn(&C) -> Option<V> + Send + Sync + 'static,
    ) -> Self {
        let (name, ty) = (format!("{}.{name}", self.spec().name), V::describe());
        let (id, longest) = (FieldId(self.registry.schema.fields.len() as u16), longest(&ty));
        self.registry.name("field", &name);
        self.registry.schema.fields.push(FieldSpec::new(name, ty.clone(), audience));
        self.spec().fields.push(Box::new(move |old, new, sink| {
            let (old, new) = (old.and_then(&read), new.and_then(&read));
            if old == new {
                return;
            }
            let span = new.map(|new| {
                let start = sink.bytes.len();
                encode_into(&new, &mut sink.bytes);
                if let Err(error) = ty.check(&sink.bytes[start..]) {
                    sink.invalid = Some((id, error));
                }
                let size = 2 + longest.unwrap_or(sink.bytes.len() - start);
                sink.size[0] += if audience == Audience::Everyone { size } else { 0 };
                sink.size[1] += size;
                start..sink.bytes.len()
            });
            sink.resized |= old.is_none() || longest.is_none();
            sink.fields.push((id, span));
        }));
        self
    }

    /// Shows the owner whom it has targeted. However dense the crowd, it then hears of that entity every tick.
    pub fn target_field(
        self,
        name: &str,
        read: impl Fn(&C) -> Option<EntityId> + Send + Sync + 'static,
    ) -> Self {
        let builder = self.field(name, Audience::Owner, read);
        builder.registry.schema.fields.last_mut().into_iter().for_each(|spec| spec.focus = true);
        builder
    }

    /// Shows everyone which group the entity is in, such as a party. However dense the crowd, its owner then hears
    /// every tick of up to 40 others whose value is the same.
    pub fn group_field<V: Describe + Serialize + PartialEq>(
        self,
        name: &str,
        read: impl Fn(&C) -> V + Send + Sync + 'static,
    ) -> Self {
        let builder = self.field(name, Audience::Everyone, read);
        builder.registry.schema.fields.last_mut().into_iter().for_each(|spec| spec.focus = true);
        builder
    }

    /// Lets neighbours' rules read the whole component, as it was at the end of the last tick.
    pub fn observed(mut self) -> Self {
        self.spec().observed = true;
        self
    }

    /// As [`observed`](Self::observed), and neighbours can [find](crate::Turn::find) its entity by this key.
    pub fn keyed(mut self, key: fn(&C) -> u64) -> Self {
        self.spec().key = Some(key);
        self.observed()
    }

    /// Says that what is saved of it comes back by itself, as health does, and so is no
    /// [progress](crate::has_progress).
    pub fn transient(mut self) -> Self {
        self.spec().transient = true;
        self
    }

    /// Names memory outside the component that its entity's turn is likely to read, such as the ground under it. A
    /// busy map has that loaded while earlier turns run. It changes no result.
    pub fn preload(
        mut self,
        find: impl for<'b> Fn(&'b C, &'b Map) -> Option<&'b dyn Sync> + Send + Sync + 'static,
    ) -> Self {
        self.spec().preload = Some(Box::new(find));
        self
    }

    /// Saves part of the component with a character, and loads it into the one that a new avatar has.
    /// It is stored as JSON. A member of `S` that an older save lacks is as a new avatar has it; one
    /// that is added deeper inside needs `#[serde(default)]`.
    pub fn saved<S: Serialize + DeserializeOwned>(
        self,
        save: impl Fn(&C) -> S + Send + Sync + 'static,
        load: impl Fn(&mut C, S) + Send + Sync + 'static,
    ) -> Self {
        self.saved_at(move |component, _| save(component), move |component, saved, _| load(component, saved))
    }

    /// As [`saved`](Self::saved), with the tick: each map instance counts its own, so save what time is left.
    pub fn saved_at<S: Serialize + DeserializeOwned>(
        mut self,
        save: impl Fn(&C, Tick) -> S + Send + Sync + 'static,
        load: impl Fn(&mut C, S, Tick) + Send + Sync + 'static,
    ) -> Self {
        let save = Arc::new(save);
        let save_new = save.clone();
        self.spec().saved = Some((
            Box::new(move |component, now| {
                // JSON writes NaN as null, which would lock the character out. Failing now keeps the last good save.
                let value = serde_json::to_value(save(component, now))?;
                S::deserialize(&value).map(|_| ())?;
                Ok(value)
            }),
            Box::new(move |component, value, now| {
                let saved = S::deserialize(value).or_else(|error| {
                    match (serde_json::to_value(save_new(component, now))?, value) {
                        (Value::Object(mut members), Value::Object(older)) => {
                            members.extend(older.clone());
                            S::deserialize(Value::Object(members))
                        }
                        _ => Err(error),
                    }
                });
                saved.map(|saved| load(component, saved, now))
            }),
        ));
        self
    }
}

/// A registered component, with its type erased.
pub(crate) trait ComponentKind: Any + Send + Sync {
    fn column(&self, world: &mut World) -> Box<dyn Column>;
    /// An encoded one with its members' names, if JSON can hold it.
    fn show(&self, bytes: &[u8]) -> Option<Value>;
    /// Its name, if it is transient.
    fn transient(&self) -> Option<&str>;
}

impl<C: State> ComponentKind for Arc<Spec<C>> {
    fn column(&self, world: &mut World) -> Box<dyn Column> {
        Box::new(Typed::<C> {
            spec: self.clone(),
            id: TypedId::register(world),
            frozen: Vec::new(),
            by_key: FxHashMap::default(),
        })
    }

    fn show(&self, bytes: &[u8]) -> Option<Value> {
        serde_json::to_value(decode::<C>(bytes).ok()?).ok()
    }

    fn transient(&self) -> Option<&str> {
        self.transient.then_some(&self.name)
    }
}

/// One column's components that have changed, until no rule reads the frozen ones any more.
pub(crate) type Copies = Option<Box<dyn Any + Send + Sync>>;

#[inline]
fn typed<C: State>(copies: &mut Copies) -> &mut Vec<(Slot, Option<C>)> {
    let copies = copies.get_or_insert_with(|| Box::<Vec<(Slot, Option<C>)>>::default());
    copies.downcast_mut().expect("a column is given its own copies")
}

/// One node's side of a component.
pub(crate) trait Column: Any + Send + Sync {
    fn name(&self) -> &str;
    fn id(&self) -> ComponentId;
    /// Whether anyone but its own entity sees any of it.
    fn is_frozen(&self) -> bool;
    /// Writes the fields that differ from the frozen component's, and keeps a copy of the live one.
    fn compare(&self, entity: Components<'_>, slot: Slot, sink: &mut Sink, copies: &mut Copies);
    /// Makes those copies the frozen components.
    fn freeze(&mut self, copies: &mut Copies);
    fn live_fields(&self, entity: Components<'_>, sink: &mut Sink);
    fn preloads(&self) -> bool;
    fn preload<'a>(&self, entity: Components<'a>, map: &'a Map) -> Option<&'a dyn Sync>;
    fn frozen_fields(&self, slot: Slot, sink: &mut Sink);
    fn forget(&mut self, slot: Slot);
    fn is_observed(&self) -> bool;
    /// Returns whether the entity has it.
    fn encode_frozen(&self, slot: Slot, out: &mut Vec<u8>) -> bool;
    /// Takes what another node sent of a neighbour; it may be the whole component, of an unobserved one.
    fn observe(&mut self, slot: Slot, bytes: &[u8]) -> Result<(), ValueError>;
    /// Appends nothing if the entity lacks it.
    fn encode(&self, entity: Components<'_>, out: &mut Vec<u8>);
    fn insert(&self, entity: &mut EntityWorldMut<'_>, bytes: &[u8]) -> Result<(), ValueError>;
    fn save(&self, entity: Components<'_>, now: Tick) -> Option<serde_json::Result<Value>>;
    /// `None` if the entity has nothing to load it into.
    fn load(
        &self,
        entity: &mut EntityWorldMut<'_>,
        value: &Value,
        now: Tick,
    ) -> Option<serde_json::Result<()>>;
}

struct Typed<C: State> {
    spec: Arc<Spec<C>>,
    id: TypedId<C>,
    frozen: Vec<Option<C>>,
    by_key: FxHashMap<u64, Vec<Slot>>,
}

impl<C: State> Typed<C> {
    fn frozen(&self, slot: Slot) -> Option<&C> {
        self.frozen.get(slot as usize)?.as_ref()
    }

    #[inline]
    fn put(&mut self, slot: Slot, new: Option<C>) {
        if self.frozen.len() <= slot as usize {
            self.frozen.resize_with(slot as usize + 1, || None);
        }
        if let Some(key) = self.spec.key {
            self.rekey(slot, self.frozen(slot).map(key), new.as_ref().map(key));
        }
        self.frozen[slot as usize] = new;
    }

    fn rekey(&mut self, slot: Slot, old: Option<u64>, new: Option<u64>) {
        if let Some(old) = old
            && let Some(slots) = self.by_key.get_mut(&old)
        {
            slots.retain(|&other| other != slot);
            if slots.is_empty() {
                self.by_key.remove(&old);
            }
        }
        new.into_iter().for_each(|new| self.by_key.entry(new).or_default().push(slot));
    }
}

/// Those whose component has a key, in no order. `Err` if it is not a keyed one.
pub(super) fn keyed<C: State>(column: &dyn Column, key: u64) -> Result<&[Slot], ()> {
    let typed = (column as &dyn Any).downcast_ref::<Typed<C>>().filter(|typed| typed.spec.key.is_some());
    typed.map(|typed| typed.by_key.get(&key).map_or(&[][..], Vec::as_slice)).ok_or(())
}

/// A neighbour's component. `Err` if it is not an observed one, which another node would not have.
#[inline]
pub(super) fn observed<C: State>(column: &dyn Column, slot: Slot) -> Result<Option<&C>, ()> {
    let typed = (column as &dyn Any).downcast_ref::<Typed<C>>().filter(|typed| typed.spec.observed);
    typed.map(|typed| typed.frozen(slot)).ok_or(())
}

impl<C: State> Column for Typed<C> {
    fn name(&self) -> &str {
        &self.spec.name
    }

    fn id(&self) -> ComponentId {
        self.id.untyped()
    }

    fn is_frozen(&self) -> bool {
        self.spec.observed || !self.spec.fields.is_empty()
    }

    fn compare(&self, entity: Components<'_>, slot: Slot, sink: &mut Sink, copies: &mut Copies) {
        let (frozen, live) = (self.frozen(slot), entity.get(&self.id));
        self.spec.fields.iter().for_each(|field| field(frozen, live, sink));
        typed(copies).push((slot, live.cloned()));
    }

    fn freeze(&mut self, copies: &mut Copies) {
        typed(copies).drain(..).for_each(|(slot, copy)| self.put(slot, copy));
    }

    fn live_fields(&self, entity: Components<'_>, sink: &mut Sink) {
        self.spec.fields.iter().for_each(|field| field(None, entity.get(&self.id), sink));
    }

    fn preloads(&self) -> bool {
        self.spec.preload.is_some()
    }

    fn preload<'a>(&self, entity: Components<'a>, map: &'a Map) -> Option<&'a dyn Sync> {
        self.spec.preload.as_ref()?(entity.get(&self.id)?, map)
    }

    fn frozen_fields(&self, slot: Slot, sink: &mut Sink) {
        self.spec.fields.iter().for_each(|field| field(None, self.frozen(slot), sink));
    }

    fn forget(&mut self, slot: Slot) {
        if self.frozen(slot).is_some() {
            self.put(slot, None);
        }
    }

    fn is_observed(&self) -> bool {
        self.spec.observed
    }

    fn encode_frozen(&self, slot: Slot, out: &mut Vec<u8>) -> bool {
        self.frozen(slot).map(|component| encode_into(component, out)).is_some()
    }

    fn observe(&mut self, slot: Slot, bytes: &[u8]) -> Result<(), ValueError> {
        if self.spec.observed {
            self.put(slot, Some(decode(bytes)?));
        }
        Ok(())
    }

    fn encode(&self, entity: Components<'_>, out: &mut Vec<u8>) {
        entity.get(&self.id).into_iter().for_each(|component| encode_into(component, out));
    }

    fn insert(&self, entity: &mut EntityWorldMut<'_>, bytes: &[u8]) -> Result<(), ValueError> {
        entity.insert(decode::<C>(bytes)?);
        Ok(())
    }

    fn save(&self, entity: Components<'_>, now: Tick) -> Option<serde_json::Result<Value>> {
        Some(self.spec.saved.as_ref()?.0(entity.get(&self.id)?, now))
    }

    fn load(
        &self,
        entity: &mut EntityWorldMut<'_>,
        value: &Value,
        now: Tick,
    ) -> Option<serde_json::Result<()>> {
        Some(self.spec.saved.as_ref()?.1(&mut *entity.get_mut::<C>()?, value, now))
    }
}
