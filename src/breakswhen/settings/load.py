"""Reading settings from their sources, with errors that name the source and the key."""

import difflib
import re
import tomllib
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import ValidationError

from breakswhen.errors import UsageError
from breakswhen.settings.schema import ROUTED, Settings
from breakswhen.settings.section import Section
from breakswhen.settings.trust import TRUST
from breakswhen.text import decode

REPOSITORY_FILE = ".breakswhen.toml"
_PREFIX = "BREAKSWHEN_"
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")

RawSettings = Mapping[str, Any]


class SettingsError(UsageError):
    """A source of settings is wrong. The message spells each key as that source does."""


def host_file() -> Path:
    return platformdirs.user_config_path("breakswhen") / "config.toml"


@dataclass(frozen=True)
class Sources:
    """The host's own sources. A repository's file is added for each change that is reviewed."""

    host: RawSettings = field(default_factory=dict)
    variables: RawSettings = field(default_factory=dict)
    flags: RawSettings = field(default_factory=dict)

    @classmethod
    def read(cls, environ: Mapping[str, str], flags: RawSettings, config: Path | None = None) -> "Sources":
        """Read and check the flags, the variables and the host's file. A flag of None was not given."""
        named = config or (Path(name) if (name := environ.get(f"{_PREFIX}CONFIG")) else None)
        given = {key: value for key, value in flags.items() if value is not None}
        return cls(
            _read_host(named or host_file(), required=bool(named)),
            _checked(_read_variables(environ), f"a {_PREFIX}* variable"),
            _checked(given, "the command line"),
        )

    @classmethod
    def of(cls, table: RawSettings) -> "Sources":
        """A program's own settings and no others. Like variables, they beat the repository's file."""
        return cls(variables=_checked(dict(table), "`settings`"))

    def overridden(self, flags: RawSettings) -> "Sources":
        return replace(self, flags=_merge(self.flags, _checked(flags, "an argument")))

    def settings(self, repository_file: bytes | None = None) -> Settings:
        """Combine the sources.

        Flags beat variables, which beat the repository's file, which beats the host's.
        """
        repository = _parse(repository_file or b"", REPOSITORY_FILE)
        if forbidden := [key for key in repository if TRUST[key] == "host"]:
            raise SettingsError(
                f"{REPOSITORY_FILE}: `{forbidden[0]}` is host-only, so a repository cannot set it",
                remedy=f"move it to {host_file()}, or pass it as a flag or a {_PREFIX}* variable",
            )
        merged = reduce(_merge, (self.host, repository, self.variables, self.flags))
        overridden = {key: None for key in ROUTED if key in self.flags}
        return Settings.model_validate(
            {**merged, "routes": [r | overridden for r in merged.get("routes", ())]}
        )


def keys(section: type[Section] = Settings) -> Iterator[tuple[tuple[str, ...], Any]]:
    """The path and the type of every key, through nested tables."""
    for name, info in section.model_fields.items():
        if isinstance(info.annotation, type) and issubclass(info.annotation, Section):
            yield from (((name, *path), kind) for path, kind in keys(info.annotation))
        else:
            yield (name,), info.annotation


def _read_host(path: Path, *, required: bool) -> RawSettings:
    try:
        return _parse(path.read_bytes(), str(path))
    except OSError as error:
        if not required and isinstance(error, FileNotFoundError | NotADirectoryError):
            return {}
        raise SettingsError(f"cannot read the settings in {path}: {error.strerror}") from error


def _parse(data: bytes, source: str) -> RawSettings:
    try:
        return _checked(tomllib.loads(decode(data, "strict")), source)
    except UnicodeDecodeError as error:
        raise SettingsError(f"{source} is not UTF-8 text", remedy="save it as UTF-8") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingsError(f"{source} is not valid TOML: {error}") from error


def _read_variables(environ: Mapping[str, str]) -> RawSettings:
    known = {_PREFIX + "_".join(path).upper(): (path, kind) for path, kind in keys()}
    table: RawSettings = {}
    for name, text in environ.items():
        if name in known and text.strip():
            path, kind = known[name]
            value: Any = text.strip()
            if typing.get_origin(kind) is tuple and not value.startswith("command:"):
                value = [item.strip() for item in _COMMA_OUTSIDE_BRACES.split(value)]
            table = _merge(table, reduce(lambda inner, key: {key: inner}, reversed(path), value))
        elif name not in known and name.startswith(_PREFIX):
            # The prefix is also used for keys and tokens, so only a near miss is taken for a typing slip.
            for near in difflib.get_close_matches(name, known, n=1, cutoff=0.93):
                raise SettingsError(f"unknown variable {name}", remedy=f"did you mean {near}?")
    return table


def _checked(table: RawSettings, source: str) -> RawSettings:
    try:
        if table:
            Settings.model_validate(table)
    except ValidationError as error:
        problems = error.errors()
        problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
        key = ".".join(part for part in problem["loc"] if isinstance(part, str))
        if problem["type"] != "extra_forbidden":
            raise SettingsError(f"{source}: bad value for `{key}`: {problem['msg']}") from error
        raise SettingsError(f"{source}: unknown key `{key}`", remedy=_suggestion(key)) from error
    return table


def _suggestion(key: str) -> str:
    tables = Settings.model_json_schema()["$defs"].values()
    names = {*Settings.model_fields, *(name for table in tables for name in table.get("properties", ()))}
    *parents, name = key.split(".")
    if parents and name in Settings.model_fields:
        return f"`{name}` belongs at the top of the file, above the first [table]"
    near = difflib.get_close_matches(name.lower(), sorted(names - {name}), n=1)
    return f"did you mean `{near[0]}`?" if near else "docs/settings.md lists every key"


def _merge(lower: RawSettings, higher: RawSettings) -> RawSettings:
    nested = {k: _merge(lower[k], v) for k, v in higher.items() if isinstance(v, Mapping) and k in lower}
    return {**lower, **higher, **nested}
