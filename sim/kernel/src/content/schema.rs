//! JSON Schema of content files, for editors.

use schemars::generate::SchemaSettings;
use serde_json::{Map, Value as Json, json};

use super::{
    Kind,
    draft::{narrowed, whole},
    inherit::{ABSTRACT, EXTENDS},
};

/// Each kind's schema as its type gives it: for a whole resource.
pub(crate) struct Schemas {
    pub(super) kinds: Vec<(Kind, Json)>,
    pub(super) definitions: Map<String, Json>,
}

impl Schemas {
    pub(crate) fn new(kinds: impl Iterator<Item = Kind>) -> Self {
        // Editors of TOML know draft 7 best.
        let mut generator = SchemaSettings::draft07().into_generator();
        let kinds = kinds.map(|kind| {
            let mut schema = (kind.schema)(&mut generator);
            generator.transforms_mut().for_each(|transform| transform.transform(&mut schema));
            (kind, schema.to_value())
        });
        let mut schemas = Self { kinds: kinds.collect(), definitions: generator.take_definitions(true) };
        schemas
            .kinds
            .iter_mut()
            .map(|kind| &mut kind.1)
            .chain(schemas.definitions.values_mut())
            .for_each(tidy_numbers);
        schemas
    }

    pub(crate) fn into_json_schema(self) -> String {
        let Self { kinds, mut definitions } = self;
        definitions.values_mut().for_each(loosen);
        let kinds = kinds.into_iter().map(|(kind, mut schema)| {
            loosen(&mut schema);
            if !schema.is_object() {
                schema = json!({});
            }
            let fields = &mut schema["properties"];
            fields[EXTENDS] = json!({ "type": "string", "description": "The resource of this kind that it inherits from." });
            fields[ABSTRACT] = json!({ "type": "boolean", "description": "It is only a prototype to extend, and may lack fields." });
            let about = schema.get("description").cloned().unwrap_or(json!(""));
            (kind.name.to_owned(), json!({ "type": "object", "description": about, "additionalProperties": schema }))
        });
        let schema = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "Throng content",
            "type": "object",
            "properties": kinds.collect::<Map<_, _>>(),
            "additionalProperties": false,
            "definitions": definitions,
        });
        format!("{schema:#}\n")
    }
}

/// Defaults as a designer would write them.
fn tidy_numbers(json: &mut Json) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(tidy_numbers),
        Json::Object(fields) => fields.values_mut().for_each(tidy_numbers),
        Json::Number(number) if number.is_f64() => {
            let number = narrowed(number.as_f64().unwrap_or_default());
            *json = whole(number).map_or(number.into(), Json::from);
        }
        _ => {}
    }
}

/// Lets a table be partial, and takes out what TOML and strict validators have no use for.
fn loosen(schema: &mut Json) {
    let Json::Object(keywords) = schema else {
        return schema.as_array_mut().into_iter().flatten().for_each(loosen);
    };
    keywords.retain(|key, value| {
        !(key == "required" || key == "format" || (key == "default" && value.is_null()))
    });
    // A partial table may match several alternatives.
    if let Some(alternatives) = keywords.remove("oneOf") {
        keywords.insert("anyOf".into(), alternatives);
    }
    for (key, value) in keywords {
        match (key.as_str(), value) {
            ("type", value @ Json::Array(_)) if value[1] == "null" && value.get(2).is_none() => {
                *value = value[0].take()
            }
            ("anyOf", Json::Array(options)) => {
                options.retain(|option| option["type"] != "null");
                options.iter_mut().for_each(loosen);
            }
            ("properties" | "patternProperties", Json::Object(fields)) => {
                fields.values_mut().for_each(loosen)
            }
            ("allOf" | "items" | "additionalProperties", inner) => loosen(inner),
            _ => {}
        }
    }
}
