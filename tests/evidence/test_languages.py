"""In every language of the table, an edited function brings its caller, and an edited call its callee."""

import shutil

import pytest

from breakswhen.change import Git
from breakswhen.errors import UsageError
from breakswhen.evidence.index import require_pcre
from breakswhen.evidence.languages import LANGUAGES
from breakswhen.evidence.outline import outlines
from breakswhen.evidence.syntax import syntax_errors

_BRACES = "int {name}(int n) {{\n  return {body};\n}}\n"
_CLASS = "class Of{name} {{\n  static int {name}(int n) {{\n    return {body};\n  }}\n}}\n"
_SCRIPT = "export function {name}(n) {{\n  return {body};\n}}\n"

FUNCTIONS = {
    "bash": "{name}() {{\n  echo $({body})\n}}\n",
    "c": _BRACES,
    "cpp": _BRACES,
    "csharp": _CLASS,
    "dart": _BRACES,
    "elixir": "defmodule Of{name} do\n  def {name}(n) do\n    {body}\n  end\nend\n",
    "go": "package shop\n\nfunc {name}(n int) int {{\n\treturn {body}\n}}\n",
    "haskell": "{name} n =\n  {body}\n",
    "hcl": 'variable "{name}" {{\n  default = {body}\n}}\n',
    "java": _CLASS,
    "javascript": _SCRIPT,
    "kotlin": "fun {name}(n: Int): Int {{\n  return {body}\n}}\n",
    "lua": "function {name}(n)\n  return {body}\nend\n",
    "nix": "{{\n  {name} = n:\n    {body};\n}}\n",
    "php": "<?php\nfunction {name}($n) {{\n  return {body};\n}}\n",
    "python": "def {name}(n):\n    return {body}\n",
    "ruby": "def {name}(n)\n  {body}\nend\n",
    "rust": "pub fn {name}(n: i32) -> i32 {{\n    {body}\n}}\n",
    "scala": "def {name}(n: Int): Int = {{\n  {body}\n}}\n",
    "solidity": "function {name}(uint n) pure returns (uint) {{\n  return {body};\n}}\n",
    "swift": "func {name}(n: Int) -> Int {{\n  return {body}\n}}\n",
    "tsx": _SCRIPT,
    "typescript": _SCRIPT,
    "zig": "pub fn {name}(n: i32) i32 {{\n    return {body};\n}}\n",
}


@pytest.fixture(params=LANGUAGES, ids=lambda language: language.name)
def language(request):
    return request.param


def function(language, name, body):
    path = f"{name.lower()}.{language.suffixes.split()[0]}"
    return path, FUNCTIONS[language.name].format(name=name, body=body)


def call(language, argument):
    return f"netPrice {argument}" if language.name == "bash" else f"netPrice({argument})"


@pytest.fixture
def shop(repo, language):
    bodies = {"netPrice": "1100", "checkOut": call(language, 7), "shipOrder": "3300"}
    repo.commit(dict(function(language, *each) for each in bodies.items()))
    return repo


def test_the_grammar_finds_the_function(language):
    path, text = function(language, "netPrice", "1100")
    lines = tuple(text.splitlines())
    assert syntax_errors(path, lines) == []
    assert "netPrice" in [each.name for each in outlines({path: lines})[path] if not each.is_type]


def test_an_edited_function_brings_its_caller(shop, language, listing):
    shop.edit(*function(language, "netPrice", "2200"))
    text = listing(shop).text
    assert call(language, 7) in text
    assert "3300" not in text


def test_an_edited_call_brings_its_callee(shop, language, listing):
    shop.edit(*function(language, "checkOut", call(language, 8)))
    text = listing(shop).text
    assert "1100" in text
    assert "3300" not in text


SCRIPT = 'import { netPrice } from "./price"\n\nfunction checkOut(n) {\n  return netPrice(7)\n}\n'
COMPONENTS = {
    "Cart.vue": f'<template>\n  </template>\n<script setup generic="T extends A<B>">\n{SCRIPT}</script>',
    "Cart.svelte": f'<!-- <script> -->\r\n<script lang="ts">\n{SCRIPT}</script>\n{{#if a}}<p/>{{/if}}\n',
    "Cart.astro": f"---\n{SCRIPT}---\n<p>{{a}}</p>\n",
}


@pytest.mark.parametrize("path", COMPONENTS)
def test_a_component_counts_as_the_script_that_it_holds(repo, listing, path):
    price = "export function netPrice(n: number) {\n  return 1100\n}\n"
    repo.commit({"price.ts": price, path: COMPONENTS[path]})
    lines = COMPONENTS[path].splitlines()
    assert syntax_errors(path, lines) == []
    (found,) = outlines({path: lines})[path]
    assert (found.name, lines[found.lines.start - 1]) == ("checkOut", "function checkOut(n) {")

    repo.edit("price.ts", price.replace("1100", "2200"))
    assert "netPrice(7)" in listing(repo).text
    repo.commit()
    repo.edit(path, COMPONENTS[path].replace("(7)", "(8)"))
    assert "2200" in listing(repo).text


def test_a_git_without_pcre_is_an_error_and_not_empty_evidence(repo, listing, tmp_path):
    repo.commit({"price.py": "def net_price():\n    return 1\n"})
    repo.edit("price.py", "def net_price():\n    return 2\n")
    git = tmp_path / "bin" / "git"
    git.parent.mkdir()
    refusal = (
        "echo 'fatal: cannot use Perl-compatible regexes when not compiled with USE_LIBPCRE' >&2; exit 128"
    )
    git.write_text(f'#!/bin/sh\ncase " $* " in *" -P "*) {refusal};; esac\nexec {shutil.which("git")} "$@"\n')
    git.chmod(0o700)
    require_pcre(Git.discover(repo.path, repo.env))
    repo.env["PATH"] = f"{git.parent}:{repo.env['PATH']}"
    with pytest.raises(UsageError, match="USE_LIBPCRE"):
        listing(repo)
    with pytest.raises(UsageError, match="USE_LIBPCRE"):
        require_pcre(Git.discover(repo.path, repo.env))


@pytest.mark.parametrize("length", [1, 12])
def test_thousands_of_names_in_every_language_fit_one_search(repo, listing, length):
    repo.commit(dict(function(language, "netPrice", "1100") for language in LANGUAGES))
    for language in LANGUAGES:
        repo.edit(*function(language, "netPrice", "2200"))
    repo.edit("calls.py", "".join(f"{'ab' * length}X{n}()\n" for n in range(3_000)))
    assert len(listing(repo).shown) == len(LANGUAGES) + 1
