"""Finding an Array API library's devices, and telling which of them compute in float64."""

from typing import Any

from purereg.backend_kit import PureregError, float64_enabled, option

# Lost to rounding in anything narrower than float64.
_LAST_BIT = 2.0**-52

# By a namespace's id, as it need not be hashable. Each entry keeps its namespace alive.
_samples: dict[tuple[int, Any], tuple[Any, Any]] = {}


def is_native(xp: Any, data: Any) -> bool:
    return isinstance(data, type(_sample(xp, None)))


def has_float64(xp: Any, device: Any) -> bool:
    return _sample(xp, device) is not None


def default(xp: Any) -> Any:
    return _sample(xp, None).device


def named(xp: Any, backend: str, name: str | None) -> Any:
    """The device that prints as `name`, such as `cuda:1`, or the default one."""
    if not has_float64(xp, None):
        raise PureregError(
            f"The {backend} backend's library does not compute in float64 on its default device, "
            "so its results would have too few digits. Use another backend."
        )
    if name is None:
        return default(xp)
    usable = [d for d in xp.__array_namespace_info__().devices() if has_float64(xp, d)]
    for device in usable:
        if name == str(device) or f"'{name}'" in str(device) or str(device).startswith(f"{name}:"):
            return device
    raise PureregError(
        f"The device '{name}' is absent or has no float64. Leave out {option('device')}, or "
        f"name one of: {', '.join(map(str, usable))}."
    )


def _sample(xp: Any, device: Any) -> Any:
    """A small float64 array on the device, or None if it cannot hold one."""
    key = (id(xp), device)
    if key not in _samples:
        _samples[key] = (xp, _tried(xp, device))
    return _samples[key][1]


def _tried(xp: Any, device: Any) -> Any:
    try:
        with float64_enabled():
            sample = xp.asarray([1.0], dtype=xp.float64, device=device) + _LAST_BIT
            return sample if float(sample[0]) > 1.0 else None
    except (AttributeError, TypeError, ValueError, RuntimeError):  # libraries refuse in many ways
        return None
