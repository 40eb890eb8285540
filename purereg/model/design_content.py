"""A model's terms, family and levels as plain values for its file, and back."""

from purereg import limits
from purereg.data.chunk import Kind, Request
from purereg.design.columns import Columns, SeparatedLevel
from purereg.design.design import Design
from purereg.design.levels import Levels
from purereg.design.sides import Side
from purereg.design.where import Where
from purereg.families import Family, family_of
from purereg.formula.learned import LEARNED_TERMS
from purereg.formula.nodes import Node, backticked
from purereg.formula.parser import parse_saved
from purereg.formula.terms import Terms, resolved
from purereg.model.plain import (
    Content,
    read_floats,
    read_texts,
    require,
)


def design_content(columns: Columns, family: Family) -> Content:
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


def restored_columns(saved: Content) -> Columns:
    design = _design(saved)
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


def _node(text: str, *refused_kinds: str) -> Node:
    """Saved columns are always in backticks, so a bare name can only be the constant."""
    node = resolved(parse_saved(text), lambda n: n if n.kind == "column" else Node("number", "pi"))
    require(bool(node.columns()) and node.kind not in refused_kinds, "a term is invalid")
    return node
