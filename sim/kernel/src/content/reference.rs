//! A manual of every kind and field, written from their schemas so that it cannot fall behind.

use serde_json::Value as Json;

use super::{
    schema::Schemas,
    shape::{Shape, parts, referent},
};

const INTRODUCTION: &str = "\
# Resources

Every kind of resource and its fields. `throng schema --markdown` writes this page.

Lengths are in metres, speeds in metres a second, and times in seconds. A point is `[x, y, z]` with y up.
Every resource may also have `extends`, the name of another of its kind to inherit from, and
`abstract = true`, which makes it only a prototype. Clients can read the fields marked *public*.
";

impl Schemas {
    pub(crate) fn into_reference(self) -> String {
        let Self { mut kinds, definitions } = self;
        kinds.sort_by_key(|kind| kind.0.name);
        let links: Vec<_> = kinds.iter().map(|(kind, _)| format!("[{0}](#{0})", kind.name)).collect();
        let mut page = format!("{INTRODUCTION}\nKinds: {}.\n", links.join(", "));
        let taken = |name: &str| kinds.iter().any(|kind| kind.0.name == name);
        let writer = Writer { is_kind: &taken };
        for (kind, schema) in &kinds {
            page += &format!("\n## {}\n", kind.name);
            page += &writer.section(schema, kind.public);
            if Shape::new(&definitions, schema).is_placeable() {
                let mark = if kind.names_scenery { ", with the extra `marker`," } else { "" };
                page += &format!("\nA glTF node named `{}.NAME`{mark} makes one too.\n", kind.name);
            }
        }
        page += "\n## Parts of resources\n";
        for (name, schema) in &definitions {
            page += &format!("\n### {}\n{}", writer.title(name), writer.section(schema, &[]));
        }
        page
    }
}

struct Writer<'a> {
    is_kind: &'a dyn Fn(&str) -> bool,
}

impl Writer<'_> {
    /// `DamageDef` becomes `damage`.
    fn title(&self, name: &str) -> String {
        let mut title = String::new();
        for letter in name.strip_suffix("Def").unwrap_or(name).chars() {
            title.extend((letter.is_uppercase() && !title.is_empty()).then_some(' '));
            title.extend(letter.to_lowercase());
        }
        if (self.is_kind)(&title) { title + " table" } else { title }
    }

    fn section(&self, schema: &Json, public: &[&str]) -> String {
        let mut text = schema["description"].as_str().map(|about| format!("\n{about}\n")).unwrap_or_default();
        let (mut fields, mut choices) = (self.fields(schema, "", public), String::new());
        for option in parts(schema).chain(schema.get("enum").map(|_| schema)) {
            let words = option["enum"].as_array().into_iter().flatten().chain(option.get("const"));
            let about = if std::ptr::eq(option, schema) { String::new() } else { about(option) };
            words.for_each(|word| choices += &format!("| `{word}` | | {about} |\n"));
            for (key, value) in option["properties"].as_object().into_iter().flatten() {
                choices += &format!("| `{key} =` | {} | {about} |\n", self.sort(value));
                fields += &self.fields(value, &format!("{key}."), public);
            }
        }
        if !choices.is_empty() {
            text += &format!("\n| one of | value | meaning |\n|---|---|---|\n{choices}");
        }
        if !fields.is_empty() {
            text += &format!("\n| field | value | default | meaning |\n|---|---|---|---|\n{fields}");
        } else if choices.is_empty() {
            let has_none = schema["type"] == "object" && !schema["additionalProperties"].is_object();
            text += &if has_none {
                "\nIt has no fields.\n".into()
            } else {
                format!("\nIts value: {}.\n", self.sort(schema))
            };
        }
        text
    }

    /// Rows of a table, with the required fields first.
    fn fields(&self, schema: &Json, prefix: &str, public: &[&str]) -> String {
        let is_required =
            |name: &str| schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name));
        let mut fields: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
        fields.sort_by_key(|field| !is_required(field.0));
        let rows = fields.into_iter().map(|(name, field)| {
            let default = match &field["default"] {
                _ if is_required(name) => "required".into(),
                Json::Null | Json::Object(_) => String::new(),
                value if value == "" || value.as_array().is_some_and(Vec::is_empty) => String::new(),
                value => format!("`{value}`"),
            };
            let mark = if public.contains(&name.as_str()) { " *Public.*" } else { "" };
            format!("| `{prefix}{name}` | {} | {default} | {}{mark} |\n", self.sort(field), about(field))
        });
        rows.collect()
    }

    /// What sort of value a schema allows.
    fn sort(&self, schema: &Json) -> String {
        if let Some(name) = referent(schema) {
            let title = self.title(name);
            return format!("[{title}](#{})", title.replace(' ', "-"));
        }
        let options: Vec<_> =
            parts(schema).filter(|it| it["type"] != "null").map(|it| self.sort(it)).collect();
        match schema["type"].as_str().or(schema["type"][0].as_str()) {
            _ if !options.is_empty() => options.join(" or "),
            Some("string")
                if let Some(kind) = schema["title"].as_str().and_then(|it| it.strip_suffix(" NAME")) =>
            {
                format!("[{kind}](#{kind}) name")
            }
            Some("string") => "text".into(),
            Some("integer") => "whole number".into(),
            Some("number") => "number".into(),
            Some("boolean") => "true or false".into(),
            Some("array") if schema["maxItems"] == 3 && schema["items"]["type"] == "number" => "point".into(),
            Some("array") if schema["items"].is_object() => {
                format!("list of {}", self.sort(&schema["items"]))
            }
            Some("array") => "list".into(),
            Some("object") if schema["additionalProperties"].is_object() => {
                format!("table of {}", self.sort(&schema["additionalProperties"]))
            }
            Some(_) => "table".into(),
            None => "anything".into(),
        }
    }
}

/// A description, as one cell of a table.
fn about(schema: &Json) -> String {
    let words: Vec<_> = schema["description"].as_str().unwrap_or_default().split_whitespace().collect();
    words.join(" ").replace('|', "\\|")
}
