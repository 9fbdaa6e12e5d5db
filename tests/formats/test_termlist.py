import pytest

from keymill.errors import InputError
from keymill.formats.termlist import read_terms


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.txt", "# A comment\nC#\n\n Crabs, shore \ncafés\n".encode()),
        ("terms.txt", "C#\r\nCrabs, shore\r\ncafés".encode("cp1252")),
        ("terms.txt", "C#; Crabs, shore; cafés".encode("utf-16")),
        ("terms.csv", 'Term\nC#\n"Crabs, shore"\ncafés\n'.encode("utf-8-sig")),
        ("terms.csv", "code;Label\nA1;C#\nA2;Crabs, shore\n;\nA3;cafés\n".encode()),
        ("terms.tsv", "<urn://1>\tC#\n<urn://2>\tCrabs, shore\n<urn://3>\tcafés\n".encode()),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read_terms(tmp_path / name) == ("C#", "Crabs, shore", "cafés")


@pytest.mark.parametrize(("name", "content"), [("a.txt", ""), ("a.txt", "# Nothing yet\n"), ("a.csv", "# Nor here\n")])
def test_a_list_without_terms_is_refused(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=name):
        read_terms(tmp_path / name)
