"""One cell of text as a date, and the formats that fit dates which are not ISO."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timezone
from itertools import product

_ZONE = r" ?(?:Z|UTC|([-+])(\d\d)(?::?(\d\d))?)?"
_SECONDS = r"(\d\d(?:[.,]\d+)?)"
_ISO_EXTENDED = rf"(\d{{4}})-(\d\d)-(\d\d)(?:[T ](\d\d?):(\d\d)(?::{_SECONDS})?{_ZONE})?"
# Without its time, the basic form is just a number of eight digits.
_ISO_BASIC = rf"(\d{{4}})(\d\d)(\d\d)T(\d\d)(?::?(\d\d)(?::?{_SECONDS})?)?{_ZONE}"
_MONTH = r"(?:jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*\.?"
_OTHER_DATE = (
    r"(?i)(?:[a-z]+,? )?(?:\d{1,4}([-/.])\d\d?\1(?:\d\d?|\d{4})"
    rf"|\d\d?(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{2,4}})(?:[T ,]+\d\d?:\d\d.*)?"
    rf"|(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|\d\d?/(?:19|20)\d\d|{_MONTH}[- /]\d\d(?:\d\d)?"
    r"|\d\d?:[0-5]\d(?::[0-5]\d)?"
)
_LONGEST_DATE = 60
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_SECONDS_A_DAY = 86400


def to_days(text: str, date_format: str | None = None) -> float | None:
    """Days since 1970-01-01, in UTC where the text gives an offset. ISO dates are always read."""
    if date_format is not None:
        try:
            moment = datetime.strptime(text, date_format)
            moment = moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
            return (moment - _EPOCH).total_seconds() / _SECONDS_A_DAY
        except (ValueError, re.error):
            pass
    match = re.fullmatch(_ISO_EXTENDED, text) or re.fullmatch(_ISO_BASIC, text)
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
    minutes = int(hour) * 60 + int(minute) - zone
    return (days * _SECONDS_A_DAY + minutes * 60 + seconds) / _SECONDS_A_DAY


def looks_like_date(text: str) -> bool:
    return len(text) < _LONGEST_DATE and re.fullmatch(_OTHER_DATE, text) is not None


def fitting_formats(text: str, column: Sequence[str]) -> list[str]:
    """Of the usual formats that read this cell, those that read the most of its column."""
    counts = {
        spelling: sum(to_days(cell, spelling) is not None for cell in column)
        for spelling in _usual_formats()
        if to_days(text, spelling) is not None
    }
    return [spelling for spelling, count in counts.items() if count == max(counts.values())]


def _usual_formats() -> Iterator[str]:
    orders = ["%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y"]
    orders += ["%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y"]
    days = [order.replace(" ", mark) for order, mark in product(orders, "/.- ")]
    days += ["%b %d, %Y", "%B %d, %Y", "%d%b%Y", "%d. %B %Y"]
    times = ["", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"]
    for weekday, day, time in product(["", "%a, ", "%A, ", "%a "], days, times):
        yield weekday + day + time
    months = ["%Y %m", "%m %Y", "%b %y", "%b %Y", "%B %y", "%B %Y"]
    yield from (month.replace(" ", mark) for month, mark in product(months, "-/ "))
    yield from ["%H:%M", "%H:%M:%S", "%M:%S"]
