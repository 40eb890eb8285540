"""Streaming one row of results for each input row, to a file or standard output."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from purereg.cli.terminal import may_reach_terminal, say_notes
from purereg.design.tally import Tally
from purereg.errors import UsageError, counted
from purereg.execution.dataset import Dataset
from purereg.execution.merging import Merger
from purereg.model.row_results import RowJob
from purereg.output import atomic_output
from purereg.report.csv_rows import CsvRows

_UNNAMED = "row_name"  # the heading of a kept column that has none, as R and pandas write theirs


def write_rows(
    job: RowJob, rows: Dataset, output: str | None, summaries: Merger | None = None
) -> Tally:
    """`summaries` collects the job's summary of each chunk."""
    with _opened(output) as (file, for_terminal):
        lines, total = CsvRows(job.labels, for_terminal), Tally()
        kept = [name or _UNNAMED for name in dict.fromkeys(rows.preparation.request.verbatim)]
        results = list(job.empty(rows.preparation))
        # An error in the first rows should leave nothing on standard output.
        header = lines.line(
            [*(f"{name}_input" if name in results else name for name in kept), *results]
        )
        for text, tally in _pieces(job._replace(finish=lines), rows, summaries):
            file.writelines([header, text])
            header, total = b"", total + tally
        file.write(header)
    if total.bare_rows:
        say_notes(
            [f"Skipped {counted(total.bare_rows, 'line')} of separators alone, with no output."]
        )
    return total


def _pieces(job: RowJob, rows: Dataset, summaries: Merger | None) -> Iterator[tuple[bytes, Tally]]:
    if summaries is None:
        yield from rows.each(job.run)
        return
    for text, tally, summary in rows.each(job.run_with_summary):
        summaries.add(summary)
        yield text, tally


@contextmanager
def _opened(output: str | None) -> Iterator[tuple[IO[bytes], bool]]:
    """The output, and whether it may end up on a terminal."""
    if output is None or output == "-":
        yield sys.stdout.buffer, may_reach_terminal()
        return
    if output.lower().endswith((".xlsx", ".parquet")):
        raise UsageError("Results are written as CSV: let the name end in .csv or .csv.gz.")
    with atomic_output(output) as file:
        if output.lower().endswith(".gz"):
            import gzip

            with gzip.GzipFile("", "wb", 6, file) as packed:
                yield packed, False  # type: ignore[misc]
        else:
            yield file, file.isatty()
