"""The tools that show and set autonomy, and that show the scores."""

from stackd.scoring import context_overflow
from stackd.scoring.verdict import Score, score_pop, score_push
from stackd.session import advice, moves
from stackd.session.event_context import EventContext
from stackd.tools import settings
from stackd.tools.call import Refused
from stackd.tools.catalog import AutoSuggest, Reset, SetAutonomy, ShouldPop, ShouldPush

_COUNTS = {
    "suggestions_made": "Suggestions made",
    "suggestions_followed": "Suggestions followed",
    "suggestions_ignored": "Suggestions ignored",
    "pushes": "Automatic pushes",
    "pops": "Automatic pops",
}
_STATUSES = {"goal_completion": "completed", "stagnation": "blocked"}


def autonomy(ctx: EventContext, args: SetAutonomy) -> str:
    session, now = ctx.session, ctx.policy.autonomy
    resets_level = args.reset and "autonomy.level" in session.settings
    if args.level not in (None, now.level) or resets_level:
        if session.task.checks:
            raise Refused("The level stays while the user's check is pinned. Go on with the task.")
        if session.spent.stops:
            raise Refused("The level changes only in a turn that the user started. Go on.")
    values = args.model_dump(exclude={"reset", "enable_heuristic", "disable_heuristic"})
    if args.enable_heuristic or args.disable_heuristic:
        names = dict.fromkeys([*now.heuristics, args.enable_heuristic])
        values["heuristics"] = [n for n in names if n and n != args.disable_heuristic]
    settings.apply(ctx, "autonomy", values, args.reset)
    now = ctx.policy.autonomy
    return settings.shown(
        {
            "level": now.level + (" (paused)" if ctx.paused else ""),
            "pushThreshold": now.push_threshold,
            "popThreshold": now.pop_threshold,
            "suggestInContext": now.suggest_in_context,
            "heuristics": now.heuristics,
        }
    )


def should_push(ctx: EventContext, args: ShouldPush) -> str:
    signals, session = advice.signals(ctx), ctx.session
    if args.potential_goal:
        frame = moves.own(ctx)
        goal = f"{frame.title}\n{frame.criteria}"
        signals.switch = ctx.rules.reader.switch(goal, session.last_words, args.potential_goal)
    if args.recent_file_changes is not None:
        signals.frame_files = len(set(args.recent_file_changes))
    signals.frame_steps = _either(args.recent_messages, signals.frame_steps)
    signals.failures = _either(args.error_count, signals.failures)
    signals.context = _either(args.token_count, signals.context)
    scores = score_push(signals, ctx.policy)
    lines = [_verdict("push", scores, ctx.policy.autonomy.push_threshold)]
    if args.token_count is not None:
        full = context_overflow.score(signals, ctx.policy)
        lines.append(f"A push frees no tokens; {full.name} is {full.value} ({full.evidence}).")
    return "\n".join(lines)


def should_pop(ctx: EventContext, args: ShouldPop) -> str:
    signals = advice.signals(ctx)
    signals.success_signals = len(args.success_signals)
    signals.failure_signals = len(args.failure_signals)
    signals.idle_turns = _either(args.no_progress_turns, ctx.session.progress.stalls)
    signals.context = _either(args.token_count, signals.context)
    signals.window = _either(args.context_limit, signals.window)
    scores, threshold = score_pop(signals, ctx.policy), ctx.policy.autonomy.pop_threshold
    status = "none; go on"
    if scores and scores[0].value >= threshold:
        status = _STATUSES.get(scores[0].name, "none; checkpoint with stack_frame_summarize")
    return f"{_verdict('pop', scores, threshold)}\nSuggested status: {status}"


def auto_suggest(ctx: EventContext, args: AutoSuggest) -> str:
    settings.apply(ctx, "autonomy", {"suggest_in_context": args.enable})
    advice.expire(ctx, everything=args.clear_pending)
    shown = [s for s in ctx.session.suggestions if args.show_history or s.state == "pending"]
    state = "on" if ctx.policy.autonomy.suggest_in_context else "off"
    lines = [f"- {s.action}, {s.heuristic} ({s.state}): {s.evidence}" for s in shown]
    return "\n".join([f"Suggestions are {state}.", *(lines or ["None is pending."])])


def stats(ctx: EventContext, args: Reset) -> str:
    advice.expire(ctx)
    counts = ctx.session.counts
    if args.reset:
        ctx.session.suggestions = []
        for key in _COUNTS:
            counts.pop(key, None)
    return settings.shown({label: counts.get(key, 0) for key, label in _COUNTS.items()})


def _either(given: int | None, seen: int) -> int:
    return seen if given is None else given


def _verdict(action: str, scores: list[Score], threshold: int) -> str:
    best = scores[0].value if scores else 0
    answer = "yes" if scores and best >= threshold else "no"
    lines = [f"- {score.name}: {score.value} ({score.evidence})" for score in scores]
    return "\n".join([f"Should {action}: {answer}. Score {best}, threshold {threshold}.", *lines])
