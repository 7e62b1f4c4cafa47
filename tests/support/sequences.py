"""A small project that is edited at random, and a model that is a pure function of what it is shown.

A function divides by `len(rows_N)`, and is wrong unless a guard tests `not rows_N`. A call of `api_N`, in
another file, is wrong unless it has as many arguments as the definition has parameters.
"""

import re

from support.model import finding, look

_NAME = re.compile(r"\b(?:rows|api)_\d+\b")
_ROW = re.compile(r"(\d+) (.*?)(?:  \[in \w+\])?$")
_GUARDS = ("    if not {0}:", "    if {0} is None:", "    if not {0}:  # Empty.")
_DIVISIONS = ("    return total / len({0})", "    return float(total) / len({0})")


def _function(number, guard=0, division=0):
    name = f"rows_{number}"
    lines = [f"def mean_{number}({name}, total):", _GUARDS[guard], "        return 0", _DIVISIONS[division]]
    return "\n".join(lines).format(name) + "\n"


def _definition(number, width=1):
    return f"def api_{number}({', '.join('abc'[:width])}):\n    return a * {number}\n"


def _call(number, width=1):
    return f"def use_{number}():\n    return api_{number}({', '.join('123'[:width])})\n"


def first_files():
    blocks = {
        "lib/means.py": [_function(1), _function(2), _function(3, guard=1)],
        "lib/api.py": [_definition(1), _function(4), _definition(2)],
        "app/uses.py": [_call(1), _function(5), _call(2)],
    }
    return {path: "\n\n".join([f"NAME = {path!r}\n", *its]) for path, its in blocks.items()}


def edited(files, random):
    """`files` after one edit, which may bring a bug, mend one, or only move code."""
    blocks = {path: text.split("\n\n\n") for path, text in files.items()}
    blocks = {path: [f"{block.rstrip()}\n" for block in its] for path, its in blocks.items()}
    path = random.choice(sorted(blocks))
    index = random.randrange(len(blocks[path]))
    kind, number = re.match(r"(?:def ([a-z]+)_(\d+))?", blocks[path][index]).groups()
    action = random.choice(["alter"] * 8 + ["add", "note", "move", "remove"])
    if action == "add":
        new = _function(random.randrange(100, 10**6), random.randrange(3), random.randrange(2))
        blocks.setdefault(random.choice([path, f"new_{random.randrange(3)}.py"]), ["NEW = 1\n"]).append(new)
    elif action == "note" or not kind:
        blocks[path].insert(index + 1, f"NOTE_{random.randrange(10**6)} = 1\n")
    elif action == "move":
        blocks[random.choice(sorted(blocks))].append(blocks[path].pop(index))
    elif kind == "mean":
        new = [] if action == "remove" else [_function(number, random.randrange(3), random.randrange(2))]
        blocks[path][index : index + 1] = new
    else:
        blocks[path][index] = (_definition if kind == "api" else _call)(number, random.randint(1, 2))
    return {path: "\n\n".join(its) for path, its in blocks.items()}


def bugs(lines):
    """The file, number and text of the faulty line, by the name that is misused."""
    found = {}
    for name in {name for _, _, text in lines for name in _NAME.findall(text)}:
        its = [line for line in lines if re.search(rf"\b{name}\b", line[2])]
        uses = [line for line in its if line[2].lstrip().startswith("return")]
        if name.startswith("rows"):
            is_wrong = not any("if not" in text for _, _, text in its)
        else:
            is_wrong = len({text.count(",") for _, _, text in its}) > 1
        if uses and is_wrong:
            found[name] = uses[0]
    return found


def bugs_in(files):
    return bugs([(path, n, line) for path in files for n, line in enumerate(files[path].split("\n"), 1)])


def name_in(claim):
    return _NAME.search(claim)[0]


def looking_model(repeats_open_findings):
    """It searches for each name in the changed lines and the open findings, and then tells the truth.

    Unless it `repeats_open_findings`, it names one again only to correct its place, as the prompt asks.
    """

    def answer(request):
        asked, _, results = request.text.partition("What you asked to see")
        change = re.search(r"<untrusted-change-\w+>(.*)</untrusted-change", asked, re.DOTALL)[1]
        rows = [row for row in change.split("\n") if re.match(r"\d+\+|-", row)]
        changed = set(_NAME.findall("\n".join(rows)))
        listed = re.findall(r"^#(\d+) (\S+) (.*)", asked, re.MULTILINE)
        still_open = {name_in(claim): int(number) for number, _, claim in listed}
        places = {name_in(claim): place for _, place, claim in listed}
        if not results and (names := sorted(changed | still_open.keys())):
            groups = ("|".join(names[start::10]) for start in range(min(len(names), 10)))
            return {"looks": [look("search", pattern=rf"\b({group})\b") for group in groups]}
        wrong = bugs(list(_hits(results)))
        known = {name for name, (path, line, _) in wrong.items() if places.get(name) == f"{path}:{line}"}
        raised = changed & wrong.keys() - (set() if repeats_open_findings else known)
        return {
            "findings": [
                finding(path, text, line=line, claim=f"{name} is misused", same_as=still_open.get(name))
                for name in sorted(raised)
                for path, line, text in [wrong[name]]
            ],
            "fixed": [number for name, number in still_open.items() if name not in wrong],
        }

    return answer


def _hits(results):
    path = None
    for row in results.split("\n"):
        if hit := _ROW.match(row):
            yield path, int(hit[1]), hit[2]
        elif named := re.search(r"[\w/]+\.py\b", row):
            path = named[0]
