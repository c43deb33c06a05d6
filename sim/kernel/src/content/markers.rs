//! Resources from a map's mesh: glTF nodes named `KIND.NAME`, with their extras as fields.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use serde::Deserialize;
use serde_json::Value as Json;
use throng_terrain::{ImportOptions, SceneNode, UpAxis, heading_of};

use super::{
    Assets, ContentError, Grounds,
    cell::{Form, Notation},
    columns::Column,
    decode::decode,
    draft::{Draft, Value, narrowed},
    error::{excerpt, suggestion},
    file::{Reading, composed},
    report::{Finding, Report},
    source::Source,
    tree::Node,
};

/// Properties that Blender and its bundled add-ons keep on objects. So do others, under a leading `_`.
const EDITORS_OWN: [&str; 3] = ["cycles", "cycles_visibility", "ant_landscape"];

/// The fields of a map that say how to read its mesh. They serve even if another field is wrong.
#[derive(Deserialize)]
struct Import {
    mesh: String,
    scale: Option<f32>,
    #[serde(default)]
    up: UpAxis,
    #[serde(default)]
    exclude: Vec<String>,
    #[serde(default)]
    ignore_extensions: Vec<String>,
    markers: Option<bool>,
}

/// The nodes that make one resource.
struct Marker<'a> {
    kind: usize,
    name: &'a str,
    nodes: Vec<usize>,
    /// Its places, each with the number that orders it.
    points: Vec<(u64, Vec3)>,
    /// Whether a node that gives it a place is drawn at other places.
    instanced: bool,
}

impl Source {
    /// Imports every map's mesh, and adds its markers.
    pub(super) fn read_meshes(
        &mut self,
        maps: usize,
        assets: &Assets,
        grounds: &mut Grounds,
        report: &mut Report,
    ) -> Result<(), ContentError> {
        let mut imported = BTreeMap::new();
        let (mut readings, mut owners) = (Vec::new(), BTreeMap::new());
        let mut lost = false;
        let entries = &self.kinds[maps].entries;
        for (index, entry) in entries.iter().enumerate().filter(|entry| !entry.1.is_abstract) {
            let import = self.whole(entry).and_then(|tree| decode::<Import>(tree).ok());
            // The map's own check reports these.
            let Some(import) = import.filter(|it| !it.mesh.is_empty() && it.scale.is_none_or(|it| it > 0.0))
            else {
                lost = true;
                continue;
            };
            let mut options = ImportOptions::new(import.scale.unwrap_or(1.0), import.up);
            (options.exclude, options.ignore_extensions) = (import.exclude, import.ignore_extensions);
            let found =
                imported.entry(throng_schema::encode(&(&import.mesh, &options))).or_insert_with(|| {
                    let mut nodes = Vec::new();
                    let mesh = assets.mesh(&import.mesh, &options, &mut |scene| {
                        nodes = scene;
                        self.marker_nodes(&mut nodes)
                    });
                    mesh.map(|mesh| mesh.map(|mesh| (Arc::new(mesh), nodes)))
                });
            match found {
                Some(Ok((mesh, nodes))) => {
                    grounds.meshes.insert(entry.name.to_string(), mesh.clone());
                    // A map that extends another gets none of its spawns, wherever they are written.
                    let writer = self.locate(maps, index, &["mesh".to_owned()]).0;
                    if import.markers.unwrap_or(true) && (writer == index || entries[writer].is_abstract) {
                        let reading = self.read_markers(&entry.name, nodes);
                        let owner = *owners.entry(import.mesh.clone()).or_insert(index);
                        if owner == index {
                            readings.push((assets.shown(&import.mesh), reading));
                        } else if !reading.resources.is_empty() {
                            let cause = format!(
                                "its markers are those of map.{}; give one of the two `markers = false`",
                                entries[owner].name
                            );
                            report.blame(self, maps, index, &Finding::in_field("mesh", cause));
                        }
                    }
                }
                Some(Err(error)) => {
                    report.add("", None, error);
                    lost = true;
                }
                None if assets.pack.is_some() => {}
                None => {
                    let cause = format!("there is no file {}", assets.shown(&import.mesh));
                    report.blame(self, maps, index, &Finding::in_field("mesh", cause));
                    lost = true;
                }
            }
        }
        if lost {
            let placeable: Vec<_> = (0..self.kinds.len()).filter(|&kind| self.is_placeable(kind)).collect();
            self.doubts.add_kinds(placeable);
        }
        readings.into_iter().try_for_each(|(shown, reading)| self.add(shown, reading, false, report))
    }

