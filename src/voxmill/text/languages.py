"""Language tags, as people type them."""

from functools import lru_cache

_SAME_AS = {"jp": "ja", "kr": "ko", "cn": "zh", "en-us": "en", "zh-cn": "zh", "zh-hans": "zh"}
_SAME_AS |= {"ja-jp": "ja", "ko-kr": "ko", "english": "en", "chinese": "zh", "japanese": "ja"}


@lru_cache(1024)
def normalise_language(tag: str) -> str:
    """Lower case, without a region that is the usual one: `en-US` is `en`, `en_GB` is `en-gb`."""
    tag = tag.strip().lower().replace("_", "-")
    language, _, region = tag.partition("-")
    return language if language == region else _SAME_AS.get(tag, tag)
