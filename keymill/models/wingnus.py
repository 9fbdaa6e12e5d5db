"""T. Nguyen and M. Luong, "WINGNUS: Keyphrase Extraction Utilizing Document Logical Structure", SemEval 2010."""

import re

import numpy as np

from keymill.models.bayes import BayesMethod, first_occurrence, tf_idf
from keymill.models.frequencies import Frequencies
from keymill.models.method import MaxWords
from keymill.text.arrays import Array, Flags, sum_by
from keymill.text.batch import FIELDS, Batch
from keymill.text.candidates import Candidates, stretches
from keymill.text.tags import Tag, is_nominal, is_noun

_KEY_SECTION = r"abstract|introduction|related work|conclusions?|concluding remarks"
_BACK_MATTER = r"references|bibliography|acknowledge?ments?|appendix"
_HEADING = re.compile(rf"(?:\d{{1,2}}(?:\.\d+)*\.?|[IVX]+\.) [A-Z][^.]{{2,80}}|(?i:{_KEY_SECTION}|{_BACK_MATTER})")


class WINGNUS(BayesMethod, frozen=True):
    """Naive Bayes over the noun phrases of the title, the headings and the key sections, trained on the library."""

    paper = "Nguyen and Luong, WINGNUS, SemEval 2010"

    max_words: MaxWords = 4

    def describe(self, batch: Batch, frequencies: Frequencies) -> tuple[Candidates, list[Array]]:
        mentions = stretches(batch, is_nominal(batch.tag) | (batch.tag == Tag.OF), self.max_words)
        candidates = Candidates.of(
            batch, mentions[is_nominal(batch.tag[mentions.start]) & is_noun(batch.tag[mentions.last])]
        )
        candidates = candidates.only(_mentioned(candidates, key_parts(batch)))
        return candidates, [
            tf_idf(batch, candidates, frequencies),
            candidates.count.astype(np.float64),
            first_occurrence(batch, candidates),
            candidates.first.length,
            _mentioned(candidates, batch.in_title),
        ]


def _mentioned(candidates: Candidates, among: Flags) -> Flags:
    mentioned: Flags = sum_by(candidates.of_mention, among[candidates.mentions.start], len(candidates)) > 0
    return mentioned


def key_parts(batch: Batch) -> Flags:
    """All tokens but those of a full text's other sections, which give only each paragraph's first sentence."""
    in_text = batch.part % len(FIELDS) == FIELDS.index("text")
    if not in_text.any():
        return np.ones(len(in_text), bool)
    starts = np.flatnonzero(batch.opens_paragraph)
    paragraphs, paragraph = batch.passages(batch.opens_paragraph, np.arange(len(in_text)))
    whole, in_key_section, section = [], True, 0
    for text, opens_field, is_text in zip(paragraphs, batch.opens_field[starts], in_text[starts], strict=True):
        heading = is_text and _HEADING.fullmatch(text.strip())
        number = int(re.sub(r"\D.*", "", text) or 0) if heading else 0
        if opens_field:
            in_key_section, section = True, 0
        if heading and not 0 < number <= section:  # Not a subsection, nor an item of a list.
            in_key_section, section = bool(re.search(_KEY_SECTION, text.lower())), max(number, section)
        whole.append(in_key_section or bool(heading))
    kept: Flags = np.array(whole)[paragraph] | (batch.sentence == batch.sentence[starts][paragraph])
    return kept
