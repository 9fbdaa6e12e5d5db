"""Encoders, the store of vectors, and MMR. All texts are invented."""

import os
import subprocess
import sys

import numpy as np
import pytest

import keymill
from keymill import settings
from keymill.api.vectorcache import VectorCache
from keymill.models import encoders
from keymill.models.embedding import marginal_relevance
from keymill.models.vectors import Vectors

HUB_NAME = "sentence-transformers/all-MiniLM-L6-v2"
CRABS = "Shore crabs forage on rocky coasts at high tide. "
CODES = "Error-correcting codes protect data on noisy channels. "
needs_torch = pytest.mark.skipif(not encoders.has_torch(), reason="sentence-transformers is not installed")


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The texts that reach the default encoder, with an empty cache."""
    monkeypatch.setenv("KEYMILL_HOME", str(tmp_path / "home"))
    encoder, seen = encoders.load(encoders.DEFAULT_ENCODER), []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda texts: seen.extend(texts) or encode(texts))
    return seen


@needs_torch
def test_the_default_encoder_agrees_with_sentence_transformers():
    texts = ["shore crabs", "SARS-CoV-2", "réseaux de neurones", CRABS * 5, CRABS * 30 + CODES * 30]
    ours, theirs = (encoders.load(name).encode(texts) for name in (encoders.DEFAULT_ENCODER, HUB_NAME))
    assert (ours * theirs).sum(axis=1).min() > 0.98
    assert ours[0] @ theirs[1] < 0.5


def test_a_vector_does_not_depend_on_the_texts_beside_it():
    texts = ["shore crabs", "noisy channels", "rocky coasts", "", CODES]
    encode = encoders.load(encoders.DEFAULT_ENCODER).encode
    assert np.array_equal(encode(texts), np.vstack([encode([text]) for text in texts]))


@pytest.mark.parametrize("name", [encoders.DEFAULT_ENCODER, pytest.param(HUB_NAME, marks=needs_torch)])
def test_the_end_of_a_long_text_is_embedded(name):
    codes, start, whole = Vectors(name).of([CODES, CRABS * 40, CRABS * 40 + CODES * 40])
    assert start @ codes < 0.2 < 0.4 < whole @ codes


def test_a_long_text_without_spaces_and_a_broken_one_are_embedded():
    vectors = Vectors(encoders.DEFAULT_ENCODER).of(["a-" * 400, "crab \ud800"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx(1)


def test_a_text_is_embedded_once_across_records_methods_and_runs(encoded):
    first = keymill.extract([CRABS + CODES, CODES], "keybert")
    assert "noisy channels" in encoded
    keymill.extract([CRABS + CODES], "contextualrank")
    assert len(encoded) == len(set(encoded))
    encoded.clear()
    assert keymill.extract([CRABS + CODES, CODES], "keybert") == first
    assert not encoded


def test_a_damaged_cache_is_made_anew(encoded):
    first = keymill.extract(CRABS, "keybert")
    (settings.home() / "cache" / "vectors.sqlite").write_bytes(b"not a database" * 1000)
    assert keymill.extract(CRABS, "keybert") == first
    encoded.clear()
    assert keymill.extract(CRABS, "keybert") == first
    assert not encoded


@needs_torch
def test_a_folder_that_is_trained_further_gets_new_vectors(tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(HUB_NAME)
    model.save(str(tmp_path))
    (before,) = Vectors(str(tmp_path), VectorCache()).of(["shore crabs"])
    next(model.parameters()).data.neg_()
    model.save(str(tmp_path))
    (after,) = Vectors(str(tmp_path), VectorCache()).of(["shore crabs"])
    assert before @ Vectors(HUB_NAME).of(["shore crabs"])[0] > 0.999
    assert before @ after < 0.9


def extract_with(before, encoder, **environment):
    script = f"import sys; {before}; from keymill.cli import main; main()"
    command = [sys.executable, "-c", script, "extract", "-", "-m", "keybert", "--set", f"encoder={encoder}"]
    return subprocess.run(command, input=CRABS, capture_output=True, text=True, env=os.environ | environment)


def test_without_the_network_the_message_says_how_to_bring_the_model(tmp_path):
    places = {"HF_HUB_CACHE": str(tmp_path / "hub"), "KEYMILL_HOME": str(tmp_path / "home")}
    done = extract_with("pass", encoders.DEFAULT_ENCODER, HF_HUB_OFFLINE="1", **places)
    assert done.returncode == 1
    assert f"hf download {HUB_NAME}" in done.stderr and "Traceback" not in done.stderr


def test_without_the_extra_the_message_names_it():
    done = extract_with("sys.modules['sentence_transformers'] = None", "bert-base-uncased")
    assert done.returncode == 2
    assert 'pip install ".[torch]"' in done.stderr


def test_mmr_prefers_a_different_phrase_to_a_near_copy():
    # First 0.5 · 0.9; then 0.5 · (0.6 − 0.1) beats 0.5 · (0.8 − 0.9). The constant 0.5 · 0.1 is taken from the first.
    likeness = np.array([[1, 0.9, 0.1], [0.9, 1, 0.2], [0.1, 0.2, 1]])
    assert marginal_relevance(np.array([0.9, 0.8, 0.6]), likeness, 0.5) == pytest.approx([0.4, -0.05, 0.25])


@pytest.mark.parametrize("method", ["embedrank", "keybert"])
def test_diversity_brings_in_the_second_subject(method):
    text = "Shore crabs, green crabs and hermit crabs are small crabs. We count them with a digital camera."
    plain, diverse = (keymill.extract(text, method, top=2, diversity=diversity) for diversity in (0, 0.7))
    assert all("crabs" in keyphrase.phrase for keyphrase in plain)
    assert diverse[0].phrase == plain[0].phrase and diverse[1].phrase == "digital camera"


def test_keybert_takes_ngrams_as_candidates():
    phrases = {keyphrase.phrase for keyphrase in keymill.extract(CRABS, "keybert", candidates="ngrams", top=50)}
    assert {"forage on rocky", "shore crabs", "rocky"} <= phrases
    assert "on rocky" not in phrases
