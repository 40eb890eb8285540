"""Estimators for scikit-learn's Pipeline and GridSearchCV. Neither has a penalty by default."""

from __future__ import annotations

import warnings
from typing import Any

from purereg.api import fit_arrays
from purereg.data.arrays import NamedArray, column_names, numbered_names
from purereg.errors import PureregError, Separation
from purereg.model.model import Model
from purereg.plugins import require

require("sklearn", "sklearn", "purereg.sklearn")

import numpy as np  # noqa: E402
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.exceptions import ConvergenceWarning  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, type_of_target  # noqa: E402
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data  # noqa: E402

SEPARATION_ALPHA = 1e-6


class FitError(PureregError, ValueError):
    """scikit-learn expects unusable data to raise ValueError."""


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        alpha: float | str | None = None,
        l1_ratio: float = 0.0,
        standardize: bool = True,
        folds: int | None = None,
        fit_intercept: bool = True,
        solver: str = "direct",
        learning_rate: float | None = None,
        iterations: int | None = None,
        tolerance: float | None = None,
        normalize: str = "mean",
        seed: int = 0,
        backend: Any = None,
        device: str | None = None,
        jobs: int | None = None,
    ) -> None:
        self.alpha, self.l1_ratio, self.standardize, self.folds = (
            alpha,
            l1_ratio,
            standardize,
            folds,
        )
        self.fit_intercept, self.solver, self.normalize = fit_intercept, solver, normalize
        self.learning_rate, self.iterations, self.tolerance = learning_rate, iterations, tolerance
        self.seed, self.backend, self.device, self.jobs = seed, backend, device, jobs

    def _fit(self, X: Any, y: Any, sample_weight: Any, **overrides: Any) -> tuple[Any, float]:
        """Set `model_`. Gives the slopes, with 0 for a dropped column, and the intercept."""
        given = self.get_params(deep=False) | overrides
        # A grid of NumPy values hands over its own booleans, numbers and texts.
        options = {name: v.item() if isinstance(v, np.generic) else v for name, v in given.items()}
        options["intercept"] = options.pop("fit_intercept")
        # A grid search passes every combination, also those in which an option has no effect.
        options["alpha"] = options["alpha"] or 0.0
        options["folds"] = options["folds"] if options["alpha"] == "cv" else None
        options["seed"] = options["seed"] if options["alpha"] == "cv" else 0
        if options["solver"] == "direct":
            options |= {
                "learning_rate": None,
                "iterations": None,
                "tolerance": None,
                "normalize": "mean",
            }
        if sample_weight is not None:
            options["weights"] = _check_sample_weight(sample_weight, X, dtype=np.float64)
        inputs = NamedArray(X, getattr(self, "feature_names_in_", ()))
        try:
            self.model_: Model = fit_arrays(inputs, y, **options)
        except Separation:
            raise
        except PureregError as error:
            raise FitError(f"{error} (n_samples = {len(X)})") from None
        if options["solver"] == "gd" and not self.model_.to_dict()["converged"]:
            warnings.warn(" ".join(self.model_.notes), ConvergenceWarning, stacklevel=3)
        found = self.model_.coefficients
        names = column_names(inputs) or numbered_names(X.shape[1])
        slopes = np.array([found.get(name, 0.0) for name in names], dtype=float)
        return slopes, found.get("(Intercept)", 0.0)

    def _inputs(self, X: Any) -> Any:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)

    def _access(self) -> dict[str, Any]:
        return {"backend": self.backend, "device": self.device, "jobs": self.jobs}


class Regressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Linear regression. The parameters are those of `purereg.fit_arrays`.

    After `fit` it has `coef_`, `intercept_`, and `model_` with the summary and the statistics.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Regressor:
        X, y = validate_data(self, X, y, y_numeric=True)
        self.coef_, self.intercept_ = self._fit(X, y.astype(float, copy=False), sample_weight)
        return self

    def predict(self, X: Any) -> Any:
        X = self._inputs(X)
        return self.model_.predict(X, **self._access())


class Classifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Logistic regression for two classes. The parameters are those of `purereg.fit_arrays`.

    Separated classes have no finite estimate. As its job is to predict, it then warns and fits
    again with the ridge penalty `SEPARATION_ALPHA`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Classifier:
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        if (kind := type_of_target(y, input_name="y")) != "binary":
            raise FitError(
                f"Only binary classification is supported. The type of the target is {kind}."
            )
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FitError("Classifier needs two classes, and y has only one class.")
        try:
            slopes, intercept = self._fit(X, codes, sample_weight, family="binomial")
        except Separation:
            message = f"The classes are separated, so the fit uses ridge, alpha={SEPARATION_ALPHA}."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
            ridge = {
                "alpha": SEPARATION_ALPHA,
                "l1_ratio": 0.0,
                "standardize": True,
                "solver": "direct",
            }
            slopes, intercept = self._fit(X, codes, sample_weight, family="binomial", **ridge)
        self.coef_, self.intercept_ = slopes[None, :], np.array([intercept])
        return self

    def decision_function(self, X: Any) -> Any:
        return self._inputs(X) @ self.coef_[0] + self.intercept_[0]

    def predict_proba(self, X: Any) -> Any:
        return np.exp(self.predict_log_proba(X))

    def predict_log_proba(self, X: Any) -> Any:
        logits = self.decision_function(X)
        return -np.logaddexp(0.0, np.column_stack([logits, -logits]))

    def predict(self, X: Any) -> Any:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(int)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
