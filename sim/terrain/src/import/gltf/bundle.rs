//! Rewrites a glTF file as one GLB that holds only what is drawn, to be sent to players.
//!
//! It copies what the drawn nodes refer to, and nothing else. So markers, triggers, hidden nodes, names,
//! extras and unused clips stay on the server, down to their bytes in the buffers.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::extensions::{self, INSTANCING};
use super::{SceneNode, chunks, fetch, load_buffers, nodes, parse};
use crate::ImportOptions;
use crate::import::Sibling;
use crate::import::names::Scenery;

/// A glTF or GLB file, parsed.
pub struct Gltf<'a> {
    document: Value,
    blob: Option<Cow<'a, [u8]>>,
}

/// A GLB file that needs no other.
#[non_exhaustive]
pub struct Bundle {
    /// Its bytes.
    pub glb: Vec<u8>,
    /// Why each texture that it lacks was left out.
    pub missing: Vec<String>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Gltf<'a> {
    /// `None` if the bytes are of another format.
    pub fn read(bytes: &'a [u8]) -> Result<Option<Self>, String> {
        let (text, blob) = if bytes.starts_with(b"glTF") {
            chunks(bytes)?
        } else {
            let text = throng_text::decode_lossy(bytes);
            if !text.trim_start().starts_with('{') {
                return Ok(None);
            }
            (Cow::Owned(text.as_bytes().to_vec()), None)
        };
        let document =
            serde_json::from_slice(&text).map_err(|error| format!("its JSON is broken: {error}"))?;
        Ok(Some(Self { document, blob }))
    }

    /// The names of its animations, in order.
    pub fn clips(&self) -> Vec<&str> {
        list(&self.document["animations"]).iter().map(|clip| clip["name"].as_str().unwrap_or("")).collect()
    }

    /// Whether any face has a material or vertex colours.
    pub fn has_colours(&self) -> bool {
        let mut primitives = list(&self.document["meshes"]).iter().flat_map(|mesh| list(&mesh["primitives"]));
        primitives.any(|it| !it["material"].is_null() || !it["attributes"]["COLOR_0"].is_null())
    }

    /// The scene in metres with y up, without the nodes that `omit` returns. It keeps the `clips` of
    /// these indices, under these names. `sibling` reads the files that it names.
    pub fn bundle(
        &self,
        options: &ImportOptions,
        clips: &[(&str, usize)],
        sibling: &dyn Fn(&str) -> std::io::Result<Vec<u8>>,
        omit: &mut dyn FnMut(Vec<SceneNode>) -> Vec<usize>,
    ) -> Result<Bundle, String> {
        let mut document = self.document.clone();
        super::make_integers(&mut document);
        let names = |key: &str| Vec::from_iter(list(&document[key]).iter().filter_map(Value::as_str));
        if names("extensionsRequired").contains(&"KHR_texture_basisu") {
            return Err("its textures are KTX2; export them as PNG, JPEG or WebP".into());
        }
        let any = Vec::from_iter(names("extensionsUsed").into_iter().map(String::from));
        let root = parse(document.clone(), &[&any[..], &options.ignore_extensions].concat())?;
        let scene = nodes::read_scene(&root, &Scenery::new(&[]), omit)?;
        // A downloaded model must not be able to name a secret as its buffer.
        let buffer = |name: &str| match name.rsplit_once('.') {
            Some((_, end)) if end.eq_ignore_ascii_case("bin") => sibling(name),
            _ => Err(std::io::Error::other("a buffer's name must end in .bin")),
        };
        let buffers = load_buffers(&root, self.blob.as_deref(), &buffer);
        let mut copier = Copier { from: &document, buffers, sibling, out: Output::default() };
        let tops = copier.nodes(&scene.drawn)?;
        clips.iter().try_for_each(|&(name, index)| copier.clip(name, index))?;
        copier.out.finish(&document, tops, options)
    }
}

#[derive(Default)]
struct Output {
    lists: BTreeMap<&'static str, Vec<Value>>,
    /// The new index of each item that has been copied. `None` for a texture or an image that is missing.
    places: BTreeMap<(&'static str, usize), Option<usize>>,
    blob: Vec<u8>,
    missing: Vec<String>,
}

struct Copier<'a> {
    from: &'a Value,
    buffers: Vec<Result<Cow<'a, [u8]>, String>>,
    sibling: Sibling<'a>,
    out: Output,
}

