"""A fitted model: its predictions, scores and report, and its file."""

from typing import Any


def _unpickled(text: str) -> Any:
    """A pickle holds the model file's text, and names this function."""
    from purereg.model.model import Model
    from purereg.model.saved import Finished
    from purereg.model.storage import from_json

    return Model(Finished(from_json(text, "The pickled model")))
