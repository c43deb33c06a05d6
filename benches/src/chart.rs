//! Charts of a crowd, on logarithmic axes.

use std::fmt::{self, Write};

const SIZE: (f64, f64) = (760.0, 420.0);
/// The plot's left, top, right and bottom edges.
const PLOT: (f64, f64, f64, f64) = (70.0, 50.0, 590.0, 365.0);

/// What a chart shows.
pub struct Axes {
    title: &'static str,
    /// Each axis's ends, its marks, and what follows the axis or each mark.
    x: ((f64, f64), &'static [usize], &'static str),
    y: ((f64, f64), &'static [f64], &'static str),
    /// A dashed line: its height, where its words begin, and those.
    limit: Option<(f64, usize, &'static str)>,
}

/// Milliseconds against avatars.
pub const TICKS: Axes = Axes {
    title: "Median CPU time of a tick in a crowd, on one core",
    x: ((220.0, 11_000.0), &[250, 500, 1000, 2000, 5000, 10_000], "avatars, all in view of all"),
    y: ((0.1, 3000.0), &[0.1, 1.0, 10.0, 100.0, 1000.0], "ms"),
    limit: Some((1000.0 / 30.0, 700, "one tick at 30 Hz")),
};

/// Metres of error against metres of distance.
pub const ERRORS: Axes = Axes {
    title: "How far off others are drawn in the festival, at the 95th percentile",
    x: ((2.5, 60.0), &[3, 5, 10, 20, 40], "metres from the player"),
    y: ((0.03, 10.0), &[0.03, 0.1, 0.3, 1.0, 3.0, 10.0], "m"),
    limit: None,
};

/// One line of the chart.
pub struct Series {
    /// Shown at its end.
    pub label: &'static str,
    /// A CSS colour.
    pub colour: &'static str,
    /// In the units of the axes.
    pub points: Vec<(usize, f64)>,
}

fn scale(value: f64, (low, high): (f64, f64), from: f64, to: f64) -> f64 {
    from + (to - from) * (value.clamp(low, high) / low).ln() / (high / low).ln()
}

/// The chart as an SVG document.
pub fn svg(axes: &Axes, series: &[Series]) -> Result<String, fmt::Error> {
    let ((width, height), (left, top, right, bottom)) = (SIZE, PLOT);
    let x = |value: usize| scale(value as f64, axes.x.0, left, right);
    let y = |value: f64| scale(value, axes.y.0, bottom, top);
    let (title, across, unit) = (axes.title, axes.x.2, axes.y.2);
    let mut out = String::new();
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}""#
    )?;
    writeln!(out, r##" font-family="sans-serif" font-size="13" fill="#444">"##)?;
    writeln!(out, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
    writeln!(out, r#"<text x="{left}" y="28" font-size="16">{title}</text>"#)?;
    for &mark in axes.y.1 {
        writeln!(out, r##"<path d="M{left} {:.1}H{right}" stroke="#ddd"/>"##, y(mark))?;
        writeln!(
            out,
            r#"<text x="{}" y="{:.1}" text-anchor="end">{mark} {unit}</text>"#,
            left - 8.0,
            y(mark) + 4.0
        )?;
    }
    for &mark in axes.x.1 {
        writeln!(out, r##"<path d="M{:.1} {top}V{bottom}" stroke="#eee"/>"##, x(mark))?;
        writeln!(
            out,
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{mark}</text>"#,
            x(mark),
            bottom + 20.0
        )?;
    }
    let middle = (left + right) / 2.0;
    writeln!(out, r#"<text x="{middle}" y="{}" text-anchor="middle">{across}</text>"#, bottom + 42.0)?;
    if let Some((height, from, words)) = axes.limit {
        let tick = y(height);
        writeln!(out, r##"<path d="M{left} {tick:.1}H{right}" stroke="#444" stroke-dasharray="5 4"/>"##)?;
        writeln!(out, r#"<text x="{:.1}" y="{:.1}">{words}</text>"#, x(from), tick - 6.0)?;
    }
    for Series { label, colour, points } in series {
        let points: Vec<_> = points.iter().map(|point| (x(point.0), y(point.1))).collect();
        let path: Vec<_> = points.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        writeln!(out, r#"<g fill="{colour}">"#)?;
        writeln!(
            out,
            r#"<polyline points="{}" fill="none" stroke="{colour}" stroke-width="2.5"/>"#,
            path.join(" ")
        )?;
        for (x, y) in &points {
            writeln!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5"/>"#)?;
        }
        if let Some((x, y)) = points.last() {
            writeln!(
                out,
                r#"<text x="{:.1}" y="{:.1}" font-weight="bold">{label}</text>"#,
                x + 10.0,
                y + 4.0
            )?;
        }
        writeln!(out, "</g>")?;
    }
    Ok(out + "</svg>\n")
}
