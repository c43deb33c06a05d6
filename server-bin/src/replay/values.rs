//! Encoded fields and events as JSON, by their types in the schema.

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use throng_schema::{Type, decode, varint};

/// Null if the bytes are not of the type.
pub(super) fn json(ty: &Type, mut bytes: &[u8]) -> Value {
    take(ty, &mut bytes).unwrap_or_default()
}

fn take(ty: &Type, bytes: &mut &[u8]) -> Option<Value> {
    fn scalar<T: DeserializeOwned>(ty: &Type, bytes: &mut &[u8]) -> Option<T> {
        decode(ty.take(bytes).ok()?).ok()
    }
    Some(match ty {
        Type::Bool => scalar::<bool>(ty, bytes)?.into(),
        Type::U8 => scalar::<u8>(ty, bytes)?.into(),
        Type::U16 | Type::U32 | Type::U64 | Type::Entity => scalar::<u64>(ty, bytes)?.into(),
        Type::I32 | Type::I64 => scalar::<i64>(ty, bytes)?.into(),
        Type::F32 => scalar::<f32>(ty, bytes)?.into(),
        Type::Vec3 => json!(scalar::<[f32; 3]>(ty, bytes)?),
        Type::Text => scalar::<String>(ty, bytes)?.into(),
        Type::Option(_) if varint::read(bytes)? == 0 => Value::Null,
        Type::Option(inner) => take(inner, bytes)?,
        Type::List(inner) => (0..varint::read(bytes)?).map(|_| take(inner, bytes)).collect::<Option<_>>()?,
        Type::Record(members) => members
            .iter()
            .map(|(name, member)| Some((name.clone(), take(member, bytes)?)))
            .collect::<Option<_>>()?,
        _ => return None,
    })
}
