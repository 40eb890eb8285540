"""The numpy backend's plugin hook."""

import pluggy

from purereg.backend_kit import Backend, require


@pluggy.HookimplMarker("purereg")
def purereg_backend(device: str | None) -> Backend:
    require("numpy", "numpy", "The numpy backend")
    from purereg_numpy.backend import NumpyBackend

    return NumpyBackend(device)
