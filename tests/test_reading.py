"""Files as people really save them: the clean file's result, or a message that names the cause."""

import ast
import gzip
import io
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError, limits
from support import Exact, values

ROWS = [
    ("1.5", "Åre", "n1", "3.25"),
    ("2.25", "Oslo", "n2", "5.5"),
    ("3", "Åre", "n3", "6.75"),
    ("4.5", "Oslo", "n4", "10.5"),
    ("5.75", "Åre", "n5", "11"),
    ("7", "Oslo", "n6", "15.25"),
]
FORMULA = "y ~ größe + town"
CLEAN = "größe,town,note,y\n" + "".join(",".join(row) + "\n" for row in ROWS)
EXACT = Exact(
    [[1, float(x), town == "Åre"] for x, town, _, _ in ROWS], [float(row[3]) for row in ROWS]
)
EXPECTED = list(map(float, EXACT.beta))


def each_line(change, text=CLEAN):
    return "".join(change(line) + "\n" for line in text.splitlines())


def each_cell(change):
    return each_line(lambda line: ",".join(map(change, line.split(","))))


def with_line(number, line, text=CLEAN):
    lines = text.splitlines()
    return "\n".join([*lines[: number - 1], line, *lines[number - 1 :]]) + "\n"


SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", " | "),
    "aligned": each_cell(lambda cell: cell.rjust(9)).replace(",", ""),
    "single spaces": CLEAN.replace(",", " "),
    "aligned with spaces in values": each_cell(lambda c: c.replace("n2", "a b").ljust(9)).replace(
        ",", ""
    ),
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.rstrip(),
    "all quoted": each_cell('"{}"'.format),
    "line break in quotes": CLEAN.replace("n3", '"two,\n""lines"""'),
    "stray quote": CLEAN.replace("n3", '5" nail'),
    "text after quotes": CLEAN.replace("n3", '"Big" Joe'),
    "spaces around": each_cell(" {} ".format),
    "spaces around quotes": each_cell(' "{}" '.format),
    "upper-case header": CLEAN.replace("town,note,y", "TOWN,NOTE,Y"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "empty rows": "\n\n" + each_line("{}\n".format) + " \n",
    "bare separators": with_line(4, ",,,") + ", , ,\n,,,\n",
    "trailing separator": each_line("{},".format),
    "trailing separator in rows": each_line("{},".format).replace("y,", "y", 1),
    "trailing separator in header": CLEAN.replace("y\n", "y,\n", 1),
    "comments": '# made by "someone, 2020\n# a,b,c,d\n' + with_line(4, "# checked"),
    "header in a comment": "# " + CLEAN,
    "spaces and a comment as header": "# " + CLEAN.replace(",", " "),
    "row names without a heading": CLEAN.partition("\n")[0].replace(",", " ")
    + "".join(f'\n"{i}" {" ".join(row)}' for i, row in enumerate(ROWS, 1)),
    "title with a year": "Prices, by town, in, 2024\n" + CLEAN,
    "title": "Prices, by town\n\n" + CLEAN,
    "padded title": "Prices,,,\nExported:,2024-01-01,,\n,,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": each_cell('"{}"'.format).replace(".", ","),
    "exponents": CLEAN.replace("10.5", "1.05E+01").replace("2.25", "+225e-2"),
    "row names": each_line(lambda line: f"{line.split(',')[2].strip('note')},{line}"),
    "unused column of junk": CLEAN.replace("n2", "inf").replace("n3", "1_0").replace("n4", "NA"),
}


@pytest.mark.parametrize("variant", SAME)
def test_same_result_as_the_clean_file(write, variant):
    path = write(SAME[variant])
    model, clean = purereg.fit(path, FORMULA), purereg.fit(io.StringIO(CLEAN), FORMULA)
    assert values(model) == pytest.approx(EXPECTED, rel=1e-12)
    assert model.to_dict()["n_rows"] == 6
    assert clean.predict(path) == clean.predict(io.StringIO(CLEAN))
    assert clean.score(path)["rmse"] == clean.score(io.StringIO(CLEAN))["rmse"]


@pytest.mark.parametrize("variant", [name for name in SAME if name != "header in a comment"])
def test_same_result_with_a_dot(write, variant):
    model = purereg.fit(write(SAME[variant]), "y ~ . - note")
    assert values(model) == pytest.approx(EXPECTED, rel=1e-12)


