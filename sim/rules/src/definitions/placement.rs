//! How content says where a box stands.

use glam::Vec3;
use throng_kernel::{Content, ContentError, Definition, Key, Map};
use throng_terrain::{Fixture, FixtureKind};

/// Degrees from +z towards +x, as a heading.
pub(crate) fn heading(degrees: f32) -> u16 {
    libm::roundf(degrees * (65_536.0 / 360.0)) as i64 as u16
}

pub(crate) fn fixture<D: Definition>(
    (content, key): (&Content, Key<D>),
    kind: FixtureKind,
    at: Vec3,
    size: Vec3,
    degrees: f32,
) -> Fixture {
    let resource = format!("{}.{}", D::KIND, content.name(key).unwrap_or_default());
    Fixture { resource, kind, at, size, facing: heading(degrees) }
}

/// The resource that a fixture was made from, if that is of kind `D`.
pub(crate) fn key_of<D: Definition>(fixture: &Fixture) -> Option<Key<D>> {
    fixture.resource.strip_prefix(D::KIND)?.strip_prefix('.').map(Key::new)
}

/// For a resource whose `at` need not be on the ground.
pub(crate) fn check_on_map<D: Definition>(map: &Map, key: Key<D>, at: Vec3) -> Result<(), ContentError> {
    let [min, max] = map.terrain().bounds();
    let is_over = at.clamp(min, max).with_y(at.y) == at;
    if is_over { Ok(()) } else { Err(map.content().error(key, "at", format!("{at} is outside the map"))) }
}
