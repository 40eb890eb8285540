"""Estimators for scikit-learn's Pipeline and GridSearchCV. Neither has a penalty by default."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, cast

from purereg.api import fit_arrays
from purereg.data.arrays import NamedArray, column_names, numbered_names
from purereg.data.values import as_matrix
from purereg.errors import PureregError, Separation
from purereg.families import family_of
from purereg.families.binary_links import BinaryLink
from purereg.libraries import require
from purereg.model.model import Model
from purereg.plugins import get_backend

require("sklearn", "sklearn", "purereg.sklearn")

import numpy as np  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data  # noqa: E402

SEPARATION_ALPHA = 1e-6
_RIDGE = {"alpha": SEPARATION_ALPHA, "l1_ratio": 0.0, "standardize": True, "solver": "direct"}


class FitError(PureregError, ValueError):
    """scikit-learn expects unusable data to raise ValueError."""


# scikit-learn reads the parameters from the signature, and brings its own repr.
@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):  # type: ignore[misc]
    link: str | None = None
    alpha: float | str | None = None
    l1_ratio: float = 0.0
    standardize: bool = True
    folds: int | None = None
    fit_intercept: bool = True
    solver: str = "direct"
    learning_rate: float | None = None
    iterations: int | None = None
    tolerance: float | None = None
    normalize: str = "mean"
    seed: int = 0
    backend: Any = None
    device: str | None = None
    jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _fit(self, X: Any, y: Any, sample_weight: Any, **overrides: Any) -> tuple[Any, Any]:
        """Set `model_`. Gives each linear predictor's slopes, 0 where dropped, and intercept."""
        given = self.get_params(deep=False) | overrides
        # A grid of NumPy values hands over its own booleans, numbers and texts.
        options = {name: v.item() if isinstance(v, np.generic) else v for name, v in given.items()}
        options["intercept"] = options.pop("fit_intercept")
        # A grid search passes every combination, also those in which an option has no effect.
        options["alpha"] = options["alpha"] or 0.0
        options["folds"] = options["folds"] if isinstance(options["alpha"], str) else None
        options["seed"] = options["seed"] if isinstance(options["alpha"], str) else 0
        if options["solver"] == "direct":
            options |= {
                "learning_rate": None,
                "iterations": None,
                "tolerance": None,
                "normalize": "mean",
            }
        if sample_weight is not None:
            options["weights"] = _weights(sample_weight, X)
        inputs = NamedArray(X, getattr(self, "feature_names_in_", ()))
        try:
            self.model_: Model = fit_arrays(inputs, y, **options)
        except Separation:
            raise
        except PureregError as error:
            raise FitError(f"{error} (n_samples = {X.shape[0]})") from None
        if options["solver"] == "gd" and not self.model_.to_dict()["converged"]:
            warnings.warn(" ".join(self.model_.notes), ConvergenceWarning, stacklevel=3)
        found = self.model_.coefficients
        names = ["(Intercept)", *(column_names(inputs) or numbered_names(X.shape[1]))]
        prefixes = [""]
        if options["family"] == "multinomial":
            prefixes = [f"{code}:" for code in range(1, len(self.classes_))]
        table = np.array([[found.get(p + name, 0.0) for name in names] for p in prefixes], float)
        return table[:, 1:], table[:, 0]

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, accept_sparse="csr")

    def _access(self) -> dict[str, Any]:
        return {"backend": self.backend, "device": self.device, "jobs": self.jobs}


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Regression of numbers, linear by default. The parameters are those of `purereg.fit_arrays`.

    After `fit` it has `coef_`, `intercept_`, and `model_` with the summary and the statistics.
    """

    family: str = "gaussian"
    power: float | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Regressor:
        if self.family in ("binomial", "multinomial"):
            raise FitError(f"family={self.family!r} predicts classes. Use Classifier.")
        X, y = validate_data(self, X, y, y_numeric=True, accept_sparse="csr")
        power = self.power if self.family == "tweedie" else None
        slopes, intercepts = self._fit(X, y.astype(float, copy=False), sample_weight, power=power)
        self.coef_, self.intercept_ = slopes[0], float(intercepts[0])
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.family != "gaussian" or self.link == "log"
        return tags

    def predict(self, X: Any) -> Any:
        X = self._inputs(X)
        return self.model_.predict(X, **self._access())


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Logistic regression for any number of classes, with the parameters of `purereg.fit_arrays`.

    `coef_` has one row for two classes. For more it has a row for each, the first of them zeros.
    Separated classes have no finite estimate. As its job is to predict, it then warns and fits
    again with the ridge penalty `SEPARATION_ALPHA`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Classifier:
        X, y = validate_data(self, X, y, accept_sparse="csr")
        check_classification_targets(y)
        is_used = slice(None) if sample_weight is None else _weights(sample_weight, X) > 0
        self.classes_ = np.unique(y[is_used])
        if len(self.classes_) < 2:
            raise FitError("Classifier needs at least two classes, and y has only one class.")
        codes = np.searchsorted(self.classes_, y).clip(max=len(self.classes_) - 1)
        family = "binomial" if len(self.classes_) == 2 else "multinomial"
        try:
            slopes, intercepts = self._fit(X, codes, sample_weight, family=family)
        except Separation:
            message = f"The classes are separated, so the fit uses ridge, alpha={SEPARATION_ALPHA}."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
            slopes, intercepts = self._fit(X, codes, sample_weight, family=family, **_RIDGE)
        baseline = int(family == "multinomial")
        self.coef_ = np.pad(slopes, [(baseline, 0), (0, 0)])
        self.intercept_ = np.pad(intercepts, (baseline, 0))
        return self

    def decision_function(self, X: Any) -> Any:
        """The log odds of the second class, or the linear predictor of each if there are more."""
        if self.link not in (None, "logit"):
            return np.diff(self.predict_log_proba(X))[:, 0]
        return self._linear_predictors(X)

    def _linear_predictors(self, X: Any) -> Any:
        etas = self._inputs(X) @ self.coef_.T + self.intercept_
        return etas[:, 0] if len(self.classes_) == 2 else etas

    def predict_proba(self, X: Any) -> Any:
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Any:
        etas = self._linear_predictors(X)
        if len(self.classes_) > 2:
            return etas - np.logaddexp.reduce(etas, axis=1, keepdims=True)
        link = cast(BinaryLink, family_of("binomial", self.link).link)
        eta = as_matrix(etas).on(get_backend("numpy"))
        return np.hstack([chance.log for chance in reversed(link.chances(eta))])

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


def _weights(sample_weight: Any, X: Any) -> Any:
    return _check_sample_weight(sample_weight, X, dtype=np.float64)
