//! What the name of an object says about its geometry.

use std::cell::Cell;

/// The suffixes that change what is baked. All but `-nobake` are those of Godot's importer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Suffix {
    /// It and its descendants do not exist.
    Removed,
    /// It and its descendants are drawn, but are neither ground nor obstacle.
    Scenery,
    /// Its mesh collides, even if hidden.
    Collider,
    /// The convex hull of its mesh collides, even if hidden.
    ConvexCollider,
    /// Its mesh is another program's navmesh.
    Navmesh,
    /// Its mesh only tells a renderer what to cull.
    Occluder,
}

const SUFFIXES: [(&str, Suffix); 8] = [
    ("noimp", Suffix::Removed),
    ("nobake", Suffix::Scenery),
    ("colonly", Suffix::Collider),
    ("convcolonly", Suffix::ConvexCollider),
    ("col", Suffix::Collider),
    ("convcol", Suffix::ConvexCollider),
    ("navmesh", Suffix::Navmesh),
    ("occonly", Suffix::Occluder),
];

impl Suffix {
    /// As Godot finds it: in any case, after `-` or `_` at the end or after `$` anywhere, and before
    /// the number that an editor gives a copy.
    pub(super) fn of(name: &str) -> Option<Self> {
        Self::find(name).map(|(_, suffix)| suffix)
    }

    /// Whether a mesh of this name is only there for physics, navigation or culling.
    pub(super) fn is_unseen(name: &str) -> bool {
        Self::find(name).is_some_and(|(word, suffix)| word.ends_with("only") || suffix == Self::Navmesh)
    }

    fn find(name: &str) -> Option<(&'static str, Self)> {
        let name = name.to_ascii_lowercase();
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c <= ' ' || c == '.' || c == '_');
        let has = |word: &str| {
            name.strip_suffix(word).is_some_and(|stem| stem.ends_with(['-', '_']))
                || name.split('$').skip(1).any(|rest| rest.starts_with(word))
        };
        SUFFIXES.iter().find(|(word, _)| has(word)).copied()
    }
}

/// Decides which names are scenery, and notices a pattern that matches none.
pub(super) struct Scenery<'a> {
    /// Each with whether it has matched.
    patterns: Vec<(&'a str, Cell<bool>)>,
}

impl<'a> Scenery<'a> {
    pub(super) fn new(patterns: &'a [String]) -> Self {
        Self { patterns: patterns.iter().map(|pattern| (pattern.as_str(), Cell::new(false))).collect() }
    }

    pub(super) fn includes(&self, name: &str) -> bool {
        let mut found = Suffix::of(name) == Some(Suffix::Scenery);
        for (pattern, matched) in &self.patterns {
            if matches(&pattern.to_lowercase(), &name.trim().to_lowercase()) {
                matched.set(true);
                found = true;
            }
        }
        found
    }

    /// Refuses a pattern that has matched nothing, since its scenery would be baked unnoticed.
    pub(super) fn check(&self) -> Result<(), String> {
        match self.patterns.iter().find(|(_, matched)| !matched.get()) {
            Some((pattern, _)) => {
                Err(format!("exclude has {pattern:?}, but no object, mesh or material has such a name"))
            }
            None => Ok(()),
        }
    }
}

/// `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between
        .and_then(|name| middle.split('*').try_fold(name, |name, part| Some(name.split_once(part)?.1)))
        .is_some()
}
