"""Turns «b62 36» and the like into made-up values, so that no whole secret is written in the repo."""

import base64
import random
import re
import string
import uuid

_LETTERS = string.ascii_letters + string.digits
_ALPHABETS = {
    "b62": _LETTERS,
    "url": _LETTERS + "-_",
    "b32": string.ascii_uppercase + "234567",
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "upper": string.ascii_uppercase,
    "lower": string.ascii_lowercase,
    "x": "x",
    "0": "0",
}
_WORDS = """
    amber anchor badger basket candle canyon dolphin ember falcon garlic harbor island jacket kettle lantern
    maple nectar orchid pepper quartz river saddle timber umbrella velvet walnut yellow zebra
"""


def made_up(template, seed=0):
    rng = random.Random(f"{seed}{template}")
    words = iter(rng.sample(_WORDS.split(), 24))

    def letters(kind, length):
        return "".join(rng.choices(_ALPHABETS[kind], k=length))

    def value(found):
        kind, _, argument = found[1].partition(" ")
        if kind == "base64":
            return base64.b64encode(argument.encode()).decode()
        if kind == "uuid":
            return str(uuid.UUID(int=rng.getrandbits(128), version=4))
        if kind == "word":
            return next(words)
        if kind == "password":
            invented = f"{next(words).title()}{rng.randrange(10, 99)}!"
            return rng.choice([invented, f"{letters('b62', 6)}7#Q{letters('b62', 5)}"])
        return letters(kind, int(argument))

    while "«" in template:
        template = re.sub(r"«([^«»]*)»", value, template)
    return template


TOKEN = made_up("ghp_«b62 36»")
