"""Lines that are no observations: skipped ones, notes and totals, however the file is read."""

import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError
from purereg.data.chunk import Request
from purereg.data.format import Format
from purereg.data.sources import open_source
from purereg.data.text import ending, file, readers, source, stream
from support import Exact, invoke, values

ROWS = [(f"shop {i % 7}x", i % 11 + 1, (i * i) % 17 + i % 11 + 1) for i in range(400)]
LINES = ["shop,x,y", *(",".join(map(str, row)) for row in ROWS)]
TOTAL = f"{sum(row[1] for row in ROWS)},{sum(row[2] for row in ROWS)}"


def exact(rows):
    return Exact([[1, row[1]] for row in rows], [row[2] for row in rows])


EXACT = exact(ROWS)


def text_of(lines, end="\n"):
    return "".join(line + end for line in lines)


@pytest.fixture(params=["file", "gz", "stream", "utf-16", "polars", "processes"])
def fit(request, write, monkeypatch):
    """Fit lines in one of the ways that a file is read, in blocks of some size."""
    way = request.param
    if way == "polars":
        pytest.importorskip("polars")

    def fit(lines, block=1000, **options):
        for name in ("PYTHON_BLOCK", "VECTORIZED_BLOCK", "FAST_BLOCK"):
            monkeypatch.setattr(source, name, block)
        for name in ("PARALLEL_BYTES", "FAST_READER_BYTES", "_FEWEST_ROWS"):
            monkeypatch.setattr(source, name, 0)
        monkeypatch.setattr(source, "PART_BYTES", 1500)
        monkeypatch.setattr(file, "SMALL_BYTES", 0)
        monkeypatch.setattr(ending, "TAIL_BYTES", 700)
        data = text_of(lines).encode("utf-16" if way == "utf-16" else "utf-8")
        path = write(gzip.compress(data), "data.csv.gz") if way == "gz" else write(data)
        options |= {"jobs": 2 if way == "processes" else 1}
        options |= {"utf-16": {"encoding": way}, "polars": {"backend": "numpy"}}.get(way, {})
        return purereg.fit(io.BytesIO(data) if way == "stream" else path, "y ~ x", **options)

    return fit


@pytest.mark.parametrize("block", [37, 1 << 20])
def test_skipped_lines_are_never_read(fit, block):
    lines = ['"junk', LINES[0], "-,kg,kg", *LINES[1:200], "a", '"', "b", *LINES[200:], "1,2", "3"]
    model = fit(lines, block, skip_lines="1,3,203-205,-2-")
    assert EXACT.worst_error(values(model)) < 1e-12
    assert "lines 1, 3, 203-205, 407-408 are skipped" in model.notes[0]


