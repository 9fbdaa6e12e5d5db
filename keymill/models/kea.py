"""I. Witten et al., "KEA: Practical Automatic Keyphrase Extraction", ACM Digital Libraries 1999."""

from keymill.models.bayes import BayesMethod, first_occurrence, tf_idf
from keymill.models.frequencies import Frequencies
from keymill.models.method import MaxWords
from keymill.text.arrays import Array
from keymill.text.batch import Batch
from keymill.text.candidates import Candidates, Mentions, ngrams


class KEA(BayesMethod, frozen=True):
    """Naive Bayes over an n-gram's TF×IDF and first occurrence, trained on the library."""

    paper = "Witten et al., KEA, ACM DL 1999"

    max_words: MaxWords = 3

    def describe(self, batch: Batch, frequencies: Frequencies) -> tuple[Candidates, list[Array]]:
        candidates = Candidates.of(batch, Mentions.union(*ngrams(batch, self.max_words)))
        return candidates, [tf_idf(batch, candidates, frequencies), first_occurrence(batch, candidates)]
