"""Exact answers and sample data for the tests. Nothing here calls purereg's solvers."""

import json
import math
from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from purereg.cli.program import program

ROOT = Path(__file__).parent.parent


def invoke(*arguments, **options):
    """Run the command line in this process, which saves loading a backend each time."""
    return CliRunner().invoke(program, list(map(str, arguments)), catch_exceptions=False, **options)


def fit_json(*arguments):
    result = invoke("fit", *arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def column(report, key):
    return [term[key] for term in report["terms"]]


def values(model):
    return list(model.coefficients.values())


def errors(model):
    return list(model.std_errors.values())


def root(fraction):
    with localcontext() as context:
        context.prec, context.Emax, context.Emin = 40, 10**6, -(10**6)
        return Fraction((Decimal(fraction.numerator) / Decimal(fraction.denominator)).sqrt())


class Exact:
    """Weighted least squares in rational arithmetic. `singular` if it has no one solution."""

    def __init__(self, rows, y, weights=None):
        rows, y = [list(map(Fraction, row)) for row in rows], list(map(Fraction, y))
        weights = list(map(Fraction, weights or [1] * len(y)))
        size = range(len(rows[0]))
        table = [
            [sum(w * row[i] * row[j] for w, row in zip(weights, rows)) for j in size]
            + [Fraction(i == j) for j in size]
            for i in size
        ]
        self.singular = False
        for i in size:
            if not table[i][i]:
                self.singular = True
                return
            table[i] = [x / table[i][i] for x in table[i]]
            for j in size:
                if j != i:
                    table[j] = [x - table[j][i] * p for x, p in zip(table[j], table[i])]
        self.inverse = [row[len(size) :] for row in table]
        target = [sum(w * row[i] * v for w, row, v in zip(weights, rows, y)) for i in size]
        self.beta = [sum(a * b for a, b in zip(row, target)) for row in self.inverse]
        rss = sum(w * (v - self.predict(row)) ** 2 for w, row, v in zip(weights, rows, y))
        self.variance = rss / (len(y) - len(size))
        self.errors = [root(self.variance * self.inverse[i][i]) for i in size]

    def predict(self, row):
        return sum(b * Fraction(x) for b, x in zip(self.beta, row))

    def mean_error(self, row):
        row = list(map(Fraction, row))
        spread = sum(a * g * b for a, line in zip(row, self.inverse) for g, b in zip(line, row))
        return root(self.variance * spread)

    def worst_error(self, found):
        """Relative to the larger of each coefficient and its standard error."""
        return max(
            float(abs(Fraction(b) - exact) / scale) if (scale := max(abs(exact), error)) else abs(b)
            for b, exact, error in zip(found, self.beta, self.errors, strict=True)
        )


def powers(x, degree):
    return [Fraction(x) ** power for power in range(degree + 1)]


def houses(rows=240, seed=0):
    """Generated columns of every kind, with unequal error variances."""
    generator = np.random.default_rng(seed)
    area = generator.uniform(30, 200, rows).round(1)
    age = generator.integers(0, 80, rows).astype(float)
    town = generator.choice(["Oslo", "Bergen", "Tromsø"], rows)
    price = 50 + 3 * area - age + 40 * (town == "Oslo") + generator.normal(0, area / 5)
    logit = (area - 110) / 40 - (age - 40) / 30 + (town == "Oslo")
    return {
        "area": area.tolist(),
        "age": age.tolist(),
        "town": town.tolist(),
        "street": [f"s{i}" for i in generator.integers(0, 25, rows)],
        "w": generator.uniform(0.2, 3, rows).round(2).tolist(),
        "sold": np.where(generator.logistic(size=rows) < logit, "yes", "no").tolist(),
        "price": price.round(2).tolist(),
    }


def as_csv(columns, delimiter=","):
    def cell(value):
        return (
            "" if value is None or (isinstance(value, float) and math.isnan(value)) else str(value)
        )

    rows = [list(columns), *zip(*columns.values())]
    return "".join(delimiter.join(map(cell, row)) + "\n" for row in rows)


def numbers(rows, width, seed=0):
    """Correlated, uncentred columns, a response and two classes."""
    generator = np.random.default_rng(seed)
    z = generator.normal(size=(rows, width)) + 0.6 * generator.normal(size=(rows, 1))
    signal = z @ (generator.normal(size=width) * (np.arange(width) % 3 != 2))
    X = z * generator.uniform(0.5, 20, width) + generator.uniform(-50, 50, width)
    y = 7 + signal + generator.normal(size=rows)
    return X, y, (generator.logistic(size=rows) < 0.5 * signal).astype(float)
