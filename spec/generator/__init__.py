"""Computes the conformance vectors in 120-digit decimals, with the standard library alone."""
