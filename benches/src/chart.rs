//! The README's chart: tick cost against crowd size, on logarithmic axes.

use std::fmt::{self, Write};

const SIZE: (f64, f64) = (760.0, 420.0);
/// The plot's left, top, right and bottom edges.
const PLOT: (f64, f64, f64, f64) = (70.0, 50.0, 590.0, 365.0);
const AVATARS: (f64, f64) = (220.0, 11_000.0);
const MILLISECONDS: (f64, f64) = (0.1, 3000.0);

/// One line of the chart.
pub struct Series {
    /// Shown at its end.
    pub label: &'static str,
    /// A CSS colour.
    pub colour: &'static str,
    /// Avatars, and milliseconds a tick.
    pub points: Vec<(usize, f64)>,
}

fn scale(value: f64, (low, high): (f64, f64), from: f64, to: f64) -> f64 {
    from + (to - from) * (value.clamp(low, high) / low).ln() / (high / low).ln()
}

/// The chart as an SVG document.
pub fn svg(series: &[Series]) -> Result<String, fmt::Error> {
    let ((width, height), (left, top, right, bottom)) = (SIZE, PLOT);
    let x = |avatars: usize| scale(avatars as f64, AVATARS, left, right);
    let y = |ms: f64| scale(ms, MILLISECONDS, bottom, top);
    let mut out = String::new();
    writeln!(
        out,
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}""#
    )?;
    writeln!(out, r##" font-family="sans-serif" font-size="13" fill="#444">"##)?;
    writeln!(out, r#"<rect width="{width}" height="{height}" fill="white"/>"#)?;
    writeln!(
        out,
        r#"<text x="{left}" y="28" font-size="16">Median CPU time of a tick in the plaza, on one core</text>"#
    )?;
    for ms in [0.1, 1.0, 10.0, 100.0, 1000.0] {
        writeln!(out, r##"<path d="M{left} {:.1}H{right}" stroke="#ddd"/>"##, y(ms))?;
        writeln!(out, r#"<text x="{}" y="{:.1}" text-anchor="end">{ms} ms</text>"#, left - 8.0, y(ms) + 4.0)?;
    }
    for avatars in [250, 500, 1000, 2000, 5000, 10_000] {
        writeln!(out, r##"<path d="M{:.1} {top}V{bottom}" stroke="#eee"/>"##, x(avatars))?;
        writeln!(
            out,
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{avatars}</text>"#,
            x(avatars),
            bottom + 20.0
        )?;
    }
    let (middle, tick) = ((left + right) / 2.0, y(1000.0 / 30.0));
    writeln!(
        out,
        r#"<text x="{middle}" y="{}" text-anchor="middle">avatars, all in view of all</text>"#,
        bottom + 42.0
    )?;
    writeln!(out, r##"<path d="M{left} {tick:.1}H{right}" stroke="#444" stroke-dasharray="5 4"/>"##)?;
    writeln!(out, r#"<text x="{:.1}" y="{:.1}">one tick at 30 Hz</text>"#, x(700), tick - 6.0)?;
    for Series { label, colour, points } in series {
        let points: Vec<_> = points.iter().map(|&(avatars, ms)| (x(avatars), y(ms))).collect();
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
