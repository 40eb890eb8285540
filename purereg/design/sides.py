"""Columns that stand beside the terms and the response, each named for the role that it plays."""

from enum import Enum


class Side(Enum):
    WEIGHTS = "weights"
    OFFSET = "offset"  # added to the linear predictor
    TRIALS = "trials"  # of which the response counts the successes
    CLUSTER = "cluster"
    SECOND_CLUSTER = "second_cluster"
    GROUP = "by"  # each has a model of its own
    FOLD_BY = "fold_by"  # the groups whose rows stay together in folds and parts
    ABSORBED = "absorbed"  # a list: the absorbed columns, or in a fit each effect's codes
    FOLD = "fold"  # of cross-validation
    PART = "part"  # of a split, where 0 is for training

    __hash__ = object.__hash__  # an enumeration's own is written in Python, and sides are keys

    @property
    def hidden(self) -> str:
        """A name for a column that the program adds, which no table can have."""
        return f"\0{self.value}"

    @property
    def holds_clusters(self) -> bool:
        return self in (Side.CLUSTER, Side.SECOND_CLUSTER)

    @property
    def holds_labels(self) -> bool:
        return self.holds_clusters or self in (Side.GROUP, Side.FOLD_BY)