    /// Tidies the nodes' names, and finds those that are markers. A hidden marker makes nothing, and its
    /// stand-in is still no part of the level.
    pub(super) fn marker_nodes(&self, nodes: &mut [SceneNode]) -> Vec<usize> {
        nodes.iter_mut().for_each(|node| node.name = composed(node.name.trim().into()).into_owned());
        self.markers(nodes, |_| true).into_iter().flat_map(|marker| marker.nodes).collect()
    }

    fn has_field(&self, kind: usize, field: &str) -> bool {
        self.shape(kind).field_names().contains(&field)
    }

    fn is_placeable(&self, kind: usize) -> bool {
        self.shape(kind).is_placeable()
    }

    /// Each `KIND.NAME` that has a place on a map, sorted.
    pub(crate) fn placed_on(&self, map: &str) -> Vec<String> {
        let mut found = Vec::new();
        for stock in
            (0..self.kinds.len()).filter(|&kind| self.is_placeable(kind)).map(|kind| &self.kinds[kind])
        {
            for entry in stock.entries.iter().filter(|entry| !entry.is_abstract) {
                let named = self.whole(entry).and_then(|tree| tree.field("map"));
                if named.is_some_and(|named| matches!(named.node(), Node::Text(name) if name == map)) {
                    found.push(format!("{}.{}", stock.kind.name, entry.name));
                }
            }
        }
        found.sort();
        found
    }

    fn may_be(&self, node: &SceneNode, kind: usize) -> bool {
        !self.kinds[kind].kind.names_scenery || is_marked(node)
    }

