"""F1 of `auto` as its library grows, and how well its scores are calibrated with the whole library.

usage: python benchmarks/accuracy.py TEST LIBRARY

A small library is a random sample of the records with an abstract and keywords; the mean of five samples is shown.
"""

import argparse
import random

import numpy as np

import keymill
from keymill.evaluation.matching import normalise


def f1(test, library):
    at5, at10, _ = keymill.score(test, "auto", library=library).rows[0].scores
    return at5.f1, at10.f1


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("test")
    parser.add_argument("library")
    given = parser.parse_args()

    test, library = keymill.read(given.test), keymill.read(given.library)
    usable = [record for record in library if record.abstract and record.keywords]
    libraries = {"none": [[]]}
    libraries |= {size: [random.Random(seed).sample(usable, size) for seed in range(5)] for size in (20, 200)}
    for name, samples in (libraries | {"whole": [library]}).items():
        at5, at10 = np.mean([f1(test, sample) for sample in samples], axis=0)
        print(f"library {name:>5}: F1@5 {at5:.4f}  F1@10 {at10:.4f}")

    score, right = np.array(
        [
            (keyphrase.score, normalise(keyphrase.phrase) in map(normalise, record.keywords))
            for record, result in zip(test, keymill.extract(test, "auto", library=library), strict=True)
            for keyphrase in result.keyphrases
        ]
    ).T
    for tenth in np.unique(np.floor(score * 10)):
        near = np.floor(score * 10) == tenth
        print(f"{near.sum():6,} phrases scored {score[near].mean():.3f}: {right[near].mean():.3f} are keywords")


if __name__ == "__main__":
    main()
