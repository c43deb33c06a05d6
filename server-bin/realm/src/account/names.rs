//! What a name may be.

use crate::limits::NAME;

const GUEST: &str = "guest-";

/// Names with the same key count as one.
pub(super) fn key(name: &str) -> String {
    name.to_ascii_lowercase()
}

/// ASCII alone, so that no name can pass for another through look-alikes from other scripts.
pub(super) fn check(name: &str) -> Result<(), String> {
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')) {
        Err("a name may hold only the letters a to z, digits, `_` and `-`".into())
    } else if !NAME.contains(&name.len()) {
        Err(format!("a name has {} to {} characters", NAME.start(), NAME.end()))
    } else if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        Err("a name starts with a letter".into())
    } else if key(name).starts_with(GUEST) {
        Err(format!("names that start with `{GUEST}` are for guests"))
    } else {
        Ok(())
    }
}

pub(super) fn guest(random: [u8; 7]) -> String {
    // No vowels, so that it spells no word.
    const LETTERS: &[u8] = b"bcdfghjkmnpqrstvwxz23456789";
    let letters = random.map(|byte| char::from(LETTERS[usize::from(byte) % LETTERS.len()]));
    format!("Guest-{}", String::from_iter(letters))
}
