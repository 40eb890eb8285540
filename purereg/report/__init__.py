"""Results as text: for a terminal, a notebook or a spreadsheet."""

FORMATS = ("text", "markdown", "latex", "csv", "html")  # of a table
