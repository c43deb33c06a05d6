//! A value from text that has no type of its own: a cell, an editor's property, or an argument.

use throng_text::{Marks, Reading};
use toml::de::DeValue;

use super::{
    draft::{Draft, Value, whole},
    shape::Shape,
    tree::Tree,
};

/// Truth as spreadsheets write it in their users' languages, and as people tick a column.
const YES: [&str; 16] = [
    "true",
    "1",
    "yes",
    "y",
    "x",
    "wahr",
    "ja",
    "vrai",
    "oui",
    "verdadero",
    "verdadeiro",
    "vero",
    "waar",
    "prawda",
    "истина",
    "✓",
];
const NO: [&str; 12] =
    ["false", "0", "no", "n", "falsch", "nein", "faux", "non", "falso", "onwaar", "fałsz", "ложь"];
/// What a spreadsheet shows where a formula failed.
const FAILURES: [&str; 8] = ["#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!", "#ERROR!"];

/// What a field may be.
#[derive(Clone, Default)]
pub(super) struct Form {
    truth: bool,
    whole: bool,
    fraction: bool,
    text: bool,
    table: bool,
    words: Vec<String>,
    item: Option<Box<Form>>,
    length: Option<usize>,
}

impl Form {
    pub(super) fn of(shape: &Shape<'_>) -> Self {
        Self::nested(shape, 2)
    }

    fn nested(shape: &Shape<'_>, lists: usize) -> Self {
        Self {
            truth: shape.allows("boolean"),
            whole: shape.allows("integer"),
            fraction: shape.allows("number"),
            text: shape.allows("string"),
            table: shape.allows("object"),
            words: shape.words().into_iter().map(str::to_owned).collect(),
            item: shape.item().filter(|_| lists > 0).map(|item| Box::new(Self::nested(&item, lists - 1))),
            length: shape.length(),
        }
    }

    pub(super) fn text() -> Self {
        Self { text: true, ..Self::default() }
    }

    pub(super) fn truth() -> Self {
        Self { truth: true, ..Self::default() }
    }

    pub(super) fn is_truth(&self) -> bool {
        self.truth && !self.is_number()
    }

    fn is_number(&self) -> bool {
        self.whole || self.fraction
    }
}

/// How a file writes numbers.
pub(super) struct Notation {
    pub(super) marks: Option<Marks>,
    pub(super) delimiter: u8,
}

impl Notation {
    /// For a value that stands alone.
    pub(super) const PLAIN: Self = Self { marks: None, delimiter: b',' };

    pub(super) fn learn(&mut self, text: &str, form: &Form) {
        let marks = self.marks.get_or_insert_default();
        if form.is_number() {
            marks.learn(text);
        } else if form.item.as_ref().is_some_and(|item| item.is_number()) && text.contains([';', '|']) {
            text.split([';', '|']).for_each(|item| marks.learn(item));
        }
    }

