import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression, TweedieRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from purereg.sklearn import Classifier, Regressor
from support import numbers

X, Y, CLASSES = numbers(200, 4)
TOO_FEW_ROWS = "its data has fewer rows than coefficients, which is an error without a penalty"


def expected_failures(estimator):
    checks = [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")]
    return {} if estimator.alpha else dict.fromkeys(checks, TOO_FEW_ROWS)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    [
        Regressor(),
        Classifier(),
        Regressor(alpha=0.01),
        Classifier(alpha=0.01),
        Regressor(family="gamma"),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_no_penalty_by_default():
    assert Regressor().fit(X, Y).coef_ == pytest.approx(LinearRegression().fit(X, Y).coef_)
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, CLASSES)
    assert Classifier().fit(X, CLASSES).predict_proba(X) == pytest.approx(peer.predict_proba(X))


def test_pipeline_and_grid_search():
    grid = {"regressor__alpha": [None, 100.0], "regressor__l1_ratio": [0.0, 1.0]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), Regressor(backend="numpy")), grid, error_score="raise"
    )
    assert search.fit(X, Y).best_params_["regressor__alpha"] is None


def test_separated_classes_warn_and_predict():
    with pytest.warns(ConvergenceWarning, match="alpha=1e-06"):
        classifier = Classifier().fit([[1], [2], [3], [4]], ["a", "a", "b", "b"])
    assert classifier.predict([[0], [5]]).tolist() == ["a", "b"]


def test_parameters_may_be_numpy_values(tmp_path):
    options = {"fit_intercept": np.False_, "standardize": np.True_, "solver": np.str_("direct")}
    regressor = Regressor(**options).fit(X, Y)
    assert regressor.coef_ == pytest.approx(np.linalg.lstsq(X, Y)[0])
    regressor.model_.save(tmp_path / "model.json")


@pytest.mark.parametrize(("family", "power"), [("poisson", 1), ("tweedie", 1.5), ("gamma", 2)])
def test_families_of_amounts(family, power):
    amounts = np.exp(Y / Y.std())
    peer = TweedieRegressor(power=power, alpha=0, solver="newton-cholesky", tol=1e-12)
    ours = Regressor(family=family, power=power).fit(X, amounts)
    assert ours.predict(X) == pytest.approx(peer.fit(X, amounts).predict(X), rel=1e-8)
    assert ours.coef_ == pytest.approx(peer.coef_, rel=1e-8)


def test_a_link_for_two_classes():
    expected = sm.Probit(CLASSES, sm.add_constant(X)).fit(disp=0).predict()
    assert Classifier(link="probit").fit(X, CLASSES).predict_proba(X)[:, 1] == pytest.approx(
        expected
    )


def test_any_number_of_classes():
    classes = np.random.default_rng(0).choice([f"class {n}" for n in range(12)], len(X))
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, classes)
    ours = Classifier(backend="numpy").fit(X, classes)
    assert ours.predict_proba(X) == pytest.approx(peer.predict_proba(X))
    assert ours.coef_ == pytest.approx(peer.coef_ - peer.coef_[0], abs=1e-7)
    assert ours.predict(X).tolist() == peer.predict(X).tolist()


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_the_decision_is_the_log_odds_under_any_link(link):
    classifier = Classifier(link=link, alpha=0.1).fit(X, np.median(Y) < Y)
    first, second = classifier.predict_proba(X).T
    assert classifier.decision_function(X) == pytest.approx(np.log(second / first))
    assert list(classifier.decision_function(X) > 0) == list(classifier.predict(X))
