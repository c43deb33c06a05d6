//! Shares cells out by their load, in compact blocks.
//!
//! The map is cut in two, and each half again, always along the same axes and for the same regions.
//! So a small change of load shifts the cuts a little, and never reshuffles the map.

use super::Grid;

/// The busiest region may carry this much of its fair share before cells move.
const TOLERANCE: f32 = 1.15;
/// How much better a new sharing must be. One crowded cell may leave no good one.
const GAIN: f32 = 0.05;
/// Turns a tick below which the busiest region is not worth relieving.
const IDLE: f32 = 20.0;
/// One step moves at most this many cells, and none past this many turns a tick, so that it is short.
const CELLS_A_STEP: usize = 32;
const TURNS_A_STEP: f32 = 500.0;

/// Each region with its capacity.
pub(super) type Shares = [(u8, f32)];

pub(super) fn bisect(grid: Grid, loads: &[f32], shares: &Shares) -> Vec<u8> {
    // Idle cells weigh a little, or they would all fall to one side.
    let idle = (loads.iter().sum::<f32>() * 0.02).max(1.0) / loads.len() as f32;
    let mut cells: Vec<_> = loads.iter().map(|load| load + idle).enumerate().collect();
    let mut owners = vec![0; loads.len()];
    cut(grid, &mut cells, [grid.columns as f32, grid.rows as f32], shares, &mut owners);
    owners
}

fn cut(grid: Grid, cells: &mut [(usize, f32)], mut size: [f32; 2], shares: &Shares, owners: &mut [u8]) {
    if let [(region, _)] = *shares {
        return cells.iter().for_each(|&(cell, _)| owners[cell] = region);
    }
    let axis = usize::from(size[1] > size[0]);
    size[axis] /= 2.0;
    cells.sort_unstable_by_key(|&(cell, _)| ([cell % grid.columns, cell / grid.columns][axis], cell));
    let (low, high) = shares.split_at(shares.len() / 2);
    let capacity = |shares: &Shares| shares.iter().map(|share| share.1).sum::<f32>();
    let mut due = cells.iter().map(|cell| cell.1).sum::<f32>() * capacity(low) / capacity(shares);
    let fits = |&&(_, weight): &&(usize, f32)| {
        due -= weight;
        due >= -weight / 2.0
    };
    let (first, second) = cells.split_at_mut(cells.iter().take_while(fits).count());
    cut(grid, first, size, low, owners);
    cut(grid, second, size, high, owners);
}

/// The highest ratio of a region's load to its fair share, and the highest load.
pub(super) fn imbalance(owners: &[u8], loads: &[f32], shares: &Shares) -> (f32, f32) {
    let mut carried = [0.0; crate::limits::REGIONS];
    owners.iter().zip(loads).for_each(|(&owner, load)| carried[usize::from(owner)] += load);
    let fair = carried.iter().sum::<f32>() / shares.iter().map(|share| share.1).sum::<f32>();
    let ratios = shares.iter().map(|&(region, capacity)| carried[usize::from(region)] / (fair * capacity));
    (ratios.fold(1.0, f32::max), carried.into_iter().fold(0.0, f32::max))
}

/// The moves that are worth making, if any. `forced` is for when the regions have changed.
pub(super) fn plan(
    grid: Grid,
    owners: &[u8],
    loads: &[f32],
    shares: &Shares,
    forced: bool,
) -> Option<Vec<(usize, u8)>> {
    let (ratio, busiest) = imbalance(owners, loads, shares);
    let target = (forced || ratio > TOLERANCE && busiest > IDLE).then(|| bisect(grid, loads, shares))?;
    (forced || imbalance(&target, loads, shares).0 < ratio - GAIN)
        .then(|| target.into_iter().enumerate().filter(|&(cell, region)| owners[cell] != region).collect())
}

/// Takes one step's moves from a plan: those that let a region grow outwards, so that it stays in one piece.
pub(super) fn next(
    grid: Grid,
    owners: &[u8],
    loads: &[f32],
    plan: &mut Vec<(usize, u8)>,
) -> Vec<(usize, u8)> {
    let (mut cells, mut turns) = (0, 0.0);
    let adjoins = |&mut (cell, region): &mut (usize, u8)| {
        let fits = cells < CELLS_A_STEP && turns < TURNS_A_STEP;
        let taken = fits && grid.around(cell, 1).any(|near| owners[near] == region);
        (cells, turns) = if taken { (cells + 1, turns + loads[cell]) } else { (cells, turns) };
        taken
    };
    let moves: Vec<_> = plan.extract_if(.., adjoins).collect();
    if moves.is_empty() { plan.pop().into_iter().collect() } else { moves }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GRID: Grid = Grid { columns: 50, rows: 50, cell_size: 40.0 };

    fn crowd_at(centre: usize) -> Vec<f32> {
        let mut loads = vec![0.05; GRID.count()];
        GRID.around(centre, 4).for_each(|cell| loads[cell] = 30.0);
        loads
    }

    fn border_cells(owners: &[u8]) -> usize {
        (0..owners.len())
            .filter(|&cell| GRID.around(cell, 1).any(|near| owners[near] != owners[cell]))
            .count()
    }

    #[test]
    fn any_count_of_regions_gets_even_and_compact_blocks() {
        for count in [1, 2, 3, 4, 5, 7, 16] {
            let shares: Vec<_> = (0..count).map(|region| (region * 3, 1.0)).collect();
            let loads = vec![1.0; GRID.count()];
            let owners = bisect(GRID, &loads, &shares);
            assert!(imbalance(&owners, &loads, &shares).0 < 1.01);
            // Squares would have 4 * 50 * (sqrt(count) - 1).
            assert!(border_cells(&owners) as f32 <= 300.0 * (f32::from(count).sqrt() - 1.0), "{count}");
        }
    }

    #[test]
    fn a_stronger_region_carries_more() {
        let owners = bisect(GRID, &vec![1.0; GRID.count()], &[(0, 1000.0), (1, 3000.0)]);
        assert_eq!(owners.iter().filter(|&&owner| owner == 0).count(), 625);
    }

    #[test]
    fn cells_follow_a_crowd_in_short_steps_and_rest_when_it_does() {
        let shares = [0, 1, 2, 3].map(|region| (region, 1.0));
        let mut owners = bisect(GRID, &vec![0.0; GRID.count()], &shares);
        for centre in (5..45).map(|at| at * 51) {
            let loads = crowd_at(centre);
            let mut moves = plan(GRID, &owners, &loads, &shares, false).unwrap_or_default();
            while !moves.is_empty() {
                let step = next(GRID, &owners, &loads, &mut moves);
                assert!((1..=CELLS_A_STEP).contains(&step.len()));
                step.into_iter().for_each(|(cell, region)| owners[cell] = region);
            }
            assert!(imbalance(&owners, &loads, &shares).0 <= TOLERANCE && border_cells(&owners) < 320);
            assert_eq!(plan(GRID, &owners, &loads, &shares, false), None);
        }
    }
}
