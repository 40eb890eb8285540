"""What one model and the models of groups share: being saved, and being applied to rows."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from purereg.access import Access, reading
from purereg.algebra import Backend
from purereg.data.sources import array_source
from purereg.design.design import Design
from purereg.design.levels import values_of
from purereg.design.tally import Tally
from purereg.errors import PureregError, option, worded
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Holdout
from purereg.model.predictor import Predictor, Results
from purereg.options import PREDICT, SCORE, PredictionOptions
from purereg.output import FilePath, atomic_output, check_output
from purereg.report.report import Scores

if TYPE_CHECKING:
    from purereg.model.row_results import RowJob
    from purereg.report.tables import Document


class Applied(ABC):
    _backend: Backend | None
    _inputs: Sequence[str]  # the files that it was fitted on, which it must not replace

    @abstractmethod
    def summary(self) -> Document: ...

    def save(self, path: FilePath) -> None:
        """Write the model as JSON. An existing file is replaced only by a whole new one."""
        check_output(path, self._inputs)
        text = self._as_json()
        with atomic_output(path) as file:
            file.write(text.encode())

    def predict(self, data: Any, **options: Any) -> Any:
        """One prediction for each row: a number on the formula's left scale, or a class.

        A row with a missing input gets NaN, or None for a class. With `interval`, this returns
        the columns of `predict_table`. It also takes `level`, `unknown` and `threshold`.
        """
        return self._predict(None if options.get("interval") else "prediction", options, data)

    def predict_proba(self, data: Any, **options: Any) -> Any:
        """The probability of the positive class for each row, or a column for each class."""
        if not self._predictor.family.categorical:
            raise PureregError(
                f"Only a model of classes, as {option('family', 'binomial')} is, has probabilities."
            )
        return self._predict("probability", options, data)

    def predict_table(self, data: Any, **options: Any) -> Any:
        """All the columns that `purereg predict` writes: a dict of them, or a frame for a frame."""
        return self._predict(None, options, data)

    def score(self, data: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """Error measures on labelled rows. For arrays, pass `y` beside them."""
        data, y = self._gathered(data, y, options)
        own, others = SCORE.split(options)
        (threshold,) = SCORE.grouped(own)[0]
        return self._score(data, y, Access.of(others, self._backend), threshold)

    def diagnose(self, data: Any, y: Any = None, **options: Any) -> Any:
        """Each training row's residual, standardized residual, leverage and Cook's distance."""
        data, y = self._gathered(data, y, options)
        design, access = self._design, Access.of(options, self._backend)
        with reading(
            design, data, access, y, labelled=True, weighted=True, split=self._split
        ) as rows:
            job = self._diagnosing(rows)
            return rows.source.shaped(_labelled(rows.run(job.collected)[0], job.labels), False)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    @property
    @abstractmethod
    def _predictor(self) -> Predictor:
        """One that has the family and the classes."""

    @property
    def _design(self) -> Design:
        """By which new data is read."""
        return self._predictor.design

    @property
    @abstractmethod
    def _split(self) -> Holdout: ...

    @property
    @abstractmethod
    def _rows_used(self) -> int: ...

    @abstractmethod
    def _as_json(self) -> str: ...

    @abstractmethod
    def _predicting(self, backend: Backend, options: PredictionOptions) -> RowJob: ...

    @abstractmethod
    def _diagnosing(self, data: Dataset, summarize: Any = None) -> RowJob: ...

    @abstractmethod
    def _scoring(self, threshold: float | None, data: Dataset) -> Scores: ...

    @abstractmethod
    def _caveats(self, tally: Tally) -> list[str]: ...

    def _gathered(self, data: Any, y: Any, options: dict[str, Any]) -> tuple[Any, Any]:
        """The data and y, with any options taken in that hold a value for each row."""
        design = self._predictor.design
        sides = [side for side in design.sides if side.value in options]
        if not (design.by_position and sides):
            return data, y
        beside = {design.sides[side]: options.pop(side.value) for side in sides}
        if y is not None:
            beside[design.response_columns[0]] = y
        source = array_source(data, beside)
        source.match(design.inputs)
        return source, None

    def _score(
        self, data: Any, y: Any, access: Access, threshold: float | None = None
    ) -> dict[str, Any]:
        with reading(self._design, data, access, y, labelled=True) as rows:
            scores = rows.run(partial(self._scoring, threshold))
            return scores | {"notes": list(map(worded, [*rows.source.notes, *scores["notes"]]))}

    def _predict(self, only: str | None, given: dict[str, Any], data: Any) -> Any:
        """`only` names the one column that is wanted."""
        data = self._gathered(data, None, given)[0]
        own, others = PREDICT.split(given)
        options: PredictionOptions = PREDICT.grouped(own)[0]
        access = Access.of(others, self._backend).for_data(data)
        job = self._predicting(access.backend, options)
        with reading(self._design, data, access, weighted=options.interval == "prediction") as rows:
            source: Any = rows.source
            if source.lazy:
                local = given | {
                    "backend": access.backend,
                    "device": None,
                    "jobs": 1,
                    "scheduler": None,
                }
                return source.mapped(partial(Applied._predict, self, only, local))
            results, tally = rows.run(job.collected)
        for note in self._caveats(tally):
            warnings.warn(note, stacklevel=3)
        if only == "probability" and only not in results:  # there is one for each class
            results, only = {n: c for n, c in results.items() if n.startswith(only)}, None
        results = {only: results[only]} if only else results
        labels = {"prediction": values_of(job.predictor.family.classes)} if job.labels else {}
        return source.shaped(_labelled(results, labels), only is not None)


def _labelled(results: Results, labels: Any) -> dict[str, Any]:
    """With the labels in place of their positions, and None in place of NaN there."""
    from purereg.data.shaping import Classes

    return {
        n: Classes(column, list(labels[n])) if n in labels else column
        for n, column in results.items()
    }
