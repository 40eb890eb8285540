"""What the machine allows: the figures that a missed target stands against."""

import numpy as np

from harness import best_time, heading, row


def hardware(_folder):
    heading("limit", "measured")
    X, square = np.ones((1_000_000, 40)), np.ones((2_000, 2_000))
    seconds = best_time(lambda: X @ X[0])[0]
    row("reading memory, all cores", f"{X.nbytes / seconds / 1e9:.0f} GB/s")
    other = square.copy()
    seconds = best_time(lambda: square @ other)[0]
    row("float64 multiply-adds, all cores", f"{2_000**3 / seconds / 1e9:.0f} billion/s")
