"""Time zones. Times are searched in UTC, and results go back to the zone of their column."""

import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from .arrays import column_dtype, read_column
from .values import is_missing, read_numbers


def find_zone(column: Any) -> datetime.tzinfo | None:
    """The zone of a column of times as the user holds it, if it has one."""
    dtype = column_dtype(column)
    zone = getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None)
    if zone is None and (values := read_column("x", column)).dtype == object:
        zone = getattr(next((v for v in values if not is_missing(v)), None), "tzinfo", None)
    return read_zone(zone) if isinstance(zone, str) else zone


def zone_name(zone: datetime.tzinfo) -> str:
    """A name that `read_zone` takes. A zone that has none is shown as UTC."""
    if isinstance(zone, datetime.timezone):
        return datetime.datetime(2000, 1, 1, tzinfo=zone).strftime("%z")
    return getattr(zone, "key", None) or getattr(zone, "zone", None) or "UTC"


def read_zone(name: str) -> datetime.tzinfo:
    """The zone of an IANA name, or of an offset such as "+01:00"."""
    if name[0] in "+-":
        return datetime.datetime.strptime(name, "%z").tzinfo or datetime.UTC
    return datetime.UTC if name == "UTC" else ZoneInfo(name)


def in_zone_of(column: Any, times: np.ndarray) -> Any:
    """UTC times in a form that compares with `column`, whose values they lie among.

    With a zone, that is a DatetimeIndex for pandas and otherwise an array of datetimes.
    """
    if (zone := find_zone(column)) is None:
        return times
    if type(column).__module__.startswith("pandas"):
        import pandas as pd

        return pd.DatetimeIndex(times, tz="UTC").tz_convert(zone)
    if (times != times.astype("M8[us]")).any():
        gaps = np.diff(np.unique(read_numbers("x", read_column("x", column))))
        if (gaps < np.timedelta64(2, "us")).any() and (gaps % np.timedelta64(1, "us")).any():
            return times  # A datetime has no nanoseconds, and would cross one of these values.
    in_utc = (time.replace(tzinfo=datetime.UTC) for time in times.astype("M8[us]").tolist())
    return np.fromiter((time.astimezone(zone) for time in in_utc), object)
