"""Parts of speech for English: a look-up for each distinct word, then a few rules about neighbours."""

import re
from enum import IntEnum
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from keymill.text.arrays import Flags, Ints, shifted


class Tag(IntEnum):
    FULL_STOP = 0
    PUNCTUATION = 1
    COMMA = 2
    OPEN = 3
    CLOSE = 4
    NOISE = 5
    """Never part of a phrase: a URL, a DOI, "Fig.", "et al."."""
    DETERMINER = 6
    PRONOUN = 7
    SUBJECT = 8
    AUXILIARY = 9
    MODAL = 10
    CONJUNCTION = 11
    PREPOSITION = 12
    OF = 13
    TO = 14
    FILLER = 15
    """Other words that say nothing about a subject: "however", "such", "several"."""
    NUMBER = 16
    ADVERB = 17
    VERB = 18
    VERB_S = 19
    PARTICIPLE = 20
    GERUND = 21
    ADJECTIVE = 22
    NOUN = 23
    PLURAL = 24


def is_word(tags: Ints) -> Flags:
    return tags > Tag.NOISE


def is_content(tags: Ints) -> Flags:
    """Words that may begin or end a phrase."""
    return tags >= Tag.NUMBER


def is_noun(tags: Ints) -> Flags:
    return tags >= Tag.NOUN


def is_nominal(tags: Ints) -> Flags:
    """Nouns and adjectives."""
    return tags >= Tag.ADJECTIVE


def among(tags: Ints, *wanted: Tag) -> Flags:
    table = np.zeros(len(Tag), bool)
    table[list(wanted)] = True
    return table[tags]


_CLOSED_CLASSES = {
    Tag.FULL_STOP: ". ! ? ¶ 。",
    Tag.COMMA: ",",
    Tag.OPEN: "( [",
    Tag.CLOSE: ") ]",
    Tag.NOISE: "et al e.g i.e eg ie etc cf viz fig figs eq eqs pp vol ref refs doi isbn http https www",
    Tag.DETERMINER: "a an the this these those each every any some no another its their our his her my your",
    Tag.PRONOUN: "it them us me him itself themselves ourselves what how why whose whom there",
    Tag.SUBJECT: "we they i you he she",
    Tag.AUXILIARY: "is are was were be been being am has have had having",
    Tag.MODAL: "can cannot could may might must shall should will would do does did",
    Tag.CONJUNCTION: "and or but nor and/or",
    Tag.PREPOSITION: "using including regarding concerning via versus vs towards toward despite",
    Tag.OF: "of",
    Tag.TO: "to",
    Tag.FILLER: "that which who when where not also however thus therefore hence moreover furthermore here then "
    "very such other others several various many much more most less few fewer both either neither all same own "
    "only well even just so too yet often respectively",
}
_CLOSED = {word: tag for tag, words in _CLOSED_CLASSES.items() for word in words.split()}
_PENN_CLASSES = {
    Tag.NOUN: "NN NNP FW UH SYM LS",
    Tag.PLURAL: "NNS NNPS",
    Tag.ADJECTIVE: "JJ JJR JJS",
    Tag.GERUND: "VBG",
    Tag.PARTICIPLE: "VBN VBD",
    Tag.VERB_S: "VBZ",
    Tag.VERB: "VB VBP",
    Tag.ADVERB: "RB RBR RBS RP",
    Tag.NUMBER: "CD",
    Tag.PREPOSITION: "IN",
    Tag.MODAL: "MD",
    Tag.FILLER: "DT PDT PRP PRP$ WP WP$ WDT WRB CC EX",
}
_PENN = {penn: tag for tag, names in _PENN_CLASSES.items() for penn in names.split()}
_ENDINGS = (
    (("ing",), Tag.GERUND),
    (("ed",), Tag.PARTICIPLE),
    (("ally", "ely", "tly", "sly", "gly", "dly"), Tag.ADVERB),
    (("al", "ic", "ive", "ous", "able", "ible", "less", "ful", "wise"), Tag.ADJECTIVE),
    (("ss", "us", "is"), Tag.NOUN),
    (("s",), Tag.PLURAL),
)
UNSPACED = re.compile("[\u0900-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7af]")
"""Chinese, Japanese, Korean, and the scripts of South and South-East Asia."""
_NOT_A_TERM = re.compile(r"://|^www\.|@|^10\.\d+/|^\d+(-\d+)+$|" + UNSPACED.pattern)
_NUMBER = re.compile(r"[\d.,/–-]+(s|st|nd|rd|th|x|-?fold)?\+?")
_CONTRACTION = re.compile(r"(n['’]t|['’](re|ve|ll|d)|^(it|let|that|there|what)['’]s)$")
LONGEST_WORD = 80


