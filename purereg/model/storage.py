"""The model file: JSON with all that prediction needs, and no code and no training rows."""

import json
import os
import zlib
from typing import Any

from purereg import limits
from purereg.errors import PureregError, one_line
from purereg.model.content import content_of, require, restored
from purereg.model.migrations import MIGRATIONS
from purereg.model.saved import Saved
from purereg.output import FilePath
from purereg.report.summary import summary_text
from purereg.version import __version__

FORMAT, FORMAT_VERSION = "purereg model", 2
_CONTENT = ("report", "design", "basis", "predictor", "typical", "cost_history")
# All the ways in which reading content of the wrong shape can fail.
_DAMAGE = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def to_json(saved: Saved) -> str:
    """Each part stands on a line, but for the report, which people may want to read."""
    content = content_of(saved)
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"purereg {__version__}",
    }
    parts = {name: _compact(content[name]) for name in _CONTENT}
    lines = {name: json.dumps(value) for name, value in head.items()}
    lines |= {"checksum": str(_checksum(parts)), **parts}
    lines["report"] = json.dumps(content["report"], indent=2).replace("\n", "\n  ")
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in lines.items()) + "\n}\n"


def read_model(path: FilePath) -> Saved:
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
            return from_json(start + file.read(), name)
    except (OSError, ValueError) as error:
        raise PureregError(f"Cannot read {name}: {getattr(error, 'strerror', error)}.") from None


def from_json(text: str | bytes, name: str) -> Saved:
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
    try:
        return _checked(document, version)
    except (*_DAMAGE, PureregError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else one_line(str(error))
        raise PureregError(
            f"{name} is damaged: {problem}. Restore it, or fit the model again."
        ) from None


def _checked(document: dict[str, Any], version: Any) -> Saved:
    require(version == FORMAT_VERSION or version in MIGRATIONS, "its format version is unknown")
    parts = {key: _compact(document[key]) for key in _CONTENT}
    require(document["checksum"] == _checksum(parts), "its content does not match its checksum")
    for older in range(version, FORMAT_VERSION):
        MIGRATIONS[older](document)
    saved = restored(document)
    summary_text(saved.report)  # which reads nearly all of the report
    return saved


def _compact(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _checksum(parts: dict[str, str]) -> int:
    return zlib.crc32("".join(parts[key] for key in _CONTENT).encode())


def _foreign(name: str) -> PureregError:
    return PureregError(
        f"{name} is not a purereg model file. Make one with: purereg fit DATA -o MODEL"
    )
