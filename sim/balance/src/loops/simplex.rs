//! The one linear programme that money loops need: a mix of exchanges that gains in one asset and loses in none.

/// What is nearer to zero than this is rounding.
const DUST: f64 = 1e-9;

/// The work has run out.
pub(super) struct Exhausted;

/// Each column holds an exchange's changes, by row. Returns how often to do each, adding up to 1, for the most gain in
/// the row `goal`; or `None` if no mix gains.
pub(super) fn best_mix(
    columns: &[Vec<(usize, f64)>],
    rows: usize,
    goal: usize,
    work: &mut u64,
) -> Result<Option<Vec<f64>>, Exhausted> {
    let (count, width) = (columns.len(), columns.len() + 1);
    let mut spend = |steps: usize| work.checked_sub(steps as u64).map(|left| *work = left).ok_or(Exhausted);
    // A table that large costs far more than its cells.
    spend(64 * (rows + 1) * width)?;
    // Row by row: basic variable = last cell - cells x nonbasic variables. The goal's row is the objective, and the
    // last row keeps the sum at 1 or less.
    let mut table = vec![vec![0.0; width]; rows];
    for (column, changes) in columns.iter().enumerate() {
        changes.iter().for_each(|&(row, amount)| table[row][column] = -amount);
    }
    table.push(vec![1.0; width]);
    let (mut nonbasic, mut basic) = (Vec::from_iter(0..count), Vec::from_iter(count..=count + rows));
    // Bland's rule: nearly every pivot here is degenerate, and any other could go round for ever.
    while let Some(enters) = (0..count).filter(|&it| table[goal][it] < -DUST).min_by_key(|&it| nonbasic[it]) {
        let ratio = |row: usize| (table[row][count] / table[row][enters]).max(0.0);
        let limits = (0..=rows).filter(|&row| row != goal && table[row][enters] > DUST);
        let Some(leaves) =
            limits.min_by(|&a, &b| ratio(a).total_cmp(&ratio(b)).then(basic[a].cmp(&basic[b])))
        else {
            break;
        };
        let mut pivot = std::mem::take(&mut table[leaves]);
        let scale = std::mem::replace(&mut pivot[enters], 1.0);
        pivot.iter_mut().for_each(|cell| *cell /= scale);
        spend(rows + width)?;
        for row in table.iter_mut().filter(|row| row.get(enters).is_some_and(|cell| *cell != 0.0)) {
            spend(width)?;
            let factor = std::mem::take(&mut row[enters]);
            for (cell, other) in row.iter_mut().zip(&pivot) {
                let (before, change) = (*cell, factor * other);
                *cell = if (before - change).abs() <= DUST * change.abs() { 0.0 } else { before - change };
            }
        }
        table[leaves] = pivot;
        std::mem::swap(&mut nonbasic[enters], &mut basic[leaves]);
    }
    let mut mix = vec![0.0; count];
    basic.iter().zip(&table).filter(|it| *it.0 < count).for_each(|(&column, row)| mix[column] = row[count]);
    Ok((table[goal][count] > DUST).then_some(mix))
}
