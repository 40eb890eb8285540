"""Batch gradient descent on normalized columns. Start from `fit.py`.

A `Problem` gives the cost and its gradient. The direct solution says which terms are dependent,
and how far descent has come.
"""
