"""Recognises a file of timed labels, such as a .lab of phones, that stands in for a transcript."""

import re

from voxmill.corpus.clip import Fault
from voxmill.patterns import compiled_on_use

_TIME = r"\d{1,12}(?:[.,]\d{1,20})?(?:e[-+]?\d\d?)?"
_ROW = compiled_on_use(
    rf"({_TIME})[ \t]+({_TIME})(?:\s|$)"  # HTK, HTS, TIMIT and Audacity
    rf"|\d+\.\d+[ \t]+\S+$"  # Ends alone
    rf"|\S+[ \t]+\w[ \t]+\d+\.\d+[ \t]+\d+\.\d+[ \t]+\S"  # CTM
)
_HEADER = compiled_on_use(r'#|#!MLF!#|"\S+"|\.|\\\t.*|(?:separator|nfields|signal) \S+')
_FULL_CONTEXT = compiled_on_use(r"\w\^[\w@]{1,9}-[\w@]{1,9}\+[\w@]{1,9}=|\w\+\w{1,9}/A:")
# Each label starts where the one before it ends, though the lines have been joined.
_JOINED_ROWS = compiled_on_use(rf"({_TIME}) ({_TIME}) [^\d\s]\S* \2 {_TIME} [^\d\s]")
_TIMIT_SPAN = compiled_on_use(r"0 \d{4,9} (?=\S+ [^\n]*$)")
TIMED_LABELS = Fault(
    "bad-text",
    "It holds phone times or other timed labels, and no text: {}. Write a transcript, or name "
    "the ending of the files that have one with --text-extension.",
)


def is_timed(text: str) -> bool:
    """Say whether most of a text's first lines are times with a label."""
    if not ("\n" in text or "+" in text or text[:1].isdigit()):
        return False
    lines = (line.strip() for line in text[:4000].split("\n"))
    rows = [line for line in lines if line and not _HEADER.fullmatch(line)]
    if not rows or _FULL_CONTEXT.search(rows[0]):
        return bool(rows)
    if len(rows) > 1:
        timed = sum(map(_is_row, rows))
        return timed > 1 and timed > len(rows) * 0.6
    # One line such as "1914 1918 war" needs more: tabs, fractions of seconds, or a start at 0.
    lone = r"[\d.]+\t[\d.]+\t|\d+\.\d\d+ \d+\.\d\d+ [^\d\s]\S*$|0 \d{4,} [^\d\s]\S*$"
    return _is_row(rows[0]) and bool(re.match(lone, rows[0]) or _JOINED_ROWS.match(rows[0]))


def without_span(text: str) -> str:
    """Remove the first and last sample, which TIMIT writes before a sentence."""
    return text[span.end() :] if (span := _TIMIT_SPAN.match(text)) else text


def _is_row(line: str) -> bool:
    if not (row := _ROW.match(line)):
        return False
    return not row[1] or float(row[1].replace(",", ".")) <= float(row[2].replace(",", "."))