    /// The kind that a node's name starts with, the mark after it, and the rest.
    fn claim<'a>(&self, node: &'a SceneNode) -> Option<(usize, char, &'a str)> {
        let claims = self.kinds.iter().enumerate().filter_map(|(kind, stock)| {
            let mut rest = node.name.strip_prefix(stock.kind.name)?.chars();
            let mark = rest.next()?;
            // Godot allows no dot in a name. Scenery may be called `portal_arch` too, but has a mesh and no extras.
            let meant = mark == '.' || (mark == '_' && (!node.solid || !extras(node).is_empty()));
            (meant && self.may_be(node, kind) && self.is_placeable(kind)).then_some((
                kind,
                mark,
                rest.as_str(),
            ))
        });
        claims.min_by_key(|claim| claim.2.len())
    }

    fn markers<'a>(&self, nodes: &'a [SceneNode], counts: fn(&SceneNode) -> bool) -> Vec<Marker<'a>> {
        let mut children = vec![Vec::new(); nodes.len()];
        let counted = || nodes.iter().enumerate().filter(|(_, node)| counts(node));
        counted().for_each(|(child, node)| node.parent.into_iter().for_each(|it| children[it].push(child)));
        let (mut markers, mut routes) = (Vec::<Marker<'a>>::new(), BTreeMap::new());
        let mut is_point = vec![false; nodes.len()];
        for (index, node) in counted() {
            let Some((kind, mark, name)) = self.claim(node).filter(|_| !is_point[index]) else { continue };
            let (points, instanced) = (vec![(0, node.position)], node.instanced);
            let mut marker = Marker { kind, name, nodes: vec![index], points, instanced };
            if self.has_field(kind, "points") && !children[index].is_empty() {
                children[index].iter().for_each(|&child| is_point[child] = true);
                let points = children[index].iter().map(|&child| &nodes[child]);
                marker.instanced |= points.clone().any(|point| point.instanced);
                marker.points = points.map(|point| (last_number(&point.name), point.position)).collect();
            } else if self.has_field(kind, "points") {
                if let Some((stem, Ok(number))) =
                    name.rsplit_once(mark).map(|(stem, end)| (stem, end.parse()))
                {
                    (marker.name, marker.points[0].0) = (stem, number);
                }
                let first = *routes.entry((kind, marker.name)).or_insert(markers.len());
                if let Some(route) = markers.get_mut(first) {
                    route.nodes.push(index);
                    route.instanced |= instanced;
                    route.points.append(&mut marker.points);
                    continue;
                }
            }
            markers.push(marker);
        }
        markers.iter_mut().for_each(|marker| marker.points.sort_by_key(|point| point.0));
        markers
    }

    fn read_markers(&self, map: &str, nodes: &[SceneNode]) -> Reading {
        let mut reading = Reading::default();
        for Marker { kind, name, nodes: members, points, instanced } in
            self.markers(nodes, |node| !node.hidden)
        {
            let (word, shape) = (self.kinds[kind].kind.name, self.shape(kind));
            if instanced {
                let cause =
                    "EXT_mesh_gpu_instancing hides where its objects are; export it without GPU instances";
                reading.fail(0, format!("{word}.{}: {cause}", excerpt(name)));
            }
            let mut cells = Vec::new();
            for (key, json) in members
                .iter()
                .flat_map(|&member| extras(&nodes[member]))
                .filter(|it| it.0 != MARK || self.has_field(kind, MARK))
            {
                let mut fail =
                    |cause| reading.fail(0, format!("{word}.{}.{}: {cause}", excerpt(name), excerpt(&key)));
                match Column::new(&shape, &key) {
                    Ok(column) => {
                        column.misspelt.iter().cloned().for_each(&mut fail);
                        let value = convert(json, Some((&column.form, &self.notation()))).map_err(fail);
                        cells.push((column, value.unwrap_or(Value::Blank.into())));
                    }
                    Err(cause) => fail(cause),
                }
            }
            let (columns, values): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
            let (mut draft, clashes) = Column::assemble(columns.iter().zip(values));
            clashes.iter().for_each(|cause| reading.fail(0, format!("{word}.{}: {cause}", excerpt(name))));
            if let Value::Table(fields) = &mut draft.value {
                let mut places = points.iter().map(|point| place(point.1));
                fields.insert("map".into(), Value::Text(map.into()).into());
                if self.has_field(kind, "points") {
                    fields.insert("points".into(), Value::List(places.collect()).into());
                } else if is_marked(&nodes[members[0]])
                    && ["size", "angle"].iter().all(|field| self.has_field(kind, field))
                    && !["size", "radius"].iter().any(|&field| fields.contains_key(field))
                {
                    let (at, size, degrees) = upright_box(&nodes[members[0]]);
                    fields.insert("at".into(), place(at));
                    fields.insert("size".into(), place(size));
                    fields.entry("angle".into()).or_insert(Value::number(degrees.round().into()).into());
                } else {
                    fields.extend(places.next().map(|at| ("at".into(), at)));
                }
            }
            reading.add((kind, word), name, &draft);
        }
        nodes
            .iter()
            .filter(|node| !node.solid && !node.hidden)
            .for_each(|node| self.suspect(node, &mut reading));
        reading
    }

    /// Reports an empty node with extras that is nearly a marker, since nothing else would show the mistake.
    fn suspect(&self, node: &SceneNode, reading: &mut Reading) {
        let Some((word, name)) = node.name.split_once(['.', '_']) else { return };
        if extras(node).is_empty() || name.parse::<u32>().is_ok() || self.claim(node).is_some() {
            return;
        }
        let placeable =
            (0..self.kinds.len()).filter(|&kind| self.is_placeable(kind) && self.may_be(node, kind));
        let hint = suggestion(word, placeable.map(|kind| self.kinds[kind].kind.name));
        if !hint.is_empty() || self.kind(word).is_some_and(|kind| self.may_be(node, kind)) {
            reading.fail(
                0,
                format!("the node `{}`: `{word}` is no kind that has a place{hint}", excerpt(&node.name)),
            );
            reading.lose(name);
        }
    }
}

