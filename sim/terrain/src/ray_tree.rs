//! parry's tree of boxes, regrouped four to a node for rays.
//!
//! Testing four boxes at once compiles to vector instructions and halves the branches that a ray
//! mispredicts. The arithmetic of each box is the same on every platform, vectors or not.

use glam::Vec3;
use parry3d::bounding_volume::Aabb;
use parry3d::partitioning::{Bvh, BvhBuildStrategy, BvhNode, BvhNodeIndex, TraversalAction};

const WIDTH: usize = 4;
/// Marks a child that is an item and not a node.
const LEAF: u32 = 1 << 31;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Node {
    /// By axis, the children's least and greatest coordinates. A missing child's box is inside out.
    planes: [[[f32; WIDTH]; 2]; 3],
    children: [u32; WIDTH],
}

pub(crate) struct RayTree {
    nodes: Vec<Node>,
}

impl RayTree {
    /// A tree of items numbered in the order of their boxes.
    pub(crate) fn new(boxes: impl Iterator<Item = Aabb>) -> Self {
        let binary = Bvh::from_iter(BvhBuildStrategy::Binned, boxes.enumerate());
        let mut tree = Self { nodes: Vec::new() };
        tree.regroup(&binary, None);
        tree.nodes.shrink_to_fit();
        tree
    }

    fn regroup(&mut self, binary: &Bvh, top: Option<BvhNodeIndex>) -> u32 {
        let mut members = children(binary, top);
        while members.len() < WIDTH {
            // Opening the largest box spares rays the most tests.
            let size = |slot: usize| (members[slot].0.maxs() - members[slot].0.mins()).element_sum();
            let inner = (0..members.len()).filter(|&slot| !members[slot].0.is_leaf());
            let Some(slot) = inner.max_by(|&a, &b| size(a).total_cmp(&size(b))) else { break };
            let (_, opened) = members.swap_remove(slot);
            members.extend(children(binary, Some(opened)));
        }
        let id = self.nodes.len();
        let planes = [[[f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]]; 3];
        self.nodes.push(Node { planes, children: [LEAF; WIDTH] });
        for (slot, (member, index)) in members.into_iter().enumerate() {
            let child =
                member.leaf_data().map_or_else(|| self.regroup(binary, Some(index)), |item| item | LEAF);
            let node = &mut self.nodes[id];
            node.children[slot] = child;
            for (axis, [low, high]) in node.planes.iter_mut().enumerate() {
                (low[slot], high[slot]) = (member.mins()[axis], member.maxs()[axis]);
            }
        }
        id as u32
    }

    /// Offers each item whose box the segment meets, in no fixed order, until one is accepted.
    #[inline]
    pub(crate) fn any_along(&self, from: Vec3, line: Vec3, mut accept: impl FnMut(u32) -> bool) -> bool {
        // A huge inverse in place of an infinite one keeps NaN out of the test.
        let inverse = line.to_array().map(|part| if part.abs() < 1e-20 { 1e20 } else { 1.0 / part });
        let nearer = inverse.map(|part| usize::from(part < 0.0));
        let from = from.to_array();
        let meets = |node: &Node| {
            let (mut enter, mut leave) = ([0.0; WIDTH], [1.0; WIDTH]);
            for axis in 0..3 {
                let (near, far) =
                    (&node.planes[axis][nearer[axis] & 1], &node.planes[axis][!nearer[axis] & 1]);
                for slot in 0..WIDTH {
                    let (near, far) =
                        ((near[slot] - from[axis]) * inverse[axis], (far[slot] - from[axis]) * inverse[axis]);
                    enter[slot] = if enter[slot] > near { enter[slot] } else { near };
                    leave[slot] = if leave[slot] < far { leave[slot] } else { far };
                }
            }
            std::array::from_fn(|slot| enter[slot] <= leave[slot])
        };
        self.any_under(0, meets, &mut accept)
    }

    /// The items whose boxes meet this one, in order.
    pub(crate) fn within(&self, min: Vec3, max: Vec3) -> Vec<u32> {
        let mut found = Vec::new();
        self.each_within(min, max, |item| found.push(item));
        found.sort_unstable();
        found
    }

    /// The same in no fixed order.
    pub(crate) fn each_within(&self, min: Vec3, max: Vec3, mut visit: impl FnMut(u32)) {
        let meets = |node: &Node| {
            let overlaps = |slot: usize, axis: usize| {
                let [low, high] = &node.planes[axis];
                low[slot] <= max[axis] && min[axis] <= high[slot]
            };
            std::array::from_fn(|slot| (0..3).all(|axis| overlaps(slot, axis)))
        };
        self.any_under(0, meets, &mut |item| {
            visit(item);
            false
        });
    }

    fn any_under(
        &self,
        top: u32,
        meets: impl Fn(&Node) -> [bool; WIDTH] + Copy,
        accept: &mut impl FnMut(u32) -> bool,
    ) -> bool {
        const DEPTH: usize = 16;
        let mut stack = [top; DEPTH];
        let mut height = 1;
        while height > 0 {
            height -= 1;
            let id = stack[height % DEPTH];
            if id & LEAF != 0 {
                if accept(id & !LEAF) {
                    return true;
                }
            } else if height + WIDTH > DEPTH {
                // A tree too deep for this stack goes on in another.
                if self.any_under(id, meets, accept) {
                    return true;
                }
            } else {
                let node = &self.nodes[id as usize];
                for (child, met) in node.children.into_iter().zip(meets(node)) {
                    stack[height % DEPTH] = child;
                    height += usize::from(met);
                }
            }
        }
        false
    }
}

/// The children of a node of parry's tree, or of its root. It shows them only to a traversal.
fn children(binary: &Bvh, parent: Option<BvhNodeIndex>) -> Vec<(BvhNode, BvhNodeIndex)> {
    let mut children = Vec::with_capacity(WIDTH);
    binary.traverse_indexed(parent, |node, index| {
        if Some(index) == parent {
            return TraversalAction::Continue;
        }
        children.push((*node, index));
        TraversalAction::Prune
    });
    children
}
