"""What search knows of English beyond the index's stemmer."""

import re

# What holds a question together, and says nothing of its subject.
FILLERS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by can could
    d did didn do does doesn doing don during each for from had has have having he her here hers him his how i if
    in into is isn it its just ll m me more most my no nor not of on or other our re s she should so some such t
    than that the their them then there these they this those through to too us ve very was wasn we were what
    when where whether which while who whom why will with would you your""".split()  # noqa: SIM905
)
# People ask for work in the present tense, and remember it in the past.
_IRREGULAR = """
    begin began begun, bind bound, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, draw drew drawn, drive drove driven, feel felt, find found, forget forgot
    forgotten, freeze froze frozen, give gave given, grow grew grown, hang hung, hide hid hidden, hold held, index
    indices, keep kept, know knew known, lose lost, make made, meet met, override overrode overridden, overwrite
    overwrote overwritten, pay paid, rebuild rebuilt, redo redid redone, rerun reran, rewind rewound, rewrite rewrote
    rewritten, run ran, sell sold, send sent, show shown, sleep slept, speak spoke spoken, spend spent, stick stuck,
    take took taken, teach taught, tell told, think thought, throw threw thrown, undo undid undone, win won, write
    wrote written
"""
_FAMILIES = {word: family.split() for family in _IRREGULAR.split(",") for word in family.split()}
_SHORTEST_ADVERB = 7
# The stemmer takes "status" and "alias" for plurals.
_ENDS_IN_S = re.compile(r"(\w{2,}[^aeiou]us|\w+ias)(es|ed|ing)?")


def other_forms(word: str) -> tuple[str, ...]:
    """Those that do not share its stem."""
    if word.endswith("ly") and len(word) >= _SHORTEST_ADVERB:
        return (word[:-2],)
    if match := _ENDS_IN_S.fullmatch(word):
        return (match[1],) if match[2] else (f"{word}es",)
    return tuple(each for each in _FAMILIES.get(word, ()) if each != word)
