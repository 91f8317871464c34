"""Reads on from the word for a credential: along its sentence, or down its column."""

import re
from collections.abc import Iterator

from agentharness.guard.patterns import Candidate
from agentharness.guard.randomness import is_random
from agentharness.guard.values import Evidence, fits_name, is_key, is_passphrase, is_password, trimmed
from agentharness.guard.vocabulary import Kind, has_word, kind_of, words

_WORD = re.compile(
    r"`[^`\n]+`|\"[^\"\n]+\"|«[^»\n]+»|“[^”\n]+”|「[^」\n]+」|(?<!\w)'[^'\n]+'|[!#-&(-_a-~А-яЁё]+"
)
# What leads from the word to its value: "is", a colon, a dash, "changed to".
_LEADS_TO = re.compile(
    r"(?:\b(?:is|was|are|be|now|still|remains|use|it's|это|теперь|такой|будет|стал)|[:=—–→是为為成]|\s-|->)"
    r"[\s*_`(]*(?:(?:now|still|just|currently)\s+)?$"
)
_RUNS_ON = re.compile(r"(?::[ *]{0,3}|\b(?:is|to))$")
# The word is part of a path, a URL or an identifier. `login/password` and `api-key` are not.
_ENDS_IN_A_NAME = re.compile(
    r"(?:[_.$<{]|[/~][!-~]*/|\W/|\w\(|(?<![Aa][Pp][Ii])(?<=\w)-|://[!-~]*)$", re.ASCII
)
_GOES_ON_AS_A_NAME = re.compile(r"[\"'(=>}\]/_@%-]|::|\.\w|[а-я]|\)[^ :]")
_DELIMITERS = ("|", "│", "\t", ";", ",", "  ")
_MOST_WORDS = 14


def passwords_after(candidate: Candidate) -> Iterator[tuple[int, str]]:
    name = candidate.name.lower()
    # `pass`, `pwd` and `pin` are also a verb or a command.
    if words("other_pass").search("".join(candidate.before.lower().split()[-1:]) + f" {name}"):
        return
    terse = name in ("pass", "pwd", "pin", "пасс")
    for lines_on, between, word, quoted in _words_after(candidate):
        stated = _is_stated(candidate, between)
        if terse and (len(between.split()) > 3 or not stated):
            return
        if name.startswith(("pin", "пин")):
            found = stated and re.fullmatch(r"\d{4,8}", word) and word not in "0123456789 0000000"
            found = (
                found
                and (candidate.name != "pin" or ":" in between)
                and not re.match(r"(?:19|20)\d\d$", word)
            )
        else:
            firm = (
                stated
                and not re.search(r"[.;!?。] ?|, (?!it)", between[:-2])
                and not (terse and between == " ")
            )
            found = is_password(
                word, Evidence.STATED if firm else Evidence.NEARBY, quoted=quoted and " " in word
            )
            found = found and not (word.isdigit() and len(between.split()) > 6)
        if found:
            yield lines_on, word
            return
    phrase = re.match(r"[ *]*(?::|is)[ *]*([a-z ]{16,}?)[ .]*(?:$|\n)", candidate.after)
    if phrase and is_passphrase(phrase[1]):
        yield 0, phrase[1]


def under_mention(candidate: Candidate) -> Iterator[tuple[int, str]]:
    """A value alone on its line, below a command, a question or a heading that names a credential."""
    value = trimmed(candidate.value)[0]
    mention = "".join(candidate.above[-2:-1])
    if not mention or has_word("other_output", mention) or re.search(r"[(\[{,]\s*$|^\S{30,}$", mention):
        return
    kinds = {kind_of(name) for name in re.findall(r"[\w-]+", mention)[-30:]}
    if Kind.PASSWORD in kinds:
        found = fits_name(Kind.PASSWORD, value, Evidence.NEARBY) or is_key(value)
    else:
        found = Kind.SECRET in kinds and is_key(
            value, hash_like=bool(re.search(r"\$|printenv|cat ", mention))
        )
    if found:
        yield 0, value


def is_login_pair(candidate: Candidate, value: str, quoted: bool) -> bool:
    """`anna / value` or `anna:value`, where the lines around speak of logging in."""
    above, separator = candidate.above, candidate.name.strip("`*")
    lead = above[-1].rpartition(candidate.user)[0].lower()
    is_account = words("account").fullmatch(candidate.user.lower()) and separator != ", "
    if words("login").search(lead[-50:]) and not has_word("about_before", lead[-20:]):
        firm = separator == " / " and re.search(r"\d", value) and not value.islower()
    elif separator == " / " and words("login").search("".join(above[-2:-1]).lower()):
        firm = False
    elif is_account or (separator in (":", '" "') and re.search(r"(?i)pass|userlist", " ".join(above[-3:]))):
        firm = is_account and (separator == " / " or not lead.strip())
    else:
        return False
    if has_word("about", candidate.user) and not is_account and "@" not in candidate.user:
        return False
    if value.isalpha():
        return separator == ":" and is_random(value, 14)
    return is_password(value, Evidence.STATED if firm else Evidence.NEARBY)


