import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import purereg
from purereg import PureregError, limits
from purereg.formula.nodes import backticked
from purereg.formula.parser import parse_formula, parse_saved
from test_formula import DATA


@pytest.mark.parametrize(
    ("formula", "advice"),
    [
        ("y ~ g %in% h", "a + a:b"),
        ('y ~ I(g %in% c("p"))', "Compare with each value"),
        ("y ~ g/h", "a + a:b"),
        ("y ~ cut(a, 3)", "I(x > 10)"),
        ("y ~ scale(a)", "standardized="),
        ("y ~ s(a)", "ns(x, 4)"),
        ("y ~ np.log(a)", "Write log(...)"),
        ("y ~ C(g, Treatment('q'))", "ref="),
        ("y ~ relevel(g, 'q')", "ref="),
        ("y ~ as.factor(n)", "Write factor(...)"),
        ("cbind(a, b) ~ g", "trials="),
        ("y ~ a + (1 | g)", "no random effects"),
        ("y ~ ifelse(a > 2, 1, 0)", "A condition is 1 or 0"),
        ("y ~ I(g = 'p')", "Compare with =="),
        ("y ~ I(a > 1 and b > 1)", "Write & for and"),
        ("y ~ I(not a > 1)", "! for not"),
        ("y ~ a > 2", "inside I(...)"),
        ("y ~ log(a, 2)", "one argument"),
        ("y ~ I(g == 'p)", "never closed"),
        ("y ~ I('lot area' > 2)", "backticks"),
        ("y ~ ns(a, knots=2)", "ns(x, 3)"),
        ("y ~ bs(a, 2)", "from 3"),
        ("y ~ ns(a, 3)^2", "several columns"),
        ("ns(y, 3) ~ a", "cannot be the response"),
        ("y ~ ns(a, 100):ns(b, 100)", "limit of 5,000 terms"),
        ("y ~ " + " + ".join(f"offset(a/{i})" for i in range(1, 2000)), "limit of 150"),
    ],
    ids=lambda text: text[:30],
)
def test_syntax_that_formulas_lack_is_named(formula, advice):
    with pytest.raises(PureregError) as raised:
        purereg.fit(DATA, formula)
    assert advice in str(raised.value)


@pytest.mark.parametrize(
    "right",
    [
        "I(" + "!" * (limits.NESTING - 2) + "a > 2)",
        "abs(" * limits.NESTING + "a" + ")" * limits.NESTING,
        "poly(" + "a + " * limits.OPERATORS + "b, 2)",
        "ns(" + "a + " * limits.OPERATORS + "b, 2)",
        "I(" + "a > 2 | " * (limits.OPERATORS // 2 - 1) + "b > 2)",
        ". - g",
    ],
    ids=lambda right: right[:8],
)
def test_formulas_at_the_limits_survive_saving(tmp_path, right):
    data = DATA | {"e\u0301 `\\": DATA["b"][::-1]}
    model = purereg.fit(data, f"y ~ {right}")
    model.save(tmp_path / "model.json")
    assert purereg.load(tmp_path / "model.json").predict(data) == model.predict(data)


_texts = st.text("ab'\"\\` \n=", max_size=5).map(
    lambda text: "`g` == '" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
)
_expressions = st.recursive(
    st.sampled_from(["`a`", "`b`", "2", "1e-7"]) | _texts,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from([*"+-*/^<>&|", "==", "<="]), inner)
        | st.builds("{}({})".format, st.sampled_from(["", "-", "!", "log2"]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=400)
@given(_expressions)
def test_an_expression_is_read_back_as_it_is_spelled(text):
    try:
        node = parse_formula(text).response
    except PureregError as error:
        assert str(error).startswith("Cannot read the formula.")
    else:
        assert parse_saved(node.spelled(backticked)) == node
