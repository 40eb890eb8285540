import io

import matplotlib
import numpy as np
import pytest
from matplotlib.collections import PathCollection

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


FAMILIES = {
    "gaussian": ("price", {"weights": "w"}),
    "log link": ("price", {"link": "log"}),
    "lasso": ("price", {"alpha": 1.0, "l1_ratio": 1}),
    "probit": ("sold", {"family": "binomial", "link": "probit", "split": "80/20"}),
    "trials": ("rooms", {"family": "binomial", "trials": "most"}),
    "quasibinomial": ("I(rooms / most)", {"family": "quasibinomial"}),
    "poisson": ("rooms", {"family": "poisson", "errors": "hc1"}),
    "quasipoisson": ("rooms", {"family": "quasipoisson"}),
    "negbin": ("rooms", {"family": "negbin"}),
    "gamma": ("price", {"family": "gamma"}),
    "tweedie": ("rooms", {"family": "tweedie", "power": 1.5}),
    "multinomial": ("grade", {"family": "multinomial"}),
}
WITH_PROBABILITIES = ("probit", "trials", "quasibinomial", "multinomial")
OUTCOMES = {
    "rooms": [i * i % 9 for i in range(240)],
    "most": [8] * 240,
    "grade": list("pqrrq") * 48,
}


def drawn(figure):
    """How many finite points the figure's lines have."""
    return sum(
        np.isfinite(line.get_xydata()).all(axis=1).sum() for a in figure.axes for line in a.lines
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_every_kind_is_drawn_for_every_family_or_refused(family):
    (response, options), data = FAMILIES[family], DATA | OUTCOMES
    model = purereg.fit(data, f"{response} ~ area + age + town", **options)
    assert drawn(model.plot(kind="coefficients")) > 2
    assert model.plot(data, kind="surface").axes[0].get_ylabel() == "age"
    assert drawn(model.plot(data, inputs="town")) > 2
    for kind in ("fit", "effects", "residuals", "roc", "calibration"):
        if kind in ("roc", "calibration") and family not in WITH_PROBABILITIES:
            with pytest.raises(PureregError, match="model of probabilities"):
                model.plot(data, kind=kind)
        else:
            assert drawn(model.plot(data, kind=kind)) > 4


def test_a_learning_curve_is_a_kind():
    figure = purereg.fit(DATA, "price ~ area").plot(DATA, kind="learning")
    assert figure.axes[0].get_xlabel() == "Number of training rows"


@pytest.mark.parametrize("kind", ["fit", "effects", "residuals"])
@pytest.mark.parametrize(
    "terms",
    [
        "ns(area, 3) + I(town == 'Ashby')",
        "factor(month(day)) + I(day > '2024-05-01')",
        "new + area",
    ],
)
def test_inputs_may_stand_only_in_conditions_splines_and_date_parts(kind, terms):
    days = (np.datetime64("2024-01-01") + np.arange(240)).astype(str).tolist()
    data = DATA | {
        "day": days,
        "town": ["Ashby", "Brook", "Crest"] * 80,
        "new": [True, False] * 120,
        "keep": list("abcd") * 60,
    }
    figure = purereg.fit(data, f"price ~ {terms}", where="keep != 'a'").plot(data, kind=kind)
    scatters = [c for c in figure.axes[0].collections if isinstance(c, PathCollection)]
    expected = {"fit": 180, "effects": 0, "residuals": 183}  # with rings around the worst rows
    assert sum(np.ma.count(s.get_offsets()[:, 1]) for s in scatters) == expected[kind]
    assert np.isfinite(figure.axes[0].lines[0].get_xydata()).all()


def test_holding_an_input_that_depends_on_the_shown_one_is_said():
    data = DATA | {"double": [2 * area for area in DATA["area"]]}
    model = purereg.fit(data, "price ~ area + double + age")
    assert "dependency of double" in texts(model.plot(data, inputs="area"))
    assert "dependency" not in texts(model.plot(data, inputs="age"))


def test_without_data_a_spline_is_drawn_between_its_outer_knots():
    x = purereg.fit(DATA, "price ~ ns(area, 3)").plot().axes[0].lines[0].get_xdata()
    assert (x[0], x[-1]) == pytest.approx((min(DATA["area"]), max(DATA["area"])))


@pytest.mark.parametrize("kind", ["fit", "residuals", "surface"])
def test_a_level_with_one_outcome_is_left_out_and_said_so(kind):
    data = DATA | OUTCOMES | {"g": ["a", "b"] * 117 + ["none"] * 6}
    data["rooms"] = data["rooms"][:234] + [0] * 6
    figure = purereg.fit(data, "rooms ~ area + age + g", family="poisson").plot(data, kind=kind)
    assert "6 rows with only one outcome (g[none])" in texts(figure)


def test_categories_are_held_at_a_combination_that_occurs():
    cells = ["ay"] * 70 + ["az"] * 60 + ["bx"] * 55 + ["cx"] * 55  # a and x are commonest
    data = DATA | {"g": [cell[0] for cell in cells], "h": [cell[1] for cell in cells]}
    model = purereg.fit(data, "price ~ area + age + g * h")
    assert "g = a, h = y" in texts(model.plot(data, kind="surface"))
    assert "110 rows whose levels never occur" in texts(model.plot(data, inputs=["area", "g"]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("DATA --kind residuals --input area", "--input has no effect"),
        ("DATA --kind learning --input area", "--input has no effect"),
        ("--kind cost --input area", "--input has no effect"),
        ("DATA --input area --input age --input w", "no place for 'age'"),
        ("DATA --kind cost", "Leave out the data"),
        ("DATA --kind coefficients", "Leave out the data"),
        ("--kind coefficients --delimiter ;", "--delimiter has no effect"),
        ("--kind fit --jobs 1", "--jobs has no effect"),
        ("--kind fit --backend numpy", "--backend has no effect"),
        ("MODEL --kind fit", "draws one model"),
        ("DATA --with MODEL", "either more models or one table"),
    ],
)
def test_nothing_is_ignored(write, tmp_path, arguments, message):
    files = {"DATA": write(as_csv(DATA)), "MODEL": tmp_path / "m.json"}
    purereg.fit(DATA, "price ~ area + age + w", solver="gd").save(files["MODEL"])
    given = [files.get(word, word) for word in arguments.split()]
    result = invoke("plot", files["MODEL"], *given, "-o", tmp_path / "plot.png")
    assert (result.exit_code, (tmp_path / "plot.png").exists()) == (2, False)
    assert message in " ".join(result.output.split())


@pytest.mark.parametrize("flag", [[], ["--with"]])
def test_several_models_are_named_by_their_files(tmp_path, monkeypatch, flag):
    monkeypatch.chdir(tmp_path)
    purereg.fit(DATA, "price ~ area").save("_small.json")
    purereg.fit(DATA, "price ~ area + age").save("$large$.json")
    monkeypatch.setitem(matplotlib.rcParams, "svg.fonttype", "none")
    assert invoke("plot", "_small.json", *flag, "$large$.json", "-o", "terms.svg").exit_code == 0
    image = (tmp_path / "terms.svg").read_text()
    assert ">_small.json</text>" in image
    assert ">$large$.json</text>" in image


@pytest.mark.parametrize("kind", ["roc", "calibration"])
def test_pooled_parts_of_a_split_are_said(kind):
    model = purereg.fit(DATA, "sold ~ area", family="binomial", split="70/30")
    assert "held-out rows are pooled" in texts(model.plot(DATA, kind=kind))
    other = {name: column[:100] for name, column in DATA.items()}
    assert "held-out" not in texts(model.plot(other, kind=kind))


def test_captions_count_the_rows_that_are_special():
    data = DATA | {"g": ["a", "b", "c"] * 80, "k": [1, 1, 1, 0] * 60}
    data["sold"] = [data["sold"][0] if g == "c" else s for g, s in zip(data["g"], data["sold"])]
    model = purereg.fit(data, "sold ~ area + g", family="binomial", where="k > 0")
    caption = texts(model.plot(data, kind="effects"))
    assert "Left out: 60 rows outside k > 0." in caption
    assert "Included: 60 rows with only one outcome (g[c])" in caption
    assert "has no average: g[c]" in caption
    del data["k"]
    assert "k > 0 is not applied" in texts(model.plot(data, kind="fit"))


def test_absorbed_effects_are_drawn_or_refused():
    model = purereg.fit(DATA, "sold ~ area | town", family="binomial")
    written_out = purereg.fit(DATA, "sold ~ area + town", family="binomial")
    curves = [m.plot(DATA, kind="roc").axes[0].lines[1].get_xydata() for m in (model, written_out)]
    assert curves[0] == pytest.approx(curves[1])
    for kind in ("fit", "surface", "effects", "learning"):
        with pytest.raises(PureregError, match=f"{kind}' needs .*absorbed effects"):
            model.plot(DATA, kind=kind)
