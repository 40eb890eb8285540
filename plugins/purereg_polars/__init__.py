"""The polars reader's plugin hook."""

import pluggy

from purereg.backend_kit import FastReader, require


@pluggy.HookimplMarker("purereg")
def purereg_reader() -> FastReader:
    for library in ("numpy", "polars"):
        require(library, "polars", "The polars reader")
    from purereg_polars.reader import PolarsReader

    return PolarsReader()
