"""Time jobs drawn at random beside the fastest peer that can do each, and list the worst ratios.

python benchmarks/sweep.py FIRST_SEED COUNT [MOST_CELLS]
"""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

# These pin OpenBLAS to an old processor's kernels, which would slow the peers.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)
sys.path.append(str(Path(__file__).parents[1] / "tests"))

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import polars as pl  # noqa: E402

from drawn_jobs import MOST_CELLS, draw_job  # noqa: E402
from harness import duration, heading, row  # noqa: E402
from purereg import PureregError  # noqa: E402
from sweep_peers import Task, contenders  # noqa: E402

# Below this, in seconds, a job is too quick for its ratio to matter.
NOTICEABLE = 0.005
# Runs are repeated until they have taken so many seconds. A first may spend some on warming up.
_MOST_RUNS, _SECONDS, _WARMING = 7, 0.1, 2
# A contender is stopped so many seconds after it has lost to another peer, or has taken so many
# times as long as purereg. A ratio that high is a lower bound.
_GRACE, _PATIENCE = 0.5, 6
# Default tolerances give few digits, and small-sample factors differ. With other folds, a
# neighbouring penalty may be chosen too.
_AGREEMENT, _AGREEMENT_OF_CHOICES = 0.05, 0.2
# The quickest way to a table in memory. The peers get other containers in their own form for free.
_READERS = {
    "csv": pl.read_csv,
    "parquet": pl.read_parquet,
    "dict": pd.DataFrame,
    "dask": lambda frame: frame.compute(),
    "sparse": lambda matrix: matrix.toarray(),
}


class Result(NamedTuple):
    seed: int
    job: str
    backend: str
    ours: float
    peer: str
    theirs: float

    @property
    def ratio(self):
        return self.theirs / self.ours

    def show(self):
        times = [f"{self.backend} {duration(self.ours)}", f"{self.peer} {duration(self.theirs)}"]
        row(str(self.seed), self.job, *times, f"{self.ratio:.2f}×")


