"""One cell of text as a number or a date, and what is wrong with one that is neither."""

import math
import re
from datetime import date, datetime, timezone
from decimal import Decimal, InvalidOperation
from functools import lru_cache

# Besides "." and ",", a table's decimal mark can be undecided when its first rows show none.
EITHER = "either"
EITHER_IN_SEMICOLONS = "either;"

TRUTH_VALUES = {"True": 1.0, "TRUE": 1.0, "true": 1.0, "False": 0.0, "FALSE": 0.0, "false": 0.0}

_GROUPED = r"[-+]?[1-9]\d{0,2}%s\d{3}"
_ISO = (
    r"(\d{4})-(\d\d)-(\d\d)"
    r"(?:[T ](\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:Z|UTC|([-+])(\d\d)(?::?(\d\d))?)?)?"
)
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_OTHER_DATE = (
    r"(?i)(?:[a-z]+,? )?(?:\d{1,4}([-/.])\d\d?\1(?:\d\d?|\d{4})"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{2,4}})(?:[T ,]+\d\d?:\d\d.*)?"
    rf"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|\d\d?/(?:19|20)\d\d|{_MONTH}[- /]\d\d(?:\d\d)?"
    r"|\d\d?:[0-5]\d(?::[0-5]\d)?"
)
_DIGITS = r"(?:\d(?:[\d.,'’ \xa0\u202f\u2009]*\d)?|[.,]\d+)"
_CURRENCY = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺¢]|(?:USD|EUR|GBP|CHF|JPY|kr\.?|Rs\.?))"
_DRESSED = (
    rf"[-+−(]?\s?({_CURRENCY})?\s?[-+−]?{_DIGITS}(\s?)([^\d\s)+-][^\d\s)]{{0,11}}[23]?)?[-)]?"
)
_UNITS = r"(?i)[kmcµ]?[gmlswb]|kwh|lbs?|oz|ft|in|mi|min|h|k|%|°[cf]?|[$€£¥]|m[²2]|sqft"
_SPELLINGS = [
    mark.join(order) + time
    for order in (("%d", "%m", "%Y"), ("%m", "%d", "%Y"), ("%Y", "%m", "%d"), ("%d", "%b", "%Y"))
    for mark in "/.- "
    for time in ("", " %H:%M", " %H:%M:%S")
] + ["%b %d, %Y", "%B %d, %Y", "%d %B %Y", "%d/%m/%y", "%m/%d/%y"]
_SPELLINGS += ["%d-%b-%y", "%Y-%m", "%m/%Y", "%b-%y", "%b %Y", "%B %Y", "%H:%M", "%H:%M:%S"]
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def is_grouped(text: str, mark: str) -> bool:
    """Whether the mark could be separating thousands, as in 1,234."""
    return re.fullmatch(_GROUPED % re.escape(mark), text) is not None


def to_number(text: str, decimal: str = ".") -> float | None:
    if "_" in text:  # Python alone reads 1_000
        return None
    if decimal != ".":
        if decimal == "," and "." in text:
            return None
        if decimal != "," and is_grouped(text, ","):
            return None
        if decimal == EITHER_IN_SEMICOLONS and is_grouped(text, "."):
            return None
        text = text.replace(",", ".")
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return None


def is_number(text: str, decimal: str = ".") -> bool:
    """Words such as Nan and Infinity, which Python reads as floats, are not counted."""
    value = to_number(text, decimal)
    return value is not None and (math.isfinite(value) or text[-1].isdigit())


@lru_cache(maxsize=1 << 14)
def exact_value(label: str) -> Decimal | None:
    """A label's value. Long identifiers stay distinct, as they would not in a float."""
    try:
        return Decimal(label) if is_number(label) else None
    except InvalidOperation:
        return None


def number_label(value: float) -> str:
    return "" if value != value else repr(value + 0).removesuffix(".0")


def to_days(text: str, date_format: str | None = None) -> float | None:
    """Days since 1970-01-01, in UTC where the text gives an offset."""
    if date_format is not None:
        try:
            moment = datetime.strptime(text, date_format)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
            return (moment - _EPOCH).total_seconds() / 86400
        except (ValueError, re.error):
            pass
    match = re.fullmatch(_ISO, text)
    if match is None:
        return None
    year, month, day, hour, minute, second, sign, zone_hour, zone_minute = match.groups("0")
    seconds = float(second.replace(",", "."))
    if int(hour) > 24 or int(minute) > 59 or seconds >= 61:
        return None
    try:
        days = (date(int(year), int(month), int(day)) - _EPOCH.date()).days
    except ValueError:
        return None
    zone = (int(zone_hour) * 60 + int(zone_minute)) * (-1 if sign == "-" else 1)
    return (days * 86400 + (int(hour) * 60 + int(minute) - zone) * 60 + seconds) / 86400


def looks_like_date(text: str) -> bool:
    return len(text) < 60 and re.fullmatch(_OTHER_DATE, text) is not None


def dressing(text: str) -> str | None:
    """What makes text of a number: its unit or currency sign, or '' for separators alone.

    A unit that is well known, or set off by a space, comes back as 'unit'.
    """
    match = re.fullmatch(_DRESSED, text) if len(text) < 60 else None
    if match is None:
        return None
    currency, space, suffix = match.groups("")
    return "unit" if currency or (suffix and (space or re.fullmatch(_UNITS, suffix))) else suffix


def advice(text: str, decimal: str) -> str:
    """Name the likely reason why a cell is not a number, with its remedy."""
    if looks_like_date(text):
        fitting = [spelling for spelling in _SPELLINGS if to_days(text, spelling) is not None]
        options = " or ".join(f"--date-format '{s}'" for s in fitting[:2] or _SPELLINGS[:1])
        return f"It looks like a date or time: give its spelling, as in {options}."
    dress = dressing(text)
    if dress == "unit":
        return "It has a unit or a currency sign: save the column as plain numbers."
    if dress != "":
        return "Correct it, or pass it to --na if it marks a missing value."
    if text[0] == "(" or text[-1] == "-":
        return "It looks like a negative amount: write it with a leading minus sign."
    other = "." if decimal == "," or "," not in text else ","
    remedy = f"if '{other}' is the decimal mark, pass --decimal '{other}'"
    if is_number(text, other) and not is_grouped(text, other):
        return f"It has another decimal mark than the rest: {remedy}."
    return "It seems to have thousands separators: save the column without them" + (
        f", or {remedy}." if is_number(text, other) else "."
    )
