"""Which subject stands under which. As in HTM's eq. 8 it is the most alike, but only among commoner ones."""

from collections.abc import Sequence

import numpy as np

from keymill.api.topictree.subjects import Subject, parts
from keymill.text.arrays import Floats, Ints

ROOT, NOWHERE = -1, -2

COMPANY = 0.5
"""The share of likeness that comes from two subjects' papers, and not from their names."""
NARROWING = 0.2
"""What a subject gains in likeness to one whose words it contains."""
RELATED, CLOSE, TWIN = 0.25, 0.45, 0.72
"""The likeness from which a subject may stand under a root; under any other subject; and cannot be a root itself."""
DEEPEST = 4


def arrange(subjects: Sequence[Subject], roots: int) -> Ints:
    """Each subject's parent, which comes before it; or ROOT or NOWHERE. The subjects are given commonest first."""
    likeness = _likeness(subjects)
    weight = np.sqrt([len(subject.papers) for subject in subjects])
    distinct = np.tril(likeness, -1).max(axis=1) < TWIN
    chosen = _covering(np.maximum(likeness - RELATED, 0) * weight[:, None] * distinct, roots)
    root = chosen[likeness[:, chosen].argmax(axis=1)]
    root[chosen] = chosen
    parent, depth = np.full(len(subjects), NOWHERE), np.zeros(len(subjects), int)
    parent[chosen] = ROOT
    for row in np.flatnonzero(parent == NOWHERE):
        if likeness[row, root[row]] > RELATED:
            above = np.flatnonzero((root == root[row]) & (parent != NOWHERE) & (depth < DEEPEST))
            best = above[likeness[row, above].argmax()]
            parent[row] = best if likeness[row, best] > CLOSE else root[row]
            depth[row] = depth[parent[row]] + 1
    return parent


def _likeness(subjects: Sequence[Subject]) -> Floats:
    """How well each subject (row) stands under each commoner one (column)."""
    meaning, company = np.array([s.meaning for s in subjects]), np.array([s.company for s in subjects])
    likeness = (1 - COMPANY) * meaning @ meaning.T + COMPANY * company @ company.T
    row_of = {subject.words: row for row, subject in enumerate(subjects)}
    for row, subject in enumerate(subjects):
        likeness[row, [row_of[part] for part in parts(subject.words) if part in row_of]] += NARROWING
    np.fill_diagonal(likeness, 1)
    lower: Floats = np.tril(likeness)
    return lower


def _covering(gain: Floats, most: int) -> Ints:
    """Columns, each chosen for what it adds to the rows' best gains so far."""
    best, chosen = np.zeros((len(gain), 1)), list[int]()
    while len(chosen) < most and (added := np.maximum(gain - best, 0).sum(axis=0)).any():
        chosen.append(int(added.argmax()))
        best = np.maximum(best, gain[:, chosen[-1:]])
    return np.sort(chosen)
