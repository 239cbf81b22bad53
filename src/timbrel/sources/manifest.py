"""Read a CSV manifest, as people and spreadsheets save them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from timbrel.errors import SourceError
from timbrel.sources.entries import Entry, Source
from timbrel.sources.spelling import split_labels
from timbrel.text import count

MAX_BYTES = 128 << 20
MAX_ROWS = 1_000_000
_COLUMNS = ("path", "label", "artist", "split", "fold")
_HEADER_LINES = 20
_MISSING = re.compile(r"NA|N/A|NaN|nan|NULL|#N/A|#[A-Z/0]+[!?]")  # How spreadsheets, R and pandas write an empty cell


def is_manifest(path: Path) -> bool:
    """Say whether a path that could also be audio or a folder names a manifest."""
    return path.suffix.lower() in (".csv", ".tsv") and not os.path.isdir(path)  # noqa: PTH112


def read_manifest(path: Path) -> Source:
    """Read the columns ``path`` and ``label``, and ``artist``, ``split`` and ``fold`` if they are there.

    Paths are relative to the manifest. A track may have several rows, one for each label.
    """
    entries: dict[str, Entry] = {}
    n_unlabelled = 0
    for line, row in _rows(path, _text(path)):
        labels = split_labels(row["label"])
        if not labels:
            n_unlabelled += 1
            continue
        if not row["path"].strip() or "\0" in row["path"]:
            raise SourceError(f"{path}, line {line}: there is a label but no path")
        entry = Entry(
            _locate(path.parent, row["path"]),
            labels,
            artist=row.get("artist", "").strip(),
            split=re.sub(r"^test(ing|[ _-]?set)$", "test", row.get("split", "").strip().lower()),
            fold=_fold_name(row.get("fold", "")),
        )
        key = os.path.realpath(entry.path)
        if earlier := entries.get(key):
            if (earlier.split, earlier.fold) != (entry.split, entry.fold):
                raise SourceError(f"{path}, line {line}: {row['path']} is listed earlier with another split or fold")
            entry = replace(earlier, labels=earlier.labels + labels, artist=earlier.artist or entry.artist)
        entries[key] = entry
    if not entries:
        raise SourceError(f"{path}: no row has both a path and a label")
    if not any(map(os.path.lexists, entries)):
        first = next(iter(entries.values())).path
        raise SourceError(f"{path}: none of its files exists, such as {first}; paths are relative to the manifest")
    notes = (f"Left out {count(n_unlabelled, 'row')} with no label.",) if n_unlabelled else ()
    return Source(path, tuple(entries.values()), notes)


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = b"" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
        if max(len(data), path.stat().st_size) > MAX_BYTES or max(data.count(b"\n"), data.count(b"\r")) > MAX_ROWS + 1:
            raise SourceError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB and {MAX_ROWS:,} rows")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise SourceError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SourceError(f'{path}, line {line}: not UTF-8 text; save the manifest as "CSV UTF-8"') from error


def _rows(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Give each row after the header that is not blank, with its line number."""
    lines = io.StringIO(text, newline="")
    header_line, delimiter, header = _header(path, lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    columns = {name: header.index(name) for name in _COLUMNS if name in header}
    line = header_line + 1
    try:
        for cells in reader:
            cells += [""] * (len(header) - len(cells))
            row = {name: "" if _MISSING.fullmatch(cells[i].strip()) else cells[i] for name, i in columns.items()}
            if any(cell.strip() for cell in cells[len(header) :]):
                raise SourceError(f"{path}, line {line}: more cells than the header has; quote text with {delimiter!r}")
            if any(delimiter in cell and re.search("[\r\n]", cell) for cell in row.values()):
                raise SourceError(f"{path}, line {line}: a quotation mark is opened and not closed")
            if any(cell.strip() for cell in row.values()) and _names(cells[: len(header)]) != header:
                yield line, row
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise SourceError(f"{path}, line {line}: {error}; is a quotation mark left open?") from error


def _header(path: Path, lines: Iterator[str]) -> tuple[int, str, list[str]]:
    first = ""
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        first = first or line.strip()
        for delimiter in ",;\t":
            names = _names(next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), []))
            if "path" in names and "label" in names:
                if twice := [name for name in _COLUMNS if names.count(name) > 1]:
                    raise SourceError(f"{path}, line {number}: there are two columns called {twice[0]}")
                return number, delimiter, names
    found = f"it starts with {first[:80]!r}" if first else "it is empty"
    raise SourceError(f"{path}: needs a header row with the columns path and label; {found}")


def _fold_name(cell: str) -> str:
    """Take 1, 01, 1.0 and 1,0 for one fold."""
    try:
        return f"{float(cell.replace(',', '.')):.15g}"
    except ValueError:
        return cell.strip().lower()


def _names(cells: list[str]) -> list[str]:
    return [cell.strip().lower() for cell in cells]


def _locate(folder: Path, cell: str) -> Path:
    """Find the file that a cell means, whichever system's slashes and Unicode form it was written in."""
    tidy = cell.strip().replace("\\", "/")
    for spelling in (cell, tidy, unicodedata.normalize("NFC", tidy), unicodedata.normalize("NFD", tidy)):
        for candidate in (spelling, os.path.expanduser(spelling)):  # noqa: PTH111 (Path's raises for an unknown user)
            if os.path.lexists(folder / candidate):
                return folder / candidate
    return folder / tidy
