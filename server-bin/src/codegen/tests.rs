//! Keeps `net/clients/golden` current: byte vectors made by postcard from Rust's own types, and bindings
//! for their schema. The tests of each language, which `.ci/sdk` runs, compile against those.

use std::{fs, path::Path};

use glam::{Vec3, vec3};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_client::value;
use throng_schema::{
    Audience, CommandSpec, Delivery, Describe, EntityId, EventSpec, FieldSpec, Schema, Type, encode, record,
};
use throng_sim::Plugins;

use super::{Args, Language, run};

record! {
    #[derive(Serialize)]
    struct Scalars {
        flag: bool, byte: u8, small: u16, medium: u32, large: u64, signed: i32, long: i64, float: f32,
        text: String, entity: EntityId, place: Vec3,
    }
}
record! {
    #[derive(Serialize, Deserialize)]
    struct Stack { item: String, count: Option<u32> }
}
record! {
    #[derive(Serialize)]
    struct Nested { best: Option<Stack>, shelves: Vec<Vec<Stack>>, flags: Vec<bool> }
}

/// Keywords, macros, inherited members, names that collide, and names that are no identifiers.
const AWKWARD: [&str; 19] = [
    "class",
    "class_",
    "Class",
    "errno",
    "std",
    "key",
    "name",
    "members",
    "read",
    "to_string",
    "awkward",
    "throng",
    "fields",
    "2d",
    "",
    "é",
    "*/ \"\\'\n??/",
    "__proto__",
    "constructor",
];

fn schema() -> Schema {
    let awkward = Type::Record(AWKWARD.iter().map(|&name| (name.into(), Type::U8)).collect());
    let empty = Type::Record(Vec::new());
    let mut schema = Schema::default();
    for (name, ty) in [
        ("scalars", Scalars::describe()),
        ("nested", Nested::describe()),
        ("awkward", awkward),
        ("empty", empty),
        ("u16", Type::U16),
        ("i64", Type::I64),
        ("f32", Type::F32),
        ("texts", <Option<Vec<String>>>::describe()),
    ] {
        schema.events.push(EventSpec::new(name, ty, Audience::Owner));
    }
    // The stock game has these, but not with these types: they stand for bindings that are out of date.
    schema.events.push(EventSpec::new("content", Type::U8, Audience::Owner));
    schema.commands.push(CommandSpec::new("cast", Type::U8, Delivery::Stream));
    let stale = [
        ("health.max", Type::Text),
        ("health.current", Type::U32),
        ("bag.best", <Option<Stack>>::describe()),
    ];
    schema.fields.extend(stale.map(|(name, ty)| FieldSpec::new(name, ty, Audience::Everyone)));
    for name in ["class", "Class", "fields", "to_string", "__proto__", AWKWARD[16]] {
        schema.commands.push(CommandSpec::new(name, Type::U8, Delivery::Stream));
        schema.fields.push(FieldSpec::new(name, Type::U8, Audience::Owner));
        schema.fields.push(FieldSpec::new(format!("{name}.{name}"), Type::U8, Audience::Owner));
    }
    schema
}

/// Each event's name, its bytes, and its value with 64-bit integers as text.
fn vectors() -> Vec<(&'static str, Vec<u8>, Value)> {
    fn vector(name: &'static str, typed: impl Serialize, value: Value) -> (&'static str, Vec<u8>, Value) {
        (name, encode(&typed).to_vec(), value)
    }
    let scalars = |scalars: Scalars| {
        let mut value = serde_json::to_value(&scalars).unwrap();
        ["large", "long", "entity"].into_iter().for_each(|wide| value[wide] = value[wide].to_string().into());
        vector("scalars", scalars, value)
    };
    let nested = |nested: Nested| vector("nested", &nested, serde_json::to_value(&nested).unwrap());
    let stack = |item: &str, count| Stack { item: item.into(), count };
    let counted: [u8; AWKWARD.len()] = std::array::from_fn(|index| index as u8);
    vec![
        scalars(Scalars {
            flag: false,
            byte: 0,
            small: 127,
            medium: 128,
            large: 0,
            signed: i32::MIN,
            long: i64::MIN,
            float: -0.1,
            text: String::new(),
            entity: EntityId::from_bits(0),
            place: Vec3::ZERO,
        }),
        scalars(Scalars {
            flag: true,
            byte: 255,
            small: u16::MAX,
            medium: u32::MAX,
            large: u64::MAX,
            signed: i32::MAX,
            long: i64::MAX,
            float: f32::MAX,
            text: "\u{feff}é\0🐕".into(),
            entity: EntityId::from_bits((1 << 53) + 1),
            place: vec3(1.5, -2.0, 1e-40),
        }),
        nested(Nested { best: None, shelves: Vec::new(), flags: Vec::new() }),
        nested(Nested {
            best: Some(stack("fang", Some(0))),
            shelves: vec![Vec::new(), vec![stack("hide", None), stack("herb", Some(300))]],
            flags: vec![true, false],
        }),
        vector("awkward", counted, AWKWARD.into_iter().zip(counted).collect()),
        vector("empty", (), json!({})),
        vector("u16", 16_384_u16, json!(16_384)),
        vector("i64", -1_i64, json!("-1")),
        vector("texts", Some(["x".repeat(130)].to_vec()), json!(["x".repeat(130)])),
    ]
}

