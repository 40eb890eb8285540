"""Fits on a real Dask cluster on this machine's loopback."""

import os
import socket

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import purereg
from purereg import PureregError
from support import as_csv, houses, invoke, numbers, values
from test_scale import DATA, FITS, numbers_of, small_pieces  # noqa: F401


@pytest.fixture(scope="module")
def address():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize(("formula", "options"), FITS)
def test_files_and_frames_give_the_local_answer(address, write, small_pieces, formula, options):  # noqa: F811
    expected = pytest.approx(numbers_of(purereg.fit(DATA, formula, **options)), rel=1e-10)
    small_pieces(5000)
    for data in (write(as_csv(DATA)), dd.from_pandas(pd.DataFrame(DATA), npartitions=3)):
        model = purereg.fit(data, formula, scheduler=address, backend="numpy", **options)
        assert numbers_of(model) == expected


def test_predictions_and_scores(address, write, tmp_path):
    frame, path = pd.DataFrame(houses()), write(as_csv(houses()))
    model = purereg.fit(frame, "price ~ area + town")
    model.save(tmp_path / "model.json")
    lazy = dd.from_pandas(frame, npartitions=3)
    assert lazy.assign(p=model.predict(lazy)).compute().p.tolist() == model.predict(path)
    assert model.score(lazy, scheduler=address)["rmse"] == pytest.approx(model.score(path)["rmse"])
    arguments = ["predict", tmp_path / "model.json", path]
    assert invoke(*arguments, "--scheduler", address).stdout == invoke(*arguments).stdout


def test_arrays_with_and_without_a_cluster(address):
    X, y, _ = numbers(1000, 3)
    lazy, design = da.from_array(X, chunks=(300, 2)), np.column_stack([np.ones(1000), X])
    expected = np.linalg.lstsq(design, y)[0]
    for scheduler in (None, address):
        model = purereg.fit_arrays(
            lazy, da.from_array(y, chunks=450), scheduler=scheduler, backend="numpy"
        )
        assert values(model) == pytest.approx(expected, rel=1e-10)
    assert model.predict(lazy).compute() == pytest.approx(design @ expected)


def test_errors_come_back_with_their_line(address, write):
    with pytest.raises(PureregError, match="line 1002, column 'x'"):
        purereg.fit(write("x,y\n" + "1,2\n3,5\n" * 500 + "oops,1\n"), scheduler=address)


def test_a_worker_killed_in_mid_fit_changes_nothing(address, write, tmp_path, small_pieces):  # noqa: F811
    marker, path = str(tmp_path / "killed"), write(as_csv(DATA))

    class Dying(purereg.PythonBackend):
        def logistic(self, *arguments):
            try:
                os.close(os.open(marker, os.O_CREAT | os.O_EXCL))
            except FileExistsError:
                return super().logistic(*arguments)
            return os._exit(1)

    small_pieces(5000)
    with Client(address, set_as_default=False) as client:
        options = {"family": "binomial", "scheduler": client}
        expected = numbers_of(purereg.fit(path, "sold ~ area + town", **options))
        survivor = purereg.fit(path, "sold ~ area + town", backend=Dying(), **options)
    assert os.path.exists(marker)
    assert numbers_of(survivor) == pytest.approx(expected, rel=1e-13)


def test_an_unreachable_scheduler_is_a_clear_error(cli, write):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = cli("fit", write("x,y\n1,2\n2,5\n3,5\n"), "--scheduler", address)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Cannot reach a Dask scheduler")
    assert len(result.stderr.splitlines()) == 2


@pytest.fixture
def empty_cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 60}
    options |= {"processes": False, "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_an_adaptive_cluster_is_given_the_chance_to_start_workers(empty_cluster):
    empty_cluster.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
    data = {"x": [1, 2, 4], "y": [3, 5, 9]}
    model = purereg.fit(data, scheduler=empty_cluster.scheduler_address)
    assert values(model) == pytest.approx([1, 2])


def test_a_cluster_that_never_gets_workers_is_a_clear_error(empty_cluster, monkeypatch):
    monkeypatch.setattr("purereg.execution.cluster._WORKER_SECONDS", 0.2)
    with (
        Client(empty_cluster, set_as_default=False) as client,
        pytest.raises(PureregError, match="no workers"),
    ):
        purereg.fit({"x": [1, 2, 4], "y": [3, 5, 9]}, scheduler=client)
