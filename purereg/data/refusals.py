"""Why a cell cannot be read, and the options that get past it."""

from collections.abc import Sequence
from typing import NamedTuple

from purereg.data.cells import is_number
from purereg.data.chunk import Chunk
from purereg.data.dates import fitting_formats, looks_like_date
from purereg.data.decimal_mark import possible_marks
from purereg.data.notation import Notation, dressing, split_sign
from purereg.errors import PureregError, option, quoted
from purereg.formula.nodes import as_typed

_LONGEST_MARKER = 40  # anything longer is a remark, which nobody would pass as a marker


class OddCell(NamedTuple):
    chunk: Chunk
    name: str  # of its column
    row: int
    text: str
    column: Sequence[str] = ()  # other cells of the column, which a remedy has to suit too
    is_typical: bool = False  # the column's other cells are like it, so leaving it out is no help

    def refusal(self, problem: str, *advice: str) -> PureregError:
        """The problem, the advice that fits it, and the ways past any cell."""
        first_line = f"{self.chunk.locate(self.row)}, column {quoted(self.name)}: {problem}"
        ways_past = "" if self.is_typical else self._ways_past()
        return PureregError("\n".join(filter(None, [first_line, *advice, ways_past])))

    def not_a_number(self, notation: Notation, is_response: bool = False) -> PureregError:
        text = self.text
        if text.casefold() == self.name.casefold():
            cause = "The header seems to be repeated here."
        elif self.row == 0 and text.isalpha() and is_response:
            cause = f"For a response of two classes, pass {option('family', 'binomial')}."
        elif self.row == 0 and not any(map(str.isdigit, text)):
            cause = "The row may hold units, or be a second header."
        elif looks_like_date(text) and self._is_among_dates():
            cause = f"It looks like a date or time. {self._date_advice()}"
        else:
            cause = self._notation_advice(notation)
        as_factor = "" if is_response else self._as_factor()
        return self.refusal(f"{quoted(text)} is not a number.", cause, as_factor)

    def not_a_date(self, date_format: str | None) -> PureregError:
        spelling = quoted(date_format or "%Y-%m-%d")
        advice = (
            self._date_advice() if looks_like_date(self.text) and self._is_among_dates() else ""
        )
        return self.refusal(f"{quoted(self.text)} is not a date spelled {spelling}.", advice)

    def number_among_text(self) -> PureregError:
        problem = f"{quoted(self.text)} is a number, in a column of text."
        return self.refusal(problem, self._as_factor())

    def _ways_past(self) -> str:
        ways = []
        if 0 < len(self.text) <= _LONGEST_MARKER and self.text.isprintable():
            ways.append(f"If it marks a missing value, add {option('na', self.text)}.")
        if self.chunk.skipping:
            ways.append(f"To leave the row out, pass {self.chunk.skipping(self.row)}.")
        return " ".join(ways)

    def _as_factor(self) -> str:
        return f"If the column holds categories, fit it as factor({as_typed(self.name)})."

    def _is_among_dates(self) -> bool:
        """Whether a date format could help, as it cannot in a column of numbers."""
        return not any(map(is_number, self.column))

    def _date_advice(self) -> str:
        formats = fitting_formats(self.text, self.column)
        if not formats:
            return f"Give its spelling in strptime codes, with {option('date_format')}."
        choices = [option("date_format", spelling) for spelling in formats[:2]]
        return f"Give its spelling, as in {' or '.join(choices)}."

    def _notation_advice(self, notation: Notation) -> str:
        text = self.text
        if notation.value_with_any_sign(text) is not None:
            signs = split_sign(text)[0], notation.sign
            own, usual = (f"the sign {quoted(sign)}" if sign else "no sign" for sign in signs)
            return f"It has {own}, and the column's numbers have {usual}."
        if marks := possible_marks(text):
            problem = "Its decimal mark or thousands separator is not the one that was recognized."
            return " ".join([problem, *filter(None, map(self._mark_advice, marks))])
        if dressing(text) == "unit":
            return (
                "It has a unit, and of units only one currency sign or % is read. Take the unit "
                f"out of the cells, or the column out of the formula: y ~ . - {as_typed(self.name)}"
            )
        if dressing(text) == "" and (text[0] == "(" or text[-1] == "-"):
            return "It looks like a negative amount, which is read with a leading minus sign."
        return "It seems to have irregular thousands separators." if dressing(text) == "" else ""

    def _mark_advice(self, decimal: str) -> str:
        """Only files have this option, and it helps only if it suits the column's other numbers."""
        readings = map(possible_marks, self.column)
        if not self.chunk.notation or any(marks and decimal not in marks for marks in readings):
            return ""
        return f"If '{decimal}' is the decimal mark, pass {option('decimal', decimal)}."
