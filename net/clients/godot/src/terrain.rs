//! A map's triangles and fixtures, in the form that Godot's meshes take.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, SyncSender, TryRecvError},
    },
    thread,
};

use glam::Vec3;
use godot::prelude::*;
use throng_terrain::{Fixture, FixtureKind, Terrain};

use crate::{
    limits::PIECE_TRIANGLES,
    values::{dictionary, from_vec3, transform},
};

/// Three corners for each triangle, and a normal for each corner.
struct Piece {
    vertices: Vec<Vector3>,
    normals: Vec<Vector3>,
    is_walkable: bool,
}

/// Cuts a terrain into pieces on a thread. `ThrongTerrain` takes a few in each frame.
#[derive(GodotClass)]
#[class(no_init)]
pub(crate) struct ThrongTerrainPieces {
    pieces: Receiver<Piece>,
    is_done: bool,
}

impl ThrongTerrainPieces {
    pub(crate) fn of(terrain: Arc<Terrain>) -> std::io::Result<Gd<Self>> {
        let (sender, pieces) = mpsc::sync_channel(16);
        thread::Builder::new().name("throng-mesh".into()).spawn(move || {
            let (mesh, walkable) = terrain.mesh();
            for is_walkable in [true, false] {
                let chosen = mesh.triangles().iter().zip(&walkable).filter(|it| *it.1 == is_walkable);
                let mut faces = Vec::from_iter(chosen.map(|it| it.0.map(|at| mesh.vertices()[at as usize])));
                cut(&mut faces, is_walkable, &sender)?;
            }
            Some(())
        })?;
        Ok(Gd::from_object(Self { pieces, is_done: false }))
    }
}

/// Halves across the longest side, so that a piece is compact enough to be culled. `None` if nobody waits any more.
fn cut(faces: &mut [[Vec3; 3]], is_walkable: bool, out: &SyncSender<Piece>) -> Option<()> {
    if faces.len() > PIECE_TRIANGLES {
        let [min, max] =
            faces.iter().fold([faces[0][0]; 2], |[min, max], face| [min.min(face[0]), max.max(face[0])]);
        let (axis, half) = ((max - min).max_position(), faces.len() / 2);
        faces.select_nth_unstable_by(half, |a, b| a[0][axis].total_cmp(&b[0][axis]));
        let (low, high) = faces.split_at_mut(half);
        return cut(low, is_walkable, out).and_then(|()| cut(high, is_walkable, out));
    }
    if faces.is_empty() {
        return Some(());
    }
    // Godot's front faces are clockwise.
    let vertices = faces.iter().flat_map(|&[a, b, c]| [a, c, b]).map(from_vec3).collect();
    let normals = faces.iter().flat_map(|&[a, b, c]| [(b - a).cross(c - a).normalize_or(Vec3::Y); 3]);
    out.send(Piece { vertices, normals: normals.map(from_vec3).collect(), is_walkable }).ok()
}

#[godot_api]
impl ThrongTerrainPieces {
    /// `{vertices, normals, walkable}`, or an empty dictionary if no piece is ready.
    #[func]
    fn next(&mut self) -> VarDictionary {
        let piece = self.pieces.try_recv();
        self.is_done = matches!(piece, Err(TryRecvError::Disconnected));
        let Ok(piece) = piece else { return VarDictionary::new() };
        dictionary([
            ("vertices", PackedVector3Array::from(piece.vertices).to_variant()),
            ("normals", PackedVector3Array::from(piece.normals).to_variant()),
            ("walkable", piece.is_walkable.to_variant()),
        ])
    }

    #[func]
    fn is_done(&self) -> bool {
        self.is_done
    }
}

pub(crate) fn describe(fixture: &Fixture) -> VarDictionary {
    let (kind, is_open) = match fixture.kind {
        FixtureKind::Door { is_open } => ("door", is_open),
        FixtureKind::Bridge { is_open } => ("bridge", is_open),
        FixtureKind::Water => ("water", false),
        FixtureKind::Ladder { .. } => ("ladder", false),
        FixtureKind::Deck(_) => ("deck", false),
        _ => ("other", false),
    };
    dictionary([
        ("kind", kind.to_variant()),
        ("resource", fixture.resource.to_variant()),
        ("transform", transform(fixture.at, fixture.facing).to_variant()),
        ("size", from_vec3(fixture.size).to_variant()),
        ("is_open", is_open.to_variant()),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_strip_is_cut_across_into_pieces_that_hold_each_triangle_once() {
        let count = 5 * PIECE_TRIANGLES;
        let face = |z| [Vec3::ZERO, Vec3::Z, Vec3::X].map(|corner| corner + Vec3::Z * z as f32);
        let mut faces = Vec::from_iter((0..count).map(|at| face(at * 7 % count)));
        let (sender, pieces) = mpsc::sync_channel(count);
        cut(&mut faces, true, &sender).unwrap();
        let mut places = Vec::new();
        for piece in pieces.try_iter() {
            assert!(piece.vertices.len() <= 3 * PIECE_TRIANGLES);
            assert_eq!(piece.normals, vec![Vector3::UP; piece.vertices.len()]);
            let mut own = Vec::from_iter(piece.vertices.iter().step_by(3).map(|corner| corner.z as usize));
            own.sort_unstable();
            places.extend(own);
        }
        assert_eq!(places, Vec::from_iter(0..count));
    }
}
