"""Tables in each format, in which users' text stays text."""

import csv
import html
import io
import pickle
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import purereg
from purereg.report.tables import Column, Table
from support import ROOT, invoke

HOUSES = ROOT / "examples" / "houses.csv"
texts = st.text(st.sampled_from("ab\\`*_[]<>|&$~^#%{}\"',=+-@!"), min_size=1)


def table_of(text):
    columns = [Column("name", "Name"), Column("value", "Value")]
    return Table(columns, [{"name": text, "value": -0.1 - 0.2}, {"name": "b", "value": None}])


@given(texts)
def test_markdown_keeps_text(text):
    cell = re.fullmatch(r"\| (\S+) +\| \S+ \|", table_of(text).to_markdown().splitlines()[2])[1]
    assert not set(re.sub(r"\\.|&(amp|lt|gt);", "", cell)) & set("\\`*_[]<>|&$~^")
    assert html.unescape(re.sub(r"\\(.)", r"\1", cell)) == text


@given(texts)
def test_html_keeps_text(text):
    cell = re.search(r"<tbody><tr><th [^>]*>(.*?)</th>", table_of(text).to_html())[1]
    cell = cell.replace("<span>$</span>", "$")
    assert "<" not in cell
    assert html.unescape(cell) == text


def test_latex_keeps_text():
    lines = table_of("[a]_1 & 5% $x^2 \\b{c}<#~").to_latex().splitlines()
    assert (lines[0], lines[-1]) == (r"\begin{tabular}{lr}", r"\end{tabular}")
    assert lines[4].startswith(
        r"{[}a]\_1 \& 5\% \$x\textasciicircum{}2 \textbackslash{}b\{c\}\textless{}\#"
        r"\textasciitilde{} & "
    )


@pytest.mark.parametrize(("text", "cell"), [("=1+1", "'=1+1"), ('a,"b"\nc', 'a,"b"\nc')])
def test_csv_has_full_floats_and_no_formulas(text, cell):
    rows = list(csv.reader(io.StringIO(table_of(text).to_csv())))
    assert rows == [["name", "value"], [cell, "-0.30000000000000004"], ["b", ""]]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames(library):
    pytest.importorskip(library)
    frame = getattr(table_of("a"), f"to_{library}")()
    assert (list(frame["name"]), frame["value"][0]) == (["a", "b"], -0.1 - 0.2)


@pytest.mark.parametrize(
    ("format", "mark"),
    [("text", "  "), ("markdown", "| :-"), ("latex", r"\hline"), ("html", "<td>"), ("csv", ",")],
)
def test_every_command_takes_a_format(format, mark, tmp_path):
    model = tmp_path / "model.json"
    commands = [
        ["fit", HOUSES, "price ~ area + town", "-o", model],
        ["show", model],
        ["score", model, HOUSES],
        ["anova", model],
        ["test", model, "area = 2"],
        ["effects", model, HOUSES],
        ["means", model, HOUSES, "--of", "town"],
        ["compare", model, model],
    ]
    for command in commands:
        result = invoke(*command, "--format", format)
        assert result.exit_code == 0
        assert mark in result.stdout
        if format == "csv":
            assert len(set(map(len, csv.reader(io.StringIO(result.stdout))))) == 1
        assert invoke(*command, "--format", format, "--json").exit_code == 2


def test_the_summary_is_a_string_that_shows_in_a_notebook():
    summary = purereg.fit(HOUSES, "price ~ area").summary()
    assert isinstance(summary, str)
    assert repr(summary) == summary == pickle.loads(pickle.dumps(summary))
    assert "<td>" in summary._repr_html_()


def test_a_lasso_counts_its_zeros():
    X = np.random.default_rng(0).normal(size=(80, 40))
    model = purereg.fit_arrays(X, 9 * X[:, 0], alpha=1, l1_ratio=1)
    assert "Not shown: 39 coefficients that are zero." in model.summary()
    assert "\nx40" not in model.summary()
    assert len(model.table().rows) == 41


def test_a_models_own_numbers():
    model = purereg.fit({"x": [0, 1, 2, 3], "y": [0, 2, 1, 3]}, "y ~ x")
    assert model.r_squared == pytest.approx(0.64)
    deviance = 4 * (np.log(2 * np.pi * 1.8 / 4) + 1)
    assert [model.aic, model.bic] == pytest.approx([deviance + 6, deviance + 3 * np.log(4)])
    assert np.asarray(model.covariance) == pytest.approx(np.array([[0.63, -0.27], [-0.27, 0.18]]))
    reach = 4.302652729749464 * 0.18**0.5
    assert model.intervals["x"] == pytest.approx((0.8 - reach, 0.8 + reach))
