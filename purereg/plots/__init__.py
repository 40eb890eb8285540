"""Figures of a model, drawn with matplotlib from a sample of the data."""

from purereg.plots.choice import draw
from purereg.plots.sample import sample_rows

__all__ = ["draw", "sample_rows"]
