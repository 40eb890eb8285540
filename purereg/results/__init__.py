"""What a fit yields: its statistics, predictions, scores and diagnostics, and its file."""
