"""A model as plain values, and back. Reading checks them, as a file may have been edited."""

from purereg import limits
from purereg.data.chunk import Kind, Request
from purereg.design.basis import MOST_EXPONENT, Basis
from purereg.design.columns import Columns, SeparatedLevel
from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.design.model_matrix import ModelMatrix
from purereg.design.sides import Side
from purereg.design.where import Where
from purereg.execution.shard import Holdout
from purereg.families import Family, family_of
from purereg.formula.learned import LEARNED_TERMS
from purereg.formula.nodes import Node, backticked
from purereg.formula.parser import parse_saved
from purereg.formula.terms import Terms, resolved
from purereg.inference.covariance import Covariance
from purereg.model.absorbed_content import absorbed_content, restored_absorbed
from purereg.model.caveats import Dependencies
from purereg.model.plain import (
    Content,
    double_content,
    read_double,
    read_floats,
    read_matrix,
    read_texts,
    require,
    trimmed,
)
from purereg.model.predictor import Predictor
from purereg.model.saved import Saved
from purereg.report.report import Report


def content_of(saved: Saved) -> Content:
    predictor, split = saved.predictor, saved.split
    design = _design_content(predictor.columns, predictor.family)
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
    columns = _columns(saved, _design(saved))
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


def _design_content(columns: Columns, family: Family) -> Content:
    design = columns.design
    terms, request = design.terms, design.request
    return {
        "family": family.name,
        "link": family.link.name,
        "settings": {name: getattr(family, name) for name in family.settings},
        "classes": list(family.classes),
        "response": terms.response.spelled(backticked),
        "terms": [[part.spelled(backticked) for part in term] for term in terms.terms],
        "intercept": design.intercept,
        "offset": terms.offset and terms.offset.spelled(backticked),
        "absorbed": [[part.spelled(backticked) for part in term] for term in terms.absorbed],
        "polynomials": [[part.spelled(backticked) for part in own] for own in terms.polynomials],
        "learned": [terms.learned[part].state for part in terms.learning_parts()],
        "where": request.where and request.where.condition.written(backticked),
        "sides": {side.value: name for side, name in design.sides.items()},
        "by_position": design.by_position,
        "kinds": {name: kind.value for name, kind in request.kinds.items()},
        "na": request.na,
        "date_format": request.date_format,
        **request.learned(),
        "levels": [levels.labels for levels in columns.levels],
        "combinations": [
            [factors, sorted(cells)] for factors, cells in columns.combinations.items()
        ],
        "separated": columns.separated,
    }


def _design(saved: Content) -> Design:
    family = family_of(saved["family"], saved["link"])
    settings = {name: read_floats([saved["settings"][name]])[0] for name in family.settings}
    family = family.replace(**settings, classes=read_texts(saved["classes"]))
    if family.takes_trials:
        family = family.replace(categorical=bool(family.classes))
    count = len(family.classes)
    require(
        2 <= count <= family.most_classes if family.categorical else not count,
        "its classes are invalid",
    )
    kinds = {name: Kind(kind) for name, kind in saved["kinds"].items()}
    na = None if saved["na"] is None else tuple(read_texts(saved["na"]))
    date_format = None if saved["date_format"] is None else str(saved["date_format"])
    sides = {Side(side): name for side, name in saved["sides"].items()}
    where = None if saved["where"] is None else Where(_node(saved["where"], "factor", "learned"))
    request = Request(kinds, na, date_format, where=where).with_learned(saved)
    design = Design(_terms(saved), request, family, sides)
    design.by_position = bool(saved["by_position"])
    needed = {*design.inputs, *design.response_columns, *read_texts(list(sides.values()))}
    require(needed <= kinds.keys(), "its columns do not fit its terms")
    return design


