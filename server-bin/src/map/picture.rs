//! A map from above, as SVG: its navmesh, and what is placed on it.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_sim::{Game, limits::SNAP};
use throng_terrain::{Spot, Terrain};

/// Pixels of the map's longer side, and round it.
const SIDE: f32 = 1000.0;
const MARGIN: f32 = 56.0;
const LEGEND_WIDTH: f32 = 190.0;
/// Shades of the ground from its lowest to its highest.
const SHADES: f32 = 24.0;
const CUT_OFF: &str = "#d5d5d5";
const ASTRAY: &str = "#e00000";
const COLOURS: [&str; 6] = ["#b4501e", "#1f5fbf", "#7a2fb0", "#007a78", "#8a6d00", "#b0207a"];

/// Something placed on a map: at one point, or along several.
pub(super) struct Marker {
    /// `KIND.NAME`
    pub(super) resource: String,
    /// What it spawns, or where it leads.
    note: String,
    points: Vec<Vec3>,
    radius: f32,
}

pub(super) struct Picture<'a> {
    title: &'a str,
    terrain: &'a Terrain,
    entry: Spot,
    markers: Vec<Marker>,
    /// Nothing higher is drawn.
    ceiling: f32,
    corner: Vec2,
    size: Vec2,
    /// Pixels in a metre.
    zoom: f32,
}

fn number(value: &toml::Value) -> Option<f32> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64)).map(|number| number as f32)
}

fn point(value: &toml::Value) -> Option<Vec3> {
    let [x, y, z] = value.as_array()?.as_slice() else { return None };
    Some(Vec3::new(number(x)?, number(y)?, number(z)?))
}

impl Marker {
    /// A map's entry, and then its resources.
    pub(super) fn all(game: &Game, map: &str, terrain: &Terrain, resources: Vec<String>) -> Vec<Self> {
        let fields = game.show(&format!("map.{map}")).unwrap_or_default();
        let entry = fields.get("entry").and_then(point).unwrap_or(terrain.heartland().position);
        let placed = resources.into_iter().map(|resource| {
            let fields = game.show(&resource).unwrap_or_default();
            let text = |name: &str| fields.get(name)?.as_str();
            let subject = text("mob").or(text("object")).map(str::to_owned);
            let count = fields.get("count").and_then(number).filter(|&count| count != 1.0);
            let subject = subject.map(|it| count.map_or(it.clone(), |count| format!("{count} × {it}")));
            let points = match fields.get("points").and_then(toml::Value::as_array) {
                Some(points) => points.iter().filter_map(point).collect(),
                None => vec![fields.get("at").and_then(point).unwrap_or(entry)],
            };
            let note = subject.or(text("to").map(|to| format!("to {to}"))).unwrap_or_default();
            Self { resource, note, points, radius: fields.get("radius").and_then(number).unwrap_or(0.0) }
        });
        let radius = fields.get("entry_radius").and_then(number).unwrap_or(0.0);
        let first = Self { resource: "entry".into(), note: String::new(), points: vec![entry], radius };
        std::iter::once(first)
            .chain(placed)
            .filter(|marker| marker.points.iter().all(|it| it.is_finite()))
            .collect()
    }

    fn kind(&self) -> &str {
        self.resource.split('.').next().unwrap_or_default()
    }

    pub(super) fn is_astray(&self, terrain: &Terrain) -> bool {
        self.points.iter().any(|&point| terrain.locate(point, SNAP).is_none())
    }
}

impl<'a> Picture<'a> {
    /// The first marker is the entry.
    pub(super) fn new(title: &'a str, terrain: &'a Terrain, markers: Vec<Marker>, ceiling: f32) -> Self {
        let entry = markers.first().and_then(|entry| terrain.locate(entry.points[0], SNAP));
        let [low, high] = terrain.bounds().map(Vec3Swizzles::xz);
        // A stray marker widens the view, but does not shrink the map to a dot.
        let near = (high - low).max_element();
        let points =
            markers.iter().flat_map(|marker| &marker.points).map(|it| it.xz().clamp(low - near, high + near));
        let (low, high) = points.fold((low, high), |(low, high), point| (low.min(point), high.max(point)));
        let zoom = SIDE / (high - low).max_element().max(1.0);
        let entry = entry.unwrap_or(terrain.heartland());
        Self { title, terrain, entry, markers, ceiling, corner: low, size: (high - low) * zoom, zoom }
    }

    fn pixel(&self, point: Vec3) -> Pixel {
        Pixel(((point.xz() - self.corner) * self.zoom).clamp(Vec2::ZERO, self.size) + MARGIN)
    }

