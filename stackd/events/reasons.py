"""Every reason for which a stop is decided, with its action and outcome.

The tables of docs/decisions.md are checked against this one.
"""

from enum import StrEnum
from typing import Literal, Self

Action = Literal["continue", "stop", "ask", "wait", "push", "pop"]
Outcome = Literal["done", "needs_you", "stuck", "limit", "stopped", "error"]


class Reason(StrEnum):
    action: Action
    outcome: Outcome | None

    def __new__(cls, name: str, action: Action = "stop", outcome: Outcome | None = None) -> Self:
        member = str.__new__(cls, name)
        member._value_, member.action, member.outcome = name, action, outcome
        return member

    DONE = "done", "stop", "done"

    CHECK_FAILED = "check_failed", "continue"
    WEAKENED = "weakened", "continue"
    CHECK_DUE = "check_due", "continue"
    OPEN_FRAMES = "open_frames", "continue"
    OPEN_TODOS = "open_todos", "continue"
    CUT_OFF = "cut_off", "continue"
    ANNOUNCED_STEP = "announced_step", "continue"
    EMPTY_REPLY = "empty_reply", "continue"
    CALL_AS_TEXT = "call_as_text", "continue"
    RATE_LIMIT_OVER = "rate_limit_over", "continue"

    RATE_LIMIT = "rate_limit", "wait"
    BACKGROUND = "background", "wait"

    QUESTION = "question", "ask", "needs_you"
    QUESTION_OPEN = "question_open", "ask", "needs_you"
    APPROVAL = "approval", "ask", "needs_you"
    CHECK_IN = "check_in", "ask", "needs_you"
    BLOCKED = "blocked", "ask", "needs_you"
    TESTS_WEAKENED = "tests_weakened", "ask", "needs_you"
    TESTS_UNCHECKED = "tests_unchecked", "ask", "needs_you"
    GUARDED = "guarded", "ask", "needs_you"
    UNANSWERED = "unanswered", "ask", "needs_you"

    GAVE_UP = "gave_up", "stop", "stuck"
    UNFINISHED = "unfinished", "stop", "stuck"
    FAILED = "failed", "stop", "stuck"
    DROPPED = "dropped", "stop", "stuck"
    STALLED = "stalled", "stop", "stuck"
    STAGNATION = "stagnation", "stop", "stuck"
    COMPACTIONS = "compactions", "stop", "stuck"

    LIMIT = "limit", "stop", "limit"

    SAID_STOP = "said_stop", "stop", "stopped"
    PAUSED = "paused", "stop", "stopped"
    ABORTED = "aborted", "stop", "stopped"
    DISMISSED = "dismissed", "stop", "stopped"
    REFUSED = "refused", "stop", "stopped"
    LATE = "late", "stop", "stopped"
    READ_ONLY = "read_only", "stop", "stopped"
    RIVAL_LOOP = "rival_loop", "stop", "stopped"
    SET_ASIDE = "set_aside", "stop", "stopped"
    UNDONE = "undone", "stop", "stopped"
    INTERRUPTED = "interrupted", "stop", "stopped"
    HOST_GONE = "host_gone", "stop", "stopped"

    PROVIDER_ERROR = "provider_error", "stop", "error"
    CHECK_CANNOT_RUN = "check_cannot_run", "stop", "error"
    CONTINUATION_FAILED = "continuation_failed", "stop", "error"
    RECORD_LOST = "record_lost", "stop", "error"
    HOST_ERROR = "host_error", "stop", "error"
    NO_DECISION = "no_decision", "stop", "error"
    UNPROVEN = "unproven", "stop", "error"

    SUMMARISER = "summariser", "stop"
    AWAITING_USER = "awaiting_user", "stop"
    MANUAL = "manual", "stop"


# Their summary only quotes a part of the agent's question, or says that there is one.
ONLY_ASKS = (Reason.QUESTION, Reason.APPROVAL, Reason.QUESTION_OPEN)
