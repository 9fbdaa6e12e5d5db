"""Latent Dirichlet allocation (Blei, Ng and Jordan 2003), by variational EM on all documents at once."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import digamma

from keymill.text.arrays import Floats, owners

_TOPIC_PRIOR = 0.1
_WORD_PRIOR = 0.05
_TRAINING_STEPS = 50
_INFERENCE_STEPS = 10
_ENTRIES_AT_ONCE = 4096


def train(counts: csr_array, topics: int) -> Floats:
    """From each document's word counts, the expected count of each word in each topic."""
    dice = np.random.default_rng(0)
    of_word = dice.gamma(2, 0.5, (counts.shape[1], topics)).astype(np.float32)
    of_document = dice.gamma(2, 0.5, (counts.shape[0], topics)).astype(np.float32)
    for _ in range(_TRAINING_STEPS):
        theta, beta = np.exp(digamma(of_document + _TOPIC_PRIOR)), word_weights(of_word)
        ratio = _over_expected(counts, theta, beta)
        of_document, of_word = theta * (ratio @ beta), beta * (ratio.T @ theta)
    return of_word


def word_weights(of_word: Floats) -> Floats:
    """exp E[log p(word | topic)]."""
    smoothed = of_word + _WORD_PRIOR
    weights: Floats = np.exp(digamma(smoothed) - digamma(smoothed.sum(axis=0)))
    return weights


def infer(counts: csr_array, beta: Floats) -> Floats:
    """p(topic | document), from `word_weights`. The number of steps is fixed, so no document waits for another."""
    gamma = np.ones((counts.shape[0], beta.shape[1]), np.float32)
    for _ in range(_INFERENCE_STEPS):
        theta = np.exp(digamma(gamma))
        gamma = theta * (_over_expected(counts, theta, beta) @ beta) + _TOPIC_PRIOR
    shares: Floats = gamma / gamma.sum(axis=1, keepdims=True)
    return shares


def _over_expected(counts: csr_array, theta: Floats, beta: Floats) -> csr_array:
    """Each count, divided by the sum over topics of its document's θ and its word's β."""
    row, expected = owners(np.diff(counts.indptr)), np.empty(counts.nnz, np.float32)
    for start in range(0, counts.nnz, _ENTRIES_AT_ONCE):
        some = slice(start, start + _ENTRIES_AT_ONCE)
        expected[some] = np.einsum("ij,ij->i", theta.take(row[some], 0), beta.take(counts.indices[some], 0))
    return csr_array((counts.data / (expected + 1e-30), counts.indices, counts.indptr), counts.shape)
