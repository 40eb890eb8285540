"""The numba backend's plugin hook."""

import pluggy

from purereg.backend_kit import Backend, require


@pluggy.HookimplMarker("purereg")
def purereg_backend(device: str | None) -> Backend:
    require("numba", "numba", "The numba backend")
    from purereg_numba.backend import NumbaBackend

    return NumbaBackend(device)
