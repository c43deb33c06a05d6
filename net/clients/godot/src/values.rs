//! Values of the schema as Variants, by way of the client's JSON form.

use godot::prelude::*;
use throng_client::value::{self, Value};
use throng_schema::{EntityId, Type};

/// Stands for no entity where a script has an `int`. Zero is an id.
pub(crate) const NO_ENTITY: i64 = -1;

pub(crate) fn from_id(id: EntityId) -> i64 {
    id.to_bits().cast_signed()
}

pub(crate) fn to_id(id: i64) -> EntityId {
    EntityId::from_bits(id.cast_unsigned())
}

pub(crate) fn from_vec3(vector: glam::Vec3) -> Vector3 {
    Vector3::from_array(vector.to_array())
}

pub(crate) fn to_vec3(vector: Vector3) -> glam::Vec3 {
    vector.to_array().into()
}

/// Its +z, which is the front of a model, points along `facing`.
pub(crate) fn transform(position: glam::Vec3, facing: u16) -> Transform3D {
    let angle = f32::from(facing) * (std::f32::consts::TAU / 65_536.0);
    Transform3D::new(Basis::from_axis_angle(Vector3::UP, angle), from_vec3(position))
}

pub(crate) fn dictionary<'a>(members: impl IntoIterator<Item = (&'a str, Variant)>) -> VarDictionary {
    let mut out = VarDictionary::new();
    members.into_iter().for_each(|(name, value)| out.set(&name.to_variant(), &value));
    out
}

pub(crate) fn decode(ty: &Type, bytes: &[u8]) -> Variant {
    value::decode(ty, bytes).map(|value| typed(ty, &value)).unwrap_or_default()
}

fn typed(ty: &Type, value: &Value) -> Variant {
    match (ty, value) {
        (Type::Option(inner), _) => typed(inner, value),
        (Type::Vec3, Value::Array(_)) => {
            Vector3::from_array([0, 1, 2].map(|axis| value[axis].as_f64().unwrap_or(0.0) as f32)).to_variant()
        }
        (Type::List(inner), Value::Array(items)) => {
            VarArray::from_iter(items.iter().map(|item| typed(inner, item))).to_variant()
        }
        (Type::Record(members), Value::Object(_)) => {
            dictionary(members.iter().map(|(name, ty)| (name.as_str(), typed(ty, &value[name])))).to_variant()
        }
        _ => from_json(value),
    }
}

/// Unlike Godot's own reader of JSON, it keeps integers whole.
pub(crate) fn from_json(value: &Value) -> Variant {
    match value {
        Value::Null => Variant::nil(),
        Value::Bool(truth) => truth.to_variant(),
        Value::Number(number) => match number.as_i64().or(number.as_u64().map(u64::cast_signed)) {
            Some(whole) => whole.to_variant(),
            None => number.as_f64().unwrap_or(0.0).to_variant(),
        },
        Value::String(text) => text.as_str().to_variant(),
        Value::Array(items) => VarArray::from_iter(items.iter().map(from_json)).to_variant(),
        Value::Object(members) => {
            dictionary(members.iter().map(|(name, value)| (name.as_str(), from_json(value)))).to_variant()
        }
    }
}

/// The type leads, so an array that holds itself is followed no deeper than the type goes.
pub(crate) fn to_json(ty: &Type, value: &Variant) -> Value {
    let text = || {
        let is_text = matches!(value.get_type(), VariantType::STRING | VariantType::STRING_NAME);
        is_text.then(|| value.to_string())
    };
    let whole = || {
        // Godot's JSON and its sliders give whole numbers as floats.
        let float = value.try_to::<f64>().ok().filter(|it| it.fract() == 0.0 && it.abs() < 2f64.powi(53));
        value.try_to::<i64>().ok().or(float.map(|float| float as i64))
    };
    let converted = match ty {
        Type::Option(inner) if value.is_nil() || (**inner == Type::Entity && whole() == Some(NO_ENTITY)) => {
            Some(Value::Null)
        }
        Type::Option(inner) => Some(to_json(inner, value)),
        Type::Bool => value.try_to::<bool>().ok().map(Value::from),
        Type::Text => text().map(Value::from),
        Type::F32 => value
            .try_to::<f64>()
            .ok()
            .filter(|it| it.is_finite())
            .map(Value::from)
            .or(whole().map(Value::from)),
        Type::Vec3 => value.try_to::<Vector3>().ok().map(|vector| Value::from(vector.to_array().to_vec())),
        Type::List(inner) => {
            let items = value.try_to_relaxed::<AnyArray>().ok();
            items.map(|items| items.iter_shared().map(|item| to_json(inner, &item)).collect())
        }
        Type::Record(members) => value.try_to::<AnyDictionary>().ok().map(|given| {
            let member = |(key, value): (Variant, Variant)| {
                let name = key.to_string();
                let known = members.iter().find(|member| member.0 == name);
                (name, known.map_or(Value::Null, |(_, ty)| to_json(ty, &value)))
            };
            given.iter_shared().map(member).collect()
        }),
        _ => whole().map(Value::from).or_else(|| text().map(Value::from)),
    };
    // What does not fit becomes something that the encoder refuses, since its error names the place.
    converted.unwrap_or_else(|| if *ty == Type::Bool { Value::from(0) } else { Value::from(false) })
}
