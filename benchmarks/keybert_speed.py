"""Abstracts per CPU-second of `keybert` beside KeyBERT, with the same model and candidates, on one thread.

usage: python benchmarks/keybert_speed.py FILE [--count N] [--set KEY=VALUE]...

It needs `pip install keybert`. Loading the model is timed for neither. KeyBERT is handed keymill's candidates, so
finding them is timed for keymill alone. It is run both ways: a call for each abstract, and one call for all.
"""

import argparse
import os
import tempfile
import time

import torch
from keybert import KeyBERT
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

import keymill
from keymill.models.ranker import Ranker
from keymill.models.recipe import Recipe
from keymill.text.candidates import Candidates


def timed(work):
    start = time.process_time()
    answer = work()
    return time.process_time() - start, answer


def candidates_by_text(records, parameters):
    ranker = Ranker(Recipe.make("keybert", parameters), None)
    batch = ranker.batch(records)
    candidates = Candidates.of(batch, ranker.method.mentions(batch))
    texts = batch.documents()
    found = {text: [] for text in texts}
    for doc, phrase in zip(candidates.doc, candidates.first.texts(batch), strict=True):
        found[texts[doc]].append(phrase.lower())
    return texts, found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("file")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    torch.set_num_threads(1)
    threadpool_limits(1)

    records = [record for record in keymill.read(given.file) if record.abstract][: given.count]
    parameters = dict(setting.split("=") for setting in given.set)
    texts, candidates = candidates_by_text(records, parameters)
    peer = KeyBERT("sentence-transformers/all-MiniLM-L6-v2")
    peer.extract_keywords("Warm up the model.")

    def ask_peer(texts):
        return peer.extract_keywords(texts, vectorizer=CountVectorizer(analyzer=candidates.get), top_n=10)

    seconds = {}
    seconds["KeyBERT, one by one"], _ = timed(lambda: [ask_peer(text) for text in texts])
    seconds["KeyBERT, all at once"], theirs = timed(lambda: ask_peer(texts))
    with tempfile.TemporaryDirectory() as os.environ["KEYMILL_HOME"]:
        extractor = keymill.Extractor("keybert", **parameters)
        extractor.extract("Warm up the model.")
        seconds["keymill, empty cache"], ours = timed(lambda: extractor.extract(records))
        seconds["keymill, full cache"], _ = timed(lambda: extractor.extract(records))

    print(f"{len(records):,} abstracts{'per CPU-second':>25}  × one by one  × all at once")
    for name, taken in seconds.items():
        ratios = (seconds[f"KeyBERT, {way}"] / taken for way in ("one by one", "all at once"))
        print(f"{name:24}{len(records) / taken:14.1f}", *(f"{ratio:13.2f}" for ratio in ratios))
    same = [
        len({phrase for phrase, _ in other} & {keyphrase.phrase.lower() for keyphrase in result.keyphrases})
        for other, result in zip(theirs, ours, strict=True)
    ]
    print(f"{sum(same) / sum(map(len, theirs)):.1%} of KeyBERT's ten phrases are among keymill's ten")


if __name__ == "__main__":
    main()
