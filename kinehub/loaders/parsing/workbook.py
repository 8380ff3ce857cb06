"""The sheets of an Excel workbook, as the tables of text that every reader takes."""

import re
from zipfile import ZipFile

from kinehub.loaders.parsing.dialect import Table
from kinehub.loaders.parsing.packed import Unreadable, opening, zip_archive

_MAX_CELLS = 1 << 26  # from A1 to the last row and column, all of which the library allocates
_DAY_ZERO = r"^1899-12-3[01] "  # the date of a cell that holds only a time


def tables_in(content: bytes, name: str) -> dict[str, Table]:
    """The visible sheets of a workbook by their titles, or else the one table in a file of text."""
    if not name.lower().endswith(".xlsx"):
        return {"": Table(content, name)}
    import fastexcel  # both are slow to import
    import polars as pl

    texts = {}
    with opening(name, "an Excel workbook"):
        _check_extent(zip_archive(content))
        workbook = fastexcel.read_excel(content)
        for title in workbook.sheet_names:
            sheet = workbook.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                cells = pl.DataFrame(sheet).select(pl.all().str.replace(_DAY_ZERO, ""))
                texts[title] = cells.write_csv(include_header=False, separator="\t").encode()
    if len(texts) <= 1:
        return {"": Table(b"".join(texts.values()), name, "\t")}
    return {title: Table(text, f"{name}, sheet {title!r}", "\t") for title, text in texts.items()}


def _check_extent(archive: ZipFile) -> None:
    for member in archive.namelist():
        xml = archive.read(member)  # which checks its stated size and its checksum
        if b"sheetData" in xml:
            letters = max(set(re.findall(rb' r="([A-Z]+)', xml)), key=lambda text: (len(text), text), default=b"A")
            columns = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
            rows = max(map(int, set(re.findall(rb' r="[A-Z]*(\d+)', xml))), default=0)
            if rows * columns > _MAX_CELLS:
                raise Unreadable(f"a sheet spans {rows:,} rows × {columns:,} columns, past {_MAX_CELLS:,} cells")
