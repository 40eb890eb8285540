"""Which sheet of a workbook is read, and what its cells mean."""

import datetime

import pytest
import xlsxwriter

import purereg
from purereg import PureregError
from purereg.errors import UsageError
from support import invoke, values


def fill(sheet, slope):
    sheet.write_column(0, 0, ["x", 1, 2, 4])
    sheet.write_column(0, 1, ["y", *(1 + slope * x for x in (1, 2, 4))])


@pytest.fixture
def sheets(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        hidden, chart = book.add_worksheet("Old"), book.add_chart({"type": "line"})
        chart.add_series({"values": "=Data!$A$2:$A$4"})
        book.add_chartsheet("Chart").set_chart(chart)
        book.add_worksheet("Blank").activate()
        hidden.hide()
        fill(hidden, 5)
        fill(book.add_worksheet("Data"), 2)
        fill(book.add_worksheet("Later"), 3)
    return tmp_path / "book.xlsx"


def test_the_first_visible_sheet_with_cells_is_read_and_named(sheets):
    model = purereg.fit(sheets)
    assert values(model) == pytest.approx([1, 2])
    assert "the sheet 'Data' is read" in model.notes[0]
    assert "--sheet overrides" in invoke("fit", sheets).output


@pytest.mark.parametrize(("sheet", "slope"), [("Later", 3), ("later", 3), ("Old", 5)])
def test_a_named_sheet(sheets, sheet, slope):
    model = purereg.fit(sheets, sheet=sheet)
    assert values(model) == pytest.approx([1, slope])
    assert model.score(sheets, sheet=sheet)["r_squared"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("Dta", "no sheet 'Dta'. Did you mean 'Data'"),
        ("Chart", "'Chart' has no cells. sheet= takes one of 'Old', "),
        (0, "the name of a sheet"),
    ],
)
def test_a_sheet_that_cannot_be_read(sheets, sheet, message):
    with pytest.raises(PureregError, match=message):
        purereg.fit(sheets, sheet=sheet)


def test_a_sheet_of_other_data_is_a_usage_error(write):
    path = write("x,y\n1,3\n2,5\n4,9\n")
    assert invoke("fit", path, "--sheet", "Data").exit_code == 2
    with pytest.raises(UsageError, match="is for a workbook"):
        purereg.fit({"x": [1, 2, 4], "y": [3, 5, 9]}, sheet="Data")


@pytest.mark.parametrize("date_1904", [False, True])
@pytest.mark.parametrize("days", [[0.25, 0.5, 0.75], [0.5, 1.25, 90], [100, 200, 400]])
def test_durations_are_days_and_old_dates_stay_dates(tmp_path, days, date_1904):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(2, 1, ["span", *days], book.add_format({"num_format": "[h]:mm:ss"}))
        born = [datetime.datetime(1910, 1, 1) + datetime.timedelta(day) for day in days]
        sheet.write_column(2, 2, ["born", *born], book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write_column(2, 3, ["y", *(1 + 2 * day for day in days)])
    assert values(purereg.fit(tmp_path / "t.xlsx", "y ~ span")) == pytest.approx([1, 2])
    start = (datetime.date(1970, 1, 1) - datetime.date(1910, 1, 1)).days
    assert values(purereg.fit(tmp_path / "t.xlsx", "y ~ born")) == pytest.approx([1 + 2 * start, 2])


def test_kept_cells_come_back_as_they_were_typed(tmp_path):
    texts = ["007", "1.10", "1e3", "12345678901234567890", "true"]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", *texts, 7, 1 / 3, 1e-12, True])
        sheet.write_column(0, 1, ["x", *range(9)])
    purereg.fit({"x": [1, 2, 4], "y": [3, 5, 9]}).save(tmp_path / "m.json")
    printed = invoke("predict", tmp_path / "m.json", tmp_path / "t.xlsx", "--keep", "id").stdout
    kept = [line.split(",")[0] for line in printed.splitlines()[1:]]
    assert kept == [*texts, "7", "0.3333333333333333", "1e-12", "True"]