def test_gzip_encodings_and_no_header(write):
    fits = [
        purereg.fit(write(gzip.compress(CLEAN.encode()), "data.csv.gz"), FORMULA),
        purereg.fit(write(CLEAN.encode("utf-16")), FORMULA, encoding="utf-16"),
        purereg.fit(write(CLEAN.encode("cp1252")), FORMULA, encoding="cp1252"),
        purereg.fit(write("a\n1,2\nb\n" + CLEAN), FORMULA, skip=3),
        purereg.fit(write("\ufeff" + CLEAN.partition("\n")[2]), "x4 ~ x1 + x2"),
    ]
    assert [values(model) for model in fits] == [pytest.approx(EXPECTED, rel=1e-12)] * 5
    assert "no header" in fits[-1].notes[0]


REFUSED = {
    "thousands": (CLEAN.replace("10.5", '"1,01.5"'), "line 5, column 'y': '1,01.5'.*thousands"),
    "unquoted thousands": (CLEAN.replace("10.5", "1,010.5"), "line 5: the row has 5 fields"),
    "doubtful comma": ('y,größe,town\n"1,250",1,a\n980,2,b\n"2,100",4,a\n', "thousands.*decimal="),
    "doubtful point": ("y;größe;town\n1.250;1;a\n980;2;b\n2.100;4;a\n", "thousands.*decimal="),
    "unit": (re.sub(r"(?m)^([\d.]+)", r"\1 m²", CLEAN), "line 2, column 'größe': '1.5 m²'.*unit"),
    "currency in one cell": (CLEAN.replace("10.5", "$10.5"), r"line 5.*the sign '\$'"),
    "row of units": (with_line(2, "m²,,,EUR"), "line 2.*units"),
    "total": (CLEAN + "24,,Total,52.25\n", "line 8.*'Total'"),
    "total above a note": (CLEAN + "24,,Total,52.25\n# exported\n", "line 8.*'Total'"),
    "total by its sums": (CLEAN + "24,Oslo,All,52.25\n", "line 8.*total"),
    "total without a label": (CLEAN + "24,,,52.25\n", "line 8.*total"),
    "row of years": (with_line(2, "2020,,,2021"), "line 2.*second header"),
    "split decimals": ("größe,town,y\n1,a,2,1\n2,b,3,9\n3,a,6,2\n", "3 names.*4 fields"),
    "months": (re.sub(r"(?m)^(\d)[\d.]*", r"2024-0\1", CLEAN), "date_format='%Y-%m'"),
    "other dates": (re.sub(r"(?m)^(\d)[\d.]*", r"0\1/02/2024", CLEAN), "date_format="),
    "latin-1": (CLEAN.encode("latin-1"), "line 1.*encoding="),
    "utf-16": (CLEAN.encode("utf-16"), "encoding="),
    "workbook": (b"PK\x03\x04\x14\x00", "workbook"),
    "Stata": (b"<stata_dta><header><release>118</release>\x03\0\xe9", "Stata"),
    "old Stata": (b"\x72\x02\x01\0\x03\0" + bytes(200), "Stata"),
    "SPSS": (b"$FL2@(#) IBM SPSS STATISTICS" + b" " * 36 + b"\x02\0\0\0", "SPSS"),
    "SAS": (bytes(12) + b"\xc2\xea\x81\x60\xb3\x14", "SAS"),
    "SAS transport": (b"HEADER RECORD*******LIBRARY HEADER RECORD!!!!!!!" + b"0" * 200, "SAS"),
    "total first": (with_line(2, "24,,Total,52.25"), "line 2.*'Total'"),
    "note between rows": (with_line(4, "see below"), "line 4: the row has 1 field"),
    "row of two lines": (CLEAN.replace("n3,6.75", '"a\nb",-'), "line 4, column 'y'"),
    "minus infinity": (CLEAN.replace("10.5", "-Infinity"), "line 5, column 'y'.*infinite"),
    "other decimal mark": (CLEAN.replace("10.5", '"10,5"'), "line 5.*decimal mark"),
    "date among numbers": (CLEAN.replace("10.5", "10-May-24"), "line 5, column 'y'"),
    "times of day": (re.sub(r"(?m)^(\d)[\d.]*", r"1/2\1/24 3:10 PM", CLEAN), "date_format="),
    "repeated name": (
        CLEAN.replace("note", "town"),
        "repeats the column name 'town', in columns 2, 3",
    ),
    "short and long rows": (
        CLEAN.replace(",n2", "").replace("n4", "n4,x"),
        "line 3: the row has 3 fields",
    ),
    "cut short": (CLEAN + "8,Oslo", "line 8: the row has 2 fields"),
    "letter case": (CLEAN.replace("Oslo,n4", "OSLO,n4"), "'OSLO' and 'Oslo'.*letter case"),
    "stray period": (CLEAN.replace("Oslo,n4", "Oslo.,n4"), "'Oslo' and 'Oslo.'"),
    "full-width letters": (CLEAN.replace("Oslo,n4", "Ｏslo,n4"), "how they are typed"),
    "infinite": (CLEAN.replace("10.5", "1e999"), "line 5, column 'y'.*infinite"),
    "underscore": (CLEAN.replace("10.5", "1_0"), "line 5, column 'y': '1_0'"),
    "odd first cell": (CLEAN.replace("1.5", "l.5"), "line 2, column 'größe': 'l.5'.*factor"),
    "number among text": (CLEAN.replace("Oslo,n4", "7,n4"), "line 5, column 'town': '7'.*factor"),
    "open quote": (CLEAN.replace("n3", '"n3'), "line 4.*never closed"),
    "swallowed rows": (CLEAN.replace("n2", '"n2').replace("n4", '"n4'), "line 3.*quote"),
    "line after a line break": (
        CLEAN.replace("n1", '"a\r\nb"').replace("10.5", "x"),
        "line 6, column 'y'",
    ),
    "repeated header": (CLEAN + CLEAN, "line 8.*header"),
    "empty": ("", "no rows"),
    "only a header": ("größe,town,note,y\n", "no rows"),
}


