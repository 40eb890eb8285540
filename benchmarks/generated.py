"""Seeded data with correlated, uncentred columns."""

import numpy as np
import pandas as pd
import polars as pl


def arrays(rows, width, seed=0):
    """X, a response and two classes."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, width))
    X += 0.7 * generator.normal(size=(rows, 1))
    signal = X @ (generator.normal(size=width) * (np.arange(width) % 4 != 3)) / np.sqrt(width)
    X *= generator.uniform(0.5, 2, width)
    X += generator.uniform(-3, 3, width)
    y = 5 + signal + 0.5 * generator.normal(size=rows)
    return X, y, (generator.logistic(size=rows) < 0.3 + 1.5 * signal).astype(float)


def frame(rows, levels=12):
    """Four columns of numbers, two of text, weights and a response."""
    X, y, _ = arrays(rows, 4)
    generator = np.random.default_rng(1)
    town, kind = generator.integers(0, levels, rows), generator.integers(0, 5, rows)
    return pd.DataFrame(X, columns=list("abcd")).assign(
        town=np.array([f"town{i:04}" for i in range(levels)])[town],
        kind=np.array(list("pqrst"))[kind],
        w=generator.uniform(0.5, 2, rows),
        y=y + np.sin(town) + 0.2 * kind,
    )


def csv_file(folder, rows, width, copies=1):
    """With seven decimals, 2,000,000 rows of 20 inputs take about 440 MB."""
    path = folder / f"{rows}x{width}x{copies}.csv"
    if not path.exists():
        X, y, _ = arrays(rows, width)
        table = pl.DataFrame(X, schema=[f"x{j + 1}" for j in range(width)]).with_columns(y=y)
        with path.open("wb") as file:
            for copy in range(copies):
                table.write_csv(file, include_header=not copy, float_precision=7)
    return path
