"""Tables of figures, and the text in their cells."""

import re
from typing import Any

_CELL_WIDTH = 11
_FORMULA = re.compile(r"[\t\r\n]|[\s\0]*[=+\-@＝＋－＠]")


def table_lines(rows: list[list[str]]) -> list[str]:
    """Each row's name on the left and its figures right-aligned. An empty row is a blank line."""
    width = max(len(row[0]) for row in rows if row)
    return [
        row[0].ljust(width) + "".join(cell.rjust(_CELL_WIDTH) for cell in row[1:]) if row else ""
        for row in rows
    ]


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def spreadsheet_cell(value: Any) -> Any:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
