"""The learning curve, against other tools fitted to the same rows."""

import numpy as np
import pytest
from sklearn.metrics import log_loss

import purereg
from optima import optimum
from purereg import PureregError, learning_curve
from purereg.access import Access, reading
from purereg.plots.learning import learning_plot
from support import as_csv, houses

DATA = houses(100)


def with_rows(work, model, data, **options):
    design, access = model._saved.predictor.design, Access.of(options)
    split = model._saved.split
    with reading(design, data, access, labelled=True, by_column=True, split=split) as rows:
        return work(model._saved, rows)


def curve_of(model, data, **options):
    return with_rows(learning_curve.learning_curve, model, data, **options)


@pytest.fixture
def fits(monkeypatch):
    """The training and held-out batch of each fit, in one order of the rows."""
    seen, errors = [], learning_curve._errors

    def recorded(saved, training, held_out):
        found = errors(saved, training, held_out)
        seen.append([rows.reduce(lambda batch: batch) for rows in (training, held_out)])
        return found

    monkeypatch.setattr(learning_curve, "_errors", recorded)
    monkeypatch.setattr(learning_curve, "_ORDERS", 1)
    return seen


def inputs_of(batch):
    return np.column_stack([batch.variable(j).column() for j in range(2)])


@pytest.mark.parametrize(
    "options", [{}, {"alpha": 3.0, "l1_ratio": 0.5}, {"family": "binomial", "alpha": 0.1}]
)
def test_points_are_a_peers_errors_on_nested_subsets(fits, backend, options):
    formula = "sold ~ area + age" if "family" in options else "price ~ area + age"
    curve = curve_of(purereg.fit(DATA, formula, **options), DATA, backend=backend)
    classes, earlier = ["no", "yes"] if "family" in options else [], set()
    assert (curve.points[-1].rows, curve.held_out_rows) == (80, 20)
    for point, batches in zip(curve.points, fits, strict=True):
        training, held_out = (set(map(tuple, inputs_of(batch))) for batch in batches)
        assert earlier < training and len(training) == point.rows and not training & held_out
        assert held_out == set(map(tuple, inputs_of(fits[0][1])))
        earlier = training
        responses = [np.array(batch.outcomes(classes).y.column()) for batch in batches]
        intercept, *slopes = optimum(inputs_of(batches[0]), responses[0], **options)
        for batch, y, error in zip(batches, responses, point[1:]):
            eta = intercept + inputs_of(batch) @ slopes
            rmse = np.sqrt(np.mean((y - eta) ** 2))
            assert error == pytest.approx(log_loss(y, 1 / (1 + np.exp(-eta))) if classes else rmse)


def test_weights_weigh_the_fit_and_its_errors(fits):
    curve = curve_of(purereg.fit(DATA, "price ~ area", weights="w"), DATA)
    (x, y, w), (new_x, new_y, new_w) = (
        np.array([b.variable(0).column(), b.response.column(), b.weights.column()])
        for b in fits[-1]
    )
    errors = np.polyval(np.polyfit(x, y, 1, w=np.sqrt(w)), new_x) - new_y
    assert curve.points[-1].held_out == pytest.approx(np.average(errors**2, weights=new_w) ** 0.5)


def test_every_subset_has_every_level(fits):
    curve_of(purereg.fit(DATA, "price ~ area + street"), DATA)
    assert len({frozenset(training.factors[0].labels) for training, _ in fits}) == 1


@pytest.mark.parametrize("options", [{"alpha": "cv"}, {"split": "70/30"}])
def test_groups_are_held_out_whole(fits, options):
    data = DATA | {"firm": [row % 17 for row in range(100)], "row": list(range(100))}
    curve = curve_of(purereg.fit(data, "price ~ row + area", fold_by="firm", **options), data)
    for batches in fits:
        training, held_out = ({row % 17 for row in b.variable(0).column()} for b in batches)
        assert training and not training & held_out
    assert curve.held_out_rows == sum(firm in held_out for firm in data["firm"])
    assert abs(curve.held_out_rows - 20) <= 3


def test_a_rare_level_leaves_no_held_out_error_infinite():
    curve = curve_of(purereg.fit(DATA, "sold ~ street", family="binomial"), DATA)
    assert all(np.isfinite(point.held_out) for point in curve.points)


def test_only_the_rows_of_a_condition_are_used():
    curve = curve_of(purereg.fit(DATA, "price ~ area"), DATA, where="age < 40")
    assert curve.points[-1].rows + curve.held_out_rows == sum(age < 40 for age in DATA["age"])


def test_subsets_with_separated_classes_are_skipped():
    curve = curve_of(purereg.fit(DATA, "sold ~ area + age", family="binomial"), DATA)
    assert curve.measure == "log_loss"
    assert curve.points[0].rows > 5
    assert all(point.training > 0.01 for point in curve.points)


def test_a_large_table_is_sampled_alike_however_it_is_split_up(monkeypatch, write, tmp_path):
    monkeypatch.setattr(learning_curve, "_MOST_ROWS", 50)
    data = DATA | {"area": [None, *DATA["area"][1:]]}
    for name, rows in ("part1.csv", slice(37)), ("part2.csv", slice(37, None)):
        write(as_csv({key: column[rows] for key, column in data.items()}), name)
    model = purereg.fit(data, "price ~ area + town", family="poisson")
    whole, parts = curve_of(model, data), curve_of(model, str(tmp_path / "part*.csv"))
    assert whole == parts
    assert (whole.sampled_from, whole.measure) == (100, "mean_deviance")
    assert whole.points[-1].rows + whole.held_out_rows in (49, 50)


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_too_few_rows(rows):
    few = {name: column[:rows] for name, column in DATA.items()}
    with pytest.raises(PureregError, match="more data"):
        curve_of(purereg.fit(DATA, "price ~ area + town"), few)


def test_the_picture_shows_the_points():
    model = purereg.fit(DATA, "price ~ area")
    sizes, *errors = zip(*curve_of(model, DATA).points)
    lines = with_rows(learning_plot, model, DATA).axes[0].lines
    assert [tuple(line.get_xdata()) for line in lines] == [sizes, sizes]
    assert [tuple(line.get_ydata()) for line in lines] == errors
