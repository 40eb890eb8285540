"""One delimited text file, with all that is known of it before its rows are read."""

from collections.abc import Iterator, Sequence

from purereg.data.chunk import Request
from purereg.data.decimal_mark import NOTATIONS, Column, Doubt, recognize_marks, said_of
from purereg.data.format import Format
from purereg.data.names import Header
from purereg.data.notation import Notation
from purereg.data.text.blocks import Block, blocks
from purereg.data.text.ending import Ending, last_bytes, marking_the_tail
from purereg.data.text.fields import Grid
from purereg.data.text.header import refuse_second_header
from purereg.data.text.layout import recognize
from purereg.data.text.skipping import without_skipped
from purereg.data.text.stream import TextStream
from purereg.errors import PureregError, counted, option, quoted

SMALL_BYTES = 1 << 16  # so little is worth unpacking twice, to learn early how it ends


class TextFile:
    def __init__(self, stream: TextStream, given: Format, expected: Sequence[str]) -> None:
        self._given = given
        self.stream, self.notes = without_skipped(stream, given)
        self.layout = recognize(self.stream, given, expected)
        self.notes += self.layout.notes
        self.header = self._header()
        lengths = [sum(map(len, row.fields)) + len(row.fields) for row in self.layout.sample]
        self.row_bytes = sum(lengths) // max(len(lengths), 1) + 1
        self.notation = Notation()
        self.end: int | None = None  # of the rows, once it is known
        self._is_selected = False

    def join_source(self, one_of_several: bool) -> None:
        """From here on, advice to skip a line says of which file, where there are several."""
        self.stream = self.stream._replace(one_of_several=one_of_several)
        if self.layout.second_header:
            refuse_second_header(self.stream, *self.layout.second_header)

    def select(self, names: Sequence[str]) -> None:
        used = list(map(self.header.position, names))
        if self._is_selected:
            return
        self._is_selected = True
        width = len(self.layout.names)
        columns = list(zip(*(row.fields for row in self.layout.sample)))[:width] or [()] * width
        self.notation = self._notation(columns, used)
        if not (self._given.decimal and self._given.thousands):
            self.notes += said_of(self.notation, [columns[position] for position in used])
        if self.stream.seekable or self.stream.size <= SMALL_BYTES:
            self._settle_end(last_bytes(self.stream, self.layout.start))

    def check_width(self, request: Request) -> None:
        """Without names, a column more or less would move the others."""
        width = len(self.layout.names)
        if self.header.numbered and request.widths and width not in request.widths:
            raise PureregError(
                f"{self.stream.name} has no header and {counted(width, 'column')}, but the model "
                f"was fitted on {request.widths[0]:,}, so its columns cannot be matched.\n"
                "Give it the same columns, or a header with the model's names, such as "
                f"{quoted(','.join(request.kinds))}. If its first line is such a header, pass "
                f"{option('header', True)}. If it was split wrongly, pass {option('delimiter')}."
            )

    def blocks(self, start: int, end: int | None, sizes: Iterator[int]) -> Iterator[Block]:
        """From `start` to `end`, or to the end of the rows."""
        end = self.end if end is None else end
        found = blocks(self.stream, start, end, self.layout.delimiter, sizes)
        if end is not None:
            yield from found
            return
        for block, is_last in marking_the_tail(found):
            if is_last:
                block = block._replace(data=block.data[: self._settle_end(block) - block.offset])
            yield block

    def grid(self, block: Block) -> Grid:
        return Grid(self.stream, block, self.layout.delimiter, len(self.layout.names))

    def _header(self) -> Header:
        layout, said = self.layout, "; ".join(self.notes)
        header = Header(layout.names, self.stream.name, said and f"\nAs it was read, {said}.")
        if layout.header is None:
            header.numbered = True
        else:
            header.advice_on_repeats = (
                "To call the columns x1, x2, ... instead, pass "
                f"{option('skip', self.stream.number(layout.header.last_line))} and "
                f"{option('header', False)}."
            )
        return header

    def _notation(self, columns: Sequence[Column], used: Sequence[int]) -> Notation:
        decimal, thousands = self._given.decimal, self._given.thousands
        if not decimal and thousands in NOTATIONS:
            decimal = NOTATIONS[thousands].thousands  # which is the other mark
        if decimal:
            found: Notation | Doubt = NOTATIONS[decimal]
        else:
            found = recognize_marks(columns, used, self.layout.delimiter)
        if not isinstance(found, Doubt):
            return found._replace(thousands=thousands or found.thousands)
        if thousands:
            return Notation(found.mark, thousands)
        raise PureregError(
            f"{self.stream.name}, column {quoted(self.layout.names[found.column])}: {found}.\n"
            f"Say which, with {option('thousands', found.mark)} or {option('decimal', found.mark)}."
        )

    def _settle_end(self, tail: Block) -> int:
        if self.end is None:
            ending = Ending(self.stream, self.layout, self.notation, tail)
            ending.refuse_totals()
            self.end = ending.end
            self.notes += ending.notes
            self.layout.sample.clear()  # as each part takes the file to its process
        return self.end
