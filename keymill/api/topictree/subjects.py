"""From many papers' phrases to the subjects that they share."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from keymill.models.vectors import Vectors
from keymill.text.arrays import Floats, Ints, owners, places, unit_rows
from keymill.text.terms import phrase_keys, singular_words

EMBEDDED = 3000
"""Only the commonest phrases are embedded and compared, so the rest of the work is linear in the papers."""
SYNONYMS, SAME_STEMS, LONG_FORM = 0.9, 0.78, 0.3
"""The cosine from which two phrases are merged: any two, two with the same stems, an acronym and its long form."""
LEAST_STANDING = 0.2
"""A phrase's weight on its own, for each paper that has it even within a longer one. Below this it is generic."""
_SAMPLE = 200
_LONGEST = 5
_ACRONYM = re.compile(r"(?=.*[A-Z].*[A-Z])\w{2,7}")

Words = tuple[str, ...]


class Subject(NamedTuple):
    name: str
    also: tuple[str, ...]
    words: Words
    papers: Ints
    meaning: Floats
    """The name's vector."""
    company: Floats
    """The direction in which its papers' other phrases differ from those of all papers."""


def subjects(papers: Sequence[Sequence[str]], vectors: Vectors, most: int) -> list[Subject]:
    """The subjects of two or more papers, commonest first. A paper is its phrases, best first."""
    names, has = _phrases(papers)
    if not names:
        return []
    known, words, meaning = has[:, :EMBEDDED], list(map(singular_words, names)), vectors.of_phrases(names[:EMBEDDED])
    head = _merge(names, words, meaning)
    counts_for = _containing(words, head, parts)
    papers_of, phrases_of = (has @ counts_for).T.tocsr().sorted_indices(), counts_for[:EMBEDDED].T.tocsr()
    sizes = np.diff(papers_of.indptr)

    mentioning = (has @ _containing(words, head, lambda own: (*parts(own), *zip(own)))).astype(bool).sum(axis=0)
    standing = np.bincount(head, known.sum(axis=0), len(head)) / np.maximum(mentioning, 1)
    rows = np.flatnonzero((sizes > 1) & (standing >= LEAST_STANDING))
    centred = meaning - np.average(meaning, axis=0, weights=known.sum(axis=0)).astype(np.float32)

    def subject(row: int) -> Subject:
        own = papers_of[[row]].indices
        others = known[own[:: -(-len(own) // _SAMPLE)]].multiply(phrases_of[[row]].toarray() == 0)
        company = unit_rows(unit_rows(others @ centred).sum(axis=0, keepdims=True))[0]
        also = tuple(names[other] for other in np.flatnonzero(head == row) if other != row)
        return Subject(names[row], also, words[row], own, meaning[row], company)

    return list(map(subject, sorted(rows.tolist(), key=lambda row: (-sizes[row], len(words[row])))[:most]))


def _phrases(papers: Sequence[Sequence[str]]) -> tuple[list[str], csr_array]:
    """The distinct phrases, commonest first, and their weights in each paper, which fall from 1 to 0 along its list.

    Letter case, hyphens and plurals do not count.
    """
    usual, by_words = dict[str, str](), dict[Words, str]()
    for spelling in _commonest_first(Counter(phrase for paper in papers for phrase in paper)):
        if words := singular_words(spelling):
            usual[spelling] = by_words.setdefault(words, spelling)
    lists = [list(dict.fromkeys(usual[phrase] for phrase in paper if phrase in usual)) for paper in papers]
    names = _commonest_first(Counter(name for some in lists for name in some))
    column = {name: number for number, name in enumerate(names)}
    has = _incidence([[column[name] for name in some] for some in lists], len(names))
    lengths = np.diff(has.indptr)
    paper = owners(lengths)
    has.data -= (places(paper) + 0.5) / lengths[paper]
    return names, has


def _commonest_first(counts: Counter[str]) -> list[str]:
    return sorted(counts, key=lambda phrase: (-counts[phrase], phrase[:1].isupper(), phrase))


def _incidence(rows: Sequence[Sequence[int]], columns: int) -> csr_array:
    indices = np.array([column for row in rows for column in row], np.int32)
    bounds = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(indices), np.float32), indices, bounds), shape=(len(rows), columns))


def _merge(names: Sequence[str], words: Sequence[Words], meaning: Floats) -> Ints:
    """For each embedded phrase, the one that stands for it: a commoner synonym, an acronym's long form, or itself."""
    head, stems, cosine = np.arange(len(meaning)), phrase_keys(names[:EMBEDDED]), meaning @ meaning.T
    same = (cosine >= SYNONYMS) | ((cosine >= SAME_STEMS) & (stems[:, None] == stems))
    for row, other in np.argwhere(np.tril(same, -1)).tolist():
        if head[row] == row and head[other] == other and not _contrast(words[row], words[other]):
            head[row] = other
    for row in range(len(head)):
        if _ACRONYM.fullmatch(names[row]):
            near = np.flatnonzero(cosine[row] >= LONG_FORM)
            if long_forms := [other for other in near.tolist() if _stands_for(names[row], words[other])]:
                head[head == row] = head[long_forms[0]]
    return head


def _contrast(one: Words, other: Words) -> bool:
    """Whether two phrases differ by added words or by a prefix, as "intraspecific" and "interspecific" do.

    Their vectors hardly show that.
    """
    if "".join(one) == "".join(other) or set(one) == set(other):
        return False
    ours, theirs = set(one) - set(other), set(other) - set(one)
    return not (ours and theirs) or any(a[-6:] == b[-6:] and a[:5] != b[:5] for a in ours for b in theirs)


def _stands_for(acronym: str, words: Sequence[str]) -> bool:
    letters = acronym.removesuffix("s").lower()
    initials = "".join(word[0] for word in words)
    return len(words) > 1 and letters in (initials, initials[:-1] + words[-1])


def _containing(words: Sequence[Words], head: Ints, pieces: Callable[[Words], Iterable[Words]]) -> csr_array:
    """For each phrase, the subjects that are among its pieces."""
    heads = dict(zip(words, head.tolist(), strict=False))
    return _incidence([sorted({heads[piece] for piece in pieces(own) if piece in heads}) for own in words], len(head))


def parts(words: Words) -> Iterator[Words]:
    """A phrase and what it narrows: its last word, and any run of several words."""
    yield words
    yield words[-1:]
    for length in range(2, min(len(words) - 1, _LONGEST) + 1):
        yield from (words[start : start + length] for start in range(len(words) - length + 1))
