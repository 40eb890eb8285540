"""A fitted model: what users read, save, plot and predict with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from purereg.access import Access
from purereg.algebra import Backend, Matrix
from purereg.design.tally import Tally
from purereg.errors import UsageError
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Holdout
from purereg.model import _unpickled
from purereg.model.applied import Applied
from purereg.model.predictor import Predictor
from purereg.model.saved import Draft, Saved
from purereg.options import PLOT, PredictionOptions
from purereg.report.report import Scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from purereg.model.row_results import RowJob
    from purereg.report.tables import Document, Table


class Model(Applied):
    """Made by `fit`, `fit_arrays` and `load`.

    Methods that read data also take the keywords on reading, backends and cores that `fit` does.
    Their results line up with the input's rows and come as its own kind: a list for a file, a
    series for a frame, and so on.
    """

    def __init__(
        self, draft: Draft, backend: Backend | None = None, inputs: Sequence[str] = ()
    ) -> None:
        self._draft, self._backend, self._inputs = draft, backend, inputs

    @property
    def coefficients(self) -> dict[str, Any]:
        """By term, in the data's own units."""
        return self._draft.coefficients()

    @property
    def std_errors(self) -> dict[str, float | None]:
        return self._draft.std_errors()

    @property
    def p_values(self) -> dict[str, float | None]:
        return {term.key: term.p_value for term in self._draft.terms()}

    @property
    def intervals(self) -> dict[str, tuple[float | None, float | None]]:
        """Each coefficient's confidence interval, at the fit's `level`."""
        return {term.key: (term.ci_low, term.ci_high) for term in self._draft.terms()}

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

    def durbin_watson(self, data: Any, y: Any = None, **options: Any) -> float | None:
        """Durbin and Watson's statistic of the fitted rows in order. Near 2 is no correlation."""
        from purereg.model.autocorrelation import durbin_watson

        return durbin_watson(self._saved, data, y, Access.of(options, self._backend))

    def absorbed_effects(self) -> Table:
        """The value and the number of rows of each level that the formula absorbs after its bar."""
        from purereg.model.absorbed_table import absorbed_table

        return absorbed_table(self._saved.predictor)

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
        """A matplotlib figure of the given `kind`, or else of the one that suits the model.

        The kinds are fit, surface, effects, coefficients, residuals, roc, calibration, learning,
        cost and path. `inputs` names the columns to show. To compare coefficients, pass another
        model or a list of them in place of the data.
        """
        from purereg.plots import plot

        PLOT.grouped({"kind": kind})
        names = [inputs] if isinstance(inputs, str) else inputs
        return plot(self._saved, data, y, kind, names, options, self._backend)

    def __reduce__(self) -> Any:
        return _unpickled, (self._as_json(),)

    def _as_json(self) -> str:
        from purereg.model.storage import to_json

        return to_json(self._saved)

    @property
    def _saved(self) -> Saved:
        return self._draft.saved

    @property
    def _predictor(self) -> Predictor:
        return self._saved.predictor

    @property
    def _split(self) -> Holdout:
        return self._saved.split

    @property
    def _rows_used(self) -> int:
        return self._saved.report.n_used

    def _predicting(self, backend: Backend, options: PredictionOptions) -> RowJob:
        from purereg.model.row_results import RowJob

        return RowJob.predicting(self._saved, backend, options)

    def _diagnosing(self, data: Dataset, summarize: Any = None) -> RowJob:
        from purereg.model.row_results import RowJob, was_split

        return RowJob.diagnosing(self._saved, data.backend, was_split(self._saved, data), summarize)

    def _scoring(self, threshold: float | None, data: Dataset) -> Scores:
        from purereg.model.scores import score_dataset

        return score_dataset(self._predictor, threshold, data)

    def _caveats(self, tally: Tally) -> list[str]:
        from purereg.model.row_results import caveats

        return caveats(self._predictor, tally)


def compare(*models: Model) -> Table:
    """The models side by side, each tested against the one before it if they are nested."""
    from purereg.questions.comparison import compare_models

    if not all(isinstance(model, Model) for model in models):
        raise UsageError("Give each model by itself, as in compare(small, large).")
    return compare_models([model._saved for model in models])
