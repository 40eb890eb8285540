"""Bringing the content of an older model file up to the next format version, in place."""

import math
from collections.abc import Callable
from typing import Any


def _from_version_1(content: dict[str, Any]) -> None:
    """It had only least squares and logistic regression, which its classes told apart."""
    design, report, old = content["design"], content["report"], content["predictor"]
    family, link = ("binomial", "logit") if design["classes"] else ("gaussian", "identity")
    sides = {"weights": design.pop("weights"), "cluster": report["cluster"]}
    numbered = [[f"`x{j + 1}`"] for j in range(len(design["terms"]))]
    design |= {
        "family": family,
        "link": link,
        "settings": {},
        "offset": None,
        "absorbed": [],
        "polynomials": [],
        "learned": [],
        "where": None,
        "sides": {side: name for side, name in sides.items() if name is not None},
        "by_position": design["terms"] == numbered and design["response"] == "`y`",
        # It did not record these, so such a model predicts for any row as it did.
        "combinations": [],
        "separated": [],
        "split": [],
        "seed": 0,
        "group_parts": {},
        "fingerprint": {},
    }
    report |= {"link": link, "separated": [], "bic": None, "dispersion": None}
    if report["aic"] is not None:
        parameters = report["aic"] / 2 + report["log_likelihood"]
        report["bic"] = report["aic"] + (math.log(report["n_used"]) - 2) * round(parameters)
    if design["classes"]:
        report["dispersion"] = 1.0
    elif report["residual_sd"] is not None and abs(math.frexp(report["residual_sd"])[1]) < 500:
        report["dispersion"] = report["residual_sd"] ** 2  # where a float can hold that

    def double(key: str) -> dict[str, Any]:
        return {"high": old[key], "low": old[f"{key}_low"], "precise": old["precise"]}

    inverse = robust = None
    if old["root"] is not None:
        inverse = {
            "scale": 1.0,
            "root": double("root"),
            "middle": None,
            "diagonal": old["diagonal"],
        }
        robust = None if old["middle"] is None else inverse | {"middle": old["middle"]}
    content["predictor"] = {
        "coefficients": double("coefficients"),
        "inverse": inverse,
        "robust": robust,
        "dispersion": old["variance"],
        "df": old["df"],
        "rank": old["rank"],
        "dependencies": None,
    }


MIGRATIONS: dict[int, Callable[[dict[str, Any]], None]] = {1: _from_version_1}
