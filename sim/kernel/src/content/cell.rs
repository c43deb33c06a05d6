//! A value from text that has no type of its own: a cell, an editor's property, or an argument.

use throng_text::{DecimalMark, Number};
use toml::de::DeValue;

use super::{
    draft::{Draft, Value, significant, whole},
    error::excerpt,
    formula_error,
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
const PERCENT_SIGNS: [char; 2] = ['%', '％'];

/// What a field may be.
#[derive(Clone, Default)]
pub(super) struct Form {
    truth: bool,
    whole: bool,
    fraction: bool,
    /// Its numbers are in percent.
    percent: bool,
    text: bool,
    table: bool,
    words: Vec<String>,
    item: Option<Box<Form>>,
    length: Option<usize>,
}

impl Form {
    pub(super) fn of(shape: &Shape<'_>, percent: bool) -> Self {
        Self::nested(shape, percent, 2)
    }

    fn nested(shape: &Shape<'_>, percent: bool, lists: usize) -> Self {
        Self {
            truth: shape.allows("boolean"),
            whole: shape.allows("integer"),
            fraction: shape.allows("number"),
            percent,
            text: shape.allows("string"),
            table: shape.allows("object"),
            words: shape.words().into_iter().map(str::to_owned).collect(),
            item: shape
                .item()
                .filter(|_| lists > 0)
                .map(|item| Box::new(Self::nested(&item, percent, lists - 1))),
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

    pub(super) fn is_number(&self) -> bool {
        self.whole || self.fraction
    }

    /// Whether it is a number, or a list of them at any depth.
    fn has_numbers(&self) -> bool {
        self.is_number() || self.item.as_ref().is_some_and(|item| item.has_numbers())
    }
}

/// How numbers are written.
pub(super) enum Notation {
    /// The game does not say, so a number with two readings is refused.
    Unstated,
    Stated(DecimalMark),
    /// The game says, and this sheet has the other decimal mark in this number, on this line.
    Contradicted(String, usize),
}

impl Notation {
    /// A number in a cell that has the other decimal mark than the stated one.
    pub(super) fn contradiction<'t>(&self, text: &'t str, form: &Form) -> Option<&'t str> {
        let Self::Stated(stated) = self else { return None };
        let is_contrary = |text: &&str| {
            let number = Number::read(text.trim_matches(PERCENT_SIGNS));
            matches!(number, Some(Number::Sure { mark, .. }) if mark == Some(stated.other()))
        };
        if form.is_number() {
            Some(text).filter(is_contrary)
        } else if form.has_numbers() && !text.starts_with('[') && text.contains([';', '|', ' ']) {
            text.split([';', '|', ' ']).map(|item| item.trim_end_matches(',')).find(is_contrary)
        } else {
            None
        }
    }

    /// The error goes on from the text: `"lots" is not a number`.
    pub(super) fn read(&self, text: &str, form: &Form) -> Result<Draft<'static>, String> {
        if formula_error::is_error(text) {
            return Err(formula_error::CAUSE.into());
        }
        if text.contains(|letter: char| letter.is_control() && !letter.is_whitespace()) {
            return Err("has a control code".into());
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
        let digits = text.strip_suffix(PERCENT_SIGNS).or(text.strip_prefix(PERCENT_SIGNS));
        if digits.is_some() && form.text {
            return None;
        }
        let value = self.choose(digits.unwrap_or(text).trim())?;
        Some(value.and_then(|value| match digits {
            Some(_) if !form.percent => Err(format!(
                "could be {value} or {}, since this field is not in percent; write it without `%`",
                significant(value / 100.0)
            )),
            _ => Ok(Value::number(value)),
        }))
    }

    fn has_decimal_comma(&self) -> bool {
        matches!(self, Self::Stated(DecimalMark::Comma))
    }

    /// The one reading of a number. `None` if it has none.
    fn choose(&self, text: &str) -> Option<Result<f64, String>> {
        let number = Number::read(text)?;
        Some(match (number, self) {
            (Number::Either { mark, decimal, thousands }, Self::Unstated) => Err(format!(
                "could be {decimal} or {thousands}; write {text}0 or {thousands}, or say it once for the game: under \
                 [realm.default], `decimal_mark = \"{}\"` gives the first and `decimal_mark = \"{}\"` the second",
                mark.symbol(),
                mark.other().symbol()
            )),
            (Number::Either { decimal, thousands, .. }, Self::Contradicted(other, line)) => Err(format!(
                "could be {decimal} or {thousands}, since `{other}` on line {line} does not have the game's \
                 `decimal_mark`; write all of this sheet's numbers with that mark"
            )),
            (_, Self::Stated(mark)) => Ok(number.value(Some(*mark))?),
            _ => Ok(number.value(None)?),
        })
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
        let mut notation = self;
        let pieces: Vec<&str> = if inner.contains([';', '|', '\n']) || (is_nested && !item.text) {
            inner.split([';', '|', '\n']).collect()
        } else if !item.is_number() {
            inner.split(',').collect()
        } else {
            let gap = [", ", " ", ","].into_iter().find(|gap| inner.contains(gap)).unwrap_or(",");
            if text.starts_with('[') && gap != " " {
                // This is a list as TOML writes it.
                notation = &Self::Stated(DecimalMark::Point);
                inner.split(',').collect()
            } else {
                split_numbers(
                    inner.trim_end_matches(','),
                    gap,
                    item.fraction || self.has_decimal_comma(),
                    length,
                )?
            }
        };
        let items = pieces.into_iter().map(str::trim).filter(|piece| !piece.is_empty());
        let items = items.map(|piece| {
            notation.read(piece, item).map_err(|cause| format!("has {:?}, which {cause}", excerpt(piece)))
        });
        Ok(Value::List(items.collect::<Result<_, _>>()?).into())
    }
}

/// Splits at commas or spaces, unless one of them could as well be inside a number, which may have `decimals`.
fn split_numbers<'t>(
    text: &'t str,
    gap: &str,
    decimals: bool,
    length: Option<usize>,
) -> Result<Vec<&'t str>, String> {
    let pieces: Vec<_> = text.split(gap).filter(|piece| !piece.is_empty()).collect();
    // A point is never one number, and needs all its pieces.
    if length.is_some_and(|length| length > 2) {
        return Ok(pieces);
    }
    let mut pairs = pieces.windows(2).map(|pair| pair.join(gap));
    let is_one = |pair: &String| match Number::read(pair) {
        Some(Number::Sure { value, .. }) => decimals || whole(value).is_some(),
        either => either.is_some(),
    };
    match pairs.find(is_one) {
        Some(pair) => Err(format!(
            "could have the one number {pair} or the two numbers {}; put `;` between items, and do not group thousands",
            pair.replace(gap, " and ")
        )),
        None => Ok(pieces),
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
