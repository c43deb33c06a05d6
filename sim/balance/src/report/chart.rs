//! Charts, as SVG that the page's style sheet colours.

use super::{Curve, Histogram, html::escape};
use crate::options::tidy;

const WIDE: [f64; 2] = [540.0, 250.0];
const SMALL: [f64; 2] = [340.0, 180.0];
/// Left, top, right and bottom.
const MARGINS: [f64; 4] = [46.0, 10.0, 14.0, 40.0];

#[derive(Clone, Copy)]
struct Axis<'a> {
    low: f64,
    high: f64,
    suffix: &'a str,
}

impl<'a> Axis<'a> {
    fn over(values: impl IntoIterator<Item = f64>, suffix: &'a str) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        match finite.fold((f64::MAX, f64::MIN), |(low, high), it| (low.min(it), high.max(it))) {
            (low, high) if high - low > 1e-9 * high.abs().max(1.0) => Self { low, high, suffix },
            (low, high) if low <= high => Self { low, high: low + low.abs().max(1.0), suffix },
            _ => Self { low: 0.0, high: 1.0, suffix },
        }
    }

    /// 1, 2 or 5 times a power of ten, which gives at most five or six lines.
    fn step(&self) -> f64 {
        let (rough, mut power) = ((self.high - self.low) / 5.0, 1e-10);
        while power * 10.0 <= rough {
            power *= 10.0;
        }
        [1.0, 2.0, 5.0]
            .map(|it| it * power)
            .into_iter()
            .find(|&step| step >= rough * 0.999)
            .unwrap_or(10.0 * power)
    }

    fn widened(self) -> Self {
        let step = self.step();
        Self {
            low: (self.low / step + 1e-6).floor() * step,
            high: (self.high / step - 1e-6).ceil() * step,
            ..self
        }
    }

    fn marks(&self) -> impl Iterator<Item = f64> + use<> {
        let (step, high) = (self.step(), self.high);
        let first = (self.low / step - 1e-6).ceil();
        (0..12)
            .map(move |index| tidy((first + f64::from(index)) * step) + 0.0)
            .filter(move |&it| it <= high + step / 1e3)
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }
}

struct Plot<'a> {
    size: [f64; 2],
    across: Axis<'a>,
    up: Axis<'a>,
    svg: String,
}

impl<'a> Plot<'a> {
    fn new(size: [f64; 2], across: Axis<'a>, up: Axis<'a>, label: &str) -> Self {
        let ([width, height], label) = (size, escape(label));
        let svg =
            format!("<svg viewBox='0 0 {width} {height}' role='img' aria-label='A chart over {label}'>");
        let mut plot = Self { size, across, up: up.widened(), svg };
        let (left, right, bottom) = (MARGINS[0], width - MARGINS[2], height - MARGINS[3]);
        for mark in plot.up.marks() {
            let (y, x, unit) = (plot.y(mark), left - 6.0, up.suffix);
            plot.add(format!("<path class='grid' d='M{left} {y:.1}H{right}'/>"));
            plot.add(format!("<text class='up' x='{x}' y='{y:.1}'>{mark}{unit}</text>"));
        }
        for mark in across.marks() {
            let (x, y) = (plot.x(mark), bottom + 17.0);
            plot.add(format!(
                "<path class='axis' d='M{x:.1} {bottom}v4'/><text x='{x:.1}' y='{y}'>{mark}</text>"
            ));
        }
        plot.add(format!("<path class='axis' d='M{left} {bottom}H{right}'/>"));
        plot.add(format!("<text x='{}' y='{}'>{label}</text>", (left + right) / 2.0, height - 5.0));
        plot
    }

    fn add(&mut self, markup: String) {
        self.svg.push_str(&markup);
    }

    fn x(&self, value: f64) -> f64 {
        MARGINS[0] + self.across.share(value) * (self.size[0] - MARGINS[0] - MARGINS[2])
    }

    fn y(&self, value: f64) -> f64 {
        self.size[1] - MARGINS[3] - self.up.share(value) * (self.size[1] - MARGINS[1] - MARGINS[3])
    }

