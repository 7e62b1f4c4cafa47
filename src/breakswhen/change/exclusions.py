"""Kinds of file that are not worth a model's time, or must never reach one. In doubt, a file is neither."""

import re
from collections.abc import Iterable

import re2
from pathspec import GitIgnoreSpec

from breakswhen.change.content import SAMPLE_BYTES, as_utf8
from breakswhen.errors import UsageError

_CREDENTIALS = re.compile(
    r"""\.env(?:[._-].*)? | .*\.env | \.envrc
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|htpasswd|git-credentials|s3cfg|dockercfg|vault-token|my\.cnf)
      | kubeconfig | master\.key | id_(?:rsa|dsa|ecdsa|ed25519)(?:_[^.]*)? | \.?credentials | \.secrets
      | (?:service[-_]?account.*|client_secret.*|application_default_credentials)\.json
      | .*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars|tfvars\.json)
      | (?P<by_topic>\.?(?:secrets?|credentials)(?:\.[^.]+)?
          \.(?:ya?ml|json|toml|ini|properties|xml|conf|cfg|txt|csv))
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_CREDENTIAL_FOLDER = re.compile(
    r"""(?:^|/)\.(?: ssh/ | gnupg/ | kube/ | docker/config\.json\Z
      | (?:aws|azure)/
        (?:config|sso/|cli/|login/|.*(?:credential|token|secret|key|msal|principal|profile)))""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# In these folders a file called "secrets" is about secrets, and is no store of them.
_ABOUT_SECRETS = re.compile(
    r"(?:^|/)(?:templates|_?locales?|i18n|l10n|lang(?:uages)?|translations|workflows"
    r"|tasks|handlers|schemas?)/",
    re.IGNORECASE,
)
_TEMPLATE_OR_SOURCE = re.compile(
    r"[._-](?:example|sample|template|tmpl|dist|defaults?|schema)(?:\.\w+)?\Z"
    r"|\.(?:[cm]?[jt]sx?|py|go|rs|rb|php|md)\Z",
    re.IGNORECASE,
)
_KIND = re.compile(rb"""^kind: *["']?(\w+)""", re.MULTILINE)
_HOLDS_VALUES = re.compile(rb"^(?:data|stringData|items|objects|users|sops):", re.MULTILINE)

_BY_NAME = {
    "lockfile": r"""[^/]*\.lock | [^/]*\.lockb | [^/]*\.lockfile | (?:package|pnpm|conda)-lock\.(?:json|ya?ml)
        | (?:packages|project)\.lock\.json | \.terraform\.lock\.hcl | npm-shrinkwrap\.json
        | go(?:\.work)?\.sum | Package\.resolved | pylock(?:\.[^/]+)?\.toml""",
    # Applications have vendors too, so a folder of that name counts only as package managers lay it out.
    "vendored": r"""(?:node_modules|bower_components|\.venv|\.yarn/(?:cache|plugins|releases|sdks))/.*
        | _vendor/[^/]+/.* | vendor/(?:modules\.txt|[\w.-]+\.(?:com|org|io|in|net|dev)/.*)
        | (?:^|ios/|macos/)Pods/.*
        | ^(?:vendor|third[-_]?party)/
          (?!(?:api|controllers|forms|management|migrations|models|templates|tests|views)/)
          [^/]+/.*(?<!\.patch)(?<!BUILD)(?<!\.bazel)(?<!\.bzl)""",
    "minified": r"[^/]*\.min\.(?:[cm]?js|css) | [^/]*\.(?:[cm]?js|css)\.map",
    "snapshot": r"__snapshots__/.* | [^/]*\.(?:snap|ambr|golden)",
    "generated": r"""(?:__generated__|__pycache__)/.* | ^dist/.*\.(?:[cm]?js|css|d\.[cm]?ts)
        | zz_generated[^/]*\.go
        | [^/]*(?:\.pb\.(?:go|cc|h|swift)|\.pb\.gw\.go|_pb2(?:_grpc)?\.pyi?|\.g\.(?:dart|cs)|\.freezed\.dart)
        | [^/]*\.(?:generated\.\w+|[Dd]esigner\.cs)""",
}
_NAMED_KINDS = re.compile(
    r"(?:^|/)(?:{})\Z".format("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _BY_NAME.items())),
    re.VERBOSE | re.DOTALL,
)
_TEST_INPUT = re.compile(r"(?:^|/)(?:_*(?:tests|fixtures?)_*|test-?data|playground)/")
"""Here people write packages by hand, to test the tools that read them."""
_OPENING_COMMENTS = re.compile(r"(?:\s*+(?:/\*(?s:.*?)\*/|<!--(?s:.*?)-->|(?:#|//|--|;|<\?).*))*+")
# A comment that only speaks of such a header, as a generator's does, does not open with it.
_GENERATED_HEADER = re.compile(
    r"""^[^\w\n"'`]*+(?: @generated | auto-generated\ ?/?>
      | do\ not\ (?:edit|modify)\W+(?:this\ file\ is\ )?(?:auto\w*\W?)?generated
      | (?:code\ |(?:this\ )?(?:file|code)\ (?:is\ |was\ |has\ been\ )?)?
        (?:auto(?:matically)?[-\ ]?|@)?generated\b.{0,200}do\ not\ (?:edit|modify))""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_TEMPLATE = re.compile(
    r"(?:^|/)templates?/|\.(?:te?mpl|tpl|template|gotmpl|in|j2|jinja2?|e?rb\.tt|erb|ejs|hbs|mustache|tt)\b"
)
_MINIFIABLE = (".js", ".mjs", ".cjs", ".css", ".json", ".geojson", ".topojson", ".map")
_RUNS_A_SCRIPT = re.compile(rb"<script|javascript:|\son[a-z]{3,20}\s*=", re.IGNORECASE)
_MOST_BY_HAND = 20_000
"""The size in bytes past which nobody has typed a picture, or a file of very long lines."""
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_MOST_GLOBS = 10_000
_LONGEST_GLOB = 2_000


def holds_credentials(path: str) -> bool:
    """Whether a file's name says that it is a store of secrets, and not source or a template."""
    if _CREDENTIAL_FOLDER.search(path):
        return True
    name = path.rpartition("/")[2]
    if not (match := _CREDENTIALS.fullmatch(name)) or _TEMPLATE_OR_SOURCE.search(name):
        return False
    return not (match["by_topic"] and _ABOUT_SECRETS.search(path))


def may_be_manifest(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def is_plain_manifest(data: bytes) -> bool:
    """Whether YAML is all Kubernetes objects that hold no secret's value, as an ExternalSecret is."""
    documents = [each for each in re.split(rb"(?m)^---", data) if re.search(rb"(?m)^[^#\s]", each)]
    return bool(documents) and all(
        _KIND.search(each) and not _HOLDS_VALUES.search(each) for each in documents
    )


def kind_by_name(path: str) -> str | None:
    """One of lockfile, vendored, minified, snapshot and generated, if the path says so."""
    if not (match := _NAMED_KINDS.search(path)):
        return None
    is_test_input = match.lastgroup == "vendored" and _TEST_INPUT.search(path, 0, match.start() + 1)
    return None if is_test_input else match.lastgroup


def kind_by_content(path: str, old: bytes | None, new: bytes) -> str | None:
    """One of image, generated and minified. The `old` content must agree, or an edit could excuse itself."""
    if path.lower().endswith(".svg") and len(new) > _MOST_BY_HAND and not _RUNS_A_SCRIPT.search(new):
        return "image"
    if old is None:
        return "minified" if len(new) > _MOST_BY_HAND and _is_minified(path, new) else None
    if has_generated_header(path, old) and has_generated_header(path, new):
        return "generated"
    is_small_data = path.endswith("json") and len(new) <= _MOST_BY_HAND
    return "minified" if _is_minified(path, old) and _is_minified(path, new) and not is_small_data else None


def has_generated_header(path: str, data: bytes) -> bool:
    comments = _OPENING_COMMENTS.match(as_utf8(path, data[:SAMPLE_BYTES]).decode("utf-8-sig", "replace"))
    return bool(comments and _GENERATED_HEADER.search(comments[0])) and not _TEMPLATE.search(path)


def _is_minified(path: str, data: bytes) -> bool:
    """Whether a script or a style sheet is minified.

    Source with one huge literal in it has long lines on average too, so the lines must also be few.
    """
    if not path.endswith(_MINIFIABLE) or len(data) <= 1_000 * (data.count(b"\n") + 1):
        return False
    lines = [line.strip() for line in data.split(b"\n")]
    code = [len(line) for line in lines if line and not line.startswith((b"/*", b"*", b"//"))]
    return 2 * sum(length > 200 for length in code) > len(code)


def is_lfs_pointer(data: bytes) -> bool:
    return re.fullmatch(rb"version https://git-lfs\S+\noid sha256:\w{64}\nsize \d+\n", data) is not None


def globs(patterns: Iterable[str]) -> GitIgnoreSpec:
    """Patterns as in `.gitignore`, with `{a,b}` for alternatives. Raises `UsageError` for a bad one."""
    expanded: list[str] = []
    for pattern in patterns:
        if len(pattern) > _LONGEST_GLOB:
            raise UsageError(f"the glob {pattern[:40]}… is longer than {_LONGEST_GLOB:,} characters")
        pending = [pattern.removeprefix(".") if pattern.startswith("./") else pattern]
        while pending:
            if braces := _BRACES.search(glob := pending.pop()):
                options = reversed(braces[1].split(","))
                pending += (glob[: braces.start()] + option + glob[braces.end() :] for option in options)
            else:
                expanded.append(glob)
            if len(expanded) + len(pending) > _MOST_GLOBS:
                raise UsageError(f"the globs expand to more than {_MOST_GLOBS:,} patterns at `{pattern}`")
    try:
        return GitIgnoreSpec.from_lines(expanded)
    except (ValueError, re.error, re2.error) as error:
        raise UsageError(f"bad glob in {', '.join(expanded)[:200]}: {error}") from error
