# SPDX-License-Identifier: GPL-3.0-or-later
"""The ways in which a sample is stored."""

from __future__ import annotations

from dataclasses import dataclass

from ..sparsefft_python import SampleEncoding


@dataclass(frozen=True)
class SampleFormat:
    name: str
    part_type: str
    is_complex: bool
    big_endian: bool = False
    # Where a recorder departs from the type's. For an unsigned type it is the zero too.
    own_full_scale: float | None = None

    @property
    def part_bytes(self) -> int:
        return int(self.part_type[1:].rpartition("_")[2]) // 8

    @property
    def is_integer(self) -> bool:
        return self.part_type[0] != "f"

    @property
    def full_scale(self) -> float:
        if not self.is_integer:
            return 1.0
        # Receivers' unsigned samples have their zero between two codes.
        usual = 2.0 ** (8 * self.part_bytes - 1) - (0.5 if self.part_type[0] == "u" else 0)
        return self.own_full_scale or usual

    @property
    def zero(self) -> float:
        return self.full_scale if self.part_type[0] == "u" else 0

    @property
    def parts(self) -> int:
        return 2 if self.is_complex else 1

    def encoding(
        self, channels: int, wanted_parts: tuple[int, ...], conjugate: bool, double: bool
    ) -> SampleEncoding:
        """`wanted_parts` are the places of I and Q, or of a real sample, in an instant."""
        return SampleEncoding(
            part_type=self.part_type,
            big_endian=self.big_endian,
            zero=self.zero,
            full_scale=self.full_scale,
            parts=channels * self.parts,
            real_part=wanted_parts[0],
            imaginary_part=wanted_parts[1] if len(wanted_parts) > 1 else None,
            conjugate=conjugate,
            # Float32 holds the others exactly.
            to_double=double and self.part_type in ("i32", "u32", "f64"),
        )


RAW_FORMATS = {
    raw.name: raw
    for raw in (
        SampleFormat("cu8", "u8", is_complex=True),
        SampleFormat("cs8", "i8", is_complex=True),
        SampleFormat("cs16", "i16", is_complex=True),
        SampleFormat("cf32", "f32", is_complex=True),
        SampleFormat("cf64", "f64", is_complex=True),
        SampleFormat("s16", "i16", is_complex=False),
        SampleFormat("f32", "f32", is_complex=False),
        SampleFormat("cu16", "u16", is_complex=True),
        SampleFormat("cs32", "i32", is_complex=True),
        SampleFormat("complex16u", "u8", is_complex=True, own_full_scale=127),
    )
}
FORMATS = ("wav", *RAW_FORMATS)


def sigmf_datatype(part_type: str, is_complex: bool, big_endian: bool) -> str:
    order = "" if part_type[1:] == "8" else "_be" if big_endian else "_le"
    return ("c" if is_complex else "r") + part_type + order


SIGMF_FORMATS = {
    (name := sigmf_datatype(part, is_complex, big)): SampleFormat(name, part, is_complex, big)
    for part in ("f32", "f64", "i32", "i16", "u32", "u16", "i8", "u8")
    for is_complex in (True, False)
    for big in (True, False)
}
