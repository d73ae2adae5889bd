"""Finds faults in a transcript alone: a recogniser's loop, or a language other than its tag."""

from functools import lru_cache

from voxmill.patterns import compiled_on_use
from voxmill.text.scripts import bare_language, scripts_of, syllables_by_script

# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words, so a letter is a token.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff'"
_TOKEN = compiled_on_use(f"[{_UNSPACED}]|(?:[^\\W{_UNSPACED}]+|[{_MARKS}])+")
_ASCII_TOKENS = bytes(
    ord(letter.lower() if letter.isalnum() or letter == "'" else " ")
    for letter in map(chr, range(128))
).ljust(256)
_UNSPACED_LETTER = compiled_on_use(f"[{_UNSPACED}]")
_LETTERS_PER_WORD = 2

_LEAST_SHARE = 0.5
_LEAST_SHARE_BESIDE_LATIN = 0.1  # Names and loanwords are in Latin letters everywhere.
_MOST_HAN_ALONE = 10  # Japanese and Korean have names and headings in Han, but no sentences.
_MOST_KANA_IN_CHINESE = 0.2
_COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "en": "a an and are as at be been but by for from had has have he her his i in is it me my "
        "no not of on or she so that the there they this to was we were what which who with you",
        "es": "a al como con de del el en era es esta está ha la las le lo los me mi más no o para "
        "pero por que qué se si sin son su sus te un una y ya yo",
        "fr": "a au avec ce dans de des du elle en est et il je la le les mais me ne nous on ou "
        "par pas plus pour que qui se son sont sur tu un une vous y à",
        "de": "aber als am an auch auf das dem den der des die du ein eine er es für hat ich im in "
        "ist mit nicht sich sie sind so und von war was wie wir zu",
        "it": "a al che ci come con da dei del della di e era gli ha ho i il in la le lo ma mi nel "
        "non o per più se si sono su un una è",
        "pt": "a ao as com como da das de do dos e ela ele em era eu foi mais mas me na no não o "
        "os para por que se seu sua um uma é",
        "nl": "aan als dat de die een en er het hij ik in is je maar met naar niet of om ook op "
        "te van voor was we wat ze zijn",
    }.items()
}
_FOREIGN_WORDS = {
    language: frozenset[str]().union(*_COMMON_WORDS.values()) - words
    for language, words in _COMMON_WORDS.items()
}
_LEAST_FOREIGN_WORDS = 3


@lru_cache(maxsize=1)  # Both checks of a clip read its tokens.
def tokens_of(text: str) -> list[str]:
    if text.isascii():
        return text.encode().translate(_ASCII_TOKENS).decode().split()
    return _TOKEN.findall(text.lower())


def find_loop(tokens: list[str]) -> tuple[str, int] | None:
    """Return a phrase that repeats more often than people would say it, and its count."""
    if len(tokens) - len(set(tokens)) < 3:  # Then no more pairs come twice, either.
        return None
    pairs = list(zip(tokens, tokens[1:], strict=False))  # noqa: RUF007 - faster than pairwise
    if len(pairs) - len(set(pairs)) < 3:
        return None
    last_seen: dict[tuple[str, str], int] = {}
    searched_to: dict[int, int] = {}
    for index, pair in enumerate(pairs):
        period = index - last_seen.get(pair, index)
        last_seen[pair] = index
        if not period or index < searched_to.get(period, 0):
            continue
        start, stop = index - period, index
        while start and tokens[start - 1] == tokens[start - 1 + period]:
            start -= 1
        while stop < len(tokens) and tokens[stop] == tokens[stop - period]:
            stop += 1
        searched_to[period] = stop
        if (times := (stop - start) // period) < 2:
            continue
        phrase = tokens[start : start + period]
        is_unspaced = _UNSPACED_LETTER.match(phrase[0])
        words = period / _LETTERS_PER_WORD if is_unspaced else period
        if times >= _too_many(words) and not (
            len(phrase[0]) == period == 1 and phrase[0].isdigit()
        ):
            return ("" if is_unspaced else " ").join(phrase), times
    return None


def foreign_writing(text: str, tag: str) -> str | None:
    """Name the script or language of the text, if it does not fit the language tag."""
    if not (expected := scripts_of(tag)):
        return None
    language = bare_language(tag)
    if not (text.isascii() and "Latin" in expected) and (
        script := _other_script(text, expected, language)
    ):
        return script
    return _other_language(tokens_of(text), language) if language in _COMMON_WORDS else None


def _other_script(text: str, expected: frozenset[str], language: str) -> str | None:
    found = syllables_by_script(text)
    found.pop("Digit", None)
    total = sum(found.values())
    if foreign := found.keys() - expected:
        script = max(sorted(foreign), key=found.__getitem__)
        share = 1 - sum(found[name] for name in foreign) / total
        least = _LEAST_SHARE_BESIDE_LATIN if script == "Latin" else _LEAST_SHARE
        if script == "Kana" and "Han" in expected:
            least = 1 - _MOST_KANA_IN_CHINESE
        if share < least:
            return f"{script} script"
    is_han_alone = found.get("Han", 0) > _MOST_HAN_ALONE and not found.keys() & {"Kana", "Hangul"}
    if language in ("ja", "ko") and is_han_alone:
        return "Han script alone, as Chinese is"
    return None


def _too_many(words: float) -> int:
    """Return how many repeats make a loop. The longer the phrase, the fewer."""
    return 8 if words < 1 else 5 if words < 2 else 3 if words < 4 else 2


def _other_language(tokens: list[str], language: str) -> str | None:
    """Name another language of the Latin script, if its commonest words dominate the tokens."""
    if len(_FOREIGN_WORDS[language].intersection(tokens)) < _LEAST_FOREIGN_WORDS:
        return None
    words, native = set(tokens), _COMMON_WORDS[language]
    others = words - native
    count, other = max((len(others & common), name) for name, common in _COMMON_WORDS.items())
    if count >= _LEAST_FOREIGN_WORDS and count > 2 * len((words & native) - _COMMON_WORDS[other]):
        return f"{other!r}, to judge by its words"
    return None
