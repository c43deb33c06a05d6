//! What a field may hold, read from its kind's JSON Schema. Cells and extras have no types of their own.

use serde_json::{Map, Value as Json};

/// References and alternatives followed from one schema, which may refer to itself.
const HOPS: usize = 8;

#[derive(Clone)]
pub(super) struct Shape<'a> {
    definitions: &'a Map<String, Json>,
    /// Every schema that a value might match, with references and alternatives opened.
    options: Vec<&'a Json>,
}

/// The name of the definition that a schema refers to.
pub(super) fn referent(schema: &Json) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

/// The schemas that one is a choice or a blend of.
pub(super) fn parts(schema: &Json) -> impl Iterator<Item = &Json> {
    ["allOf", "anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten()
}

impl<'a> Shape<'a> {
    pub(super) fn new(definitions: &'a Map<String, Json>, schema: &'a Json) -> Self {
        Self { definitions, options: Vec::new() }.of([schema])
    }

    fn of(&self, schemas: impl IntoIterator<Item = &'a Json>) -> Self {
        let mut shape = Self { definitions: self.definitions, options: Vec::new() };
        schemas.into_iter().for_each(|schema| shape.open(schema, HOPS));
        shape
    }

    fn open(&mut self, schema: &'a Json, hops: usize) {
        let referred = referent(schema).and_then(|name| self.definitions.get(name));
        let inner: Vec<_> = referred.into_iter().chain(parts(schema)).collect();
        if *schema != false && (inner.is_empty() || schema.get("properties").is_some()) {
            self.options.push(schema);
        }
        inner.into_iter().filter(|_| hops > 0).for_each(|inner| self.open(inner, hops - 1));
    }

    /// Whether it may be of a JSON Schema type, such as `integer`.
    pub(super) fn allows(&self, name: &str) -> bool {
        self.options.iter().any(|option| match &option["type"] {
            Json::Array(names) => names.iter().any(|it| it == name),
            Json::Null => name == "string" || (option.get("enum").is_none() && option.get("const").is_none()),
            only => only == name,
        })
    }

    /// The words that it may be, if it is a choice.
    pub(super) fn words(&self) -> Vec<&'a str> {
        let listed =
            |option: &'a Json| option["enum"].as_array().into_iter().flatten().chain([&option["const"]]);
        self.options.iter().copied().flat_map(listed).filter_map(Json::as_str).collect()
    }

    pub(super) fn field_names(&self) -> Vec<&'a str> {
        let tables = self.options.iter().filter_map(|option| option["properties"].as_object());
        let mut names: Vec<_> = tables.flat_map(Map::keys).map(String::as_str).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Whether a kind's resources have a place on a map.
    pub(super) fn is_placeable(&self) -> bool {
        let has = |name| self.options.iter().any(|option| option["properties"].get(name).is_some());
        has("map") && (has("at") || has("points"))
    }

    pub(super) fn field(&self, name: &str) -> Self {
        self.of(self.options.iter().filter_map(|option| option["properties"].get(name)))
    }

    /// Whether a field's description says that it is in a unit, such as `percent` or `seconds`.
    pub(super) fn is_in(&self, unit: &str, name: &str) -> bool {
        let mut texts =
            self.options.iter().filter_map(|option| option["properties"][name]["description"].as_str());
        texts.any(|text| {
            let text = text.to_lowercase().replace('\n', " ");
            text.trim_start_matches("the ").starts_with(unit) || text.contains(&format!(" in {unit}"))
        })
    }

    /// What it holds under keys of the designer's choice, if it has such.
    pub(super) fn any_field(&self) -> Option<Self> {
        let open =
            |&option: &&'a Json| option.get("additionalProperties").or((*option == true).then_some(option));
        Some(self.of(self.options.iter().filter_map(open))).filter(|shape| !shape.options.is_empty())
    }

    /// What it is a list of, if it may be a list.
    pub(super) fn item(&self) -> Option<Self> {
        let items = self.options.iter().filter_map(|option| option.get("items"));
        let items =
            items.flat_map(|items| items.as_array().map_or(std::slice::from_ref(items), Vec::as_slice));
        Some(self.of(items)).filter(|shape| !shape.options.is_empty())
    }

    /// The number of its items, if that is fixed.
    pub(super) fn length(&self) -> Option<usize> {
        let fixed = |option: &&Json| option["minItems"].as_u64().filter(|&least| option["maxItems"] == least);
        self.options.iter().find_map(fixed).map(|length| length as usize)
    }
}
