//! Bindings for JavaScript: JSDoc types, and a checked face on the library's client.
//!
//! The library decodes by the server's schema, so names stay as they are, in quotes where they need them.

use throng_client::binding::{Table, signature};
use throng_schema::{Schema, Type};

use super::{NOTICE, model::components, names::utf16_literal};

fn quoted(name: &str) -> String {
    utf16_literal(name, '\'')
}

fn property(name: &str) -> String {
    let bare = name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if bare { name.into() } else { quoted(name) }
}

fn spell(ty: &Type) -> String {
    match ty {
        Type::Bool => "boolean".into(),
        Type::U64 | Type::I64 | Type::Entity => "bigint".into(),
        Type::Text => "string".into(),
        Type::Vec3 => "Vec3".into(),
        Type::Option(inner) => format!("{} | null", spell(inner)),
        Type::List(inner) => format!("Array<{}>", spell(inner)),
        Type::Record(members) if members.is_empty() => "Record<string, never>".into(),
        Type::Record(members) => {
            let members = members.iter().map(|(name, ty)| format!("{}: {}", property(name), spell(ty)));
            format!("{{{}}}", Vec::from_iter(members).join(", "))
        }
        _ => "number".into(),
    }
}

fn typedef<'a>(name: &str, members: impl Iterator<Item = (&'a str, String)>) -> String {
    let members = String::from_iter(members.map(|(name, ty)| format!(" *   {}: {ty},\n", property(name))));
    format!("\n/**\n * @typedef {{{{\n{members} * }}}} {name}\n */\n")
}

fn pairs<'a>(indent: &str, pairs: impl Iterator<Item = (&'a str, String)>) -> String {
    pairs.map(|(name, value)| format!("{indent}[{}, {value}],\n", quoted(name))).collect()
}

pub(super) fn generate(schema: &Schema) -> String {
    let mut text = format!("// {NOTICE}\n\n/** @typedef {{{{x: number, y: number, z: number}}}} Vec3 */\n");
    let mut signatures = String::new();
    for (table, name) in Table::ALL.into_iter().zip(["Fields", "Commands", "Events"]) {
        let entries = table.entries(schema);
        text += &typedef(name, entries.iter().map(|&(name, ty)| (name, spell(ty))));
        let entries = pairs("    ", entries.iter().map(|&(name, ty)| (name, quoted(&signature(ty)))));
        signatures += &format!("  {table}: new Map([\n{entries}  ]),\n");
    }
    let components = components(schema);
    let each = |part: fn(&str, String) -> String, [open, close]: [char; 2]| {
        components.iter().map(move |(name, parts)| {
            let parts = parts.iter().map(|&(number, name)| part(name, quoted(&schema.fields[number].name)));
            (*name, format!("{open}{}{close}", Vec::from_iter(parts).join(", ")))
        })
    };
    text += &typedef(
        "Components",
        each(|name, field| format!("{}?: Fields[{field}]", property(name)), ['{', '}']),
    );
    let parts = pairs("  ", each(|name, field| format!("[{}, {field}]", quoted(name)), ['[', ']']));
    format!(
        "{text}\n/** @type {{Record<Table, Map<string, string>>}} */\nconst SIGNATURES = {{\n{signatures}}};\n\n\
         /** @type {{Map<string, string[][]>}} */\nconst COMPONENTS = new Map([\n{parts}]);\n\n{}",
        include_str!("bind.js.in")
    )
}
