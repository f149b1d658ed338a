"""The `[heuristics.*]` keys: one table of parameters for each heuristic."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from stackd.policy.values import Amount, Positive, Section, Share


class FailureBoundary(Section):
    """Pushes a frame for a failure that persists."""

    failures: Positive = 3
    """Commands that must fail in a row to score 70."""


class ContextSwitch(Section):
    """Advises a new frame when your message starts another task."""

    confidence: Share = 0.7
    """The model's reading, from 0 to 1, that scores 70."""


class Complexity(Section):
    """Advises a plan when one frame holds too much."""

    todos: Positive = 3
    """Open todos that one frame must hold, together with `files`, to score 70."""
    files: Positive = 5
    """Files that must have been edited in that frame."""


class Duration(Section):
    """Advises splitting a long frame."""

    steps: Positive = 67
    """Steps in one frame that score 70."""


class Stagnation(Section):
    """Advises another approach when steps repeat, and pops the frame if they go on."""

    repeats: Positive = 7
    """How many of the last `window` steps must bring nothing new to score 80."""
    window: Annotated[Positive, Field(le=200)] = 11
    """The steps that are counted. When all of them are repeats, the score is 100."""
    memory: Annotated[Positive, Field(le=500)] = 60
    """How many earlier steps a step is compared with."""
    polling_seconds: Amount = 60
    """A pause this long, or a `sleep`, makes a repeated step polling."""
    idle_turns: Positive = 3
    """Turns without progress, as told to `stack_should_pop`, that score 80."""
    grace_steps: Positive = 6
    """Steps after the advice at which `auto` pops, if the score is still at the threshold."""

    @model_validator(mode="after")
    def _reachable(self) -> Self:
        if self.repeats > self.window:
            raise ValueError(f"repeats ({self.repeats}) cannot exceed window ({self.window})")
        return self


class ContextOverflow(Section):
    """Advises a checkpoint before the host compacts."""

    share: Share = 0.85
    """The share of the model's window that scores 80."""


class Heuristics(Section):
    """The parameters of each push and pop heuristic."""

    failure_boundary: FailureBoundary = FailureBoundary()
    context_switch: ContextSwitch = ContextSwitch()
    complexity: Complexity = Complexity()
    duration: Duration = Duration()
    stagnation: Stagnation = Stagnation()
    context_overflow: ContextOverflow = ContextOverflow()
