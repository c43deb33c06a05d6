//! Reads gettext's PO format.
//!
//! `polib` skips lines that it does not understand, `rspolib` panics on keywords that are out of order,
//! and `ferrocat-po` gives no entry's line. A translator needs each fault at its line.

use super::super::file::composed;

/// A text and its translation. The one without a text is the file's header.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// The lines before it that start with `#`, whole.
    pub comments: Vec<String>,
    /// Its `msgid`.
    pub source: String,
    /// Its `msgstr`.
    pub translation: String,
    /// Where its `msgstr` starts.
    pub line: usize,
    /// It is commented out with `#~`.
    pub is_obsolete: bool,
}

impl Entry {
    /// The items of its comments of one sort, such as `#:`.
    pub fn listed<'a>(&'a self, sort: &'a str) -> impl Iterator<Item = &'a str> {
        let lines = self.comments.iter().filter_map(move |line| line.strip_prefix(sort));
        lines.flat_map(|line| line.split([',', ' '])).filter(|item| !item.is_empty())
    }

    /// Whether it is marked as needing work.
    pub fn is_fuzzy(&self) -> bool {
        self.listed("#,").any(|flag| flag == "fuzzy")
    }
}

/// A line, counted from 1, and what is wrong with it.
pub type Fault = (usize, String);

/// A keyword with its strings joined.
struct Statement<'a> {
    line: usize,
    comments: Vec<String>,
    keyword: &'a str,
    text: String,
    is_obsolete: bool,
}

/// A file's entries, or its first fault of syntax.
pub fn read(bytes: &[u8]) -> Result<Vec<Entry>, Fault> {
    let text = composed(throng_text::decode(bytes).map_err(|error| (error.line, error.to_string()))?);
    let (mut statements, mut entries) = (statements(&text)?.into_iter().peekable(), Vec::new());
    while let Some(first) = statements.next() {
        let second = statements.next_if(|next| next.keyword == "msgstr" && first.keyword == "msgid");
        let Statement { line, comments, keyword, text: source, is_obsolete } = first;
        let cause = match (second, keyword) {
            (Some(Statement { line, text: translation, .. }), _) => {
                entries.push(Entry { comments, source, translation, line, is_obsolete });
                continue;
            }
            _ if is_obsolete => continue,
            (_, "msgctxt") => "a text is found by its words alone, so it can have no `msgctxt`",
            (_, "msgid") if statements.peek().is_some_and(|next| next.keyword == "msgid_plural") => {
                "plural forms are not supported; give the text one `msgstr`"
            }
            (_, "msgid") => "this `msgid` has no `msgstr` after it",
            _ => &format!("this `{keyword}` has no `msgid` before it"),
        };
        return Err((line, cause.to_owned()));
    }
    Ok(entries)
}

fn statements(text: &str) -> Result<Vec<Statement<'_>>, Fault> {
    let (mut statements, mut comments) = (Vec::<Statement<'_>>::new(), Vec::new());
    for (whole, line) in text.lines().map(str::trim).zip(1..) {
        let obsolete = whole.strip_prefix("#~").filter(|rest| !rest.starts_with('|'));
        let rest = obsolete.unwrap_or(whole).trim_start();
        if rest.starts_with('#') {
            comments.push(rest.to_owned());
        } else if rest.starts_with('"') {
            let open = statements.last_mut().filter(|it| it.is_obsolete == obsolete.is_some());
            let open = open.ok_or((line, "this text follows no `msgid` or `msgstr`".to_owned()))?;
            open.text += &unquote(rest).map_err(|cause| (line, cause))?;
        } else if !rest.is_empty() {
            let (keyword, value) = rest.split_at(rest.find([' ', '\t', '"']).unwrap_or(rest.len()));
            if !["msgid", "msgstr", "msgctxt", "msgid_plural"].contains(&keyword)
                && !keyword.starts_with("msgstr[")
            {
                return Err((line, "a line starts with `msgid`, `msgstr`, `\"` or `#`".into()));
            }
            let text = unquote(value.trim_start()).map_err(|cause| (line, cause))?;
            let (comments, is_obsolete) = (std::mem::take(&mut comments), obsolete.is_some());
            statements.push(Statement { line, comments, keyword, text, is_obsolete });
        }
    }
    Ok(statements)
}

/// The letters that follow a backslash, and what each stands for.
pub const ESCAPES: [(char, char); 9] = [
    ('\\', '\\'),
    ('"', '"'),
    ('n', '\n'),
    ('t', '\t'),
    ('r', '\r'),
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('v', '\x0b'),
];

fn unquote(quoted: &str) -> Result<String, String> {
    let mut letters = quoted.strip_prefix('"').ok_or("a text stands in straight quotes: \"...\"")?.chars();
    let (mut text, unclosed) = (String::new(), "the text lacks its closing quote");
    loop {
        match letters.next().ok_or(unclosed)? {
            '\\' => {
                let letter = letters.next().ok_or(unclosed)?;
                let escape = ESCAPES.iter().find(|escape| escape.0 == letter);
                let unknown = || format!("`\\{letter}` is no escape; write `\\\\` for a backslash");
                text.push(escape.ok_or_else(unknown)?.1);
            }
            '"' => break,
            letter => text.push(letter),
        }
    }
    match letters.as_str().trim_start().chars().next() {
        None | Some('#') => Ok(text),
        Some(_) => Err("more follows the closing quote; write `\\\"` for a quote within a text".into()),
    }
}
