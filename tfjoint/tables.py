"""Plain-text tables of figures."""

_CELL_WIDTH = 11


def table_lines(rows: list[list[str]]) -> list[str]:
    """Each row's name on the left and its figures right-aligned. An empty row is a blank line."""
    width = max(len(row[0]) for row in rows if row)
    return [
        row[0].ljust(width) + "".join(cell.rjust(_CELL_WIDTH) for cell in row[1:]) if row else ""
        for row in rows
    ]
