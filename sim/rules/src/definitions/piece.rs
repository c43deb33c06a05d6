//! One piece of a unique item, as its name spells it: `ITEM#ID:AFFIX=ROLL,uUPGRADES,wWEAR,b`.
//!
//! The state is in the name, and not in a row beside it, so that whatever moves a count of an asset moves a piece
//! too, and a deal is void if the piece has changed since it was seen. Names are stored, so this grammar only grows.

use std::fmt;

use crate::base::limits::PIECE_BYTES;

/// The ledger takes a letter and then eleven letters or digits for the id of a unique item.
const ID_BYTES: usize = 12;

/// One piece of a unique item.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// The `NAME` of its item.
    pub item: &'a str,
    /// It never changes.
    pub id: &'a str,
    /// The `NAME` of each affix, with its roll in percent.
    pub affixes: Vec<(&'a str, u8)>,
    /// How many it has had.
    pub upgrades: u8,
    /// The points of durability that it has lost.
    pub wear: u32,
    /// It stays with its owner.
    pub is_bound: bool,
}

impl<'a> Piece<'a> {
    /// Reads what commands and events call an item. `None` if that is no piece.
    pub fn of(name: &'a str) -> Option<Self> {
        let (item, rest) = name.split_once('#').filter(|_| name.len() <= PIECE_BYTES)?;
        let (id, state) = rest.split_once(':').unwrap_or((rest, ""));
        let is_digit = |(place, it): (usize, u8)| it.is_ascii_lowercase() || place > 0 && it.is_ascii_digit();
        if id.len() != ID_BYTES || !id.bytes().enumerate().all(is_digit) {
            return None;
        }
        let mut piece = Self { item, id, ..Self::default() };
        for word in state.split_terminator(',') {
            match (word.split_once('='), word.split_at_checked(1)?) {
                (Some((affix, roll)), _) => piece.affixes.push((affix, roll.parse().ok()?)),
                (_, ("u", count)) => piece.upgrades = count.parse().ok()?,
                (_, ("w", points)) => piece.wear = points.parse().ok()?,
                (_, ("b", "")) => piece.is_bound = true,
                _ => return None,
            }
        }
        Some(piece)
    }

    /// The `NAME` in the content of what commands and events call an item, whether that is a piece or not.
    pub fn item_of(name: &str) -> &str {
        name.split_once('#').map_or(name, |it| it.0)
    }
}

impl fmt::Display for Piece<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let affixes = self.affixes.iter().map(|(affix, roll)| format!("{affix}={roll}"));
        let state = [
            (self.upgrades > 0).then(|| format!("u{}", self.upgrades)),
            (self.wear > 0).then(|| format!("w{}", self.wear)),
            self.is_bound.then(|| "b".into()),
        ];
        let words = Vec::from_iter(affixes.chain(state.into_iter().flatten()));
        let colon = if words.is_empty() { "" } else { ":" };
        write!(f, "{}#{}{colon}{}", self.item, self.id, words.join(","))
    }
}

/// What stays of a name when its piece changes.
pub(crate) fn without_state(name: &str) -> &str {
    name.split_once(':').map_or(name, |it| it.0)
}

pub(crate) fn id_from(mut bits: u64) -> String {
    let mut digit = |from: u32, count: u64| {
        let digit = from + (bits % count) as u32;
        bits /= count;
        char::from_digit(digit, 36).unwrap_or('0')
    };
    (0..ID_BYTES).map(|place| if place == 0 { digit(10, 26) } else { digit(0, 36) }).collect()
}
