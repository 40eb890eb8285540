"""One vector on one backend: building its arguments, making its call and judging the outputs."""

from typing import Any, NamedTuple

from purereg.algebra import Backend, Matrix
from purereg.conformance.calls import Outputs, perform
from purereg.conformance.checksums import digest
from purereg.conformance.compare import Mismatch, compare
from purereg.conformance.layouts import in_turn
from purereg.conformance.vectors import Vector, decoded

Arguments = dict[str, Any]


class Task(NamedTuple):
    backend: Backend
    vector: Vector
    layout: str

    def arguments(self, decoy: Arguments | None = None) -> Arguments:
        """Fresh ones. A decoy replaces some by others of the same shapes."""
        described = self.vector["arguments"] | (decoy or {})
        arguments: Arguments = decoded(described, in_turn(self.backend, self.layout))
        return arguments

    def call(self, arguments: Arguments) -> Outputs:
        return perform(self.backend, self.vector["call"], arguments)

    def guarded_call(self, arguments: Arguments) -> Outputs:
        """The same, making sure that it writes to no argument."""
        before = _snapshot(arguments)
        outputs = self.call(arguments)
        for name, argument in arguments.items():
            if _snapshot(argument) != before[name]:
                raise Mismatch(f"the argument {name}", "unchanged", "changed by the call", "2.4")
        return outputs

    def judge(self, outputs: Outputs) -> None:
        for name, expected in self.vector["outputs"].items():
            compare(name, outputs[name], expected)


def _snapshot(value: Any) -> Any:
    """A copy that compares bit by bit, so that NaN equals itself."""
    if isinstance(value, Matrix):
        if hasattr(value.data, "tobytes"):
            return value.shape, value.data.tobytes()
        return value.shape, digest(value.columns())
    if isinstance(value, dict):
        return {key: _snapshot(item) for key, item in value.items()}
    return list(map(_snapshot, value)) if isinstance(value, list) else repr(value)
