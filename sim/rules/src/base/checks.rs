//! Checks that several kinds of resource make.

use throng_kernel::{Check, Definition, MapDef};

/// Reports text that is too long.
pub(crate) fn text(check: &mut Check<'_>, field: &str, text: &str, most: usize) {
    if text.len() > most {
        check.fail(field, format!("it has {} bytes, and the limit is {most}", text.len()));
    }
}

/// Reports a list that is too long.
pub(crate) fn count(check: &mut Check<'_>, field: &str, count: usize, most: usize) {
    if count > most {
        check.fail(field, format!("it has {count} entries, and the limit is {most}"));
    }
}

/// Reports a kind of which a game has too many.
pub(crate) fn few_of_its_kind<D: Definition>(check: &mut Check<'_>, most: usize) {
    if check.content().all::<D>().nth(most).is_some() {
        check.fail("", format!("a game has at most {most} of the kind `{}`", D::KIND));
    }
}

/// Reports a distance that a rule could not reach across on some map.
pub(crate) fn reach(check: &mut Check<'_>, field: &str, metres: f32) {
    check.range(field, metres, 0.0..=1000.0);
    let content = check.content();
    if let Some((map, def)) = content.all::<MapDef>().find(|(_, map)| metres > map.interaction_range()) {
        let (map, range) = (content.name(map).unwrap_or_default(), def.interaction_range());
        check.fail(field, format!("it passes the interaction_range of map.{map}, which is {range}"));
    }
}

/// Reports a name inside a text that is no resource.
pub(crate) fn mentions(check: &mut Check<'_>, field: &str, kind: &str, name: &str) {
    if let Some(cause) = check.absence(kind, name) {
        check.fail(field, cause);
    }
}

/// Reports a box that has no room in it.
pub(crate) fn size(check: &mut Check<'_>, size: &[f32]) {
    size.iter().for_each(|&metres| check.range("size", metres, 0.01..=16_000.0));
}

/// Reports a point that is not a number, or is beyond every map.
pub(crate) fn point(check: &mut Check<'_>, field: &str, point: glam::Vec3) {
    point.to_array().into_iter().for_each(|metres| check.range(field, metres, -16_000.0..=16_000.0));
}
