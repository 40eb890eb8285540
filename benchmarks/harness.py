"""Timing contenders side by side, and checking that they give the same answer."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

PUREREG = [str(Path(sys.executable).with_name("purereg"))]
_SECONDS_EACH, _FEWEST_RUNS = 0.8, 3
# Thread pools spin for a while after their work, which would slow the next contender.
_PAUSE = 0.3


def best_time(function):
    """The least time of several runs after a first one that warms up, and the answer."""
    time.sleep(_PAUSE)
    start = time.perf_counter()
    answer = function()
    times = [time.perf_counter() - start]
    fewest = 1 if times[0] > 3 else _FEWEST_RUNS
    while len(times) <= fewest or sum(times[1:]) < _SECONDS_EACH:
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times), answer


def compare(workload, ours, peers, target=2.0, tolerance=1e-6):
    """Print a row for each target. `target` is for our fastest, or a dict with one for each."""
    timed = {name: best_time(function) for name, function in {**ours, **peers}.items()}
    reference = np.ravel(timed[next(iter(ours))][1]).astype(float)
    for name, (_, answer) in timed.items():
        gap = np.max(np.abs(np.ravel(answer) - reference)) / np.max(np.abs(reference))
        if not gap <= tolerance:
            raise SystemExit(f"{workload}: {name} differs by {gap:.1e}")
    peer = min(peers, key=lambda name: timed[name][0])
    if not isinstance(target, dict):
        target = {min(ours, key=lambda name: timed[name][0]): target}
    for name, wanted in target.items():
        ratio = timed[peer][0] / timed[name][0]
        verdict = f"{wanted:g}×{'' if ratio >= wanted else ', missed'}" if wanted else ""
        times = [f"{who} {duration(timed[who][0])}" for who in (name, peer)]
        row(workload, *times, f"{ratio:.{2 if ratio < 10 else 0}f}×", verdict)
    if os.environ.get("BENCHMARK_DETAIL"):
        print("  ", {name: duration(seconds) for name, (seconds, _) in timed.items()})


def heading(*names):
    print()
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def output_of(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout


def command_fit(*arguments):
    report = json.loads(output_of(*PUREREG, "fit", *arguments, "--json"))
    return [term["coefficient"] for term in report["terms"]]


def peak_memory(*command):
    """The seconds that a command takes, and the megabytes of its largest process."""
    # A child's peak starts from its parent's size, so a small process stands in between.
    script = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    seconds, peak = map(float, output_of(sys.executable, "-c", script, *command).split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def values(model):
    return list(model.coefficients.values())


def of_estimator(estimator):
    return np.r_[np.ravel(estimator.intercept_), np.ravel(estimator.coef_)]