    /// The error goes on from the text: `"lots" is not a number`.
    pub(super) fn read(&self, text: &str, form: &Form) -> Result<Draft<'static>, String> {
        if text.starts_with('#') && FAILURES.contains(&text) {
            return Err("is a formula's error".into());
        }
        if form.table && text.starts_with('{') {
            return literal(text);
        }
        if let Some(item) = &form.item
            && (text.starts_with('[') || !(form.text || form.is_number()) || text.contains([';', '|']))
        {
            return self.list(text, item, form.length);
        }
        if form.is_number() {
            match self.number(text, form) {
                Some(number) => return number.map(Draft::from),
                None if form.text || form.truth => {}
                None if text.ends_with('%') => {
                    return Err("could be a percentage or a fraction; write it without `%`".into());
                }
                None => return Err("is not a number".into()),
            }
        }
        if form.truth {
            let (word, choices) = (text.to_lowercase(), if form.text { 1 } else { usize::MAX });
            let is = |words: &[&str]| words.iter().take(choices).any(|&it| it == word);
            if is(&YES) || is(&NO) {
                return Ok(Value::Truth(is(&YES)).into());
            }
        }
        // A choice of words has no `=`, though another choice may be a table.
        if form.text && !(form.table && !form.words.is_empty() && text.contains('=')) {
            // Spreadsheets capitalise what is typed.
            let word = form.words.iter().find(|word| word.eq_ignore_ascii_case(text));
            Ok(Value::Text(word.map_or(text, String::as_str).to_owned().into()).into())
        } else if form.table {
            literal(&format!("{{ {text} }}"))
        } else {
            Err("is neither true nor false".into())
        }
    }

    fn number(&self, text: &str, form: &Form) -> Option<Result<Value<'static>, String>> {
        if let Ok(number) = text.parse() {
            return Some(Ok(Value::Integer(number)));
        }
        let is_point = text.contains('.');
        Some(Ok(Value::number(match self.marks.unwrap_or_default().read(text) {
            Reading::None => return None,
            Reading::Sure(number) => number,
            Reading::Either { decimal, other_is_decimal: false, .. }
                if is_point && self.delimiter == b',' =>
            {
                decimal
            }
            // Semicolons between cells are there to free the comma for decimals.
            Reading::Either { decimal, other_is_decimal: false, .. }
                if form.fraction && !is_point && self.delimiter == b';' =>
            {
                decimal
            }
            Reading::Either { decimal, thousands, mark_is_decimal: false, other_is_decimal }
                if !form.fraction && (other_is_decimal || whole(decimal).is_none()) =>
            {
                thousands
            }
            Reading::Either { decimal, thousands, .. } => {
                return Some(Err(format!(
                    "could be {decimal} or {thousands}; write it without grouping thousands, or with another number of decimals"
                )));
            }
        })))
    }

    fn list(&self, text: &str, item: &Form, length: Option<usize>) -> Result<Draft<'static>, String> {
        let inner = text
            .strip_prefix(['[', '('])
            .and_then(|text| text.strip_suffix([']', ')']))
            .unwrap_or(text)
            .trim();
        let is_nested = item.table || item.item.is_some();
        if is_nested && text.starts_with(['[', '{']) {
            return literal(&if text.starts_with('{') { format!("[{text}]") } else { text.to_owned() });
        }
        if inner.is_empty() || inner.starts_with(['"', '\'']) {
            return literal(&format!("[{inner}]"));
        }
        let pieces: Vec<&str> = if inner.contains([';', '|', '\n']) || (is_nested && !item.text) {
            inner.split([';', '|', '\n']).collect()
        } else if !item.is_number() {
            inner.split(',').collect()
        } else if inner.contains(' ') {
            inner.split_whitespace().map(|piece| piece.trim_end_matches(',')).collect()
        } else if length.is_none()
            && inner.contains(',')
            && !text.starts_with('[')
            && self.has_decimal_commas()
        {
            return Err("could have decimal commas or be a list; put `;` or `|` between items".into());
        } else {
            inner.split(',').collect()
        };
        let items = pieces.into_iter().map(str::trim).filter(|piece| !piece.is_empty());
        let items =
            items.map(|piece| self.read(piece, item).map_err(|cause| format!("has an item that {cause}")));
        Ok(Value::List(items.collect::<Result<_, _>>()?).into())
    }

    fn has_decimal_commas(&self) -> bool {
        self.delimiter == b';' || self.marks.is_some_and(|marks| marks.has_decimal_comma())
    }
}

/// A value as TOML writes it.
pub(super) fn literal(text: &str) -> Result<Draft<'static>, String> {
    let refuse = |cause: &str| format!("is not a value as TOML writes it: {cause}");
    let mut faults = Vec::new();
    let value = DeValue::parse(text).map_err(|error| refuse(error.message()))?;
    let bytes = Draft::from_toml(value, &|_| 0, &mut faults).to_bytes();
    faults.first().map_or_else(|| Ok(Draft::from_tree(Tree(&bytes))), |fault| Err(refuse(&fault.1)))
}
