"""Delimited text files as a source, split into parts by byte ranges."""

import math
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, repeat
from typing import TYPE_CHECKING, Any

from purereg.algebra import Backend
from purereg.data.chunk import HEAD_ROWS, Chunk, Kind, Part, Request, Source
from purereg.data.convert import number_markers
from purereg.data.text.blocks import Block, cuts
from purereg.data.text.file import TextFile
from purereg.data.text.skipping import applies
from purereg.errors import option, quoted
from purereg.plugins import get_reader

if TYPE_CHECKING:
    from purereg.data.fast_reader import FastReader

# Lists of Python objects take ten times the space of their text, and should stay in the cache.
PYTHON_BLOCK, VECTORIZED_BLOCK, FAST_BLOCK = 1 << 18, 1 << 20, 5 << 20
PART_BYTES = 24 << 20
# Below these sizes, starting a process or importing the fast reader costs more than it saves.
PARALLEL_BYTES = 3 << 20
FAST_READER_BYTES = 3 << 20
_LOADED_READER_BYTES = 1 << 17  # where the caller has imported its library already
_FEWEST_ROWS = 400
_HEAD_START = 1 << 20  # what this process reads while the others start
_PACKING = 20  # a generous guess at how far gzip shrinks a table


class TextPart(Part):
    def __init__(
        self, file: TextFile, start: int, end: int | None, sizes: Sequence[int], fast: bool
    ) -> None:
        self._file, self._start, self._end, self._sizes, self._fast = file, start, end, sizes, fast

    def chunks(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        file = self._file
        file.check_width(request)
        reader: FastReader | None = get_reader() if self._fast else None
        numbers = [name for name in request.kinds if _holds_plain_numbers(name, request)]
        texts = [name for name in request.kinds if not _holds_plain_numbers(name, request)]
        groups = [list(map(file.header.position, n)) for n in (numbers, texts, request.verbatim)]
        shape = (file.layout.delimiter, file.notation.decimal, len(file.layout.names))
        markers = number_markers(request.na, file.notation.decimal)[0]
        sizes = chain(self._sizes, repeat(self._sizes[-1]))
        for block in file.blocks(self._start, self._end, sizes):
            read: Any = reader.read_block(block.data, *shape, markers, *groups) if reader else None
            grid = None
            if read is None:  # the fast reader may decline any block
                grid = file.grid(block)
                read = grid.columns(list(chain(*groups)))
            size, columns = read
            if size:
                named = dict(zip(numbers + texts, columns))
                chunk = Chunk(size, named, partial(self._locate, block))
                chunk.notation, chunk.skipping = file.notation, partial(self._skipping, block)
                chunk.underscores = bool(grid) and b"_" in block.data
                chunk.bare_rows = grid.bare_rows if grid else 0
                for name, cells in zip(request.verbatim, columns[len(named) :]):
                    chunk.verbatim[name] = [cell.strip(" ") for cell in cells]
                yield chunk

    def _locate(self, block: Block, row: int) -> str:
        first, _ = self._file.grid(block).lines_of(row)
        return self._file.stream.place(first)

    def _skipping(self, block: Block, row: int) -> str:
        return self._file.stream.skipping(*self._file.grid(block).lines_of(row))


def _holds_plain_numbers(name: str, request: Request) -> bool:
    has_sign = name in request.notations and request.notations[name].sign
    return request.kinds[name] is Kind.NUMBER and not has_sign


class TextSource(Source):
    def __init__(self, files: list[TextFile]) -> None:
        self._files, self.header = files, files[0].header
        self._other_notes = list(self._notes_on_unknown_files())
        for file in files:
            file.join_source(one_of_several=len(files) > 1)

    @property
    def notes(self) -> Sequence[str]:
        """Those on a large packed file's last lines appear once it has been read."""
        return [*self._file_notes(), *self._other_notes]

    @notes.setter
    def notes(self, notes: Sequence[str]) -> None:
        of_files = self._file_notes()
        self._other_notes = [note for note in notes if note not in of_files]

    def _file_notes(self) -> list[str]:
        """Of files that are read alike, only the first is named."""
        first_files: dict[str, str] = {}
        for file in self._files:
            first_files.setdefault("; ".join(file.notes), file.stream.name)
        return [f"{name}: {said}." for said, name in first_files.items() if said]

    def _notes_on_unknown_files(self) -> Iterator[str]:
        for span in self._files[0].stream.skipped.choice.spans:
            if not any(applies(span, file.stream) for file in self._files):
                yield f"{option('skip_lines')} names {quoted(span.file)}, which is not read here."

    def select(self, names: Sequence[str]) -> None:
        for file in self._files:
            file.select(names)

    def head(self, request: Request, backend: Backend) -> Iterator[Chunk]:
        for file in self._files:
            sizes = [min(HEAD_ROWS * file.row_bytes, VECTORIZED_BLOCK), PYTHON_BLOCK]
            part = TextPart(file, file.layout.start, None, sizes, fast=False)
            yield from part.chunks(request, backend)

    def parts(self, backend: Backend, jobs: int) -> list[Part]:
        total = sum(
            file.stream.size * (_PACKING if file.stream.zipped else 1) for file in self._files
        )
        repays = total >= FAST_READER_BYTES or (
            total >= _LOADED_READER_BYTES and "polars" in sys.modules
        )
        fast = backend.vectorized and repays and get_reader() is not None
        self.threadable = fast
        self.local = any(file.stream.spool for file in self._files)
        self.large = total >= PARALLEL_BYTES * (4 if backend.vectorized and not fast else 1)
        jobs = max(min(jobs, 2 * total // (PARALLEL_BYTES or 1)), 1)
        # Equally many parts for each job, so that all finish together.
        pieces = math.ceil(total / (PART_BYTES * jobs)) * jobs if self.large else 1
        block = FAST_BLOCK if fast else VECTORIZED_BLOCK if backend.vectorized else PYTHON_BLOCK
        parts: list[Part] = []
        for file in self._files:
            stream, layout = file.stream, file.layout
            starts, share = [layout.start], round(pieces * stream.size / max(total, 1))
            if share > 1 and stream.plain and file.end and len(layout.names) > 1:
                rows = range(layout.start, file.end)
                lead = 0 if fast else min(_HEAD_START, len(rows) // 8)
                starts = cuts(stream, rows, share, layout.delimiter, lead)
            sizes = [max(block, min(_FEWEST_ROWS * file.row_bytes, 16 * block))]
            ends = [*starts[1:], None]
            parts += [TextPart(file, start, end, sizes, fast) for start, end in zip(starts, ends)]
        return parts

    def close(self) -> None:
        for file in self._files:
            if file.stream.spool:
                file.stream.spool.close()
