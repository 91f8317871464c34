"""Reads on from the word for a credential, along its sentence."""

import re
from collections.abc import Iterator

from agentharness.guard.logins import evidence_for
from agentharness.guard.patterns import Candidate, Secrets
from agentharness.guard.randomness import is_random, is_word
from agentharness.guard.values import CUT_OFF, Evidence, is_key, is_passphrase, is_password, trimmed
from agentharness.guard.vocabulary import has_word, is_harmless, last_word, words

_WORD = re.compile(
    r"`[^`\n]+`|\"[^\"\n]+\"|«[^»\n]+»|“[^”\n]+”|「[^」\n]+」|(?<!\w)'[^'\n]+'|[!#-&(-_a-~А-яЁё]+"
)
# What leads from the word to its value: "is", a colon, a dash, "changed to".
_LEADS_TO = re.compile(
    r"(?:\b(?:is|was|are|be|now|still|remains|use|it's|это|теперь|такой|будет|стал)|[:=—–→是为為成]|成了|\s-|->)"
    r"[\s*_`(]*(?:(?:now|still|just|currently)\s+)?$"
)
_RUNS_ON = re.compile(r"(?::[ *]{0,3}|\b(?:is|to))$")
# The word is part of a path, a URL or an identifier. `login/password` and `api-key` are not.
_ENDS_IN_A_NAME = re.compile(
    r"(?:[_.$<{]|\w{4}\+|[/~][!-~]*/|[ .]/|\w\(|(?<![Aa][Pp][Ii])(?<=\w)-|://[!-~]*)$", re.ASCII
)
_GOES_ON_AS_A_NAME = re.compile(r"[\"'(=>}\]/_@%-]|\+[\w+/]{12}|::|\.\w|[а-я]|\)[^ :]")
_SETTING_OR_CODE = re.compile(r"[A-Za-z_-]{2,}=[^=]|\S*(?:[\])}].*[\[({]|\{\()")
_FLAG_FOR_AN_ID = re.compile(r"--(?![\w-]*secret)[\w-]+-id $")
_ALONE_ON_A_LINE = re.compile(r"\s*(?:[->] )?(?:\S+|`.*`)(?=[ \t]*(?:\n|$|\())")
_SENTENCE_END = re.compile(r"[.;!?。]\s")
_ODD_SIGN = re.compile(r"[!#$%^&*]")
_PIN = re.compile(r"(?!(?:19|20)\d\d$|(\d)\1+$)\d{4,8}#?")
_LONG_RUN = re.compile(r"[\w+/=.-]{16,}", re.ASCII)
# `pass` and `pwd` are also a verb and a command.
_ALSO_OTHER_WORDS = ("pass", "pwd", "пасс")
_MOST_WORDS = 14


def passwords_after(candidate: Candidate) -> Secrets:
    name = candidate.name.lower()
    if words("other_pass").search(f"{last_word(candidate.before)} {name}"):
        return
    for between, word, quoted in _words_after(candidate, 5 if name in _ALSO_OTHER_WORDS else _MOST_WORDS):
        if _is_password_here(candidate, name, between, word, quoted):
            yield between.count("\n"), word
            return
    phrase = re.match(r"[ *]*(:|is)[ *]*([a-z ]{16,}?)[ .]*(?:$|\n)", candidate.after)
    if (
        phrase
        and name not in _ALSO_OTHER_WORDS
        and (phrase[1] == ":" or "phrase" in name)
        and is_passphrase(phrase[2])
    ):
        yield 0, phrase[2]


def _is_password_here(candidate: Candidate, name: str, between: str, word: str, quoted: bool) -> bool:
    stated, distance = _is_stated(candidate, between), len(between.split())
    if words("numeric_code").search(name):
        # In lower case and with no colon, `pin` is mostly a verb.
        named = (candidate.name != "pin" or ":" in between) and not _SENTENCE_END.search(between)
        is_chosen = _PIN.fullmatch(word) and word not in "0123456789 9876543210"
        return bool(stated and named and distance < 6 and is_chosen and not re.search(r"\d{4},", between))
    if name in _ALSO_OTHER_WORDS:
        if distance > 3 or not stated or re.match(r" \d", between):
            return False
        says_whose = words("preposition").match(between.strip())
        is_firm = bool(says_whose) or evidence_for(candidate, Evidence.STATED) is Evidence.STATED
        stated = is_firm and bool(between.strip() or re.search(r"(?i)user|login|логин", candidate.before))
    elif _SENTENCE_END.search(between[:-2]) and not re.search(r"(?i)\b(?:new|it|it's|нов\w+)\b", between):
        stated = False
    if word.isdigit() and distance > 6:
        return False
    # "…in Bitwarden, entry Router2024" names the place.
    if (
        words("location").search(between.lower())
        and words("invented").fullmatch(word)
        and ":" not in between[-3:]
    ):
        return False
    return is_password(word, Evidence.STATED if stated else Evidence.NEARBY, quoted=quoted and " " in word)


