"""How sure an estimate is: its covariance, and the tests and intervals that follow from it."""
