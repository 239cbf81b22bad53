"""Write an output file whole or not at all."""

import io
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from timbrel.errors import WriteError

StrPath = str | os.PathLike[str]


def user_path(path: StrPath) -> Path:
    """Expand a leading ``~``, unless it is just the start of a name."""
    return Path(path if os.path.lexists(path) else os.path.expanduser(path))  # noqa: PTH111 (Path's may raise)


def check_writable(path: StrPath) -> None:
    """Raise `WriteError` now, rather than after long work, if ``path`` plainly cannot be written."""
    target = Path(os.path.realpath(user_path(path)))
    if target.exists() and not target.is_file():
        raise WriteError(f"{path}: is a folder or a device; give the name of a file")
    if not target.parent.is_dir():
        raise WriteError(f"{path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise WriteError(f"{path}: no permission to write there")


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """Open a draft that takes the place of ``path`` only once it is complete and on disk."""
    check_writable(path)
    target = Path(os.path.realpath(user_path(path)))
    draft = target.with_name(f".timbrel-{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # There may be no earlier file, and some network shares have no modes.
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise WriteError(f"{path}: cannot be written: {error.strerror or error}") from error
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_text(path: StrPath) -> Iterator[TextIO]:
    """Do as `replacing`, for UTF-8 text. File names in it keep their bytes."""
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors="surrogateescape", newline="")
        yield text
        text.detach()
