//! The text of a scenario file, and errors that point into it.

use std::{fmt, ops::RangeInclusive};

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::{Error, limits::FILE_BYTES};

const VERSION: i64 = 1;

#[derive(Debug)]
pub(crate) struct Source {
    pub(crate) label: String,
    pub(crate) text: String,
    /// For a text that was made from a part of a file: the line of that part, which gets all the blame.
    origin: Option<usize>,
}

impl Source {
    pub(crate) fn decode(label: &str, bytes: &[u8]) -> Result<Self, Error> {
        if bytes.len() > FILE_BYTES {
            return Err(Error::new(format!("{label}: a scenario has at most {FILE_BYTES} bytes")));
        }
        let text = throng_text::decode(bytes)
            .map_err(|error| Error::new(format!("{label}:{}: {error}", error.line)))?;
        Ok(Self { label: label.to_owned(), text: text.into_owned(), origin: None })
    }

    pub(crate) fn derive<T>(&self, place: &Spanned<T>, text: String) -> Self {
        Self { label: self.label.clone(), text, origin: Some(self.line_of(place.span().start)) }
    }

    /// Its version is checked first, since a later one's fields would be unknown.
    pub(crate) fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let Self { label, text, .. } = self;
        let unreadable = |error: toml::de::Error| match error.span().filter(|span| span.end > 0) {
            Some(span) => {
                let line = self.line_of(span.start);
                let hint = text
                    .lines()
                    .nth(line - 1)
                    .filter(|_| self.origin.is_none())
                    .map_or("", throng_text::toml_hint);
                Error::new(format!("{label}:{line}: {}{hint}", error.message()))
            }
            None => Error::new(format!("{label}: {}", error.message())),
        };
        let table: toml::Table = toml::from_str(text).map_err(unreadable)?;
        if let Some(version) =
            table.get("version").and_then(toml::Value::as_integer).filter(|&it| it != VERSION)
        {
            let cause = format!("it has version {version}, and this build reads version {VERSION}");
            return Err(Error::new(format!("{label}: {cause}")));
        }
        toml::from_str(text).map_err(unreadable)
    }

    fn line_of(&self, offset: usize) -> usize {
        self.origin
            .unwrap_or_else(|| 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    }

    pub(crate) fn blame<T>(&self, place: &Spanned<T>, cause: impl fmt::Display) -> Error {
        Error::new(format!("{}:{}: {cause}", self.label, self.line_of(place.span().start)))
    }

    /// A field of content, after as many empty lines as make the lines of errors those of the file.
    pub(crate) fn overlay(&self, content: &Spanned<String>) -> String {
        let opens_line = self.text[content.span()].trim_start_matches(['\'', '"']).starts_with('\n');
        let above = self.line_of(content.span().start) - usize::from(!opens_line);
        format!("{}{}", "\n".repeat(above), content.as_ref())
    }

    pub(crate) fn within<T: PartialOrd + fmt::Display>(
        &self,
        name: &str,
        field: Option<&Spanned<T>>,
        range: RangeInclusive<T>,
    ) -> Result<(), Error> {
        field.filter(|field| !range.contains(field.as_ref())).map_or(Ok(()), |field| {
            let (value, least, most) = (field.as_ref(), range.start(), range.end());
            Err(self.blame(field, format!("`{name}` is {value}, and must be from {least} to {most}")))
        })
    }
}