@pytest.mark.parametrize("variant", REFUSED)
def test_message_names_the_cause(write, variant):
    text, message = REFUSED[variant]
    with pytest.raises(PureregError, match=f"(?s){message}"):
        purereg.fit(write(text), FORMULA)


# These are no text tables, or have no numbers that an option could uncover.
NO_WAY_PAST = {"workbook", "Stata", "old Stata", "SPSS", "SAS", "SAS transport", "unit"}
NO_WAY_PAST |= {"empty", "only a header"}


def advice_in(message):
    """Each way past a refusal, as keywords. Options that "and" joins go together."""
    keyword = r"\w+=(?:'[^']*'|-?\d+|True|False)"
    ways = re.findall(rf"{keyword}(?: and {keyword})?", message)
    pairs = [[text.split("=", 1) for text in way.split(" and ")] for way in ways]
    return [{name: ast.literal_eval(value) for name, value in way} for way in pairs]


def follow(path, formula, options, most_steps=4):
    """The numbers of rows fitted by all the ways of following the advice that arrive."""
    try:
        return [purereg.fit(path, formula, **options).to_dict()["n_used"]]
    except PureregError as error:
        message = str(error)
    ways = [(formula, options | way) for way in advice_in(message)]
    if name := re.search(r"fit it as (factor\((\w+)\))", message):
        ways.append((formula.replace(name[2], name[1]), options))
    if "call the columns x1" in message:
        ways = [("x4 ~ x1", changed) for _, changed in ways]
    return [rows for way in ways if most_steps for rows in follow(path, *way, most_steps - 1)]


@pytest.mark.parametrize("variant", sorted(REFUSED.keys() - NO_WAY_PAST))
def test_every_refusal_names_a_way_past_it(write, variant):
    path = write(REFUSED[variant][0])
    with pytest.raises(PureregError) as refusal:
        purereg.fit(path, FORMULA)
    assert max(follow(path, FORMULA, {}, 3)) >= 3
    for way in advice_in(str(refusal.value)) if variant not in ("latin-1", "utf-16") else ():
        try:
            purereg.fit(path, FORMULA, **way)
        except PureregError as error:
            assert str(error).partition("\n")[0] != str(refusal.value).partition("\n")[0], way


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("0,1,2\n51,48.5,20\n47,52,24\n55,49,21\n44,46,23\n", ["0", "1"], 4),
        (",0,1\n0,5,2\n1,3,7\n2,4,4\n", ["0"], 3),
        ("0,1\n0.5,1.6\n1,2.7\n1.5,4.5\n", ["x1"], 4),
        ("0,1,2\n1,0,2\n0,0,1\n2,1,0\n", ["x1", "x2"], 4),
    ],
)
def test_a_first_row_that_counts_the_columns(write, text, names, rows):
    model = purereg.fit(write(text))
    assert (list(model.coefficients)[1:], model.to_dict()["n_used"]) == (names, rows)


