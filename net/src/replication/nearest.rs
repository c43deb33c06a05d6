//! The nearest few of many points, at a cost that follows the few.

use glam::Vec2;

/// Squares along a side. The grid wraps round, so that a crowd on a huge map still gets small squares;
/// far points that share a square fail the distance test.
const SIDE: i32 = 128;
/// Points tested in one row of squares. Only a heap of entities on one spot has more, and there any
/// of them will do.
const ROW_POINTS: usize = 192;
const RINGS: usize = 32;

/// Points sorted by square. They are known by their rank in that order.
#[derive(Default)]
pub(super) struct Grid {
    square: f32,
    /// The most points in one square.
    pub(super) fullest: u32,
    starts: Vec<u32>,
    places: Vec<Vec2>,
    /// What the caller calls each point.
    pub(super) items: Vec<u32>,
    unsorted: Vec<(u32, u32, Vec2)>,
}

/// A search's result, and its buffers.
#[derive(Default)]
pub(super) struct Found {
    /// Ranks and squared distances. Only the first `count` mean anything.
    hits: Vec<(u32, f32)>,
    count: usize,
    /// The square of the distance within which every point was found.
    reach: f32,
}

impl Found {
    pub(super) fn ranks(&self) -> impl Iterator<Item = usize> {
        self.hits[..self.count].iter().map(|hit| hit.0 as usize)
    }
}

pub(super) struct Search {
    pub(super) from: Vec2,
    pub(super) wanted: usize,
    pub(super) radius: f32,
}

impl Grid {
    #[inline]
    fn line(&self, coordinate: f32) -> i32 {
        // The offset makes truncation round down on any map near enough to the origin for `f32`.
        // The clamp leaves room to count on from any line, also of a place that is on no map.
        ((coordinate / self.square + (1 << 16) as f32) as i32).clamp(0, 1 << 24)
    }

