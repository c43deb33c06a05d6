//! What one player's words may do to another's screen: be read, and nothing else.

use unicode_normalization::char::is_combining_mark;

use crate::limits::{LINE, STACKED_MARKS};

const BLACK_FLAG: char = '\u{1F3F4}';

/// Bidi controls could reorder the name before a line, and the others hide text.
/// The joiners U+200C and U+200D stay, since Persian, Indic scripts and emoji need them.
fn is_invisible(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{AD}' | '\u{61C}' | '\u{180E}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{FEFF}')
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}' | '\u{FFF9}'..='\u{FFFB}')
}

fn is_tag(c: char) -> bool {
    matches!(c, '\u{E0000}'..='\u{E007F}')
}

/// One line of a player's text, without what is invisible, or why it cannot be shown. Markup stays as it was typed: clients show text as text.
pub fn clean_line(text: &str) -> Result<String, String> {
    if text.chars().nth(LINE).is_some() {
        return Err(format!("a line has at most {LINE} characters"));
    }
    let mut line = String::with_capacity(text.len());
    let mut marks = 0;
    for c in text.chars() {
        let last = line.chars().next_back();
        if c.is_whitespace() {
            if last.is_some_and(|last| last != ' ') {
                line.push(' ');
            }
        } else if is_tag(c) {
            // Tags spell the flags of regions, and are hidden text anywhere else.
            if last.is_some_and(|last| last == BLACK_FLAG || is_tag(last)) {
                line.push(c);
            }
        } else if !is_invisible(c) {
            let stacks = is_combining_mark(c) || matches!(c, '\u{200C}' | '\u{200D}');
            marks = if stacks { marks + 1 } else { 0 };
            if marks <= STACKED_MARKS && !(stacks && last.is_none()) {
                line.push(c);
            }
        }
    }
    line.truncate(line.trim_end().len());
    if line.is_empty() { Err("there is nothing to say".into()) } else { Ok(line) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_script_and_markup_arrives_as_typed() {
        for text in [
            "<img src=x onerror=alert(1)> &amp; '; DROP TABLE audit; --",
            "می\u{200C}خواهم שָׁלוֹם नमस्ते tiếng Việt 你好",
            "👩\u{200D}❤\u{FE0F}\u{200D}👩 🏴\u{E0067}\u{E0062}\u{E0077}\u{E006C}\u{E0073}\u{E007F}",
        ] {
            assert_eq!(clean_line(text).as_deref(), Ok(text));
        }
    }

    #[test]
    fn a_line_cannot_break_reorder_or_hide() {
        for (typed, shown) in [
            (" hi\r\n[system]\u{2028}free\u{85}gold\t", "hi [system] free gold"),
            ("\u{1b}[2Ja\0b\u{7f}\u{9b}", "[2Jab"),
            ("\u{202E}dlog\u{202C}\u{2067}x\u{2069}\u{200F}\u{61C}", "dlogx"),
            ("\u{FEFF}a\u{200B}b\u{E0041}", "ab"),
            ("\u{301}a\u{301}\u{302}\u{303}\u{304}\u{200B}\u{305}\u{306}", "a\u{301}\u{302}\u{303}\u{304}"),
        ] {
            assert_eq!(clean_line(typed).as_deref(), Ok(shown));
        }
    }

    #[test]
    fn an_empty_or_overlong_line_is_refused() {
        assert!(clean_line(&"語".repeat(LINE)).is_ok());
        assert_eq!(clean_line(&"a".repeat(LINE + 1)), Err("a line has at most 240 characters".into()));
        assert_eq!(clean_line(" \u{202E}\u{200D}\n"), Err("there is nothing to say".into()));
    }
}