    /// Lower storeys first. Neighbours of one shade share a path, which leaves no seams between them.
    fn ground(&self, out: &mut impl Write) -> Result<[f32; 2], fmt::Error> {
        let level = |corners: &[(Spot, bool)]| {
            corners.iter().map(|it| it.0.position.y).sum::<f32>() / corners.len() as f32
        };
        let polygons = self.terrain.polygons().map(|corners| (level(&corners), corners));
        let mut polygons: Vec<_> = polygons.filter(|polygon| polygon.0 <= self.ceiling).collect();
        polygons.sort_by(|a, b| a.0.total_cmp(&b.0));
        let [low, high] = [polygons.first(), polygons.last()].map(|end| end.map_or(0.0, |it| it.0));
        let shade = |level: f32| ((level - low) / (high - low).max(2.0) * SHADES).round();
        for layer in polygons.chunk_by(|a, b| shade(a.0) == shade(b.0)) {
            let (mut fills, mut walls) = ([String::new(), String::new()], String::new());
            for (_, corners) in layer {
                let fill = &mut fills[usize::from(self.terrain.connected(self.entry, corners[0].0))];
                for (index, &(corner, is_wall)) in corners.iter().enumerate() {
                    let [here, next] =
                        [corner, corners[(index + 1) % corners.len()].0].map(|it| self.pixel(it.position));
                    write!(fill, "{}{here}", if index == 0 { 'M' } else { 'L' })?;
                    if is_wall {
                        write!(walls, "M{here}L{next}")?;
                    }
                }
                fill.push('Z');
            }
            let colours = [CUT_OFF.to_owned(), green(shade(layer[0].0) / SHADES)];
            for (path, colour) in fills.iter().zip(colours).filter(|fill| !fill.0.is_empty()) {
                writeln!(out, r#"<path class="ground" fill="{colour}" d="{path}"/>"#)?;
            }
            writeln!(out, r#"<path class="wall" d="{walls}"/>"#)?;
        }
        Ok([low, high])
    }

    /// Lines at round coordinates, so that a designer can read a point off the picture.
    fn grid(&self, out: &mut impl Write) -> fmt::Result {
        let steps = (0..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i32.pow(power)));
        let step = steps.into_iter().find(|&step| step as f32 * self.zoom >= 60.0).unwrap_or(i32::MAX);
        let far = self.size + MARGIN;
        for (axis, name) in ["x", "z"].into_iter().enumerate() {
            let first = (self.corner[axis] / step as f32).ceil() as i32;
            for metres in (first..).map(|count| count * step) {
                let at = (metres as f32 - self.corner[axis]) * self.zoom + MARGIN;
                if at > far[axis] + 0.5 {
                    break;
                }
                let (line, x, y, anchor) = match axis {
                    0 => (format!("M{at:.1} {MARGIN}V{:.1}", far.y), at, MARGIN - 7.0, "middle"),
                    _ => (format!("M{MARGIN} {at:.1}H{:.1}", far.x), MARGIN - 5.0, at + 4.0, "end"),
                };
                write!(out, r#"<path class="grid" d="{line}"/>"#)?;
                writeln!(
                    out,
                    r#"<text class="axis" x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{name} {metres}</text>"#
                )?;
            }
        }
        Ok(())
    }

    fn marker(&self, out: &mut impl Write, marker: &Marker, colour: &str) -> fmt::Result {
        let Pixel(Vec2 { x, y }) = self.pixel(marker.points[0]);
        writeln!(
            out,
            r#"<g class="marker" fill="{colour}" stroke="{colour}"><title>{}</title>"#,
            Escaped(&marker.resource)
        )?;
        if marker.radius > 0.0 {
            let radius = marker.radius * self.zoom;
            writeln!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.1}" fill-opacity="0.12"/>"#)?;
        }
        if marker.points.len() > 1 {
            let corners: Vec<_> = marker.points.iter().map(|&point| self.pixel(point).to_string()).collect();
            writeln!(out, r#"<polygon class="route" points="{}"/>"#, corners.join(" "))?;
        }
        for &point in &marker.points {
            let at = self.pixel(point);
            match self.terrain.locate(point, SNAP) {
                Some(_) => {
                    writeln!(out, r#"<circle cx="{:.1}" cy="{:.1}" r="4" stroke="white"/>"#, at.0.x, at.0.y)?
                }
                None => writeln!(out, r#"<path class="astray" d="M{at}m-7-7l14 14m0-14l-14 14"/>"#)?,
            }
        }
        writeln!(out, "</g>")
    }

    /// Each label takes the nearest free line.
    fn labels(&self, out: &mut impl Write, markers: &[(&Marker, &str)]) -> fmt::Result {
        const CELL: Vec2 = Vec2::new(14.0, 14.0);
        let cell = |at: Vec2| ((at.x / CELL.x) as i32, (at.y / CELL.y) as i32);
        let mut taken: BTreeSet<_> = markers.iter().map(|it| cell(self.pixel(it.0.points[0]).0)).collect();
        for (marker, colour) in markers {
            let text =
                [marker.resource.as_str(), &marker.note].join(if marker.note.is_empty() { "" } else { ": " });
            let (at, width) = (self.pixel(marker.points[0]).0, 6.6 * text.chars().count() as f32);
            let fits = at.x + width < self.size.x + MARGIN || at.x < width;
            let left = if fits { at.x + CELL.x } else { at.x - CELL.x - width };
            let (first, row) = cell(Vec2::new(left, at.y));
            let cells = |row| (first..=first + (width / CELL.x) as i32).map(move |column| (column, row));
            let mut rows = [0, -1, 1, -2, 2, -3, 3].into_iter().map(|shift| row + shift);
            // Where there is no room, the marker still tells its name to a pointer.
            let Some(row) = rows.find(|&row| cells(row).all(|cell| !taken.contains(&cell))) else { continue };
            taken.extend(cells(row));
            let (x, anchor) = if fits { (left - 5.0, "start") } else { (at.x - 9.0, "end") };
            let y = (row as f32 + 0.8) * CELL.y;
            writeln!(
                out,
                r#"<text class="label" x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" fill="{colour}">{}</text>"#,
                Escaped(&text)
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Picture<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds: Vec<_> =
            self.markers.iter().map(Marker::kind).collect::<BTreeSet<_>>().into_iter().collect();
        let colour = |kind: &str| COLOURS[kinds.binary_search(&kind).unwrap_or(0) % COLOURS.len()];
        let legend_height = 22.0 * (kinds.len() + 4) as f32;
        let (width, height) =
            (self.size.x + MARGIN + LEGEND_WIDTH, self.size.y.max(legend_height) + 1.5 * MARGIN);
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0} {height:.0}" font-family="sans-serif" font-size="12">
<style>
.ground {{ stroke: #0000001c; stroke-width: 0.5 }}
.wall {{ fill: none; stroke: #24301f; stroke-width: 1.2; stroke-linecap: round }}
.grid {{ stroke: #00000022 }}
.axis {{ fill: #555 }}
.route {{ fill: none; stroke-width: 2; stroke-dasharray: 6 4 }}
.astray {{ stroke: {ASTRAY}; stroke-width: 3 }}
.label {{ stroke: white; stroke-width: 3; stroke-linejoin: round; paint-order: stroke }}
</style>
<rect width="100%" height="100%" fill="white"/>
<text x="{MARGIN}" y="24" font-size="17">{}</text>"#,
            Escaped(self.title)
        )?;
        let [low, high] = self.ground(out)?;
        self.grid(out)?;
        let shown = self.markers.iter().filter(|it| it.points.iter().any(|point| point.y <= self.ceiling));
        let shown: Vec<_> = shown.map(|marker| (marker, colour(marker.kind()))).collect();
        shown.iter().try_for_each(|(marker, colour)| self.marker(out, marker, colour))?;
        self.labels(out, &shown)?;

        let height_of = |y: f32| format!("ground at y {}", (y * 10.0).round() / 10.0 + 0.0);
        let top = green(((high - low) / 2.0).min(1.0));
        let mut legend = vec![(green(0.0), height_of(low)), (top, height_of(high))];
        legend.truncate(if high - low < 0.1 { 1 } else { 2 });
        legend.extend([
            (CUT_OFF.into(), "no way from the entry".into()),
            (ASTRAY.into(), "off the navmesh".into()),
        ]);
        legend.extend(kinds.iter().map(|&kind| (colour(kind).to_owned(), kind.to_owned())));
        for (row, (colour, text)) in legend.iter().enumerate() {
            let (x, y) = (self.size.x + MARGIN + 16.0, MARGIN + 22.0 * row as f32);
            write!(out, r#"<rect x="{x:.0}" y="{y:.0}" width="14" height="14" fill="{colour}"/>"#)?;
            writeln!(out, r#"<text x="{:.0}" y="{:.0}">{}</text>"#, x + 20.0, y + 11.0, Escaped(text))?;
        }
        writeln!(out, "</svg>")
    }
}

/// From pale at 0 to dark at 1.
fn green(share: f32) -> String {
    let colour = Vec3::new(214.0, 236.0, 200.0).lerp(Vec3::new(96.0, 160.0, 104.0), share);
    format!("#{:02x}{:02x}{:02x}", colour.x as u8, colour.y as u8, colour.z as u8)
}

struct Pixel(Vec2);

impl fmt::Display for Pixel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.1},{:.1}", self.0.x, self.0.y)
    }
}

struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '<' | '>' | '&' | '"' => write!(out, "&#{};", u32::from(letter)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.write_char(char::REPLACEMENT_CHARACTER),
            _ => out.write_char(letter),
        })
    }
}
