"""A backend with the 17 required methods, and nothing else, serves every feature."""

import numpy as np
import pytest

import purereg
from comparing import assert_holds
from purereg import Matrix, get_backend
from purereg.algebra.protocol import KERNELS
from support import houses

# Written out, as a method that became required would break every backend that lacks it.
REQUIRED = (
    *("stack", "take", "nonzero", "unique", "elementwise", "column_stats", "normalize", "linear"),
    *("moments", "precise_moments", "group_sums", "logistic", "matmul", "solve", "factor"),
    *("descend", "sweep"),
)


def owned_by(backend, value):
    if isinstance(value, Matrix):
        return Matrix(value, backend)
    if isinstance(value, list | tuple):
        return type(value)(owned_by(backend, item) for item in value)
    return value


def bare_backend(name):
    """It inherits nothing, and has a bundled backend do the arithmetic out of sight."""
    hidden = get_backend(name)

    def method(kernel):
        def call(self, *arguments):
            return owned_by(self, getattr(hidden, kernel)(*owned_by(hidden, arguments)))

        return call

    members = {"name": "bare", "vectorized": hidden.vectorized}
    return type("Bare", (), members | {kernel: method(kernel) for kernel in REQUIRED})()


@pytest.fixture(params=["python", "numpy"])
def bare(request):
    return bare_backend(request.param)


def generated():
    data, generator = houses(120), np.random.default_rng(1)
    area = np.array(data["area"])
    return data | {
        "count": generator.poisson(generator.gamma(2, area / 50)).tolist(),
        "tries": [40] * 120,
        "year": [f"y{i % 5}" for i in range(120)],
        "near": (area + generator.normal(size=120) * 1e-8).tolist(),
    }


DATA = generated()
FITS = [
    ("price ~ area * town + poly(age, 2)", {"weights": "w", "errors": "hc3", "vif": True}),
    ("price ~ area + near", {"errors": "hac", "lags": 2}),
    ("price ~ ns(area, 3) + bs(age, 4)", {"cluster": ["street", "year"]}),
    ("price ~ area + age", {"solver": "gd", "learning_rate": 1.0, "iterations": 30}),
    ("price ~ area + age + town", {"alpha": "cv", "l1_ratio": 0.5, "split": "80/20"}),
    ("price ~ area:street + age:street + age:area:street + street:year", {"alpha": 0.5}),
    ("price ~ area:street + street:year", {"alpha": 2.0, "l1_ratio": 1.0}),
    ("price ~ area", {"link": "log"}),
    ("sold ~ area + town", {"family": "binomial", "errors": "hc1"}),
    ("sold ~ area + age", {"family": "binomial", "link": "probit"}),
    ("sold ~ area + age", {"family": "binomial", "link": "cloglog"}),
    ("sold ~ area + age", {"family": "binomial", "alpha": 0.02, "l1_ratio": 1.0}),
    ("count ~ area", {"family": "quasibinomial", "trials": "tries"}),
    ("count ~ area + offset(log(w))", {"family": "poisson"}),
    ("count ~ area", {"family": "poisson", "solver": "gd", "learning_rate": 0.3, "iterations": 9}),
    ("count ~ area", {"family": "quasipoisson"}),
    ("count ~ area", {"family": "negbin"}),
    ("count ~ area", {"family": "tweedie", "power": 1.5}),
    ("price ~ area", {"family": "gamma"}),
    ("town ~ area + age", {"family": "multinomial"}),
    ("price ~ area + age | street + year", {"cluster": "street"}),
    ("count ~ area | street + year", {"family": "poisson"}),
    ("price ~ area + age", {"by": "town"}),
    ("sold ~ area", {"family": "binomial", "by": "town"}),
]


def assert_same(found, expected):
    assert_holds(found, expected, rel=1e-7, abs=1e-12, ignored=["backend", "iterations"])


def test_no_method_has_become_required(bare):
    assert sorted(KERNELS) == sorted(REQUIRED)
    assert {name for name in dir(bare) if name[0] != "_"} == {"name", "vectorized", *REQUIRED}


@pytest.mark.parametrize(("formula", "options"), FITS)
def test_it_fits_and_applies_every_kind_of_model(bare, formula, options):
    def results(backend):
        model = purereg.fit(DATA, formula, backend=backend, **options)
        return [model.to_dict(), model.predict_table(DATA), model.score(DATA), model.diagnose(DATA)]

    assert_same(results(bare), results("python"))


@pytest.mark.parametrize(("response", "family"), [("price", "gaussian"), ("sold", "binomial")])
def test_it_answers_questions(bare, response, family):
    def answers(backend):
        small, large = (
            purereg.fit(DATA, f"{response} ~ {terms}", family=family, backend=backend)
            for terms in ("area", "area + ns(age, 2) + town")
        )
        tables = [large.anova(), large.test("area = 0.5"), small.compare(large)]
        tables += [large.effects(DATA), large.means(DATA, "town", pairwise=True)]
        return [table.to_dict() for table in tables]

    assert_same(answers(bare), answers("python"))
