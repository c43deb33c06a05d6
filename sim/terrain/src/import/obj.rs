//! Wavefront OBJ, through tobj.
//!
//! tobj reports no line numbers, and rejects a file for a flaw in its colours, normals or materials,
//! none of which matter here. So it is given only positions and faces, one statement to a line.

use glam::Vec3;

use super::names::{Scenery, Suffix};
use super::triangulate::triangulate;
use super::{Fault, Soup};
use crate::limits::MAX_FACE_CORNERS;
use crate::mesh::check_counts;

/// The geometry of a file, and the line of the file that each of its lines came from.
#[derive(Default)]
struct Geometry {
    text: String,
    lines: Vec<usize>,
    vertices: usize,
    triangles: usize,
    /// Whether the current object, group and material are left out.
    excluded: [bool; 3],
}

pub(super) fn read(text: &str, scenery: &Scenery) -> Result<Soup, Fault> {
    let geometry = Geometry::sift(text, scenery)?;
    if geometry.triangles == 0 && geometry.excluded.contains(&true) {
        return Err("it has no faces, other than any that are excluded".into());
    }
    if geometry.triangles == 0 {
        return Err("it has no faces (`f` lines); it must be a polygon mesh in OBJ, glTF or GLB".into());
    }
    let no_materials = |_: &std::path::Path| Err(tobj::LoadError::OpenFileFailed);
    let loaded =
        tobj::load_obj_buf(&mut geometry.text.as_bytes(), &tobj::LoadOptions::default(), no_materials);
    let models = loaded.map_err(|error| geometry.find_fault().unwrap_or_else(|| error.to_string().into()))?.0;

    let mut soup = Soup::default();
    for tobj::Model { mesh, .. } in models {
        if !mesh.positions.iter().all(|coordinate| coordinate.is_finite()) {
            return Err(geometry.find_fault().unwrap_or_else(|| "a vertex is not finite".into()));
        }
        let first = soup.vertices.len() as u32;
        soup.vertices.extend(mesh.positions.as_chunks().0.iter().copied().map(Vec3::from_array));
        let indices: Vec<u32> = mesh.indices.iter().map(|index| first + index).collect();
        // tobj lists no arities when all faces are triangles.
        let mut arities = mesh.face_arities.iter();
        let mut rest = &indices[..];
        while let Some((face, after)) =
            rest.split_at_checked(arities.next().map_or(3, |&arity| arity as usize))
        {
            triangulate(&soup.vertices, face, &mut soup.triangles);
            rest = after;
        }
    }
    Ok(soup)
}

impl Geometry {
    fn sift(text: &str, scenery: &Scenery) -> Result<Self, Fault> {
        let mut geometry = Self::default();
        let mut words = Vec::new();
        let mut first = 1;
        for (line, number) in text.lines().chain([""]).zip(1..) {
            let line = line.split('#').next().unwrap_or_default().trim_end();
            if words.is_empty() {
                first = number;
            }
            words.extend(line.trim_end_matches('\\').split_whitespace());
            // Elsewhere a backslash is more likely the end of a Windows path than a continuation.
            if !(line.ends_with('\\') && matches!(words.first(), Some(&("v" | "f")))) {
                geometry.keep(&words, first, scenery).map_err(|cause| Fault { line: Some(first), cause })?;
                words.clear();
            }
        }
        Ok(geometry)
    }

    fn keep(&mut self, words: &[&str], line: usize, scenery: &Scenery) -> Result<(), String> {
        let excluded = |name: &str| scenery.includes(name) || Suffix::of(name) == Some(Suffix::Removed);
        match words {
            [statement @ ("o" | "g" | "usemtl"), names @ ..] => {
                let whole = excluded(&names.join(" "));
                match *statement {
                    "o" => self.excluded = [whole, false, self.excluded[2]],
                    // It is one name with spaces, or a list of groups.
                    "g" => self.excluded[1] = names.iter().fold(whole, |any, name| any | excluded(name)),
                    _ => self.excluded[2] = whole,
                }
                return Ok(());
            }
            ["f" | "surf", ..] if self.excluded.contains(&true) => return Ok(()),
            ["surf", ..] => return Err("it has a free-form surface; export it as polygons".into()),
            // What follows the position is a weight or a colour.
            ["v", rest @ ..] => {
                let position =
                    rest.get(..3).ok_or(format!("a vertex needs 3 coordinates, but has {}", rest.len()))?;
                self.text.push('v');
                for word in position {
                    self.text.push(' ');
                    // Exporters that follow the system's locale write decimal commas.
                    self.text
                        .extend(word.trim_end_matches(',').chars().map(|c| if c == ',' { '.' } else { c }));
                }
                self.vertices += 1;
            }
            ["f", corners @ ..] => {
                if !(3..=MAX_FACE_CORNERS).contains(&corners.len()) {
                    return Err(format!(
                        "a face needs 3 to {MAX_FACE_CORNERS} corners, but has {}",
                        corners.len()
                    ));
                }
                self.text.push('f');
                for corner in corners {
                    self.text.push(' ');
                    self.text.push_str(
                        corner.split('/').next().filter(|index| !index.is_empty()).unwrap_or(corner),
                    );
                }
                self.triangles += corners.len() - 2;
            }
            _ => return Ok(()),
        }
        self.text.push('\n');
        self.lines.push(line);
        check_counts(self.vertices, self.triangles)
    }

    /// The first statement with a bad number, for when the file is known to have one.
    fn find_fault(&self) -> Option<Fault> {
        let mut seen = 0;
        let total = self.vertices as i64;
        self.text.lines().zip(&self.lines).find_map(|(statement, &line)| {
            let mut words = statement.split(' ');
            let shown = |word: &str| format!("{:?}", word.chars().take(40).collect::<String>());
            let cause = if words.next() == Some("v") {
                seen += 1;
                let bad = words.find(|word| !word.parse().is_ok_and(f32::is_finite))?;
                format!("the coordinate {} is not a finite number", shown(bad))
            } else {
                words.find_map(|word| match word.parse::<i64>() {
                    Err(_) => Some(format!("the corner {} is not a vertex number", shown(word))),
                    Ok(0) => Some("a face uses vertex 0, but vertices are numbered from 1".into()),
                    Ok(index) if index > total => {
                        Some(format!("a face uses vertex {index}, but the file has {total}"))
                    }
                    Ok(index) if index < -seen => {
                        Some(format!("a face uses vertex {index}, but {seen} come before it"))
                    }
                    Ok(_) => None,
                })?
            };
            Some(Fault { line: Some(line), cause })
        })
    }
}
