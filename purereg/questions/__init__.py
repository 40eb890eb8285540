"""Questions to a fitted model: tests, average effects and predictions, and comparisons."""