def keys_after(candidate: Candidate) -> Secrets:
    within_reach = " ".join(candidate.after.split("\n", 3)[:3])
    if not any(is_random(run, 8, 0.3) for run in _LONG_RUN.findall(within_reach)):
        return
    # Alone at the start of a line, `key` is a field of some record.
    in_sentence = candidate.name.lower() != "key" or re.search(r"[^\W\d] $", candidate.before)
    for between, word, _ in _words_after(candidate, _MOST_WORDS):
        stated = _is_stated(candidate, between) or re.fullmatch(r" [а-я]+ ", between)
        firm = bool(
            in_sentence and stated and not re.search(r"[.;,。]", between) and len(between.split()) < 8
        )
        # "With key X" names a key, and `session:X` is one in a table.
        firm = firm and ":" not in word and (between != " " or candidate.name.lower() not in ("key", "keys"))
        if is_key(word, hash_like=firm, least=12 if firm else 18):
            yield between.count("\n"), word
            return


def _words_after(candidate: Candidate, most: int) -> Iterator[tuple[str, str, bool]]:
    """Each word of the rest of the line, with the text that leads up to it and whether it is quoted."""
    before, after = candidate.before, candidate.after
    # No rule for settings reads a name in another script.
    after = after if candidate.name.isascii() else re.sub(r"^[\"']?\s*=|^[\"']:", ":", after)
    if _ENDS_IN_A_NAME.search(before) or _GOES_ON_AS_A_NAME.match(after):
        return
    if is_harmless(last_word(before), candidate.name):
        return
    if has_word("about_before", " ".join(re.split(r"[.,;:]", before)[-1].split()[-3:])):
        return
    # The next mention has a turn of its own.
    after = after.partition(f" {candidate.name} ")[0].partition(f" {candidate.name}:")[0]
    line, _, below = re.sub(r"</?[a-z]{1,6}>|\|\||==(?=\w)", " ", after).partition("\n")
    if _RUNS_ON.search(line) and (alone := _ALONE_ON_A_LINE.match(below)):
        line = f"{line}\n{alone[0]}"
    for count, found in enumerate(_WORD.finditer(line)):
        between = line[: found.start()]
        if count > most or words("about_in_chinese").search(between):
            return
        written = found[0]
        quoted = written[0] in "`\"'«“「"
        lead = written.removesuffix(written.lstrip(":=*(,"))
        word = written[1:-1] if quoted else trimmed(written[len(lead) :])[0]
        is_about = words("about").fullmatch(word.lower()) and not _is_aside(between)
        if is_about or (words("kept_elsewhere").fullmatch(word.lower()) and " as " not in line):
            return
        if len(word) < 4 or (word[1:].islower() and is_word(word)):
            continue
        is_owner = words("preposition").fullmatch(last_word(between)) and not _ODD_SIGN.search(word)
        is_code = _SETTING_OR_CODE.match(word) or (written.endswith(f"{word}(") and not is_random(word, 6))
        is_cut_off = any(word + end in line for end in CUT_OFF) and is_random(word, 10)
        if not (is_owner or is_code or is_cut_off or _FLAG_FOR_AN_ID.search(between)):
            yield between + lead, word, quoted


def _is_stated(candidate: Candidate, between: str) -> bool:
    lead = (candidate.before + between).lower()
    changed = re.search(r"\b(?:to|на)[ *]+$", between) and words("change").search(lead)
    return bool(changed or _LEADS_TO.search(between) or not between.strip(" *"))


def _is_aside(between: str) -> bool:
    """In "the password for the build user is", the words after "for" say whose it is."""
    return bool(re.match(r"\W*(?:(?:for|of|on|to|от|для|к|на|у)\b|\()", between.lower())) and not re.search(
        r"[:,—]|\b(?:is|was|has|in|в)\b", between
    )