def _terms(saved: Content) -> Terms:
    most = limits.TERMS + limits.WIDE_COEFFICIENTS
    require(len(saved["terms"]) <= most and all(saved["terms"]), "its terms are invalid")
    terms = Terms(
        _node(saved["response"], "learned"),
        tuple(tuple(map(_node, term)) for term in saved["terms"]),
        bool(saved["intercept"]),
        None if saved["offset"] is None else _node(saved["offset"], "factor", "learned"),
        absorbed=tuple(
            tuple(_node(part, "factor", "learned") for part in term) for term in saved["absorbed"]
        ),
        polynomials=tuple(tuple(map(_node, powers)) for powers in saved["polynomials"]),
    )
    require(all(terms.polynomials), "its polynomials are invalid")
    parts, states = terms.learning_parts(), saved["learned"]
    require(len(parts) == len(states), "its knots do not fit its terms")
    learned = {
        part: LEARNED_TERMS[part.text](len(part.basis()), read_floats(state))
        for part, state in zip(parts, states)
    }
    return terms._replace(learned=learned)


def _columns(saved: Content, design: Design) -> Columns:
    levels = [Levels(read_texts(labels)) for labels in saved["levels"]]
    require(len(levels) == len(design.factors) and all(levels), "its levels do not fit its terms")
    size = sum(design.column_counts(list(map(len, levels))))
    require(size <= limits.WIDE_COEFFICIENTS + limits.COEFFICIENTS, "it has too many coefficients")
    combinations = {
        tuple(factors): set(map(tuple, cells)) for factors, cells in saved["combinations"]
    }
    require(combinations.keys() <= set(design.interacting), "its combinations do not fit its terms")
    separated = [SeparatedLevel(int(f), str(n), int(limit)) for f, n, limit in saved["separated"]]
    for factor, _, limit in separated:
        is_known = 0 <= factor < len(levels) and 0 <= limit < len(design.family.limits)
        require(is_known, "its separated levels do not fit its terms")
    return Columns(design, levels, combinations, separated)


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
        "dependencies": dependencies
        and dependencies._replace(multiples=trimmed(dependencies.multiples))._asdict(),  # type: ignore[arg-type]
    }


def _predictor(saved: Content, matrix: ModelMatrix, family: Family) -> Predictor:
    slots = matrix.columns.size
    inverse, robust = (_covariance(saved[key], matrix.size) for key in ("inverse", "robust"))
    dispersion, df = saved["dispersion"], saved["df"]
    if dispersion is not None:
        dispersion = read_floats([dispersion])[0]
        is_valid = bool(inverse) and dispersion >= 0 and (df is None or 0 < df < 2**63)
        require(is_valid, "its errors are invalid")
    dependencies = saved["dependencies"]
    if dependencies is not None:
        dropped, tolerances = (
            list(map(int, dependencies["slots"])),
            read_floats(dependencies["tolerances"]),
        )
        require(all(0 <= slot < slots for slot in dropped), "its dropped terms are invalid")
        multiples = read_matrix(dependencies["multiples"], slots, len(tolerances))
        dependencies = Dependencies(dropped, multiples, tolerances)
    coefficients = read_double(saved["coefficients"], slots, matrix.outputs)
    rank = int(saved["rank"])
    if matrix.design.absorbed:
        relations = len(dependencies.tolerances) if dependencies else 0
        absorbed = restored_absorbed(saved["absorbed"], matrix.design, relations)
        matrix = matrix._replace(columns=matrix.columns.absorbing(absorbed))
    return Predictor(
        matrix, family, coefficients, inverse, robust, dispersion, df, rank, dependencies
    )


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


def _node(text: str, *refused_kinds: str) -> Node:
    """Saved columns are always in backticks, so a bare name can only be the constant."""
    node = resolved(parse_saved(text), lambda n: n if n.kind == "column" else Node("number", "pi"))
    require(bool(node.columns()) and node.kind not in refused_kinds, "a term is invalid")
    return node


def _pairs(saved: Content) -> dict[str, list[float]]:
    return {name: read_floats([first, second]) for name, (first, second) in saved.items()}
