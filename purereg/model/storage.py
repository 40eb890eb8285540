"""The model file: JSON with all that prediction needs, and no code and no training rows."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from purereg import limits
from purereg.errors import PureregError, one_line
from purereg.model.content import content_of, restored
from purereg.model.migrations import MIGRATIONS
from purereg.model.plain import require
from purereg.model.saved import Saved
from purereg.output import FilePath
from purereg.report.summary import summary_text
from purereg.version import __version__

Document = dict[str, Any]

FORMAT, FORMAT_VERSION = "purereg model", 2
_CONTENT = ("report", "design", "basis", "predictor", "typical", "cost_history")
# All the ways in which reading content of the wrong shape can fail.
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def to_json(saved: Saved) -> str:
    """Each part stands on a line, but for the report, which people may want to read."""
    content = content_of(saved)
    report = json.dumps(content["report"], indent=2).replace("\n", "\n  ")
    return file_text({name: compact(content[name]) for name in _CONTENT}, {"report": report})


def file_text(parts: dict[str, str], shown: dict[str, str]) -> str:
    """The compact parts under a head with their checksum. Some are `shown` in an easier layout."""
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"purereg {__version__}",
        "checksum": _checksum(parts.values()),
    }
    lines = {name: json.dumps(value) for name, value in head.items()} | parts | shown
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in lines.items()) + "\n}\n"


def read_model(path: FilePath) -> Saved:
    return single_model(*read_document(path))


def read_document(path: FilePath) -> tuple[Document, str]:
    """With the file's name, for messages."""
    name = one_line(os.fspath(path))
    try:
        with open(path, "rb") as file:
            # A table given in place of a model is refused by its first bytes.
            if not (start := file.read(64)).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
                raise _foreign(name)
            if os.fstat(file.fileno()).st_size > limits.MODEL_BYTES:
                raise PureregError(
                    f"{name} is past the limit of {limits.MODEL_BYTES >> 30} GB for a model."
                )
            return document_of(start + file.read(), name), name
    except (OSError, ValueError) as error:
        raise PureregError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None


def from_json(text: str | bytes, name: str) -> Saved:
    return single_model(document_of(text, name), name)


def document_of(text: str | bytes, name: str) -> Document:
    """A model file of a version that can be read, with its content yet unchecked."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise PureregError(
            f"{name} is damaged, or is no model file: {one_line(str(error))}."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _foreign(name)
    version = document.get("format_version")
    if type(version) is int and version > FORMAT_VERSION:
        raise PureregError(
            f"{name} was saved by a newer purereg, in format version {version}. "
            f"This one reads up to version {FORMAT_VERSION}: upgrade purereg."
        )
    with reporting_damage(name):
        require(version == FORMAT_VERSION or version in MIGRATIONS, "its format version is unknown")
    return document


def holds_groups(document: Document) -> bool:
    return "groups" in document


def single_model(document: Document, name: str) -> Saved:
    if holds_groups(document):
        raise PureregError(
            f"{name} holds a model for each group, and this needs just one.\n"
            f"Save it by itself with: purereg pick {name} GROUP -o MODEL"
        )
    with reporting_damage(name):
        require_checksum(document, _CONTENT)
        return checked_content(document, document["format_version"])


@contextmanager
def reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, PureregError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else one_line(str(error))
        raise PureregError(
            f"{name} is damaged: {problem}. Restore it, or fit the model again."
        ) from None


def require_checksum(document: Document, parts: Iterable[str]) -> None:
    found = _checksum(compact(document[key]) for key in parts)
    require(document["checksum"] == found, "its content does not match its checksum")


def checked_content(content: Document, version: int) -> Saved:
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](content)
    saved = restored(content)
    summary_text(saved.report)  # which reads nearly all of the report
    return saved


def compact(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _checksum(parts: Iterable[str]) -> int:
    return zlib.crc32("".join(parts).encode())


def _foreign(name: str) -> PureregError:
    return PureregError(
        f"{name} is not a purereg model file. Make one with: purereg fit DATA -o MODEL"
    )
