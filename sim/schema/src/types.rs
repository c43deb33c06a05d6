//! The shapes of values on the wire. Values are postcard; a [`Type`] lets code that knows no game
//! rule check them and step over them.

use glam::Vec3;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use smallvec::SmallVec;

use crate::{EntityId, limits::TYPE_DEPTH, varint};

/// One encoded value. Most are short, and need no allocation.
pub type Payload = SmallVec<[u8; 24]>;

/// The shape of a field, a command or an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Vec<Token>", try_from = "Vec<Token>")]
#[non_exhaustive]
pub enum Type {
    /// One byte, 0 or 1.
    Bool,
    /// One byte.
    U8,
    /// A varint.
    U16,
    /// A varint.
    U32,
    /// A varint.
    U64,
    /// A zigzag varint.
    I32,
    /// A zigzag varint.
    I64,
    /// Four little-endian bytes, finite.
    F32,
    /// A varint length, then UTF-8.
    Text,
    /// An [`EntityId`], as a varint.
    Entity,
    /// Three [`Type::F32`].
    Vec3,
    /// A byte 0, or a byte 1 and the value.
    Option(Box<Type>),
    /// A varint count, then the values.
    List(Box<Type>),
    /// Named members, in order.
    Record(Vec<(String, Type)>),
}

/// Why bytes are not a value of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ValueError {
    /// The bytes end inside the value.
    #[error("the value is cut short")]
    Short,
    /// Bytes follow the value.
    #[error("bytes follow the value")]
    Trailing,
    /// An integer or a tag is too large for its type.
    #[error("a number is out of range")]
    Range,
    /// A float is NaN or infinite.
    #[error("a number is NaN or infinite")]
    NotFinite,
    /// Text is not UTF-8.
    #[error("text is not UTF-8")]
    NotText,
    /// The payload passes its limit.
    #[error("the value is too long")]
    TooLong,
    /// The schema has no such command.
    #[error("no such command")]
    Unknown,
}

impl Type {
    /// Checks that `bytes` are exactly one value of this type.
    pub fn check(&self, mut bytes: &[u8]) -> Result<(), ValueError> {
        self.take(&mut bytes)?;
        if bytes.is_empty() { Ok(()) } else { Err(ValueError::Trailing) }
    }

    /// Checks one value at the front of `bytes`, and takes it off.
    pub fn take<'a>(&self, bytes: &mut &'a [u8]) -> Result<&'a [u8], ValueError> {
        let all = *bytes;
        self.skip(bytes)?;
        Ok(&all[..all.len() - bytes.len()])
    }

    /// Inlined into the loops below, so that a scalar member costs no call.
    #[inline(always)]
    fn skip(&self, bytes: &mut &[u8]) -> Result<(), ValueError> {
        match self {
            Type::Bool => flag(bytes).map(drop),
            Type::U8 => bytes.split_off_first().map(drop).ok_or(ValueError::Short),
            Type::U16 => integer(bytes, 16).map(drop),
            Type::U32 | Type::I32 => integer(bytes, 32).map(drop),
            Type::U64 | Type::I64 | Type::Entity => integer(bytes, 64).map(drop),
            Type::F32 => float(bytes),
            Type::Vec3 => (0..3).try_for_each(|_| float(bytes)),
            _ => self.skip_compound(bytes),
        }
    }

    fn skip_compound(&self, bytes: &mut &[u8]) -> Result<(), ValueError> {
        match self {
            Type::Text => {
                let length = length(bytes)?;
                let text = bytes.split_off(..length).ok_or(ValueError::Short)?;
                if text.is_ascii() || str::from_utf8(text).is_ok() {
                    Ok(())
                } else {
                    Err(ValueError::NotText)
                }
            }
            Type::Option(inner) => {
                if flag(bytes)? {
                    inner.skip(bytes)?;
                }
                Ok(())
            }
            Type::List(inner) => (0..length(bytes)?).try_for_each(|_| inner.skip(bytes)),
            Type::Record(members) => members.iter().try_for_each(|(_, member)| member.skip(bytes)),
            _ => unreachable!("`skip` takes the scalars"),
        }
    }
}

fn flag(bytes: &mut &[u8]) -> Result<bool, ValueError> {
    match bytes.split_off_first() {
        Some(&byte @ 0..=1) => Ok(byte == 1),
        Some(_) => Err(ValueError::Range),
        None => Err(ValueError::Short),
    }
}

#[inline]
fn integer(bytes: &mut &[u8], bits: usize) -> Result<u64, ValueError> {
    let before = bytes.len();
    let value = varint::read(bytes).ok_or(if before < 10 { ValueError::Short } else { ValueError::Range })?;
    // Postcard refuses padding past the type's longest form, so this must too.
    let fits = value <= u64::MAX >> (64 - bits) && before - bytes.len() <= bits.div_ceil(7);
    if fits { Ok(value) } else { Err(ValueError::Range) }
}

/// No more than the bytes that are left, so that a huge count costs no time.
fn length(bytes: &mut &[u8]) -> Result<usize, ValueError> {
    let length = integer(bytes, 32)? as usize;
    if length <= bytes.len() { Ok(length) } else { Err(ValueError::Short) }
}

#[inline]
fn float(bytes: &mut &[u8]) -> Result<(), ValueError> {
    let (value, rest) = bytes.split_first_chunk().ok_or(ValueError::Short)?;
    *bytes = rest;
    if f32::from_le_bytes(*value).is_finite() { Ok(()) } else { Err(ValueError::NotFinite) }
}

