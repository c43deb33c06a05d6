//! Turns a session into the signals of a frame, by comparing the replica with what scripts were last told.

use std::collections::HashMap;

use godot::prelude::*;
use throng_client::{Closed, Entity, Event, Seen, Session, Stay};
use throng_schema::{EntityId, FieldId, Payload, Schema};

use crate::values::{NO_ENTITY, decode, from_id};

/// A signal of `ThrongConnection`: its name, then its arguments.
pub(crate) fn signal(name: &str, arguments: impl IntoIterator<Item = Variant>) -> VarArray {
    std::iter::once(StringName::from(name).to_variant()).chain(arguments).collect()
}

pub(crate) fn ending(name: &str, closed: &Closed) -> VarArray {
    signal(name, [closed.reason.name().to_variant(), closed.to_string().to_variant()])
}

#[derive(Default)]
pub(crate) struct Mirror {
    /// With the tick of the last packet that spoke of each.
    entities: HashMap<EntityId, (u32, Vec<(FieldId, Payload)>)>,
    state_packets: u64,
}

impl Mirror {
    /// Arrivals come before the frame's events and departures after them, so that an event finds its nodes.
    pub(crate) fn signals(&mut self, session: &mut Session, out: &mut Vec<VarArray>) {
        let events = Vec::from_iter(std::iter::from_fn(|| session.next_event()));
        let of_this_stay = events.iter().rposition(|event| *event == Event::Entered).map_or(0, |at| at + 1);
        out.extend(events[..of_this_stay].iter().filter_map(|event| announce(session, event)));
        if of_this_stay > 0 {
            self.entities.clear();
        }
        let packets = session.counts().state_packets;
        let has_news = std::mem::replace(&mut self.state_packets, packets) != packets;
        if let Some((schema, stay)) = session.schema().zip(session.stay()).filter(|_| has_news) {
            stay.replica().entities().for_each(|entity| self.compare(schema, stay, entity, out));
        }
        out.extend(events[of_this_stay..].iter().filter_map(|event| announce(session, event)));
        if has_news || session.stay().is_none() {
            let is_gone = |id| session.stay().is_none_or(|stay| stay.replica().entity(id).is_none());
            let gone = self.entities.extract_if(|&id, _| is_gone(id));
            out.extend(gone.map(|(id, _)| signal("entity_departed", [from_id(id).to_variant()])));
        }
    }

    fn compare(&mut self, schema: &Schema, stay: &Stay, entity: &Entity, out: &mut Vec<VarArray>) {
        let (id, is_own) = (entity.id(), entity.id() == stay.avatar());
        // The owner's fields change without a word about the entity.
        if !is_own && self.entities.get(&id).is_some_and(|told| told.0 == entity.updated()) {
            return;
        }
        let owned = |(field, bytes)| (field, Payload::from_slice(bytes));
        let fields: Vec<_> = if is_own {
            let all = (0..).map(FieldId).take(schema.fields.len());
            all.filter_map(|field| Some((field, stay.replica().own_bytes(field)?))).map(owned).collect()
        } else {
            entity.fields().map(owned).collect()
        };
        match self.entities.get(&id) {
            None => out.push(signal("entity_arrived", [from_id(id).to_variant()])),
            Some((_, before)) => {
                let changed = fields.iter().filter(|field| !before.contains(field));
                let removed = before.iter().filter(|old| fields.iter().all(|new| new.0 != old.0));
                let changes = changed.map(|it| (it.0, Some(&it.1))).chain(removed.map(|it| (it.0, None)));
                out.extend(changes.map(|(field, bytes)| {
                    let spec = &schema.fields[usize::from(field.0)];
                    let value = bytes.map(|bytes| decode(&spec.ty, bytes)).unwrap_or_default();
                    signal("field_changed", [from_id(id).to_variant(), spec.name.to_variant(), value])
                }));
            }
        }
        self.entities.insert(id, (entity.updated(), fields));
    }
}

fn announce(session: &Session, event: &Event) -> Option<VarArray> {
    let avatar = session.stay().map_or(NO_ENTITY, |stay| from_id(stay.avatar()));
    Some(match event {
        Event::Accepted { name, token } => {
            signal("accepted", [name.to_variant(), token.as_deref().unwrap_or_default().to_variant()])
        }
        Event::Entered => signal("entered", [session.stay()?.scene().map.to_variant(), avatar.to_variant()]),
        Event::Owner { kind, other, payload, .. } | Event::Seen(Seen { kind, other, payload, .. }) => {
            let spec = session.schema()?.events.get(usize::from(kind.0))?;
            let subject = if let Event::Seen(seen) = event { from_id(seen.subject) } else { avatar };
            let [subject, other] = [subject, other.map_or(NO_ENTITY, from_id)].map(|id| id.to_variant());
            signal("event_received", [spec.name.to_variant(), decode(&spec.ty, payload), subject, other])
        }
        Event::Content => signal("content_changed", []),
        Event::Reconnecting(closed) => ending("reconnecting", closed),
        Event::Closed(closed) => ending("closed", closed),
        _ => return None,
    })
}
