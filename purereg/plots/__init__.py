"""Figures of a model, drawn with matplotlib from a sample of the data."""

from purereg.plots.choice import plot

__all__ = ["plot"]
