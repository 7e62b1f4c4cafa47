"""Reading only what a clone holds. Left to itself, git fetches what a partial clone lacks, blob by blob."""

from breakswhen.change import Git, Tree


def offline(git: Git) -> Git:
    return git.with_env(GIT_NO_LAZY_FETCH="1", GIT_ALLOW_PROTOCOL="")


def blobs_at_hand(tree: Tree) -> dict[str, str]:
    """The blob of each regular file whose content is in the clone."""
    listing = offline(tree.git).attempt("rev-list", "--objects", "--quiet", "--missing=print", tree.oid)
    missing = set(listing.stdout.decode().replace("?", "").split())
    return {path: oid for path, (_, oid) in tree.entries.items() if oid not in missing}
