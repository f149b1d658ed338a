"""`stack_wait`: the host waits inside the tool call, so no tokens are spent."""

from stackd.events.inbound import WaitFinished
from stackd.events.outbound import Wait
from stackd.session.event_context import EventContext
from stackd.text import printable, tail
from stackd.tools import permission
from stackd.tools.call import NeedsHost, Refused
from stackd.tools.catalog import WaitFor


def wait(ctx: EventContext, args: WaitFor) -> str:
    if not (args.command or args.seconds):
        raise Refused("Give a command to wait for, or seconds, or both.")
    limits = ctx.policy.waiting
    seconds = min(args.seconds or limits.max_seconds, limits.max_seconds)
    if isinstance(ctx.answer, WaitFinished):
        return _result(ctx.answer, args, seconds)
    permission.require(ctx, [args.command])
    raise NeedsHost(
        Wait(
            ref=ctx.event.id,
            until="command" if args.command else "time",
            seconds=seconds,
            command=args.command or None,
            # A short deadline still gets several tries.
            every_s=min(limits.poll_seconds, seconds / 10),
        )
    )


def _result(answer: WaitFinished, args: WaitFor, seconds: float) -> str:
    if answer.status == "aborted":
        return "The user cancelled the wait."
    if not args.command:
        return f"Waited {seconds:g} seconds."
    verdict = {
        "passed": "The command passes.",
        "elapsed": f"The deadline of {seconds:g} seconds passed, and the command still fails.",
        "not_found": "The command could not run: it was not found.",
    }[answer.status]
    output = printable(tail(answer.output, 1500))
    return f"{verdict} Its output ends:\n{output}" if output else verdict
