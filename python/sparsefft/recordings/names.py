# SPDX-License-Identifier: GPL-3.0-or-later
"""What a file's name says of its samples, by the recorders' conventions."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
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
    "ogg": "wav",
    "aiff": "wav",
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
_URH_TUNING = rf"-(?P<center>{_URH_NUMBER})hz-(?P<rate>{_URH_NUMBER})sps"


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
    # Both write a Z after the local time.
    _Recorder("hackrf_transfer", rf"hackrf_(?P<local>\d{{8}}_\d{{6}})z_{_CENTER}hz_iq"),
    _Recorder("airspy_rx", rf"airspy_(?P<local>\d{{8}}_\d{{6}})z_{_CENTER}hz_iq"),
    _Recorder(
        "SigDigger",
        rf"sigdigger_(?:{_TIME}_)?(?P<rate>\d{{1,12}})_{_CENTER}_float32_iq",
        {"raw": "cf32"},
    ),
    _Recorder("SDR++", rf"baseband_{_CENTER}hz_"),
    _Recorder("kiwirecorder", rf"(?P<utc>\d{{8}}t\d{{6}})z_{_CENTER}(?:_.*)?_iq\."),
    _Recorder("kiwirecorder", r"(?P<utc>\d{8}t\d{6})z_\d+(?:_.*)?_[a-z]{2,4}\.wav"),
    _Recorder("SDRangel", r"(?P<utc>\d{4}-\d\d-\d\dt\d\d_\d\d_\d\d_\d{3})\.(?:wav|sdriq)"),
    _Recorder(
        "SatDump",
        rf"(?P<utc>\d{{4}}-\d\d-\d\d_\d\d-\d\d-\d\d(?:-\d{{3}})?)_(?P<rate>\d{{1,12}})sps_{_CENTER}hz",
        {"f32": "cf32", "s16": "cs16", "s8": "cs8", "u8": "cu8"},
    ),
    _Recorder("URH", rf"{_URH_TUNING}.*\.complex"),
    _Recorder("URH", rf"-\d{{8}}_\d{{6}}{_URH_TUNING}"),
)

# rtl_433 has no fixed form: a number's unit says what it is.
_QUANTITY = re.compile(
    rf"(?<![a-z0-9])(?<!\d\.)({_NUMBER})([kmg]?)(hz|sps|)(?![a-z0-9])", re.ASCII | re.IGNORECASE
)
_USUAL_PAIR = re.compile(rf"(?:^|_){_NUMBER}m_{_NUMBER}k(?![a-z0-9])", re.ASCII)
_DEMODULATED = re.compile(r"[._-](?:am|fm|i|q)\.(?:s16|f32)$")
# The 433 of 433,92MHz, or of URH's -433_92MHz. The end of a date is none.
_WHOLE_PART = re.compile(
    r"(?<![a-z0-9.])(?<!\d[-_])(?:\d{1,4},|(?<=-)\d{1,4}_)$", re.ASCII | re.IGNORECASE
)
# Of amateurs, and of broadcasters.
_METRE_BANDS = {f"{n}m" for n in (2, 4, 6, 10, 12, 15, 17, 20, 30, 40, 60, 80, 160, 630, 2200)}
_METRE_BANDS |= {f"{n}m" for n in (11, 13, 16, 19, 22, 25, 31, 41, 49, 75, 90, 120)}
# A frequency alone in a name can be a tone's or the rate, unless it is above receivers' rates.
_HIGHEST_USUAL_RATE, _HIGHEST_RTL_SDR_RATE = 70e6, 3.2e6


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
        return _facts_in_units(path.name, file_format)
    return NameFacts(format=file_format)


@dataclass(frozen=True)
class _Quantity:
    hz: float
    text: str
    # As written, with what may be its whole part.
    longer_text: str

    @property
    def has_unit(self) -> bool:
        return self.text.lower().endswith(("hz", "sps"))


def _facts_in_units(name: str, file_format: str | None) -> NameFacts:
    """By rtl_433's rules, but for what people also write with another meaning."""
    centres: list[_Quantity] = []
    rates: list[_Quantity] = []
    for match in _QUANTITY.finditer(name):
        number, prefix, unit = map(str.lower, match.groups())
        may_be_fraction = prefix and unit and number.isdigit() and len(number) <= 3
        before = _WHOLE_PART.search(name[: match.start()]) if may_be_fraction else None
        longer_text = (before[0] if before else "") + match[0]
        found = _Quantity(_hertz(number + prefix) or 0, match[0], longer_text)
        if unit == "hz" or (prefix, unit) == ("m", ""):
            centres.append(found)
        elif unit == "sps" or prefix == "k":
            rates.append(found)

    is_demodulated = bool(_DEMODULATED.search(name.lower()))
    bands = [one for one in centres if one.text in _METRE_BANDS]
    centres = [] if is_demodulated else [one for one in centres if one not in bands] or bands
    is_own = is_demodulated or file_format == "cu8"
    causes = {
        "center_freq": _doubt_of(centres) or _doubt_of_centre(centres, rates, is_own),
        "sample_rate": _doubt_of(rates) or _doubt_of_rate(rates, centres, is_own),
    }
    centre = centres[0].hz if centres and not causes["center_freq"] else None
    rate = rates[0].hz if rates and not causes["sample_rate"] else None
    origin = "the rtl_433 name" if centre or rate else "the name"
    doubts = {option: cause for option, cause in causes.items() if cause}
    return NameFacts(origin, file_format, rate or None, centre, doubts=doubts)


def _doubt_of(found: list[_Quantity]) -> str:
    if len(distinct := {one.hz: one.text for one in found}) > 1:
        return f"it has both {' and '.join(distinct.values())}"
    if found and found[0].longer_text != found[0].text:
        return f"{found[0].longer_text} may be one number or two"
    return ""


def _doubt_of_centre(centres: list[_Quantity], rates: list[_Quantity], is_own: bool) -> str:
    if not centres:
        return ""
    centre = centres[0]
    if centre.text in _METRE_BANDS:
        return f"{centre.text} may be a band's wavelength"
    if not rates and centre.hz <= (_HIGHEST_RTL_SDR_RATE if is_own else _HIGHEST_USUAL_RATE):
        return f"{centre.text} alone may be a rate or a tone"
    return _doubt_of_pair(centre, rates[0]) if rates else ""


def _doubt_of_rate(rates: list[_Quantity], centres: list[_Quantity], is_own: bool) -> str:
    if not rates:
        return ""
    rate = rates[0]
    if centres and centres[0].text not in _METRE_BANDS:
        return _doubt_of_pair(centres[0], rate)
    return (
        "" if is_own or rate.has_unit else f"{rate.text} alone may be a frequency or a length"
    )


def _doubt_of_pair(centre: _Quantity, rate: _Quantity) -> str:
    """A receiver's band does not reach below 0 Hz."""
    is_odd = 0 < centre.hz < rate.hz / 2 and not rate.has_unit
    return f"{rate.text} and {centre.text} may be the other way round" if is_odd else ""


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
