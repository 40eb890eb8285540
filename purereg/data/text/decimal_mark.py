"""Telling a decimal comma from a decimal point, and either from a thousands separator."""

from collections import Counter
from collections.abc import Sequence

from purereg.data import cells
from purereg.data.chunk import MISSING
from purereg.data.text.layout import Layout
from purereg.errors import PureregError, quoted


def decimal_mark(file: str, layout: Layout, used: Sequence[int]) -> str:
    """The mark that the used columns show. Others count only where those leave doubt."""
    if layout.delimiter == "," and not any("," in "".join(row) for row in layout.sample):
        return "."
    doubtful: dict[str, tuple[int, str]] = {}
    for positions in (used, range(len(layout.names))):
        votes: Counter[str] = Counter()
        for position in positions:
            column = [row[position] for row in layout.sample if row[position] not in MISSING]
            numbers = [text for text in column if cells.is_number(text.replace(",", "."))]
            if 2 * len(numbers) < len(column):
                continue
            for mark in ".,":
                marked = [text for text in numbers if mark in text]
                sure = sum(not cells.is_grouped(text, mark) for text in marked)
                votes[mark] += sure
                # Beside a plain 987, or where its own mark is not the custom, 1,234 may be whole.
                custom = mark == "." or (layout.delimiter == ";" and len(layout.names) > 1)
                plain = len(marked) < len(numbers) and (mark == "," or layout.delimiter == ";")
                if marked and not sure and positions is used:
                    if plain or not custom:
                        doubtful.setdefault(mark, (position, marked[0]))
                    else:
                        votes[mark] += 1
        if votes["."] or votes[","]:
            return "," if votes[","] > votes["."] else "."
        if not doubtful:
            undecided = cells.EITHER_IN_SEMICOLONS if layout.delimiter == ";" else cells.EITHER
            return "." if layout.delimiter == "," else undecided
    mark, (position, text) = next(iter(doubtful.items()))
    raise PureregError(
        f"{file}, column {quoted(layout.names[position])}: in {quoted(text)}, '{mark}' could "
        f"be a decimal mark or a thousands separator.\nPass --decimal '{mark}' if it is the "
        "decimal mark, or save the file without thousands separators."
    )
