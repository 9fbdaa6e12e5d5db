"""Languages other than English: telling them by their stop words, and tagging them without a lexicon."""

import re
from collections import Counter
from functools import cache, lru_cache
from itertools import filterfalse
from typing import NamedTuple

from stop_words import get_stop_words

from keymill.text.tags import UNSPACED, Tag, lexicon, tag_word


class Language(NamedTuple):
    """Each field is a pattern for whole words in lower case."""

    links: str = ""
    """They join the nouns of one term: "réseau de neurones"."""
    verbs: str = ""
    """Verbs and adverbs that are told by their ending, or are common in abstracts."""
    stop: str = ""
    """Stop words that the published list lacks."""
    content: str = ""
    """Nouns that the published list has."""


LANGUAGES = {
    "french": Language(
        links="de|d'|du|des|par",
        verbs=r"\w{3,}(?:[^is]ons|isons|aient|issent|ettent|trent|sentent|iser|ifier|uire|(?:ale|ive|use|ique)ment)"
        r"|propose|présente|montre|permet|permettre|étudie|étudions|décrit|décrire|analyser|évaluer|utilise|\w{4,}ant",
        stop="[cdjlmnst]'|qu'|jusqu'|lorsqu'|cet|cette|ces|afin|ainsi|entre|lors|selon|notamment|peut|peuvent|dont|deux|plus",
        content="valeurs?|parole|personnes?|pièce|droite|état|force|sujet|mot|voie|grande?|nouveaux?",
    ),
    "german": Language(
        verbs=r"[a-zäöüß]+(?:t|ten|ieren)|(?:zeig|lass|führ|stell|geb|find|bild|lieg|steh|ermöglich|untersuch)en",
        stop="deren|dabei|daher|sowie|wurden?|worden|sowohl|jedoch|bzw|beim|anhand|mittels|zudem|hierbei|insbesondere|zwei",
    ),
    "spanish": Language(
        links="de|del",
        verbs=r"\w{2,}(?:amos|emos|imos|aron|ieron|ando|iendo|mente|izar|icar|izan?)|presentan?|muestran|propone|permiten?",
        content="trabajo|tiempo|empleo|fuerza|estados?|valor|uso|poder|verdad|lugar|momento|sentidos?|modo|bajo|largo",
    ),
    "italian": Language(
        links="di|d'|del|dello|della|dell'|dei|degli|delle",
        verbs=r"\w{2,}(?:iamo|ando|endo|mente|izzare|icare|izza|ano|ono)|presenta|mostra|propone|permette",
        stop="(?:l|d|un|all|dall|dell|nell|sull|quest)'",
        content="lavoro|persone|tempo|stato|gente|nome|voce",
    ),
    "portuguese": Language(
        links="de|do|da|dos|das",
        verbs=r"\w{2,}(?:amos|emos|imos|aram|eram|ando|endo|mente|izar|icar|izam?|ou)|apresentam?|mostram|propõe|permitem?",
        content="trabalho|tempo|sistema|estado|valor|área|grupo|pessoas|poder|novo",
    ),
    "dutch": Language(
        verbs=r"\w{3,}(?:eert|eerd|eren)|ge\w{3,}[dt]|tonen|toont|blijkt|laten",
        stop="we|onze|tussen|binnen|welke|waarbij|hierbij|zowel|werden|twee",
    ),
    "catalan": Language(links="de|d'|del|dels", stop="[dlns]'"),
    "greek": Language(
        stop="τ(?:ο|α|η|ην|ης|ου|ων|ους|ις|ον)|στ(?:ο|α|η|ην|ον|ις|ους)|οι|από|είναι|ότι|ως|μια|ένα|αυτ\\w+"
    ),
    "czech": Language(content="design|web|internet|strana|zprávy"),
    **dict.fromkeys(("bulgarian", "danish", "finnish", "hungarian", "norwegian", "polish"), Language()),
    **dict.fromkeys(
        ("arabic", "hebrew", "romanian", "russian", "slovak", "swedish", "turkish", "ukrainian"), Language()
    ),
}
ELISION = re.compile(r"(?:[cdjlmnst]|qu|jusqu|lorsqu|un|[dn]?[ae]ll|sull|quest)['’](?=\w)", re.IGNORECASE)
_WORD = re.compile(r"\w{2,}")
_SAMPLE = 3000


@cache
def _stop_words(language: str) -> frozenset[str]:
    content = LANGUAGES[language].content
    return frozenset(word for word in map(str.lower, get_stop_words(language)) if not re.fullmatch(content, word))


@cache
def _languages_of_word() -> dict[str, list[str]]:
    """Of the stop words that English does not share."""
    found: dict[str, list[str]] = {}
    for language in LANGUAGES:
        for word in filterfalse(_is_english_stop_word, _stop_words(language)):
            found.setdefault(word, []).append(language)
    return found


@lru_cache(maxsize=1 << 16)
def _is_english_stop_word(word: str) -> bool:
    return Tag.NOISE <= tag_word(word) <= Tag.FILLER


def language_of(text: str) -> str:
    """The language whose stop words the text is full of; "" for English, and in doubt."""
    words = [word.lower() for word in _WORD.findall(text[:_SAMPLE]) if not word.isupper()]
    known = _languages_of_word()
    found = [word for word in words if word in known]
    if len(set(found)) < 2:
        return ""
    language, hits = Counter(language for word in found for language in known[word]).most_common(1)[0]
    english = sum(_is_english_stop_word(word) for word in words if word not in _stop_words(language))
    both_languages = hits >= 10 and len(set(found)) >= 6
    return language if hits >= 0.1 * len(words) and (both_languages or hits > 3 * english) else ""


def unsupported_script(text: str) -> bool:
    """Whether much of the text is in a script that the tokenizer cannot cut into words."""
    sample = text[:_SAMPLE]
    return not sample.isascii() and 4 * len(UNSPACED.findall(sample)) > len(sample)


def tag_foreign(word: str, language: str) -> Tag:
    """Whatever is not known to be something else passes for a noun. English stop words stay what they are."""
    rules, lower, english = LANGUAGES[language], word.lower().replace("’", "'"), tag_word(word)
    if word.isupper() and len(word) > 1 and word.isalpha():
        return english
    if re.fullmatch(rules.links, lower):
        return Tag.OF
    if lower in _stop_words(language) or re.fullmatch(rules.stop, lower):
        return Tag.FILLER
    if english <= Tag.NUMBER:
        return english
    if language == "german" and word[0].isupper():
        return Tag.NOUN
    # "améliorent" is a verb, but English shares the nouns and adjectives that end so: "gradient".
    french_verb = language == "french" and re.search("[^m]ent$", lower) and lower not in lexicon()
    if french_verb or re.fullmatch(rules.verbs, lower):
        return Tag.ADVERB
    return Tag.ADJECTIVE if language == "german" else Tag.NOUN
