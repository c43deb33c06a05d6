//! A game in one file.
//!
//! | bytes | content |
//! |---|---|
//! | 1 | the version |
//! | 11 | `throng-pack` |
//! | 8 | the length of the whole file |
//! | any | a count of kinds; for each its name and a count of resources; for each its name and its tree |
//! | any | a count of terrains; for each its recipe and its baked bytes |
//! | any | from version 2: a count of locales; for each its tag, a count of texts, and each text and its translation |
//! | any | from version 2: a count of declared texts, and each |
//! | any | from version 3: a count of models; for each its recipe and its SHA-256; a count of GLB files, and each |
//! | 8 | XXH3 of all that came before |
//!
//! Counts are varints, and names and bytes have their length before them. Resources are as they were
//! written, so that an override on a pack reaches heirs as it does in a folder.

use std::sync::Arc;

use throng_schema::varint;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    ContentError, Grounds, Models,
    file::{Written, is_name},
    locale::Locales,
    report::Report,
    source::{File, Source},
    tree::{Tree, take_bytes, write_bytes},
};
use crate::limits::{NESTING, PACK_BYTES};

const VERSION: u8 = 3;
/// A game without locales is still packed as this, so that its bytes and its hash stay what they were.
const WITHOUT_LOCALES: u8 = 1;
/// Likewise a game without models.
const WITHOUT_MODELS: u8 = 2;
const MAGIC: &[u8] = b"throng-pack";
pub(super) const HEADER_BYTES: usize = 1 + MAGIC.len() + 8;

/// Refuses, from its start and its length, a file that is no pack, or is not whole.
pub(super) fn check_header(start: &[u8], length: u64) -> Result<(), String> {
    let magic = start.get(1..).unwrap_or_default();
    if magic.is_empty() || !(magic.starts_with(MAGIC) || MAGIC.starts_with(magic)) {
        return Err("it is neither a folder of assets nor a pack that `throng pack` made".into());
    }
    if !(WITHOUT_LOCALES..=VERSION).contains(&start[0]) {
        return Err(format!(
            "it is a pack of version {}, and this build reads up to version {VERSION}; use the build that packed it",
            start[0]
        ));
    }
    match magic.get(MAGIC.len()..).and_then(<[u8]>::first_chunk).copied().map(u64::from_le_bytes) {
        _ if length > PACK_BYTES => Err(super::assets::too_large(length, PACK_BYTES)),
        None => Err("the pack is cut short in its header".into()),
        Some(promised) if promised > length => {
            Err(format!("the pack is cut short: it has {length} of {promised} bytes"))
        }
        Some(promised) if promised < length => {
            Err(format!("the pack is damaged: it has {length} bytes, and not {promised}"))
        }
        Some(_) => Ok(()),
    }
}

impl Source {
    /// `terrains` are recipes and baked bytes, in a fixed order. Without them, models' files are left out too.
    pub(crate) fn pack(&self, terrains: &[(&[u8], Vec<u8>)]) -> Vec<u8> {
        let mut out = [&[VERSION], MAGIC, &[0; 8]].concat();
        let mut kinds: Vec<_> = self.kinds.iter().filter(|stock| !stock.entries.is_empty()).collect();
        kinds.sort_by_key(|stock| stock.kind.name);
        varint::write(&mut out, kinds.len() as u64);
        for stock in kinds {
            write_bytes(&mut out, stock.kind.name.as_bytes());
            varint::write(&mut out, stock.entries.len() as u64);
            for entry in stock.sorted() {
                write_bytes(&mut out, entry.name.as_bytes());
                out.extend_from_slice(&self.own(entry));
            }
        }
        varint::write(&mut out, terrains.len() as u64);
        for (recipe, baked) in terrains {
            write_bytes(&mut out, recipe);
            write_bytes(&mut out, baked);
        }
        if !self.models.is_empty() {
            self.locales.pack(&mut out);
            self.models.pack(!terrains.is_empty(), &mut out);
        } else if self.locales == Locales::default() {
            out[0] = WITHOUT_LOCALES;
        } else {
            out[0] = WITHOUT_MODELS;
            self.locales.pack(&mut out);
        }
        let length = out.len() as u64 + 8;
        out[HEADER_BYTES - 8..HEADER_BYTES].copy_from_slice(&length.to_le_bytes());
        out.extend_from_slice(&xxh3_64(&out).to_le_bytes());
        out
    }

    pub(super) fn read_pack(
        &mut self,
        label: &str,
        bytes: &Arc<Vec<u8>>,
        grounds: &mut Grounds,
        report: &mut Report,
    ) -> Result<(), ContentError> {
        let refuse = |cause: &str| ContentError::in_file(label, cause);
        let malformed = || refuse("the pack is damaged: its contents are malformed");
        check_header(bytes, bytes.len() as u64).map_err(|cause| refuse(&cause))?;
        let (sealed, checksum) = bytes.split_last_chunk().ok_or_else(malformed)?;
        if xxh3_64(sealed) != u64::from_le_bytes(*checksum) {
            return Err(refuse("the pack is damaged: its checksum is wrong"));
        }
        // Trees are read where they lie.
        self.files.push(File { shown: label.to_owned(), data: bytes.clone(), lines: Vec::new() });
        let rest = &mut sealed.get(HEADER_BYTES..).ok_or_else(malformed)?;
        let count = |rest: &mut &[u8]| varint::read(rest).ok_or_else(malformed);
        for _ in 0..count(rest)? {
            let word = take_name(rest).ok_or_else(malformed)?;
            let kind = self.kind(word).ok_or_else(|| {
                refuse(&format!("it has resources of the kind `{word}`, which these rules lack; use the build that packed it"))
            })?;
            for _ in 0..count(rest)? {
                let name = take_name(rest).ok_or_else(malformed)?.into();
                let start = (sealed.len() - rest.len()) as u32;
                let tree = Tree::take(rest).filter(|tree| tree.is_table() && tree.is_sound(NESTING));
                let tree = start..start + tree.ok_or_else(malformed)?.0.len() as u32;
                self.enter(Written { kind, name, tree, lines: 0 }, false, report)?;
            }
        }
        for _ in 0..count(rest)? {
            let (recipe, baked) = take_bytes(rest).zip(take_bytes(rest)).ok_or_else(malformed)?;
            grounds.packed.insert(recipe.to_vec(), baked.to_vec());
        }
        if bytes[0] != WITHOUT_LOCALES {
            self.locales = Locales::unpack(rest).ok_or_else(malformed)?;
        }
        if bytes[0] > WITHOUT_MODELS {
            grounds.models = Models::unpack(rest).ok_or_else(malformed)?;
        }
        if rest.is_empty() { Ok(()) } else { Err(malformed()) }
    }
}

fn take_name<'a>(rest: &mut &'a [u8]) -> Option<&'a str> {
    str::from_utf8(take_bytes(rest)?).ok().filter(|name| is_name(name))
}
