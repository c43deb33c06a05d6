//! Excel's workbooks. Cells are streamed, since calamine's ranges take room for every empty cell between two values.

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Style, Xlsx, XlsxError};

use super::{Archive, Book, Cell, Place, Refusal, Stored, is_skipped, part};

pub(super) fn is_encrypted(bytes: &[u8]) -> bool {
    matches!(Xlsx::new(Cursor::new(bytes)), Err(XlsxError::Password))
}

pub(super) fn read(archive: &mut Archive<'_>, bytes: &[u8], book: &mut Book) -> Result<(), Refusal> {
    // Libraries that write formulas cannot calculate them. They save 0 or nothing, and ask Excel to do it.
    let is_uncalculated = part(archive, "xl/workbook.xml")?.contains("fullCalcOnLoad=\"1\"");
    let mut workbook = Xlsx::new(Cursor::new(bytes))?;
    let sheets = workbook.sheets_metadata().to_vec();
    for sheet in sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet && !is_skipped(&sheet.name)) {
        book.name.clone_from(&sheet.name);
        // Styles, formulas and merges each take a pass of their own.
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        while let Some((cell, style)) = cells.next_cell_with_style_id()? {
            let is_percent = cells.styles().get(style).is_some_and(is_percent);
            book.put(place(cell.get_position()), convert(cell.get_value(), is_percent))?;
        }
        drop(cells);
        let mut cells = workbook.worksheet_cells_reader(&sheet.name)?;
        while let Some(cell) = cells.next_cell_with_formula_metadata()? {
            let has_no_result = cell.value == DataRef::Empty || (is_uncalculated && cell.value == 0.0);
            if cell.formula.is_some() && has_no_result {
                book.put(place(cell.pos), Cell::new(Stored::Uncalculated, "=..."))?;
            }
        }
        drop(cells);
        for merged in workbook.merge_cells_by_sheet_name(&sheet.name)? {
            book.merge(place(merged.start), place(merged.end))?;
        }
        book.finish_sheet()?;
    }
    Ok(())
}

fn place((row, column): (u32, u32)) -> Place {
    (row as usize, column as usize)
}

/// A `%` in a format shows a hundred times the value, unless it is quoted or escaped.
fn is_percent(style: &Style) -> bool {
    let code = style.number_format.as_ref().map_or("", |format| &format.format_code);
    let is_sign = |part: &str| part.match_indices('%').any(|(at, _)| !part[..at].ends_with(['\\', '_', '*']));
    code.split('"').step_by(2).any(is_sign)
}

fn convert(value: &DataRef<'_>, is_percent: bool) -> Cell {
    match value {
        DataRef::Int(number) => Cell::number(*number as f64, is_percent),
        DataRef::Float(number) => Cell::number(*number, is_percent),
        DataRef::String(text) => Cell::new(Stored::Text, text),
        DataRef::SharedString(text) => Cell::new(Stored::Text, text),
        DataRef::Bool(truth) => Cell::new(Stored::Text, &truth.to_string()),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            let text = if date.is_duration() || date.as_f64() < 1.0 {
                format!("{hour:02}:{minute:02}:{second:02}")
            } else {
                format!("{year}-{month:02}-{day:02}")
            };
            Cell::new(Stored::Date, &text)
        }
        DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => Cell::new(Stored::Date, text),
        DataRef::Error(error) => Cell::new(Stored::Error, &error.to_string()),
        DataRef::Empty => Cell::default(),
    }
}
