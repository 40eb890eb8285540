"""The vectors are the generator's own work, and agree with the specification's text."""

import ast
import inspect
import json
import math
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from purereg.algebra import Backend
from purereg.algebra.optional import DEFAULTS
from purereg.algebra.protocol import KERNELS
from purereg.conformance import cases
from purereg.conformance.recipes import _drawn
from purereg.conformance.vectors import decoded, spec_version, vectors

ROOT = Path(__file__).parents[2]
VECTORS = ROOT / "spec" / "purereg_spec"
SPEC = (ROOT / "spec" / "SPEC.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", json.loads((VECTORS / "index.json").read_bytes())["files"])
def test_committed_vectors_are_the_generators_output(name, tmp_path):
    # Without site-packages and the repository's root, purereg cannot be imported at all.
    command = [sys.executable, "-S", "-E", "-m", "generator", tmp_path, name.removesuffix(".json")]
    subprocess.run(command, cwd=ROOT / "spec", check=True, timeout=600)
    for written in (name, "index.json"):
        lines = [(folder / written).read_text().splitlines() for folder in (tmp_path, VECTORS)]
        assert [new[:80] for new, old in zip(*lines, strict=True) if new != old] == []


def test_generator_imports_only_the_standard_library():
    imported = set()
    for path in (ROOT / "spec" / "generator").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    assert "decimal" in imported
    assert {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names - {"importlib"}


def test_vectors_are_strict_json():
    constants = []
    for path in (ROOT / "spec" / "purereg_spec").glob("*.json"):
        assert json.loads(path.read_bytes(), parse_constant=constants.append)
    assert constants == []


def test_text_and_vectors_have_one_version():
    assert SPEC.splitlines()[0].endswith(f"version {spec_version()}")


def test_every_section_on_an_operation_has_vectors():
    sections = set(re.findall(r"^### ([345]\.\d+) ", SPEC, re.MULTILINE))
    assert {vector["section"] for vector in vectors()} == sections


@pytest.mark.parametrize("kernel", [*KERNELS, *DEFAULTS])
def test_every_kernel_is_specified_and_meets_every_layout(kernel):
    own = [case for case in cases(True) if case.call == kernel]
    (section,) = {case.vector["section"] for case in own}
    parameters = ", ".join(own[0].vector["arguments"])
    assert f"### {section} `{kernel}({parameters})`" in SPEC
    assert {case.layout for case in own} == {case.layout for case in cases(True)}
    assert {case.trial for case in own} == {"once", "again", "threads", "pickled"}


@pytest.mark.parametrize("kernel", KERNELS)
def test_text_gives_the_protocols_types(kernel):
    source = inspect.getsource(getattr(Backend, kernel))
    (function,) = ast.parse(textwrap.dedent(source)).body
    del function.args.args[0]
    signature = f"{kernel}({ast.unparse(function.args)}) -> {ast.unparse(function.returns)}"
    assert "".join(signature.split()) in "".join(SPEC.split())


def test_the_generators_erfcx_agrees_with_mpmath():
    mpmath = pytest.importorskip("mpmath")
    listed = [
        (x, value)
        for vector in vectors()
        if vector["call"] == "erfcx" and "at" not in vector["outputs"]["result"]
        for x, value in zip(
            built(**vector["arguments"]["column"])[0], vector["outputs"]["result"]["values"]
        )
        if x < 1e100
    ]
    assert len(listed) > 100
    with mpmath.workdps(60):
        for x, value in listed:
            assert value == float(mpmath.exp(mpmath.mpf(x) ** 2) * mpmath.erfc(x))


def test_case_names_are_unique():
    names = list(map(str, cases(True)))
    assert len(set(names)) == len(names)


def built(**recipe):
    return decoded(recipe, lambda columns, _: list(map(list, columns)))


def test_recipe_follows_the_text():
    numpy = pytest.importorskip("numpy")
    # NumPy has an MT19937 of its own, and seeds it by init_by_array when given a list.
    a, b, c, d = 3 + 4 * numpy.random.RandomState([7]).random_sample(4)
    recipe = {"shape": [2, 2], "seed": 7, "low": 3, "span": 4}
    assert built(**recipe) == [[a, b], [c, d]]
    assert built(**recipe, diagonal=5) == [[a + 5, b], [b, d + 5]]
    assert built(**recipe, sorted=True) == [sorted([a, b]), sorted([c, d])]
    halves = built(**recipe, step=0.5, patches=[[1, 0, "Infinity"]])
    assert halves == [[a // 0.5 / 2, math.inf], [c // 0.5 / 2, d // 0.5 / 2]]
    assert built(split=recipe, widths=[1, 0]) == [[[a, b]], [], [[c, d]]]
    assert built(list=recipe | {"shape": [2, 1]}) == [a, b]
    inner = {"shape": [1, 2], "columns": [[2], [3]]}
    product = numpy.kron([[a, c], [b, d]], [[2, 3]])
    assert built(shape=[2, 4], kronecker=[recipe, inner]) == product.T.tolist()


@pytest.mark.parametrize("step", [0, 0.013, 1])
def test_draws_are_the_same_with_and_without_numpy(step, monkeypatch):
    pytest.importorskip("numpy")
    with_numpy = _drawn.__wrapped__(5000, 3, -6.1, 12.3, step)
    monkeypatch.delitem(sys.modules, "numpy")
    assert _drawn.__wrapped__(5000, 3, -6.1, 12.3, step).tobytes() == with_numpy.tobytes()


def test_every_large_output_is_checked_in_full():
    """But for cross-products of a non-finite column, most of which are unspecified."""
    unchecked = [
        vector["name"]
        for vector in vectors()
        for output in vector.get("outputs", {}).values()
        if "at" in output and not {"checksum", "digest"} & output.keys()
    ]
    assert [name for name in unchecked if not re.search("non-finite|nan", name)] == []
