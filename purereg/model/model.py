"""A fitted model: what users read, save, plot and predict with."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from purereg.access import Access, reading
from purereg.algebra import Backend, Matrix
from purereg.errors import PureregError, UsageError, option, worded
from purereg.model import _unpickled
from purereg.model.predictor import Results
from purereg.model.row_results import RowJob, caveats
from purereg.model.saved import Saved
from purereg.options import PLOT, PREDICT, SCORE, PredictionOptions
from purereg.output import FilePath, atomic_output, check_output
from purereg.report.report import Term

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from purereg.report.tables import Document, Table


class Model:
    """Made by `fit`, `fit_arrays` and `load`.

    Methods that read data also take the keywords on reading, backends and cores that `fit` does.
    Their results line up with the input's rows and come as its own kind: a list for a file, a
    series for a frame, and so on.
    """

    def __init__(
        self,
        finish: Callable[[], Saved],
        backend: Backend | None = None,
        terms: Sequence[Term] = (),
        inputs: Sequence[str] = (),
    ) -> None:
        self._finish = finish  # tests and intervals wait for first use, as many never read them
        self._backend = backend
        self._terms = terms
        self._inputs = inputs

    @cached_property
    def _saved(self) -> Saved:
        return self._finish()

    @property
    def coefficients(self) -> dict[str, Any]:
        """By term, in the data's own units."""
        return {term.key: term.coefficient for term in self._terms or self._saved.report.terms}

    @property
    def std_errors(self) -> dict[str, float | None]:
        return {term.key: term.std_error for term in self._saved.report.terms}

    @property
    def p_values(self) -> dict[str, float | None]:
        return {term.key: term.p_value for term in self._saved.report.terms}

    @property
    def intervals(self) -> dict[str, tuple[float | None, float | None]]:
        """Each coefficient's confidence interval, at the fit's `level`."""
        return {term.key: (term.ci_low, term.ci_high) for term in self._saved.report.terms}

    @property
    def covariance(self) -> Matrix:
        """Of the coefficients, in their order and the data's own units."""
        from purereg.model.coefficients import Coefficients

        return Coefficients(self._saved.predictor, self._saved.report).covariance_matrix()

    @property
    def r_squared(self) -> float | None:
        """Of a linear model. The others have `pseudo_r_squared` in `to_dict()`."""
        return self._saved.report.r_squared

    @property
    def aic(self) -> float | None:
        return self._saved.report.aic

    @property
    def bic(self) -> float | None:
        return self._saved.report.bic

    @property
    def cost_history(self) -> list[float]:
        """The cost after each iteration of gradient descent. Empty for the direct solver."""
        return list(self._saved.cost_history)

    @property
    def notes(self) -> list[str]:
        """What was unusual: rows left out, terms dropped, how the file was read."""
        return list(self._saved.report.notes)

    def to_dict(self) -> dict[str, Any]:
        """What `purereg fit --json` prints."""
        return self._saved.report.to_dict()

    def summary(self) -> Document:
        """What `purereg fit` prints, as a string."""
        from purereg.report.summary import summary_sections
        from purereg.report.tables import Document

        return Document.of(summary_sections(self._saved.report))

    def table(self) -> Table:
        """The coefficients, for a report or as a data frame."""
        from purereg.report.summary import coefficient_table

        return coefficient_table(self._saved.report)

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
        if not self._saved.predictor.family.categorical:
            raise PureregError(
                f"Only a model of classes, as {option('family', 'binomial')} is, has probabilities."
            )
        return self._predict("probability", options, data)

    def predict_table(self, data: Any, **options: Any) -> Any:
        """All the columns that `purereg predict` writes: a dict of them, or a frame for a frame."""
        return self._predict(None, options, data)

    def score(self, data: Any, y: Any = None, **options: Any) -> dict[str, Any]:
        """Error measures on labelled rows. For arrays, pass `y` beside them."""
        own, others = SCORE.split(options)
        (threshold,) = SCORE.grouped(own)[0]
        return self._score(data, y, Access.of(others, self._backend), threshold)

    def diagnose(self, data: Any, y: Any = None, **options: Any) -> Any:
        """Each training row's residual, standardized residual, leverage and Cook's distance."""
        saved, access = self._saved, Access.of(options, self._backend)
        design = saved.predictor.design
        with reading(
            design, data, access, y, labelled=True, weighted=True, split=saved.split
        ) as rows:
            job = RowJob.diagnosing(saved, rows)
            return rows.source.shaped(_labelled(rows.run(job.collected)[0], job.labels), False)

    def durbin_watson(self, data: Any, y: Any = None, **options: Any) -> float | None:
        """Durbin and Watson's statistic of the fitted rows in order. Near 2 is no correlation."""
        from purereg.model.autocorrelation import durbin_watson

        return durbin_watson(self._saved, data, y, Access.of(options, self._backend))

    def anova(self) -> Table:
        """A Wald test of each term, of type II: whether it matters, given the others."""
        from purereg.questions.anova import anova

        return anova(self._saved)

    def test(self, *hypotheses: str | Sequence[str], level: float | None = None) -> Table:
        """Test equations between coefficients, such as `"a = b"`, each and jointly."""
        from purereg.questions.calls import test

        return test(self._saved, hypotheses, {"level": level})

    def effects(self, data: Any, of: str | Sequence[str] | None = None, **options: Any) -> Table:
        """The average marginal effect of some inputs, or of all. It takes `by` and `level`."""
        from purereg.questions.calls import effects

        return effects(self._saved, data, options | {"of": of}, self._backend)

    def means(self, data: Any, of: str, **options: Any) -> Table:
        """The average prediction with an input set to each level, or to the values of `at`.

        It also takes `by`, `pairwise` and `level`.
        """
        from purereg.questions.calls import means

        return means(self._saved, data, options | {"of": of}, self._backend)

    def compare(self, *others: Model) -> Table:
        """The models side by side, each tested against the one before it if they are nested."""
        return compare(self, *others)

    def plot(
        self,
        data: Any = None,
        y: Any = None,
        *,
        kind: str | None = None,
        inputs: Sequence[str] = (),
        **options: Any,
    ) -> Figure:
        """A matplotlib figure: fit, surface, residuals, cost, path or roc.

        Without `kind`, the one that suits the model. `inputs` names the columns along the axes.
        """
        from purereg.plots import plot

        PLOT.grouped({"kind": kind})
        names = [inputs] if isinstance(inputs, str) else inputs
        return plot(self._saved, data, y, kind, names, options, self._backend)

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def __reduce__(self) -> Any:
        return _unpickled, (self._as_json(),)

    def _as_json(self) -> str:
        from purereg.model.storage import to_json

        return to_json(self._saved)

    def _score(
        self, data: Any, y: Any, access: Access, threshold: float | None = None
    ) -> dict[str, Any]:
        from purereg.model.scores import score_dataset

        predictor = self._saved.predictor
        with reading(predictor.design, data, access, y, labelled=True) as rows:
            scores = rows.run(partial(score_dataset, predictor, threshold))
            return scores | {"notes": list(map(worded, [*rows.source.notes, *scores["notes"]]))}

    def _predict(self, only: str | None, given: dict[str, Any], data: Any) -> Any:
        """`only` names the one column that is wanted."""
        own, others = PREDICT.split(given)
        options: PredictionOptions = PREDICT.grouped(own)[0]
        access = Access.of(others, self._backend).for_data(data)
        job = RowJob.predicting(self._saved, access.backend, options)
        predictor = job.predictor
        with reading(
            predictor.design, data, access, weighted=options.interval == "prediction"
        ) as rows:
            source: Any = rows.source
            if source.lazy:
                local = given | {
                    "backend": access.backend,
                    "device": None,
                    "jobs": 1,
                    "scheduler": None,
                }
                return source.mapped(partial(Model._predict, self, only, local))
            results, tally = rows.run(job.collected)
        for note in caveats(predictor, tally):
            warnings.warn(note, stacklevel=3)
        if only == "probability" and only not in results:  # there is one for each class
            results, only = {n: c for n, c in results.items() if n.startswith(only)}, None
        results = {only: results[only]} if only else results
        labels = {"prediction": predictor.class_values()} if job.labels else {}
        return source.shaped(_labelled(results, labels), only is not None)


def compare(*models: Model) -> Table:
    """The models side by side, each tested against the one before it if they are nested."""
    from purereg.questions.comparison import compare_models

    if not all(isinstance(model, Model) for model in models):
        raise UsageError("Give each model by itself, as in compare(small, large).")
    return compare_models([model._saved for model in models])


def _labelled(results: Results, labels: Any) -> dict[str, Any]:
    """With the labels in place of their positions, and None in place of NaN there."""
    from purereg.data.shaping import Classes

    return {
        n: Classes(column, labels[n]) if n in labels else column for n, column in results.items()
    }
