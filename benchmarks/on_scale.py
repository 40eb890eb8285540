"""Memory, growth with the rows, cores, a cluster, and numba's first run."""

import os
import pickle
import time
from functools import partial

import numpy as np
from distributed import LocalCluster

import purereg
from generated import csv_file
from harness import PUREREG, best_time, command_fit, duration, heading, peak_memory, row, values
from purereg.execution import cluster as cluster_executor


def growth(folder):
    heading("command", "2,000,000 × 20", "ten times the rows", "time", "memory")
    paths, model = (
        [csv_file(folder, 2_000_000, 20, copies) for copies in (1, 10)],
        folder / "m.json",
    )
    commands = {
        "fit": lambda path: ["fit", path, "-o", model],
        "predict": lambda path: ["predict", model, path, "-o", folder / "out.csv"],
    }
    for name, command in commands.items():
        small, large = (
            min(peak_memory(*PUREREG, *command(path), "--backend", "numpy") for _ in range(2))
            for path in paths
        )
        cells = [f"{duration(seconds)}, {memory:.0f} MB" for seconds, memory in (small, large)]
        row(f"{name}, numpy", *cells, *(f"{b / a:.2f}×" for a, b in zip(small, large)))
    paths[1].unlink()


def cores(folder):
    heading("fit, 2,000,000 × 20", "--jobs 1", "--jobs 2", "speed-up")
    path = csv_file(folder, 2_000_000, 20)
    for backend in ("python", "numpy", "numba"):
        one, two = (
            min(
                peak_memory(*PUREREG, "fit", path, "--backend", backend, "--jobs", jobs)
                for _ in range(2)
            )
            for jobs in (1, 2)
        )
        cells = [f"{duration(seconds)}, {memory:.0f} MB" for seconds, memory in (one, two)]
        row(backend, *cells, f"{one[0] / two[0]:.2f}×")


def layouts_agree(folder):
    heading(
        "fit, 2,000,000 × 20, numpy",
        "time",
        "each row",
        "from one job's answer",
        "repeats exactly",
        "bytes from each part",
    )
    fit = partial(purereg.fit, csv_file(folder, 2_000_000, 20), backend="numpy")
    first, sent, raised = np.array(values(fit(jobs=1))), [], cluster_executor.raised
    cluster_executor.raised = lambda result: (
        sent.append(len(pickle.dumps(result))) or raised(result)
    )

    def report(name, **options):
        seconds, answer = best_time(lambda: values(fit(**options)))
        gap, same = np.max(np.abs(answer / first - 1)), answer == values(fit(**options))
        cells = [
            duration(seconds),
            f"{seconds / 2e6 * 1e9:.0f} ns",
            f"{gap:.0e}",
            "yes" if same else "no",
        ]
        row(name, *cells, f"{max(sent):,}" if sent else "")

    for jobs in (1, 2, 4):
        report(f"--jobs {jobs}", jobs=jobs)
    for workers, threads in ((2, 1), (1, 2)):
        options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
        with LocalCluster(n_workers=workers, threads_per_worker=threads, **options) as cluster:
            report(f"Dask, {workers} × {threads} threads", scheduler=cluster.scheduler_address)


def compilation(folder):
    heading("numba, whole process", "time")
    os.environ["NUMBA_CACHE_DIR"] = str(folder / f"numba-{time.time_ns()}")
    for run in ("first run, with compilation", "second run"):
        start = time.perf_counter()
        command_fit(csv_file(folder, 1_000, 5), "--backend", "numba")
        row(run, duration(time.perf_counter() - start))
    del os.environ["NUMBA_CACHE_DIR"]
