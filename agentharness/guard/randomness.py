"""How much of a value is neither a word nor a filler such as 123456 or xxxx."""

import re
from functools import lru_cache

# Each letter, then the letters that often follow it in English and in code.
_FOLLOWERS = """
    abcdefghijklmnprstuvwxyz babeijlorsuy cacehiklorstuy dadegilmnorsuvy eabcdefghiklmnopqrstuvwxyz
    fafeilorstuy gaeghilmnorsu haeilmnorstuy iabcdefgklmnopqrstuvxz jaeou kaeilnosuy labcdefiklmopstuvy
    mabeimnopsuy nabcdefghiklmnoprstuvy oabcdefgijklmnoprstuvwxyz padehiloprstuy qu
    rabcdefgiklmnoprstuvwy sacehiklmnopqstuwy tacehilmoprstuwy uabcdefgilmnoprstxz vaeio waehilnors
    xaceipty yabcdeilmnoprst zaeioz
"""
_PAIRS = frozenset(row[0] + letter for row in _FOLLOWERS.split() for letter in row[1:])
_PIECE = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+|\d+|[A-Z]")
_UNSPEAKABLE = re.compile(r"^[^aeiouy]*$|[^aeiouy]{5}|[aeiou]{4}")
_KEYBOARD = re.compile(
    r"(?i)qwerty(?:uiop)?|asdf(?:gh)?(?:jkl)?|zxcv(?:bnm)?|deadbeef|cafebabe|1q2w3e(?:4r)?|1qaz2wsx"
)
# The start of a value says enough, and keeps the cost of a long one down.
_SAMPLE = 160


def pieces(text: str) -> list[str]:
    """`dbPassword_2` is db, Password and 2."""
    return _PIECE.findall(text[:_SAMPLE])


@lru_cache(maxsize=4096)
def is_word(piece: str) -> bool:
    word = piece.lower()
    if not word.isascii():
        return word.isalpha()
    if len(word) < 3 or not word.isalpha() or _UNSPEAKABLE.search(word):
        return False
    return sum(word[i : i + 2] not in _PAIRS for i in range(len(word) - 1)) <= len(word) // 7


def is_mixed_case(text: str) -> bool:
    return text.lower() != text != text.upper()


def without_filler(text: str) -> str:
    """Less its repeats (aaaa), its runs (abc, 123) and its interleaved runs (a1b2c3)."""
    text = _KEYBOARD.sub(" ", text[:_SAMPLE]).replace("7890", "789")
    codes, kept = [ord(character) for character in text.lower().ljust(len(text))], list(text)
    for stride, step, least in ((1, 0, 3), (1, 1, 2), (1, -1, 3), (2, 1, 4), (2, 0, 6), (3, 0, 6), (4, 0, 6)):
        run = 0
        for index in range(stride, len(text)):
            run = run + 1 if codes[index] - codes[index - stride] == step else 0
            if run >= least:
                kept[index - least - stride + 1 : index + 1] = " " * (least + stride)
    return "".join(kept)


@lru_cache(maxsize=256)
def random_count(text: str) -> int:
    return sum(len(piece) for piece in pieces(without_filler(text)) if not is_word(piece))


def is_random(text: str, least: int, share: float = 0.45) -> bool:
    """At least so many characters, and that share of them all, are in no word and no filler."""
    found = random_count(text)
    return found >= least and found >= share * sum(map(len, pieces(text)))


def bits(text: str) -> float:
    """A low estimate of how hard the value is to guess."""
    parts = pieces(without_filler(text))
    letter = 3.9 if re.fullmatch(r"[0-9a-f-]*", text.lower()) else 4.7 + is_mixed_case(text)
    digit = 3.3 if text.isdigit() else letter
    symbols = len({character for character in text if not character.isalnum()})
    return 4 * symbols + sum(
        len(p) * (2.5 if is_word(p) else digit if p.isdigit() else letter) for p in parts
    )
