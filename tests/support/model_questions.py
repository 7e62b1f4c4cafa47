"""A request that can be put to a gateway without a repository."""

from pydantic import BaseModel

from breakswhen.engines import Request


class Verdict(BaseModel):
    summary: str


class Shelf:
    """A tree in which every look shows something."""

    def __init__(self, content="the text"):
        self.content = content

    def show(self, looks):
        return [f"[{each}] {self.content}" for each in looks]


QUESTION = Request("test", "Judge this.", "x = 1", Verdict, looker=Shelf(), rounds=3)
