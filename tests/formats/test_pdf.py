"""PDF. All papers here are invented."""

import pytest

from keymill.formats import limits, parse, printed

BODY = ["Walls that face north stay damp for most of the year, and so the", "moss on them grows thick."]
PAGE = [
    (8, "Journal of Walls 12 (2019)"),
    (18, "Moss on the North Walls"),
    (18, "of Stone Houses"),
    (11, "Ada Lund"),
    (10, "Abstract"),
    (10, "We measured the moss on forty walls in the course of one win-"),
    (10, "ter. It grew on all of them."),
    (10, "Keywords: moss; damp walls"),
    (12, "1 Introduction"),
    *((10, line) for line in BODY),
]
PICTURE = "600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"


def as_pdf(*contents):
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(contents)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}>>"]
    for content in contents:
        page = f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{font}/Contents {len(objects) + 2} 0 R>>"
        objects += [page, f"<</Length {len(content)}>>\nstream\n{content}\nendstream"]
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def typeset(lines):
    return "\n".join(f"BT /F {size} Tf 50 {750 - 22 * n} Td ({text}) Tj ET" for n, (size, text) in enumerate(lines))


def test_the_parts_of_a_paper():
    stamp = "\nBT /F 24 Tf 0 1 -1 0 30 200 Tm (Preprint of 1 May) Tj ET"
    (record,) = parse("in/lund.pdf", as_pdf(typeset(PAGE) + stamp))
    assert (record.id, record.title) == ("lund", "Moss on the North Walls of Stone Houses")
    assert record.abstract == "We measured the moss on forty walls in the course of one winter. It grew on all of them."
    assert record.keywords == ("moss", "damp walls")
    assert record.text.startswith(f"1 Introduction\n{' '.join(BODY)}")


@pytest.mark.parametrize(
    "keywords",
    [
        "Key words. Moss, damp\nwalls, stone.",
        "Index Terms—Moss, damp walls,\nstone",
        "Keywords Moss · damp walls · stone",
        "KEYWORDS\nMoss, damp walls, stone",
        "Keywords:\nMoss\ndamp walls\nstone",
    ],
)
def test_printed_keywords_leave_the_text(keywords):
    paper = printed.divide("\n".join([keywords, *BODY]), "")
    assert (paper.keywords, paper.text) == (("Moss", "damp walls", "stone"), " ".join(BODY))


@pytest.mark.parametrize("text", ["Keywords are chosen by authors.", "Abstract Syntax Trees are small."])
def test_a_sentence_is_no_label(text):
    assert printed.divide(text, "") == ("", "", (), text)


def test_pdfs_that_cannot_be_read(monkeypatch):
    assert "OCR" in next(parse("a.pdf", as_pdf(PICTURE))).message
    assert "damaged" in next(parse("a.pdf", b"%PDF-1.4\nmoss")).message
    record, problem = parse("a.pdf", as_pdf(typeset(PAGE), PICTURE, PICTURE))
    assert (bool(record.abstract), problem.message[:22]) == (True, "2 of the PDF's 3 pages")
    monkeypatch.setattr(limits, "MAX_PAGES", 1)
    assert "the limit" in next(parse("a.pdf", as_pdf("", ""))).message
