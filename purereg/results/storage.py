"""The model file: JSON with all that prediction needs, and no code and no training rows."""

import json
import math
import os
import zlib
from typing import Any

from purereg import limits
from purereg.algebra import Matrix
from purereg.algebra.double import Double
from purereg.data.chunk import Kind, Request
from purereg.design.basis import Basis
from purereg.design.design import Design
from purereg.design.layout import Layout
from purereg.design.levels import Levels
from purereg.errors import PureregError, one_line
from purereg.formula.nodes import Node, backticked
from purereg.formula.parser import parse_expression
from purereg.formula.terms import Terms, resolved
from purereg.output import FilePath
from purereg.report.summary import summary_text
from purereg.results.predictor import Predictor, Saved
from purereg.solvers.residuals import Evaluator
from purereg.version import __version__

FORMAT, FORMAT_VERSION = "purereg model", 1
_CONTENT = ("report", "design", "basis", "predictor", "typical", "cost_history")


def to_json(saved: Saved) -> str:
    predictor, evaluator, design = (
        saved.predictor,
        saved.predictor.evaluator,
        saved.predictor.design,
    )
    request, root = design.request, evaluator.root
    content = {
        "report": saved.report,
        "design": {
            "response": design.terms.response.spelled(backticked),
            "terms": [[part.spelled(backticked) for part in term] for term in design.terms.terms],
            "intercept": design.intercept,
            "kinds": {name: kind.value for name, kind in request.kinds.items()},
            "weights": design.weights,
            "na": request.na,
            "date_format": request.date_format,
            "levels": [levels.labels for levels in evaluator.layout.levels],
            "classes": list(evaluator.classes),
        },
        "basis": evaluator.basis._asdict(),
        "predictor": {
            "precise": evaluator.coefficients.precise,
            "coefficients": _trimmed(evaluator.coefficients.high),
            "coefficients_low": _trimmed(evaluator.coefficients.low),
            "root": root and _trimmed(root.high),
            "root_low": root and _trimmed(root.low),
            "diagonal": _trimmed(evaluator.diagonal),
            "middle": _trimmed(predictor.middle),
            "variance": predictor.variance,
            "df": predictor.df,
            "rank": predictor.rank,
        },
        "typical": saved.typical,
        "cost_history": saved.cost_history,
    }
    head = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "written_by": f"purereg {__version__}",
    }
    parts = {name: _compact(value) for name, value in content.items()}
    parts = {
        **{n: json.dumps(v) for n, v in head.items()},
        "checksum": str(_checksum(parts)),
        **parts,
    }
    parts["report"] = json.dumps(saved.report, indent=2).replace("\n", "\n  ")
    return "{\n" + ",\n".join(f'  "{name}": {text}' for name, text in parts.items()) + "\n}\n"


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
            f"This one reads version {FORMAT_VERSION}: upgrade purereg."
        )
    try:
        _require(version == FORMAT_VERSION, "its format version is unknown")
        parts = {key: _compact(document[key]) for key in _CONTENT}
        _require(
            document["checksum"] == _checksum(parts), "its content does not match its checksum"
        )
        saved = _restored(document)
        summary_text(saved.report)
    except (
        ArithmeticError,
        AttributeError,
        LookupError,
        RecursionError,
        TypeError,
        ValueError,
        PureregError,
    ) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else one_line(str(error))
        raise PureregError(
            f"{name} is damaged: {problem}. Restore it, or fit the model again."
        ) from None
    return saved