    pub(super) fn fill(&mut self, square: f32, points: impl Iterator<Item = (u32, Vec2)>) {
        (self.square, self.fullest) = (square, 0);
        self.starts.clear();
        self.starts.resize((SIDE * SIDE) as usize + 2, 0);
        self.unsorted.clear();
        for (item, place) in points {
            let square = (self.line(place.y) & (SIDE - 1)) * SIDE + (self.line(place.x) & (SIDE - 1));
            self.starts[square as usize + 2] += 1;
            self.fullest = self.fullest.max(self.starts[square as usize + 2]);
            self.unsorted.push((square as u32, item, place));
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.places.resize(self.unsorted.len(), Vec2::ZERO);
        self.items.resize(self.unsorted.len(), 0);
        for &(square, item, place) in &self.unsorted {
            let next = &mut self.starts[square as usize + 1];
            (self.places[*next as usize], self.items[*next as usize]) = (place, item);
            *next += 1;
        }
    }

    /// Finds the nearest points in no order: as many as are wanted and a few more, or all in the radius.
    /// `hint` is the caller's memory of how far to look.
    pub(super) fn nearest(&self, search: &Search, hint: &mut f32, found: &mut Found) {
        let mut radius = if self.places.len() <= search.wanted { search.radius } else { hint.max(0.5) };
        loop {
            radius = radius.min(search.radius);
            self.gather(search, radius, found);
            if found.count >= search.wanted || radius >= search.radius {
                break;
            }
            radius *= if found.count * 2 > search.wanted { 1.25 } else { 2.0 };
        }
        found.reach = radius * radius;
        if found.count > search.wanted {
            trim(found, search.wanted);
        }
        *hint = found.reach.sqrt() * 1.1;
    }

    fn gather(&self, search: &Search, radius: f32, found: &mut Found) {
        let lines = |centre: f32| {
            let first = self.line(centre - radius);
            (first, (self.line(centre + radius) - first + 1).min(SIDE))
        };
        let ((first_row, rows), (first_column, columns)) = (lines(search.from.y), lines(search.from.x));
        let begin = first_column & (SIDE - 1);
        found.count = 0;
        for row in first_row..first_row + rows {
            let starts = &self.starts[((row & (SIDE - 1)) * SIDE) as usize..];
            let span = |from: i32, to: i32| starts[from as usize] as usize..starts[to as usize] as usize;
            self.test(span(begin, (begin + columns).min(SIDE)), search, radius, found);
            if begin + columns > SIDE {
                self.test(span(0, begin + columns - SIDE), search, radius, found);
            }
        }
    }

    #[inline]
    fn test(&self, mut span: std::ops::Range<usize>, search: &Search, radius: f32, found: &mut Found) {
        span.end = span.end.min(span.start + ROW_POINTS);
        if found.hits.len() < found.count + 256 {
            found.hits.resize(found.count + 512, (0, 0.0));
        }
        let hits = &mut found.hits[found.count..found.count + 256];
        let mut count = 0u8;
        for (place, rank) in self.places[span.clone()].iter().zip(span) {
            let distance = place.distance_squared(search.from);
            // No branch: about half pass, and which is anyone's guess.
            hits[usize::from(count)] = (rank as u32, distance);
            count += u8::from(distance <= radius * radius);
        }
        found.count += usize::from(count);
    }
}

/// Keeps the innermost rings that hold `wanted` points. Counting rings costs a fraction of a selection.
fn trim(found: &mut Found, wanted: usize) {
    let hits = &mut found.hits[..found.count];
    let scale = RINGS as f32 / found.reach * 0.999;
    let mut rings = [0u32; RINGS];
    for hit in hits.iter() {
        rings[(hit.1 * scale) as usize % RINGS] += 1;
    }
    let (mut kept, mut outermost) = (hits.len(), RINGS - 1);
    while kept - rings[outermost] as usize >= wanted.max(1) {
        kept -= rings[outermost] as usize;
        outermost -= 1;
    }
    let edge = (outermost + 1) as f32;
    let mut count = 0;
    for index in 0..hits.len() {
        let hit = hits[index];
        hits[count] = hit;
        count += usize::from(hit.1 * scale < edge);
    }
    found.reach = edge / scale;
    if count > wanted + 4 {
        found.reach = hits[..count].select_nth_unstable_by(wanted, |a, b| a.1.total_cmp(&b.1)).1.1;
        count = wanted;
    }
    found.count = count;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_are_those_that_sorting_finds() {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut grid, mut found, mut hint) = (Grid::default(), Found::default(), 0.0);
        for _ in 0..300 {
            let spread = rng.choice([20.0, 100.0, 900.0]).unwrap();
            let mut point = || (Vec2::new(rng.f32(), rng.f32()) - 0.5) * spread + 250.0;
            let (from, points) = (point(), (0..600).map(|_| point()).collect::<Vec<_>>());
            grid.fill(2.0, (0..).zip(points.iter().copied()));
            let search = Search { from, wanted: rng.usize(1..50), radius: 150.0 };
            grid.nearest(&search, &mut hint, &mut found);

            let distance = |item: &u32| points[*item as usize].distance_squared(from);
            let mut sorted: Vec<u32> = (0..600).filter(|item| distance(item) <= 22500.0).collect();
            sorted.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            let mut items: Vec<u32> = found.ranks().map(|rank| grid.items[rank]).collect();
            items.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            assert!((search.wanted.min(sorted.len())..=search.wanted + 4).contains(&items.len()));
            assert_eq!(items, sorted[..items.len()]);
        }
    }

    #[test]
    fn places_beyond_any_map_hide_no_others() {
        let (mut grid, mut found) = (Grid::default(), Found::default());
        let wild =
            [f32::MAX, f32::MIN, 5e9, -5e9, f32::INFINITY, f32::NEG_INFINITY, f32::NAN].map(Vec2::splat);
        grid.fill(2.0, (0..).zip([Vec2::ZERO].into_iter().chain(wild)));
        for from in wild.into_iter().chain([Vec2::ONE]) {
            grid.nearest(&Search { from, wanted: 4, radius: 90.0 }, &mut 0.0, &mut found);
            assert_eq!(found.ranks().any(|rank| grid.items[rank] == 0), from == Vec2::ONE, "{from}");
        }
    }

    #[test]
    fn a_heap_on_one_spot_is_not_searched_whole() {
        let (mut grid, mut found) = (Grid::default(), Found::default());
        grid.fill(2.0, (0..50_000).map(|item| (item, Vec2::ONE)));
        let search = Search { from: Vec2::ONE, wanted: 32, radius: 90.0 };
        grid.nearest(&search, &mut 0.0, &mut found);
        assert_eq!(found.count, 32);
        assert!(found.hits.len() < 1000);
    }
}
