"""Finding backends and readers. A plugin is imported only when it is asked for by name."""

import os
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from purereg.algebra import PYTHON, Backend, PythonBackend
from purereg.algebra.protocol import KERNELS
from purereg.errors import PureregError, UsageError, one_line, option, quoted

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

BACKENDS = "purereg.backends"
READERS = "purereg.readers"
_BUILT_IN = ("python", "auto")


class _Hooks:
    """What a plugin module may implement, each marked with `pluggy.HookimplMarker("purereg")`."""

    def purereg_backend(self, device: str | None) -> Any:
        """Return a backend for the device, which is None unless the user names one."""

    def purereg_reader(self) -> Any:
        """Return a `FastReader`."""


class BackendStatus(NamedTuple):
    name: str
    distribution: str
    usable: bool
    problem: str | None


class _Auto(PythonBackend):
    """Stands for a choice that waits for a job. Until then it computes as the default does."""

    name = "auto"


AUTO = _Auto()


def get_backend(backend: str | Backend | None = None, device: str | None = None) -> Backend:
    """A backend by name or as `module:object`. The default is `PUREREG_BACKEND`, or `python`."""
    if backend is None:
        backend = os.environ.get("PUREREG_BACKEND") or "python"
    if isinstance(backend, str):
        # What a name such as `cuda` means can change between calls.
        load = _named_backend if device in (None, "cpu") else _load_backend
        return load(backend, device)
    if device is not None:
        raise UsageError(
            f"{option('device')} goes with a backend's name: a backend object has its own."
        )
    return _checked(backend, type(backend).__name__)


def backend_names() -> list[str]:
    return list(dict.fromkeys(["python", *_entry_points(BACKENDS), "auto"]))


def backend_statuses() -> list[BackendStatus]:
    statuses = [BackendStatus("python", "purereg", True, None)]
    for name, entries in _entry_points(BACKENDS).items():
        problem = None
        try:
            if name in _BUILT_IN:
                raise PureregError(f"The name '{name}' belongs to a built-in backend.")
            _named_backend(name, None)
        except PureregError as error:
            problem = str(error)
        statuses.append(BackendStatus(name, _distributions(entries), problem is None, problem))
    return statuses


def get_reader(needed_for: str | None = None) -> Any:
    """The first usable fast reader. Without one: None, or an error if it is needed."""
    from purereg.forks import polars_is_stuck

    if not needed_for and polars_is_stuck():
        return None
    return _first_reader(needed_for)


@cache
def _first_reader(needed_for: str | None) -> Any:
    problem = 'Install it with: pip install "purereg[polars]"'
    for name in _entry_points(READERS):
        try:
            return _call_plugin(READERS, name, "purereg_reader")
        except PureregError as error:
            problem = str(error)
    if needed_for:
        raise PureregError(f"Reading {needed_for} needs the polars reader. {problem}")
    return None


@cache
def _named_backend(name: str, device: str | None) -> Backend:
    return _load_backend(name, device)


def _load_backend(name: str, device: str | None) -> Backend:
    if name == "auto":
        return AUTO if device in (None, "cpu") else _load_backend("torch", device)
    if name == "python":
        return PYTHON if device is None else PythonBackend(device)
    if ":" in name:
        return _checked(_guarded(name, lambda: _import_object(name, device)), name)
    if name not in _entry_points(BACKENDS):
        known = ", ".join(backend_names())
        raise UsageError(f"There is no backend named {quoted(name)}. Registered: {known}.")
    return _checked(_call_plugin(BACKENDS, name, "purereg_backend", device=device), name)


def _import_object(path: str, device: str | None) -> Any:
    from pkgutil import resolve_name

    # A backend that is not yet packaged lies in the working folder, which scripts do not search.
    if "" not in sys.path:
        sys.path.append("")
    found = resolve_name(path)
    if hasattr(found, "moments") and not isinstance(found, type):
        return found
    return found() if device is None else found(device)


def _call_plugin(group: str, name: str, hook: str, **arguments: Any) -> Any:
    entries = _entry_points(group)[name]
    if len(entries) > 1:
        raise PureregError(
            f"The plugin name {quoted(name)} is claimed by {_distributions(entries)}. "
            "Uninstall all but one."
        )

    def call() -> Any:
        import pluggy

        manager = pluggy.PluginManager("purereg")
        manager.add_hookspecs(_hook_specifications())
        manager.register(entries[0].load(), name)
        return getattr(manager.hook, hook)(**arguments)

    return _guarded(name, call)


@cache
def _hook_specifications() -> type:
    import pluggy

    mark = pluggy.HookspecMarker("purereg")(firstresult=True)
    mark(_Hooks.purereg_backend)
    mark(_Hooks.purereg_reader)
    return _Hooks


def _guarded(name: str, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except PureregError:
        raise
    except (Exception, SystemExit) as error:  # a plugin is foreign code: anything can go wrong
        raise PureregError(
            f"The plugin {quoted(name)} failed to load: "
            f"{type(error).__name__}: {one_line(str(error))}"
        ) from error


def _checked(backend: Any, name: str) -> Backend:
    needed = ["name", "vectorized", *KERNELS]
    missing = [member for member in needed if not hasattr(backend, member)]
    if missing or isinstance(backend, type):
        lack = f"it lacks {', '.join(missing)}" if missing else "it is a class, not an instance"
        raise PureregError(
            f"{quoted(name)} gives no backend: {lack}. Inherit from purereg.PythonBackend."
        )
    return cast(Backend, backend)


@cache
def _entry_points(group: str) -> "dict[str, list[EntryPoint]]":
    # pluggy's own scan would import every plugin and skip a repeated name in silence.
    from importlib.metadata import entry_points

    found: dict[str, list[EntryPoint]] = {}
    for entry in sorted(entry_points(group=group), key=lambda entry: entry.name):
        found.setdefault(entry.name, []).append(entry)
    return found


def _distributions(entries: "list[EntryPoint]") -> str:
    return " and ".join(entry.dist.name if entry.dist else entry.value for entry in entries)
