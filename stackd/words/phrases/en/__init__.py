"""English, the one book that has every cue."""

from stackd.words.phrases.en.agent import AGENT
from stackd.words.phrases.en.parts import PARTS
from stackd.words.phrases.en.user import USER

__all__ = ["AGENT", "PARTS", "USER"]
