//! Values as compact bytes: how resources lie in memory and in a pack.
//!
//! A value is a tag, then: nothing for a truth or a blank; a zigzag varint for an integer; eight bytes for
//! a float; a varint length and UTF-8 for text; four bytes of length and the members for a list or a table.
//! A table's members are sorted by key, and each has its key, as text without a tag, before it.
//!
//! A map of boxed values for each resource would take ten times the memory, and a pack would have to
//! rebuild them all.

use std::cmp::Ordering;

use serde::{Serialize, Serializer};
use throng_schema::varint;

pub(super) const FALSE: u8 = 0;
pub(super) const TRUE: u8 = 1;
pub(super) const INTEGER: u8 = 2;
pub(super) const FLOAT: u8 = 3;
pub(super) const TEXT: u8 = 4;
pub(super) const LIST: u8 = 5;
pub(super) const TABLE: u8 = 6;
pub(super) const BLANK: u8 = 7;

/// The bytes of exactly one value. Reading never panics: what is malformed reads as blank or ends early.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'a>(pub(crate) &'a [u8]);

#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    Truth(bool),
    Integer(i64),
    Float(f64),
    Text(&'a str),
    List(Items<'a>),
    Table(Fields<'a>),
    /// In place of a value whose fault has been reported.
    Blank,
}

#[derive(Clone, Copy)]
pub(super) struct Items<'a>(&'a [u8]);

#[derive(Clone, Copy)]
pub(super) struct Fields<'a>(&'a [u8]);

impl<'a> Iterator for Items<'a> {
    type Item = Tree<'a>;

    #[inline]
    fn next(&mut self) -> Option<Tree<'a>> {
        Tree::take(&mut self.0)
    }
}

impl<'a> Fields<'a> {
    #[inline]
    fn next_raw(&mut self) -> Option<(&'a [u8], Tree<'a>)> {
        Some((take_bytes(&mut self.0)?, Tree::take(&mut self.0)?))
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = (&'a str, Tree<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let (key, value) = self.next_raw()?;
        Some((str::from_utf8(key).ok()?, value))
    }
}

#[inline]
pub(super) fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(varint::read(bytes)?).ok()?;
    bytes.split_off(..length)
}

