//! From bytes to text with `\n` line ends.

use std::{borrow::Cow, fmt};

/// Bytes that are in no Unicode encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotText {
    /// The first line at fault, counted from 1.
    pub line: usize,
}

impl fmt::Display for NotText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the text is neither UTF-8 nor UTF-16; save it as UTF-8")
    }
}

impl std::error::Error for NotText {}

/// Reads UTF-8, UTF-16 or UTF-32, with or without a byte order mark, and turns all line ends into `\n`.
/// A legacy code page is refused, since its bytes do not say which one it is.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    match unicode(bytes) {
        (text, None) => Ok(tidy(text)),
        (text, Some(flaw)) => Err(NotText { line: 1 + tidy(text[..flaw].into()).matches('\n').count() }),
    }
}

/// As [`decode`], for files whose words do not matter: what is not Unicode becomes U+FFFD.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    tidy(unicode(bytes).0)
}

/// The text, and the offset in it of the first replacement.
fn unicode(bytes: &[u8]) -> (Cow<'_, str>, Option<usize>) {
    let utf32 = |unit: fn([u8; 4]) -> u32| {
        let (units, rest) = bytes.as_chunks();
        gather(units.iter().map(|&bytes| char::from_u32(unit(bytes))), rest)
    };
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (units, rest) = bytes.as_chunks();
        gather(char::decode_utf16(units.iter().copied().map(unit)).map(Result::ok), rest)
    };
    match bytes {
        [0xff, 0xfe, 0, 0, ..] => utf32(u32::from_le_bytes),
        [0, 0, 0xfe, 0xff, ..] => utf32(u32::from_be_bytes),
        [0xff, 0xfe, ..] | [1..=0x7f, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, ..] => utf16(u16::from_be_bytes),
        _ => match str::from_utf8(bytes) {
            Ok(text) => (text.into(), None),
            Err(error) => (String::from_utf8_lossy(bytes), Some(error.valid_up_to())),
        },
    }
}

fn gather(letters: impl Iterator<Item = Option<char>>, rest: &[u8]) -> (Cow<'static, str>, Option<usize>) {
    let (mut text, mut flaw) = (String::new(), None);
    // Some tools end a wide file with a narrow line feed.
    let cut = rest.iter().any(|byte| !b"\n\0\x1a".contains(byte));
    for letter in letters.chain(cut.then_some(None)) {
        if letter.is_none() {
            flaw.get_or_insert(text.len());
        }
        text.push(letter.unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    (text.into(), flaw)
}

fn tidy(text: Cow<'_, str>) -> Cow<'_, str> {
    // Files that were joined keep each one's mark. Old tools pad the end, or mark it with Ctrl-Z.
    if !text.contains('\r') && !text.contains('\u{feff}') && !text.ends_with(['\0', '\x1a']) {
        return text;
    }
    let text = text.trim_end_matches(['\0', '\x1a']).replace('\u{feff}', "");
    // Two carriage returns come of writing CRLF through a stream that adds its own.
    text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unicode_form_and_line_end_gives_the_same_text() {
        let clean = "a = 'Wölfchen 狼 🐺'\nb\n";
        let marked = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
        let forms: [Vec<u8>; 9] = [
            marked.clone().into(),
            clean.replace('\n', "\r").into(),
            (clean.replace('\n', "\r\r\n") + "\x1a").into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            clean.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            clean.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect(),
            marked.chars().flat_map(|letter| u32::from(letter).to_be_bytes()).collect(),
        ];
        forms.iter().for_each(|bytes| assert_eq!(decode(bytes).as_deref(), Ok(clean), "{bytes:?}"));
    }

    #[test]
    fn what_is_not_unicode_is_refused_at_its_line() {
        assert_eq!(decode(b"a\rb\r\nW\xf6lfchen"), Err(NotText { line: 3 }));
        assert_eq!(decode(b"\xff\xfea\0\n\0\0\xd8a\0"), Err(NotText { line: 2 }));
        assert_eq!(decode(b"\xff\xfea\0b"), Err(NotText { line: 1 }));
        assert_eq!(decode_lossy(b"W\xf6lf\r\n"), "W\u{fffd}lf\n");
    }
}
