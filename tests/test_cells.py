"""What a cell means: truth values, amounts, grouped digits, dates and spellings of levels."""

import io
import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import purereg
from purereg import PureregError
from purereg.data.chunk import Kind, Request
from purereg.data.convert import typed_chunks
from purereg.data.format import Format
from purereg.data.kinds import for_new_data
from purereg.data.notation import Notation
from purereg.data.sources import open_source
from purereg.design.levels import Levels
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


COST = [410.5, 1520, -990.25, 2630, 1234567.75, 15]
ON_COST = Exact([[1, x] for x in COST], PULSE)


def grouped(number, thousands=",", decimal="."):
    return f"{number:,.2f}".translate({ord(","): thousands, ord("."): decimal})


WRITINGS = {
    "commas": (grouped, "a comma separates thousands"),
    "points": (lambda x: grouped(x, ".", ","), "a point separates thousands"),
    "spaces": (lambda x: grouped(x, " ", ","), "a space separates thousands"),
    "narrow spaces": (lambda x: grouped(x, "\u202f"), "a space separates thousands"),
    "apostrophes": (lambda x: grouped(x, "'"), "an apostrophe separates thousands"),
    "lakhs": (lambda x: grouped(x).replace("1,234,", "12,34,"), "a comma separates thousands"),
    "dollars": (lambda x: "$" + grouped(x), "sign '$'"),
    "minus before the sign": (lambda x: f"£{x}".replace("£-", "-£"), "sign '£'"),
    "accounting": (lambda x: f" ${grouped(x)} " if x > 0 else f"(${grouped(-x)})", "sign '$'"),
    "euros": (lambda x: grouped(x, ".", ",") + "\xa0€", "sign '€'"),
    "francs": (lambda x: "CHF " + grouped(x, "’"), "sign 'CHF'"),
    "percent": ("{}%".format, "sign '%'"),
}


@pytest.mark.parametrize("writing", WRITINGS)
def test_amounts_read_alike_in_every_container(container, writing):
    spell, note = WRITINGS[writing]
    data = container({"cost": list(map(spell, COST)), "pulse": PULSE})
    model = purereg.fit(data)
    assert ON_COST.worst_error(values(model)) < 1e-12
    assert note in " ".join(model.notes)
    assert list(model.predict(data)) == pytest.approx(model.predict({"cost": COST}), rel=1e-14)


@pytest.mark.parametrize("row", [0, 3, 300, 69_999])
@pytest.mark.parametrize(("usual", "odd"), [("${}", "€5"), ("{}%", "0.5"), ("{}", "$5")])
def test_a_column_that_mixes_signs_is_refused(write, row, usual, odd):
    columns = {"x": [usual.format(i % 9) for i in range(70_000)], "y": [1, 2] * 35_000}
    columns["x"][row] = odd
    for data, place in [(columns, f"row {row + 1}"), (write(csv_of(columns)), f"line {row + 2}")]:
        with pytest.raises(PureregError, match=f"(?s){place}, column 'x'.*sign"):
            purereg.fit(data)


def test_markers_need_not_carry_the_sign():
    data = {"cost": [*(f"${x}" for x in COST), "", "-999", "-$999.00"], "pulse": [*PULSE, 1, 2, 3]}
    assert ON_COST.worst_error(values(purereg.fit(data, na="-999"))) < 1e-12


def read_as_new(data, trained):
    """The column x, for a model whose request went through its file."""
    request = Request({"x": Kind.NUMBER}, notations={"x": Notation(sign=trained)}, widths=(1,))
    restored = Request(request.kinds).with_learned(json.loads(json.dumps(request.learned())))
    assert restored == request
    source, backend = open_source(data, Format(), ["x"]), purereg.get_backend("python")
    source.select(["x"])
    [part] = source.parts(backend, 1)
    [chunk] = typed_chunks(part, for_new_data(restored, source), backend)
    return chunk.columns["x"].column(), " ".join(source.notes)


@pytest.mark.parametrize(("trained", "new"), [("$", "$"), ("$", ""), ("", "$"), ("", "")])
def test_new_data_may_add_or_leave_off_a_sign(container, trained, new):
    found, notes = read_as_new(container({"x": [f"{new}5.5", f"{new}7"], "y": [1, 2]}), trained)
    assert (found, "sign '$'" in notes) == ([5.5, 7], bool(new))


def test_new_data_may_not_have_another_sign(container):
    with pytest.raises(PureregError, match=r"(?s)'€5'.*the sign '€'.*the sign '\$'"):
        read_as_new(container({"x": ["€5", "€7"], "y": [1, 2]}), "$")


def mean_of_x(text, **options):
    return values(purereg.fit(io.StringIO(text), "x ~ 1", **options))[0]


@pytest.mark.parametrize(
    ("text", "options", "mean"),
    [
        ("x;other\n1.150;2,5\n1.350;3\n", {}, 1250),
        ("x;other\n1.150;2.5\n1.350;3\n", {}, 1.25),
        ('x,other\n"1,150",2.5\n850,3\n', {}, 1000),
        ('x,other\n"1,150","2,5"\n"1,350",3\n', {}, 1.25),
        ("x\tother\n1.150\t1.234.567\n850\t3\n", {}, 1000),
        ('x,other\n"$1,150",a\n$850,b\n', {}, 1000),
        ('x,list\n1.125,"1,2"\n1.375,"1,2,4"\n', {}, 1.25),
        ("x;date\n1,125;01.02.2020\n1,375;02.02.2020\n", {}, 1.25),
        ("x;g\n1.150;a\n850;b\n", {"thousands": "."}, 1000),
        ("x;g\n1.150;a\n850;b\n", {"decimal": ","}, 1000),
        ("x;other\n1.150;2.5\n850;3\n", {"thousands": "."}, 1000),
        ("x;g\n1_150;a\n850;b\n", {"thousands": "_"}, 1000),
        ("x;g\n1 150,125;a\n849,875;b\n", {"thousands": "space"}, 1000),
    ],
)
def test_what_shows_the_decimal_mark(text, options, mean):
    assert mean_of_x(text, **options) == pytest.approx(mean, rel=1e-14)


