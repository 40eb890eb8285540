"""Write format-1/: a model file of every kind, and what the program that saved it answered.

Run this with purereg 0.1.0 on the path. The files are a record, so later versions must not.
"""

import csv
import json
import math
import random
from pathlib import Path

import purereg

FOLDER = Path(__file__).parent / "format-1"
ROWS = 84
RECORDED_ROWS = slice(0, None, 22)

BINOMIAL = {"family": "binomial"}
FIXED_RATE = {"solver": "gd", "learning_rate": 0.5, "iterations": 12}
# A formula of None stands for `fit_arrays` on the columns x and z.
MODELS = {
    "linear": ("y ~ x + z", {"vif": True, "standardized": True, "level": 0.9}),
    "mean": ("y ~ 1", {}),
    "no-intercept": ("y ~ 0 + x + z", {}),
    "cell-means": ("y ~ 0 + g", {}),
    "weights": ("y ~ x + g", {"weights": "w"}),
    "interactions": ("y ~ x * g + g:h", {}),
    "factor": ("y ~ x + factor(code) + flag", {}),
    "polynomial": ("y ~ poly(x, 3) + log(z) + I(x / z)", {}),
    "log-response": ("log(y) ~ x + g", {}),
    "root-response": ("sqrt(y) ~ x + z^2", {}),
    "dropped": ("y ~ x + z + total + g", {}),
    "missing": ("y ~ x + gappy", {"na": ["-999"]}),
    "dates": ("y ~ day + `odd name`", {"date_format": "%d.%m.%Y"}),
    "years": ("y ~ poly(year, 5)", {}),
    "precise": ("y ~ x + near + g", {}),
    "precise-hc3": ("y ~ x + near", {"errors": "hc3"}),
    "extreme-units": ("huge ~ tiny + x", {}),
    "perfect": ("total ~ x + z", {}),
    "hc1": ("y ~ x + g", {"errors": "hc1", "weights": "w"}),
    "hc3": ("y ~ x + z", {"errors": "hc3"}),
    "clustered": ("y ~ x + g", {"cluster": "firm"}),
    "many-levels": ("y ~ x + shop", {}),
    "descent": ("y ~ x + z", {"solver": "gd"}),
    "descent-unfinished": ("y ~ x + z", FIXED_RATE | {"normalize": "zscore"}),
    "ridge": ("y ~ x + z + g", {"alpha": 0.3, "standardize": False}),
    "lasso": ("y ~ x + z + g + h", {"alpha": 0.5, "l1_ratio": 1.0}),
    "cross-validated": ("y ~ x + z", {"alpha": "cv", "l1_ratio": 0.5, "folds": 3}),
    "split": ("y ~ x + z", {"split": "75/25", "seed": 3}),
    "validated": ("y ~ x + z", {"split": "60/20/20", "alpha": "cv"}),
    "tested": ("log(y) ~ x", {"test": str(FOLDER / "data.csv")}),
    "logistic": ("sold ~ x + g", BINOMIAL | {"vif": True}),
    "logistic-positive": ("sold ~ x", BINOMIAL | {"positive": "no", "weights": "w"}),
    "logistic-numbers": ("won ~ 0 + x + z + total", BINOMIAL),
    "logistic-boolean": ("flag ~ z", BINOMIAL | {"errors": "hc3"}),
    "logistic-clustered": ("sold ~ x", BINOMIAL | {"cluster": "firm"}),
    "logistic-precise": ("sold ~ x + near", BINOMIAL),
    "logistic-descent": ("sold ~ x + z", BINOMIAL | FIXED_RATE),
    "logistic-lasso": ("sold ~ x + z", BINOMIAL | {"alpha": 0.05, "l1_ratio": 1.0}),
    "logistic-split": ("sold ~ x", BINOMIAL | {"split": "75/25"}),
    "arrays": (None, {}),
    "arrays-weighted": (None, {"weights": "w", "cluster": "firm", "intercept": False}),
    "arrays-logistic": (None, BINOMIAL),
}


def generated_rows():
    draw = random.Random(1)
    for i in range(ROWS):
        x, z = draw.randint(4, 40) / 4, draw.randint(8, 72) / 8
        y = round(9 + 2 * x - z + 3 * (i % 3 == 1) + draw.gauss(0, 1 + x / 5), 2)
        won = draw.random() < 1 / (1 + math.exp((5.5 - x) / 3))
        yield {
            "x": x,
            "z": z,
            "total": x + z,
            "near": x + draw.randint(-9, 9) * 2.0**-30,
            "g": "abc"[i % 3],
            "h": "uv"[i // 3 % 2],
            "code": 10 * (1 + i % 4),
            "flag": draw.random() < 0.5,
            "firm": f"f{i % 12:02}",
            "shop": f"s{i % 42:02}",
            "w": draw.randint(1, 8) / 2 if i != 44 else 0,
            "gappy": -999 if i in (7, 22) else draw.randint(0, 9),
            "day": f"{1 + i % 28:02}.{1 + i % 11:02}.2021",
            "odd name": draw.randint(0, 99),
            "year": 1940 + i,
            "tiny": f"{z}e-170",
            "huge": f"{y}e120",
            "sold": "yes" if won else "no",
            "won": int(won),
            "y": y,
        }


def arrays(family):
    """The inputs and the response of the models that `fit_arrays` made."""
    rows = list(generated_rows())
    response = "won" if family == "binomial" else "y"
    return [[row["x"], row["z"]] for row in rows], [row[response] for row in rows]


def fitted(formula, options):
    if formula is not None:
        return purereg.fit(FOLDER / "data.csv", formula, **options)
    sides = {
        side: [row[options[side]] for row in generated_rows()]
        for side in options.keys() & {"weights", "cluster"}
    }
    return purereg.fit_arrays(*arrays(options.get("family")), **options | sides)


def answers(model, of_arrays):
    """What the model says of its own data. None stands for a refusal."""
    data = arrays(model.to_dict()["family"]) if of_arrays else [FOLDER / "data.csv"]
    questions = {
        "predict": lambda: _sampled(model.predict_table(data[0])),
        "confidence": lambda: _sampled(model.predict(data[0], interval="confidence")),
        "prediction": lambda: _sampled(model.predict(data[0], interval="prediction", level=0.8)),
        "score": lambda: model.score(*data),
        "diagnose": lambda: _sampled(model.diagnose(*data)),
    }
    return {name: _unless_refused(ask) for name, ask in questions.items()}


def _sampled(table):
    return {name: list(values)[RECORDED_ROWS] for name, values in table.items()}


def _unless_refused(ask):
    try:
        return ask()
    except purereg.PureregError:
        return None


def main():
    rows = list(generated_rows())
    with open(FOLDER / "data.csv", "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    lines = []
    for name, (formula, options) in MODELS.items():
        path = FOLDER / f"{name}.json"
        fitted(formula, options).save(path)
        assert json.loads(path.read_text())["format_version"] == 1
        lines.append(f'"{name}": {json.dumps(answers(purereg.load(path), formula is None))}')
    (FOLDER / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
