//! Reading glTF accessors. The gltf crate's own readers panic on offsets and types that lie.

use std::borrow::Cow;

use glam::Vec3;
use gltf::json::Root;
use gltf::json::accessor::{ComponentType, Type};
use gltf::json::validation::Checked;

use super::extensions;

/// The item of a document's list that an index names.
pub(super) fn get<'a, T>(items: &'a [T], index: usize, kind: &str) -> Result<&'a T, String> {
    items.get(index).ok_or_else(|| format!("{kind} {index} is used, but does not exist"))
}

pub(super) struct Buffers<'a> {
    root: &'a Root,
    data: Vec<Result<Cow<'a, [u8]>, String>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(root: &'a Root, data: Vec<Result<Cow<'a, [u8]>, String>>) -> Self {
        Self { root, data }
    }

    /// The elements that an accessor claims to have.
    pub(super) fn count(&self, accessor: usize) -> Result<usize, String> {
        get(&self.root.accessors, accessor, "accessor").map(|accessor| accessor.count.0.min(1 << 30) as usize)
    }

    pub(super) fn positions(&self, accessor: usize) -> Result<Vec<Vec3>, String> {
        Ok(self.floats(accessor)?.into_iter().map(Vec3::from_array).collect())
    }

    /// Vectors of 3 or 4 numbers, or matrices of 16.
    pub(super) fn floats<const N: usize>(&self, accessor: usize) -> Result<Vec<[f32; N]>, String> {
        let shape = match N {
            3 => Type::Vec3,
            4 => Type::Vec4,
            _ => Type::Mat4,
        };
        self.read(accessor, shape, [0.0; N], |kind, normalized, bytes| {
            let (least, full) = match kind {
                ComponentType::I8 if normalized => (-127.0, 127.0),
                ComponentType::U8 if normalized => (0.0, 255.0),
                ComponentType::I16 if normalized => (-32_767.0, 32_767.0),
                ComponentType::U16 if normalized => (0.0, 65_535.0),
                _ => (f64::NEG_INFINITY, 1.0),
            };
            let part = |index: usize| number(kind, &bytes[index * kind.size()..]).clamp(least, f64::INFINITY);
            std::array::from_fn(|index| (part(index) / full) as f32)
        })
    }

    pub(super) fn indices(&self, accessor: usize) -> Result<Vec<u32>, String> {
        // A negative index becomes one that no mesh has.
        self.read(accessor, Type::Scalar, 0, |kind, _, bytes| {
            u32::try_from(number(kind, bytes) as i64).unwrap_or(u32::MAX)
        })
    }

    /// The elements of an accessor whose count has been checked against the limits.
    fn read<T: Clone>(
        &self,
        index: usize,
        shape: Type,
        zero: T,
        decode: impl Fn(ComponentType, bool, &[u8]) -> T,
    ) -> Result<Vec<T>, String> {
        let accessor = get(&self.root.accessors, index, "accessor")?;
        let blame = |cause: String| format!("accessor {index}: {cause}");
        let kind = match (accessor.component_type, accessor.type_) {
            (Checked::Valid(kind), Checked::Valid(found)) if found == shape => kind.0,
            _ => return Err(blame(format!("it must hold numbers of a known type, as {shape:?}"))),
        };
        let size = kind.size() * shape.multiplicity();
        let decode = |bytes| decode(kind, accessor.normalized, bytes);
        let mut elements: Vec<T> = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
                self.elements(view.value(), offset, accessor.count.0, size)
                    .map_err(blame)?
                    .map(decode)
                    .collect()
            }
            None if accessor.sparse.is_some() => vec![zero; accessor.count.0 as usize],
            None => return Err(blame("it has no data".into())),
        };
        if let Some(sparse) = &accessor.sparse {
            let (places, values, count) = (&sparse.indices, &sparse.values, sparse.count.0);
            let (Checked::Valid(kind), true) = (places.component_type, count <= accessor.count.0) else {
                return Err(blame("its sparse part is malformed".into()));
            };
            let places =
                self.elements(places.buffer_view.value(), places.byte_offset.0, count, kind.0.size());
            let values = self.elements(values.buffer_view.value(), values.byte_offset.0, count, size);
            for (place, value) in places.map_err(blame)?.zip(values.map_err(blame)?) {
                let element = elements.get_mut(number(kind.0, place) as usize);
                *element.ok_or_else(|| blame("a sparse index is out of range".into()))? = decode(value);
            }
        }
        Ok(elements)
    }

    /// `count` runs of `size` bytes in a buffer view.
    fn elements(
        &self,
        index: usize,
        offset: u64,
        count: u64,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>, String> {
        let view = get(&self.root.buffer_views, index, "buffer view")?;
        let buffer = get(&self.data, view.buffer.value(), "buffer")?.as_ref().map_err(|cause| {
            let names = view.extensions.iter().flat_map(|all| all.others.keys());
            extensions::compression(names.map(String::as_str)).unwrap_or_else(|| cause.clone())
        })?;
        let bytes = part(buffer, view.byte_offset.map_or(0, |offset| offset.0), view.byte_length.0)
            .ok_or_else(|| {
                format!("buffer view {index} runs past the end of its buffer of {} bytes", buffer.len())
            })?;
        let stride = view.byte_stride.map_or(size, |stride| stride.0.max(size));
        let length = count
            .checked_sub(1)
            .map_or(0, |gaps| gaps.saturating_mul(stride as u64).saturating_add(size as u64));
        let bytes = part(bytes, offset, length)
            .ok_or_else(|| format!("it runs past the end of buffer view {index}"))?;
        Ok(bytes.chunks(stride))
    }
}

fn part(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes.get(usize::try_from(offset).ok()?..)?.get(..usize::try_from(length).ok()?)
}

/// The component at the start of `bytes`.
fn number(kind: ComponentType, bytes: &[u8]) -> f64 {
    match kind {
        ComponentType::I8 => (bytes[0] as i8).into(),
        ComponentType::U8 => bytes[0].into(),
        ComponentType::I16 => i16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U16 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
        ComponentType::U32 => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
        ComponentType::F32 => f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]).into(),
    }
}
