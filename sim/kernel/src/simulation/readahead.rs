//! Memory that coming turns will need. Asking for it all at once would stall as long as it takes to come, so a little
//! is asked for between one turn and the next.

use throng_schema::prefetch::prefetch_bytes;

use super::{
    Slot,
    access::{Range, Stripe},
    awake::Cause,
    node::Scope,
    rule::guard,
    shape::{ShapeId, Shapes},
};

/// The batches that lie between asking for an entity's actor and its turn.
pub(super) const DEPTH: usize = 3;

#[derive(Default)]
pub(super) struct Readahead {
    /// Addresses and lengths, of which the first `asked` have been asked for.
    wanted: Vec<(usize, usize)>,
    asked: usize,
    /// How many to ask for at a time, and how often there has been a chance to since the last plan.
    pace: usize,
    chances: usize,
    /// Where the columns of each shape's table are, while no entity changes its components.
    stripes: Vec<(ShapeId, Vec<Stripe>)>,
}

impl Readahead {
    pub(super) fn forget(&mut self) {
        self.wanted.clear();
        self.stripes.clear();
    }

    #[inline]
    pub(super) fn ask_for_some(&mut self) {
        self.chances += 1;
        if self.asked < self.wanted.len() {
            self.ask(self.pace);
        }
    }

    fn ask(&mut self, count: usize) {
        let some = &self.wanted[self.asked.min(self.wanted.len())..];
        some.iter().take(count).for_each(|&(start, length)| prefetch_bytes(start, length));
        self.asked += count;
    }

    fn want<T: ?Sized>(wanted: &mut Vec<(usize, usize)>, value: &T) {
        wanted.push(((&raw const *value).addr(), size_of_val(value)));
    }

    /// Each of the next batches needs what the one after it is asking for now: actors lead to components, and those
    /// to what is preloaded.
    pub(super) fn plan(
        &mut self,
        scope: &Scope,
        shapes: &Shapes,
        range: &mut Range<'_>,
        next: [&[(Slot, Cause)]; DEPTH],
    ) {
        self.ask(self.wanted.len());
        self.wanted.clear();
        // A hook that panics has only failed to help.
        let _ = guard(|| {
            for &(slot, _) in next[0] {
                let Some((actor, entity)) = range.get(slot) else { continue };
                for &index in &shapes[actor.shape].preloading {
                    let value = scope.view.columns[usize::from(index)].preload(entity, &scope.map);
                    value.into_iter().for_each(|value| Self::want(&mut self.wanted, value));
                }
            }
            Ok(())
        });
        for &(slot, _) in next[1] {
            let Some((actor, entity)) = range.get(slot) else { continue };
            let shape = &shapes[actor.shape];
            let known = self.stripes.iter().position(|known| known.0 == actor.shape).unwrap_or_else(|| {
                self.stripes.push((actor.shape, entity.stripes(&shape.hot)));
                self.stripes.len() - 1
            });
            let row = entity.row();
            self.wanted.extend(self.stripes[known].1.iter().map(|&(start, size)| (start + row * size, size)));
            self.wanted
                .extend(shape.hot_sparse.iter().filter_map(|&(id, size)| Some((entity.address(id)?, size))));
        }
        for &(slot, _) in next[2] {
            Self::want(&mut self.wanted, range.actor(slot));
            Self::want(&mut self.wanted, &scope.view.figures[slot as usize]);
        }
        (self.asked, self.pace) = (0, self.wanted.len().div_ceil(std::mem::take(&mut self.chances).max(1)));
    }
}
