"""Where a GitHub is."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from breakswhen.forges.addresses import secure_url


@dataclass(frozen=True)
class Endpoints:
    """The three addresses of one GitHub, without a final slash."""

    api: str
    graphql: str
    server: str

    @classmethod
    def of(cls, api_url: str, graphql_url: str | None = None, server_url: str | None = None) -> "Endpoints":
        """The addresses that go with the address of a REST API."""
        # Enterprise Server keeps its APIs under `/api`; the hosted kinds keep them on the host `api.*`.
        api = secure_url(api_url, "GitHub")
        if api.endswith("/api/v3"):
            graphql, server = api.removesuffix("v3") + "graphql", api.removesuffix("/api/v3")
        else:
            graphql, server = f"{api}/graphql", api.replace("://api.", "://", 1)
        return cls(
            api, secure_url(graphql_url or graphql, "GitHub"), secure_url(server_url or server, "GitHub")
        )

    @property
    def host(self) -> str:
        return urlsplit(self.server).netloc.lower()


def api_url_of(host: str) -> str:
    return "https://api.github.com" if host == "github.com" else f"https://{host}/api/v3"
