//! Changes on top of a game's files, made before inheritance so that heirs follow them.

use super::{
    Assets, ContentError,
    assets::{CUSTOM_MAP, Override},
    cell::{Form, Notation},
    columns::Column,
    draft::Draft,
    error::{choices, excerpt},
    file::{Reading, composed},
    inherit::EXTENDS,
    key::hash_of,
    report::Report,
    source::Source,
    toml_file,
    tree::{Node, Tree},
};
use crate::limits::{EXTENDS_DEPTH, NAME_BYTES};

impl Source {
    /// Applies, in order, those that concern the chosen kinds.
    pub(super) fn apply_overrides(
        &mut self,
        assets: &Assets,
        chosen: &dyn Fn(usize) -> bool,
        report: &mut Report,
    ) -> Result<(), ContentError> {
        let custom = assets
            .custom_mesh
            .is_some()
            .then(|| Override::Overlay(assets.shown(CUSTOM_MAP), self.custom_map()));
        for change in custom.iter().chain(&assets.overrides) {
            let (label, mut reading) = match change {
                Override::Overlay(label, text) => {
                    let text = composed(throng_text::decode_lossy(text.as_bytes()));
                    (label.clone(), toml_file::read(&text, &self.kind_names()))
                }
                Override::Set(assignment) => {
                    let mut reading = Reading::default();
                    if let Err(cause) = self.set(&composed(assignment.into()), chosen, &mut reading, report) {
                        reading.fail(0, cause);
                    }
                    (format!("--set {}", excerpt(assignment)), reading)
                }
            };
            reading.resources.retain(|written| chosen(written.kind));
            self.add(label, reading, true, report)?;
        }
        Ok(())
    }

    /// The content for [`Assets::start_on`]. A mesh made for another game may name its nodes anyhow.
    fn custom_map(&self) -> String {
        let mut text = format!("realm.default.starting_map = '{CUSTOM_MAP}'\n");
        text += &format!("map.{CUSTOM_MAP} = {{ mesh = '{CUSTOM_MAP}', markers = false }}\n");
        if self.entry("mob", "dog").is_some() {
            text += &format!(
                "spawn.{CUSTOM_MAP} = {{ map = '{CUSTOM_MAP}', mob = 'dog', count = 8, radius = 20 }}\n"
            );
        }
        text
    }

    fn set(
        &self,
        assignment: &str,
        chosen: &dyn Fn(usize) -> bool,
        reading: &mut Reading,
        report: &mut Report,
    ) -> Result<(), String> {
        const USAGE: &str = "write KIND.NAME.FIELD=VALUE, as in spell.fireball.damage.min=20";
        let (target, text) = assignment.split_once('=').ok_or(USAGE)?;
        let (word, rest) =
            target.trim().split_once('.').filter(|parts| parts.1.contains('.')).ok_or(USAGE)?;
        let kind = self.kind(word).ok_or_else(|| {
            format!(
                "there is no kind of resource called `{}`{}",
                excerpt(word),
                choices(word, &self.kind_names())
            )
        })?;
        if !chosen(kind) {
            return Ok(());
        }
        // A name may have dots of its own.
        let dots = rest.match_indices('.').map(|dot| dot.0).take_while(|&dot| dot <= NAME_BYTES);
        let found = dots.filter_map(|dot| Some((dot, self.kinds[kind].find(hash_of(&rest[..dot]))?))).last();
        let Some((dot, entry)) = found else {
            let name = rest.split('.').next().unwrap_or_default();
            let hint = report.hint(self, kind, name, "");
            let cause = format!("there is no {word} called `{}`{hint}", excerpt(name));
            return if self.doubts.cover(kind, name) { Ok(()) } else { Err(cause) };
        };
        let column = Column::new(&self.shape(kind), &rest[dot + 1..])?;
        if let Some(cause) = column.misspelt {
            return Err(cause);
        }
        let value = read_value(text.trim(), &column.form, &self.notation())?;

        // Lists do not merge, so the one that holds the field is copied whole.
        let mut draft = Draft::table();
        let list = &column.path[..column.indices.first().copied().unwrap_or(0)];
        if !list.is_empty() {
            let copy =
                self.inherited(kind, entry, list).ok_or_else(|| format!("it has no `{}`", list.join(".")))?;
            let _ = draft.put(list, copy);
        }
        draft
            .put(&column.path, value)
            .map_err(|()| format!("`{}` has no such item; they count from 0", list.join(".")))?;
        reading.add((kind, word), &rest[..dot], &draft);
        Ok(())
    }

    /// The nearest value at a path, before inheritance has been resolved.
    pub(super) fn inherited(&self, kind: usize, mut entry: usize, path: &[String]) -> Option<Draft<'static>> {
        for _ in 0..=EXTENDS_DEPTH {
            let own = self.own(&self.kinds[kind].entries[entry]);
            let (depth, _, value) = Tree(&own).follow(path);
            if depth == path.len() {
                return Some(Draft::from_tree(value));
            }
            let Node::Text(parent) = Tree(&own).field(EXTENDS)?.node() else { break };
            let short = || parent.strip_prefix(self.kinds[kind].kind.name)?.strip_prefix('.');
            entry = self.kinds[kind]
                .find(hash_of(parent))
                .or_else(|| self.kinds[kind].find(hash_of(short()?)))?;
        }
        None
    }
}

/// As in TOML if it is in quotes, and otherwise as in a cell, since a shell takes quotes away.
fn read_value(text: &str, form: &Form, notation: &Notation) -> Result<Draft<'static>, String> {
    let value =
        if text.starts_with(['"', '\'']) { super::cell::literal(text) } else { notation.read(text, form) };
    value.map_err(|cause| format!("{:?} {cause}", excerpt(text)))
}
