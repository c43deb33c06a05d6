//! Which names count as one, by the rules of Unicode's UTS #39.

use unicode_normalization::UnicodeNormalization;
use unicode_security::skeleton;

/// The same for every case of a name, so a name is looked up by this.
pub fn name_key(name: &str) -> String {
    // Through capitals, so that `ß` meets `ss`, and both small sigmas meet.
    look(&name.nfkc().flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect::<String>())
}

/// The same for names that look alike as they are written. One key cannot do both jobs: `I` is a
/// case of `i` and looks like `l`, and Greek would join `n` to `v` in the same way.
pub fn look(name: &str) -> String {
    skeleton(&skeleton(name).flat_map(char::to_lowercase).collect::<String>()).collect()
}
