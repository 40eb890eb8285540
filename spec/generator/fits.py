"""Cases for whole fits: the core and a backend together."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from . import regression
from .arithmetic import ONE, Vector, times, total
from .cases import EVERY, LARGE, LISTS, Case, case
from .datasets import Data, curve, houses, picked, shops, term_columns
from .outputs import Output, equals, numbers, relative
from .regression import Estimate
from .tables import INF, NAN, Table, column, drawn, empty, integers, whole

_DIRECT, _ITERATED, _AUTOMATIC = Decimal("1e-10"), Decimal("1e-8"), Decimal("1e-6")
_HOUSES, _NEW_HOUSES = houses(), houses(5, 21)
_PLAIN = "(Intercept) area age"


def cases() -> Iterator[Case]:
    yield from _least_squares_cases()
    yield from _array_cases()
    yield from _descent_cases()
    yield from _logistic_cases()
    yield from _penalty_cases()
    yield from _invalid_cases()


def _least_squares_cases() -> Iterator[Case]:
    new = _NEW_HOUSES
    yield _linear("plain", "price ~ area + age", _PLAIN, new=new)
    yield _linear("mean-only", "price ~ 1", "(Intercept)")
    yield _linear("no-intercept", "price ~ area + age - 1", "area age", new=new)
    yield _linear("weighted", "price ~ area + age", _PLAIN, new=new, weights="weight")
    yield _linear("robust-errors", "price ~ area + age", _PLAIN, errors="hc1")
    terms = "(Intercept) log(area) sqrt(age)"
    yield _linear("functions", "log(price) ~ log(area) + sqrt(age)", terms, new=new)
    terms = "(Intercept) town[b] town[c] area town[b]:area town[c]:area"
    yield _linear("category-by-number", "price ~ town * area", terms, new=new)
    yield _linear("weighted-categories", "price ~ town * area", terms, weights="weight")
    terms = "(Intercept) town[b] town[c] lift[yes] town[b]:lift[yes] town[c]:lift[yes]"
    yield _linear("category-by-category", "price ~ town * lift", terms, new=new)
    terms = "(Intercept) x " + " ".join(f"shop[s{i:02}]" for i in range(1, 45))
    yield _linear("45-levels", "y ~ x + shop", terms, shops())
    for name, degree, low, span in (("degree-10", 10, -9, 6), ("timestamp", 3, 1.7e9, 1e6)):
        terms = "(Intercept) x " + " ".join(f"x^{power}" for power in range(2, degree + 1))
        data, points = curve(low, span), picked(curve(low, span, 5), "x")
        yield _linear(name, f"y ~ poly(x, {degree})", terms, data, points)
    yield _linear("large-offset", "y ~ x", "(Intercept) x", curve(1e12, 1000))
    area, age = _HOUSES["area"], _HOUSES["age"]
    twin = _HOUSES | {"twin": [a + b * 1e-9 for a, b in zip(area, age)]}
    yield _linear("nearly-dependent", "price ~ area + twin", "(Intercept) area twin", twin)
    extra = _HOUSES | {"both": [a + b for a, b in zip(area, age)], "same": [0.1] * len(age)}
    yield _linear("dependent", "price ~ area + age + both", _PLAIN, extra, aliased=["both"])
    yield _linear("constant", "price ~ area + same + age", _PLAIN, extra, aliased=["same"])
    holes = picked(_HOUSES, "price", "area", "age", "weight")
    holes["area"][3], holes["price"][35], holes["weight"][7] = None, NAN, 0
    yield _linear("rows-left-out", "price ~ area + age", _PLAIN, holes, weights="weight")


def _linear(
    name: str, formula: str, terms: str, data: Data = _HOUSES, new: Data | None = None,
    aliased: Sequence[str] = (), **options: Any,
) -> Case:  # fmt: skip
    used = _usable_rows(data)
    *x, y = term_columns(used, [*terms.split(), formula.split(" ~ ")[0]])
    hc1 = options.get("errors") == "hc1"
    estimate = regression.least_squares(x, y, _weights(used, options), len(y), hc1)
    outputs = _estimated(estimate, _DIRECT, len(y))
    outputs |= {"terms": equals(terms.split()), "aliased": equals(aliased)}
    if new:
        predictions = times(term_columns(new, terms.split()), estimate.coefficients)
        outputs["predictions"] = _close(predictions, [estimate.residual_sd] * len(y), _DIRECT)
    return _fit(name, "5.1", formula, data, options, outputs, new)


def _array_cases() -> Iterator[Case]:
    weights = whole(133, 1, 3, 1, 5)
    yield arrays_case("whole", integers(133, 5, 1), integers(133, 1, 2), weights, EVERY)
    yield arrays_case("one-column", drawn(3, 1, 4), drawn(3, 1, 5))
    holes = drawn(2049, 4, 6, patches=[(0, 1, NAN), (1500, 3, NAN), (2048, 0, NAN)])
    yield arrays_case("missing-values", holes, drawn(2049, 1, 7, patches=[(128, 0, NAN)]))
    yield arrays_case("70001-rows", drawn(70_001, 3, 8, 1e6, 2), drawn(70_001, 1, 9))
    yield arrays_case("45-columns", drawn(131, 45, 10), drawn(131, 1, 11))
    outcomes = whole(9001, 1, 13, 0, 1.4)
    yield arrays_case("logistic", drawn(9001, 1, 12), outcomes, family="binomial")


def arrays_case(
    name: str, x: Table, y: Table, weights: Table | None = None, layouts: Sequence[str] = LARGE,
    **options: Any,
) -> Case:  # fmt: skip
    factors = weights.vector if weights else [ONE] * x.height
    rows = [row for row in zip(*x.exact, y.vector, factors) if total(row).is_finite()]
    *columns, response, factors = map(list, zip(*rows))
    design, count = [[ONE] * len(rows), *columns], len(rows)
    if options:
        outputs = _estimated(regression.logistic(design, response, factors), _ITERATED, count)
    else:
        estimate = regression.least_squares(design, response, factors, count)
        outputs = _estimated(estimate, _DIRECT, count)
    arguments = {"X": x, "y": y, "options": options | ({"weights": weights} if weights else {})}
    return case("fit_arrays", name, arguments, outputs, layouts, "5.3" if options else "5.1")


def _descent_cases() -> Iterator[Case]:
    for response, rate, steps in (("price", 0.3, 1), ("price", 0.1, 600), ("sold", 2.0, 25)):
        *x, y = term_columns(_HOUSES, [*_PLAIN.split(), response])
        beta, costs = regression.descent(x, y, Decimal(rate), steps, response == "sold")
        outputs = {
            "coefficients": relative(beta, _DIRECT),
            "cost_history": relative(costs, _DIRECT),
            "converged": equals(False),
        }
        family = "binomial" if response == "sold" else "gaussian"
        options = {"family": family, "solver": "gd", "learning_rate": rate, "iterations": steps}
        name = f"descent-{family}-{steps}-steps"
        yield _fit(name, "5.2", f"{response} ~ area + age", _HOUSES, options, outputs)
    *x, y = term_columns(_HOUSES, [*_PLAIN.split(), "price"])
    beta = regression.least_squares(x, y, [ONE] * len(y), len(y)).coefficients
    outputs = {"coefficients": relative(beta, _AUTOMATIC), "converged": equals(True)}
    yield _fit("descent-automatic", "5.2", "price ~ area + age", _HOUSES, {"solver": "gd"}, outputs)


def _logistic_cases() -> Iterator[Case]:
    variants: list[tuple[str, str, str, dict[str, Any]]] = [
        ("logistic", "area + age", _PLAIN, {}),
        ("logistic-weighted", "area + age", _PLAIN, {"weights": "weight"}),
        ("logistic-categories", "area + town", "(Intercept) area town[b] town[c]", {}),
        ("logistic-ridge", "area + age", _PLAIN, {"alpha": 0.05}),
    ]
    for variant in variants:
        yield logistic_fit_case(*variant)


def logistic_fit_case(name: str, right: str, terms: str, options: dict[str, Any]) -> Case:
    *x, y = term_columns(_HOUSES, [*terms.split(), "sold"])
    alpha = Decimal(options.get("alpha", 0))
    estimate = regression.logistic(x, y, _weights(_HOUSES, options), alpha)
    outputs = _estimated(estimate, _ITERATED, len(y))
    if alpha:
        del outputs["std_errors"]
    new = term_columns(_NEW_HOUSES, terms.split())
    chances = regression.probabilities(new, estimate.coefficients)
    outputs["probabilities"] = relative(chances, _ITERATED)
    section, options = "5.4" if alpha else "5.3", {"family": "binomial", **options}
    return _fit(name, section, f"sold ~ {right}", _HOUSES, options, outputs, _NEW_HOUSES)


def _penalty_cases() -> Iterator[Case]:
    variants = [
        ("ridge", 0.5, 0.0, True),
        ("ridge-on-raw-columns", 50.0, 0.0, False),
        ("lasso", 12.0, 1.0, True),
        ("elastic-net", 2.0, 0.5, True),
    ]
    *x, y = term_columns(_HOUSES, [*_PLAIN.split(), "noise", "town[b]", "town[c]", "price"])
    for name, alpha, ratio, standardize in variants:
        l1, l2 = Decimal(alpha * ratio), Decimal(alpha * (1 - ratio))
        beta = regression.elastic_net(x, y, l1, l2, standardize)
        options = {"alpha": alpha, "l1_ratio": ratio, "standardize": standardize}
        outputs = {"coefficients": relative(beta, _ITERATED)}
        yield _fit(name, "5.4", "price ~ area + age + noise + town", _HOUSES, options, outputs)


def _invalid_cases() -> Iterator[Case]:
    x, y = [1, 2, 3, 4, 5, 6], [2, 1, 4, 3, 7, 5]
    invalid: dict[str, tuple[Data, dict[str, Any]]] = {
        "no-rows": ({"x": [], "y": []}, {}),
        "fewer-rows-than-terms": ({"x": [1], "y": [2]}, {}),
        "every-row-missing": ({"x": [NAN] * 6, "y": y}, {}),
        "infinite-input": ({"x": [*x[:5], INF], "y": y}, {}),
        "infinite-response": ({"x": x, "y": [-INF, *y[1:]]}, {}),
        "negative-weight": ({"x": x, "y": y, "w": [1, 1, 1, 1, 1, -1]}, {"weights": "w"}),
        "divergence": ({"x": x, "y": y}, {"solver": "gd", "learning_rate": 5.0}),
        "separation": ({"x": x, "y": [0, 0, 0, 1, 1, 1]}, {"family": "binomial"}),
        "three-classes": ({"x": x, "y": [0, 1, 2, 0, 1, 2]}, {"family": "binomial"}),
    }
    for name, (data, options) in invalid.items():
        yield _fit(name, "5.5", "y ~ x", data, options, "data")
    yield _fit("log-of-zero", "5.5", "y ~ log(x)", {"x": [0, *x[1:]], "y": y}, {}, "data")
    labelled: Data = {"x": list("ababab"), "y": y}
    yield _fit("unseen-category", "5.5", "y ~ x", labelled, {}, "data", {"x": ["c"]})
    arrays = {
        "unequal-lengths": (column(*x), column(*y[1:])),
        "no-rows": (empty(0, 2), column()),
        "infinite-input": (drawn(2049, 2, 14, patches=[(2048, 1, INF)]), drawn(2049, 1, 15)),
    }
    for name, (inputs, response) in arrays.items():
        arguments = {"X": inputs, "y": response, "options": {}}
        yield case("fit_arrays", name, arguments, "data", LARGE, "5.5")


def _fit(
    name: str, section: str, formula: str, data: Data, options: dict[str, Any],
    expect: dict[str, Output] | str, new: Data | None = None,
) -> Case:  # fmt: skip
    def needed(table: Data) -> Data:
        return picked(table, *(n for n in table if n in formula or n == options.get("weights")))

    arguments = {"data": needed(data), "formula": formula, "options": options}
    return case(
        "fit", name, arguments | ({"new": needed(new)} if new else {}), expect, LISTS, section
    )


def _usable_rows(data: Data) -> Data:
    rows = [row for row in zip(*data.values()) if not any(x is None or x != x for x in row)]
    rows = [row for row in rows if dict(zip(data, row)).get("weight") != 0]
    return dict(zip(data, map(list, zip(*rows))))


def _weights(data: Data, options: dict[str, Any]) -> Vector:
    return term_columns(data, [options.get("weights", "(Intercept)")])[0]


def _estimated(estimate: Estimate, share: Decimal, rows: int) -> dict[str, Output]:
    outputs = {
        "coefficients": _close(estimate.coefficients, estimate.errors, share),
        "std_errors": relative(estimate.errors, share),
        "n_used": equals(rows),
    }
    if estimate.residual_sd:
        outputs["residual_sd"] = relative([estimate.residual_sd], share)
    return outputs


def _close(values: Vector, scales: Vector, share: Decimal) -> Output:
    """Relative to each value, or to its statistical scale where that is larger."""
    within = [share * max(abs(value), scale) for value, scale in zip(values, scales)]
    return numbers([values], [within], len(values))