#[inline]
pub(super) fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    varint::write(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Writes a list or a table.
#[inline]
pub(super) fn write_group(out: &mut Vec<u8>, tag: u8, members: impl FnOnce(&mut Vec<u8>)) {
    out.extend_from_slice(&[tag, 0, 0, 0, 0]);
    let start = out.len();
    members(out);
    let length = (out.len() - start) as u32;
    out[start - 4..start].copy_from_slice(&length.to_le_bytes());
}

impl<'a> Tree<'a> {
    pub(super) const EMPTY: Tree<'static> = Tree(&[TABLE, 0, 0, 0, 0]);

    /// Takes one value from the front.
    #[inline]
    pub(super) fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (&tag, mut rest) = bytes.split_first()?;
        let length = match tag {
            INTEGER => varint::read(&mut rest).map(|_| 0)?,
            FLOAT => 8,
            TEXT => usize::try_from(varint::read(&mut rest)?).ok()?,
            LIST | TABLE => (u32::from_le_bytes(*rest.first_chunk()?) as usize).checked_add(4)?,
            _ => 0,
        };
        let rest = rest.get(length..)?;
        bytes.split_off(..bytes.len() - rest.len()).map(Self)
    }

    #[inline]
    pub(super) fn node(self) -> Node<'a> {
        let node = || {
            let (&tag, mut rest) = self.0.split_first()?;
            Some(match tag {
                FALSE | TRUE => Node::Truth(tag == TRUE),
                INTEGER => {
                    varint::read(&mut rest).map(|n| Node::Integer((n >> 1) as i64 ^ -((n & 1) as i64)))?
                }
                FLOAT => Node::Float(f64::from_le_bytes(*rest.first_chunk()?)),
                TEXT => Node::Text(str::from_utf8(take_bytes(&mut rest)?).ok()?),
                LIST => Node::List(Items(rest.get(4..)?)),
                TABLE => Node::Table(Fields(rest.get(4..)?)),
                _ => Node::Blank,
            })
        };
        node().unwrap_or(Node::Blank)
    }

    #[inline]
    pub(super) fn is_table(self) -> bool {
        self.0.first() == Some(&TABLE)
    }

    /// A table's members. Anything else has none.
    #[inline]
    pub(super) fn fields(self) -> Fields<'a> {
        Fields(self.0.get(5..).filter(|_| self.is_table()).unwrap_or_default())
    }

    /// A table's field.
    pub(super) fn field(self, name: &str) -> Option<Self> {
        let mut fields = self.fields();
        let mut before =
            std::iter::from_fn(|| fields.next_raw()).take_while(|field| field.0 <= name.as_bytes());
        before.find(|field| field.0 == name.as_bytes()).map(|field| field.1)
    }

    /// A table's members with their keys, or a list's with their indices.
    pub(super) fn members(self) -> Vec<(String, Self)> {
        match self.node() {
            Node::List(items) => items.enumerate().map(|(index, item)| (index.to_string(), item)).collect(),
            _ => self.fields().map(|(key, value)| (key.to_owned(), value)).collect(),
        }
    }

    /// How many of the steps lead somewhere, how many values are written before that one, and itself.
    pub(super) fn follow(mut self, path: &[String]) -> (usize, usize, Self) {
        let mut before = 0;
        for (depth, step) in path.iter().enumerate() {
            let members = self.members();
            let Some(index) = members.iter().position(|member| member.0 == *step) else {
                return (depth, before, self);
            };
            before += 1 + members[..index].iter().map(|member| member.1.count()).sum::<usize>();
            self = members[index].1;
        }
        (path.len(), before, self)
    }

    fn count(self) -> usize {
        1 + match self.node() {
            Node::List(items) => items.map(Self::count).sum::<usize>(),
            _ => self.fields().map(|field| field.1.count()).sum(),
        }
    }

    /// The paths of the values that pass a test, which is also shown their keys.
    pub(super) fn search(self, test: &impl Fn(&str, Self) -> bool) -> Vec<Vec<String>> {
        let mut paths = Vec::new();
        for (key, member) in self.members() {
            paths.extend(test(&key, member).then(|| vec![key.clone()]));
            paths.extend(member.search(test).into_iter().map(|path| [vec![key.clone()], path].concat()));
        }
        paths
    }

    /// Whether it is as a writer makes it, with at most `depth` levels of lists and tables.
    pub(super) fn is_sound(self, depth: usize) -> bool {
        let sound =
            |member: Option<Self>| depth > 0 && member.is_some_and(|member| member.is_sound(depth - 1));
        match self.node() {
            Node::List(mut items) => {
                while !items.0.is_empty() {
                    if !sound(items.next()) {
                        return false;
                    }
                }
                true
            }
            Node::Table(mut fields) => {
                let mut last = None;
                while !fields.0.is_empty() {
                    let (key, value) = fields.next().unzip();
                    if key <= last || !sound(value) {
                        return false;
                    }
                    last = key;
                }
                true
            }
            node => !matches!(node, Node::Blank),
        }
    }

    /// Writes `top` over this, without its fields named in `omit`. Tables merge key by key, and anything
    /// else is replaced.
    pub(super) fn merge(self, top: Self, omit: &[&str], out: &mut Vec<u8>) {
        if !(self.is_table() && top.is_table()) {
            return out.extend_from_slice(top.0);
        }
        write_group(out, TABLE, |out| {
            let (mut lows, mut highs) = (self.fields(), top.fields());
            let mut low = lows.next_raw();
            while let Some((key, value)) = highs.next_raw() {
                let mut under = None;
                while let Some((other, inherited)) = low {
                    match other.cmp(key) {
                        Ordering::Less => {
                            write_bytes(out, other);
                            out.extend_from_slice(inherited.0);
                        }
                        Ordering::Equal => under = Some(inherited),
                        Ordering::Greater => break,
                    }
                    low = lows.next_raw();
                }
                if !omit.iter().any(|name| name.as_bytes() == key) {
                    write_bytes(out, key);
                    under.unwrap_or(Tree(&[BLANK])).merge(value, &[], out);
                }
            }
            if let Some((key, inherited)) = low {
                write_bytes(out, key);
                out.extend_from_slice(inherited.0);
                out.extend_from_slice(lows.0);
            }
        });
    }
}

impl Serialize for Tree<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.node() {
            Node::Truth(value) => serializer.serialize_bool(value),
            Node::Integer(value) => serializer.serialize_i64(value),
            Node::Float(value) => serializer.serialize_f64(value),
            Node::Text(value) => serializer.serialize_str(value),
            Node::List(items) => serializer.collect_seq(items),
            Node::Table(fields) => serializer.collect_map(fields),
            Node::Blank => serializer.serialize_none(),
        }
    }
}
