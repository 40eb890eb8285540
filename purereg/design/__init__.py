"""From chunks of columns to the columns of a design matrix, and to their moments."""
