"""Unicode's rules, held against Python's own tables and those of the regex package."""

import random
import subprocess
import unicodedata
from collections import namedtuple

import regex
from support import ROOT

Answer = namedtuple("Answer", "is_utf8 text nfc nfd nfkc lower script is_leading is_space")


def probe(lines):
    done = subprocess.run(
        ROOT / "build/bin/imf_unicode_probe", input=b"\n".join(lines), capture_output=True
    )
    rows = done.stdout.decode().split("\n")[:-1]
    return zip(lines, (Answer(*row.split("\t")) for row in rows), strict=True)


def mixtures(pieces):
    rng = random.Random(1)
    return [b"".join(rng.choices(pieces, k=rng.randint(1, 9))) for _ in range(3000)]


def test_invalid_bytes_are_replaced_as_python_does():
    pieces = [bytes([byte]) for byte in b"a\x80\x90\xa0\xbf\xc0\xc2\xe0\xed\xf0\xf4\xf5"]
    for line, answer in probe(mixtures(pieces)):
        assert answer.text == line.decode(errors="replace")
        assert (answer.is_utf8 == "1") == (answer.text.encode() == line)


def test_normal_forms():
    pieces = (
        "aeế\u0301\u0302\u0323ا\u0654\u064e\u0651\u1100\u1161\u11a8한\ufb2a\ufefb\ufdfa\u09c7\u09be"
    )
    for line, answer in probe(mixtures([piece.encode() for piece in pieces])):
        forms = [unicodedata.normalize(form, line.decode()) for form in ["NFC", "NFD", "NFKC"]]
        assert [answer.nfc, answer.nfd, answer.nfkc] == forms


def test_lower_case_in_context():
    for line, answer in probe(mixtures([piece.encode() for piece in "ΣΑσ İIẞ\u0301-1"])):
        assert answer.lower == line.decode().lower()


def test_the_tables():
    known = [chr(point) for point in range(14, 0x21000)]
    known = [one for one in known if unicodedata.category(one) not in ("Cn", "Cs")]
    assert len(known) > 70_000
    leading = regex.compile(r"\p{Logical_Order_Exception}")
    space = regex.compile(r"[\p{White_Space}\u200b]")
    scripts = {"": regex.compile(r"[\p{sc=Zyyy}\p{sc=Zinh}]")}
    for _, answer in probe([one.encode() for one in known]):
        one = answer.text
        assert answer.lower == one.lower()
        assert (answer.is_leading == "1") == bool(leading.match(one)), ascii(one)
        assert (answer.is_space == "1") == bool(space.match(one)), ascii(one)
        if unicodedata.category(one)[0] in "LM":
            if answer.script not in scripts:
                scripts[answer.script] = regex.compile(rf"\p{{sc={answer.script}}}")
            assert scripts[answer.script].match(one), ascii(one)
