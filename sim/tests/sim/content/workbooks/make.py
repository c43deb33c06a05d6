"""Writes the workbooks beside it. It needs: pip install openpyxl xlsxwriter odfpy msoffcrypto-tool"""

import datetime
import io
import os

import openpyxl
import xlsxwriter
from msoffcrypto.format.ooxml import OOXMLFile
from odf import office, opendocument, table, teletype, text

os.chdir(os.path.dirname(os.path.abspath(__file__)))


class Percent(float):
    pass


class Formula:
    def __init__(self, result):
        self.result = result


class Merged:
    def __init__(self, value, rows=1, columns=1):
        self.value, self.rows, self.columns = value, rows, columns


GAME = {
    "Tabelle1": [
        [Merged("Arms & armour", columns=6)],
        [],
        ["id", "name", "quality", "price", "add.power", "add.critical", "slot"],
        ["axe", 'The "Ö" <&>  axe\nof old', Merged("rare", rows=2), 2500, 1.125, Percent(0.07), "hand"],
        [7, 1.5, None, Formula(100 * 1.1), Formula(0.1 + 0.2), Formula(""), "hand"],
        ["Summe", None, None, Formula(2610)],
    ],
    "Mobs": [["id", "extends", "abstract", "health"], ["cur", "dog", False, 9], ["proto", "dog", True]],
    "Empty": [],
    "Notes": [["Ask about the axe"]],
    "#sums": [["rate", Formula("#REF!")]],
}
FAULTS = {
    "items": [
        ["id", "name", "price", "level", "add.power"],
        ["a", Formula("#N/A"), 1],
        [Formula("#REF!"), "B", 1],
        ["c", "C", datetime.date(2024, 3, 1)],
        ["d", "D", Formula(None)],
        ["e", "E", Merged(2, columns=2)],
        ["f", "F", "1,250"],
        ["g", "G", 1, None, Percent(0.15)],
        [Merged("Armour", columns=7)],
    ],
    "Lookup": [["rate", 2]],
}


def xlsx(path, sheets):
    book = xlsxwriter.Workbook(path)
    book.calc_on_load = False
    formats = {Percent: book.add_format({"num_format": "0%"}), datetime.date: book.add_format({"num_format": "d-mmm"})}
    for name, rows in sheets.items():
        sheet = book.add_worksheet(name)
        if name in ("Mobs", "Lookup"):
            sheet.hide()
        for y, row in enumerate(rows):
            for x, value in enumerate(row):
                if isinstance(value, Merged):
                    sheet.merge_range(y, x, y + value.rows - 1, x + value.columns - 1, value.value)
                elif isinstance(value, Formula) and value.result is None:
                    sheet.write_formula(y, x, "=1", None, "")
                elif isinstance(value, Formula):
                    sheet.write_formula(y, x, "=1", None, " " if value.result == "" else value.result)
                elif value is not None:
                    sheet.write(y, x, value, formats.get(type(value)))
    book.close()


def ods_cell(value):
    if isinstance(value, Merged):
        cell = ods_cell(value.value)
        cell.setAttribute("numberrowsspanned", value.rows)
        cell.setAttribute("numbercolumnsspanned", value.columns)
    elif isinstance(value, Formula):
        cell = ods_cell(value.result)
        cell.setAttribute("formula", "of:=1")
    elif isinstance(value, str):
        cell = table.TableCell(valuetype="string")
        comment = office.Annotation()
        comment.addElement(text.P(text="a comment"))
        cell.addElement(comment)
        for line in value.split("\n"):
            cell.addElement(paragraph := text.P())
            teletype.addTextToElement(paragraph, line)
    elif isinstance(value, bool):
        cell = table.TableCell(valuetype="boolean", booleanvalue=value)
    elif isinstance(value, datetime.date):
        cell = table.TableCell(valuetype="date", datevalue=value.isoformat())
    elif value is None:
        cell = table.TableCell()
    else:
        cell = table.TableCell(valuetype="percentage" if isinstance(value, Percent) else "float", value=value)
    return cell


def ods(path, sheets):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for values in rows:
            sheet.addElement(row := table.TableRow())
            for value in values:
                row.addElement(ods_cell(value))
        # LibreOffice ends a formatted sheet so.
        sheet.addElement(row := table.TableRow(numberrowsrepeated=1048000))
        row.addElement(table.TableCell(numbercolumnsrepeated=16384))
    book.save(path)


for stem, sheets in {"game": GAME, "faults": FAULTS}.items():
    xlsx(f"{stem}.xlsx", sheets)
    ods(f"{stem}.ods", sheets)

# As libraries write formulas: XlsxWriter saves 0 as the result, and openpyxl nothing.
with xlsxwriter.Workbook("zero.xlsx") as book:
    sheet = book.add_worksheet()
    sheet.write_column("A1", ["id", "a"])
    sheet.write_column("B1", ["price", "=2*3"])

book = openpyxl.Workbook()
book.active.append(["id", "price", "level"])
book.active.append(["a", "=2*3"])
book.active["A1048576"], book.active["C1048576"] = "b", 15
book.active["C1048576"].number_format = '0"%"'
book.active["A1048575"], book.active["B1048575"] = "c", "lots"
book.save("sparse.xlsx")

with open("zero.xlsx", "rb") as plain, open("encrypted.xlsx", "wb") as out:
    OOXMLFile(io.BytesIO(plain.read())).encrypt("secret", out)
