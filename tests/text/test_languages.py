"""All texts here are invented."""

import pytest

import keymill
from keymill import Record
from keymill.text.batch import Batch

TEXTS = {
    "french": (
        "Nous étudions l'érosion côtière dans les estuaires de la Manche. Les réseaux de neurones permettent de "
        "prévoir l'érosion côtière à partir des marées, et les réseaux de neurones améliorent tout.",
        {"érosion côtière", "réseaux de neurones"},
    ),
    "german": (
        "Wir untersuchen die Küstenerosion an der Nordsee. Dabei zeigt sich, dass neuronale Netze die Küstenerosion "
        "aus den Gezeiten vorhersagen können und dass neuronale Netze schnell sind.",
        {"Küstenerosion", "neuronale Netze"},
    ),
    "spanish": (
        "Estudiamos la erosión costera en los estuarios del norte. Las redes neuronales permiten predecir la erosión "
        "costera a partir de las mareas y del mercado de trabajo.",
        {"erosión costera", "redes neuronales", "mercado de trabajo"},
    ),
    "italian": (
        "Studiamo l'erosione costiera negli estuari del nord. Le reti neurali sono utili per la previsione "
        "dell'erosione costiera e delle maree.",
        {"erosione costiera", "reti neurali"},
    ),
    "portuguese": (
        "Estudamos a erosão costeira nos estuários do norte. As redes neurais são úteis para a previsão da erosão "
        "costeira e não são lentas.",
        {"erosão costeira", "redes neurais"},
    ),
    "dutch": (
        "Wij kijken naar de kusterosie langs de Noordzee. Met neurale netwerken kan de kusterosie uit het getij "
        "worden voorspeld, en dat is een voordeel.",
        {"kusterosie", "neurale netwerken"},
    ),
    "russian": (
        "Мы говорим об эрозии берегов и о том, как нейронные сети могут её предсказать, если для этого есть данные.",
        {"эрозии берегов", "нейронные сети"},
    ),
}
STOP_WORDS = {
    "améliorent",
    "de",
    "des",
    "la",
    "les",
    "l'",
    "et",
    "die",
    "der",
    "und",
    "dass",
    "las",
    "del",
    "le",
    "da",
    "het",
    "и",
}


@pytest.mark.parametrize("method", ["auto", "positionrank"])
@pytest.mark.parametrize("language", TEXTS)
def test_phrases_are_in_the_language_and_have_no_stop_word_at_an_end(language, method):
    text, terms = TEXTS[language]
    assert Batch([Record(abstract=text)]).languages == [language]
    phrases = [keyphrase.phrase for keyphrase in keymill.extract(text, method, top=15)]
    assert terms <= set(phrases)
    assert not STOP_WORDS & {phrase.lower().split()[end] for phrase in phrases for end in (0, -1)}


@pytest.mark.parametrize("title", ["De novo assembly in E. coli", "Die casting", "Los Angeles smog", "LA, DE and AL"])
def test_english_is_not_taken_for_another_language(title):
    assert Batch([Record(title=title)]).languages == [""]


def test_languages_in_one_batch_do_not_disturb_each_other():
    texts = [TEXTS["french"][0], "We study the erosion of coasts.", TEXTS["german"][0], ""]
    together = keymill.extract(texts, library="none")
    assert [list(result.keyphrases) for result in together] == [keymill.extract(text) for text in texts]


def test_a_chinese_abstract_gets_a_message():
    abstract = "本文研究海岸侵蚀，并用神经网络预测潮汐。"
    alone, titled = keymill.extract([Record(abstract=abstract), Record(title="Coastal erosion", abstract=abstract)])
    assert (alone.status, alone.keyphrases) == ("failed", ()) and "Chinese" in alone.message
    assert titled.keyphrases[0].phrase == "coastal erosion" and "Chinese" in titled.message


def test_a_spacy_pipeline_replaces_the_tags(tmp_path):
    spacy = pytest.importorskip("spacy", reason="spaCy is an optional extra")
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "crabs"}]], {"POS": "VERB"})
    nlp.to_disk(tmp_path / "tags")
    phrases = [
        {
            keyphrase.phrase
            for keyphrase in keymill.extract("The boat crabs in the wind.", "positionrank", tagger=tagger)
        }
        for tagger in ("", str(tmp_path / "tags"))
    ]
    assert phrases == [{"boat crabs", "wind"}, {"boat", "wind"}]
    with pytest.raises(keymill.UsageError, match="spacy download xx_missing"):
        keymill.extract("Crabs.", tagger="xx_missing")
