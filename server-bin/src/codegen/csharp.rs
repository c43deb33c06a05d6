//! Bindings for C# 8, over the `Throng` assembly. They are structs, and use no reflection.

use throng_client::binding::signature;
use throng_schema::{Schema, Type};

use super::{
    NOTICE,
    model::{Entry, Model, Record, Shape, components},
    names::{Scope, pascal, utf16_literal},
};

/// What every type inherits. Keywords are all in lower case, so no name here is one.
const INHERITED: &str = "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";
/// Names are spelled from the root, so that none of the game's can hide one.
const SDK: &str = "global::Throng";

fn spell(shape: &Shape) -> String {
    match shape {
        Shape::Option(inner) => format!("{SDK}.Option<{}>", spell(inner)),
        Shape::List(inner) => format!("{}[]", spell(inner)),
        Shape::Record(name) => format!("{SDK}.Game.Types.{name}"),
        Shape::Scalar(Type::Entity) => format!("{SDK}.EntityId"),
        Shape::Scalar(Type::Vec3) => format!("{SDK}.Vec3"),
        Shape::Scalar(scalar) => String::from(match scalar {
            Type::Bool => "bool",
            Type::U8 => "byte",
            Type::U16 => "ushort",
            Type::U32 => "uint",
            Type::U64 => "ulong",
            Type::I32 => "int",
            Type::I64 => "long",
            Type::F32 => "float",
            _ => "string",
        }),
    }
}

/// An expression that reads from the reader `r<depth>`.
fn read(shape: &Shape, depth: usize) -> String {
    let inside = |method, inner| format!("r{depth}.{method}(r{} => {})", depth + 1, read(inner, depth + 1));
    match shape {
        Shape::Option(inner) => inside("Option", inner),
        Shape::List(inner) => inside("List", inner),
        Shape::Record(_) => format!("r{depth}.Record<{}>()", spell(shape)),
        Shape::Scalar(scalar) => format!("r{depth}.{}()", pascal(&signature(scalar))),
    }
}

/// An expression that writes `value` to the writer `w<depth>`.
fn write(shape: &Shape, value: &str, depth: usize) -> String {
    let (next, item) = (depth + 1, format!("v{}", depth + 1));
    let inside = |method, inner| {
        format!("w{depth}.{method}({value}, (w{next}, {item}) => {})", write(inner, &item, next))
    };
    match shape {
        Shape::Option(inner) => inside("Option", inner),
        Shape::List(inner) => inside("List", inner),
        Shape::Record(_) => format!("w{depth}.Record({value})"),
        Shape::Scalar(scalar) => format!("w{depth}.{}({value})", pascal(&signature(scalar))),
    }
}

/// A member may not have the name of its type.
fn scope_of(ty: &str) -> Scope {
    Scope::new(&format!("{INHERITED} {ty}"))
}

fn method(head: &str, statements: impl Iterator<Item = String>) -> String {
    let body = String::from_iter(statements.map(|statement| format!("            {statement};\n")));
    format!("\n        void {SDK}.{head}\n        {{\n{body}        }}\n")
}

fn record(Record { name, members }: &Record, interface: &str, properties: &str) -> String {
    let mut scope = scope_of(name);
    let members = Vec::from_iter(members.iter().map(|(name, shape)| (scope.claim(&pascal(name)), shape)));
    let fields = members.iter().map(|(name, shape)| format!("        public {} {name};\n", spell(shape)));
    let reads = members.iter().map(|(name, shape)| format!("{name} = {}", read(shape, 0)));
    let writes = members.iter().map(|(name, shape)| write(shape, name, 0));
    format!(
        "    public struct {name} : {SDK}.{interface}\n    {{\n{}{properties}{}{}    }}\n",
        String::from_iter(fields),
        method(&format!("IRecord.Read({SDK}.Reader r0)"), reads),
        method(&format!("IRecord.Write({SDK}.Writer w0)"), writes),
    )
}

fn message(Entry { name, key, value, .. }: &Entry<Record>, interface: &str) -> String {
    let name = utf16_literal(name, '"');
    let properties = format!(
        "\n        ulong {SDK}.IMessage.Key => {key:#018x};\n        string {SDK}.IMessage.Name => {name};\n"
    );
    record(value, interface, &properties)
}

fn namespace(name: &str, items: impl IntoIterator<Item = String>) -> String {
    format!("\nnamespace Throng.Game{name}\n{{\n{}}}\n", Vec::from_iter(items).join("\n"))
}

pub(super) fn generate(schema: &Schema) -> String {
    let (model, mut scope) = (Model::new(schema), scope_of("Fields"));
    let names = Vec::from_iter(model.fields.iter().map(|field| scope.claim(&pascal(&field.name))));
    let fields = model.fields.iter().zip(&names).map(|(Entry { name, key, value, .. }, field)| {
        let (ty, name) = (format!("{SDK}.Field<{}>", spell(value)), utf16_literal(name, '"'));
        let made = format!("new {ty}({key:#018x}, {name}, r0 => {})", read(value, 0));
        format!("        public static readonly {ty} {field} =\n            {made};\n")
    });
    let fields = format!("    public static class Fields\n    {{\n{}    }}\n", String::from_iter(fields));

    let signatures = model.signatures().into_iter().map(|(table, name, ty)| {
        let (name, ty) = (utf16_literal(name, '"'), utf16_literal(ty, '"'));
        format!("            new {SDK}.Signature({}, {name}, {ty}),\n", table as u8)
    });
    let signatures = format!(
        "    public static class Schema\n    {{\n        // For Client.Mismatches.\n        \
         public static readonly {SDK}.Signature[] All =\n        {{\n{}        }};\n    }}\n",
        String::from_iter(signatures)
    );

    let mut scope = Scope::new("");
    let components = components(schema).into_iter().map(|(component, parts)| {
        let name = scope.claim(&pascal(component));
        let mut members = scope_of(&name);
        let parts =
            Vec::from_iter(parts.iter().map(|&(number, part)| (members.claim(&pascal(part)), number)));
        let declared = parts.iter().map(|(part, number)| {
            format!("        public {SDK}.Option<{}> {part};\n", spell(&model.fields[*number].value))
        });
        let fills = parts.iter().map(|(part, number)| {
            format!("{part} = client.Get(entity, {SDK}.Game.Fields.{})", names[*number])
        });
        let fill = method(&format!("IComponent.Fill({SDK}.Client client, {SDK}.EntityId entity)"), fills);
        format!(
            "    public struct {name} : {SDK}.IComponent\n    {{\n{}{fill}    }}\n",
            String::from_iter(declared)
        )
    });
    [
        format!("// <auto-generated/>\n// {NOTICE}\n#pragma warning disable 1591\n"),
        namespace("", [fields, signatures]),
        namespace(".Components", components),
        namespace(".Commands", model.commands.iter().map(|command| message(command, "ICommand"))),
        namespace(".Events", model.events.iter().map(|event| message(event, "IEvent"))),
        namespace(".Types", model.types.iter().map(|ty| record(ty, "IRecord", ""))),
    ]
    .concat()
}
