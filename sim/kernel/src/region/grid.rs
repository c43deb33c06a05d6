//! A map's cells, by their indices.

use glam::Vec2;
use throng_schema::Cell;

use crate::Map;

/// Rows of rising z, each of rising x.
#[derive(Clone, Copy)]
pub struct Grid {
    /// Cells along x.
    pub columns: usize,
    /// Cells along z.
    pub rows: usize,
    /// The side of a cell, in metres.
    pub cell_size: f32,
}

impl Grid {
    pub(super) fn of(map: &Map) -> Self {
        let last = map.cell_at(Vec2::MAX);
        Self { columns: usize::from(last.x) + 1, rows: usize::from(last.z) + 1, cell_size: map.cell_size() }
    }

    pub(super) fn count(self) -> usize {
        self.columns * self.rows
    }

    #[inline]
    pub(super) fn index(self, cell: Cell) -> usize {
        usize::from(cell.z) * self.columns + usize::from(cell.x)
    }

    pub(super) fn cell(self, index: usize) -> Cell {
        Cell { x: (index % self.columns) as u16, z: (index / self.columns) as u16 }
    }

    /// The cells that are at most `reach` from one, on both axes.
    pub(super) fn around(self, index: usize, reach: usize) -> impl Iterator<Item = usize> + Clone {
        let span = move |at: usize, count: usize| at.saturating_sub(reach)..(at + reach + 1).min(count);
        span(index / self.columns, self.rows)
            .flat_map(move |z| span(index % self.columns, self.columns).map(move |x| z * self.columns + x))
    }
}
