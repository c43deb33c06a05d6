//! Means, and their 95% intervals.

use serde::Serialize;

const Z: f64 = 1.959_963_984_540_054;

/// A mean with its 95% interval. What cannot be told is NaN, which JSON writes as null.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    pub(crate) mean: f64,
    /// Half of the interval's width.
    pub(crate) ci95: f64,
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// The iterations in which it applied.
    pub(crate) n: u64,
}

impl Estimate {
    fn around(mean: f64, ci95: f64, n: u64) -> Self {
        Self { mean, ci95, low: mean - ci95, high: mean + ci95, n }
    }

    /// A figure that was counted, and not sampled.
    pub(crate) fn exactly(mean: f64, n: u64) -> Self {
        Self::around(mean, f64::NAN, n)
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        let [low, high] =
            if factor < 0.0 { [self.high, self.low] } else { [self.low, self.high] }.map(|end| end * factor);
        Self { mean: self.mean * factor, ci95: self.ci95 * factor.abs(), low, high, n: self.n }
    }

    /// The time between events, of their rate. An interval that holds a rate of none has no upper end.
    pub(crate) fn inverse(self) -> Self {
        let [mean, low, high] =
            [self.mean, self.high, self.low].map(|it| if it > 0.0 { 1.0 / it } else { f64::NAN });
        Self { mean, ci95: (high - low) / 2.0, low, high, n: self.n }
    }

    /// Without the part of its interval that cannot be, such as a share above all.
    pub(crate) fn within(self, least: f64, most: f64) -> Self {
        if self.low < least || self.high > most {
            let [low, high] = [self.low, self.high].map(|end| end.clamp(least, most));
            return Self { ci95: (high - low) / 2.0, low, high, ..self };
        }
        self
    }

    /// Whether the interval lies wholly on one side of the value.
    pub(crate) fn excludes(&self, value: f64) -> bool {
        value < self.low || value > self.high
    }

    /// Whether it says anything but "none".
    pub(crate) fn is_telling(&self) -> bool {
        self.n > 0 && self.mean != 0.0
    }
}

/// A running mean and variance, by Welford's method.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Moments {
    n: u64,
    mean: f64,
    squares: f64,
}

impl FromIterator<f64> for Moments {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }
}

impl Moments {
    /// NaN is a figure that did not apply, and is left out.
    pub(crate) fn add(&mut self, value: f64) {
        if !value.is_nan() {
            self.n += 1;
            let before = value - self.mean;
            self.mean += before / self.n as f64;
            self.squares += before * (value - self.mean);
        }
    }

    /// With zeroes added until it has `n` values: for a spell that some iterations never saw.
    pub(crate) fn padded(self, n: u64) -> Self {
        let (had, share) = (self.n as f64, self.n as f64 / n as f64);
        Self {
            n,
            mean: self.mean * share,
            squares: self.squares + self.mean * self.mean * had * (1.0 - share),
        }
    }

    /// By Student's t.
    pub(crate) fn mean(&self) -> Estimate {
        let n = self.n as f64;
        match self.n {
            0 => Estimate::around(f64::NAN, f64::NAN, 0),
            1 => Estimate::around(self.mean, f64::NAN, 1),
            _ => Estimate::around(
                self.mean,
                student(self.n - 1) * (self.squares / (n - 1.0) / n).sqrt(),
                self.n,
            ),
        }
    }

    /// By Wilson's score, which unlike t claims no certainty after a hundred wins in a row.
    pub(crate) fn rate(&self) -> Estimate {
        if self.n == 0 {
            return self.mean();
        }
        let (n, mean) = (self.n as f64, self.mean.clamp(0.0, 1.0));
        let centre = (mean + Z * Z / (2.0 * n)) / (1.0 + Z * Z / n);
        let ci95 = Z * (mean * (1.0 - mean) / n + Z * Z / (4.0 * n * n)).sqrt() / (1.0 + Z * Z / n);
        let (low, high) = ((centre - ci95).clamp(0.0, mean), (centre + ci95).clamp(mean, 1.0));
        Estimate { mean, ci95, low, high, n: self.n }
    }

    /// Of paired differences between rates. That no pair has differed yet does not show that none can.
    pub(crate) fn rate_difference(&self) -> Estimate {
        let by_t = self.mean();
        Estimate::around(by_t.mean, by_t.ci95.max(Z * Z / (self.n as f64 + Z * Z)), self.n).within(-1.0, 1.0)
    }
}

/// The 97.5% quantile of Student's t.
fn student(freedom: u64) -> f64 {
    const FEW: [f64; 6] = [12.7062, 4.3027, 3.1824, 2.7764, 2.5706, 2.4469];
    FEW.get(freedom as usize - 1).copied().unwrap_or_else(|| {
        // The Cornish-Fisher expansion, which is within 0.001 from here on.
        let (f, z2) = (freedom as f64, Z * Z);
        let terms = [
            (z2 + 1.0) / 4.0,
            ((5.0 * z2 + 16.0) * z2 + 3.0) / 96.0,
            (((3.0 * z2 + 19.0) * z2 + 17.0) * z2 - 15.0) / 384.0,
        ];
        Z * (1.0 + terms.iter().rev().fold(0.0, |sum, term| (sum + term) / f))
    })
}

/// A number that depends only on the three, for seeds and for players' own dice.
pub(crate) fn keyed(seed: u64, stream: u64, index: u64) -> u64 {
    let key = u128::from(stream) << 64 | u128::from(index);
    xxhash_rust::xxh3::xxh3_64_with_seed(&key.to_le_bytes(), seed)
}

/// Those bits as a number in 0..1.
pub(crate) fn unit(bits: u64) -> f32 {
    (bits >> 40) as f32 / (1 << 24) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(values: impl IntoIterator<Item = f64>) -> Moments {
        values.into_iter().collect()
    }

    #[test]
    fn quantiles_match_the_tables() {
        for (freedom, t) in
            [(1, 12.706), (7, 2.365), (10, 2.228), (30, 2.042), (100, 1.984), (1 << 30, 1.960)]
        {
            assert!((student(freedom) - t).abs() < 0.0015, "{freedom}: {}", student(freedom));
        }
    }

    #[test]
    fn a_rate_is_never_certain() {
        let (all, most) = (of([1.0; 100]).rate(), of([1.0; 8].into_iter().chain([0.0; 2])).rate());
        assert!((all.low - 0.9630).abs() < 1e-4 && all.high == 1.0, "{all:?}");
        assert!((most.low - 0.4902).abs() < 1e-4 && (most.high - 0.9433).abs() < 1e-4, "{most:?}");
        assert!(of([0.0; 100]).rate_difference().ci95 > 0.03);
    }

    #[test]
    fn padding_is_the_same_as_adding_zeroes() {
        let (padded, added) =
            (of([3.0, f64::NAN, 8.0]).padded(5).mean(), of([0.0, 3.0, 0.0, 8.0, 0.0]).mean());
        assert!((padded.mean - added.mean).abs() < 1e-12 && (padded.ci95 - added.ci95).abs() < 1e-12);
    }
}
