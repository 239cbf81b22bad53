"""Repeat the experiments of both papers. docs/papers.md describes the data folder and discusses the results."""

import argparse
import sys
from pathlib import Path

import arenas_garcia
import meng
from data import gtzan
from notebook import Notebook

import timbrel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with gtzan.csv or genres/, and altosax/")
    parser.add_argument("-o", "--output", type=Path, default=Path("results"), help="by default, results")
    arguments = parser.parse_args()
    genres, notes = gtzan(arguments.data), arguments.data / "altosax"
    book = Notebook(arguments.output)
    meng.run(book, genres, notes if notes.is_dir() else None)
    if notes.is_dir():
        arenas_garcia.vibrato(book, notes)
    else:
        print(f"{notes} is missing, so the vibrato experiment is left out", file=sys.stderr)
    arenas_garcia.genres(book, genres)
    print(f"\nWrote {book.close()}")


if __name__ == "__main__":
    try:
        main()
    except timbrel.TimbrelError as error:
        sys.exit(f"Error: {error}")
