//! From bytes to text with `\n` line ends.

use std::{borrow::Cow, fmt};

/// Bytes that are not UTF-8, nor UTF-16 with a byte order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NotText {
    /// The first line at fault, counted from 1.
    pub line: usize,
    has_zero: bool,
}

impl fmt::Display for NotText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.has_zero {
            true => "the text has zero bytes, as UTF-32 has, and UTF-16 without a byte order mark; save it as UTF-8",
            false => "the text is neither UTF-8 nor UTF-16; save it as UTF-8",
        })
    }
}

impl std::error::Error for NotText {}

/// Reads UTF-8, or UTF-16 with a byte order mark, and turns all line ends into `\n`. A legacy code page is refused,
/// since its bytes do not say which one it is.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotText> {
    let (text, _, is_flawed) = encoding_rs::UTF_8.decode(bytes);
    let text = tidy(text);
    let zero = text.find('\0');
    match zero.or(text.find(char::REPLACEMENT_CHARACTER).filter(|_| is_flawed)) {
        Some(flaw) => Err(NotText { line: 1 + text[..flaw].matches('\n').count(), has_zero: zero.is_some() }),
        None => Ok(text),
    }
}

/// As [`decode`], for files whose words do not matter: what is not Unicode becomes U+FFFD.
pub fn decode_lossy(bytes: &[u8]) -> Cow<'_, str> {
    tidy(encoding_rs::UTF_8.decode(bytes).0)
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

    const CLEAN: &str = "a = 'Wölfchen 狼 🐺'\nb\n";

    #[test]
    fn every_marked_form_and_line_end_gives_the_same_text() {
        let marked = format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"));
        let forms: [Vec<u8>; 5] = [
            marked.clone().into(),
            CLEAN.replace('\n', "\r").into(),
            (CLEAN.replace('\n', "\r\r\n") + "\x1a").into(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ];
        forms.iter().for_each(|bytes| assert_eq!(decode(bytes).as_deref(), Ok(CLEAN), "{bytes:?}"));
    }

    #[test]
    fn other_wide_forms_are_refused_by_name() {
        let marked = format!("\u{feff}{CLEAN}");
        let forms: [Vec<u8>; 4] = [
            CLEAN.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            CLEAN.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.chars().flat_map(|letter| u32::from(letter).to_le_bytes()).collect(),
            marked.chars().flat_map(|letter| u32::from(letter).to_be_bytes()).collect(),
        ];
        forms.iter().for_each(|bytes| assert_eq!(decode(bytes), Err(NotText { line: 1, has_zero: true })));
    }

    #[test]
    fn what_is_not_unicode_is_refused_at_its_line() {
        let line = |bytes| decode(bytes).unwrap_err().line;
        assert_eq!(
            [line(b"a\rb\r\nW\xf6lfchen"), line(b"\xff\xfea\0\n\0\0\xd8a\0"), line(b"\xff\xfea\0b")],
            [3, 2, 1]
        );
        assert_eq!(decode_lossy(b"W\xf6lf\r\n"), "W\u{fffd}lf\n");
    }
}
