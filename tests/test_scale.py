"""Chunks, parts, processes, threads and the fast reader never change the answer."""

import csv
import io
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError, get_backend
from purereg.data import memory
from purereg.data.chunk import Kind, Request
from purereg.data.convert import typed_chunks
from purereg.data.format import Format
from purereg.data.text import source as text
from purereg.data.text.fields import Grid
from purereg.data.text.stream import TextStream
from support import as_csv, column, houses, invoke, numbers, values

DATA = houses(1500)
DATA["note"] = [
    ['"a\nb,1,2"', '"""q""\n"', '5" nail', '",\n,"', "plain"][i % 5] for i in range(1500)
]
DATA["town"][-3:] = ["Alta"] * 3
DATA["sold"][-3:], DATA["area"][700] = ["yes", "no", "yes"], None
FITS = [
    ("price ~ area * town + age^2", {"weights": "w"}),
    ("price ~ poly(area, 4) + street", {"errors": "hc1"}),
    ("price ~ area + town", {"cluster": "street"}),
    ("price ~ area + age + street", {"alpha": "cv", "l1_ratio": 0.5, "split": "80/20"}),
    ("sold ~ area + town", {"family": "binomial"}),
]


def numbers_of(model):
    report = model.to_dict()
    scores = [part["rmse"] for part in report.get("scores", {}).values()]
    return [report["n_used"], *values(model), *filter(None, column(report, "std_error")), *scores]


@pytest.fixture
def small_pieces(monkeypatch):
    """Make small data take the paths that large data takes."""

    def shrink(size):
        for name in ("PYTHON_BLOCK", "VECTORIZED_BLOCK", "FAST_BLOCK"):
            monkeypatch.setattr(text, name, size)
        for name, value in {
            "PART_BYTES": 3 * size,
            "PARALLEL_BYTES": 0,
            "FAST_READER_BYTES": 0,
        }.items():
            monkeypatch.setattr(text, name, value)
        monkeypatch.setattr(text, "_FEWEST_ROWS", 1)
        for name in ("PYTHON", "VECTORIZED"):
            monkeypatch.setattr(memory, f"{name}_ENTRIES", size // 8)
            monkeypatch.setattr(memory, f"PARALLEL_{name}_ENTRIES", 0)

    return shrink


@pytest.mark.parametrize(("formula", "options"), FITS)
@pytest.mark.parametrize(("size", "jobs"), [(1500, 1), (7001, 3)])
def test_chunks_and_jobs_agree_and_repeat(
    backend, write, small_pieces, formula, options, size, jobs
):
    path, expected = write(as_csv(DATA)), numbers_of(purereg.fit(DATA, formula, **options))
    small_pieces(size)
    fits = [
        purereg.fit(d, formula, backend=backend, jobs=jobs, **options) for d in (path, path, DATA)
    ]
    assert numbers_of(fits[0]) == numbers_of(fits[1]) == pytest.approx(expected, rel=1e-10)
    assert numbers_of(fits[2]) == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize("backend", ["python", "numpy"])
def test_parallel_predictions_keep_their_order_and_errors_their_line(
    write, tmp_path, small_pieces, backend
):
    path, model = write(as_csv(DATA)), tmp_path / "model.json"
    invoke("fit", path, "price ~ area + town", "-o", model)
    arguments = ["predict", model, path, "--keep", "note", "--backend", backend]
    expected = list(csv.reader(io.StringIO(invoke(*arguments).stdout)))
    small_pieces(2000)
    found = list(csv.reader(io.StringIO(invoke(*arguments, "--jobs", 2).stdout)))
    assert [row[0] for row in found] == [row[0] for row in expected]
    assert [float(row[1] or 0) for row in found[1:]] == pytest.approx(
        [float(r[1] or 0) for r in expected[1:]]
    )
    broken = as_csv(DATA | {"area": [*DATA["area"][:900], *["oops"] * 600]})
    line = broken[: broken.index("oops")].count("\n") + 1
    with pytest.raises(PureregError, match=f"line {line}, column 'area'"):
        purereg.fit(write(broken), "price ~ area", backend=backend, jobs=2)


def test_globs_match_columns_by_name(backend, write, tmp_path):
    write(as_csv({name: cells[:800] for name, cells in DATA.items()}), "a.csv")
    write(as_csv({n.upper(): DATA[n][800:] for n in ("price", "town", "area")}, ";"), "b.csv")
    model = purereg.fit(str(tmp_path / "*.csv"), "price ~ area + town", backend=backend)
    assert numbers_of(model) == pytest.approx(
        numbers_of(purereg.fit(DATA, "price ~ area + town")), rel=1e-10
    )
    with pytest.raises(PureregError, match=r"b.csv has no column 'age'"):
        purereg.fit(str(tmp_path / "*.csv"), "price ~ age")


def test_several_passes_parse_once_and_leave_no_file(write, tmp_path, small_pieces, monkeypatch):
    path, parsed, columns = write(as_csv(DATA)), [], Grid.columns
    monkeypatch.setattr(Grid, "columns", lambda *a: parsed.append(columns(*a)) or parsed[-1])
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    small_pieces(2000)
    purereg.fit(path, "sold ~ area + town", family="binomial", errors="hc1", jobs=1)
    assert 1500 < sum(size for size, _ in parsed) < 1500 + 600  # the first rows are also sampled
    assert os.listdir(tmp_path) == ["data.csv"]


def test_memory_does_not_grow_with_the_rows(write, small_pieces):
    small_pieces(20_000)
    header, _, rows = as_csv(houses(3000)).partition("\n")
    peaks = []
    for copies in (2, 2, 12):
        path = write(f"{header}\n{rows * copies}")
        tracemalloc.start()
        purereg.fit(path, "price ~ area + town", errors="hc1", jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]


def test_small_input_starts_no_pool(write, monkeypatch):
    monkeypatch.delattr("threading.Thread.start")
    monkeypatch.delattr("subprocess.Popen")
    assert purereg.fit(write(as_csv(DATA)), "price ~ area", jobs=8).to_dict()["n_used"] == 1499


def test_calls_from_several_threads(backend):
    X, y, _ = numbers(3000 if backend == "python" else 300_000, 8)
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda _: values(purereg.fit_arrays(X, y, backend=backend)), range(4)))
    assert fits == [pytest.approx(np.linalg.lstsq(np.column_stack([X[:, 0] * 0 + 1, X]), y)[0])] * 4


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_script_without_a_main_guard_and_after_a_fork(write):
    path = write("x,y\n" + "1.5,4\n2.5,6\n4.5,10\n" * 250_000)
    script = f"""
import os, numpy, purereg
def fit():
    x = numpy.arange(3e6)
    models = purereg.fit({path!r}, jobs=2), purereg.fit_arrays(x, 2 * x, backend="numba", jobs=2)
    print([list(model.coefficients.values()) for model in models], flush=True)
fit()
if os.fork():
    os.wait()
else:
    fit()
"""
    result = subprocess.run(
        [sys.executable, write(script, "script.py")], capture_output=True, text=True, timeout=200
    )
    assert (result.stdout.splitlines(), result.stderr) == (["[[1.0, 2.0], [0.0, 2.0]]"] * 2, "")


