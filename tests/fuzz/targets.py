# SPDX-License-Identifier: GPL-3.0-or-later
from collections.abc import Callable
from typing import NamedTuple

from . import files, messages, words


class Target(NamedTuple):
    # Takes bytes and a folder. Returns whether the product took them, and raises on a bug.
    attempt: Callable
    seeds: Callable
    is_json: bool


TARGETS = {
    "wav": Target(files.try_wav, files.wav_seeds, is_json=False),
    "sigmf": Target(files.try_sigmf, files.sigmf_seeds, is_json=True),
    "sdriq": Target(files.try_sdriq, files.sdriq_seeds, is_json=False),
    "meta": Target(files.try_meta, files.meta_seeds, is_json=False),
    "archive": Target(files.try_archive, files.archive_seeds, is_json=False),
    "packed": Target(files.try_packed, files.packed_seeds, is_json=False),
    "names": Target(files.try_name, files.name_seeds, is_json=False),
    "words": Target(words.try_words, words.word_seeds, is_json=False),
    "messages": Target(messages.try_messages, messages.message_seeds, is_json=True),
}
