"""One model for each group of rows.

The table is read once and sorted into groups. Each group's rows are then a source like any other,
so a single fit knows nothing of groups. Only small least-squares fits are made side by side.
"""

from typing import Any


def _unpickled(text: str) -> Any:
    """A pickle holds the file's text, and names this function."""
    from purereg.groups.storage import from_document
    from purereg.model.storage import document_of

    return from_document(document_of(text, "The pickled model"), "The pickled model", None)
