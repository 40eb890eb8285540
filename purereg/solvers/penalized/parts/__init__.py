"""The rows that an objective is taken over: as sums, or held in memory if they are few."""
