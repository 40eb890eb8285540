"""The vectors are the generator's own work, and agree with the specification's text."""

import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from purereg.conformance import cases
from purereg.conformance.calls import KERNELS
from purereg.conformance.vectors import decoded, spec_version, vectors

ROOT = Path(__file__).parents[2]
SPEC = (ROOT / "spec" / "SPEC.md").read_text(encoding="utf-8")


def test_committed_vectors_are_the_generators_output(tmp_path):
    # Without site-packages and the repository's root, purereg cannot be imported at all.
    command = [sys.executable, "-S", "-E", "-m", "generator", tmp_path]
    subprocess.run(command, cwd=ROOT / "spec", check=True, timeout=120)
    written, committed = (
        {path.name: path.read_text().splitlines() for path in folder.glob("*.json")}
        for folder in (tmp_path, ROOT / "spec" / "purereg_spec")
    )
    assert written.keys() == committed.keys()
    assert [name for name in written if written[name] != committed[name]] == []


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


@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel_is_specified_and_meets_every_layout(kernel):
    own = [case for case in cases(True) if case.call == kernel]
    (section,) = {case.vector["section"] for case in own}
    parameters = ", ".join(own[0].vector["arguments"])
    assert f"### {section} `{kernel}({parameters})`" in SPEC
    assert {case.layout for case in own} == {case.layout for case in cases(True)}


def test_case_names_are_unique():
    names = list(map(str, cases(True)))
    assert len(set(names)) == len(names)


def test_recipe_follows_the_text():
    first = (6364136223846793005 * 7 + 1442695040888963407) % 2**64
    second = (6364136223846793005 * first + 1442695040888963407) % 2**64
    a, b = (3 + 4 * (state // 2**11 / 2**53) for state in (first, second))
    recipe = {"shape": [5, 1], "seed": 7, "low": 3, "span": 4, "period": 2}
    assert decoded(recipe, lambda columns, _: columns) == [[a, b, a, b, a]]
    recipe |= {"whole": True, "patches": [[1, 0, "Infinity"]], "shape": [3, 1]}
    assert decoded(recipe, lambda columns, _: columns) == [[int(a), float("inf"), int(a)]]
