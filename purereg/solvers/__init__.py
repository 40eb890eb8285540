"""From a stream of batches to an `Estimate`. All policy is here: rank, precision and stopping."""
