//! glTF scenes built from nodes, for tests of what a node adds to a level.

use base64::Engine;
use glam::Vec3;
use serde_json::{Value, json};
use throng_terrain::{ImportOptions, Mesh, Sight};

use crate::support::Level;

/// Mesh 0 is a cube of 2 m round the origin, and mesh 1 an arch: two such cubes, 8 m apart along x.
pub(crate) struct Scene {
    pub(crate) document: Value,
    pub(crate) options: ImportOptions,
    buffer: Vec<u8>,
}

impl Scene {
    pub(crate) fn new(nodes: Value) -> Self {
        let document = json!({
            "asset": {"version": "2.0"}, "nodes": nodes, "meshes": [], "accessors": [], "bufferViews": [],
        });
        let mut scene = Self { document, options: ImportOptions::default(), buffer: Vec::new() };
        for centres in [&[0.0_f32][..], &[-4.0, 4.0]] {
            let mut level = Level::default();
            centres.iter().for_each(|x| _ = level.block([x - 1.0, x + 1.0], [-1.0, 1.0], [-1.0, 1.0]));
            let corners = level.triangles.as_flattened().iter();
            let corners: Vec<_> = corners.map(|&index| level.vertices[index as usize].to_array()).collect();
            let positions = scene.floats(&corners);
            scene.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        }
        scene
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.document[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    /// Adds an accessor.
    pub(crate) fn floats<const N: usize>(&mut self, rows: &[[f32; N]]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": size_of_val(rows)});
        self.buffer.extend(rows.as_flattened().iter().flat_map(|part| part.to_le_bytes()));
        let view = self.push("bufferViews", view);
        let shape = if N == 16 { "MAT4".into() } else { format!("VEC{N}") };
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": 5126, "count": rows.len(), "type": shape}),
        )
    }

    pub(crate) fn import(&self) -> Result<Mesh, String> {
        let mut document = self.document.clone();
        let uri = format!("data:;base64,{}", base64::engine::general_purpose::STANDARD.encode(&self.buffer));
        if document["buffers"].is_null() {
            document["buffers"] = json!([{"byteLength": self.buffer.len(), "uri": uri}]);
        }
        Mesh::import("level.gltf", document.to_string().as_bytes(), &|_| unreachable!(), &self.options)
            .map_err(|error| error.to_string())
    }

    /// Those of x = 0, 10, ... 90 at which something stops a ray along z.
    #[track_caller]
    pub(crate) fn obstacles(&self) -> Vec<u8> {
        let sight = Sight::new(&self.import().unwrap());
        let blocks = |x: f32| !sight.visible(Vec3::new(x, 0.1, -50.0), Vec3::new(x, 0.1, 50.0));
        (0_u8..100).step_by(10).filter(|&x| blocks(x.into())).collect()
    }

    #[track_caller]
    pub(crate) fn assert_bounds(&self, min: [f32; 3], max: [f32; 3]) {
        let found = self.import().unwrap().bounds();
        assert!(
            found[0].abs_diff_eq(min.into(), 1e-4) && found[1].abs_diff_eq(max.into(), 1e-4),
            "{found:?}"
        );
    }
}
