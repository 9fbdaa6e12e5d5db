"""Markup goes and text stays. All text here is invented."""

import pytest

from keymill.formats.latex import to_unicode
from keymill.formats.markup import clean, clean_paragraphs


@pytest.mark.parametrize(
    "text",
    [
        "95% accuracy, and more",
        "R&D at AT&T; x&notes",
        "$5 and $10",
        "from $5-$10, or US$ 3 million to US$ 4 million",
        "p < 0.05 and n > 10",
        "if a<b and c>d",
        "the <table> element, and List<String>",
        "about ~25 cells in C-- with --help",
        "snake_case, C# and 2^n",
        "x² in µm",
    ],
)
def test_plain_text_is_not_changed(text):
    assert clean(to_unicode(text)) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (r"$\omega$-automata", "ω-automata"),
        (r"{\em k\/}-coverage", "k-coverage"),
        (r"\texttt{grep} and \emph{\textbf{sed}}", "grep and sed"),
        (r"\href{http://a.example/~b}{text} at \url{a.example/~b--c\_d}", "text at a.example/~b--c_d"),
        (r"Erd{\H o}s, Erd\H{o}s, Mar\'{\i}a, Fran\c cois, Stra\ss e", "Erdős, Erdős, María, François, Straße"),
        (r"95\% of R\&D costs \$5, not \$10 \{sic\}", "95% of R&D costs $5, not $10 {sic}"),
        (r"$O(n \log n)$ for $\frac{n+1}{2} \leq k$", "O(n log n) for (n+1)/2 ≤ k"),
        (r"costs $5 for $n$ nodes, or $2$ hops", "costs $5 for n nodes, or 2 hops"),
        (r"{\TeX} and \LaTeX\ with \BibTeX, \acro{PDF}", "TeX and LaTeX with BibTeX, PDF"),
        (r"\textbeta{} \ne \pounds5 in \ref{a}\footnote{Or b.}", "β ≠ £5 in a Or b."),
        ("\x1b[1;32mgreen\x1b[0m moss", "green moss"),
        (r"input\slash output", "input/output"),
        ("J.~Moss: ``wet{''} walls---pages 1--9", "J. Moss: “wet” walls—pages 1–9"),
        (r"the {\$}\backslashell{\_}2{\$} norm", "the ℓ_2 norm"),
        (r"\verb|a{b}| and \sqrt{n}, \frac", "a{b} and √n, frac"),
        ("salt &amp; pepper &amp;amp; caf&eacute; &#955;", "salt & pepper & café λ"),
        ("<i>E. coli</i> in CO<sub>2</sub>", "E. coli in CO2"),
        (r"{\textless}i{\textgreater}Poa{\textless}/i{\textgreater}, &lt;b&gt;Ulex&lt;/b&gt;", "Poa, Ulex"),
        ('<jats:p>One.</jats:p><p class="x">Two.<br/>Three.', "One. Two. Three."),
        (" a\t\tb\r\n   c\xa0d hy\xadphen \ufb01ne e\u0301 ", "a b c d hyphen fine é"),
    ],
)
def test_markup_becomes_text(markup, text):
    assert clean(to_unicode(markup)) == text


@pytest.mark.parametrize(
    "text",
    [
        "Moss grows\non walls.\n \n\nFerns  do not.\n",
        "Moss grows\r\non walls.\r\nFerns do not.",
        "<p>Moss grows\non walls.</p><p>Ferns do not.</p>",
    ],
)
def test_paragraphs_stay_and_wrapped_lines_are_joined(text):
    assert clean_paragraphs(text) == "Moss grows on walls.\nFerns do not."
