# SPDX-License-Identifier: GPL-3.0-or-later
"""What a file's name says of its samples, by the recorders' conventions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import PurePath

from .formats import FORMATS
from .packing import plain_name

# The ending of each format, and other programs' endings for the same.
_ENDINGS = {name: name for name in FORMATS} | {
    "cfile": "cf32",
    "fc32": "cf32",
    "fc64": "cf64",
    "sc32": "cs32",
    "sc16": "cs16",
    "sc8": "cs8",
    "rf64": "wav",
    "w64": "wav",
    "flac": "wav",
    "sdriq": "sdriq",
    # URH counts the bits of I and Q together.
    "complex": "cf32",
    "complex16s": "cs8",
    "complex16u": "complex16u",
    "complex32s": "cs16",
    "complex32u": "cu16",
}
_PREFIXES = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}

_NUMBER = r"\d{1,12}(?:\.\d{1,12})?"
_CENTER = rf"(?P<center>{_NUMBER}[kmg]?)"
# Without its Z, the time is local.
_TIME = r"(?:(?P<utc>\d{8}_\d{6})z|(?P<local>\d{8}_\d{6}))"
_URH_NUMBER = r"\d{1,12}(?:[._,]\d{1,12})?[kmg]?"


@dataclass(frozen=True)
class _Recorder:
    name: str
    # Of the name in lower case. Its groups are `center`, `rate`, and `utc` or `local`.
    pattern: str
    # Those that mean something else, or something only, in its names.
    endings: Mapping[str, str] = field(default_factory=dict)


# The first that matches counts. The frequency in the name of demodulated audio, such as
# SDR#'s _AF.wav, Gqrx's .wav and SDR++'s audio_, is no centre.
_RECORDERS = (
    _Recorder(
        "Gqrx",
        rf"gqrx_(?P<utc>\d{{8}}_\d{{6}})_{_CENTER}_(?P<rate>{_NUMBER})_fc",
        {"raw": "cf32"},
    ),
    _Recorder("SDR#", rf"sdrsharp_{_TIME}_{_CENTER}hz_iq"),
    _Recorder("HDSDR", rf"hdsdr_{_TIME}_{_CENTER}hz_rf"),
    _Recorder("SDRuno", rf"sdruno_{_TIME}_{_CENTER}hz"),
    _Recorder("SDRconnect", rf"sdrconnect_iq_{_TIME}_{_CENTER}hz"),
    _Recorder("SDR++", rf"baseband_{_CENTER}hz_"),
    _Recorder("kiwirecorder", rf"(?P<utc>\d{{8}}t\d{{6}})z_{_CENTER}(?:_.*)?_iq\."),
    _Recorder("kiwirecorder", r"(?P<utc>\d{8}t\d{6})z_\d+(?:_.*)?_[a-z]{2,4}\.wav"),
    _Recorder("SDRangel", r"(?P<utc>\d{4}-\d\d-\d\dt\d\d_\d\d_\d\d_\d{3})\.(?:wav|sdriq)"),
    _Recorder(
        "SatDump",
        rf"(?P<utc>\d{{4}}-\d\d-\d\d_\d\d-\d\d-\d\d(?:-\d{{3}})?)_(?P<rate>\d{{1,12}})sps_{_CENTER}hz",
        {"f32": "cf32", "s16": "cs16", "s8": "cs8", "u8": "cu8"},
    ),
    _Recorder("URH", rf"-(?P<center>{_URH_NUMBER})hz-(?P<rate>{_URH_NUMBER})sps.*\.complex"),
)

# rtl_433 has no fixed form: a number's unit says what it is.
_QUANTITY = re.compile(
    rf"(?<![a-z0-9])(?<!\d\.)({_NUMBER})([kmg]?)(hz|sps|)(?![a-z0-9])", re.ASCII | re.IGNORECASE
)
_USUAL_PAIR = re.compile(rf"(?:^|_){_NUMBER}m_{_NUMBER}k(?![a-z0-9])", re.ASCII)
_DEMODULATED = re.compile(r"[._-](?:am|fm)\.(?:s16|f32)$")
_METRE_BANDS = {f"{n}m" for n in (2, 4, 6, 10, 11, 12, 15, 17, 20, 30, 40, 60, 80, 160, 630)}
# A frequency alone in a name can be a tone's or the rate, unless it is above receivers' rates.
_HIGHEST_USUAL_RATE = 70e6


@dataclass(frozen=True)
class NameFacts:
    origin: str = "the name"
    format: str | None = None
    sample_rate: float | None = None
    center_freq: float | None = None
    utc_seconds: float | None = None
    # What a clock in an unnamed zone showed, counted as if it were UTC.
    local_seconds: float | None = None
    # Why a number in the name is not taken, by the option that settles it.
    doubts: Mapping[str, str] = field(default_factory=dict)


def facts_in_name(path: PurePath) -> NameFacts:
    path = plain_name(path)
    name, ending = path.name.lower(), path.suffix[1:].lower()
    file_format = _ENDINGS.get(ending)
    for recorder in _RECORDERS:
        if match := re.search(recorder.pattern, name, re.ASCII):
            fields = match.groupdict()
            return NameFacts(
                f"the {recorder.name} name",
                recorder.endings.get(ending, file_format),
                _hertz(fields.get("rate")) or None,
                _hertz(fields.get("center")),
                _seconds(fields.get("utc")),
                _seconds(fields.get("local")),
            )
    # rtl_433 writes raw samples only.
    if file_format not in ("wav", "sdriq") and (file_format or _USUAL_PAIR.search(name)):
        return replace(_facts_in_units(path.name), format=file_format)
    return NameFacts(format=file_format)


def _facts_in_units(name: str) -> NameFacts:
    """By rtl_433's rules, but for what people also write with another meaning."""
    centres: dict[float | None, str] = {}
    rates: dict[float | None, str] = {}
    for match in _QUANTITY.finditer(name):
        number, prefix, unit = map(str.lower, match.groups())
        if unit == "hz" or (prefix, unit) == ("m", ""):
            centres[_hertz(number + prefix)] = match[0]
        elif unit == "sps" or prefix == "k":
            rates[_hertz(number + prefix)] = match[0]

    doubts = {}
    is_own = name.lower().endswith(".cu8")
    if _DEMODULATED.search(name.lower()):
        centres = {hz: text for hz, text in centres.items() if not hz}
        is_own = True
    bands = [text for text in centres.values() if text in _METRE_BANDS]
    centres = {hz: text for hz, text in centres.items() if text not in bands}
    if bands and not centres:
        doubts["center_freq"] = f"{bands[0]} may be a band's wavelength"
    for option, found in (("center_freq", centres), ("sample_rate", rates)):
        if len(found) > 1:
            doubts[option] = f"it has both {' and '.join(found.values())}"
    if not is_own and len(centres) + len(rates) == 1:
        ((hz, text),) = (centres | rates).items()
        if centres and (hz or 0) < _HIGHEST_USUAL_RATE:
            doubts["center_freq"] = f"{text} alone may be a rate or a tone"
        elif text[-1] in "kK":
            doubts["sample_rate"] = f"{text} alone may be a frequency or a length"
    centre, rate = (
        None if option in doubts else next(iter(found), None)
        for option, found in (("center_freq", centres), ("sample_rate", rates))
    )
    origin = "the rtl_433 name" if centre or rate else "the name"
    return NameFacts(origin, None, rate or None, centre, doubts=doubts)


def _hertz(text: str | None) -> float | None:
    if text is None:
        return None
    number = text.rstrip("kmg")
    return float(Decimal(re.sub("[_,]", ".", number)) * _PREFIXES[text[len(number) :]])


def _seconds(text: str | None) -> float | None:
    """The digits run from the year to the second or the millisecond."""
    digits = re.sub(r"\D", "", text or "")
    try:
        moment = datetime.strptime(digits.ljust(17, "0"), "%Y%m%d%H%M%S%f")
    except ValueError:
        return None
    return moment.replace(tzinfo=timezone.utc).timestamp()