@pytest.mark.parametrize("gap", [" ", "   "])
def test_aligned_numbers_with_a_tab_before_their_text(write, gap):
    text = "".join(f'{y}{gap}{x}\t"{town} {note}"\n' for x, town, note, y in ROWS)
    exact = Exact([[1, float(row[0])] for row in ROWS], [float(row[3]) for row in ROWS])
    assert exact.worst_error(values(purereg.fit(write(text), "x1 ~ x2"))) < 1e-12


def test_without_a_header_only_the_last_column_may_be_lacking():
    def file(*columns):
        rows = [(3, 1, 5), (5, 2, 9), (9, 4, 17), (7, 3, 13)]
        return io.StringIO("".join(",".join(str(row[j]) for j in columns) + "\n" for row in rows))

    assert purereg.fit(file(0, 1, 2), "x3 ~ x2").predict(file(0, 1)) == pytest.approx(
        [5, 9, 17, 13]
    )
    model = purereg.fit(file(0, 1, 2), "x1 ~ x2")
    assert model.predict(file(0, 1, 2)) == pytest.approx([3, 5, 9, 7])
    assert model.predict(io.StringIO("x2\n5\n")) == pytest.approx([11])
    for columns in [(1, 2), (0, 0, 1, 2)]:
        with pytest.raises(PureregError, match=f"no header and {len(columns)} columns"):
            model.predict(file(*columns))


def test_two_row_header_is_never_an_observation(write):
    path = write(with_line(1, "input,input,other,output"))
    assert values(purereg.fit(path, FORMULA)) == pytest.approx(EXPECTED, rel=1e-12)
    with pytest.raises(PureregError, match=r"(?s)line 2.*second header row.*skip=1"):
        purereg.fit(path)


@pytest.mark.parametrize("row", [0, 300, 59_999])
@pytest.mark.parametrize(("usual", "odd"), [("{}", "abc"), ("g{}x{}", "12")])
def test_type_does_not_depend_on_where_the_odd_cell_stands(write, row, usual, odd):
    cells = [usual.format(i % 7, i % 2) for i in range(60_000)]
    cells[row] = odd
    with pytest.raises(PureregError, match=f"line {row + 2}, column 'x': '{odd}'"):
        purereg.fit(write("x,y\n" + "".join(f"{cell},1\n" for cell in cells)))


def test_first_values_and_decimal_commas_may_come_late(write):
    text = "g;x;y\n" + ";1;2\n" * 40_000 + "a;1,5;1\nb;2;2,5\na;3;4\nb;5;1\n"
    exact = Exact([[1, 0, 1.5], [1, 1, 2], [1, 0, 3], [1, 1, 5]], [1, 2.5, 4, 1])
    assert exact.worst_error(values(purereg.fit(write(text)))) < 1e-12


def test_missing_values_are_counted_by_column(write):
    extra = [
        f"{marker},Oslo,n,1" for marker in ("", "NA", "N/A", "n/a", "#N/A", "NaN", "NULL", "?")
    ]
    path = write(CLEAN + "\n".join([*extra, "1,,n,null", "2,Oslo,n,-999.0", "2,Oslo,n,--"]))
    model = purereg.fit(path, FORMULA, na=["-999", "--"])
    assert values(model) == pytest.approx(EXPECTED, rel=1e-12)
    assert model.to_dict()["missing"] == {"größe": 8, "town": 1, "y": 3}
    assert model.score(path)["n_used"] == 6


def test_na_in_a_text_column_needs_a_decision(write):
    path = write(CLEAN.replace("Åre", "NA"))
    with pytest.raises(PureregError, match=r"(?s)3 of 6 rows: 'town'.*na=''.*na='NA'"):
        purereg.fit(path, FORMULA)
    assert purereg.fit(path, FORMULA, na="").coefficients["town[Oslo]"] == pytest.approx(
        -EXPECTED[2]
    )
    assert purereg.fit(path, FORMULA, na="NA").to_dict()["n_used"] == 3