def test_messages_keep_true_line_numbers(fit):
    lines = [*LINES[:300], "s,oops,1", *LINES[300:]]
    with pytest.raises(PureregError, match=r"(?s)line 301, column 'x'.*='2-9,299,-1,301'"):
        fit(lines, skip_lines=["2-9", 299, -1])


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(-14, 14).filter(lambda n: n not in (0, 1)), st.integers(0, 3))),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.integers(1, 20),
)
def test_skipping_is_deleting(spans, end, final_end, step):
    numbers = range(2, 22)  # each line holds its own number
    text = text_of(["x", *map(str, numbers)], end)
    lasts = [min(first + more, -1) if first < 0 else first + more for first, more in spans]
    gone = {n % 22 for (first, _), last in zip(spans, lasts) for n in range(first, last + 1)}
    choice = [f"{first}-{last}" for (first, _), last in zip(spans, lasts)]
    model = purereg.fit({"x": [0, 1, 2], "y": [0, 1, 2]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stream, "STEP", step)
        patch.setattr(readers, "STEP", step)
        data = io.BytesIO((text if final_end else text.rstrip()).encode())
        found = model.predict(data, skip_lines=choice, encoding="ascii" if step % 2 else None)
    assert found == pytest.approx([n for n in numbers if n not in gone])


@pytest.mark.parametrize("given", [0, "0", "9-5", "a", "", "1,,2", 2.5, True, [None], "1-2-3"])
def test_bad_line_numbers(given):
    with pytest.raises(PureregError, match="skip_lines= takes line numbers"):
        purereg.fit(io.StringIO(text_of(LINES)), skip_lines=given)


def test_lines_that_are_not_there_get_a_note(write):
    model = purereg.fit(write(text_of(LINES)), "y ~ x", skip_lines="402,other.csv:3")
    assert "line 402 is not in the file" in model.notes[0]
    assert "'other.csv'" in model.notes[1]


def test_lines_are_skipped_in_each_file_or_in_one(write, tmp_path):
    write(text_of([*LINES[:101], f"Total,{TOTAL}"]), "a.csv")
    other = write(text_of([LINES[0], "-,kg,EUR", *LINES[101:], f"Total,{TOTAL}"]), "b.csv")
    with pytest.raises(PureregError) as refusal:
        purereg.fit(str(tmp_path / "*.csv"), "y ~ x", skip_lines=-1)
    assert f"skip_lines={f'-1,{other}:2'!r}" in str(refusal.value)
    for name in (other, "b.csv"):
        model = purereg.fit(str(tmp_path / "*.csv"), "y ~ x", skip_lines=f"-1,{name}:2")
        assert EXACT.worst_error(values(model)) < 1e-12


def test_standard_input(cli):
    result = cli("fit", "-", "y ~ x", "--skip-lines", "-1", input=text_of([*LINES, "1,2"]))
    assert result.returncode == 0
    assert "line 402 is skipped" in result.stdout + result.stderr


def test_text_options_are_refused_for_other_data(write):
    columns, text = {"x": [1, 2, 4], "y": [1, 3, 2]}, write("x;y\n1;1\n2;3\n4;2\n")
    with pytest.raises(PureregError, match="skip_lines= is for a text file"):
        purereg.fit(columns, skip_lines=2)
    with pytest.raises(PureregError, match="sheet= is for a workbook"):
        purereg.fit(text, test=columns, sheet="first")
    scores = purereg.fit(columns, test=text, delimiter=";").to_dict()["scores"]
    assert scores["test"]["rmse"] == pytest.approx(scores["train"]["rmse"])


NOTES = {
    "source": ["Source: ward survey 2021"],
    "set off": ["", "Provisional"],
    "padded": [",,", "Data from database: Indicators,,", "Last Updated: 06/28/2024,,"],
    "as wide as the table": ["Source: survey, wave, 2021"],
    "sentence": ["", "Figures are rounded, and may not add up, see text", "1) provisional"],
    "legend": [",,", "Special value,,", ":,not available,"],
    "count": ["(400 rows)"],
    "quoted": ["", '"Two lines,', 'in quotes"'],
}


@pytest.mark.parametrize("notes", NOTES)
def test_notes_below_the_table(notes):
    for count in (6, 400):
        model = purereg.fit(io.StringIO(text_of(LINES[: count + 1] + NOTES[notes])), "y ~ x")
        assert exact(ROWS[:count]).worst_error(values(model)) < 1e-12
        assert model.to_dict()["n_rows"] == count
        assert f"{count + 1 + len(NOTES[notes])} " in model.notes[0]
        assert "notes below the table" in model.notes[0]


@pytest.mark.parametrize("block", [37, 1 << 20])
def test_notes_may_span_blocks(fit, block):
    model = fit([*LINES, "", *NOTES["padded"] * 3, *NOTES["quoted"]], block)
    assert EXACT.worst_error(values(model)) < 1e-12


def test_notes_below_a_large_packed_file_are_noted_once_it_is_read(write, monkeypatch):
    monkeypatch.setattr(file, "SMALL_BYTES", 0)
    path = write(gzip.compress(text_of(LINES + NOTES["padded"]).encode()), "data.csv.gz")
    opened, backend = open_source(path, Format(), ["x"]), purereg.get_backend("python")
    opened.select(["x"])
    for _ in range(2):
        [part] = opened.parts(backend, 1)
        assert sum(chunk.size for chunk in part.chunks(Request({}), backend)) == 400
        assert opened.notes == [f"{path}: lines 403-404 are taken as notes below the table."]


@pytest.mark.parametrize("last", ["Saint Vincent and the Grenadines,,", "Korea Rep.,NA,NA", ",,3"])
def test_a_last_row_without_values_is_no_note(last):
    report = purereg.fit(io.StringIO(text_of([*LINES, last])), "y ~ x").to_dict()
    assert (report["n_rows"], report["n_used"]) == (401, 400)


def test_a_marker_of_several_words_is_no_note():
    model = purereg.fit({"x": [0, 1, 2], "y": [0, 1, 2]})
    found = model.predict(io.StringIO("x\n4\n5\n6\nnot asked\n"), na="not asked")
    assert found == pytest.approx([4, 5, 6, float("nan")], nan_ok=True)


@pytest.mark.parametrize(
    "tail", [["shop"], ["", "shop,5"], ["", "Second table:", "1,2,3,4"], ["", '"shop,1,2', "s,1,2"]]
)
def test_broken_rows_are_no_notes(tail):
    with pytest.raises(PureregError, match=r"line 40[23]"):
        purereg.fit(io.StringIO(text_of(LINES + tail)), "y ~ x")


@pytest.mark.parametrize("label", ["Total", "All shops (sum)", ""])
def test_a_total_is_refused_first_or_last(fit, label):
    with pytest.raises(PureregError, match=r"(?s)line 402.*total.*skip_lines=-3"):
        fit([*LINES, f"{label},{TOTAL}", "", "Source: tills"], 37)
    with pytest.raises(PureregError, match=r"(?s)line 2:.*total.*skip_lines=2"):
        fit([LINES[0], f"{label},{TOTAL}", *LINES[1:]], 37)


def test_a_total_is_refused_wherever_the_last_block_starts(write, monkeypatch):
    data = text_of([*LINES, f"All,{TOTAL}"]).encode()
    monkeypatch.setattr(file, "SMALL_BYTES", 0)
    monkeypatch.setattr(ending, "TAIL_BYTES", 700)
    monkeypatch.setattr(source, "_FEWEST_ROWS", 0)
    for path in (write(data), write(gzip.compress(data), "data.csv.gz")):
        for block in range(len(data) - 60, len(data) + 2, 3):
            monkeypatch.setattr(source, "PYTHON_BLOCK", block)
            with pytest.raises(PureregError, match=r"line 402.*total"):
                purereg.fit(path, "y ~ x")


def test_a_total_of_amounts_is_known_by_its_sums():
    rows = ['a,"$1,000.50",1%,1', 'b,"$2,000",2%,5', "c,$500,4%,2", 'World,"$3,500.50",7%,8']
    with pytest.raises(PureregError, match=r"line 5.*'World'.*total"):
        purereg.fit(io.StringIO(text_of(["n,x,y,z", *rows])), "y ~ x")


@pytest.mark.parametrize(("position", "keep"), [(1, "keep:2"), (401, "keep:-1")])
def test_an_observation_named_total_can_be_kept(fit, position, keep):
    model = fit([*LINES[:position], "Total,3,9", *LINES[position:]], skip_lines=keep)
    assert exact([*ROWS, ("Total", 3, 9)]).worst_error(values(model)) < 1e-12


def test_skipping_another_line_does_not_let_a_total_in(write):
    result = invoke("fit", write(text_of([*LINES, f"Total,{TOTAL}"])), "y ~ x", "--skip-lines", "5")
    assert "--skip-lines 5,-1" in result.stderr
