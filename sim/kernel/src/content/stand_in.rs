//! A value of any type, in place of one that is wrong, so that the rest of its resource can be checked.

use serde::{
    de::{
        self, DeserializeSeed, IntoDeserializer, Visitor,
        value::{MapDeserializer, SeqDeserializer},
    },
    forward_to_deserialize_any,
};

use super::flaw::Flaw;

#[derive(Clone, Copy)]
pub(super) struct StandIn {
    /// Large, true and present, and not zero, false and absent.
    high: bool,
    /// Levels left, since a type may contain itself.
    depth: u8,
}

impl StandIn {
    /// Two that differ in every value. What a check says of both does not come from either.
    pub(super) const BOTH: [Self; 2] = [Self { high: false, depth: 12 }, Self { high: true, depth: 12 }];

    fn deeper(self) -> Result<Self, Flaw> {
        let depth = self.depth.checked_sub(1).ok_or_else(|| <Flaw as de::Error>::custom("it has no end"))?;
        Ok(Self { high: self.high && depth > 8, depth })
    }

    fn list<'de, V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.deeper()?, length)))
    }

    fn table<'de, V: Visitor<'de>>(self, keys: &[&'static str], visitor: V) -> Result<V::Value, Flaw> {
        let member = self.deeper()?;
        visitor.visit_map(MapDeserializer::new(keys.iter().map(|&key| (key, member))))
    }
}

impl IntoDeserializer<'_, Flaw> for StandIn {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! stand_in {
    ($this:ident, $visitor:ident; $($($method:ident($($name:ident: $type:ty),*))+ => $body:expr;)*) => {$(
        stand_in!(@each $this, $visitor, $body; $($method($($name: $type),*))+);
    )*};
    (@each $this:ident, $visitor:ident, $body:expr; $($method:ident($($name:ident: $type:ty),*))+) => {$(
        fn $method<V: Visitor<'de>>($this, $($name: $type,)* $visitor: V) -> Result<V::Value, Flaw> {
            $body
        }
    )+};
}

impl<'de> de::Deserializer<'de> for StandIn {
    type Error = Flaw;

    stand_in! { self, visitor;
        deserialize_any() => visitor.visit_u8(if self.high { 100 } else { 0 });
        deserialize_u16() deserialize_u32() deserialize_u64() deserialize_i32() deserialize_i64()
            deserialize_f32() deserialize_f64() => visitor.visit_u16(if self.high { u16::MAX } else { 0 });
        deserialize_bool() => visitor.visit_bool(self.high);
        deserialize_str() deserialize_string() => visitor.visit_str(if self.high { "?" } else { "" });
        deserialize_unit() deserialize_unit_struct(_name: &'static str) => visitor.visit_unit();
        deserialize_option() => if self.high { visitor.visit_some(self.deeper()?) } else { visitor.visit_none() };
        deserialize_newtype_struct(_name: &'static str) => visitor.visit_newtype_struct(self.deeper()?);
        deserialize_seq() => self.list(usize::from(self.high), visitor);
        deserialize_tuple(length: usize) => self.list(length, visitor);
        deserialize_tuple_struct(_name: &'static str, length: usize) => self.list(length, visitor);
        deserialize_map() => self.table(&[], visitor);
        deserialize_struct(_name: &'static str, fields: &'static [&'static str]) => self.table(fields, visitor);
        deserialize_enum(_name: &'static str, variants: &'static [&'static str]) => {
            let variant = if self.high { variants.last() } else { variants.first() };
            visitor.visit_enum(Variant(variant.copied().unwrap_or_default(), self.deeper()?))
        };
    }
    forward_to_deserialize_any!(i8 i16 i128 u8 u128 char bytes byte_buf identifier ignored_any);
}

struct Variant(&'static str, StandIn);

impl<'de> de::EnumAccess<'de> for Variant {
    type Error = Flaw;
    type Variant = StandIn;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, StandIn), Flaw> {
        Ok((seed.deserialize(IntoDeserializer::<Flaw>::into_deserializer(self.0))?, self.1))
    }
}

impl<'de> de::VariantAccess<'de> for StandIn {
    type Error = Flaw;

    fn unit_variant(self) -> Result<(), Flaw> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Flaw> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Flaw> {
        self.list(length, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        self.table(fields, visitor)
    }
}
