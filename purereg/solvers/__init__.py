"""From summaries to coefficients. All policy is here: rank, precision, steps and stopping."""
