"""Only the algebra and the backends know how a `Matrix` stores its values."""

import sys

import numpy as np
import pytest

import purereg
from purereg import Matrix
from test_required_methods import DATA, FITS


@pytest.fixture
def readers(monkeypatch):
    """The core's modules that have read `Matrix.data`, by their first two names."""
    slot, found = Matrix.data, set()

    def read(matrix):
        found.add(".".join(sys._getframe(1).f_globals["__name__"].split(".")[:2]))
        return slot.__get__(matrix)

    monkeypatch.setattr(Matrix, "data", property(read, slot.__set__))
    return lambda: {name for name in found if name.startswith("purereg.")}


def test_fits_leave_the_storage_alone(readers):
    for formula, options in FITS:
        model = purereg.fit(DATA, formula, backend="numpy", **options)
        model.predict(DATA)
        model.score(DATA)
    assert readers() == {"purereg.algebra"}


@pytest.mark.parametrize("library", ["numpy", "torch", "array_api_strict"])
def test_arrays_come_and_go_through_the_algebra(readers, library):
    asarray = pytest.importorskip(library).asarray
    X, y = asarray(np.arange(6.0)[:, None]), asarray([0, 1, 0, 0, 1, 1])
    model = purereg.fit_arrays(X, y, family="binomial")
    assert type(model.predict_proba(X)) is type(X)
    assert readers() == {"purereg.algebra"}
