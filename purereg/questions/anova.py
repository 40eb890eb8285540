"""Whether each term of the formula matters: Wald tests of type II."""

from collections.abc import Iterator

from purereg.design.columns import Columns
from purereg.errors import counted, listed
from purereg.formula.written import written_terms
from purereg.model.coefficients import Coefficients
from purereg.model.saved import Saved
from purereg.questions.estimable import require_dependencies
from purereg.questions.wald import omission_test, why_untested
from purereg.report.numbers import p_value, statistic, whole
from purereg.report.tables import Column, Table


def anova(saved: Saved) -> Table:
    """Each term is tested in the model without the interactions that contain it."""
    coefficients = Coefficients(saved.predictor, saved.report)
    coefficients.require_errors()
    require_dependencies(saved)
    columns, design = saved.predictor.columns, saved.predictor.design
    terms = list(map(frozenset, design.terms.terms))
    interactions = [(index, term) for index, term in enumerate(terms) if len(term) > 1]
    rows = []
    for written in written_terms(design.terms):
        own = written.positions
        containing = [
            other
            for other, parts in interactions
            if other not in own and any(terms[index] < parts for index in own)
        ]
        test = omission_test(coefficients, _slots(columns, own), _slots(columns, containing))
        rows.append({"term": written.name, **test._asdict()})
    df = saved.predictor.df
    shown = [
        Column("term", "Term"),
        Column("df", "Df", whole),
        Column("statistic", "F" if df else "χ²", statistic),
        Column("p_value", "p-value", p_value),
    ]
    against = f", against {counted(df, 'degree')} of freedom" if df else ""
    footer = "\n".join([f"Wald tests of type II{against}.", *saved.report.about_errors()])
    table = Table(shown, rows, footer=footer, overall={"df_residual": df})
    table.notes += _notes(saved, coefficients, table)
    return table


def _slots(columns: Columns, terms: list[int]) -> list[int]:
    return [slot for term in terms for slot in columns.slots_of_term(term)]


def _notes(saved: Saved, coefficients: Coefficients, table: Table) -> Iterator[str]:
    if not table.rows:
        yield "The model has no terms to test."
    if redundant := [row["term"] for row in table.rows if not row["df"]]:
        yield f"There is no test of {listed(redundant)}: the other terms leave it nothing to add."
    if untested := [row["term"] for row in table.rows if row["df"] and row["p_value"] is None]:
        yield f"There is no test of {listed(untested)}: {why_untested(coefficients)}."
    if separated := saved.report.separated:
        yield f"The tests leave out the levels that have only one outcome: {listed(separated)}."
