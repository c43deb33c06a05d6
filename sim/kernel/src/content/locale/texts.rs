//! Finds what players read in the resources.

use std::collections::BTreeMap;

use super::super::{
    Content,
    tree::{Node, Tree},
};

/// Words of a resource that players read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Text {
    /// As they are written.
    pub source: String,
    /// Their field, such as `mob.dog.name`.
    pub place: String,
    /// Whether they are in the [clients' part](crate::ClientContent).
    pub is_public: bool,
}

impl Content {
    /// The value of every [text field](crate::Definition::TEXTS), by kind and name. A resource that has not
    /// set its public `name` is shown by its `NAME`, so that counts, with spaces for underscores.
    pub fn texts(&self) -> Vec<Text> {
        let (mut stocks, mut texts) = (Vec::from_iter(&self.source.kinds), Vec::new());
        stocks.sort_by_key(|stock| stock.kind.name);
        for (kind, entries) in stocks.into_iter().map(|stock| (stock.kind, stock.sorted())) {
            for entry in entries.into_iter().filter(|entry| !entry.is_abstract) {
                let Some(tree) = self.source.whole(entry) else { continue };
                let mut add = |path: &[String], source: &str| {
                    texts.extend((!source.trim().is_empty()).then(|| Text {
                        source: source.to_owned(),
                        place: format!("{}.{}.{}", kind.name, entry.name, path.join(".")),
                        is_public: kind.public.contains(&path[0].as_str()),
                    }));
                };
                if kind.public.contains(&"name")
                    && kind.texts.contains(&"name")
                    && tree.field("name").is_none()
                {
                    add(&["name".into()], &entry.name.replace('_', " "));
                }
                visit(tree, kind.texts, false, &mut Vec::new(), &mut add);
            }
        }
        texts
    }

    /// The text fields of each kind that clients know of.
    pub fn text_fields(&self) -> BTreeMap<&'static str, &'static [&'static str]> {
        let kinds = self.source.kinds.iter().map(|stock| stock.kind).filter(|kind| !kind.public.is_empty());
        kinds.map(|kind| (kind.name, kind.texts)).collect()
    }
}

fn visit(
    tree: Tree<'_>,
    fields: &[&str],
    is_text: bool,
    path: &mut Vec<String>,
    add: &mut impl FnMut(&[String], &str),
) {
    if let (true, Node::Text(source)) = (is_text, tree.node()) {
        return add(path, source);
    }
    for (key, member) in tree.members() {
        let is_text = if tree.is_table() { fields.contains(&key.as_str()) } else { is_text };
        path.push(key);
        visit(member, fields, is_text, path, add);
        path.pop();
    }
}
