"""The passes in which terms such as splines learn from the training rows, before a fit."""

from contextlib import ExitStack

from purereg.algebra import Backend
from purereg.data.chunk import Source
from purereg.design.binding import Bound
from purereg.errors import PureregError, quoted
from purereg.execution.dataset import Dataset
from purereg.execution.shard import Holdout, Preparation
from purereg.execution.streams import streams_of
from purereg.formula.learned import LEARNED_TERMS


def with_learned_terms(bound: Bound, source: Source, backend: Backend, holdout: Holdout) -> Bound:
    """They see just the rows that will be fitted, and none that is held out."""
    parts = bound.design.terms.learning_parts()
    if not parts:
        return bound
    from purereg.design.quantiles import StreamValues

    design = bound.design.of_variables([part.children[0] for part in parts])
    preparation = Preparation(design, design.request, backend, holdout)
    learned = {}
    with Dataset(source, preparation, several_passes=True) as data, ExitStack() as opened:
        training = streams_of(data, opened)[0]
        training.tally.check_fit(design)
        for variable, part in enumerate(parts):
            values = StreamValues(training, variable)
            try:
                learned[part] = LEARNED_TERMS[part.text].learn(len(part.basis()), values)
            except ValueError as reason:
                raise PureregError(
                    f"{quoted(part.spelled())} cannot be fitted: {reason}.\nAsk for fewer columns, "
                    "or for a column with few values, use factor(...)."
                ) from None
    return bound._replace(design=bound.design.having_learned(learned))
