"""Minimizing a quadratic plus the penalty, in the way that suits the shape of its matrix."""
