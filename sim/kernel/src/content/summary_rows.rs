//! Rows that are for people: totals, averages and the headings of sections.
//!
//! A row is skipped only if its label and its arithmetic both say that it is a total. One sign less makes it
//! unclear, and it is refused, since a resource may cost as much as the two above it.

/// What spreadsheets and their users call such a row. Arithmetic finds those in other words.
const LABELS: &str = "total totals subtotal grandtotal sum average avg mean median min max minimum maximum count \
    summe gesamt gesamtsumme zwischensumme ergebnis gesamtergebnis insgesamt mittelwert durchschnitt anzahl ø σ ∑ \
    somme totaux moyenne suma promedio media média soma totale somma totaal gemiddelde razem średnia summa totalt \
    итого итог всего сумма среднее разом 合計 小計 平均 合计 总计 小计 平均值 합계 평균";

pub(super) enum Verdict {
    Resource,
    Total,
    /// It goes on from the row's name.
    Unclear(&'static str),
}

/// What a row has that tells a resource from a total.
pub(super) struct Figures<'a> {
    name: &'a str,
    line: usize,
    /// Each with its column.
    numbers: Vec<(usize, f64)>,
    /// Cells other than the name that are neither numbers nor labels.
    texts: usize,
    /// Whether a cell other than the name is a label.
    has_label: bool,
}

impl<'a> Figures<'a> {
    pub(super) fn new(name: &'a str, line: usize) -> Self {
        Self { name, line, numbers: Vec::new(), texts: 0, has_label: false }
    }

    pub(super) fn add_number(&mut self, column: usize, value: f64) {
        self.numbers.push((column, value));
    }

    pub(super) fn add_text(&mut self, text: &str) {
        // Under a name of its own, `Total` is some resource's text.
        if (self.name.is_empty() || text == self.name) && is_label(text) {
            self.has_label = true;
        } else if !text.chars().all(|letter| "-–—".contains(letter)) {
            self.texts += 1;
        }
    }
}

fn is_label(text: &str) -> bool {
    static WORDS: std::sync::LazyLock<std::collections::BTreeSet<&str>> =
        std::sync::LazyLock::new(|| LABELS.split(' ').collect());
    text.len() < 32
        && WORDS.contains(text.to_lowercase().replace([' ', ':', '.', '*', '-', '='], "").as_str())
}

/// Whether a name is written as for people, and not as `iron_sword` is.
fn is_prose(name: &str) -> bool {
    name.contains(|letter: char| letter.is_whitespace() || (letter.is_alphabetic() && !letter.is_lowercase()))
}

/// One column's numbers so far.
#[derive(Clone, Copy, Default)]
struct Running {
    count: usize,
    sum: f64,
    first: f64,
    varies: bool,
}

impl Running {
    fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.first = value;
        }
        (self.count, self.sum, self.varies) =
            (self.count + 1, self.sum + value, self.varies || value != self.first);
    }

    fn has_sum(&self, value: f64) -> bool {
        rounds_to(self.sum, value)
    }

    fn has_mean(&self, value: f64) -> bool {
        rounds_to(self.sum / self.count as f64, value)
    }
}

/// A CSV file has a formula's result only to the decimals that were shown.
fn rounds_to(exact: f64, shown: f64) -> bool {
    let error = (exact - shown).abs();
    let decimals = || shown.to_string().split_once('.').map_or(0, |parts| parts.1.len());
    error <= 0.5 && error <= 0.5 * libm::exp10(-(decimals() as f64)) + 1e-9
}

/// The resources of a sheet so far.
#[derive(Default)]
pub(super) struct Tally {
    /// The columns of all, and of those since the last gap, which a subtotal is of.
    columns: [Vec<Running>; 2],
    last_line: usize,
    rows: usize,
    with_prose: usize,
    with_text: usize,
    with_numbers: usize,
}

impl Tally {
    pub(super) fn add(&mut self, row: &Figures<'_>) {
        if row.line != self.last_line + 1 {
            self.columns[1].clear();
        }
        for columns in &mut self.columns {
            for &(column, value) in &row.numbers {
                columns.resize(columns.len().max(column + 1), Running::default());
                columns[column].add(value);
            }
        }
        (self.last_line, self.rows) = (row.line, self.rows + 1);
        self.with_prose += usize::from(is_prose(row.name));
        self.with_text += usize::from(row.texts > 0);
        self.with_numbers += usize::from(!row.numbers.is_empty());
    }

    /// Whether every number of a row passes a test against its column, and at least `least` pass a stricter one.
    fn matches(
        &self,
        row: &Figures<'_>,
        test: fn(&Running, f64) -> bool,
        (least, is_telling): (usize, fn(&Running) -> bool),
    ) -> bool {
        self.columns.iter().any(|columns| {
            let running = |column: usize| columns.get(column).copied().unwrap_or_default();
            row.numbers.iter().all(|&(column, value)| test(&running(column), value))
                && row.numbers.iter().filter(|number| is_telling(&running(number.0))).count() >= least
        })
    }

    /// `has_values` is whether any row of the sheet has more than a name.
    pub(super) fn judge(&self, row: &Figures<'_>, has_values: bool) -> Verdict {
        const TOTAL: Verdict = Verdict::Unclear("looks like a total or an average of other rows");
        let stands_out = self.rows > 0 && self.with_prose == 0 && is_prose(row.name);
        let all_have = |count: usize| self.rows > 1 && count == self.rows;
        let either = |running: &Running, value| running.has_sum(value) || running.has_mean(value);
        let sums_up_any = || self.matches(row, either, (1, |it| it.count > 0));
        if row.numbers.is_empty() && row.texts == 0 && has_values {
            return Verdict::Unclear("has only a name, as the heading of a section has");
        } else if row.numbers.is_empty() && stands_out && all_have(self.with_numbers) {
            return Verdict::Unclear("has none of the other rows' numbers, and looks like a heading");
        } else if row.texts > 0 || row.numbers.is_empty() {
            return if is_label(row.name) && (is_prose(row.name) || sums_up_any()) {
                TOTAL
            } else {
                Verdict::Resource
            };
        }
        let is_labelled = row.has_label || is_label(row.name);
        // Excel's subtotals are called as in `Weapons Total`.
        let has_label_word = row.name.split(|letter: char| !letter.is_alphabetic()).any(is_label);
        let mentions_label = is_labelled || (stands_out && has_label_word);
        // Among `poor` and `good`, `average` may be a resource whose numbers lie halfway.
        let may_be_mean = stands_out || row.name.is_empty();
        let is_sum = || self.matches(row, Running::has_sum, (1, |it| it.count > 1));
        if mentions_label && sums_up_any() && (may_be_mean || is_sum()) {
            return Verdict::Total;
        }
        let adds_up = || {
            self.matches(row, either, (1, |it| it.varies))
                || self.matches(row, Running::has_sum, (1, |it| it.count > 1 && it.sum != 0.0))
        };
        let lacks_text = all_have(self.with_text);
        if row.name.is_empty() && adds_up() {
            Verdict::Total
        } else if is_labelled
            || (stands_out && lacks_text)
            || ((stands_out || lacks_text || has_label_word) && adds_up())
            || self.matches(row, Running::has_sum, (2, |it| it.count > 2 && it.varies))
        {
            TOTAL
        } else {
            Verdict::Resource
        }
    }
}