    fn points(&self, points: impl Iterator<Item = (f64, f64)>) -> String {
        points
            .filter(|it| it.1.is_finite())
            .map(|(x, y)| format!("{:.1},{:.1} ", self.x(x), self.y(y)))
            .collect()
    }

    fn finish(self) -> String {
        format!("{}</svg>", self.svg)
    }
}

pub(super) fn histogram(histogram: &Histogram, colour: usize) -> String {
    let Histogram { metric, low, high, counts } = histogram;
    let (total, width) = (f64::from(counts.iter().sum::<u32>()), (high - low) / counts.len() as f64);
    let shares = || counts.iter().map(|&count| 100.0 * f64::from(count) / total);
    let mut plot =
        Plot::new(SMALL, Axis::over([*low, *high], ""), Axis::over(shares().chain([0.0]), "%"), metric);
    for (index, share) in (0..).zip(shares()) {
        let (from, to) = (low + width * f64::from(index), low + width * f64::from(index + 1));
        let (x, y) = (plot.x(from), plot.y(share));
        let (wide, tall) = ((plot.x(to) - x - 1.0).max(0.5), plot.y(0.0) - y);
        plot.add(format!(
            "<rect class='c{colour}' x='{x:.1}' y='{y:.1}' width='{wide:.1}' height='{tall:.1}'>\
             <title>{from:.2} to {to:.2}: {share:.1}% of the iterations</title></rect>"
        ));
    }
    plot.finish()
}

/// A line of a timeline.
pub(super) struct Series<'a> {
    pub(super) name: &'a str,
    pub(super) colour: usize,
    /// Seconds, and the value then.
    pub(super) points: Vec<(f64, f64)>,
}

pub(super) fn timeline(all: &[Series<'_>], suffix: &str) -> String {
    let points = || all.iter().flat_map(|series| series.points.iter().copied()).chain([(0.0, 0.0)]);
    let (across, up) = (Axis::over(points().map(|it| it.0), ""), Axis::over(points().map(|it| it.1), suffix));
    let (mut plot, mut legend) = (Plot::new(WIDE, across, up, "seconds"), String::new());
    for Series { name, colour, points } in all {
        let (points, name) = (plot.points(points.iter().copied()), escape(name));
        plot.add(format!("<polyline class='c{colour}' points='{points}'><title>{name}</title></polyline>"));
        legend.push_str(&format!("<li><i class='c{colour}'></i>{name}</li>"));
    }
    format!("{}<ul class='legend'>{legend}</ul>", plot.finish())
}

/// The means, in a band of their intervals.
pub(super) fn curve(curve: &Curve, is_rate: bool, goal: Option<f64>, colour: usize) -> String {
    let (scale, suffix) = if is_rate { (100.0, "%") } else { (1.0, "") };
    let points = || {
        curve
            .points
            .iter()
            .map(|it| (it.value, [it.result.low, it.result.mean, it.result.high].map(|y| y * scale)))
    };
    let (goal, across) = (goal.map(|goal| goal * scale), Axis::over(points().map(|it| it.0), ""));
    let mut plot =
        Plot::new(WIDE, across, Axis::over(points().flat_map(|it| it.1).chain(goal), suffix), &curve.field);
    let band = plot.points(points().map(|(x, y)| (x, y[0])).chain(points().rev().map(|(x, y)| (x, y[2]))));
    let line = plot.points(points().map(|(x, y)| (x, y[1])));
    plot.add(format!(
        "<polygon class='c{colour}' points='{band}'/><polyline class='c{colour}' points='{line}'/>"
    ));
    if let Some(y) = goal.map(|goal| plot.y(goal)) {
        plot.add(format!("<path class='goal' d='M{} {y:.1}H{}'/>", MARGINS[0], WIDE[0] - MARGINS[2]));
    }
    for (value, [_, mean, _]) in points().filter(|it| it.1[1].is_finite()) {
        let (x, y) = (plot.x(value), plot.y(mean));
        plot.add(format!("<circle class='c{colour}' cx='{x:.1}' cy='{y:.1}' r='3'><title>{value}: {mean:.2}{suffix}</title></circle>"));
    }
    plot.finish()
}
