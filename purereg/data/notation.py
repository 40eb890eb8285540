"""Numbers as people write them: with a decimal mark, grouped digits, and a currency sign or %."""

import re
from typing import NamedTuple

from purereg.data import cells

SPACES = " \xa0\u202f\u2009"
_NEVER_DECIMAL = SPACES + "'’"  # so between groups of three digits they are thousands separators
_SYMBOLS, _CODES = "$€£¥₹₩₽₺¢₪₫₴₦₱฿", r"USD|EUR|GBP|CHF|JPY|kr\.?|Rs\.?|zł|Kč"
_CURRENCY = rf"[A-Z]{{0,2}}[{_SYMBOLS}]|{_CODES}"
_ANY_SIGN = rf"[%{_SYMBOLS}]|{_CODES}"
_DIGITS = rf"\d(?:[\d.,{_NEVER_DECIMAL}]*\d)?\.?|[.,]\d+"
_AMOUNT = (
    rf"(?P<outer>[-+−(]?)\s?(?P<before>{_CURRENCY})?\s?(?P<inner>[-+−(]?)"
    rf"(?P<digits>(?:{_DIGITS})(?:[eE][-+]?\d+)?)\s?(?P<after>%|{_CURRENCY})?(?P<close>\)?)"
)
_GROUPS = (
    r"(?P<whole>[-+−]?[1-9]\d{0,2}(?P<separator>\D)\d{3}(?:(?P=separator)\d{3})*"
    r"|[-+−]?[1-9]\d?(?:,\d\d)+,\d{3})"  # in India, 12,34,567
    r"(?P<fraction>(?:[.,]\d+)?)"
)
_WITH_SUFFIX = (
    rf"[-+−(]?\s?({_CURRENCY})?\s?[-+−]?(?:{_DIGITS})(\s?)([^\d\s)+-][^\d\s)]{{0,11}}[23]?)?[-)]?"
)
_UNITS = r"(?i)[kmcµ]?[gmlswb]|kwh|lbs?|oz|ft|in|mi|min|h|k|%|°[cf]?|[$€£¥]|m[²2]|sqft"
_LONGEST_AMOUNT = 60


class Notation(NamedTuple):
    """How the numbers of a column are written."""

    decimal: str = "."
    thousands: str = ""  # empty while it is not known whether 1,234 is a whole number
    sign: str = ""  # which every cell carries

    def value(self, text: str) -> float | None:
        if not self.sign:
            return self._bare_value(text)
        sign, digits = split_sign(text)
        return self._amount(text, digits) if sign == self.sign else None

    def value_with_any_sign(self, text: str) -> float | None:
        value = self._bare_value(text)
        if value is not None:
            return value
        sign, digits = split_sign(text)
        return self._amount(text, digits) if sign else None

    def separator_in(self, text: str) -> str:
        """The thousands separator that a cell holds, if any."""
        digits = split_sign(text)[1]
        match = None if cells.is_number(digits, self.decimal) else re.fullmatch(_GROUPS, digits)
        if match is None or self.value_with_any_sign(text) is None:
            return ""
        return match["separator"] or ","

    def _amount(self, text: str, digits: str) -> float | None:
        if self.decimal != "," and groups_with_commas(text):
            return POINT._bare_value(digits)
        return self._bare_value(digits)

    def _bare_value(self, text: str) -> float | None:
        value = cells.to_number(text, self.decimal)
        if value is not None or not text[-1:].isdigit():
            return value
        match = re.fullmatch(_GROUPS, text)
        if match is None:
            return None
        separator, fraction = match["separator"] or ",", match["fraction"]
        if separator in (self.decimal, fraction[:1]):
            return None
        is_plain = bool(fraction) or match["whole"].count(separator) > 1
        if separator in self.thousands + _NEVER_DECIMAL or (separator in ".," and is_plain):
            return cells.to_number(match["whole"].replace(separator, "") + fraction, self.decimal)
        return None


POINT, COMMA = Notation(".", ","), Notation(",", ".")


def split_sign(text: str) -> tuple[str, str]:
    """A cell's one currency sign or %, and the rest. Accountants write ($5) for -$5."""
    may_have_sign = len(text) < _LONGEST_AMOUNT and re.search(_ANY_SIGN, text)
    match = re.fullmatch(_AMOUNT, text) if may_have_sign else None
    if match is None or bool(match["before"]) == bool(match["after"]):
        return "", text
    minus = match["outer"] + match["inner"]
    if match["close"]:
        if minus != "(" or match["after"] == "%":
            return "", text
        minus = "-"
    return match["before"] or match["after"], minus + match["digits"]


def groups_with_commas(text: str) -> bool:
    """Who puts $, £ or ¥ in front of 1,234 means a whole number."""
    return "," in text and text.lstrip("-+−( ").startswith(("$", "£", "¥"))


def dressing(text: str) -> str | None:
    """What makes text of a number: its suffix, or '' for separators alone.

    A currency sign, or a unit that is well known or set off by a space, comes back as 'unit'.
    """
    match = re.fullmatch(_WITH_SUFFIX, text) if len(text) < _LONGEST_AMOUNT else None
    if match is None:
        return None
    currency, space, suffix = match.groups("")
    is_unit = suffix and (space or re.fullmatch(_UNITS, suffix))
    return "unit" if currency or is_unit else suffix
