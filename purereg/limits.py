"""Stated limits. Input past one is refused before time or memory is spent on it."""

FORMULA_LENGTH = 200_000
NESTING = 50
OPERATORS = 150
POWER = 50
TERMS = 5_000
LEVELS = 10_000
COEFFICIENTS = 20_000
# The largest category of a direct fit is solved apart and does not count here.
DENSE_COEFFICIENTS = 5_000
# A penalized fit may have this many, if its rows are no more than the dense coefficients above.
WIDE_COEFFICIENTS = 100_000
LINE_BYTES = 4 << 20
ITERATIONS = 10_000_000
CLASSES = 50
FOLDS = 100
GROUPS = 100_000
MODEL_BYTES = 2 << 30
LARGEST_EXPONENT = 709  # of e, that a float can hold
# From here on, neighbouring whole numbers share a float.
FIRST_INEXACT = 2.0**53
