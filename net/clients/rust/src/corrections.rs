//! A histogram of the corrections of a prediction.

use std::collections::BTreeMap;

/// How many state packets corrected the avatar by how many centimetres, rounded up.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct Corrections {
    none: u64,
    some: BTreeMap<u16, u64>,
}

#[doc(hidden)]
impl Corrections {
    pub(crate) fn count(&mut self, metres: f32) {
        match (metres * 100.0).ceil() as u16 {
            0 => self.none += 1,
            centimetres => *self.some.entry(centimetres).or_default() += 1,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.none += other.none;
        other.some.iter().for_each(|(&size, count)| *self.some.entry(size).or_default() += count);
    }

    /// The centimetres that 99 in a hundred do not pass.
    pub fn p99(&self) -> u16 {
        let mut spare = (self.none + self.some.values().sum::<u64>()) / 100;
        let mut largest = self.some.iter().rev();
        largest
            .find(|(_, count)| spare.checked_sub(**count).map(|left| spare = left).is_none())
            .map_or(0, |it| *it.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Corrections;

    #[test]
    fn the_99th_percentile_ignores_one_correction_in_a_hundred_and_no_more() {
        let mut corrections = Corrections::default();
        (0..198).for_each(|_| corrections.count(0.0));
        [5.0, 0.3].into_iter().for_each(|metres| corrections.count(metres));
        assert_eq!(corrections.p99(), 0);
        corrections.count(0.121);
        assert_eq!(corrections.p99(), 13);
    }
}
