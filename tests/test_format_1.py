"""Model files of format 1 open whole, and answer as the program that wrote them did."""

import json

import numpy as np
import pytest

import purereg
from comparing import assert_holds
from models.write_format_1 import FOLDER, MODELS, answers, arrays, fitted, generated_rows
from purereg import PureregError
from support import invoke

RECORDED = json.loads((FOLDER / "answers.json").read_text())

every_model = pytest.mark.parametrize("name", MODELS)


def opened(name):
    return purereg.load(FOLDER / f"{name}.json")


def is_of_arrays(name):
    return MODELS[name][0] is None


@every_model
def test_it_reports_and_answers_as_it_did_also_when_saved_again(name, tmp_path):
    content = json.loads((FOLDER / f"{name}.json").read_text())
    assert content["format_version"] == 1
    opened(name).save(tmp_path / "again.json")
    for model in (opened(name), purereg.load(tmp_path / "again.json")):
        assert_holds(model.to_dict(), content["report"])
        assert model.cost_history == content["cost_history"]
        # The diagnostics of arrays ignored their weights, and now have a test of their own.
        corrected = ["diagnose"] if name == "arrays-weighted" else []
        assert_holds(answers(model, is_of_arrays(name)), RECORDED[name], ignored=corrected)


def test_weighted_arrays_are_diagnosed_with_their_weights():
    model, (X, y) = opened("arrays-weighted"), arrays("gaussian")
    with pytest.raises(PureregError, match="weights="):
        model.diagnose(X, y)
    weights = np.array([row["w"] for row in generated_rows()])
    basis = np.linalg.qr(np.sqrt(weights)[:, None] * X)[0]
    leverages = np.array(model.diagnose(X, y, weights=weights)["leverage"])
    assert leverages[weights > 0] == pytest.approx((basis**2).sum(axis=1)[weights > 0], rel=1e-10)


def test_the_files_cover_each_form_of_covariance():
    predictors = [json.loads((FOLDER / f"{name}.json").read_text())["predictor"] for name in MODELS]
    for part in ("root", "root_low", "coefficients_low", "diagonal", "middle"):
        assert {predictor[part] is None for predictor in predictors} == {False, True}, part


def own_data(name):
    model = opened(name)
    return arrays(model.to_dict()["family"]) if is_of_arrays(name) else [FOLDER / "data.csv"]


def outcome(ask, model, data):
    try:
        return ask(model, data)
    except PureregError as error:
        return str(error)


QUESTIONS = {
    "anova": lambda model, data: model.anova().to_dict(),
    "test": lambda model, data: model.test(f"{list(model.coefficients)[-1]} = 1").to_dict(),
    "effects": lambda model, data: model.effects(data[0]).to_dict(),
    "covariance": lambda model, data: model.covariance.diagonal(),
    "bic": lambda model, data: [model.bic, model.to_dict()["dispersion"]],
    "diagnose": lambda model, data: list(model.diagnose(*data)["leverage"]),
    "durbin_watson": lambda model, data: model.durbin_watson(*data),
}


# Format 1 recorded neither how dropped terms depend on the others, nor which rows were held out.
WITH_DROPPED = ["dropped", "logistic-numbers"]
WITH_SPLIT = ["split", "validated", "logistic-split"]
NEEDS_MORE = {
    **dict.fromkeys(["anova", "test", "effects"], WITH_DROPPED),
    **dict.fromkeys(["diagnose", "durbin_watson"], WITH_SPLIT),
}


@every_model
def test_later_questions_get_the_answers_of_a_fresh_fit(name):
    old, (formula, options), data = opened(name), MODELS[name], own_data(name)
    if "poly" in (formula or ""):  # format 1 recorded it as separate powers
        formula = old.to_dict()["formula"]
    fresh = fitted(formula, options)
    for question, ask in QUESTIONS.items():
        if name not in NEEDS_MORE.get(question, ()):
            assert_holds(outcome(ask, old, data), outcome(ask, fresh, data), place=question)


@pytest.mark.parametrize("name", WITH_DROPPED)
def test_questions_that_need_the_dependencies_say_so(name):
    model, (data,) = opened(name), own_data(name)
    for ask in (model.anova, lambda: model.effects(data), lambda: model.means(data, "x", at=[1])):
        with pytest.raises(PureregError, match=r"how total depends.*Fit it again"):
            ask()
    tested, fresh = model.test("x = 1"), fitted(*MODELS[name]).test("x = 1")
    assert_holds(tested.rows, fresh.rows)
    assert "the tests are of the model without total" in tested.notes[0]


@pytest.mark.parametrize("name", ["split", "logistic-split"])
def test_diagnostics_of_a_split_say_for_which_rows_they_hold(name):
    result = invoke("diagnose", FOLDER / f"{name}.json", FOLDER / "data.csv")
    assert "fitted on 63 rows" in result.stderr


@every_model
def test_it_stands_beside_a_fresh_fit(name):
    old, fresh = opened(name).compare(fitted(*MODELS[name])).rows
    assert_holds(old, fresh, ignored=["model"])


def test_nested_models_are_not_tested_without_a_record_of_their_rows():
    table = opened("mean").compare(opened("linear"))
    assert "saved without a record of its rows" in table.notes[0]


@every_model
def test_it_is_drawn_with_its_data(name):
    pytest.importorskip("matplotlib")
    axes = opened(name).plot(*own_data(name)).axes[0]
    assert axes.collections or axes.lines
