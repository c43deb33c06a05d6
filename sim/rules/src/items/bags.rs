//! Which stack lies in which slot. The ledger knows only counts, so this is saved, and follows them.

use bevy_ecs::component::Component;
use serde::{Deserialize, Serialize};
use throng_kernel::{Content, Key, Registry};
use throng_schema::{Audience, Delivery, record};

use crate::{
    base::{
        conduct,
        limits::BAG_SLOTS,
        refusal::{self, Refusal},
    },
    definitions::{
        item::ItemDef,
        piece::{Piece, without_state},
    },
    items::holdings::{Stack, Trader},
};

record! {
    #[derive(Clone, Serialize, Deserialize)]
    struct Placed { slot: u32, item: String, count: u32 }
}

record! {
    /// By slot.
    #[derive(Component, Clone, Default, Serialize, Deserialize)]
    pub struct Layout { stacks: Vec<Placed> }
}

record! {
    #[derive(Deserialize)]
    struct MoveItem { from: u32, to: u32, count: u32 }
}

fn stack_size(content: &Content, item: &str) -> u32 {
    content.get(Key::<ItemDef>::new(Piece::item_of(item))).map_or(1, |def| def.stack)
}

impl Layout {
    /// Makes the stacks add up to what is carried, and moves as few as it can.
    pub(crate) fn follow(&mut self, content: &Content, carried: &[Stack], slots: u32) {
        self.stacks.retain(|it| it.slot < slots);
        self.place(content, carried, false);
        if self.stacks.last().is_some_and(|last| last.slot >= slots) {
            self.stacks.retain(|it| it.slot < slots);
            self.place(content, carried, true);
        }
    }

    fn place(&mut self, content: &Content, carried: &[Stack], joins: bool) {
        let (mut old, mut homeless) = (std::mem::take(&mut self.stacks), Vec::new());
        for Stack { item, count } in carried {
            let (size, mut left, first) = (stack_size(content, item), *count, self.stacks.len());
            for Placed { slot, count, .. } in
                old.extract_if(.., |it| without_state(&it.item) == without_state(item))
            {
                let count = if joins { size } else { count.min(size) }.min(left);
                left -= count;
                self.stacks.extend((count > 0).then(|| Placed { slot, item: item.clone(), count }));
            }
            for stack in &mut self.stacks[first..] {
                let more = left.min(size - stack.count);
                (stack.count, left) = (stack.count + more, left - more);
            }
            let counts = (0..left.div_ceil(size).min(BAG_SLOTS)).map(|full| size.min(left - full * size));
            homeless.extend(counts.map(|count| (item, count)));
        }
        let free = Vec::from_iter((0..BAG_SLOTS).filter(|&slot| self.at(slot).is_none()));
        let placed = free.into_iter().zip(homeless);
        self.stacks.extend(placed.map(|(slot, (item, count))| Placed { slot, item: item.clone(), count }));
        self.stacks.sort_by_key(|it| it.slot);
    }

    fn at(&self, slot: u32) -> Option<usize> {
        self.stacks.iter().position(|it| it.slot == slot)
    }

    fn shift(
        &mut self,
        content: &Content,
        slots: u32,
        MoveItem { from, to, count }: MoveItem,
    ) -> Result<(), Refusal> {
        let source = self.at(from).filter(|_| to < slots && to != from).ok_or(refusal::NO_SUCH_SLOT)?;
        let Placed { item, count: held, .. } = self.stacks[source].clone();
        let count = if count == 0 { held } else { count.min(held) };
        match self.at(to) {
            None => {
                self.stacks[source].count -= count;
                self.stacks.push(Placed { slot: to, item, count });
            }
            Some(target) if self.stacks[target].item == item => {
                let count = count.min(stack_size(content, &item).saturating_sub(self.stacks[target].count));
                self.stacks[source].count -= count;
                self.stacks[target].count += count;
            }
            Some(target) => (self.stacks[source].slot, self.stacks[target].slot) = (to, from),
        }
        self.stacks.retain(|it| it.count > 0);
        self.stacks.sort_by_key(|it| it.slot);
        Ok(())
    }
}

pub(crate) fn register(registry: &mut Registry) {
    registry
        .component::<Layout>("bag_layout")
        .transient()
        .saved(Layout::clone, |layout, saved| *layout = saved);
    registry.on_join(|_, avatar| Ok(avatar.with(Layout::default())));
    registry.event::<Layout>("bag_layout", Audience::Owner);
    registry.command::<MoveItem>("move_item", Delivery::Stream);

    registry.on_command::<MoveItem, Trader>("move_item", |turn, command, mut trader| {
        let content = turn.map().content();
        let (carried, slots) = (trader.carried(content), trader.bag_slots(content));
        let Some(layout) = &mut trader.layout else { return Ok(()) };
        layout.follow(content, &carried, slots);
        let result = layout.shift(content, slots, command);
        turn.emit(&**layout, None);
        conduct::answer(turn, "move_item", result)
    });
}
