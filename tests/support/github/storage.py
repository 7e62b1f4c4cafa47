"""The bare git repository behind a repository of the stand-in."""

import os
import re
import subprocess
from functools import cache

ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class Storage:
    def __init__(self, path, source=None):
        self.path = path
        path.mkdir(parents=True)
        self.git(
            *(("clone", "--bare", "--shared", source, ".") if source else ("init", "--bare", "--template="))
        )
        with (path / "config").open("a") as config:
            config.write("[uploadpack]\nallowFilter = true\nallowAnySHA1InWant = true\n")
        self.merge_base = cache(lambda base, head: self.git("merge-base", base, head).decode().strip())
        self.size = cache(self._size)

    def git(self, *args, stdin=b""):
        return subprocess.run(
            ["git", *args], cwd=self.path, env=ENV, input=stdin, capture_output=True, check=True
        ).stdout

    def commit(self, refs, parent, files, message, when):
        """Commit `files` (None deletes one) on top of `parent`, and point `refs` to the result."""

        def data(content):
            raw = content if isinstance(content, bytes) else content.encode()
            return b"data %d\n%s\n" % (len(raw), raw)

        stream = [
            f"commit refs/made\nmark :1\ncommitter Test <test@example.invalid> {int(when)} +0000\n".encode()
        ]
        stream += [data(message), f"from {parent}\n".encode() if parent else b""]
        for path, content in files.items():
            stream.append(
                f"D {path}\n".encode()
                if content is None
                else f"M 644 inline {path}\n".encode() + data(content)
            )
        stream += [f"reset {ref}\nfrom :1\n".encode() for ref in refs]
        stream.append(f"reset refs/made\nfrom {'0' * 40}\nget-mark :1\n".encode())
        return self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream)).decode().strip()

    def resolve(self, revision):
        try:
            return self.git("rev-parse", "--verify", f"{revision}^{{commit}}").decode().strip()
        except subprocess.CalledProcessError:
            return None

    def read(self, revision, path):
        try:
            return self.git("cat-file", "blob", f"{revision}:{path}")
        except subprocess.CalledProcessError:
            return None

    def hunks(self, base, head):
        """For each changed file, the lines of each hunk on each side, with three lines of context."""
        fields = iter(self.git("diff", "--name-status", "-z", f"{base}...{head}").decode().split("\0")[:-1])
        files = [[next(fields) for _ in range(1 + status.startswith("R"))] for status in fields]
        patches = re.split(rb"(?m)^diff --git ", self.git("diff", f"{base}...{head}"))[1:]
        header = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")

        def lines(start, count):
            return range(int(start), int(start) + int(count or 1))

        return {
            names[-1]: [
                {"LEFT": lines(*found[:2]), "RIGHT": lines(*found[2:])} for found in header.findall(patch)
            ]
            for names, patch in zip(files, patches, strict=True)
        }

    def _size(self, base, head):
        rows = [row.split(b"\t") for row in self.git("diff", "--numstat", f"{base}...{head}").splitlines()]
        return {
            "commits": int(self.git("rev-list", "--count", f"{base}..{head}")),
            "changed_files": len(rows),
            "additions": sum(int(row[0]) for row in rows if row[0].isdigit()),
            "deletions": sum(int(row[1]) for row in rows if row[1].isdigit()),
        }