/// Removes an author's notes at any depth, and collects the extensions that are left.
fn clean(value: &mut Value, used: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| clean(item, used)),
        Value::Object(fields) => {
            fields.retain(|key, value| key != "extras" && !value.is_null());
            used.extend(
                fields
                    .get("extensions")
                    .and_then(Value::as_object)
                    .into_iter()
                    .flat_map(|it| it.keys().cloned()),
            );
            fields.values_mut().for_each(|field| clean(field, used));
        }
        _ => {}
    }
}

/// An object with only these of another's fields.
fn pick(from: &Value, keys: &[&str]) -> Value {
    Value::Object(keys.iter().filter_map(|&key| Some((key.to_owned(), from.get(key)?.clone()))).collect())
}

fn media_type(image: &[u8]) -> Option<&'static str> {
    match image {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        _ if image.get(8..12) == Some(b"WEBP") => Some("image/webp"),
        _ if image.get(4..12) == Some(b"ftypavif") => Some("image/avif"),
        _ => None,
    }
}

impl<'a> Copier<'a> {
    fn item(&self, kind: &str, index: &Value) -> Result<(usize, &'a Value), String> {
        let found = extensions::index(index).and_then(|at| Some((at, list(&self.from[kind]).get(at)?)));
        found.filter(|found| found.1.is_object()).ok_or(format!("its {kind} have no number {index}"))
    }

    /// Copies an item of a list with all that it refers to, once. Gives its new index, or null for none.
    fn copy(&mut self, kind: &'static str, index: &Value) -> Result<Value, String> {
        if index.is_null() {
            return Ok(Value::Null);
        }
        let (at, item) = self.item(kind, index)?;
        if let Some(place) = self.out.places.get(&(kind, at)) {
            return Ok(json!(place));
        }
        let copy = match kind {
            "meshes" => Some(self.mesh(item)?),
            "skins" => Some(self.skin(item)?),
            "accessors" => Some(self.accessor(item)?),
            "bufferViews" => {
                let bytes = self.view(item)?.to_vec();
                Some(self.out.store(&bytes, pick(item, &["byteStride", "target"])))
            }
            "materials" => Some(self.material(item)?),
            "textures" => self.texture(item)?,
            "images" => self.image(item).map_err(|cause| self.out.missing.push(cause)).ok(),
            _ => Some(pick(item, &["magFilter", "minFilter", "wrapS", "wrapT"])),
        };
        let place = copy.map(|copy| self.out.push(kind, copy));
        self.out.places.insert((kind, at), place);
        Ok(json!(place))
    }

    /// Copies the nodes whose meshes are drawn, their joints, and the ancestors of both. Gives the top ones.
    fn nodes(&mut self, drawn: &[usize]) -> Result<Vec<usize>, String> {
        if drawn.is_empty() {
            return Err("its scene has nothing to draw".into());
        }
        let all = list(&self.from["nodes"]);
        let indices = |value: &'a Value| list(value).iter().filter_map(extensions::index);
        let families =
            all.iter().enumerate().flat_map(|(at, it)| indices(&it["children"]).map(move |to| (to, at)));
        let parents = BTreeMap::from_iter(families);
        let skins = drawn.iter().filter_map(|&node| self.item("skins", &all[node]["skin"]).ok());
        let joints = skins.flat_map(|(_, skin)| indices(&skin["joints"])).filter(|&joint| joint < all.len());
        let mut kept = BTreeSet::new();
        for node in drawn.iter().copied().chain(joints) {
            let mut next = Some(node);
            while let Some(node) = next.filter(|&node| kept.insert(node)) {
                next = parents.get(&node).copied();
            }
        }
        self.out.places.extend(kept.iter().enumerate().map(|(place, &node)| (("nodes", node), Some(place))));
        let drawn = BTreeSet::from_iter(drawn);
        for at in &kept {
            let node = &all[*at];
            let mut copy = pick(node, &["matrix", "translation", "rotation", "scale"]);
            let children = Vec::from_iter(indices(&node["children"]).filter_map(|it| self.out.node(it)));
            copy["children"] = json!(Some(children).filter(|it| !it.is_empty()));
            if drawn.contains(at) {
                copy["mesh"] = self.copy("meshes", &node["mesh"])?;
                copy["skin"] = self.copy("skins", &node["skin"])?;
                copy["weights"] = node["weights"].clone();
                if let Some(instancing) = node["extensions"].get(INSTANCING) {
                    let attributes = self.accessors(&instancing["attributes"])?;
                    copy["extensions"] = json!({ INSTANCING: { "attributes": attributes } });
                }
            }
            self.out.push("nodes", copy);
        }
        Ok(kept
            .iter()
            .filter(|node| !parents.contains_key(node))
            .filter_map(|&it| self.out.node(it))
            .collect())
    }