const INVALID: [(&str, &[u8]); 12] = [
    ("u16", &[]),
    ("u16", &[0x80]),
    ("u16", &[0x80, 0x80, 0x04]),
    ("u16", &[0x80, 0x80, 0x80, 0x00]),
    ("u16", &[1, 0]),
    ("i64", &[0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x02]),
    ("f32", &[0, 0, 0xc0, 0x7f]),
    ("f32", &[0, 0, 0x80, 0xff]),
    ("f32", &[0, 0, 0]),
    ("texts", &[2]),
    ("texts", &[1, 0xff, 0xff, 0xff, 0xff, 0x0f]),
    ("texts", &[1, 1, 2, b'x']),
];

#[track_caller]
fn assert_current(name: &str, text: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../net/clients/golden").join(name);
    if std::env::var_os("THRONG_BLESS").is_some() {
        fs::write(&file, text).unwrap();
    }
    let kept = fs::read_to_string(file).unwrap().replace("\r\n", "\n");
    assert!(
        kept == text,
        "{name} differs; if that is meant, run `THRONG_BLESS=1 cargo test -p throng --lib`"
    );
}

#[test]
fn the_golden_vectors_and_bindings_are_current() {
    let schema = schema();
    let line = |name: &str, bytes: &[u8], rest: String| {
        format!(r#"{{"event": "{name}", "bytes": "{}"{rest}}}"#, hex::encode(bytes))
    };
    let values = vectors()
        .into_iter()
        .map(|(name, bytes, value)| line(name, &bytes, format!(r#", "value": {value}"#)));
    let invalid = INVALID.map(|(name, bytes)| line(name, bytes, String::new())).join(",\n");
    let (described, values) = (hex::encode(encode(&schema)), Vec::from_iter(values).join(",\n"));
    let text = format!(
        "{{\"schema\": \"{described}\",\n\"values\": [\n{values}\n],\n\"invalid\": [\n{invalid}\n]}}\n"
    );
    assert_current("values.json", &text);
    for language in [Language::Js, Language::Cpp, Language::Csharp] {
        let (name, text) = language.generate(&schema);
        assert_current(name, &text);
    }
}

#[test]
fn rusts_dynamic_values_agree_with_the_golden_vectors() {
    let schema = schema();
    let ty = |name| &schema.events[usize::from(schema.event(name).unwrap().0)].ty;
    for (name, bytes, value) in vectors() {
        assert_eq!(value::encode(ty(name), &value).as_ref(), Ok(&bytes), "{value}");
        assert_eq!(value::encode(ty(name), &value::decode(ty(name), &bytes).unwrap()), Ok(bytes), "{value}");
    }
    for (name, bytes) in INVALID {
        assert!(value::decode(ty(name), bytes).is_err(), "{name} {bytes:?}");
    }
    for (name, value, cause) in [
        ("nested", json!({"shelves": [[], [{"item": 1}]]}), "value.shelves[1][0].item: expected text"),
        ("empty", json!({"extra": 1}), r#"value: there is no member "extra""#),
        ("u16", json!(1.5), "value: expected a whole number from 0 to 65535"),
        ("f32", json!(1e39), "value: expected a number that fits an f32"),
    ] {
        assert_eq!(value::encode(ty(name), &value).unwrap_err().to_string(), cause);
    }
}

#[test]
fn bindings_cover_the_stock_game_a_studios_plugin_and_the_realm_and_overwrite_only_their_own() {
    let folder = tempfile::tempdir().unwrap();
    let generate = |lang| {
        let args = Args {
            lang,
            out: folder.path().join("new"),
            source: crate::game::Source { assets: None, set: Vec::new() },
        };
        run(
            args,
            Plugins::stock().with(|registry| registry.command::<Stack>("tame", Delivery::Stream)),
            &crate::Services::stock(),
        )
    };
    for (lang, file, studio) in [
        (Language::Js, "bindings.js", "tame: {item: string, count: number | null},"),
        (Language::Cpp, "bindings.hpp", "struct Tame {\n    ::std::string item{};"),
        (Language::Csharp, "Bindings.cs", "public struct Tame : global::Throng.ICommand"),
    ] {
        let file = folder.path().join("new").join(file);
        generate(lang).and(generate(lang)).unwrap();
        let text = fs::read_to_string(&file).unwrap();
        for part in [studio, "health.current", "denied"] {
            assert!(text.contains(part), "{part} is not in {text}");
        }
        fs::write(&file, "my own").unwrap();
        assert!(generate(lang).unwrap_err().to_string().contains("was not generated"));
        assert_eq!(fs::read_to_string(file).unwrap(), "my own");
    }
}
