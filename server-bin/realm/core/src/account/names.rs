//! What a name may be, and which names count as one. The rules are those of Unicode's UTS #39.

use throng_runtime::name_key;
use throng_runtime::names::look;
use throng_store::internal::Name;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_security::{GeneralSecurityProfile, RestrictionLevel, RestrictionLevelDetection};

use crate::limits::{MARKS, NAME};

const GUEST: &str = "Guest-";

fn reserve(shown: String) -> Name {
    Name { key: name_key(&shown), look: look(&shown), shown }
}

/// A name that a player chose, or the rule that it breaks.
pub(crate) fn check(typed: &str) -> Result<Name, String> {
    let name: String = typed.nfkc().collect();
    let allowed = |it: char| {
        matches!(it, '_' | '-') || it.identifier_allowed() && (it.is_alphanumeric() || is_combining_mark(it))
    };
    let stacked = name.split(|it| !is_combining_mark(it)).any(|marks| marks.chars().count() > MARKS);
    if !name.chars().all(allowed) || stacked {
        return Err("a name may hold only letters, digits, `_` and `-`".into());
    }
    if !NAME.contains(&name.chars().count()) || name.len() > throng_net::limits::NAME_BYTES {
        let (least, most, bytes) = (NAME.start(), NAME.end(), throng_net::limits::NAME_BYTES);
        return Err(format!("a name has {least} to {most} characters, in at most {bytes} bytes"));
    }
    if !name.starts_with(|first: char| first.is_alphabetic() && !is_combining_mark(first)) {
        return Err("a name starts with a letter".into());
    }
    if !name.as_str().check_restriction_level(RestrictionLevel::HighlyRestrictive) {
        return Err("a name may not mix alphabets".into());
    }
    let name = reserve(name);
    if name.key.starts_with(&name_key(GUEST)) || name.look.starts_with(&look(GUEST)) {
        return Err(format!("names that start with `{GUEST}` are for guests"));
    }
    Ok(name)
}

/// For a player who chose none.
pub(super) fn invent(is_guest: bool, random: [u8; 7]) -> Name {
    // No vowels, so that it spells no word.
    const LETTERS: &[u8] = b"bcdfghjkmnpqrstvwxz23456789";
    let letters = random.map(|byte| char::from(LETTERS[usize::from(byte) % LETTERS.len()]));
    reserve(format!("{}{}", if is_guest { GUEST } else { "Player-" }, String::from_iter(letters)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clash(one: &str, other: &str) -> bool {
        let (one, other) = (check(one).expect(one), check(other).expect(other));
        one.key == other.key || one.look == other.look
    }

    #[test]
    fn a_name_reserves_its_other_cases_and_its_look_alikes() {
        for (one, other) in [
            ("Ann", "aNN"),
            ("Ian", "ian"),
            ("Bill", "BiII"),
            ("Bill", "Bi11"),
            ("Bob", "B0b"),
            ("Mary", "rnary"),
            ("Ann", "Ａｎｎ"),
            ("Zoë", "Zoe\u{308}"),
            ("Straße", "STRASSE"),
            ("Οδυσσεύς", "ΟΔΥΣΣΕΎΣ"),
            ("Bepa", "\u{412}\u{435}\u{440}\u{430}"),
            ("Novo", "\u{39d}\u{3bf}\u{3bd}\u{3bf}"),
            ("タロ", "夕口"),
        ] {
            assert!(clash(one, other), "{one} and {other}");
        }
    }

    #[test]
    fn names_of_any_script_stand_side_by_side() {
        let names =
            ["Nina", "Vina", "Lila", "Lili", "Zoe", "Zoë", "Иван", "李明", "山田たろう", "민준", "محمد"];
        let names = [&names[..], &["דוד", "प्रिया", "สมศักดิ์", "Nguyễn", "Işık", "Ann-2", "Ann_2"]].concat();
        for (index, one) in names.iter().enumerate() {
            names[..index].iter().for_each(|other| assert!(!clash(one, other), "{one} and {other}"));
        }
    }
}
