"""Takes a message's free text: the passages that it points at, or the answer to a question for some."""

from skill_md.contract.cues import LABEL
from skill_md.contract.model import Parameter
from skill_md.locales import phrases
from skill_md.understanding.commands import opens_with_objection
from skill_md.understanding.extraction.boundaries import Boundaries, words_outside
from skill_md.understanding.extraction.codes import with_codes
from skill_md.understanding.extraction.free_text import Passage, find_passages, trimmed
from skill_md.understanding.extraction.phrases import Guessed, is_plain, phrase_parameters, without_frame
from skill_md.understanding.extraction.scan import Scan
from skill_md.understanding.extraction.spans import DAYS
from skill_md.values.finding import is_free_text
from skill_md.values.patterns import shape_of
from skill_md.values.text import HAN, fillers, fold, tokens

# The chance that a parameter is given, where a mark says so and nothing shows where the value ends.
MARKED = 0.2
# A guess above this chance at a part of an answer keeps the whole answer from being taken for the value.
RIVAL = 0.3


def find_texts(scan: Scan, *, insists: bool) -> list[Passage] | Passage:
    """The passages of free text, or the one that is the whole answer to the open question."""
    boundaries = Boundaries(scan.folded, scan.spans, scan.cues, scan.small_words, scan.held.keys())
    passages, asked = find_passages(scan.contract, scan.utterance), scan.asked
    # "the title is …" and the skill's own trigger only introduce the text.
    opening = scan.folded[: min((passage.start for passage in passages), default=0)]
    is_introduced = bool(passages) and scan.known_words >= set(tokens(opening))
    passages = _with_phrases(scan, [*map(boundaries.cut, passages)], is_introduced)
    passages, has_codes = with_codes(scan, passages)
    if not asked or not is_free_text(asked.type) or (scan.is_bare and scan.spans):
        return passages
    if has_codes and not words_outside(scan.folded, [*passages, *scan.spans], scan.small_words):
        return passages
    if asked.type.kind == "string" and passages and is_introduced:
        return passages
    answer = boundaries.cut(_whole_answer(scan, asked))
    if asked.name not in phrase_parameters(scan.contract):
        return answer
    answer = without_frame(answer, scan.folded)
    if _is_only_value(scan, answer, passages, insists):
        return answer
    if all(each.name != asked.name for each in passages):
        scan.found.unsure[asked.name] = 0
    return passages


def is_description(scan: Scan) -> bool:
    """Whether an answer describes something, and does not ask for the skill again. A trigger may have its words."""
    if not scan.asked or scan.asked.name in phrase_parameters(scan.contract):
        return False
    in_title = {word for title in scan.contract.title.texts for word in tokens(fold(title))} - fillers()
    return not (in_title.intersection(tokens(scan.folded)) or phrases("speech", "wishes").search(scan.folded))


def take_texts(scan: Scan, passages: list[Passage]) -> list[Passage]:
    """Take each passage as its parameter's value, and return those that hold more than small words."""
    texts: dict[str, list[str]] = {}
    taken, by_name = [], scan.contract.by_name
    for passage in sorted(passages, key=lambda each: each.start):
        start, end = passage.start, passage.end
        if by_name[passage.name].type.kind == "string" and passage.by not in ("quotes", "reader"):
            start, end = trimmed(scan.utterance.text, start, end, leads=passage.by == "mark")
        if not fillers().issuperset(tokens(scan.folded[start:end])):
            texts.setdefault(passage.name, []).append(scan.utterance.text[start:end])
            taken.append(passage)
    for name, items in texts.items():
        scan.take(name, items if by_name[name].type.many and len(items) > 1 else items[-1])
    if len(taken) > 1 or words_outside(scan.folded, taken, set()):
        scan.found.guessed |= {
            each.name: each.chance for each in sorted(taken, key=lambda each: -each.chance) if each.by == "reader"
        }
    return taken


def _with_phrases(scan: Scan, passages: list[Passage], is_introduced: bool) -> list[Passage]:
    """Check the passages of phrases against the local reader's guesses, and add the guesses that are sure.

    A mark or a name shows where a phrase starts, and not where it ends. The local reader sees both.
    """
    names, folded = phrase_parameters(scan.contract), scan.folded
    exact = [
        each
        for each in passages
        if each.name not in names or each.by == "quotes" or folded[: each.start].rstrip()[-1:] in (":", "=")
    ]
    led = (each for each in passages if each.by == "lead" and each not in exact)
    exact += [each for each in led if is_plain(folded[slice(*trimmed(scan.utterance.text, each.start, each.end))])]
    guessed = _guessed_phrases(scan, exact)
    kept = []
    for each in (each for each in passages if each not in exact):
        start, end = trimmed(scan.utterance.text, each.start, each.end, leads=each.by == "mark")
        if any(other.name == each.name or (other.start < end and start < other.end) for other in guessed):
            continue
        is_whole = is_plain(folded[start:end]) and not phrases("acts", "clause_end").search(folded, start, end)
        if is_whole and (is_introduced or not scan.guesses):
            kept.append(each)
        else:
            scan.found.unsure[each.name] = MARKED
    return [*exact, *kept, *guessed]


