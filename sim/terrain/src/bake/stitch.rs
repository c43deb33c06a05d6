//! Joining tiles. An edge on a border is split wherever its neighbour changes, so that afterwards
//! every edge is either a wall or shared whole with one polygon, and queries need not know of tiles.

use std::collections::BTreeMap;

use super::Plan;
use super::tile::{Exit, Tile};
use crate::format::{BakedPolygon, WALL};

/// A stretch of a border, in lattice coordinates along it, and the polygon beyond.
struct Doorway {
    from: i32,
    to: i32,
    across: u32,
}

/// The doorways of each (polygon, edge), in order along the border.
type Doorways = BTreeMap<(u32, usize), Vec<Doorway>>;

pub(super) fn stitch(plan: &Plan, tiles: Vec<Tile>) -> Vec<BakedPolygon> {
    let mut firsts = vec![0];
    for tile in &tiles {
        firsts.push(firsts[firsts.len() - 1] + tile.polygons.len() as u32);
    }
    let mut doorways = Doorways::new();
    let find =
        |x: u16, z: u16| tiles.binary_search_by_key(&[z, x], |tile| [tile.place[1], tile.place[0]]).ok();
    for (here, tile) in tiles.iter().enumerate() {
        // The next tile along x and along z, with the direction towards it and the one back.
        let [x, z] = tile.place;
        let beside = find(x + 1, z).map(|there| (there, 2, 0));
        let behind = find(x, z + 1).map(|there| (there, 1, 3));
        for (there, out, back) in beside.into_iter().chain(behind) {
            for (ours, theirs) in pairs(&tile.exits[out], &tiles[there].exits[back], plan.agent.climb) {
                let (a, b) = (firsts[here] + ours.polygon, firsts[there] + theirs.polygon);
                open(doorways.entry((a, ours.edge)).or_default(), ours.along, b);
                open(doorways.entry((b, theirs.edge)).or_default(), ours.along, a);
            }
        }
    }

    let mut baked = Vec::new();
    for (tile, first) in tiles.into_iter().zip(firsts) {
        for polygon in tile.polygons {
            let mut corners = Vec::new();
            for (edge, (start, end, across)) in polygon.edges().enumerate() {
                match doorways.get(&(baked.len() as u32, edge)) {
                    Some(doorways) => split(start, end, doorways, &mut corners),
                    None => corners.push((start, if across == WALL { WALL } else { first + across })),
                }
            }
            let corners = corners.into_iter().map(|(at, across)| (plan.world(at), across)).collect();
            baked.push(BakedPolygon {
                tile: tile.place,
                level: polygon.level,
                corners,
                ground: polygon.ground,
            });
        }
    }
    baked
}

/// The exits of two tiles that face each other, each used at most once.
fn pairs<'a>(ours: &'a [Exit], mut theirs: &'a [Exit], climb: u16) -> Vec<(&'a Exit, &'a Exit)> {
    let mut pairs = Vec::new();
    for exit in ours {
        theirs = &theirs[theirs.partition_point(|other| other.along < exit.along)..];
        // Each tile made the other's voxels itself, and may have rounded them one higher or lower.
        let facing = theirs.iter().take_while(|other| other.along == exit.along).position(|other| {
            other.heights[0].abs_diff(exit.heights[1]) <= 1
                && other.heights[0].abs_diff(exit.heights[0]) <= climb
        });
        if let Some(index) = facing {
            pairs.push((exit, &theirs[index]));
            theirs = &theirs[index + 1..];
        }
    }
    pairs
}

fn open(doorways: &mut Vec<Doorway>, along: i32, across: u32) {
    match doorways.last_mut() {
        Some(last) if last.to == along && last.across == across => last.to += 1,
        _ => doorways.push(Doorway { from: along, to: along + 1, across }),
    }
}

/// Appends the pieces of the edge from `start` to `end`: its doorways, and walls between them.
fn split(start: [i32; 2], end: [i32; 2], doorways: &[Doorway], corners: &mut Vec<([i32; 2], u32)>) {
    let axis = usize::from(start[0] == end[0]);
    let mut pieces: Vec<_> =
        doorways.iter().map(|doorway| (doorway.from, doorway.to, doorway.across)).collect();
    if end[axis] < start[axis] {
        pieces = pieces.into_iter().rev().map(|(from, to, across)| (to, from, across)).collect();
    }
    let mut at = start;
    for (from, to, across) in pieces {
        if at[axis] != from {
            corners.push((at, WALL));
            at[axis] = from;
        }
        corners.push((at, across));
        at[axis] = to;
    }
    if at != end {
        corners.push((at, WALL));
    }
}