def is_near_a_login(candidate: Candidate, value: str, quoted: bool) -> bool:
    """A word that could hardly be anything but a password, within two lines of one about logging in."""
    context = " ".join([*candidate.above[-3:], candidate.after.partition("\n")[0]]).lower()
    if "://" in "".join(candidate.before.split()[-1:]) or re.search(
        r"^[A-Za-z]+#\d{4,}$|%[0-9A-F]{2}|\$[A-Z_]{3}|\*\*", value
    ):
        return False
    return bool(
        (quoted or value.lower() != value != value.upper())
        and words("login").search(context)
        and is_password(value, Evidence.NEARBY)
    )


def keys_after(candidate: Candidate) -> Iterator[tuple[int, str]]:
    if not re.search(r"[\w+/=.-]{16}", candidate.after, re.ASCII):
        return
    # Alone at the start of a line, `key` is a field of some record.
    in_sentence = candidate.name.lower() != "key" or re.search(r"[^\W\d] $", candidate.before)
    for lines_on, between, word, _ in _words_after(candidate):
        stated = _is_stated(candidate, between)
        firm = bool(
            in_sentence and stated and not re.search(r"[.;,。] ?", between) and len(between.split()) < 8
        )
        if is_key(word, hash_like=firm, least=12 if firm else 18):
            yield lines_on, word
            return


def _words_after(candidate: Candidate) -> Iterator[tuple[int, str, str, bool]]:
    """Each word of the rest of the line, with the text that leads up to it and whether it is quoted."""
    before, after = candidate.before, candidate.after
    # No rule for settings reads a name in another script.
    after = after if candidate.name.isascii() else re.sub(r"^[\"']?\s*=|^[\"']:", ":", after)
    if _ENDS_IN_A_NAME.search(before) or _GOES_ON_AS_A_NAME.match(after):
        return
    if has_word("harmless_kind", "".join(before.split()[-1:])):
        return
    if has_word("about_before", " ".join(re.split(r"[.,;:]", before)[-1].split()[-3:])):
        return
    line, _, below = re.sub(r"</?[a-z]{1,6}>|\|\||==(?=\w)", " ", after).partition("\n")
    if _RUNS_ON.search(line) and (
        alone := re.match(r"\s*(?:[->] )?(?:\S+|`.*`)(?=[ \t]*(?:\n|$|\())", below)
    ):
        line = f"{line}\n{alone[0]}"
    for count, found in enumerate(_WORD.finditer(line)):
        between = line[: found.start()]
        if count > _MOST_WORDS or words("about_in_chinese").search(between):
            return
        written = found[0]
        quoted = written[0] in "`\"'«“「"
        lead = "" if quoted else re.match(r"[:=*(,]*", written)[0]  # type: ignore[index]
        word = written[1:-1] if quoted else trimmed(written[len(lead) :])[0]
        if words("about").fullmatch(word.lower()) and not _is_aside(between):
            return
        if len(word) > 3 and not re.match(r"[A-Za-z_-]{2,}=[^=]|\S*(?:[\])}].*[\[({]|\{\()", word):
            yield between.count("\n"), between + lead, word, quoted


def _is_stated(candidate: Candidate, between: str) -> bool:
    changed = re.search(r"\b(?:to|на)[ *]+$", between) and words("change").search(
        (candidate.before + between).lower()
    )
    return bool(changed or _LEADS_TO.search(between) or not between.strip(" *"))


def _is_aside(between: str) -> bool:
    """In "the password for the build user is", the words after "for" say whose it is."""
    return bool(re.match(r"\W*(?:(?:for|of|on|to|от|для|к|на|у)\b|\()", between.lower())) and not re.search(
        r"[:,—]|\b(?:is|was|has|in|в)\b", between
    )


def in_column(candidate: Candidate) -> Iterator[tuple[int, str]]:
    text = candidate.text
    start = max(0, candidate.start - 400)
    start = text.rfind(b"\n", start, candidate.start) + 1 or start
    end = text.find(b"\n", candidate.start, start + 600)
    if end < 0:
        return
    header = text[start:end].decode("utf-8", "ignore")
    delimiter = next((mark for mark in _DELIMITERS if mark in header.strip()), "")
    above = text[max(0, start - 400) : max(0, start - 1)].rpartition(b"\n")[2].decode("utf-8", "ignore")
    titles = _cells(header, delimiter) if delimiter else []
    if not titles or (len(_cells(above, delimiter)) >= len(titles) and re.search(r"\w|-\|", above)):
        return
    kinds = [kind_of(title) if len(title) < 40 and len(title.split()) < 5 else None for title in titles]
    lines_on = 0
    while any(kinds) and end < len(text):
        start, end, lines_on = end + 1, text.find(b"\n", end + 1) % (len(text) + 1), lines_on + 1
        row = text[start:end].decode("utf-8", "ignore")
        if delimiter not in row and not re.fullmatch(r"[-+=─┼├┤ ]+", row):
            return
        for kind, cell in zip(kinds, _cells(row, delimiter), strict=False):
            value = trimmed(re.split(r" \(| / (?=\S+$)", cell)[-1 if " / " in cell else 0].strip("*"))[0]
            if fits_name(kind, value, Evidence.STATED):
                yield lines_on, value


def _cells(row: str, delimiter: str) -> list[str]:
    parts = re.split(r" {2,}", row.strip()) if delimiter == "  " else row.split(delimiter)
    return [part.strip() for part in parts]