/// A type travels as a flat list, because postcard would follow any depth of nesting.
#[derive(Serialize, Deserialize)]
enum Token {
    Scalar(u8),
    Option,
    List,
    Record(Vec<String>),
}

const SCALARS: [Type; 11] = [
    Type::Bool,
    Type::U8,
    Type::U16,
    Type::U32,
    Type::U64,
    Type::I32,
    Type::I64,
    Type::F32,
    Type::Text,
    Type::Entity,
    Type::Vec3,
];

impl From<Type> for Vec<Token> {
    fn from(root: Type) -> Self {
        let (head, children) = match root {
            Type::Option(inner) => (Token::Option, vec![*inner]),
            Type::List(inner) => (Token::List, vec![*inner]),
            Type::Record(members) => {
                let (names, types) = members.into_iter().unzip();
                (Token::Record(names), types)
            }
            scalar => {
                let index = SCALARS.iter().position(|known| *known == scalar);
                (Token::Scalar(index.expect("every other type is a scalar") as u8), Vec::new())
            }
        };
        std::iter::once(head).chain(children.into_iter().flat_map(Self::from)).collect()
    }
}

impl TryFrom<Vec<Token>> for Type {
    type Error = &'static str;

    fn try_from(tokens: Vec<Token>) -> Result<Self, Self::Error> {
        fn build(tokens: &mut impl Iterator<Item = Token>, depth: usize) -> Option<Type> {
            let depth = depth.checked_sub(1)?;
            Some(match tokens.next()? {
                Token::Scalar(index) => SCALARS.get(usize::from(index))?.clone(),
                Token::Option => Type::Option(Box::new(build(tokens, depth)?)),
                Token::List => Type::List(Box::new(build(tokens, depth)?)),
                Token::Record(names) => Type::Record(
                    names
                        .into_iter()
                        .map(|name| Some((name, build(tokens, depth)?)))
                        .collect::<Option<_>>()?,
                ),
            })
        }
        let mut tokens = tokens.into_iter();
        build(&mut tokens, TYPE_DEPTH)
            .filter(|_| tokens.next().is_none())
            .ok_or("a malformed or too deep type")
    }
}

/// A Rust type whose postcard form has a [`Type`]. [`record!`](crate::record) implements it for structs.
pub trait Describe {
    /// The shape of the encoded form.
    fn describe() -> Type;
}

macro_rules! scalars {
    ($($rust:ty => $variant:ident),*) => {$(
        impl Describe for $rust {
            fn describe() -> Type {
                Type::$variant
            }
        }
    )*};
}

scalars!(bool => Bool, u8 => U8, u16 => U16, u32 => U32, u64 => U64, i32 => I32, i64 => I64, f32 => F32,
    String => Text, std::sync::Arc<str> => Text, EntityId => Entity, Vec3 => Vec3);

impl<T: Describe> Describe for Option<T> {
    fn describe() -> Type {
        Type::Option(Box::new(T::describe()))
    }
}

impl<T: Describe> Describe for Vec<T> {
    fn describe() -> Type {
        Type::List(Box::new(T::describe()))
    }
}

/// Declares a struct and implements [`Describe`] for it, so that the two cannot drift apart.
#[macro_export]
macro_rules! record {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $doc:literal])* $member_vis:vis $member:ident: $ty:ty),* $(,)?
    }) => {
        $(#[$meta])*
        $vis struct $name {
            $($(#[doc = $doc])* $member_vis $member: $ty),*
        }

        impl $crate::Describe for $name {
            fn describe() -> $crate::Type {
                $crate::Type::Record(vec![
                    $((stringify!($member).to_owned(), <$ty as $crate::Describe>::describe())),*
                ])
            }
        }
    };
}

/// Appends the encoded form of `value`.
///
/// # Panics
/// If postcard cannot express the value: a sequence of unknown length, or a `Serialize` that fails.
#[inline]
pub fn encode_into<T: Serialize + ?Sized>(value: &T, out: &mut Vec<u8>) {
    struct Append<'a>(&'a mut Vec<u8>);
    impl postcard::ser_flavors::Flavor for Append<'_> {
        type Output = ();
        #[inline]
        fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
            self.0.push(byte);
            Ok(())
        }
        #[inline]
        fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
            // Varints come here with lengths unknown to the compiler, and a call to copy one costs more.
            if bytes.len() < 4 {
                bytes.iter().for_each(|&byte| self.0.push(byte));
            } else {
                self.0.extend_from_slice(bytes);
            }
            Ok(())
        }
        fn finalize(self) -> postcard::Result<()> {
            Ok(())
        }
    }
    postcard::serialize_with_flavor(value, Append(out)).expect("postcard can express the value");
}

/// The encoded form of `value`.
///
/// # Panics
/// As [`encode_into`] does.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Payload {
    struct Inline(Payload);
    impl postcard::ser_flavors::Flavor for Inline {
        type Output = Payload;
        #[inline]
        fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
            self.0.push(byte);
            Ok(())
        }
        fn finalize(self) -> postcard::Result<Payload> {
            Ok(self.0)
        }
    }
    // `Extend` costs more than the few bytes of most values.
    postcard::serialize_with_flavor(value, Inline(Payload::new())).expect("postcard can express the value")
}

/// The value that is exactly `bytes`. Floats are not checked: [`Type::check`] does that.
#[inline]
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, ValueError> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err(ValueError::Trailing),
        Err(postcard::Error::DeserializeUnexpectedEnd) => Err(ValueError::Short),
        Err(postcard::Error::DeserializeBadUtf8) => Err(ValueError::NotText),
        Err(_) => Err(ValueError::Range),
    }
}
