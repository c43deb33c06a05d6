//! From a scene's parts to triangles in world space.

use glam::{Mat4, Quat, Vec3};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Node, Root};

use super::accessor::{Buffers, get};
use super::extensions::{self, INSTANCING};
use super::nodes::{self, Part, Scene, Source};
use super::{pose, shapes};
use crate::import::Soup;
use crate::mesh::check_counts;

pub(super) struct Geometry<'a> {
    pub(super) root: &'a Root,
    pub(super) buffers: Buffers<'a>,
    pub(super) scene: &'a Scene,
    /// Whether each mesh is scenery.
    pub(super) scenery_meshes: Vec<bool>,
    /// Whether each material is scenery.
    pub(super) scenery_materials: Vec<bool>,
}

/// Vertices and triangles so far. They are counted before they are read, and idle work counts too,
/// so that instances cannot multiply it.
#[derive(Default)]
pub(super) struct Budget {
    vertices: usize,
    triangles: usize,
}

impl Budget {
    pub(super) fn spend(&mut self, vertices: usize, triangles: usize) -> Result<(), String> {
        self.vertices = self.vertices.saturating_add(vertices);
        self.triangles = self.triangles.saturating_add(triangles);
        check_counts(self.vertices, self.triangles)
    }
}

impl Geometry<'_> {
    pub(super) fn triangles(&self) -> Result<Soup, String> {
        let (mut soup, mut budget) = (Soup::default(), Budget::default());
        for part in &self.scene.parts {
            self.add(part, &mut soup, &mut budget).map_err(|cause| match part.node {
                Some(node) => nodes::blame(self.root, node, &cause),
                None => cause,
            })?;
        }
        Ok(soup)
    }

    fn add(&self, part: &Part, soup: &mut Soup, budget: &mut Budget) -> Result<(), String> {
        let finish = |local: Soup| {
            if part.convex && !local.triangles.is_empty() { shapes::convex_hull(&local) } else { Ok(local) }
        };
        let local = match part.source {
            Source::Node(node) => {
                let node = &self.root.nodes[node];
                return self.place(node, &finish(self.posed(node, budget)?)?, part.transform, soup, budget);
            }
            Source::Mesh(mesh) => self.mesh(mesh, None, budget)?,
            Source::Subtree(top) => return self.add_subtree(top, part, soup, budget),
            Source::Shape(shape) => {
                let local = shape.triangles();
                budget.spend(local.vertices.len(), local.triangles.len())?;
                local
            }
        };
        append(soup, &finish(local)?, part.transform);
        Ok(())
    }

    fn add_subtree(
        &self,
        top: usize,
        part: &Part,
        soup: &mut Soup,
        budget: &mut Budget,
    ) -> Result<(), String> {
        let (mut whole, mut stack, mut visited) = (Soup::default(), vec![(top, part.transform)], 0);
        while let Some((index, transform)) = stack.pop() {
            let node = get(&self.root.nodes, index, "node")?;
            visited += 1;
            if visited > self.root.nodes.len() {
                return Err(format!("node {index} has two parents, or is its own ancestor"));
            }
            budget.spend(0, 1 + nodes::children(node).count())?;
            self.place(node, &self.posed(node, budget)?, transform, &mut whole, budget)?;
            for child in nodes::children(node) {
                stack
                    .push((child, transform * nodes::local_transform(get(&self.root.nodes, child, "node")?)));
            }
        }
        append(soup, &if part.convex { shapes::convex_hull(&whole)? } else { whole }, Mat4::IDENTITY);
        Ok(())
    }

    fn posed(&self, node: &Node, budget: &mut Budget) -> Result<Soup, String> {
        node.mesh.map_or_else(|| Ok(Soup::default()), |mesh| self.mesh(mesh.value(), Some(node), budget))
    }

    /// Puts a node's triangles at each of its instances, or else where the node is.
    fn place(
        &self,
        node: &Node,
        local: &Soup,
        transform: Mat4,
        soup: &mut Soup,
        budget: &mut Budget,
    ) -> Result<(), String> {
        // A skin's joints have placed it already.
        let transform = if node.skin.is_some() { Mat4::IDENTITY } else { transform };
        let attributes = &extensions::of(node, INSTANCING)["attributes"];
        let accessors = attributes.as_object().into_iter().flat_map(|all| all.values());
        let counts =
            accessors.map(|accessor| self.buffers.count(extensions::index(accessor).unwrap_or(usize::MAX)));
        let counts = counts.collect::<Result<Vec<_>, _>>()?;
        let Some(&count) = counts.first().filter(|_| !local.triangles.is_empty()) else {
            append(soup, local, transform);
            return Ok(());
        };
        if counts.iter().any(|&other| other != count) {
            return Err(format!("the attributes of its {INSTANCING} differ in length"));
        }
        let more = |each: usize| each.saturating_mul(count.saturating_sub(1));
        budget.spend(more(local.vertices.len()), more(local.triangles.len()))?;

        let [translations, rotations, scales] =
            ["TRANSLATION", "ROTATION", "SCALE"].map(|name| extensions::index(&attributes[name]));
        let vectors = |accessor: Option<usize>| accessor.map(|it| self.buffers.positions(it)).transpose();
        let (translations, scales) = (vectors(translations)?, vectors(scales)?);
        let rotations = rotations.map(|accessor| self.buffers.floats::<4>(accessor)).transpose()?;
        for instance in 0..count {
            // A quantised rotation is not quite of unit length.
            let rotation = rotations.as_ref().and_then(|all| glam::Vec4::from(all[instance]).try_normalize());
            let own = Mat4::from_scale_rotation_translation(
                scales.as_ref().map_or(Vec3::ONE, |all| all[instance]),
                rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
                translations.as_ref().map_or(Vec3::ZERO, |all| all[instance]),
            );
            append(soup, local, transform * own);
        }
        Ok(())
    }

    /// A mesh's faces, in the pose that `node` gives it.
    fn mesh(&self, index: usize, node: Option<&Node>, budget: &mut Budget) -> Result<Soup, String> {
        let mesh = get(&self.root.meshes, index, "mesh")?;
        let weights = node.and_then(|node| node.weights.as_deref()).or(mesh.weights.as_deref());
        let mut soup = Soup::default();
        for primitive in &mesh.primitives {
            budget.spend(0, 1)?;
            let material =
                primitive.material.and_then(|material| self.scenery_materials.get(material.value()));
            if !self.scenery_meshes[index] && material != Some(&true) {
                self.add_primitive(primitive, node, weights.unwrap_or_default(), &mut soup, budget)
                    .map_err(|cause| format!("mesh {index}: {cause}"))?;
            }
        }
        Ok(soup)
    }

    fn add_primitive(
        &self,
        primitive: &Primitive,
        node: Option<&Node>,
        weights: &[f32],
        soup: &mut Soup,
        budget: &mut Budget,
    ) -> Result<(), String> {
        let Some(positions) = attribute(primitive, Semantic::Positions) else { return Ok(()) };
        let indices = primitive.indices.map(|accessor| accessor.value());
        let corners = self.buffers.count(indices.unwrap_or(positions))?;
        let faces = match primitive.mode {
            Checked::Valid(Mode::Triangles) => corners / 3,
            Checked::Valid(Mode::TriangleStrip | Mode::TriangleFan) => corners.saturating_sub(2),
            Checked::Valid(_) => 0,
            Checked::Invalid => return Err("it has an unknown primitive mode".into()),
        };
        if faces == 0 {
            return Ok(());
        }
        budget.spend(self.buffers.count(positions)?, faces - 1)?;
        if self.root.accessors[positions].buffer_view.is_none() {
            let names = primitive.extensions.iter().flat_map(|all| all.others.keys());
            extensions::compression(names.map(String::as_str)).map_or(Ok(()), Err)?;
        }

        let mut points = self.buffers.positions(positions)?;
        pose::morph(self, primitive, weights, &mut points, budget)?;
        let skin = node.and_then(|node| node.skin);
        let mirrored =
            skin.map_or(Ok(false), |skin| pose::skin(self, primitive, skin.value(), &mut points, budget))?;
        let count = points.len() as u32;
        let corners = match indices {
            Some(accessor) => self.buffers.indices(accessor)?,
            None => (0..count).collect(),
        };
        if let Some(index) = corners.iter().find(|&&index| index >= count) {
            return Err(format!("a triangle uses vertex {index}, but there are only {count}"));
        }
        let first = soup.vertices.len() as u32;
        soup.vertices.extend(points);

        let mut add = |triangle, turned: bool| soup.triangles.push(face(triangle, first, turned != mirrored));
        match primitive.mode {
            // Every other step of a strip is turned over.
            Checked::Valid(Mode::TriangleStrip) => {
                corners
                    .windows(3)
                    .enumerate()
                    .for_each(|(step, run)| add([run[0], run[1], run[2]], step % 2 == 1));
            }
            Checked::Valid(Mode::TriangleFan) => {
                corners.windows(3).for_each(|run| add([corners[0], run[1], run[2]], false))
            }
            _ => corners.as_chunks().0.iter().for_each(|&triangle| add(triangle, false)),
        }
        Ok(())
    }
}

pub(super) fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive.attributes.get(&Checked::Valid(semantic)).map(|accessor| accessor.value())
}

fn face([a, b, c]: [u32; 3], first: u32, turned: bool) -> [u32; 3] {
    if turned { [a, c, b] } else { [a, b, c] }.map(|index| first + index)
}

fn append(soup: &mut Soup, local: &Soup, transform: Mat4) {
    // A mirroring transform turns every face over.
    let (first, mirrored) = (soup.vertices.len() as u32, transform.determinant() < 0.0);
    soup.vertices.extend(local.vertices.iter().map(|&point| transform.transform_point3(point)));
    soup.triangles.extend(local.triangles.iter().map(|&triangle| face(triangle, first, mirrored)));
}