    fn accessors(&mut self, named: &Value) -> Result<Value, String> {
        let named = named.as_object().into_iter().flatten();
        named.map(|(name, index)| Ok((name.clone(), self.copy("accessors", index)?))).collect()
    }

    fn mesh(&mut self, mesh: &Value) -> Result<Value, String> {
        let mut primitives = Vec::new();
        for primitive in list(&mesh["primitives"]) {
            let targets: Vec<_> =
                list(&primitive["targets"]).iter().map(|it| self.accessors(it)).collect::<Result<_, _>>()?;
            primitives.push(json!({
                "attributes": self.accessors(&primitive["attributes"])?,
                "indices": self.copy("accessors", &primitive["indices"])?,
                "material": self.copy("materials", &primitive["material"])?,
                "mode": primitive["mode"],
                "targets": Some(targets).filter(|it| !it.is_empty()),
            }));
        }
        Ok(json!({ "primitives": primitives, "weights": mesh["weights"] }))
    }

    fn skin(&mut self, skin: &Value) -> Result<Value, String> {
        let joints = list(&skin["joints"]).iter().map(|joint| self.out.node(extensions::index(joint)?));
        let joints: Vec<_> = joints.collect::<Option<_>>().ok_or("a skin has a joint that is no node")?;
        let matrices = self.copy("accessors", &skin["inverseBindMatrices"])?;
        Ok(json!({ "joints": joints, "inverseBindMatrices": matrices }))
    }

    fn accessor(&mut self, accessor: &Value) -> Result<Value, String> {
        let keys = ["byteOffset", "componentType", "normalized", "count", "type", "min", "max", "sparse"];
        let mut copy = pick(accessor, &keys);
        copy["bufferView"] = self.copy("bufferViews", &accessor["bufferView"])?;
        for pointer in ["/sparse/indices/bufferView", "/sparse/values/bufferView"] {
            if let Some(view) = copy.pointer_mut(pointer) {
                *view = self.copy("bufferViews", view)?;
            }
        }
        Ok(copy)
    }

    fn view(&self, view: &Value) -> Result<&[u8], String> {
        let (at, _) = self.item("buffers", &view["buffer"])?;
        let buffer = self.buffers[at].as_ref().map_err(String::clone)?;
        let [start, length] =
            ["byteOffset", "byteLength"].map(|key| extensions::index(&view[key]).unwrap_or(0));
        let bytes = buffer.get(start..).and_then(|rest| rest.get(..length));
        // Views may overlap, so a small file could otherwise grow without bound.
        let room = crate::limits::MAX_FILE_BYTES as usize - self.out.blob.len().min(1 << 30);
        bytes
            .filter(|it| it.len() <= room)
            .ok_or(format!("a view passes the end of buffer {at}, or the limit of a file"))
    }

    fn material(&mut self, material: &Value) -> Result<Value, String> {
        let mut copy = material.clone();
        copy["name"] = Value::Null;
        self.textures_in(&mut copy)?;
        Ok(copy)
    }

    /// Extensions name their textures as the core does: `{"…Texture": {"index": 3}}`.
    fn textures_in(&mut self, value: &mut Value) -> Result<(), String> {
        for (key, field) in value.as_object_mut().into_iter().flatten().filter(|it| it.0 != "extras") {
            if key.ends_with("Texture") && field.is_object() {
                match self.copy("textures", &field["index"])? {
                    Value::Null => *field = Value::Null,
                    place => field["index"] = place,
                }
            } else {
                self.textures_in(field)?;
            }
        }
        Ok(())
    }

    fn texture(&mut self, texture: &Value) -> Result<Option<Value>, String> {
        let sampler = self.copy("samplers", &texture["sampler"])?;
        let newer = ["EXT_texture_webp", "EXT_texture_avif"]
            .into_iter()
            .find(|name| !texture["extensions"][name].is_null());
        let holder = newer.map_or(texture, |name| &texture["extensions"][name]);
        let source = self.copy("images", &holder["source"])?;
        Ok((!source.is_null()).then(|| match newer {
            Some(name) => json!({ "sampler": sampler, "extensions": { name: { "source": source } } }),
            None => json!({ "sampler": sampler, "source": source }),
        }))
    }

