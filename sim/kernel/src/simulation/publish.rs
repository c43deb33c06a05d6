//! What an entity shows at the end of its turn: its entry in the frames, its next frozen components, and its save.

use throng_schema::{
    Change, Frames,
    limits::{AVATAR_BYTES, ENTITY_BYTES},
};

use super::{
    Fault, Notice, Slot,
    access::Components,
    character,
    component::{Column, Copies, Sink},
    node::{Actor, Fate, Scope},
    rule::guard,
    shape::{ComponentIndex, Shapes, Written},
};

/// What published entities leave behind. It changes nothing that a rule reads.
#[derive(Default)]
pub(super) struct Published {
    pub(super) frames: Frames,
    pub(super) notices: Vec<Notice>,
    /// By column, with whether it is among the `changed`.
    copies: Vec<(bool, Copies)>,
    changed: Vec<ComponentIndex>,
    sink: Sink,
}

impl Published {
    /// Plugins' code runs here for the last time in the tick, so afterwards the entity's fate is certain.
    #[inline]
    pub(super) fn add(
        &mut self,
        scope: &Scope,
        shapes: &Shapes,
        slot: Slot,
        actor: &mut Actor,
        entity: Components<'_>,
    ) {
        if actor.has_faulted() {
            return;
        }
        let figure = &scope.view.figures[slot as usize];
        let published = guard(|| {
            let whole = self.compare(scope, shapes, slot, actor, entity)?;
            let columns =
                || shapes[actor.shape].components.iter().map(|&it| &*scope.view.columns[usize::from(it)]);
            if actor.travelling {
                // A component's `Serialize` is a plugin's code too: if it is to panic, let it be here.
                columns().for_each(|column| column.encode(entity, &mut Vec::new()));
            }
            let left = actor.leaving || matches!(actor.fate, Fate::Gone);
            if (actor.to_save || left)
                && let Some(saved) = character::save(scope, actor.pose, entity, columns())?
            {
                self.notices.push(Notice::Saved { avatar: figure.id, saved, left });
            }
            Ok(whole)
        });
        actor.to_save = false;
        let whole = match published {
            Ok(_) if actor.leaving => return actor.fate = Fate::Gone,
            Ok(whole) => whole,
            Err(cause) => return actor.fate = Fate::fault("publish", cause),
        };
        if figure.hidden || !matches!(actor.fate, Fate::Alive) {
            return;
        }
        if figure.listed && (actor.travelling || actor.cell != figure.cell) {
            self.frames.push_entry(figure.id, actor.cell, Change::Left, figure.pose);
        }
        if !actor.travelling && (whole || actor.pose != figure.pose || self.sink.fields().len() > 0) {
            let change = if whole { Change::Arrived } else { Change::Changed };
            self.frames.push_entry(figure.id, figure.cell, change, actor.pose);
            self.sink.fields().for_each(|(field, value)| self.frames.push_field(field, value));
            actor.known = true;
        }
    }

    /// Leaves in the sink the fields that changed; or all of them, and returns `true`, if it arrives in a cell.
    #[inline]
    pub(super) fn compare(
        &mut self,
        scope: &Scope,
        shapes: &Shapes,
        slot: Slot,
        actor: &mut Actor,
        entity: Components<'_>,
    ) -> Result<bool, Fault> {
        let (view, written, frozen) =
            (&scope.view, std::mem::take(&mut actor.written), &shapes[actor.shape].frozen[..]);
        self.sink.clear();
        actor.looks_changed = false;
        if written != Written::default() {
            // Only those have what an edit has removed.
            let held = if std::mem::take(&mut actor.edited) { &view.held[slot as usize] } else { frozen };
            for &index in held.iter().filter(|&&index| written.has(index)) {
                let column = &view.columns[usize::from(index)];
                if !entity.is_untouched(column.id()) {
                    self.copies.resize_with(self.copies.len().max(usize::from(index) + 1), Default::default);
                    let (is_listed, copies) = &mut self.copies[usize::from(index)];
                    self.changed.extend((!std::mem::replace(is_listed, true)).then_some(index));
                    column.compare(entity, slot, &mut self.sink, copies);
                    actor.looks_changed |= column.is_observed();
                }
            }
        }
        if let Some((field, error)) = self.sink.invalid {
            let name = &scope.game.schema().fields[usize::from(field.0)].name;
            return Err(format!("the field `{name}`: {error}").into());
        }
        let figure = &view.figures[slot as usize];
        let whole = !figure.listed || figure.cell != actor.cell;
        // Only the new sizes are known, so the bound grows until it is worth measuring again.
        let grown = if self.sink.resized { self.sink.size } else { [0; 2] };
        let bound = [0, 1].map(|at| usize::from(actor.size[at]) + grown[at]);
        actor.size = bound.map(|bytes| bytes as u16);
        if whole || bound[0] > ENTITY_BYTES || bound[1] > AVATAR_BYTES {
            if whole {
                self.sink.clear();
            }
            let size = self.sink.measure(whole, |sink| {
                frozen.iter().for_each(|&index| view.columns[usize::from(index)].live_fields(entity, sink));
            });
            for (size, most, whose) in [(size[0], ENTITY_BYTES, "public "), (size[1], AVATAR_BYTES, "")] {
                if size > most {
                    return Err(
                        format!("its {whose}fields can take {size} bytes; the limit is {most}").into()
                    );
                }
            }
            actor.size = size.map(|bytes| bytes as u16);
        }
        Ok(whole)
    }

    /// Makes the changed components those that neighbours see.
    #[inline]
    pub(super) fn freeze(&mut self, columns: &mut [Box<dyn Column>]) {
        for index in self.changed.drain(..).map(usize::from) {
            self.copies[index].0 = false;
            columns[index].freeze(&mut self.copies[index].1);
        }
    }
}