/// The extra that says that a node is meant as a marker.
const MARK: &str = "marker";

fn is_marked(node: &SceneNode) -> bool {
    extras(node).iter().any(|(key, value)| key == MARK && *value != false && *value != 0)
}

fn extras(node: &SceneNode) -> Vec<(String, Json)> {
    let Some(Ok(Json::Object(extras))) = node.extras.as_deref().map(serde_json::from_str) else {
        return Vec::new();
    };
    let is_ours = |key: &str| !key.starts_with('_') && !EDITORS_OWN.contains(&key);
    // An editor cannot leave a property out without deleting it, so empty text stands for that.
    extras.into_iter().filter(|(key, value)| is_ours(key) && !value.is_null() && value != "").collect()
}

/// Editors have few types: text may stand for anything, as in a cell, and 0 or 1 for a truth.
fn convert(json: Json, form: Option<(&Form, &Notation)>) -> Result<Draft<'static>, String> {
    Ok(Draft::from(match (json, form) {
        (Json::String(text), Some((form, notation))) => {
            let text = composed(text.trim().into());
            return notation.read(&text, form).map_err(|cause| format!("{:?} {cause}", excerpt(&text)));
        }
        (Json::String(text), None) => Value::Text(composed(text.into())),
        (Json::Bool(truth), _) => Value::Truth(truth),
        (Json::Number(number), _) => {
            match number
                .as_i64()
                .map_or(Value::number(narrowed(number.as_f64().unwrap_or(f64::NAN))), Value::Integer)
            {
                Value::Integer(bit @ (0 | 1)) if form.is_some_and(|form| form.0.is_truth()) => {
                    Value::Truth(bit == 1)
                }
                number => number,
            }
        }
        (Json::Array(items), _) => {
            Value::List(items.into_iter().map(|item| convert(item, None)).collect::<Result<_, _>>()?)
        }
        (Json::Object(fields), _) => {
            let fields =
                fields.into_iter().map(|(key, value)| Ok((composed(key.into()), convert(value, None)?)));
            Value::Table(fields.collect::<Result<_, String>>()?)
        }
        (Json::Null, _) => return Err("it holds a null".into()),
    }))
}

/// The box that an editor's cube has under the node's transform: the middle of its floor, its size and its angle.
fn upright_box(node: &SceneNode) -> (Vec3, Vec3, f32) {
    let steepness = |axis: usize| node.axes[axis].normalize_or_zero().y.abs().to_bits();
    let up = (0..3).max_by_key(|&axis| steepness(axis)).unwrap_or(1);
    let [across, deep] = [usize::from(up == 0), if up == 2 { 1 } else { 2 }].map(|axis| node.axes[axis]);
    let half = Vec3::new(across.length(), node.axes[up].length(), deep.length());
    let degrees = f32::from(heading_of([deep.x, deep.z].into())) * (360.0 / 65_536.0);
    (node.position - Vec3::Y * half.y, 2.0 * half, degrees)
}

/// To the millimetre, which hides what transforms leave in the last digits.
fn place(point: Vec3) -> Draft<'static> {
    let metres = |value: f32| Value::number((f64::from(value) * 1000.0).round() / 1000.0).into();
    Value::List(point.to_array().map(metres).into()).into()
}

/// The number that a name ends with, or 0: editors number the copies of `point`, and not itself.
fn last_number(name: &str) -> u64 {
    name[name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len()..].parse().unwrap_or(0)
}