    fn image(&mut self, image: &Value) -> Result<Value, String> {
        let uri = image["uri"].as_str();
        let bytes = match uri {
            Some(uri) => fetch(uri, self.sibling)?,
            None => self.view(self.item("bufferViews", &image["bufferView"])?.1)?.to_vec(),
        };
        let name =
            uri.filter(|uri| !uri.starts_with("data:")).map_or("an image".into(), |uri| format!("{uri:?}"));
        let media_type = media_type(&bytes).ok_or(format!("{name} is not PNG, JPEG, WebP or AVIF"))?;
        if self.out.blob.len() as u64 > crate::limits::MAX_FILE_BYTES {
            return Err(format!("with {name}, {}", super::too_large()));
        }
        let view = self.out.store(&bytes, json!({}));
        Ok(json!({ "bufferView": self.out.push("bufferViews", view), "mimeType": media_type }))
    }

    fn clip(&mut self, name: &str, index: usize) -> Result<(), String> {
        let (_, clip) = self.item("animations", &json!(index))?;
        let (mut channels, mut samplers) = (Vec::new(), Vec::new());
        for channel in list(&clip["channels"]) {
            let target = &channel["target"];
            let Some(node) = extensions::index(&target["node"]).and_then(|it| self.out.node(it)) else {
                continue;
            };
            let sampler =
                extensions::index(&channel["sampler"]).and_then(|at| list(&clip["samplers"]).get(at));
            let sampler = sampler.ok_or(format!("animation {index} has a channel without a sampler"))?;
            channels.push(
                json!({ "sampler": samplers.len(), "target": { "node": node, "path": target["path"] } }),
            );
            samplers.push(json!({
                "input": self.copy("accessors", &sampler["input"])?,
                "output": self.copy("accessors", &sampler["output"])?,
                "interpolation": sampler["interpolation"],
            }));
        }
        if !channels.is_empty() {
            self.out.push("animations", json!({ "name": name, "channels": channels, "samplers": samplers }));
        }
        Ok(())
    }
}

impl Output {
    fn node(&self, old: usize) -> Option<usize> {
        *self.places.get(&("nodes", old))?
    }

    fn push(&mut self, kind: &'static str, item: Value) -> usize {
        let items = self.lists.entry(kind).or_default();
        items.push(item);
        items.len() - 1
    }

    /// Appends bytes to the buffer, and makes `view` a view of them.
    fn store(&mut self, bytes: &[u8], mut view: Value) -> Value {
        (view["buffer"], view["byteOffset"], view["byteLength"]) =
            (0.into(), self.blob.len().into(), bytes.len().into());
        self.blob.extend_from_slice(bytes);
        self.blob.resize(self.blob.len().next_multiple_of(4), 0);
        view
    }

    fn finish(mut self, from: &Value, tops: Vec<usize>, options: &ImportOptions) -> Result<Bundle, String> {
        let [x, y, z] = glam::Vec3::AXES.map(|axis| options.place(axis).extend(0.0));
        let matrix = glam::Mat4::from_cols(x, y, z, glam::Vec4::W).to_cols_array();
        let root = self.push("nodes", json!({ "matrix": matrix, "children": tops }));
        let mut document = json!(self.lists);
        document["asset"] = json!({ "version": "2.0", "copyright": from["asset"]["copyright"] });
        (document["scene"], document["scenes"]) = (0.into(), json!([{ "nodes": [root] }]));
        document["buffers"] = json!([{ "byteLength": self.blob.len() }]);
        let quantised = list(&from["extensionsUsed"]).iter().filter(|name| *name == "KHR_mesh_quantization");
        let mut used = quantised.filter_map(Value::as_str).map(String::from).collect();
        clean(&mut document, &mut used);
        if !used.is_empty() {
            document["extensionsUsed"] = json!(used);
        }
        let json = Cow::Owned(document.to_string().into_bytes());
        // The writer works out the length.
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let glb = gltf::Glb { header, json, bin: Some(Cow::Owned(self.blob)) }.to_vec();
        Ok(Bundle { glb: glb.map_err(|error| error.to_string())?, missing: self.missing })
    }
}
