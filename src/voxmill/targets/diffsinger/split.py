"""Which items are for validation. An item's key is `<dataset number>:<name>`."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from voxmill.corpus.chance import uniform

_MOST_PER_SPEAKER = 5  # The trainer synthesises every validation item, every time.
_TRAIN_PER_VALID = 20


def name_of(key: str) -> str:
    return key.partition(":")[2]


_PASSES: tuple[Callable[[str, str], bool], ...] = (
    lambda key, rule: key == rule,
    lambda key, rule: name_of(key) == rule,
    # Without its colon, a rule such as `0` would take the whole of dataset 0.
    lambda key, rule: ":" in rule and key.startswith(rule),
    lambda key, rule: name_of(key).startswith(rule),
)


def match_rules(keys: Iterable[str], rules: Sequence[str]) -> tuple[list[str], list[str]]:
    """The keys that `test_prefixes` select, in the trainer's order, and the rules left unused."""
    ordered, unused, chosen = sorted(keys), list(dict.fromkeys(rules)), []
    for matches in _PASSES:
        found = {rule: [key for key in ordered if matches(key, rule)] for rule in unused}
        chosen += [key for matched in found.values() for key in matched]
        unused = [rule for rule, matched in found.items() if not matched]
    return list(dict.fromkeys(chosen)), unused


def pick(speakers: Mapping[str, str], phonemes: Mapping[str, Iterable[str]]) -> list[str]:
    """A few keys of each speaker, chosen by a hash of their names.

    Where it can, this leaves every speaker and every phoneme a clip to be learnt from.
    """
    sizes = Counter(speakers.values())
    quotas = {
        speaker: min(max(size // _TRAIN_PER_VALID, 1), _MOST_PER_SPEAKER, size - 1)
        for speaker, size in sizes.items()
    }
    left = Counter(phoneme for key in speakers for phoneme in set(phonemes[key]))
    ranked = sorted(speakers, key=lambda key: (uniform("valid", name_of(key)), key))
    chosen = []
    for key in ranked:
        own = set(phonemes[key])
        if quotas[speakers[key]] and all(left[phoneme] > 1 for phoneme in own):
            chosen.append(key)
            quotas[speakers[key]] -= 1
            left.subtract(own)
    fallback = [min(ranked, key=lambda key: sizes[speakers[key]] == 1)]
    return sorted(chosen or fallback, key=lambda key: (int(key.partition(":")[0]), key))
