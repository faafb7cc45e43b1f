"""Counts a prompt's tokens with tiktoken."""

import logging
from collections.abc import Callable
from functools import cache

from skill_md.support.background import in_thread
from skill_md.support.hub import fetch

LOAD_SECONDS = 20
log = logging.getLogger(__name__)

Count = Callable[[str], int]


@cache
def token_counter(tokenizer: str) -> Count:
    """The function that counts tokens with this tokenizer, or estimates them if it can't be loaded."""
    try:
        # tiktoken's own downloads have no timeout.
        return in_thread(lambda: _load(tokenizer)).result(LOAD_SECONDS)
    except Exception as error:
        log.warning("The tokenizer %s is not available, so prompts are budgeted by bytes: %r", tokenizer, error)
        return _estimate


def _estimate(text: str) -> int:
    return len(text) // 3 if text.isascii() else len(text.encode()) * 3 // 4


def _load(tokenizer: str) -> Count:
    import tiktoken
    from tiktoken.load import data_gym_to_mergeable_bpe_ranks
    from tiktoken_ext.openai_public import r50k_pat_str

    if tokenizer == "gpt2":  # from the model hub, which more users can reach than tiktoken's host
        merges, vocabulary = (str(fetch("openai-community/gpt2", file)) for file in ("merges.txt", "vocab.json"))
        ranks = data_gym_to_mergeable_bpe_ranks(merges, vocabulary)
        encoding = tiktoken.Encoding(tokenizer, pat_str=r50k_pat_str, mergeable_ranks=ranks, special_tokens={})
    else:
        encoding = tiktoken.get_encoding(tokenizer)
    return lambda text: len(encoding.encode_ordinary(text))
