"""The REST routes for comments, reactions and reviews."""

from support.github import shapes
from support.github.rest import Page, inline, numbered, ordered, require, route, top_level, with_id

_PULL = "/pulls/{pull_number}"
_STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


def _routes_for(prefix, comments_of):
    one = prefix + "/{comment_id}"

    def reaction(repo, login, content):
        return {"user": shapes.user(repo.hub.user(login)), "content": content}

    @route("GET", prefix)
    def list_all(repo, request):
        return Page(ordered(comments_of(repo), request, "asc"), shapes.comment)

    @route("GET", one)
    def get(repo, request, comment_id):
        return shapes.comment(with_id(comments_of(repo), comment_id))

    @route("PATCH", one, "pull_requests")
    def edit(repo, request, comment_id):
        comment = with_id(comments_of(repo), comment_id)
        comment.edit(request.user, request.body["body"])
        return shapes.comment(comment)

    @route("DELETE", one, "pull_requests", 204)
    def delete(repo, request, comment_id):
        with_id(comments_of(repo), comment_id).delete()

    @route("POST", one + "/reactions", "pull_requests", 201)
    def react(repo, request, comment_id):
        left, pair = (
            with_id(comments_of(repo), comment_id).reactions,
            (request.user.login, request.body["content"]),
        )
        if pair not in left:
            left.append(pair)
        return reaction(repo, *pair)


_routes_for("/issues/comments", top_level)
_routes_for("/pulls/comments", lambda repo: inline(repo.pulls))


@route("GET", "/issues/{issue_number}/comments")
def list_comments(repo, request, number):
    return Page(numbered(repo.issues, number).comments, shapes.comment)


@route("POST", "/issues/{issue_number}/comments", "pull_requests", 201)
def create_comment(repo, request, number):
    require(request.body["body"].strip(), "Body cannot be blank")
    return shapes.comment(numbered(repo.issues, number).comment(request.user, request.body["body"]))


@route("GET", _PULL + "/comments")
def list_inline(repo, request, number):
    return Page(ordered(inline([numbered(repo.pulls, number)]), request, "asc"), shapes.comment)


@route("POST", _PULL + "/comments/{comment_id}/replies", "pull_requests", 201)
def reply(repo, request, number, comment_id):
    first = with_id([thread.comments[0] for thread in numbered(repo.pulls, number).threads], comment_id)
    _require_no_draft(first.issue, request.user)
    return shapes.comment(first.thread.reply(request.user, request.body["body"]))


@route("GET", _PULL + "/reviews")
def list_reviews(repo, request, number):
    reviews = numbered(repo.pulls, number).reviews
    return Page(
        [each for each in reviews if each.state != "PENDING" or each.author == request.user], shapes.review
    )


@route("GET", _PULL + "/reviews/{review_id}")
def get_review(repo, request, number, review_id):
    return shapes.review(with_id(numbered(repo.pulls, number).reviews, review_id))


@route("PUT", _PULL + "/reviews/{review_id}/dismissals", "pull_requests")
def dismiss(repo, request, number, review_id):
    review = with_id(numbered(repo.pulls, number).reviews, review_id)
    require(
        review.state in ("APPROVED", "CHANGES_REQUESTED"), f"Can not dismiss a {review.state.lower()} review"
    )
    review.state = "DISMISSED"
    return shapes.review(review)


@route("POST", _PULL + "/reviews", "pull_requests")
def create_review(repo, request, number):
    pull, body = numbered(repo.pulls, number), request.body
    event, commit, comments = body.get("event"), body.get("commit_id", pull.head), body.get("comments", [])
    _require_no_draft(pull, request.user)
    require(event in (None, "APPROVE") or body.get("body"), "Body is required")
    require(
        event in (None, "COMMENT") or request.user != pull.author,
        "Can not approve or request changes on your own pull request",
    )
    require(
        event != "APPROVE" or repo.hub.may_approve,
        "GitHub Actions is not permitted to approve pull requests.",
    )
    require(repo.storage.resolve(commit), "The commitOID is not part of the pull request")
    hunks = repo.storage.hunks(repo.head, commit) if comments else {}
    for comment in comments:
        _require_anchor(comment, hunks)
    for each in comments:
        pull.start_thread(
            request.user,
            each["body"],
            each["path"],
            each["line"],
            each.get("start_line"),
            each.get("side", "RIGHT"),
        )
    return shapes.review(
        pull.review(request.user, _STATES.get(event, "PENDING"), body.get("body", ""), commit)
    )


def _require_no_draft(pull, user):
    drafts = [review for review in pull.reviews if review.state == "PENDING" and review.author == user]
    require(not drafts, "User can only have one pending review per pull request")


def _require_anchor(comment, hunks):
    require(comment["path"] in hunks, "Pull request review thread path is invalid")
    sides = [hunk[comment.get("side", "RIGHT")] for hunk in hunks[comment["path"]]]
    lines = next((lines for lines in sides if comment["line"] in lines), None)
    require(lines, "Pull request review thread line must be part of the diff")
    if "start_line" in comment:
        require(
            comment["start_line"] < comment["line"],
            "Pull request review thread start line must precede the end line",
        )
        require(
            comment["start_line"] in lines,
            "Pull request review thread start line must be part of the same hunk as the line",
        )