def _restored(document: dict[str, Any]) -> Saved:
    saved, numbers = document["design"], document["predictor"]
    terms = tuple(tuple(map(_node, term)) for term in saved["terms"])
    kinds = {name: Kind(kind) for name, kind in saved["kinds"].items()}
    na, date_format = saved["na"], saved["date_format"]
    request = Request(
        kinds, None if na is None else tuple(_texts(na)), date_format and str(date_format)
    )
    classes, weights = _texts(saved["classes"]), saved["weights"]
    formula = Terms(_node(saved["response"]), terms, bool(saved["intercept"]))
    design = Design(formula, request, bool(classes), weights)
    levels = [Levels(_texts(labels)) for labels in saved["levels"]]
    needed = {*design.inputs, *design.response_columns, *_texts([weights] * (weights is not None))}
    _require(needed <= kinds.keys() and len(classes) in (0, 2), "its columns do not fit its terms")
    _require(len(levels) == len(design.factors) and all(levels), "its levels do not fit its terms")
    size = sum(design.column_counts(list(map(len, levels))))
    _require(size <= limits.COEFFICIENTS, "it has too many coefficients")
    layout, basis = Layout(design, levels), _basis(document["basis"], design)

    def matrix(key: str, height: int, width: int | None = None) -> Matrix | None:
        if numbers[key] is None:
            return None
        columns = [_floats(column) for column in numbers[key]]
        fits = len(columns) == width if width is not None else len(columns) <= height
        _require(
            fits and all(len(column) <= height for column in columns), f"{key} has the wrong size"
        )
        padded = [column + [0.0] * (height - len(column)) for column in columns]
        return Matrix.from_columns(padded) if padded else Matrix.zeros(height, 0)

    def double(key: str, width: int | None) -> Double | None:
        high = matrix(key, layout.size, width)
        if high is None:
            return None
        return Double(high, matrix(f"{key}_low", *high.shape), bool(numbers["precise"]))

    coefficients, root = double("coefficients", 1), double("root", None)
    if coefficients is None:
        raise ValueError("it has no coefficients")
    width = root.high.shape[1] if root else 0
    evaluator = Evaluator(
        layout, basis, classes, coefficients, root, matrix("diagonal", layout.size, 1)
    )
    variance, df = numbers["variance"], numbers["df"]
    if variance is not None:
        variance = _floats([variance])[0]
        _require(
            bool(root) and variance >= 0 and (df is None or 0 < df < 2**63),
            "its errors are invalid",
        )
    predictor = Predictor(
        evaluator, matrix("middle", width, width), variance, df, int(numbers["rank"])
    )
    typical = {
        name: _floats([mean, deviation]) for name, (mean, deviation) in document["typical"].items()
    }
    _require(0 < document["report"]["level"] < 1, "its level is invalid")
    return Saved(predictor, document["report"], typical, _floats(document["cost_history"]))


def _basis(saved: dict[str, Any], design: Design) -> Basis:
    basis = Basis(
        list(map(int, saved["exponents"])),
        _floats(saved["centres"]),
        _floats(saved["spreads"]),
        list(map(bool, saved["centred"])),
        _floats(saved["shift"]),
    )
    sizes = [len(design.variables) + 1] * 3 + [len(design.effects), len(design.dense) + 1]
    fits = [len(field) for field in basis] == sizes and max(map(abs, basis.exponents)) <= 1000
    _require(fits, "its basis does not fit its terms")
    return basis


def _node(text: str) -> Node:
    """Saved columns are always in backticks, so a bare name can only be the constant."""
    return resolved(
        parse_expression(text), lambda n: n if n.kind == "column" else Node("number", "pi")
    )


def _trimmed(matrix: Matrix | None) -> list[list[float]] | None:
    """The columns without their final zeros, which are half of a triangular matrix."""
    if matrix is None:
        return None
    columns = [list(column) for column in matrix.columns()]
    for column in columns:
        while column and not column[-1]:
            column.pop()
    return columns


def _floats(values: list[Any]) -> list[float]:
    floats = [value + 0.0 for value in values]
    _require(all(map(math.isfinite, floats)), "a number is not finite")
    return floats


def _texts(values: list[Any]) -> list[str]:
    _require(
        isinstance(values, list) and all(isinstance(v, str) for v in values), "a label is not text"
    )
    return values


def _compact(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def _checksum(parts: dict[str, str]) -> int:
    return zlib.crc32("".join(parts[key] for key in _CONTENT).encode())


def _require(condition: bool, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def _foreign(name: str) -> PureregError:
    return PureregError(
        f"{name} is not a purereg model file. Make one with: purereg fit DATA -o MODEL"
    )
