"""The evidence for a phrase, in plain words."""

import numpy as np

from keymill.models.auto.corpus import Role
from keymill.models.auto.evidence import Evidence
from keymill.models.method import Reasons, papers_chose
from keymill.models.search import Related
from keymill.text.arrays import Ints, Lists, locate, within

_PAPERS_SHOWN = 3


def explain(evidence: Evidence, rows: Ints) -> list[Reasons]:
    doc, key = evidence.doc[rows], evidence.key[rows]
    library, builtin = evidence.usage(doc, key, evidence.in_text[rows])
    similar, by_authors = (_choosers(evidence, related, rows) for related in (evidence.similar, evidence.by_authors))
    neighbours = np.bincount(evidence.similar.doc, minlength=len(evidence.batch))
    long_forms = evidence.long_forms
    defined = np.isin(within(doc, key), within(evidence.batch.doc[long_forms.start], long_forms.key))
    explained = []
    for place, in_text in enumerate(evidence.in_text[rows]):
        facts = ["the text gives it an acronym"] if defined[place] else []
        if similar[place]:
            facts.append(f"a keyword of {len(similar[place])} of the {neighbours[doc[place]]} most similar papers")
        if by_authors[place]:
            facts.append(f"{papers_chose(len(by_authors[place]))} among those by its authors")
        usage, where = (library, "the library") if library.chose[place] else (builtin, "the built-in statistics")
        if usage.chose[place]:
            facts.append(f"{papers_chose(usage.chose[place])} in {where}")
        if in_text and usage.chose_and_mention[place] and usage.mention[place] >= 5:
            share = usage.chose_and_mention[place] / usage.mention[place]
            facts.append(f"chosen by {max(share, 0.01):.0%} of the papers there that mention it")
        if not usage.chose[place]:
            facts.append("not yet known as a keyword")
        shown = list(dict.fromkeys(similar[place] + by_authors[place]))[:_PAPERS_SHOWN]
        explained.append(Reasons(tuple(facts), tuple(evidence.context.citations[paper] for paper in shown)))
    return explained


def _choosers(evidence: Evidence, related: Related, rows: Ints) -> list[list[int]]:
    """For each candidate, the related papers that have it as a keyword, closest first."""
    context = evidence.context
    pair, slots = context.chosen.slots(related.paper)
    keys = within(related.doc[pair], context.counts.phrases.keys[context.chosen.items[slots]])
    place = locate(keys, within(evidence.doc[rows], evidence.key[rows]))
    found = (place >= 0) & ((context.roles[slots] & Role.WHOLE) > 0)
    papers = Lists.of(place[found], related.paper[pair[found]], len(rows))
    return [some.tolist() for some in np.split(papers.items, papers.bounds[1:-1])]
