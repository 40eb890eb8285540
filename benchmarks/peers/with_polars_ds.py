import sys

import polars as pl
import polars_ds

frame = pl.read_csv(sys.argv[1])
fit = polars_ds.lin_reg(*frame.columns[:-1], target="y", add_bias=True)
*slopes, intercept = frame.select(fit).item()
print(intercept, *slopes)