def test_dates_count_as_days(write):
    days = ["1970-01-02", "1970-01-03T12:00:00", "1970-01-05 02:00+02:00", "1970-02-01T00:00:00.0Z"]
    model = purereg.fit({"day": days, "y": [2, 5, 8, 62]})
    assert values(model) == [0, 2]
    model = purereg.fit(
        write("day,y\n02/01/1970,2\n05/01/1970,8\n01/02/1970,62\n"), date_format="%d/%m/%Y"
    )
    assert model.predict({"day": ["11/01/1970", "1970-01-21"]}) == pytest.approx([20, 40])


def test_a_models_column_settles_a_one_column_file(write):
    model = purereg.fit({"x": [1, 2, 3], "y": [2, 4, 6]})
    assert model.predict(write("x\n1,5\n\n2,5\n\n\n")) == pytest.approx(
        [3, float("nan"), 5], nan_ok=True
    )
    towns = purereg.fit({"town": ["New York", "Los Angeles"] * 2, "y": [1, 5, 3, 7]})
    assert towns.predict(write("town\nNew York\nLos Angeles\n")) == pytest.approx([2, 6])


def test_identifiers_are_named_with_the_way_to_leave_them_out(write):
    with pytest.raises(PureregError, match=r"(?s)'note' has 6 different values.*y ~ \. - note"):
        purereg.fit(write(CLEAN))
    numbered = {"Row ID": [1, 2, 3, 4, 5], "x": [2, 1, 5, 3, 9], "y": [1, 4, 2, 8, 5]}
    assert re.search(
        "'Row ID' looks like a row number.* - `Row ID`", purereg.fit(numbered).notes[0]
    )


def test_limits_on_lines_and_levels(write):
    with pytest.raises(PureregError, match=r"line 3.*limit"):
        purereg.fit(write("x,y\n1,2\n" + "9" * 3 * limits.LINE_BYTES))
    many = {"a": [f"a{i}b" for i in range(limits.LEVELS + 1)] * 2}
    many |= {"g": [f"g{i % 200}x" for i in range(len(many["a"]))], "y": range(len(many["a"]))}
    with pytest.raises(PureregError, match=r"(?s)limit of 10,000 levels.*- a"):
        purereg.fit(many, "y ~ a")
    with pytest.raises(PureregError, match="coefficients or more, and the limit"):
        purereg.fit(many | {"h": many["g"][::-1]}, "y ~ g * h")


_CELLS = [
    "1",
    "2.5",
    "-3",
    "1,5",
    "",
    "NA",
    "a",
    "x",
    "y",
    '"',
    "#",
    "Total",
    "1e999",
    "2020-01-01",
    " ",
    "\0",
]
_tables = st.builds(
    lambda rows, delimiter, end: end.join(map(delimiter.join, rows)).encode(),
    st.lists(st.lists(st.sampled_from(_CELLS), min_size=1, max_size=3), max_size=8),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
_MODEL = purereg.fit({"x": [1, 2, 3], "y": [1, 3, 2]})


@settings(max_examples=800)
@given(st.binary() | _tables | _tables.map(b"x,y\n1,2\n2,5\n".__add__), st.integers(0, 2))
def test_any_bytes_give_a_result_or_a_clear_error(data, use):
    try:
        result = (purereg.fit, _MODEL.predict, _MODEL.score)[use](io.BytesIO(data))
    except PureregError as error:
        assert not re.search("[\0-\x08\x0b-\x1f]", str(error))
    else:
        assert str(result)


def test_new_data_may_have_markers_and_dates_of_its_own():
    model = purereg.fit({"day": ["1970-01-02", "1970-01-03", "1970-01-05"], "y": [2, 4, 8]})
    found = model.predict({"day": ["11.01.1970", "none"]}, na="none", date_format="%d.%m.%Y")
    assert found == pytest.approx([20, float("nan")], nan_ok=True)


def test_names_find_a_header_below_notes_that_look_like_data(write):
    text = "Edition,2024\nkind,y\na,1\nb,5\na,3\nb,7\n"
    assert values(purereg.fit(write(text), "y ~ kind")) == pytest.approx([2, 4])


def test_one_column_cannot_show_what_a_comma_before_three_digits_is(write):
    with pytest.raises(PureregError, match="thousands"):
        _MODEL.predict(write("x\n1,500\n2,500\n"))


def test_a_total_below_many_rows(write):
    rows = "".join(f"s{i % 9},{i % 7 + 1},{i % 5 + 1}\n" for i in range(50_000))
    with pytest.raises(PureregError, match=r"line 50002.*total"):
        purereg.fit(write(f"shop,x,y\n{rows}All,199997,150000\n"), "y ~ x")
