"""The one filter that all rules share: is this value a secret, or something that stands in for one?"""

import re
from enum import IntEnum
from functools import lru_cache

from agentharness.guard.layers import from_base64
from agentharness.guard.randomness import is_random, is_word, pieces, random_count, without_filler
from agentharness.guard.vocabulary import Kind, words

_LONGEST_PASSWORD = 128
_REFERENCE = re.compile(
    r"""\$\{.*\}|\$[({][\w{ ]*$|^\$[({]|\$\(.*\)|\{\{|\{%|<%|\#\{\w+\}|<[\w -]+>|^\{[\w.:\[\]'"()-]*\}|%\(\w+\)s|^%\w+%$
    |^\$(?:[A-Z_0-9]+|[a-z_]+\d?|[A-Za-z]+|env:\w+)(?:$|[/:@.\[-])|^<[\w ,./'-]*>?$|^\[[\w -]*\]?$|^[!*&@][a-z_.-]+$|^@\w+@$|^__\w+__$
    |^(?:\w[\w+.-]*://|(?:arn|vault|keyring|env|file|secrets?|ssm|ref|urn|pass|cmd|kms|sha\d+|md5|data)[:+])
    |^ENC[\[(]|^\$ANSIBLE_VAULT|^\{(?:cipher|S?SHA|bcrypt)|^\$(?:2[abxy]|argon2\w*|[156y]|apr1|pbkdf2[\w-]*|scrypt)\$|^(?:SCRAM-SHA|SHA256:|pbkdf2[_:])
    |^(?:~|\.\.?|[A-Z]:)[/\\]|^(?:/[a-z_.-]+\d?){2}|^projects/|\[(?:\^|A-Z|a-z|0-9)|\\[dwsS][+*{]""",
    re.VERBOSE,
)
_PUBLIC = re.compile(
    r"pk[_.-]|phc_|sb_publishable_|ssh-|AAAA[BCE]\w+Nza|age1|0x[0-9a-fA-F]{40}$|LS0tLS1CRUdJTi|Ag[A-D].{200}"
)
_CODE = re.compile(r"[$@]?([A-Za-z_][\w.?!]*?)(?:[(\[<]|::|->|\.[A-Za-z_]+\d*!?$)")
# Things that a sentence or a config names: a date, a version, an address, a file, a ticket, a constant, a flag.
_THING = re.compile(
    r"""\d{4}-\d\d-\d\d.*|v?\d+(?:[.:/-]\d+)+\w{0,2}|\d+(?:-?[a-z]+|[а-яё-]+)|[\w.+-]+@[a-z][a-z\d-]*(?:\.[a-z\d-]+)+
    |[\w./-]+\.[a-z]{2,8}(?::\d+|/\S*)?|[A-Z]+[-\#]\d+|[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|--?[a-z][a-z\d-]*(?:=.*)?|[\#@][a-z\d_-]+
    |[a-z\d_.-]*(?:/[a-z\d_.\#-]*)+|[a-z][a-z\d.-]+:\d+""",
    re.VERBOSE,
)
_HASH = re.compile(r"(?:[a-z\d_-]*[-_:])?(?:[0-9a-f-]+|[0-9A-F-]+)")


class Evidence(IntEnum):
    """How firmly the context says that a value is a password."""

    NEARBY = 1
    STATED = 2
    SETTING = 3


def is_stand_in(value: str) -> bool:
    """A placeholder, a reference to where the value is kept, or an example from documentation."""
    if _REFERENCE.search(value[:300]) or words("documented").search(value):
        return True
    found = words("stand_in").search(value.lower())
    # In a long random string, a short word turns up by chance.
    return bool(found) and not (
        found and len(found[0]) < 7 and found[0].strip("x*.…") and is_random(value, 30)
    )


def is_token(value: str) -> bool:
    """For a value that already has a provider's shape."""
    return is_random(value, 8) and not is_stand_in(value)


@lru_cache(maxsize=4096)
def is_key(value: str, *, hash_like: bool = True, least: int = 12) -> bool:
    """A random string. Only a firm context tells a key from a hash or a UUID."""
    if len(value) < least + 4 or not re.fullmatch(r"[\w+/=.~:|!@#$%^&*-]+", value, re.ASCII):
        return False
    if _PUBLIC.match(value) or value.isdigit() or (_HASH.fullmatch(value) and not hash_like):
        return False
    return is_token(value) and random_count(value) >= least and not _names_a_thing(value)


