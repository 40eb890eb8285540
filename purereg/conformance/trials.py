"""The circumstances in which a vector's call is made (SPEC.md, section 6.5)."""

import pickle
import sys
from collections.abc import Callable
from typing import Any

from purereg.algebra import PYTHON, Matrix
from purereg.conformance.compare import Mismatch
from purereg.conformance.task import Task
from purereg.threads import map_in_threads, thread_limit

# Each trial has a fixed allowance of threads, and so takes the same paths on every machine.
_USUAL_THREADS, _ODD_THREADS = 2, 3
_RACING_THREADS = 4
_CHILD = (
    "import sys; sys.path[:] = sys.argv[1:]; from purereg.conformance.trials import serve; serve()"
)


class Skipped(Exception):
    """The core would not put this backend in that situation. The message says which cases."""


def once(task: Task) -> None:
    with thread_limit(_USUAL_THREADS):
        task.judge(task.guarded_call(task.arguments()))


def again(task: Task) -> None:
    """Between two calls on other data, and in the very arrays that held the first one's."""
    decoys = task.vector["decoys"]
    with thread_limit(_ODD_THREADS):
        for decoy in decoys:
            arguments = task.arguments(decoy)
            task.call(arguments)
            outputs = task.call(_overwritten(arguments, task.arguments()))
            task.call(task.arguments(decoys[-1]))
            task.judge(outputs)


def threads(task: Task) -> None:
    """Off the main thread: first interrupted at every step by another call, then in a free race."""
    if sys.platform in ("emscripten", "wasi"):
        raise Skipped("that need threads")
    from purereg.conformance.interruption import interrupted

    arguments, other = task.arguments(), task.arguments(task.vector["decoys"][-1])

    def rival() -> None:
        with thread_limit(1):
            task.call(other)

    def overlapped(packages: set[str]) -> Any:
        return interrupted(lambda: task.call(arguments), rival, packages)

    rival()  # whatever is compiled on first use is compiled at full speed
    for outputs in map_in_threads(overlapped, [_packages(task)], 1):
        task.judge(outputs)
    racers = [arguments, other] * _RACING_THREADS
    for outputs in list(map_in_threads(task.call, racers, _RACING_THREADS))[::2]:
        task.judge(outputs)


def pickled(task: Task) -> None:
    """A copy of the backend on copies of its arrays. Arrays are copied even if it cannot be."""
    if _can_travel(task):
        task = _copy(task)
    with thread_limit(_USUAL_THREADS):
        outputs = task.call(_with_copied_data(task.arguments()))
    task.judge(_with_copied_data(outputs))


def process(task: Task) -> None:
    """In a new interpreter that knows the backend only from its pickle, as a worker does."""
    import subprocess

    if not _can_travel(task):
        raise Skipped("in a worker process, which this backend cannot be sent to")
    command = [sys.executable, "-c", _CHILD, *map(str, sys.path)]
    done = subprocess.run(command, input=pickle.dumps(task), capture_output=True)
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Mismatch("the worker process", "a result", last_words or "a crash", "2.6")
    if objection := pickle.loads(done.stdout):
        raise objection


def serve() -> None:
    """The other side of `process`."""
    replies, objection = sys.stdout.buffer, None
    sys.stdout = sys.stderr  # what a backend prints must not mix with the reply
    try:
        task = pickle.load(sys.stdin.buffer)
    except ModuleNotFoundError:
        pickle.dump(Skipped("in a worker process, which cannot import this backend"), replies)
        return
    try:
        once(task)
    except Mismatch as mismatch:
        objection = mismatch
    pickle.dump(objection, replies)


TRIALS: dict[str, Callable[[Task], None]] = {
    trial.__name__: trial for trial in (once, again, threads, pickled, process)
}


def _can_travel(task: Task) -> bool:
    from purereg.execution.processes import can_start

    return can_start(task.backend)


def _copy(value: Any) -> Any:
    return pickle.loads(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def _with_copied_data(value: Any) -> Any:
    if isinstance(value, Matrix):
        return Matrix(_copy(Matrix(value, PYTHON)), value.backend)
    if isinstance(value, dict):
        return {key: _with_copied_data(item) for key, item in value.items()}
    return type(value)(map(_with_copied_data, value)) if isinstance(value, list) else value


def _overwritten(old: Any, new: Any) -> Any:
    """The new values, held in the old lists and arrays."""
    if isinstance(old, dict):
        return {key: _overwritten(old[key], new[key]) for key in old}
    if isinstance(old, Matrix) and type(old.data) is list:
        for old_column, new_column in zip(old.data, new.data):
            old_column[:] = new_column
    elif isinstance(old, Matrix):
        old.data[...] = new.data
    elif isinstance(old, list):
        old[:] = map(_overwritten, old, new)
    else:
        return new
    return old


def _packages(task: Task) -> set[str]:
    """Where the backend's own code lies, as opposed to that of the libraries it calls."""
    owners = [*type(task.backend).__mro__, getattr(task.backend, task.vector["call"], None)]
    modules = {getattr(owner, "__module__", None) or "" for owner in owners}
    return {module.partition(".")[0] for module in modules} - {""}