@pytest.mark.parametrize(
    "text",
    [
        "x;g\n1.150;a\n1.350;b\n",
        "x,g\n1.150,a\n850,b\n",
        "x,g\n€1.155,a\n€1.355,b\n",
        'x,g\n"1,150",a\n"1,350",b\n',
        "x;a;b\n1,150;2.5;2,5\n1,350;3;3\n",
    ],
)
def test_a_mark_that_nothing_explains_is_refused(text):
    with pytest.raises(PureregError, match=r"thousands='[.,]' or decimal='[.,]'"):
        mean_of_x(text)


def test_grouped_digits_may_come_late():
    small = "x,y\n" + "1,0.5\n" * 998
    assert mean_of_x(small + '"1,001",1\n"2,001.0",1\n') == pytest.approx(4)
    with pytest.raises(PureregError, match=r"(?s)line 1000.*decimal='\.'"):
        mean_of_x(small.replace("0.5", "5") + '"1,001",1\n')


def test_a_frames_columns_do_not_share_a_decimal_mark():
    data = {"a": ["2,5", "3,5", "1,0", "7"], "x": [1.125, None, 1.375, 1.25]}
    assert values(purereg.fit(data, "x ~ 1", weights="a")) == pytest.approx([12.9375 / 10.5])


@pytest.mark.parametrize("options", [{"thousands": "ab"}, {"thousands": ",", "decimal": ","}])
def test_bad_thousands_separators(options):
    with pytest.raises(PureregError, match="thousands="):
        mean_of_x("x\n1\n2\n", **options)


def test_iso_basic_dates_need_their_time():
    days = ["19700102T000000", "19700103T1200", "19700105T020000+0200", "19700201T000000.0Z"]
    assert values(purereg.fit({"day": days, "y": [2, 5, 8, 62]})) == [0, 2]
    assert mean_of_x("x\n20230104\n20230106\n") == 20230105


@pytest.mark.parametrize("line", [2, 3, 5])
def test_the_first_line_that_breaks_a_date_format_is_named(line):
    days = ["03/01/2022"] * (line - 2) + ["03/14/2022"] * 9
    text = csv_of({"day": days, "y": range(len(days))})
    with pytest.raises(PureregError, match=f"(?s)line {line},.*date_format='%m/%d/%Y'"):
        purereg.fit(io.StringIO(text), date_format="%d/%m/%Y")


CODES = ["1.1", "1.10", "0117", "117", "117.0", "2.50", "1", "1.0"]


@pytest.mark.parametrize("seed", range(3))
def test_spellings_of_a_number_are_levels_in_any_row_order(container, seed):
    means = {"1": 1, "1.0": 1, "1.1": 2, "1.10": 4, "2.50": 8, "0117": 16, "117": 32, "117.0": 32}
    rows = [(code, means[code] + error) for code in CODES for error in (-1, 1)]
    random.Random(seed).shuffle(rows)
    data = container(dict(zip(("plot", "y"), map(list, zip(*rows)))))
    model = purereg.fit(data, "y ~ factor(plot) - 1")
    names = [f"factor(plot)[{code}]" for code in ("1", "1.1", "1.10", "2.5", "0117", "117")]
    assert list(model.coefficients) == names
    assert values(model) == pytest.approx([1, 2, 4, 8, 16, 32])
    new = {"plot": ["1.10", "0117.0", "2.500", "01", "1.100"]}
    expected = [4, 16, 8, 1, float("nan")]
    assert model.predict(new, unknown="empty") == pytest.approx(expected, nan_ok=True)


def test_spellings_of_a_number_are_different_clusters():
    def errors(clusters):
        data = {"x": DOSE, "y": PULSE, "firm": clusters}
        terms = purereg.fit(data, "y ~ x", cluster="firm").to_dict()["terms"]
        return [term["std_error"] for term in terms]

    by_code = errors(["1.1", "1.10", "1.1", "2", "2.0", "1.10"])
    assert by_code == pytest.approx(errors(["a", "b", "a", "c", "c", "b"]), rel=1e-12)


def test_the_note_on_spellings():
    [note] = Levels.of(CODES).notes("plot")
    assert "'plot'" in note
    assert "'1.1' and '1.10'" in note
    assert not list(Levels.of(["1", "1.0", "-0.0", "0", "02"]).notes("plot"))


@given(st.lists(st.sampled_from([*CODES, "-0.0", "0", "1e0", "a", "A"]), min_size=1), st.randoms())
def test_each_label_found_has_one_level_whatever_the_order(labels, generator):
    levels = Levels.of(labels)
    assert Levels.of(generator.sample(labels, len(labels))).labels == levels.labels
    assert {levels.position(label) for label in labels} == set(range(len(levels)))


def test_a_saved_model_reads_amounts_with_or_without_their_sign(container, tmp_path):
    dollars = container({"cost": [f"${x:,}" for x in COST], "pulse": PULSE})
    plain = container({"cost": list(map(str, COST)), "pulse": PULSE})
    expected = [float(ON_COST.beta[0]) + float(ON_COST.beta[1]) * x for x in COST]
    for trained in (dollars, plain):
        purereg.fit(trained).save(tmp_path / "model.json")
        model = purereg.load(tmp_path / "model.json")
        assert list(model.predict(dollars)) == pytest.approx(expected, rel=1e-12)
        assert list(model.predict(plain)) == pytest.approx(expected, rel=1e-12)
