import json
import pickle
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError
from support import ROOT, houses

DATA = houses(60)
MODEL = purereg.fit(DATA, "log(price) ~ area * town + age^2", weights="w")
CONTENT = ("report", "design", "basis", "predictor", "typical", "cost_history")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.json"
    MODEL.save(path)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"errors": "hc3"},
        {"alpha": "cv"},
        {"solver": "gd", "learning_rate": 0.5, "iterations": 20},
        {"split": "80/20", "vif": True},
    ],
)
@pytest.mark.parametrize("response", ["price", "sold"])
def test_saving_and_pickling_lose_nothing(tmp_path, options, response):
    family = "binomial" if response == "sold" else "gaussian"
    model = purereg.fit(DATA, f"{response} ~ area + town", family=family, **options)
    model.save(tmp_path / "model.json")
    interval = "confidence" if model.std_errors["area"] else None
    for copy in (purereg.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (copy.to_dict(), copy.cost_history) == (model.to_dict(), model.cost_history)
        assert copy.predict(DATA, interval=interval) == model.predict(DATA, interval=interval)


def test_a_model_from_any_backend_predicts_the_same_with_any_other(backend, tmp_path):
    formula = MODEL.to_dict()["formula"]
    purereg.fit(DATA, formula, weights="w", backend=backend).save(tmp_path / "model.json")
    expected = MODEL.predict(DATA, interval="prediction")["upper"]
    for other in ("python", "numpy", "numba", "torch"):
        found = purereg.load(tmp_path / "model.json").predict(
            DATA, interval="prediction", backend=other
        )
        assert found["upper"] == pytest.approx(expected, rel=1e-12)


def test_format_version_1_opens():
    model = purereg.load(ROOT / "tests" / "models" / "version-1.json")
    # It was fitted to y = 1, 3, 2, 6 and 8 at x = 1, 2, 3, 1 and 2, in groups a, a, a, b and b.
    assert model.predict({"x": [2, 4], "g": ["a", "b"]}) == pytest.approx([2, 9])
    assert model.to_dict()["n_used"] == 5


def test_file_holds_no_training_rows(path):
    assert not [area for area in DATA["area"] if area % 0.5 and f"{area}," in path.read_text()]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"n_used": 60', '"n_used": 61'), "damaged.*checksum"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer.*upgrade"),
        (lambda text: '{"weights": [1, 2]}', "not a purereg model"),
        (lambda text: "x,y\n1,2\n", "not a purereg model"),
        (lambda text: '{"a":' * 100_000, "damaged"),
    ],
)
def test_damaged_foreign_and_newer_files(path, write, change, message):
    with pytest.raises(PureregError, match=message):
        purereg.load(write(change(path.read_text())))


def test_reformatting_is_no_damage(path, write):
    text = json.dumps(json.loads(path.read_text()), indent=4, sort_keys=True).replace("\n", "\r\n")
    assert purereg.load(write("\ufeff" + text)).coefficients == MODEL.coefficients


_json = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=600)
@given(st.data(), _json)
def test_any_edit_with_a_fresh_checksum_gives_a_model_or_a_clear_error(path, data, value):
    holder = document = json.loads(path.read_text())
    key = data.draw(st.sampled_from(CONTENT))
    while isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 5)):
        holder = holder[key]
        key = data.draw(
            st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
        )
    holder[key] = value
    parts = (json.dumps(document[name], sort_keys=True, separators=(",", ":")) for name in CONTENT)
    document["checksum"] = zlib.crc32("".join(parts).encode())
    edited = path.with_name("edited.json")
    edited.write_text(json.dumps(document))
    try:
        model = purereg.load(edited)
        results = [model.summary(), model.coefficients, model.p_values, model.score(DATA)]
        results += [model.predict(DATA, interval="prediction"), model.diagnose(DATA)]
    except PureregError as error:
        assert str(error)
    else:
        assert results[0]


def test_notebook_table_escapes_names():
    html = purereg.fit({"<b>$x$": [1, 2, 4], "y": [1, 3, 2]})._repr_html_()
    assert "<table>" in html
    assert "&lt;b&gt;<span>$</span>x" in html
    assert "<b>" not in html