def _guessed_phrases(scan: Scan, exact: list[Passage]) -> list[Passage]:
    """The phrases that the local reader is sure of. One that would replace a value in passing is only a candidate."""
    if not scan.guesses:
        return []
    guesses = Guessed(scan.contract, scan.utterance, scan.guesses, scan.asking).passages(exact)
    kept = []
    for guess in (each for each in guesses if not (_holds_code(scan, each) or _is_day(scan, each))):
        text = scan.utterance.text[guess.start : guess.end]
        if not _is_stray(scan, guess):
            kept.append(guess)
        elif fold(text) != fold(str(scan.held[guess.name])):
            scan.found.candidates[guess.name] = (scan.held[guess.name], text)
    return kept


def _holds_code(scan: Scan, guess: Passage) -> bool:
    """Whether a guess holds another parameter's code or email address, and so is no name."""
    for span in (each for each in scan.spans if each.start < guess.end and guess.start < each.end):
        types = [scan.contract.by_name[name].type for name, mention in span.mentions.items() if mention.readings]
        # A code may be part of a name, as in "Room 20002", but not after a comma.
        is_apart = span.start <= guess.start or scan.folded[: span.start].rstrip().endswith(",")
        is_code = is_apart and guess.end <= span.end
        if any(each.kind in ("email", "url") or (is_code and shape_of(each)) for each in types):
            return True
    return False


def _is_day(scan: Scan, guess: Passage) -> bool:
    """Whether a guess is another parameter's day or time and no more, as in "sorry not tomorrow, Thursday"."""
    return any(span.kind in DAYS and span.start <= guess.start and guess.end <= span.end for span in scan.spans)


def _is_stray(scan: Scan, guess: Passage) -> bool:
    """Whether a guess would replace a held value in passing, while another question is open. Then the user picks."""
    if scan.asking in (None, guess.name) or not isinstance(scan.held.get(guess.name), str):
        return False
    is_named = any(scan.cues[guess.name].anywhere(scan.folded, LABEL))
    return not (is_named or phrases("speech", "change").search(scan.folded) or opens_with_objection(scan.folded))


def _whole_answer(scan: Scan, asked: Parameter) -> Passage:
    """The whole message as the text that was asked for, less the "to" of "to York"."""
    first, _, rest = scan.folded.partition(" ")
    is_string = asked.type.kind == "string"
    leads = rest and is_string and first in fillers() and first in scan.cues[asked.name].tokens
    start = len(first) + 1 if leads and phrases("speech", "before_value").fullmatch(f" {first} ") else 0
    answer = Passage(asked.name, start, len(scan.folded), is_string, "answer")
    if asked.name in phrase_parameters(scan.contract) and scan.spans:  # and less the postcode of "Ann Lee, 10001"
        last = scan.spans[-1]
        before, is_last = scan.folded[: last.start].rstrip(), not tokens(scan.folded[last.end :])
        if is_last and before.endswith(",") and _holds_code(scan, Passage("", last.start, last.end)):
            return answer._replace(end=len(before) - 1)
    return answer


def _is_only_value(scan: Scan, answer: Passage, passages: list[Passage], insists: bool) -> bool:
    """Whether the answer to a question for a phrase is that phrase as a whole."""
    text = scan.folded[answer.start : answer.end]
    if any(each.name != answer.name for each in passages) and not insists:
        return False
    if not passages:
        guesses = scan.guesses.spans.get(answer.name, ()) if scan.guesses else ()
        rivals = (Passage("", each.start, each.end) for each in guesses if each.chance > RIVAL)
        others = (each for each in rivals if (each.start, each.end) != (answer.start, answer.end))
        has_rival = any(not _holds_code(scan, each) for each in others)
        return insists or (is_plain(text) and not has_rival)
    # With no spaces between words, a cut that leaves characters beside it has more likely cut the value.
    outside = [Passage("", 0, answer.start), *passages, Passage("", answer.end, len(scan.folded))]
    around = words_outside(scan.folded, outside, scan.cues[answer.name].tokens)
    is_cut = bool(around) and (HAN.match(around[0]) or (insists and not scan.small_words >= set(around)))
    return bool(is_cut) and is_plain(text) and not scan.contract.by_name[answer.name].type.many
