"""What to say about syntax that formulas do not have, much of which R or Python does."""

from purereg.errors import option, quoted
from purereg.formula.functions import FUNCTIONS
from purereg.formula.learned import LEARNED_TERMS
from purereg.formula.nodes import CONDITIONS
from purereg.formula.tokens import Token

Advice = tuple[str, str]  # the problem, and its remedy

BACKTICKS = (
    "Put a name with spaces or signs in backticks, as in `lot area`, "
    "and the formula in single quotes so that the shell leaves them alone."
)
ARITHMETIC = "Arithmetic goes inside I(...), as in I(a / b) or I((x - 5)^2)."
LOGIC_WORDS = 'Write & for and, | for or, and ! for not, as in x > 1 & !(g == "a").'
_MEMBERSHIP = (
    "There is no test of membership.",
    'Compare with each value, as in g == "a" | g == "b". For b nested in a, write a + a:b.',
)
SECOND_BAR = (
    "A formula has one bar, and no instrumental variables.",
    "Join the effects with +, as in y ~ x | firm + year. A condition goes inside I(...).",
)
BASELINE = 'To choose the baseline, write factor(job, ref="worker").'
FACTOR_ARGUMENT = (
    "factor takes a column, and perhaps ref. Contrasts are always to a baseline.",
    BASELINE,
)
_OPERATORS = "Arithmetic has + - * / and ^."
# By the token that stands where a name should: as in 'lot area', ~a, a <> b and a // b.
IN_PLACE_OF_A_NAME = {
    "text": BACKTICKS,
    "~": "One ~ stands between the response and the terms, as in y ~ x. For not, write !.",
    ">": "Comparisons are < <= > >= == and !=.",
    "/": _OPERATORS,
}

_INSTEAD_OF_FUNCTIONS = {
    "as.character ordered Categorical category": "For categories, write factor(x).",
    "relevel Treatment": BASELINE,
    "as.numeric as.integer as.double float int": "A column of numbers is read as numbers, and "
    'I(g == "a") is 1 or 0.',
    "as.Date date Date to_datetime": 'Write a date in quotes, as in d >= "2024-01-31".',
    "cut qcut": "For steps, write I(x > 10) + I(x > 20), and for a smooth curve ns(x, 4).",
    "scale center standardize mean sd": "Write the numbers out, as in I((x - 50) / 10). "
    f"{option('standardized')} reports coefficients per standard deviation.",
    "s te lo cr cc rcs pspline": "For a smooth curve, write ns(x, 4) or bs(x, 5).",
    "cbind": "A formula has one response. For successes out of trials, make the successes the "
    f"response, and pass {option('family', 'binomial')} and {option('trials', 'COLUMN')}.",
    "ifelse if_else where": "A condition is 1 or 0, so write I(x > 10), or I(x * (x > 10)).",
    "pmax pmin max min maximum minimum": "For max(x - 10, 0), write I((x - 10) * (x > 10)).",
    "is.na isna isnull notna notnull": "Rows with a missing value in a column that is used are "
    "left out by themselves.",
    "c isin": _MEMBERSHIP[1],
    "interaction": "For an interaction, write a:b.",
    "ln": "The natural logarithm is log(x).",
    "pow power square": "For a power, write x^2.",
    "Q": BACKTICKS,
    "not": LOGIC_WORDS,
}


def on_unknown_function(name: str) -> Advice:
    if "%in%" in name:
        return _MEMBERSHIP
    problem = f"There is no function {quoted(name)} here."
    bare = name.replace("$", ".").rpartition(".")[2]  # as in np.log
    for known in (*FUNCTIONS, *LEARNED_TERMS, "factor", "poly", "offset", "I"):
        if bare.lower() == known.lower() and name != known:
            return problem, f"Write {known}(...)."
    for names, remedy in _INSTEAD_OF_FUNCTIONS.items():
        if {name, bare}.intersection(names.split()):
            return problem, remedy
    terms = ", ".join(["factor", "poly", *LEARNED_TERMS, "offset"])
    return problem, f"Functions are {', '.join(FUNCTIONS)}. Terms are {terms} and I.\n{BACKTICKS}"


def after_terms(token: Token, enclosed: bool) -> Advice | None:
    """For an operator that works in expressions, and not between terms."""
    if token.kind == "/":
        return "A formula cannot divide terms.", f"{ARITHMETIC} For b nested in a, write a + a:b."
    if token.kind == "|" and enclosed:
        return "There are no random effects.", (
            "For an effect for each group, write y ~ x | g. For errors that allow for groups, "
            f"pass {option('cluster', 'g')}."
        )
    if token.kind in CONDITIONS and token.kind != "|":  # a bar sets off the absorbed effects
        return "A condition cannot stand among terms.", "Put it inside I(...), as in I(x > 10)."
    return None


def on_unexpected(token: Token) -> Advice | None:
    """None if there is no more to say than what was expected."""
    word = token.text.lower() if token.kind == "name" else ""
    if word == "in" or word.startswith("%in%"):
        return _MEMBERSHIP
    if word in ("and", "or", "not"):
        return f"There is no operator {quoted(token.text)}.", LOGIC_WORDS
    if word.startswith("%"):
        return f"There is no operator {quoted(token.text)}.", _OPERATORS
    if token.kind == "=":
        return "A single = has no meaning here.", (
            "Compare with ==, <= or >=. Between the response and the terms stands ~."
        )
    if token.kind == ",":
        return "There is no place for a comma here.", (
            "A function takes one argument, + joins terms, and & joins conditions."
        )
    if token.kind in ("'", '"', "`"):
        return f"This {token.kind} is never closed.", BACKTICKS
    if token.kind == "[":
        return "There is no indexing.", f"To choose rows, pass {option('where')}.\n{BACKTICKS}"
    return None
