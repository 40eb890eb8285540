"""A fitted model: what users read, save, plot and predict with."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from purereg.access import Access, AccessOptions, reading
from purereg.algebra import Backend
from purereg.errors import PureregError, worded
from purereg.options import check_value
from purereg.output import FilePath, atomic_output, check_output
from purereg.report.summary import summary_sections, summary_text
from purereg.report.tables import as_html
from purereg.results.predictor import Saved
from purereg.results.row_results import RowJob

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from typing_extensions import Unpack


class Model:
    """Made by `fit`, `fit_arrays` and `load`.

    Methods that read data also take the keywords backend, device, jobs, scheduler, delimiter,
    decimal, encoding, skip, header, na and date_format, as `fit` does. Their results line up with
    the input's rows and come as its own kind: a list for a file, a series for a frame, and so on.
    """

    def __init__(
        self, finish: Callable[[], Saved], backend: Backend | None = None,
        coefficients: dict[str, Any] | None = None, inputs: Sequence[str] = (),
    ) -> None:  # fmt: skip
        # Tests and intervals are worked out on first use, as many callers never read them.
        self._finish, self._backend = finish, backend
        self._coefficients, self._inputs = coefficients, inputs

    @cached_property
    def _saved(self) -> Saved:
        return self._finish()

    @property
    def coefficients(self) -> dict[str, float]:
        """By term, in the data's own units."""
        return dict(self._coefficients or self._by_term("coefficient"))

    @property
    def std_errors(self) -> dict[str, float | None]:
        return self._by_term("std_error")

    @property
    def p_values(self) -> dict[str, float | None]:
        return self._by_term("p_value")

    @property
    def cost_history(self) -> list[float]:
        """The cost after each iteration of gradient descent. Empty for the direct solver."""
        return list(self._saved.cost_history)

    @property
    def notes(self) -> list[str]:
        """What was unusual: rows left out, terms dropped, how the file was read."""
        return list(self._saved.report["notes"])

    def to_dict(self) -> dict[str, Any]:
        """What `purereg fit --json` prints."""
        from copy import deepcopy

        return deepcopy(self._saved.report)

    def summary(self) -> str:
        return summary_text(self._saved.report)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. An existing file is replaced only by a whole new one."""
        check_output(path, self._inputs)
        text = self._as_json()
        with atomic_output(path) as file:
            file.write(text.encode())

    def predict(
        self, data: Any, *, interval: str | None = None, level: float | None = None,
        unknown: str = "error", **access: Unpack[AccessOptions],
    ) -> Any:  # fmt: skip
        """One prediction for each row: a number on the formula's left scale, or a class.

        A row with a missing input gets NaN, or None for a class. With `interval`, this returns
        the columns of `predict_table`.
        """
        only = None if interval else "prediction"
        return self._predict(data, only, interval, level, unknown, access)

    def predict_proba(
        self, data: Any, *, unknown: str = "error", **access: Unpack[AccessOptions]
    ) -> Any:
        """The probability of the positive class for each row."""
        if not self._saved.predictor.design.binary:
            raise PureregError("Only a model with family='binomial' has probabilities.")
        return self._predict(data, "probability", None, None, unknown, access)

    def predict_table(
        self, data: Any, *, interval: str | None = None, level: float | None = None,
        unknown: str = "error", **access: Unpack[AccessOptions],
    ) -> Any:  # fmt: skip
        """All the columns that `purereg predict` writes: a dict of them, or a frame for a frame."""
        return self._predict(data, None, interval, level, unknown, access)

    def score(self, data: Any, y: Any = None, **access: Unpack[AccessOptions]) -> dict[str, Any]:
        """Error measures on labelled rows. For arrays, pass `y` beside them."""
        from purereg.results.scores import score

        predictor = self._saved.predictor
        with reading(predictor, data, Access.of(access, self._backend), y, labelled=True) as rows:
            scores = score(predictor, rows)
            return scores | {"notes": [*map(worded, rows.source.notes), *scores["notes"]]}

    def diagnose(self, data: Any, y: Any = None, **access: Unpack[AccessOptions]) -> Any:
        """Each training row's residual, standardized residual, leverage and Cook's distance."""
        reach = Access.of(access, self._backend)
        job = RowJob.diagnosing(self._saved.predictor.on(reach.backend))
        with reading(job.predictor, data, reach, y, labelled=True, weighted=True) as rows:
            return rows.source.shaped(job.collected(rows), False)

    def plot(
        self, data: Any = None, y: Any = None, *, kind: str | None = None,
        inputs: Sequence[str] = (), **access: Unpack[AccessOptions],
    ) -> Figure:  # fmt: skip
        """A matplotlib figure: fit, surface, residuals, cost, path or roc.

        Without `kind`, the one that suits the model. `inputs` names the columns along the axes.
        """
        from purereg.plots import draw, sample_rows

        check_value("kind", kind)
        reach, sample = Access.of(access, self._backend), None
        if data is not None and kind not in ("cost", "path"):
            with reading(
                self._saved.predictor, data, reach, y, labelled=True, by_column=True
            ) as rows:
                sample = sample_rows(self._saved.predictor, rows)
        return draw(self._saved, sample, kind, [inputs] if isinstance(inputs, str) else inputs)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return as_html(summary_sections(self._saved.report))

    def __reduce__(self) -> Any:
        return _unpickled, (self._as_json(),)

    def _as_json(self) -> str:
        from purereg.results.storage import to_json

        return to_json(self._saved)

    def _by_term(self, key: str) -> dict[str, Any]:
        return {term["name"]: term[key] for term in self._saved.report["terms"]}

    def _predict(
        self, data: Any, only: str | None, interval: str | None, level: float | None, unknown: str,
        access: AccessOptions,
    ) -> Any:  # fmt: skip
        reach = Access.of(access, self._backend)
        level = self._saved.report["level"] if level is None else level
        job = RowJob.predicting(self._saved.predictor.on(reach.backend), interval, level, unknown)
        with reading(job.predictor, data, reach, weighted=interval == "prediction") as rows:
            source: Any = rows.source
            if source.lazy:
                local: AccessOptions = {"backend": reach.backend, "jobs": 1}
                return source.mapped(
                    partial(_predict_part, self, only, interval, level, unknown, local)
                )
            columns: dict[str, Any] = job.collected(rows)
        if job.predictor.design.binary and only != "probability":
            labels = dict(enumerate(job.predictor.class_values()))
            columns["prediction"] = list(map(labels.get, columns["prediction"].column()))
        return source.shaped({only: columns[only]} if only else columns, only is not None)


def _predict_part(
    model: Model, only: str | None, interval: str | None, level: float | None, unknown: str,
    access: AccessOptions, part: Any,
) -> Any:  # fmt: skip
    return model._predict(part, only, interval, level, unknown, access)


def _unpickled(text: str) -> Model:
    from purereg.results.storage import from_json

    saved = from_json(text, "The pickled model")
    return Model(lambda: saved)
