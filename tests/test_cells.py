"""What a cell means: truth values, amounts, grouped digits, dates and spellings of levels."""

import pytest

import purereg
from purereg import PureregError
from support import Exact, values

DOSE, BOUGHT = [10, 20, 30, 40, 50, 60], [False, True, False, True, True, True]
PULSE = [61, 66, 69, 76, 79, 86]


def csv_of(columns, delimiter=","):
    rows = [columns, *zip(*columns.values())]
    cells = [[f'"{c}"' if delimiter in str(c) else str(c) for c in row] for row in rows]
    return "".join(delimiter.join(row) + "\n" for row in cells)


@pytest.fixture(params=["file", "dict", "pandas", "polars"])
def container(request, write):
    if request.param in ("pandas", "polars"):
        return pytest.importorskip(request.param).DataFrame
    return dict if request.param == "dict" else lambda columns: write(csv_of(columns))


@pytest.mark.parametrize("spell", [bool, str, lambda b: str(b).upper(), lambda b: str(b).lower()])
def test_true_and_false_are_one_and_zero_where_a_number_is_needed(container, spell, tmp_path):
    data = container({"dose": DOSE, "bought": list(map(spell, BOUGHT)), "pulse": PULSE})
    response = Exact([[1, x] for x in DOSE], list(map(int, BOUGHT)))
    assert response.worst_error(values(purereg.fit(data, "bought ~ dose"))) < 1e-12
    product = Exact([[1, x * b] for x, b in zip(DOSE, BOUGHT)], PULSE)
    purereg.fit(data, "pulse ~ I(dose * bought)").save(tmp_path / "model.json")
    model = purereg.load(tmp_path / "model.json")
    assert product.worst_error(values(model)) < 1e-12
    assert list(model.predict(data)) == model.predict(
        {"dose": DOSE, "bought": list(map(int, BOUGHT))}
    )
    assert list(purereg.fit(data, "pulse ~ bought").coefficients)[1] == f"bought[{spell(True)}]"


def test_other_text_among_truth_values_is_refused():
    with pytest.raises(PureregError, match="row 3, column 'y': 'maybe'"):
        purereg.fit({"x": [1, 2, 3, 4], "y": ["True", "False", "maybe", "True"]})


@pytest.mark.parametrize("name", ["Jan-Dec", "price/kg", "a:b", "log(gdp)"])
def test_a_name_that_a_formula_cuts_is_shown_in_backticks(name):
    with pytest.raises(PureregError) as refusal:
        purereg.fit(
            {"dose": DOSE, name: PULSE}, f"dose ~ {name}".replace("price/kg", "I(price/kg)")
        )
    assert f"`{name}`" in str(refusal.value)


@pytest.mark.parametrize("formula", ["a-b ~ y", "y ~ a-b"])
def test_a_minus_that_could_be_a_hyphen_gets_a_note(formula):
    data = {"a": DOSE, "b": [1, 5, 2, 4, 3, 3], "a-b": DOSE[::-1], "y": PULSE}
    assert "`a-b`" in purereg.fit(data, formula).notes[0]
