"""The numbers that describe a fit. `fit --json` and the model file hold them as a dict."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from purereg.errors import counted
from purereg.families import Family, family_of

Scores = dict[str, Any]  # error measures by name, as `score --json` prints them


class Term(NamedTuple):
    name: str
    coefficient: float | None  # None if no float can hold it
    std_error: float | None = None
    statistic: float | None = None
    p_value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    # What only some fits have: ratios with their bounds, `class`, VIFs and `standardized`.
    extras: Mapping[str, Any] = {}

    @property
    def key(self) -> str:
        """A name that is the term's alone, also where each class has its own terms."""
        return f"{self.extras['class']}:{self.name}" if "class" in self.extras else self.name

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        fields.update(fields.pop("extras"))
        return fields

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Term":
        own = cls._fields[:-1]
        extras = {key: value for key, value in saved.items() if key not in own}
        return cls._make([*map(saved.__getitem__, own), extras])


class CrossValidation(NamedTuple):
    folds: int | None  # None where validation rows chose
    alphas: list[float]
    errors: list[float]
    std_errors: list[float] | None
    rule: str = "cv"  # or cv1se
    coefficients: dict[str, list[float]] | None = None  # the most prominent ones, at each penalty


class Report(NamedTuple):
    """docs/command-line.md says what each field means."""

    formula: str
    response: str
    family: str
    link: str
    solver: str
    backend: str
    n_rows: int
    n_used: int
    missing: dict[str, int]
    left_out: list[str]
    intercept: bool
    weights: str | None
    terms: list[Term]
    aliased: list[str]
    dependencies: list[str]
    separated: list[str]
    baselines: dict[str, str]
    errors: str
    cluster: str | None
    n_clusters: int | None
    level: float
    df_model: int
    df_residual: int | None
    converged: bool
    iterations: int | None
    notes: list[str]
    log_likelihood: float | None = None
    aic: float | None = None
    bic: float | None = None
    dispersion: float | None = None
    # Of some robust errors.
    second_cluster: str | None = None
    cluster_counts: list[int] | None = None
    lags: int | None = None
    # Of least squares.
    r_squared: float | None = None
    adj_r_squared: float | None = None
    f_statistic: float | None = None
    f_p_value: float | None = None
    residual_sd: float | None = None
    # Of the other families.
    deviance: float | None = None
    null_deviance: float | None = None
    pseudo_r_squared: float | None = None
    deviance_p_value: float | None = None
    theta: float | None = None
    power: float | None = None
    trials: str | None = None
    classes: Sequence[str] | None = None
    positive: str | None = None
    # Of absorbed effects.
    absorbed: dict[str, int] | None = None  # each one's number of levels
    within_r_squared: float | None = None
    # Of a penalty, and of held-out rows.
    alpha: float | None = None
    l1_ratio: float | None = None
    standardize: bool | None = None
    unpenalized: list[str] | None = None
    fold_by: str | None = None
    cross_validation: CrossValidation | None = None
    scores: dict[str, Scores] | None = None

    @property
    def fitted_family(self) -> Family:
        return family_of(self.family, self.link, categorical=bool(self.classes))

    @property
    def absent_baselines(self) -> list[str]:
        """The first levels that no term has, as `g[a]`. Other levels are compared with them."""
        parts = ":".join(["", *(term.name for term in self.terms), ""])
        levels = (f"{factor}[{level}]" for factor, level in self.baselines.items())
        return [level for level in levels if f":{level}:" not in parts]

    def about_errors(self) -> list[str]:
        """A sentence on the standard errors, if they are robust."""
        if self.n_clusters:
            names = (self.cluster, self.second_cluster)
            counts = self.cluster_counts or [self.n_clusters]
            ways = [f"{name} ({count:,} clusters)" for name, count in zip(names, counts)]
            return [f"Standard errors are clustered by {' and '.join(ways)}."]
        if self.lags is not None:
            lags = counted(self.lags, "lag")
            return [f"Standard errors are Newey and West's (HAC), with {lags}."]
        if self.errors in ("classical", "cluster", "hac"):
            return []
        return [f"Standard errors are robust ({self.errors.upper()})."]

    def to_dict(self) -> dict[str, Any]:
        """A fresh copy that is strict JSON."""
        fields = self._asdict()
        fields["terms"] = [term.to_dict() for term in self.terms]
        fields["cross_validation"] = self.cross_validation and self.cross_validation._asdict()
        if self.scores is None:
            del fields["scores"]
        copy: dict[str, Any] = finite(fields)
        return copy

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Report":
        report = cls(**saved)
        path = saved.get("cross_validation")
        terms = list(map(Term.from_dict, saved["terms"]))
        return report._replace(terms=terms, cross_validation=path and CrossValidation(**path))


def finite(value: Any) -> Any:
    """With None in place of infinities and NaN, which JSON does not have."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: finite(item) for key, item in value.items()}
    return list(map(finite, value)) if isinstance(value, list) else value
