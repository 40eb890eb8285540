"""Whole processes, from a CSV file to the answer."""

import pickle
import shutil
import sys
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LinearRegression

from generated import csv_file
from harness import PUREREG, command_fit, compare, output_of

PEERS = Path(__file__).parent / "peers"


def script(*command):
    return lambda: list(map(float, output_of(*command).split()))


def with_pandas(path):
    command = (sys.executable, PEERS / "pandas_sklearn.py", path)
    return {
        f"pandas ({engine}) + scikit-learn": script(*command, engine) for engine in ("c", "pyarrow")
    }


def with_polars(path):
    return {"polars-ds": script(sys.executable, PEERS / "with_polars_ds.py", path)}


def ours(path, *backends):
    return {name: lambda name=name: command_fit(path, "--backend", name) for name in backends}


def files(folder):
    path = csv_file(folder, 1_000, 5)
    in_r = {"R": script("Rscript", PEERS / "lm.R", path)} if shutil.which("Rscript") else {}
    compare("process, 1,000 × 5 file", ours(path, "python"), with_polars(path) | in_r)
    path = csv_file(folder, 100_000, 10)
    compare("process, 100,000 × 10 file", ours(path, "python"), with_pandas(path), 4)
    path, name = csv_file(folder, 2_000_000, 20), "process, 2,000,000 × 20 file"
    compare(name, ours(path, "numpy", "numba"), with_pandas(path))
    compare(name, ours(path, "numpy", "numba"), with_polars(path), 1.1)


def file_predictions(folder):
    path, small = csv_file(folder, 2_000_000, 20), csv_file(folder, 1_000, 20)
    model, pickled, output = folder / "model.json", folder / "model.pickle", folder / "out.csv"
    frame = pd.read_csv(small)
    pickled.write_bytes(pickle.dumps(LinearRegression().fit(frame.drop(columns="y"), frame.y)))
    command_fit(small, "-o", model)

    def written(*command):
        output_of(*command)
        return list(map(float, output.read_bytes()[-2000:].split()[-50:]))

    own = {
        name: lambda name=name: written(
            *PUREREG, "predict", model, path, "-o", output, "--backend", name
        )
        for name in ("numpy", "numba")
    }
    peer = (sys.executable, PEERS / "pandas_sklearn_predict.py", pickled, path, output)
    compare(
        "predict, 2,000,000 rows, file to file",
        own,
        {"pandas + scikit-learn": lambda: written(*peer)},
        3,
    )
