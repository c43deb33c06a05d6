//! Values of any schema as JSON, for code that has no Rust type for them.
//!
//! A record is an object, a list or a vec3 an array, none is `null`, and an entity is a number. A 64-bit
//! integer may also be given as text, and a member that is an option may be left out.
//!
//! ```
//! use throng_client::value::{decode, encode};
//! use throng_schema::Type;
//!
//! let cast = Type::Record(vec![("spell".into(), Type::Text), ("target".into(), Type::Entity)]);
//! let value = serde_json::json!({"spell": "heal", "target": 7});
//! assert_eq!(decode(&cast, &encode(&cast, &value)?)?, value);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use serde::{Serialize, de::DeserializeOwned};
pub use serde_json::Value;
use throng_schema::{Type, ValueError, encode_into, varint};

/// A value is not of the type that it was to be encoded as.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("value{path}: {cause}")]
pub struct Misfit {
    path: String,
    cause: String,
}

impl Misfit {
    fn new(cause: impl Into<String>) -> Self {
        Self { path: String::new(), cause: cause.into() }
    }

    fn within(self, step: String) -> Self {
        Self { path: step + &self.path, ..self }
    }
}

/// The value that is exactly `bytes`.
pub fn decode(ty: &Type, mut bytes: &[u8]) -> Result<Value, ValueError> {
    ty.check(bytes)?;
    read(ty, &mut bytes).ok_or(ValueError::Range)
}

fn read(ty: &Type, bytes: &mut &[u8]) -> Option<Value> {
    fn take<T: DeserializeOwned + Into<Value>>(bytes: &mut &[u8]) -> Option<Value> {
        let (value, rest) = postcard::take_from_bytes::<T>(bytes).ok()?;
        *bytes = rest;
        Some(value.into())
    }
    match ty {
        Type::Bool => take::<bool>(bytes),
        Type::U8 => take::<u8>(bytes),
        Type::U16 | Type::U32 | Type::U64 | Type::Entity => take::<u64>(bytes),
        Type::I32 | Type::I64 => take::<i64>(bytes),
        Type::F32 => take::<f32>(bytes),
        Type::Text => take::<String>(bytes),
        Type::Vec3 => (0..3).map(|_| take::<f32>(bytes)).collect(),
        Type::Option(inner) if *bytes.split_off_first()? == 1 => read(inner, bytes),
        Type::Option(_) => Some(Value::Null),
        Type::List(inner) => (0..varint::read(bytes)?).map(|_| read(inner, bytes)).collect(),
        Type::Record(members) => {
            members.iter().map(|(name, ty)| Some((name.clone(), read(ty, bytes)?))).collect()
        }
        _ => None,
    }
}

/// The bytes of `value` as a `ty`.
pub fn encode(ty: &Type, value: &Value) -> Result<Vec<u8>, Misfit> {
    let mut bytes = Vec::new();
    write(ty, value, &mut bytes).map(|()| bytes)
}

fn write(ty: &Type, value: &Value, out: &mut Vec<u8>) -> Result<(), Misfit> {
    fn put(value: Option<impl Serialize>, expected: &str, out: &mut Vec<u8>) -> Result<(), Misfit> {
        value.map(|value| encode_into(&value, out)).ok_or_else(|| Misfit::new(format!("expected {expected}")))
    }
    fn whole<T: TryFrom<i128>>(value: &Value) -> Option<T> {
        let number = value.as_number().and_then(|number| number.as_i128());
        let text = || value.as_str().filter(|_| size_of::<T>() == 8)?.parse().ok();
        number.or_else(text)?.try_into().ok()
    }
    let float = |value: &Value| value.as_f64().map(|wide| wide as f32).filter(|float| float.is_finite());
    match ty {
        Type::Bool => put(value.as_bool(), "true or false", out),
        Type::U8 => put(whole::<u8>(value), "a whole number from 0 to 255", out),
        Type::U16 => put(whole::<u16>(value), "a whole number from 0 to 65535", out),
        Type::U32 => put(whole::<u32>(value), "a whole number that fits a u32", out),
        Type::U64 => put(whole::<u64>(value), "a whole number that fits a u64", out),
        Type::I32 => put(whole::<i32>(value), "a whole number that fits an i32", out),
        Type::I64 => put(whole::<i64>(value), "a whole number that fits an i64", out),
        Type::Entity => put(whole::<u64>(value), "an entity's id", out),
        Type::F32 => put(float(value), "a number that fits an f32", out),
        Type::Text => put(value.as_str(), "text", out),
        Type::Vec3 => {
            let axes = value.as_array().and_then(|axes| axes.iter().map(float).collect::<Option<Vec<_>>>());
            put(axes.and_then(|axes| <[f32; 3]>::try_from(axes).ok()), "a list of three numbers", out)
        }
        Type::Option(inner) => {
            out.push(u8::from(!value.is_null()));
            if value.is_null() { Ok(()) } else { write(inner, value, out) }
        }
        Type::List(inner) => {
            put(value.as_array().map(Vec::len), "a list", out)?;
            let mut items = value.as_array().into_iter().flatten().enumerate();
            items
                .try_for_each(|(at, item)| write(inner, item, out).map_err(|it| it.within(format!("[{at}]"))))
        }
        Type::Record(members) => {
            let given = value.as_object().ok_or_else(|| Misfit::new("expected an object"))?;
            if let Some(unknown) = given.keys().find(|key| members.iter().all(|(name, _)| name != *key)) {
                return Err(Misfit::new(format!("there is no member {unknown:?}")));
            }
            members.iter().try_for_each(|(name, ty)| {
                write(ty, &value[name], out).map_err(|it| it.within(format!(".{name}")))
            })
        }
        _ => Err(Misfit::new("this client does not know its type")),
    }
}
