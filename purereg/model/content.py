"""A model as plain values, and back. Reading checks them, as a file may have been edited."""

from purereg.design.basis import MOST_EXPONENT, Basis
from purereg.design.design import Design
from purereg.design.model_matrix import ModelMatrix
from purereg.execution.shard import Holdout
from purereg.families import Family
from purereg.inference.covariance import Covariance
from purereg.model.absorbed_content import absorbed_content, restored_absorbed
from purereg.model.caveats import Dependencies
from purereg.model.design_content import design_content, restored_columns
from purereg.model.plain import (
    Content,
    double_content,
    read_double,
    read_floats,
    read_matrix,
    require,
    trimmed,
)
from purereg.model.predictor import Predictor
from purereg.model.saved import Saved
from purereg.report.report import Report


def content_of(saved: Saved) -> Content:
    predictor, split = saved.predictor, saved.split
    design = design_content(predictor.columns, predictor.family)
    return {
        "report": saved.report.to_dict(),
        "design": design | _split_content(split) | {"fingerprint": dict(saved.fingerprint)},
        "basis": predictor.matrix.basis._asdict(),
        "predictor": _predictor_content(predictor),
        "typical": saved.typical,
        "cost_history": saved.cost_history,
    }


def restored(content: Content) -> Saved:
    saved = content["design"]
    columns = restored_columns(saved)
    family = columns.design.family
    matrix = ModelMatrix(columns, _basis(content["basis"], columns.design), family.outputs)
    report = Report.from_dict(content["report"])
    require(0 < report.level < 1, "its level is invalid")
    typical = _pairs(content["typical"])
    predictor = _predictor(content["predictor"], matrix, family)
    costs = read_floats(content["cost_history"])
    return Saved(predictor, report, typical, costs, _split(saved), _pairs(saved["fingerprint"]))


def _split_content(split: Holdout) -> Content:
    return {"split": list(split.shares), "seed": split.seed, "group_parts": dict(split.group_parts)}


def _split(saved: Content) -> Holdout:
    shares = tuple(map(int, saved["split"]))
    group_parts = {str(key): int(part) for key, part in saved["group_parts"].items()}
    are_shares = not shares or (len(shares) in (2, 3) and min(shares) > 0 and sum(shares) == 100)
    are_parts = all(0 < part < len(shares) for part in group_parts.values())
    require(are_shares and are_parts, "its split is invalid")
    return Holdout(shares, 0, int(saved["seed"]), group_parts)


def _basis(saved: Content, design: Design) -> Basis:
    basis = Basis(
        list(map(int, saved["exponents"])),
        read_floats(saved["centres"]),
        read_floats(saved["spreads"]),
        list(map(bool, saved["centred"])),
        read_floats(saved["shift"]),
    )
    sizes = [len(design.variables) + 1] * 3 + [len(design.effects), len(design.dense) + 1]
    fits = [len(field) for field in basis] == sizes
    require(
        fits and max(map(abs, basis.exponents)) <= MOST_EXPONENT, "its basis does not fit its terms"
    )
    return basis


def _predictor_content(predictor: Predictor) -> Content:
    dependencies, absorbed = predictor.dependencies, predictor.columns.absorbed
    return {
        "coefficients": double_content(predictor.coefficients),
        "inverse": _covariance_content(predictor.inverse),
        "robust": _covariance_content(predictor.robust),
        "dispersion": predictor.dispersion,
        "df": predictor.df,
        "rank": predictor.rank,
        "absorbed": absorbed and absorbed_content(absorbed),
        "dependencies": dependencies and _dependencies_content(dependencies),
    }


def _predictor(saved: Content, matrix: ModelMatrix, family: Family) -> Predictor:
    slots = matrix.columns.size
    inverse, robust = (_covariance(saved[key], matrix.size) for key in ("inverse", "robust"))
    dispersion, df = saved["dispersion"], saved["df"]
    if dispersion is not None:
        dispersion = read_floats([dispersion])[0]
        is_valid = bool(inverse) and dispersion >= 0 and (df is None or 0 < df < 2**63)
        require(is_valid, "its errors are invalid")
    dependencies = _dependencies(saved["dependencies"], slots)
    coefficients = read_double(saved["coefficients"], slots, matrix.outputs)
    rank = int(saved["rank"])
    if matrix.design.absorbed:
        relations = len(dependencies.tolerances) if dependencies else 0
        absorbed = restored_absorbed(saved["absorbed"], matrix.design, relations)
        matrix = matrix._replace(columns=matrix.columns.absorbing(absorbed))
    return Predictor(
        matrix, family, coefficients, inverse, robust, dispersion, df, rank, dependencies
    )


def _dependencies_content(dependencies: Dependencies) -> Content:
    return dependencies._asdict() | {"multiples": trimmed(dependencies.multiples)}


def _dependencies(saved: Content | None, slots: int) -> Dependencies | None:
    if saved is None:
        return None
    dropped, tolerances = list(map(int, saved["slots"])), read_floats(saved["tolerances"])
    require(all(0 <= slot < slots for slot in dropped), "its dropped terms are invalid")
    multiples = read_matrix(saved["multiples"], slots, len(tolerances))
    return Dependencies(dropped, multiples, tolerances)


def _covariance_content(covariance: Covariance | None) -> Content | None:
    if covariance is None:
        return None
    scale, root, middle, diagonal = covariance
    return {
        "scale": scale,
        "root": root and double_content(root),
        "middle": None if middle is None else trimmed(middle),
        "diagonal": None if diagonal is None else trimmed(diagonal),
    }


def _covariance(saved: Content | None, size: int) -> Covariance | None:
    if saved is None:
        return None
    root = None if saved["root"] is None else read_double(saved["root"], size, None)
    width = size if root is None else root.width
    middle = None if saved["middle"] is None else read_matrix(saved["middle"], width, width)
    diagonal = None if saved["diagonal"] is None else read_matrix(saved["diagonal"], size, 1)
    require(root is not None or middle is not None, "its covariance is missing")
    return Covariance(read_floats([saved["scale"]])[0], root, middle, diagonal)


def _pairs(saved: Content) -> dict[str, list[float]]:
    return {name: read_floats([first, second]) for name, (first, second) in saved.items()}
