"""Model formulas: text to a tree, and the tree to terms. Nothing is evaluated as Python."""
