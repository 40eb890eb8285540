"""The command line. Only this package imports click."""

from purereg.cli.program import main

__all__ = ["main"]