class R:
    """A running R, which evaluates a line and returns its numbers."""

    def __init__(self, folder):
        self.folder, self.process, self.vectors = folder, None, 0

    def __call__(self, line):
        if not self.process:
            command = ["Rscript", Path(__file__).with_name("peers") / "session.R"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            self.process = subprocess.Popen(command, text=True, **pipes)
        try:
            print(line, file=self.process.stdin, flush=True)
            answer = self.process.stdout.readline()
        except Overdue:
            self.close()
            raise
        if answer.startswith("failed"):
            raise RuntimeError(answer)
        return np.array(answer.split(), float)

    def vector(self, values):
        """An expression for these numbers, good until a few more have been asked for."""
        self.vectors += 1
        path = self.folder / f"vector-{self.vectors % 3}"
        np.ascontiguousarray(values, float).tofile(path)
        return f"numbers('{path}')"

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None


class Overdue(BaseException):
    """No `Exception`, which a peer might catch."""


@contextmanager
def time_limit(seconds):
    def stop(*_):
        raise Overdue

    signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def least_time(function, limit=0):
    """With a limit in seconds, a run that lasts longer raises `Overdue`."""
    times = []
    while len(times) < _MOST_RUNS and sum(times) < (_SECONDS if len(times) > 1 else _WARMING):
        with time_limit(limit):
            start = time.perf_counter()
            answer = function()
            times.append(time.perf_counter() - start)
    return min(times), answer


def time_purereg(job, data):
    """The best backend's name and time, and its model and answers."""

    def fitted(backend):
        model = job.fit(data, backend)
        if job.options.keys() & {"errors", "cluster"}:
            return model, [model.coefficients, model.std_errors]
        return model, [model.coefficients]

    seconds, answer = least_time(partial(fitted, "numba"))
    if seconds > _WARMING:  # it may have compiled
        seconds, answer = least_time(partial(fitted, "numba"))
    with suppress(Overdue):
        with_numpy = least_time(partial(fitted, "numpy"), seconds + _GRACE)[0]
        if with_numpy < seconds:
            return "numpy", with_numpy, answer
    return "numba", seconds, answer


def disagreement(task, answers, theirs):
    """Slopes are compared on standardized columns, against the largest, and errors one by one."""
    prefixes = ["q:", "r:"] if task.family == "multinomial" else [""]
    names = [prefix + name for prefix in prefixes for name in task.numbers]
    ours = np.array([[answer.get(name, 0.0) for name in names] for answer in answers], float)
    gaps = abs(np.reshape(theirs, ours.shape) - ours)
    spreads = np.tile(task.numbers.to_numpy().std(0), len(prefixes))
    slope_gap = np.max(gaps[0] * spreads) / np.max(abs(ours[0]) * spreads, initial=0.01)
    return np.max(gaps[1:] / ours[1:], initial=slope_gap)


def time_peers(task, answers, ours, r):
    """The time of each peer that gives the same answer, and why others do not count."""
    times, remarks = {}, []
    for name, calls in contenders(task, r).items():
        for call in calls:
            limit = min([_PATIENCE * ours, *times.values()]) + _GRACE
            try:
                seconds, theirs = least_time(call, limit)
                gap = disagreement(task, answers, theirs)
            except Overdue:
                times.setdefault(f"{name}, stopped at", limit)
                continue
            except Exception as error:
                remarks.append(f"{name} fails: {' '.join(str(error).split())[:80]}")
                continue
            if gap <= (_AGREEMENT_OF_CHOICES if task.alphas else _AGREEMENT):
                times[name] = min(seconds, times.get(name, seconds))
            else:
                remarks.append(f"{name} differs by {gap:.2g} after {duration(seconds)}")
    return times, remarks


def time_job(seed, most_cells, folder, r):
    """Peers are charged for reading a file, leaving out rows and working out curves."""
    job = draw_job(seed, most_cells)
    data = job.contained(folder)
    try:
        backend, ours, (model, answers) = time_purereg(job, data)
    except PureregError as error:
        return row(str(seed), str(job), f"refused: {error}"[:80], "", "")
    task, preparation = Task(job, model.to_dict()), 0.0
    if job.container in _READERS:
        preparation += least_time(partial(_READERS[job.container], data))[0]
    if job.curve or job.has_interaction or task.rows is not job.table:
        preparation += least_time(lambda: job.numbers(job.usable_rows()))[0]
    times, remarks = time_peers(task, answers, ours, r)
    description = "; ".join([str(job), *remarks])
    if not times:
        return row(str(seed), description, f"{backend} {duration(ours)}", "no peer", "")
    peer = min(times, key=times.get)
    result = Result(seed, description, backend, ours, peer, preparation + times[peer])
    result.show()
    return result


def summarize(results):
    noticeable = [result for result in results if result.ours > NOTICEABLE]
    heading("seed", f"worst jobs above {duration(NOTICEABLE)}", "purereg", "fastest peer", "ratio")
    for result in sorted(noticeable, key=lambda result: result.ratio)[:10]:
        result.show()
    median = statistics.median(result.ratio for result in results)
    slower = sum(result.ratio < 1 for result in noticeable)
    print(f"\nThe median of {len(results)} jobs is {median:.2f}×.")
    print(f"{slower} of the {len(noticeable)} above {duration(NOTICEABLE)} are slower than a peer.")


def main(first_seed, count, most_cells=MOST_CELLS):
    warnings.simplefilter("ignore")
    heading("seed", "job", "purereg", "fastest peer", "ratio")
    with tempfile.TemporaryDirectory() as name, closing(R(Path(name))) as session:
        r = session if shutil.which("Rscript") else None
        seeds = range(first_seed, first_seed + count)
        results = [time_job(seed, most_cells, Path(name), r) for seed in seeds]
    summarize([result for result in results if result])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