_NUMBERS = [
    "1",
    "-2.5",
    "1e3",
    "+.5",
    "5.",
    "007",
    "0.1234567890123456789",
    "",
    "NA",
    "nan",
    '"4"',
    " 7",
]
_ODD = [
    "8 ",
    "1,5",
    "1.234",
    "inf",
    "1_0",
    "0x1",
    "1e",
    "-",
    "١",
    "\t3",
    '""',
    "Infinity",
    "1d2",
    "#N/A",
    "\xa02",
    "NAN",
]
_TEXTS = ["a", "b ", " c", "", "NA", "é", '"x,y;z"', '"l\nm"', '"q""r"', '""', "#c"]
_ODD_LINES = [
    "",
    " ",
    "#note",
    "1",
    "1,a,2,3",
    ",,",
    ";;",
    '1,"a,2',
    '1,5" x,2',
    '1, "a",2',
    "1,a\r,2",
    '1,"a"b,2',
]


def _rarely(rare, usual):
    return st.integers(0, 11).flatmap(lambda n: st.sampled_from(rare) if n == 5 else usual)


def _outcome(path, fast, decimal):
    request = Request({"x": Kind.NUMBER, "g": Kind.LABEL}, verbatim=("g",))
    try:
        file = text.TextFile(TextStream("data", path), Format(decimal=decimal), ["x", "g"])
        file.select(["x", "g"])
        part, rows = text.TextPart(file, file.layout.start, None, [1 << 20], fast), []
        for chunk in typed_chunks(part, request, get_backend("numpy")):
            labels = [
                chunk.columns["g"].labels[int(code)] for code in chunk.columns["g"].codes.column()
            ]
            rows += zip(map(repr, chunk.columns["x"].column()), labels, chunk.verbatim["g"])
    except PureregError as error:
        return str(error)
    return rows


@settings(max_examples=1000)
@given(
    st.data(),
    st.sampled_from(",;"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([None, ".", ","]),
)
def test_fast_reader_gives_the_standard_readers_values_and_errors(
    tmp_path_factory, data, delimiter, end, decimal
):
    number = _rarely(_ODD, st.sampled_from(_NUMBERS))
    row = st.tuples(number, st.sampled_from(_TEXTS), number).map(delimiter.join)
    lines = data.draw(st.lists(_rarely(_ODD_LINES, row), min_size=1, max_size=5))
    path = tmp_path_factory.getbasetemp() / "differential.csv"
    path.write_bytes(
        (end.join([delimiter.join("xgz"), delimiter.join("1a2"), *lines]) + end).encode()
    )
    assert _outcome(str(path), True, decimal) == _outcome(str(path), False, decimal)


def test_fast_reader_takes_ordinary_blocks():
    from purereg.data.chunk import MISSING
    from purereg.plugins import get_reader

    for block in (b"1,a\n2,b\n", b'NA,"a,\nb"\r\n"2",\r\n', b"1,a,\n2,b,\n"):
        assert get_reader().read_block(block, ",", ".", 2, MISSING, [0], [1], [])[0] == 2


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("formula", ["y ~ x + g", "y ~ g"])
def test_a_long_file_starts_from_some_of_its_rows(backend, write, small_pieces, formula, jobs):
    glm = pytest.importorskip("statsmodels.formula.api").glm
    families = pytest.importorskip("statsmodels.api").families
    generator = np.random.default_rng(3)
    x, g = generator.normal(size=10_000).round(3), generator.choice(["a", "b"], 10_000)
    y = generator.poisson(np.exp(0.4 * x + (g == "b")))
    data = {"x": x.tolist(), "g": g.tolist(), "y": y.tolist()}
    data["x"][5::50] = [None] * 200
    frame = pytest.importorskip("pandas").DataFrame(data)
    expected = glm(formula, frame, family=families.Poisson()).fit(tol=1e-13)
    small_pieces(20_000)
    model = purereg.fit(write(as_csv(data)), formula, family="poisson", backend=backend, jobs=jobs)
    assert sorted(values(model)) == pytest.approx(sorted(expected.params), rel=1e-9)
    assert sorted(model.std_errors.values()) == pytest.approx(sorted(expected.bse), rel=1e-7)