@lru_cache(maxsize=4096)
def is_password(value: str, evidence: Evidence, *, quoted: bool = False) -> bool:
    if len(value) > _LONGEST_PASSWORD:
        return is_key(value)
    if len(value) < (8 if evidence is Evidence.NEARBY else 6) or is_stand_in(value):
        return False
    if is_passphrase(value):
        return evidence > Evidence.NEARBY and (quoted or "_" not in value)
    if re.search(r"[\s\u2e80-\uffff]", value) or _is_plain(value) or (not quoted and _is_code(value)):
        return False
    if value.isdigit():
        return evidence > Evidence.NEARBY and not re.fullmatch(r"\d{1,3}0{3,}|20\d\d[01]\d[0-3]\d", value)
    if _names_a_thing(value):
        return False
    digit, symbol = re.search(r"\d", value), re.search(r"[!@#$%^&*+~]|[?=].", value)
    if not re.search(r"[^\W\d_]", value):
        return False
    mixed_case = value.lower() != value != value.upper()
    if not (digit or symbol):
        return is_random(value, 8 if evidence is Evidence.SETTING else 10) and evidence > Evidence.NEARBY
    if evidence is Evidence.NEARBY:
        invented = re.fullmatch(r"(?:[A-ZА-Я][a-zа-я]{2,}[-_.]?)+\d{2,4}", value)
        return bool(digit and (symbol or invented or (mixed_case and is_random(value, 8))))
    return mixed_case or bool(symbol) or not _is_label(value)


def is_passphrase(value: str) -> bool:
    """Unrelated words in a row, perhaps with a number among them."""
    parts = re.split(r"[ ._-]", value.lower())
    spoken = [part for part in parts if not part.isdigit()]
    if (
        len(parts) < (3 if "-" in value else 4)
        or len(spoken) < 3
        or len(set(re.findall(r"[ ._-]", value))) > 1
    ):
        return False
    remarks = sum(bool(words("remark").fullmatch(part) or words("jargon").fullmatch(part)) for part in spoken)
    return not remarks and all(re.fullmatch(r"[a-z]{3,10}\d{0,2}", part) for part in spoken)


def _is_plain(value: str) -> bool:
    rest = words("plain").sub(" ", words("jargon").sub(" ", value.lower()))
    if rest == value.lower():
        return len(without_filler(value).replace(" ", "")) < 3
    return sum(map(str.isalnum, without_filler(rest))) < 4 and (len(value) > 11 or not is_random(value, 8))


def _is_code(value: str) -> bool:
    if found := _CODE.match(value):
        return (len(found[1]) < 3 and found[1].isalpha()) or not is_random(found[1], 3)
    return False


def _names_a_thing(value: str) -> bool:
    longest = max(re.split(r"[/._@:-]", value), key=len)
    return bool(_THING.fullmatch(value)) and (not is_random(longest, 10) or "." in value[-5:])


def _is_label(value: str) -> bool:
    """Such as `db-creds-v2` or `new_password1`."""
    parts = pieces(value)
    return any(words("remark").fullmatch(part.lower()) for part in parts if is_word(part)) and not is_random(
        value, 6
    )


def fits_name(kind: Kind | None, value: str, evidence: Evidence, *, quoted: bool = False) -> bool:
    """Whether the value is what a name of this kind promises."""
    if kind is None:
        return False
    if base64_text := re.fullmatch(r"[A-Za-z0-9+/]{8,}={0,2}", value) and from_base64(value.encode()).strip():
        if base64_text.isascii() and base64_text.isprintable() and not is_password(base64_text, evidence):
            return is_key(base64_text.rpartition(":")[2])
    if kind is Kind.PASSWORD:
        return is_password(value, evidence, quoted=quoted)
    if kind is Kind.WEAK:
        return is_key(value, hash_like=False, least=16)
    invented = not _PUBLIC.match(value) and is_password(value, Evidence.NEARBY, quoted=quoted)
    return invented or (is_key(value) and (quoted or not _is_code(value)))


def trimmed(written: str) -> tuple[str, bool]:
    """A value without its quotes or the syntax that follows it, and whether it was quoted."""
    if len(written) > 1 and written[0] == written[-1] and written[0] in "\"'`":
        return written[1:-1].strip(), True
    value = re.split(r"[&;,][A-Za-z_-]{3,30}=|;[A-Z][a-z]+$|</|<br|\\[nr\"]|\]\(", written.lstrip("\"'"))[0]
    value = value.rstrip(".,;:\\|")
    for opener, closer in ("()", "[]", "{}", "()"):
        if opener not in value:
            value = value.rstrip(closer)
    return value.removesuffix("**"), False
