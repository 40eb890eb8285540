import io

import numpy as np
import pytest

import purereg
from purereg import PureregError
from support import as_csv, houses, invoke

DATA = houses()


def texts(figure):
    return " ".join(text.get_text() for text in figure.texts).replace("\n", " ")


@pytest.mark.parametrize(
    ("formula", "options", "data", "label"),
    [
        ("price ~ area + area^2 + town", {}, DATA, "area"),
        ("price ~ town", {}, DATA, "town"),
        ("price ~ log(area)", {}, None, "area"),
        ("price ~ area + age + w", {}, DATA, "Fitted price"),
        ("price ~ area + age + w", {"alpha": 1.0}, DATA, "Fitted price"),
        ("price ~ area", {"solver": "gd"}, None, "Iteration"),
        ("price ~ area", {"alpha": "cv"}, None, "Penalty (alpha)"),
        ("sold ~ area", {"family": "binomial"}, DATA, "area"),
        ("sold ~ area + age + w", {"family": "binomial"}, DATA, "False positive rate"),
    ],
)
def test_the_plot_suits_the_model(formula, options, data, label):
    figure = purereg.fit(DATA, formula, **options).plot(data)
    assert figure.axes[0].get_xlabel() == label
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_the_curve_is_the_fit_with_other_inputs_held():
    figure = purereg.fit(DATA, "price ~ area + age").plot(DATA, kind="fit", inputs=["age"])
    design = np.column_stack([np.ones(240), DATA["area"], DATA["age"]])
    area, beta = sorted(DATA["area"])[119], np.linalg.lstsq(design, DATA["price"])[0]
    age, price = figure.axes[0].lines[0].get_data()
    assert price == pytest.approx(beta[0] + beta[1] * area + beta[2] * np.array(age))
    assert f"Held at typical values: area = {area:g}" in texts(figure)


def test_two_inputs_give_a_surface():
    assert purereg.fit(DATA, "price ~ area * age").plot(DATA).axes[0].get_zlabel() == "price"


def test_names_are_shown_literally():
    import matplotlib

    data = {"$a_1$": DATA["area"], "g": ["_x", "$y^{$"] * 120, "cost_$": DATA["price"]}
    image = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        purereg.fit(data).plot(data).savefig(image, format="svg")
    assert [
        n for n in ("$a_1$", "_x", "$y^{$", "cost_$") if f">{n}</text>" not in image.getvalue()
    ] == []


def test_many_rows_are_sampled_evenly():
    x = np.arange(300_000.0)
    figure = purereg.fit_arrays(x, x % 7, backend="numpy").plot(x, x % 7)
    assert "sample of 5,000 of 300,000 rows" in texts(figure)
    shown = figure.axes[0].collections[0].get_offsets()[:, 0]
    assert np.histogram(shown, 5)[0] == pytest.approx([1000] * 5, abs=100)


@pytest.mark.parametrize(
    ("ending", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_command_line(write, tmp_path, ending, start):
    data, model, image = write(as_csv(DATA)), tmp_path / "m.json", tmp_path / f"plot.{ending}"
    invoke("fit", data, "price ~ area", "-o", model)
    assert invoke("plot", model, data, "--kind", "residuals", "-o", image).exit_code == 0
    assert image.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("cost", "solver='gd'"),
        ("path", "alpha='cv'"),
        ("roc", "binomial"),
        ("surface", "two inputs"),
        ("residuals", "needs the data"),
    ],
)
def test_a_kind_that_does_not_suit_says_what_it_needs(kind, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(DATA, "price ~ area").plot(kind=kind)
