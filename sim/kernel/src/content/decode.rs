//! From a [`Tree`] to a kind's own type.

use serde::{
    de::{self, DeserializeOwned, DeserializeSeed, Unexpected, Visitor, value::BorrowedStrDeserializer},
    forward_to_deserialize_any,
};

use super::{
    draft::whole,
    flaw::Flaw,
    tree::{Fields, Items, Node, Tree},
};

pub(super) fn decode<D: DeserializeOwned>(tree: Tree<'_>) -> Result<D, Flaw> {
    D::deserialize(Decoder { node: tree.node() })
}

#[derive(Clone, Copy)]
struct Decoder<'a> {
    node: Node<'a>,
}

impl Decoder<'_> {
    fn unexpected(&self) -> Unexpected<'_> {
        match self.node {
            Node::Truth(truth) => Unexpected::Bool(truth),
            Node::Integer(number) => Unexpected::Signed(number),
            Node::Float(number) => Unexpected::Float(number),
            Node::Text(text) => Unexpected::Str(text),
            Node::List(_) => Unexpected::Seq,
            Node::Table(_) => Unexpected::Map,
            Node::Blank => Unexpected::Unit,
        }
    }
}

/// Methods that all go to `$target`.
macro_rules! forward {
    ($target:ident: $($method:ident($($type:ty),*))*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* visitor: V) -> Result<V::Value, Flaw> {
            self.$target(visitor)
        }
    )*};
}

impl<'de> Decoder<'de> {
    #[inline]
    fn integer<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        match self.node {
            Node::Float(number) if let Some(number) = whole(number) => visitor.visit_i64(number),
            _ => self.any(visitor),
        }
    }

    #[inline]
    fn any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        match self.node {
            Node::Truth(truth) => visitor.visit_bool(truth),
            Node::Integer(number) => visitor.visit_i64(number),
            Node::Float(number) => visitor.visit_f64(number),
            Node::Text(text) => visitor.visit_borrowed_str(text),
            Node::List(items) => {
                let mut list = List { items, taken: 0 };
                let value = visitor.visit_seq(&mut list)?;
                match list.items.count() {
                    0 => Ok(value),
                    left => Err(de::Error::invalid_length(list.taken + left, &&*list.taken.to_string())),
                }
            }
            Node::Table(fields) => visitor.visit_map(Table::new(fields)),
            Node::Blank => Err(de::Error::invalid_type(Unexpected::Unit, &visitor)),
        }
    }

    /// Serde would also fill a struct from a list, by the order of its fields in the source code.
    #[inline]
    fn table<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        match self.node {
            Node::List(_) => Err(de::Error::invalid_type(Unexpected::Seq, &"a table")),
            _ => self.any(visitor),
        }
    }

    #[inline]
    fn some<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_some(self)
    }

    #[inline]
    fn inner<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_newtype_struct(self)
    }

    fn unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        match self.node {
            Node::Table(fields) if fields.count() == 0 => visitor.visit_unit(),
            _ => Err(de::Error::invalid_type(self.unexpected(), &"an empty table")),
        }
    }

    fn variant<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        match self.node {
            Node::Text(word) => visitor.visit_enum(BorrowedStrDeserializer::new(word)),
            Node::Table(fields) if fields.count() == 1 => visitor.visit_enum(Table::new(fields)),
            Node::Table(fields) => {
                let keys: Vec<_> = fields.take(8).map(|field| field.0).collect();
                Err(de::Error::custom(format!("it must have exactly one field, and has {keys:?}")))
            }
            _ => Err(de::Error::invalid_type(self.unexpected(), &"a word in quotes, or a table")),
        }
    }
}

impl<'de> de::Deserializer<'de> for Decoder<'de> {
    type Error = Flaw;

    forward!(integer: deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64());
    forward!(any: deserialize_any() deserialize_bool() deserialize_f32() deserialize_f64()
        deserialize_str() deserialize_string() deserialize_seq() deserialize_map()
        deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize));
    forward!(table: deserialize_struct(&'static str, &'static [&'static str]));
    forward!(some: deserialize_option());
    forward!(inner: deserialize_newtype_struct(&'static str));
    forward!(unit: deserialize_unit() deserialize_unit_struct(&'static str));
    forward!(variant: deserialize_enum(&'static str, &'static [&'static str]));
    forward_to_deserialize_any!(i128 u128 char bytes byte_buf identifier);

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Flaw> {
        visitor.visit_unit()
    }
}

struct List<'a> {
    items: Items<'a>,
    taken: usize,
}

impl<'de> de::SeqAccess<'de> for List<'de> {
    type Error = Flaw;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Flaw> {
        let Some(item) = self.items.next() else { return Ok(None) };
        self.taken += 1;
        let value = seed.deserialize(Decoder { node: item.node() });
        value.map(Some).map_err(|flaw| flaw.under(&(self.taken - 1).to_string()))
    }

    // Exact, so that a list of one large item does not keep room for four.
    fn size_hint(&self) -> Option<usize> {
        Some(self.items.count())
    }
}

struct Table<'a> {
    fields: Fields<'a>,
    current: (&'a str, Tree<'a>),
}

impl<'de> Table<'de> {
    fn new(fields: Fields<'de>) -> Self {
        Self { fields, current: ("", Tree::EMPTY) }
    }

    #[inline]
    fn value<T>(&self, read: impl FnOnce(Decoder<'de>) -> Result<T, Flaw>) -> Result<T, Flaw> {
        let (key, value) = self.current;
        read(Decoder { node: value.node() }).map_err(|flaw| flaw.under(key))
    }
}

impl<'de> de::MapAccess<'de> for Table<'de> {
    type Error = Flaw;

    #[inline]
    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Flaw> {
        let Some(field) = self.fields.next() else { return Ok(None) };
        self.current = field;
        let key = seed.deserialize(Decoder { node: Node::Text(field.0) });
        key.map(Some).map_err(|flaw| flaw.in_key(field.0))
    }

    #[inline]
    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Flaw> {
        self.value(|value| seed.deserialize(value))
    }
}

impl<'de> de::EnumAccess<'de> for Table<'de> {
    type Error = Flaw;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(mut self, seed: S) -> Result<(S::Value, Self), Flaw> {
        let variant = de::MapAccess::next_key_seed(&mut self, seed)?;
        Ok((variant.ok_or_else(|| <Flaw as de::Error>::custom("it is empty"))?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Table<'de> {
    type Error = Flaw;

    fn unit_variant(self) -> Result<(), Flaw> {
        self.value(de::Deserialize::deserialize)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Flaw> {
        self.value(|value| seed.deserialize(value))
    }

    fn tuple_variant<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Flaw> {
        self.value(|value| de::Deserializer::deserialize_tuple(value, length, visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Flaw> {
        self.value(|value| de::Deserializer::deserialize_struct(value, "", fields, visitor))
    }
}
