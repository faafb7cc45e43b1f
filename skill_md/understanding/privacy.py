"""What may be a secret in a message that is about no skill with one."""

from contextlib import suppress

from skill_md.catalog.skills import Catalog
from skill_md.support.masking import MASK
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.types import BadValue, Conventions


def without_secrets(text: str, catalog: Catalog, conventions: Conventions) -> str:
    """Masks whatever has the form of any skill's secret, such as a code that is sent too late."""
    for value_type in (each for each in catalog.secret_types if not is_free_text(each)):
        with suppress(BadValue):
            for mention in sorted(Utterance(text, conventions).mentions(value_type), reverse=True):
                text = text[: mention.start] + MASK + text[mention.end :]
    return text
