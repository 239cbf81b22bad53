"""Data goes to stdout, as a table, CSV or JSON lines. Messages go to stderr."""

import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from timbrel.cli.options import Format
from timbrel.text import printable, write_csv


def say(message: str) -> None:
    """Tell the user something that is not data."""
    sys.stderr.write(printable(message) + "\n")


def show(line: str = "") -> None:
    """Write a line for people to read."""
    sys.stdout.write(printable(line).rstrip() + "\n")


def show_table(rows: Iterable[Sequence[object]], *, align: str) -> None:
    """Write rows in columns. ``align`` has a ``<`` or a ``>`` for each."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        show("  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths, strict=True)))


def write_records(records: Iterable[Mapping[str, object]], form: Format, *, columns: Sequence[str]) -> None:
    """Write records as they come: whole as JSON lines, or their ``columns`` as CSV."""
    if form is Format.CSV:
        write_csv(sys.stdout, chain([columns], ([record[column] for column in columns] for record in records)))
    else:
        for record in records:
            sys.stdout.write(json.dumps(record, default=str, allow_nan=False) + "\n")
