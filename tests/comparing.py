"""Comparing nested results, such as reports and tables."""

import pytest


def assert_holds(found, expected, rel=1e-10, abs=0, ignored=(), place=""):
    """All that is expected is found, up to rounding. There may be further keys."""
    if isinstance(expected, dict):
        for key in expected.keys() - ignored:
            assert_holds(found[key], expected[key], rel, abs, ignored, f"{place}/{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for position, item in enumerate(expected):
            assert_holds(found[position], item, rel, abs, ignored, f"{place}/{position}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=rel, abs=abs, nan_ok=True), place
    else:
        assert found == expected, place