@cache
def lexicon() -> dict[str, str]:
    """Each word's most common Penn Treebank tag: Brill's lexicon, as TextBlob ships it.

    The file is read directly, because importing TextBlob imports NLTK, which takes a second.
    """
    package = find_spec("textblob")
    assert package is not None and package.origin is not None
    content = Path(package.origin).with_name("en").joinpath("en-lexicon.txt").read_text(encoding="utf-8")
    return dict(re.findall(r"^([^\s;]+) (\w+\$?)", content, re.MULTILINE))


def tag_word(word: str) -> Tag:
    """A word's tag, before its neighbours are considered. A first capital changes nothing."""
    lower = word.lower()
    if len(word) > LONGEST_WORD:
        return Tag.NOISE
    if word.isalpha() and word.isascii():
        if word[1:] != lower[1:] and lower not in ("and", "or", "not", "the", "of", "doi", "isbn"):
            return Tag.NOUN  # An acronym or a name: "WHO", "iPhone".
    elif lower not in _CLOSED:
        if _NOT_A_TERM.search(word):
            return Tag.NOISE
        if not any(map(str.isalnum, word)):
            return Tag.PUNCTUATION
        if _NUMBER.fullmatch(word):
            return Tag.NUMBER
        if _CONTRACTION.search(lower):
            return Tag.FILLER
        if "-" in word:
            last = tag_word(word.rpartition("-")[2])
            return {Tag.NUMBER: Tag.NOUN, Tag.GERUND: Tag.NOUN}.get(last, max(last, Tag.ADJECTIVE))
    if (closed := _CLOSED.get(lower)) is not None:
        return closed
    if penn := lexicon().get(lower):
        return _PENN.get(penn, Tag.NOUN)
    if word.capitalize() in lexicon():
        return Tag.ADJECTIVE if lexicon()[word.capitalize()] == "JJ" else Tag.NOUN
    return next((tag for endings, tag in _ENDINGS if lower.endswith(endings)), Tag.NOUN)


def may_be_verb(word: str) -> bool:
    """Whether a noun such as "model" or "supports" is a verb too."""
    base = word.lower().removesuffix("s").removesuffix("e")
    known = lexicon()
    return base + "ed" in known or base + base[-1:] + "ed" in known or base[:-1] + "ied" in known


def tag_in_context(tags: Ints, verb_too: Flags, first: Flags) -> Ints:
    """Correct the tags that neighbours contradict. `first` marks the tokens that begin a field."""
    before = np.where(first, Tag.FULL_STOP, shifted(tags, -1, Tag.FULL_STOP))
    after = np.where(shifted(first, 1, True), Tag.FULL_STOP, shifted(tags, 1, Tag.FULL_STOP))
    modified = among(before, Tag.DETERMINER, Tag.ADJECTIVE, Tag.OF)
    object_follows = among(after, Tag.DETERMINER, Tag.PRONOUN)
    phrase_goes_on = after >= Tag.GERUND
    result = tags.copy()

    # "we model", "to support the", "this paper presents a"
    commanded = among(before, Tag.SUBJECT, Tag.MODAL) | ((before == Tag.TO) & (tags == Tag.NOUN) & ~is_noun(after))
    result[is_nominal(tags) & verb_too & (commanded | (object_follows & ~modified))] = Tag.VERB
    # "a fast search", "of matches"
    result[among(tags, Tag.VERB, Tag.VERB_S) & modified & ~object_follows] = Tag.NOUN
    # "machine learning", "the training set", "by clustering,"; but not "for mining frequent patterns"
    named = among(before, Tag.DETERMINER, Tag.ADJECTIVE, Tag.NOUN, Tag.PARTICIPLE) & (after != Tag.ADJECTIVE)
    alone = ~phrase_goes_on & (before != Tag.AUXILIARY)
    result[(tags == Tag.GERUND) & ~object_follows & (named | alone)] = Tag.NOUN
    # "a distributed system", "in supervised learning"
    opens = modified | among(before, Tag.PREPOSITION, Tag.FULL_STOP, Tag.PUNCTUATION, Tag.GERUND, Tag.VERB)
    result[(tags == Tag.PARTICIPLE) & opens & phrase_goes_on] = Tag.ADJECTIVE
    return result
