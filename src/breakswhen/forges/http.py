"""Requests to a forge's JSON API: retries, paging, refusals, and writes that are made only once."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import httpx2
import tenacity

from breakswhen import __version__
from breakswhen.errors import UsageError
from breakswhen.findings import squeeze
from breakswhen.forges.errors import Forbidden, ForgeError, NotFound, RateLimited, Rejected, Unavailable

T = TypeVar("T")
Json = Mapping[str, Any]

ATTEMPTS = 5
PATIENCE = 200
"""The most seconds that one request spends waiting for retries."""
_BACK_OFF = tenacity.wait_exponential(multiplier=0.25, exp_base=3)
_LONGEST_MESSAGE = 300
_DEFAULT_WAIT = 60


def persist(attempt: Callable[[], T], patience: float) -> T:
    """Call `attempt` again while its failure may pass, waiting at most `patience` seconds in all."""

    def wait(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = error.seconds if isinstance(error, RateLimited | Unavailable) else None
        return _BACK_OFF(state) if asked is None else asked

    def stop(state: tenacity.RetryCallState) -> bool:
        return state.attempt_number >= ATTEMPTS or state.idle_for + state.upcoming_sleep > patience

    passing = tenacity.retry_if_exception_type((Unavailable, RateLimited))
    return tenacity.Retrying(retry=passing, wait=wait, stop=stop, reraise=True)(attempt)


@contextmanager
def understood() -> Iterator[None]:
    """Wrap code that reads a reply, so that an unexpected shape raises a `ForgeError`."""
    # A degraded forge, or a proxy before it, can answer 200 with anything.
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise Unavailable(f"the forge sent something unexpected ({type(error).__name__}: {error})") from error


def listed(page: object) -> list[Json]:
    if not isinstance(page, list) or not all(isinstance(item, dict) for item in page):
        raise Unavailable("the forge sent something unexpected in place of a list")
    return page


def checked_token(text: str, forge: str) -> str:
    """The token, if it can go in an HTTP header. Any other is refused."""
    # An HTTP library's complaint about a bad header would quote the token.
    if not text.isascii() or not text.isprintable() or text.split() != [text]:
        raise UsageError(f"the {forge} token is empty, or holds characters that no token has")
    return text


def http_client(*urls: str, headers: Mapping[str, str] | None = None) -> httpx2.Client:
    """A client that no redirect, and no link to a next page, can lead away from the hosts of `urls`."""
    origins = [httpx2.URL(url).origin for url in urls]

    def stay_home(request: httpx2.Request) -> None:
        if request.url.origin not in origins:
            raise ForgeError(f"the forge pointed to another host, {request.url.netloc.decode()}")

    headers = {"user-agent": f"breakswhen/{__version__}", **(headers or {})}
    hooks = {"request": [stay_home]}
    return httpx2.Client(headers=headers, timeout=30, follow_redirects=True, event_hooks=hooks)


@dataclass
class Api:
    """One bearer token's view of an API. A forge subclasses it, to name itself and to explain refusals."""

    http: httpx2.Client
    root: str
    """The address that paths start from."""
    token: Callable[[], str] = field(repr=False)
    patience: float = PATIENCE

    name: ClassVar[str] = "The forge"
    page_size: ClassVar[Mapping[str, int]] = {"per_page": 100}

    def get(self, path: str, **query: str | int) -> Any:
        return self._read(self._url(path, query))[1]

    def pages(
        self, path: str, etag: str | None = None, **query: str | int
    ) -> Iterator[tuple[httpx2.Response, Any]]:
        """Each page, by the `Link` header, with its content. That is None if the first still has `etag`."""
        url: str | None = self._url(path, {**query, **self.page_size})
        while url:
            response, content = self._read(url, etag)
            yield response, content
            url, etag = response.links.get("next", {}).get("url"), None

    def items(self, path: str, **query: str | int) -> list[Json]:
        return [item for _, page in self.pages(path, None, **query) for item in listed(page)]

    def send(self, method: str, path: str, body: Json | None = None, made: Callable[[], Any] = dict) -> Any:
        """Write. Unless a repeat is harmless, `made` must find what a try that seemed to fail has made."""
        tries = 0

        def attempt() -> Any:
            nonlocal tries
            tries += 1
            return (tries > 1 and made()) or self.once(method, self._url(path), body)[1]

        return persist(attempt, self.patience)

    def create(
        self, path: str, content: Json, ours: Callable[[], list[Json]], *, may_repeat: bool = False
    ) -> Json:
        """POST something that has a `body`, once. `ours` lists our account's items of that kind.

        That list is read only after a failure, unless an earlier item `may_repeat` this one's body.
        """
        earlier = [item.get("id") for item in ours()] if may_repeat else []

        def is_it(item: Json) -> bool:
            return item.get("id") not in earlier and squeeze(item.get("body") or "") == squeeze(
                content["body"]
            )

        made: Json = self.send("POST", path, content, lambda: next(filter(is_it, ours()), None))
        return made

    def once(
        self, method: str, url: str, body: Json | None = None, etag: str | None = None
    ) -> tuple[httpx2.Response, Any]:
        """One try at a request to a whole URL."""
        headers = {"authorization": f"Bearer {self.token()}"} | ({"if-none-match": etag} if etag else {})
        try:
            response = self.http.request(method, url, json=body, headers=headers)
        except httpx2.RequestError as error:
            raise Unavailable(f"cannot reach {httpx2.URL(url).netloc.decode()}: {error}") from error
        self.observe(response)
        if response.status_code in (httpx2.codes.NO_CONTENT, httpx2.codes.NOT_MODIFIED):
            return response, None
        if not response.is_success:
            request = f"{response.request.method} {response.request.url.path}"
            said = f"{self.name} answered {response.status_code} to {request}: {_explanation(response)}"
            raise self.refusal(response, said)
        with understood():
            return response, response.json()

    def observe(self, response: httpx2.Response) -> None:
        """Called with every reply, for a forge that reports its rate limit there."""

    def refusal(self, response: httpx2.Response, message: str) -> ForgeError:
        """The error that a failing status stands for."""
        status, seconds = response.status_code, retry_after(response.headers)
        if status == 429:
            return RateLimited(message, _DEFAULT_WAIT if seconds is None else seconds)
        if status in (401, 403, 405):
            return Forbidden(message, remedy="the token is wrong or has expired" if status == 401 else None)
        if status in (404, 410):
            return NotFound(message, remedy="check the name, and that the token may read that repository")
        if status in (400, 409, 422):
            return Rejected(message)
        return Unavailable(message, seconds) if status >= 500 else ForgeError(message)

    def _url(self, path: str, query: Mapping[str, str | int] | None = None) -> str:
        return str(httpx2.URL(self.root + path, params=query or None))

    def _read(self, url: str, etag: str | None = None) -> tuple[httpx2.Response, Any]:
        return persist(lambda: self.once("GET", url, etag=etag), self.patience)


def retry_after(headers: httpx2.Headers) -> int | None:
    return int(value) if (value := headers.get("retry-after", "")).isdecimal() else None


def brief(problems: list[Any]) -> str:
    """A forge's error messages, as one short line."""
    texts = (str(each.get("message", each) if isinstance(each, dict) else each) for each in problems)
    return squeeze("; ".join(texts))[:_LONGEST_MESSAGE]


def _explanation(response: httpx2.Response) -> str:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        body = response.json()
        return brief([body.get("message") or body["error"], *(body.get("errors") or ())])
    return response.reason_phrase
