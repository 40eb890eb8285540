"""Delimited text files as a source, split into parts by byte ranges."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, repeat

from purereg.algebra import Backend
from purereg.data.chunk import HEAD_ROWS, Chunk, Kind, Part, Request, Source
from purereg.data.convert import number_markers
from purereg.data.fast_reader import FastReader
from purereg.data.format import Format
from purereg.data.names import Header
from purereg.data.text.blocks import Block, blocks, cuts
from purereg.data.text.decimal_mark import decimal_mark
from purereg.data.text.fields import Table
from purereg.data.text.layout import recognize
from purereg.data.text.stream import Stream
from purereg.plugins import get_reader

# Lists of Python objects take ten times the space of their text, and should stay in the cache.
PYTHON_BLOCK, VECTORIZED_BLOCK, FAST_BLOCK = 1 << 18, 1 << 20, 5 << 20
PART_BYTES = 24 << 20
# Below these sizes, starting a process or importing the fast reader costs more than it saves.
PARALLEL_BYTES = 3 << 20
FAST_READER_BYTES = 3 << 20
_FEWEST_ROWS = 400
_HEAD_START = 1 << 20  # what this process reads while the others start
_PACKING = 20  # a generous guess at how far gzip shrinks a table


class TextFile:
    def __init__(self, stream: Stream, given: Format, expected: Sequence[str]) -> None:
        self.stream, self.decimal = stream, given.decimal or ""
        self.layout = recognize(stream, given, expected)
        said = "; ".join(self.layout.notes)
        self.header = Header(self.layout.names, stream.name, said and f"\nAs it was read, {said}.")
        lengths = [sum(map(len, row)) + len(row) for row in self.layout.sample]
        self.row_bytes = sum(lengths) // max(len(lengths), 1) + 1

    def select(self, names: Sequence[str]) -> None:
        used = list(map(self.header.position, names))
        if not self.decimal:
            self.decimal = decimal_mark(self.stream.name, self.layout, used)
            if self.decimal == ",":
                self.layout.notes.append("the decimal mark is a comma")
        self.layout.sample.clear()


class TextPart(Part):
    def __init__(
        self, file: TextFile, start: int, end: int | None, sizes: Sequence[int], fast: bool
    ) -> None:
        self._file, self._start, self._end, self._sizes, self._fast = file, start, end, sizes, fast

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        file, previous = self._file, None
        reader: FastReader | None = get_reader() if self._fast else None
        numbers = [name for name, kind in request.kinds.items() if kind is Kind.NUMBER]
        texts = [name for name, kind in request.kinds.items() if kind is not Kind.NUMBER]
        groups = [list(map(file.header.position, n)) for n in (numbers, texts, request.verbatim)]
        shape = (file.layout.delimiter, file.decimal, len(file.layout.names))
        markers = number_markers(request.na, file.decimal)[0]
        sizes = chain(self._sizes, repeat(self._sizes[-1]))
        for block in blocks(file.stream, self._start, self._end, file.layout.delimiter, sizes):
            if block.ends_file:
                last = block if block.data.strip() else previous or block
                self._table(last).check_totals(last.offset == file.layout.start)
            previous = block
            read = reader.read_block(block.data, *shape, markers, *groups) if reader else None
            table = None if read else self._table(block)
            size, columns = table.columns(list(chain(*groups))) if table else read or (0, [])
            if size:
                named = dict(zip(numbers + texts, columns))
                chunk = Chunk(size, named, partial(self._locate, block), file.decimal)
                chunk.underscores = bool(table) and b"_" in block.data
                chunk.bare_rows = table.bare_rows if table else 0
                for name, cells in zip(request.verbatim, columns[len(named) :]):
                    chunk.verbatim[name] = [cell.strip(" ") for cell in cells]  # type: ignore[union-attr]
                yield chunk

    def _table(self, block: Block) -> Table:
        stream, layout = self._file.stream, self._file.layout

        def place(line: int) -> str:
            return f"{stream.name}, line {stream.line_at(block.offset) + line}"

        text = stream.decoded(block.data, block.offset)
        return Table(text, layout.delimiter, len(layout.names), place)

    def _locate(self, block: Block, row: int) -> str:
        return self._table(block).locate(row)


class TextSource(Source):
    def __init__(self, files: list[TextFile]) -> None:
        self._files, self.header = files, files[0].header

    def select(self, names: Sequence[str]) -> None:
        for file in self._files:
            file.select(names)
        said = {"; ".join(file.layout.notes): file.stream.name for file in reversed(self._files)}
        self.notes = [f"{name}: {notes}." for notes, name in reversed(said.items()) if notes]

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        for file in self._files:
            sizes = [min(HEAD_ROWS * file.row_bytes, VECTORIZED_BLOCK), PYTHON_BLOCK]
            yield from TextPart(file, file.layout.start, None, sizes, False).chunks(
                request, backend
            )

    def parts(self, backend: Backend, jobs: int) -> list[Part]:
        total = sum(
            file.stream.size * (_PACKING if file.stream.zipped else 1) for file in self._files
        )
        fast = backend.vectorized and total >= FAST_READER_BYTES and get_reader() is not None
        self.threadable = fast
        self.local = any(file.stream.spool for file in self._files)
        self.large = total >= PARALLEL_BYTES * (4 if backend.vectorized and not fast else 1)
        jobs = max(min(jobs, 2 * total // (PARALLEL_BYTES or 1)), 1)
        # Equally many parts for each job, so that all finish together.
        pieces = -(-total // (PART_BYTES * jobs)) * jobs if self.large else 1
        block = FAST_BLOCK if fast else VECTORIZED_BLOCK if backend.vectorized else PYTHON_BLOCK
        parts: list[Part] = []
        for file in self._files:
            stream, layout = file.stream, file.layout
            starts, share = [layout.start], round(pieces * stream.size / max(total, 1))
            if share > 1 and stream.plain and len(layout.names) > 1:
                lead = 0 if fast else min(_HEAD_START, stream.size // 8)
                starts = cuts(stream, layout.start, share, layout.delimiter, lead)
            sizes = [max(block, min(_FEWEST_ROWS * file.row_bytes, 16 * block))]
            ends = [*starts[1:], None]
            parts += [TextPart(file, start, end, sizes, fast) for start, end in zip(starts, ends)]
        return parts

    def close(self) -> None:
        for file in self._files:
            if file.stream.spool:
                file.stream.spool.close()
