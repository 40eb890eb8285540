"""The options of a fit, with their defaults, checked once for the API and the command line."""

import math
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any, NamedTuple

from purereg import limits
from purereg.errors import UsageError

CHOICES = {
    "family": ("gaussian", "binomial"),
    "solver": ("direct", "gd"),
    "normalize": ("mean", "zscore", "none"),
    "errors": ("classical", "hc1", "hc3"),
    "interval": ("confidence", "prediction"),
    "unknown": ("error", "empty"),
    "kind": ("fit", "surface", "residuals", "cost", "path", "roc"),
}
DEFAULT_ITERATIONS, DEFAULT_FOLDS = 10_000, 5


class Options(NamedTuple):
    family: str = "gaussian"
    positive: Any = None
    solver: str = "direct"
    learning_rate: float | None = None
    iterations: int | None = None
    tolerance: float | None = None
    normalize: str = "mean"
    alpha: float | str | None = None
    l1_ratio: float = 0.0
    standardize: bool = True
    folds: int | None = None
    errors: str = "classical"
    level: float = 0.95
    vif: bool = False
    standardized: bool = False
    split: Any = None
    seed: int = 0

    @property
    def penalized(self) -> bool:
        return bool(self.alpha)

    @property
    def shares(self) -> tuple[int, ...]:
        if self.split is None:
            return ()
        try:
            parts = self.split.split("/") if isinstance(self.split, str) else list(self.split)
            shares = [float(part) for part in parts]
            shares = [100 * share for share in shares] if math.isclose(sum(shares), 1) else shares
            whole = tuple(map(round, shares))
        except (TypeError, ValueError, OverflowError):
            shares, whole = [], ()
        exact = all(map(math.isclose, shares, whole))
        if not (exact and len(whole) in (2, 3) and min(whole) > 0 and sum(whole) == 100):
            raise UsageError(
                "--split takes whole percentages that add up to 100: 80/20 or 60/20/20."
            )
        return whole

    def checked(self, clustered: bool) -> "Options":
        """With plain floats and ints in place of NumPy's, which JSON and decimals refuse."""
        plain: dict[str, Any] = {}
        for name, value, default in zip(self._fields, self, _DEFAULTS):
            if value is not default:
                check_value(name, value)
                if name in _RANGES and isinstance(value, Real):
                    plain[name] = float(value) if _RANGES[name][0] is Real else int(value)  # type: ignore[call-overload]
        if self.solver != "gd":
            for name in ("learning_rate", "iterations", "tolerance", "normalize"):
                _only_with(name, getattr(self, name), "--solver gd")
        if self.alpha is None:
            _only_with("l1_ratio", self.l1_ratio, "--alpha")
        if self.alpha != "cv":
            _only_with("folds", self.folds, "--alpha cv")
        if self.family != "binomial":
            _only_with("positive", self.positive, "--family binomial")
        if self.penalized and (clustered or self.errors != "classical"):
            raise UsageError("A penalized fit has no standard errors: drop --errors and --cluster.")
        if clustered and self.errors == "hc3":
            raise UsageError("--cluster has its own standard errors: drop --errors hc3.")
        return self._replace(**plain) if plain else self


_DEFAULTS = Options()
_RANGES: dict[str, tuple[type, Any, str]] = {
    "learning_rate": (Real, lambda x: 0 < x < math.inf, "a positive number"),
    "iterations": (
        Integral,
        lambda x: 1 <= x <= limits.ITERATIONS,
        f"a count from 1 to the limit of {limits.ITERATIONS:,}",
    ),
    "tolerance": (Real, lambda x: 0 <= x < math.inf, "a number from 0 up"),
    "alpha": (Real, lambda x: 0 <= x < math.inf, "a number from 0 up, or cv"),
    "l1_ratio": (Real, lambda x: 0 <= x <= 1, "a number from 0 to 1"),
    "folds": (
        Integral,
        lambda x: 2 <= x <= limits.FOLDS,
        f"a count from 2 to the limit of {limits.FOLDS}",
    ),
    "level": (Real, lambda x: 0 < x < 1, "a number between 0 and 1, such as 0.95"),
    "seed": (Integral, lambda x: True, "a whole number"),
    "jobs": (Integral, lambda x: x >= 1, "a count from 1 up"),
}


def check_value(name: str, value: Any) -> None:
    if value is None and Options._field_defaults.get(name) is None:
        return
    if name in CHOICES and value not in CHOICES[name]:
        raise UsageError(f"{_flag(name)} is one of {', '.join(CHOICES[name])}, not {value!r}.")
    if name in _RANGES and not (name == "alpha" and isinstance(value, str) and value == "cv"):
        kind, allowed, wanted = _RANGES[name]
        if not (isinstance(value, kind) and allowed(value)):
            raise UsageError(f"{_flag(name)} takes {wanted}, not {value!r}.")


def markers(na: Any) -> tuple[str, ...] | None:
    if na is None:
        return None
    several = isinstance(na, Iterable) and not isinstance(na, str)
    return tuple(map(str, na)) if several else (str(na),)


def _only_with(name: str, value: Any, needed: str) -> None:
    if value != getattr(_DEFAULTS, name):
        raise UsageError(f"{_flag(name)} has no effect without {needed}.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
