"""Which of two labels a question asks for, as far as its words tell."""

import re

_ENDINGS = ("e", "y", "s", "es", "ed", "er", "est", "ing", "ly", "ness", "ier", "iest", "ily", "iness")
_NEGATIONS = {"not", "less", "least", "t"}  # the last is what remains of "isn't"
_NEGATION_REACH = 3  # words before a label, as in "not quite as gentle"
_FILLERS = {"the", "and", "with", "one", "movement", "video"}
_OTHER_WORDS = {"intact": "natural normal upright", "inverted": "upside flipped", "scrambled": "jumbled"}


def asks_for_other(question: str, target: str, other: str) -> bool:
    """Whether the question asks for `other`, as "gentler" and "less abrupt" do where the target is `abrupt`.

    The first label named in the question proper decides. Without any, nothing speaks against the target.
    """
    if question == default_question(target):
        return False
    clauses = re.split(r"(?<=[.?!:])\s+|(?=\bwhich\b)", question, flags=re.IGNORECASE)
    asking = [clause for clause in clauses if "?" in clause or clause.lower().startswith("which")]
    for clause in (*reversed(asking), question):
        words = _words(clause)
        mentions = _by_own_words(words, target, other) or _by_whole_labels(words, target, other)
        if mentions:
            place, label = min(mentions)
            is_negated = not _NEGATIONS.isdisjoint(words[max(place - _NEGATION_REACH, 0) : place])
            return (label == other) != is_negated
    return False


def default_question(target: str) -> str:
    return f"Which movement is “{target}”?"


def _by_own_words(words: list[str], target: str, other: str) -> list[tuple[int, str]]:
    """Where a word stands that only one of the labels has, and that label."""
    mentions = []
    for label, rival in ((target, other), (other, target)):
        own = {word for word in _words(label) if len(word) > 2 and word not in _FILLERS} - set(_words(rival))
        own |= {synonym for word in own for synonym in _OTHER_WORDS.get(word, "").split()}
        for place, word in enumerate(words):
            if word in own or (word not in _words(rival) and any(_is_form_of(word, each) for each in own)):
                mentions.append((place, label))
    return mentions


def _by_whole_labels(words: list[str], target: str, other: str) -> list[tuple[int, str]]:
    """The same for labels without a word of their own, such as "sit to stand" beside "stand to sit"."""
    for label in sorted((target, other), key=len, reverse=True):
        parts = _words(label)
        places = range(len(words) - len(parts) + 1) if parts else ()
        found = [(place, label) for place in places if all(map(_is_form_of, words[place:], parts))]
        if found:
            return found
    return []


def _words(text: str) -> list[str]:
    """In lower case, but for a capital letter by itself, which is a name and no article."""
    return [word if len(word) == 1 else word.casefold() for word in re.findall(r"[^\W_]+", text)]


def _is_form_of(word: str, label: str) -> bool:
    return not _stems(word).isdisjoint(_stems(label)) or (len(label) > 4 and word.startswith(label))


def _stems(word: str) -> set[str]:
    stems = {word.removesuffix(ending) for ending in _ENDINGS}
    stems |= {re.sub(r"(.)\1$", r"\1", stem) for stem in stems}  # as in "running"
    return {word} | {stem for stem in stems if len(stem) > 2}
