"""The values of `${NAME}`s: filled in on the way to a server or program, and hidden in what comes back."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

from agentharness.credentials.store import REFERENCE, fill, lookup_references
from agentharness.errors import HarnessError
from agentharness.home import Home

# Every shell sets these, and they are no secret.
_ORDINARY = ("HOME", "PATH", "PWD", "USER", "TMPDIR")
# A shorter value, such as the user name `postgres`, turns up in honest prose.
_LEAST_IN_CONTENT = 12
_USER_INFO = re.compile(r"(?<=://).*(?=@)", re.DOTALL)
_URL_PARAMETER = re.compile(r"(?i)[?&]\w*(?:password|token|key|secret)=([^&]+)")


def secret_names(texts: Iterable[str]) -> list[str]:
    return sorted({found[1] for text in texts for found in REFERENCE.finditer(text)} - set(_ORDINARY))


class Secrets:
    def __init__(self, values: Mapping[str, str], shortest: int = _LEAST_IN_CONTENT) -> None:
        """`hide` leaves a value or a password that has fewer characters than `shortest`."""
        self.values = dict(values)
        forms = {
            form: f"${{{name}}}"
            for name, value in values.items()
            if name not in _ORDINARY
            for form in _forms(value)
        }
        self._forms = sorted(forms.items(), key=lambda pair: -len(pair[0]))
        sure = {form for value in values.values() for form in _forms(value, fragments=False)}
        self._long_forms = [
            (form, name)
            for form, name in self._forms
            if len(form) >= (shortest if form in sure else _LEAST_IN_CONTENT)
        ]

    @classmethod
    def load(cls, home: Home, texts: Iterable[str]) -> "Secrets":
        return cls(lookup_references(home, texts))

    def fill(self, text: str) -> str:
        return fill(text, self.values)

    def fill_url(self, url: str) -> str:
        """A password may hold any character, so before the `@` a value is escaped."""
        escaped = {name: quote(value, safe="") for name, value in self.values.items()}
        found = _USER_INFO.search(url)
        if not found:
            return self.fill(url)
        return self.fill(url[: found.start()]) + fill(found[0], escaped) + self.fill(url[found.end() :])

    def hide(self, text: str) -> str:
        for form, name in self._long_forms:
            text = text.replace(form, name)
        return text

    def hide_in_error(self, error: HarnessError) -> HarnessError:
        def hidden(text: str) -> str:
            for form, name in self._forms:
                # A very short piece is hidden only as a word, or nothing readable would be left.
                pattern = re.escape(form) if len(form) > 5 else rf"(?<!\w){re.escape(form)}(?!\w)"
                text = re.sub(pattern, name, text)
            return text

        return HarnessError(hidden(error.message), error.hint, map(hidden, error.details))


def _forms(value: str, *, fragments: bool = True) -> set[str]:
    """Drivers and servers quote a URL in pieces, escaped or not, and cut a malformed one in odd places."""
    pieces = [value, *value.splitlines(), *_URL_PARAMETER.findall(value)]
    if found := _USER_INFO.search(value):
        pieces += [found[0].partition(":")[2], *(re.split(r"[:@/?#]", found[0]) if fragments else ())]
    forms = (form for piece in pieces for form in (piece, unquote(piece), quote(piece, safe="")))
    return set(filter(None, map(str.strip, forms)))
