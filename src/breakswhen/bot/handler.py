"""The one handler behind `--post`, CI and the daemon. It puts the parts together for one trigger."""

from dataclasses import replace
from functools import partial

from breakswhen.bot import skips
from breakswhen.bot.admission import Order, find_order, find_pull_request
from breakswhen.bot.conversation import CommandHandler, learn
from breakswhen.bot.gate import PASSING
from breakswhen.bot.memory import Memory
from breakswhen.bot.models import ModelWork
from breakswhen.bot.outbox import Outbox
from breakswhen.bot.publisher import Publisher
from breakswhen.bot.replies import Replies
from breakswhen.bot.reviewing import PostedReview
from breakswhen.bot.skips import Skip
from breakswhen.bot.spending import RunBudget
from breakswhen.bot.values import Bot, Handled
from breakswhen.bot.verbs import Verbs
from breakswhen.errors import Error, UsageError
from breakswhen.findings import Severity
from breakswhen.forges.table import settings_of
from breakswhen.forges.values import PullRequest, Trigger
from breakswhen.pull_requests import description
from breakswhen.pull_requests.background import Background, Trust
from breakswhen.pull_requests.discussion import Discussion
from breakswhen.pull_requests.state import State
from breakswhen.pull_requests.tags import Tags
from breakswhen.settings import REPOSITORY_FILE, Settings
from breakswhen.store.cache import Cache, digest


def handle(trigger: Trigger, bot: Bot, *, give_up: str | None = None) -> Handled:
    """Act on `trigger`. After a `ForgeError`, calling again finishes the job without paying again.

    With `give_up`, nothing is fetched: the pull request is told that reason, and its check fails.
    """
    forge = bot.forge
    table = settings_of(forge.kind, bot.reviewer.sources.settings())
    pull = skips.by_owner(trigger, forge.kind, table) or find_pull_request(trigger, forge.reader)
    if isinstance(pull, Skip):
        return Handled.skipped(pull.reason)
    discussion, tags = Discussion(forge, pull.number), Tags.of(forge, table)
    trust = Trust(forge, table.allowed_ids, writers_too=not bot.allowed_ids_only)
    order = find_order(trigger, discussion, tags, table.handle, trust) if trigger.kind == "comment" else None
    if isinstance(order, Skip):
        return Handled.skipped(order.reason)
    memory = _memory(bot, pull, discussion, tags)
    if order and not order.command.addressed and not order.finding(memory.state):
        return Handled.skipped("the reply is not about an open finding")

    outbox = Outbox(bot.reviewer.masker.knowing(forge.token()), forge.dialect, dry_run=bot.dry_run)
    replies = order and Replies(order, forge, pull.number, discussion, tags, outbox)
    try:
        settings = _settings(bot, pull, memory.state, forgiving=give_up is not None)
        publisher = Publisher(forge, pull, discussion, tags, memory, outbox, settings, bot.report_url)
        # A host's own store is where its next run looks. Any other run may be the last on its machine.
        record = (lambda: None) if bot.records or bot.dry_run else publisher.summary.publish
        budget, written = RunBudget(forge.kind, memory, record, bot.meter), description.as_written(pull, tags)
        background = partial(Background.read, written, discussion, tags, trust, table)
        work = ModelWork(bot, written, settings, budget, background, outbox)
        job = order.job if order else None
        review = PostedReview(forge.reader, pull, job, memory, work, publisher, bot.will_retry)
        if replies:
            handled = _on_command(CommandHandler(replies, memory, publisher), review, give_up)
        else:
            handled = _on_event(trigger, review, give_up)
    except UsageError as error:
        if replies:
            replies.reply(replies.apology(error))
            replies.react("confused")
        raise
    problems = tuple(filter(None, dict.fromkeys((memory.warning, *outbox.problems))))
    return replace(_noting(handled, problems, pull), posts=tuple(outbox.posts), usage=budget.spent)


def _on_event(trigger: Trigger, review: PostedReview, give_up: str | None) -> Handled:
    pull, state, settings = review.pull, review.memory.state, review.work.settings
    bot, skip = review.work.bot, None
    if trigger.kind != "requested":
        skip = skips.by_rule(pull, settings, bot.reviewer, paused=state.paused)
    if trigger.kind == "retarget":
        skip = skips.after_retarget(pull, state, settings_of(bot.forge.kind, settings), skip)
    if trigger.kind == "merge_group":
        unreviewed = skip or Skip("its head has not been reviewed")
        check = review.publisher.check.answer_queue(state, trigger.commit or pull.head_commit, unreviewed)
        passes = check.conclusion in PASSING or not settings.fail_on
        return Handled(f"merge queue: {check.conclusion}: {check.title}", exit_code=0 if passes else 1)
    if skip:
        review.publisher.publish_skip(skip)
        return Handled.skipped(skip.reason)
    if give_up is not None:
        return Handled(f"gave up: {give_up}", review.give_up(give_up), exit_code=Error.exit_code)
    return review.run(afresh=trigger.kind == "requested" and not settings.cache)


def _on_command(conversation: CommandHandler, review: PostedReview, give_up: str | None) -> Handled:
    order = conversation.replies.order
    if conversation.is_over():
        conversation.publisher.publish_gate()  # An earlier attempt may have failed just here.
        return Handled.skipped("the comment has been acted on")
    if give_up is not None:
        failed = review.give_up(give_up) if order.command.is_review else None
        conversation.give_up(give_up)
        return Handled(f"gave up: {give_up}", failed, exit_code=Error.exit_code)
    if order.command.is_review:
        return conversation.review(review)
    return conversation.obey(_verbs(order, conversation.replies, conversation.memory.state, review.work))


def _verbs(order: Order, replies: Replies, state: State, work: ModelWork) -> Verbs:
    table = settings_of(replies.forge.kind, work.settings)
    tracker = replies.forge.tracker if table.learn else None
    remember = partial(learn, tracker, replies.tags, replies.outbox, replies.number)
    return Verbs(order, state, table.handle, work, replies.posted, remember)


def _memory(bot: Bot, pull: PullRequest, discussion: Discussion, tags: Tags) -> Memory:
    store = bot.records or Cache(bot.reviewer.sources.settings().cache_dir / "pull-requests")
    # Existing records are stored under exactly this key.
    key = digest(pull.url, f"Tags(login={tags.login!r}, instance={tags.instance!r})")
    return Memory(discussion, tags, store, key, saves=not bot.dry_run)


def _settings(bot: Bot, pull: PullRequest, state: State, *, forgiving: bool) -> Settings:
    """The settings for `pull`: the host's, the target branch's file, and what `configure` has set."""
    flags = {**bot.reviewer.sources.flags, **state.choices} | ({"model": "none"} if bot.scanners_only else {})
    sources = replace(bot.reviewer.sources, flags=flags)
    try:
        settings = sources.settings(bot.forge.reader.read_file(REPOSITORY_FILE, pull.base_branch))
    except UsageError:
        if not forgiving:
            raise
        settings = sources.settings()  # That broken file may be the very failure that has to be posted.
    table = settings_of(bot.forge.kind, settings)
    needs_a_gate = (table.check or table.request_changes) and not settings.fail_on
    return settings.model_copy(update={"fail_on": Severity.BLOCKING}) if needs_a_gate else settings


def _noting(handled: Handled, problems: tuple[str, ...], pull: PullRequest) -> Handled:
    review = handled.review
    return replace(
        handled,
        message="; ".join([handled.message, *problems]),
        review=review and replace(review, target=pull.name, notes=(*review.notes, *problems)),
    )
