//! Bindings for C++17, over `throng.hpp`.

use throng_client::binding::signature;
use throng_schema::{Schema, Type};

use super::{
    NOTICE,
    model::{Entry, Model, Record, Shape, components},
    names::{Scope, octal_literal, pascal, snake},
};

/// Keywords, and macros of compilers and of common headers.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t \
    char16_t char32_t class compl concept const consteval constexpr constinit const_cast continue \
    contract_assert co_await co_return co_yield decltype default delete do double dynamic_cast else enum \
    explicit export extern false float for friend goto if inline int long mutable namespace new noexcept not \
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires return short \
    signed sizeof static static_assert static_cast struct switch template this thread_local throw true try \
    typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq \
    errno stdin stdout stderr linux unix i386 near far small hyper interface pascal cdecl";

/// Names are spelled from the root, so that no member can hide one.
fn spell(shape: &Shape) -> String {
    match shape {
        Shape::Option(inner) => format!("::std::optional<{}>", spell(inner)),
        Shape::List(inner) => format!("::std::vector<{}>", spell(inner)),
        Shape::Record(name) => format!("::throng::game::types::{name}"),
        Shape::Scalar(Type::Bool) => "bool".into(),
        Shape::Scalar(Type::F32) => "float".into(),
        Shape::Scalar(Type::Text) => "::std::string".into(),
        Shape::Scalar(Type::Entity) => "::throng::Entity".into(),
        Shape::Scalar(Type::Vec3) => "::throng::Vec3".into(),
        Shape::Scalar(integer) => {
            format!("::std::{}_t", signature(integer).replace('i', "int").replace('u', "uint"))
        }
    }
}

#[derive(Default)]
struct Text {
    declarations: String,
    layouts: String,
}

impl Text {
    fn namespace(&mut self, name: &str, fill: impl FnOnce(&mut Self)) {
        self.declarations += &format!("\nnamespace throng::game::{name} {{\n");
        fill(self);
        self.declarations += &format!("}} // namespace throng::game::{name}\n");
    }

    /// Declares a struct, and returns a pointer to each member.
    fn declare<'a>(&mut self, name: &str, members: impl Iterator<Item = (&'a str, String)>) -> Vec<String> {
        let (mut scope, mut pointers) = (Scope::new(RESERVED), Vec::new());
        self.declarations += &format!("struct {name} {{\n");
        for (member, ty) in members {
            let member = scope.claim(&snake(member));
            self.declarations += &format!("    {ty} {member}{{}};\n");
            pointers.push(format!("&T::{member}"));
        }
        self.declarations += "};\n";
        pointers
    }

    fn layout(&mut self, path: &str, constants: &[String]) {
        self.layouts += &format!("template <> struct Layout<game::{path}> {{\n    using T = game::{path};\n");
        self.layouts.extend(constants.iter().map(|constant| format!("    static constexpr {constant};\n")));
        self.layouts += "};\n";
    }

    fn record(&mut self, namespace: &str, Record { name, members }: &Record, mut constants: Vec<String>) {
        let pointers = self.declare(name, members.iter().map(|(name, shape)| (&**name, spell(shape))));
        constants.push(format!("auto members = std::make_tuple({})", pointers.join(", ")));
        self.layout(&format!("{namespace}::{name}"), &constants);
    }
}

pub(super) fn generate(schema: &Schema) -> String {
    let (model, mut text) = (Model::new(schema), Text::default());
    text.namespace("types", |text| model.types.iter().for_each(|it| text.record("types", it, Vec::new())));

    let mut scope = Scope::new(RESERVED);
    let fields = Vec::from_iter(model.fields.iter().map(|field| scope.claim(&snake(&field.name))));
    text.namespace("fields", |text| {
        for (Entry { name, key, value, .. }, field) in model.fields.iter().zip(&fields) {
            let (ty, name) = (spell(value), octal_literal(name));
            text.declarations += &format!("inline constexpr Field<{ty}> {field}{{{key:#018x}u, {name}}};\n");
        }
    });
    text.namespace("components", |text| {
        let mut scope = Scope::new("");
        for (component, parts) in components(schema) {
            let name = scope.claim(&pascal(component));
            let optional = |number: usize| format!("::std::optional<{}>", spell(&model.fields[number].value));
            let pointers = text.declare(&name, parts.iter().map(|&(number, part)| (part, optional(number))));
            let pairs = pointers.iter().zip(parts).map(|(pointer, (number, _))| {
                format!("\n        std::make_pair({pointer}, game::fields::{})", fields[number])
            });
            let fields = format!("auto fields = std::make_tuple({})", Vec::from_iter(pairs).join(","));
            text.layout(&format!("components::{name}"), &[fields]);
        }
    });
    for (namespace, entries) in [("commands", &model.commands), ("events", &model.events)] {
        text.namespace(namespace, |text| {
            for Entry { table, name, key, value, .. } in entries {
                let constants = vec![
                    format!("std::uint32_t table = {}", *table as u8),
                    format!("std::uint64_t key = {key:#018x}u"),
                    format!("const char *name = {}", octal_literal(name)),
                ];
                text.record(namespace, value, constants);
            }
        });
    }

    let signatures = Vec::from_iter(model.signatures().into_iter().map(|(table, name, ty)| {
        format!("    {{{}, {}, {}}},\n", table as u8, octal_literal(name), octal_literal(ty))
    }));
    let Text { declarations, layouts } = text;
    format!(
        "// {NOTICE}\n#pragma once\n\n#include <array>\n\n#include \"throng.hpp\"\n{declarations}\n\
         namespace throng::game {{\n// For Client::mismatches.\n\
         inline constexpr std::array<Signature, {}> schema{{{{\n{}}}}};\n}} // namespace throng::game\n\n\
         namespace throng {{\n{layouts}}} // namespace throng\n",
        signatures.len(),
        signatures.concat()
    )
}
