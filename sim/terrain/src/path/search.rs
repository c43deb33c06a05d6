//! The bookkeeping of A*, kept per thread so that a search allocates and clears nothing.
//!
//! A node counts only if it carries the current search's stamp, so no search sees an earlier one.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::Vec2;

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    /// The search's stamp once reached, and one more once settled.
    stamp: u32,
    pub(super) cost: f32,
    estimate: f32,
    pub(super) at: Vec2,
    /// The node before it, and the link from there.
    via: (u32, u32),
}

#[derive(Default)]
pub(super) struct Search {
    nodes: Vec<Node>,
    /// Estimates in the high half and nodes in the low half: a total order, so ties break one way.
    open: BinaryHeap<Reverse<u64>>,
    stamp: u32,
    start: u32,
}

pub(super) fn with<T>(run: impl FnOnce(&mut Search) -> T) -> T {
    thread_local! {
        static SEARCH: RefCell<Search> = RefCell::default();
    }
    SEARCH.with_borrow_mut(run)
}

impl Search {
    pub(super) fn begin(&mut self, nodes: usize, start: u32, at: Vec2) {
        if self.stamp > u32::MAX - 4 {
            self.nodes.clear();
            self.stamp = 0;
        }
        if self.nodes.len() < nodes {
            self.nodes.resize(nodes, Node::default());
        }
        self.stamp += 2;
        self.start = start;
        self.open.clear();
        self.offer(start, (start, 0), at, 0.0, 0.0);
    }

    #[inline]
    pub(super) fn is_settled(&self, id: u32) -> bool {
        self.nodes[id as usize].stamp > self.stamp
    }

    /// Records a way to an unsettled node, unless a better one is known.
    #[inline]
    pub(super) fn offer(&mut self, id: u32, via: (u32, u32), at: Vec2, cost: f32, remaining: f32) {
        let estimate = cost + remaining;
        let node = &mut self.nodes[id as usize];
        if node.stamp < self.stamp || estimate < node.estimate {
            *node = Node { stamp: self.stamp, cost, estimate, at, via };
            // The bits of floats that are not negative sort as the floats do.
            self.open.push(Reverse(u64::from(estimate.to_bits()) << 32 | u64::from(id)));
        }
    }

    /// The most promising node that is not yet settled.
    #[inline]
    pub(super) fn settle_next(&mut self) -> Option<(u32, Node)> {
        loop {
            let id = self.open.pop()?.0 as u32;
            if !self.is_settled(id) {
                let node = &mut self.nodes[id as usize];
                node.stamp += 1;
                return Some((id, *node));
            }
        }
    }

    /// Where the best way enters a node.
    pub(super) fn entry(&self, id: u32) -> Vec2 {
        self.nodes[id as usize].at
    }

    /// Each node from the start up to `end`, which is left out, with the link taken from it.
    pub(super) fn trail(&self, mut end: u32) -> Vec<(u32, u32)> {
        let mut trail = Vec::with_capacity(32);
        while end != self.start {
            let via = self.nodes[end as usize].via;
            trail.push(via);
            end = via.0;
        }
        trail.reverse();
        trail
    }
}
