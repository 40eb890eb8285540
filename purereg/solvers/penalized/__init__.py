"""Ridge, the lasso and the elastic net. Start from `fit.py`.

An `Objective` (squared error or deviance) is taken over a `Part` of the rows, which is either
summed or held. The part gives a `Quadratic`, which minimizes itself plus the `Penalty` in the way
that suits its shape: dense, with a large category, or with more columns than rows.
"""
