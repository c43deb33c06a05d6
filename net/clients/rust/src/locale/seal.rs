//! Translations that only one who has the source text can read. `docs/locales.md` gives the layout.
//!
//! Translating in the gateway would make every public event differ by connection, and asking for each
//! text as it comes would show it late. So clients hold them all, and the source text is the key.

use sha2::{Digest, Sha256};

const ID_BYTES: usize = 16;
const NONCE_BYTES: usize = 8;

/// What a source text unlocks in one locale.
pub struct Key([u8; 32]);

impl Key {
    /// The key of a text.
    pub fn new(tag: &str, source: &str) -> Self {
        Self(Sha256::digest(format!("{tag}\0{source}")).into())
    }

    /// What its translation is filed under.
    pub fn id(&self) -> String {
        hex::encode(&self.derive(&[b"id"])[..ID_BYTES])
    }

    /// The nonce follows from the translation, so two editions of it share no key stream.
    pub fn seal(&self, translation: &str) -> String {
        let nonce = &self.derive(&[b"nonce", translation.as_bytes()])[..NONCE_BYTES];
        hex::encode([nonce, &self.mask(nonce, translation.as_bytes())].concat())
    }

    pub(super) fn open(&self, sealed: &str) -> Option<String> {
        let bytes = hex::decode(sealed).ok()?;
        let (nonce, masked) = bytes.split_at_checked(NONCE_BYTES)?;
        String::from_utf8(self.mask(nonce, masked)).ok()
    }

    fn mask(&self, nonce: &[u8], bytes: &[u8]) -> Vec<u8> {
        let stream = (0_u32..).flat_map(|block| self.derive(&[b"mask", nonce, &block.to_le_bytes()]));
        bytes.iter().zip(stream).map(|(byte, mask)| byte ^ mask).collect()
    }

    fn derive(&self, parts: &[&[u8]]) -> [u8; 32] {
        parts.iter().fold(Sha256::new_with_prefix(self.0), Digest::chain_update).finalize().into()
    }
}
