"""Each feature on each backend, through the API on a frame and through the command line."""

import shlex
import time

import purereg
from generated import frame
from harness import PUREREG, duration, heading, output_of, row

BACKENDS = ("python", "numpy", "numba", "torch")
PLAIN = "y ~ a + b + c + d"
FITS = {
    "closed form": (PLAIN, {}),
    "descent": (PLAIN, {"solver": "gd", "learning_rate": 0.5}),
    "categories": ("y ~ a * town + kind", {}),
    "curves": ("y ~ poly(a, 3) + sqrt(w)", {}),
    "weights": (PLAIN, {"weights": "w"}),
    "HC3 errors": (PLAIN, {"errors": "hc3"}),
    "cross-validated lasso": (PLAIN, {"alpha": "cv", "l1_ratio": 1}),
    "logistic": ("high ~ a + b + c + d", {"family": "binomial"}),
}


def least_time(function, runs):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return duration(min(times))


def every_backend(folder):
    heading("60,000 rows: API / command", *BACKENDS)
    data, path, saved = frame(60_000), folder / "frame.csv", folder / "frame.json"
    data["high"] = (data.y > 5) * 1
    data.to_csv(path, index=False, float_format="%.6f")

    def report(name, call, arguments):
        cells = []
        for backend in BACKENDS:
            in_api = least_time(lambda backend=backend: call(backend), 2)
            command = [*PUREREG, *arguments, "--backend", backend]
            cells.append(f"{in_api} / {least_time(lambda command=command: output_of(*command), 1)}")
        row(name, *cells)

    for name, (formula, options) in FITS.items():
        flags = shlex.split(" ".join(f"--{k.replace('_', '-')} {v}" for k, v in options.items()))
        report(
            name,
            lambda backend, f=formula, o=options: purereg.fit(data, f, backend=backend, **o),
            ["fit", path, formula, *flags],
        )
    model = purereg.fit(data, PLAIN)
    model.save(saved)
    for name in ("predict", "score", "diagnose"):
        method = getattr(model, name)
        report(name, lambda backend, m=method: m(data, backend=backend), [name, saved, path])
