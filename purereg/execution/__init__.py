"""Passes over the data: split it into parts, map over them anywhere, merge in order."""
