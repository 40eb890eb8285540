"""One model for each group, against the library that people use for it."""

import numpy as np
import polars as pl
import polars_ds

import purereg
from generated import arrays
from harness import compare
from on_features import each

GROUPS, ROWS, INPUTS = 5_000, 100, 3


def groups(_folder):
    """polars-ds gives either bare coefficients, or a report with errors, tests and intervals."""
    X, y, _ = arrays(GROUPS * ROWS, INPUTS)
    frame = pl.DataFrame(X)
    names = frame.columns
    frame = frame.with_columns(y=y, g=np.arange(GROUPS * ROWS) // ROWS)

    def fitted(backend):
        return purereg.fit(frame, "y ~ .", by="g", backend=backend)

    def by_peer(fit):
        expression = fit(*names, target="y", add_bias=True).alias("fit")
        return frame.group_by("g", maintain_order=True).agg(expression)["fit"]

    def intercept_first(column):
        return np.roll(column.to_numpy().reshape(GROUPS, -1), 1, axis=1)

    def peer_coefficients():
        return intercept_first(by_peer(polars_ds.lin_reg).explode())

    def peer_errors():
        return intercept_first(by_peer(polars_ds.lin_reg_report).explode().struct["std_err"])

    def read(backend, values):
        return [list(getattr(model, values).values()) for model in fitted(backend).values()]

    name = f"{GROUPS:,} groups of {ROWS} × {INPUTS}"
    with_errors = each(lambda backend: read(backend, "std_errors"))
    compare(f"{name}, standard errors", with_errors, {"polars-ds": peer_errors})
    coefficients = each(lambda backend: read(backend, "coefficients"))
    compare(f"{name}, peer without errors", coefficients, {"polars-ds": peer_coefficients})
    tables = each(lambda backend: fitted(backend).table().column("std_error"))
    compare(f"{name}, table with tests", tables, {"polars-ds": peer_errors}, target=0)
