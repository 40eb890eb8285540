"""The torch backend's plugin hook."""

import pluggy

from purereg.backend_kit import Backend, require


@pluggy.HookimplMarker("purereg")
def purereg_backend(device: str | None) -> Backend:
    require("torch", "torch", "The torch backend")
    from purereg_torch.backend import TorchBackend

    return TorchBackend(device)
