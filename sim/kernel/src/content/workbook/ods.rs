//! OpenDocument spreadsheets. calamine's reader of these gives 0.15 for 15% with no sign of the format, knows no
//! merged cells, and expands repeated cells into gigabytes before it returns, so the XML is read here.

use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_xml_entity,
    events::{BytesStart, Event},
};

use super::{Archive, Book, Cell, ENCRYPTED, Refusal, Stored, is_skipped, part, refuse};

type Xml<'a> = Reader<&'a [u8]>;

pub(super) fn read(archive: &mut Archive<'_>, book: &mut Book) -> Result<(), Refusal> {
    if part(archive, "META-INF/manifest.xml")?.contains("encryption-data") {
        return refuse(ENCRYPTED);
    }
    let text = part(archive, "content.xml")?;
    let mut xml = Reader::from_str(&text);
    xml.config_mut().expand_empty_elements = true;
    loop {
        match next(&mut xml)? {
            Event::Start(table) if table.name().0 == "table:table" => {
                book.name = attribute(&table, "table:name")?.unwrap_or_default();
                // Links to other files keep copies of their sheets, unnamed or as in `'file:///a.ods'#Sheet1`.
                if is_skipped(&book.name) || book.name.is_empty() || book.name.contains("'#") {
                    xml.read_to_end(table.name())?;
                } else {
                    read_table(&mut xml, book)?;
                }
            }
            Event::End(end) if end.name().0 == "office:spreadsheet" => return Ok(()),
            _ => {}
        }
    }
}

fn next<'a>(xml: &mut Xml<'a>) -> Result<Event<'a>, Refusal> {
    match xml.read_event()? {
        Event::Eof => Err(Refusal::Damaged("its sheets are cut short".into())),
        event => Ok(event),
    }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Result<Option<String>, Refusal> {
    let Some(found) = element.try_get_attribute(name)? else { return Ok(None) };
    Ok(Some(found.normalized_value(XmlVersion::Implicit1_0)?.into_owned()))
}

/// A number of repeats or of spanned cells.
fn count(element: &BytesStart<'_>, name: &str) -> Result<usize, Refusal> {
    Ok(attribute(element, name)?.map_or(Ok(1), |count| count.parse::<u32>())?.max(1) as usize)
}

fn read_table(xml: &mut Xml<'_>, book: &mut Book) -> Result<(), Refusal> {
    let (mut rows, mut column) = (0..0_usize, 0_usize);
    loop {
        match next(xml)? {
            Event::Start(element) => match element.name().0 {
                "table:table-row" => {
                    let end = rows.end.saturating_add(count(&element, "table:number-rows-repeated")?);
                    (rows, column) = (rows.end..end, 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    let columns =
                        column..column.saturating_add(count(&element, "table:number-columns-repeated")?);
                    let down = count(&element, "table:number-rows-spanned")? - 1;
                    let across = count(&element, "table:number-columns-spanned")? - 1;
                    let cell = read_cell(xml, &element, book)?;
                    column = columns.end;
                    // Formatting alone repeats an empty cell a billion times.
                    if !cell.is_blank() {
                        for place in
                            rows.clone().flat_map(|row| columns.clone().map(move |column| (row, column)))
                        {
                            book.put(place, cell.clone())?;
                            book.merge(
                                place,
                                (place.0.saturating_add(down), place.1.saturating_add(across)),
                            )?;
                        }
                    }
                }
                "table:shapes" => _ = xml.read_to_end(element.name())?,
                _ => {}
            },
            Event::End(end) if end.name().0 == "table:table" => return book.finish_sheet(),
            _ => {}
        }
    }
}

fn read_cell(xml: &mut Xml<'_>, cell: &BytesStart<'_>, book: &mut Book) -> Result<Cell, Refusal> {
    let mut paragraphs = Vec::new();
    loop {
        match next(xml)? {
            Event::Start(element) if element.name().0 == "text:p" => {
                paragraphs.push(read_paragraph(xml, book)?)
            }
            // A comment or a picture.
            Event::Start(element) => _ = xml.read_to_end(element.name())?,
            Event::End(_) => break,
            _ => {}
        }
    }
    let shown = paragraphs.join("\n");
    let value = |name: &str| attribute(cell, name).map(Option::unwrap_or_default);
    let value_type = value("office:value-type")?;
    Ok(match value_type.as_str() {
        _ if value_type == "error" || value("calcext:value-type")? == "error" => {
            Cell::new(Stored::Error, if shown.is_empty() { "#ERROR!" } else { &shown })
        }
        "float" | "currency" | "percentage" => {
            Cell::number(value("office:value")?.parse()?, value_type == "percentage")
        }
        "boolean" => Cell::new(Stored::Text, &value("office:boolean-value")?),
        "date" | "time" => Cell::new(Stored::Date, &value(&format!("office:{value_type}-value"))?),
        "" if paragraphs.is_empty() && !value("table:formula")?.is_empty() => {
            Cell::new(Stored::Uncalculated, "=...")
        }
        _ => Cell::new(
            Stored::Text,
            &attribute(cell, "office:string-value")?.filter(|it| !it.is_empty()).unwrap_or(shown),
        ),
    })
}

fn read_paragraph(xml: &mut Xml<'_>, book: &mut Book) -> Result<String, Refusal> {
    let mut text = String::new();
    loop {
        match next(xml)? {
            Event::Text(piece) => text += &piece.xml10_content(),
            Event::CData(piece) => text += &piece.xml10_content(),
            Event::GeneralRef(entity) => match entity.resolve_char_ref()? {
                Some(letter) => text.push(letter),
                None => text += resolve_xml_entity(&entity.xml10_content()).unwrap_or("\u{fffd}"),
            },
            Event::Start(element) => match element.name().0 {
                "text:s" => {
                    let spaces = count(&element, "text:c")?;
                    book.spend(0, spaces)?;
                    text += &" ".repeat(spaces);
                }
                "text:tab" => text.push('\t'),
                "text:line-break" => text.push('\n'),
                _ => {}
            },
            Event::End(end) if end.name().0 == "text:p" => return Ok(text),
            _ => {}
        }
    }
}
