"""Reads which of the guard's acts a message of the user's asks for, and which it forbids.

Only a plain order counts. A miss costs one question; a false reading lets a push through.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from stackd.guard.acts import risks
from stackd.policy.model import Act


class Wishes(NamedTuple):
    asked: set[str]
    forbidden: set[str]


class _Clause(NamedTuple):
    text: str
    sentence: str
    negated: int | None
    """The place from which a negation holds in it."""
    describes: bool


class _Words(NamedTuple):
    verb: str
    objects: str
    """What the verb may be done to, where it means the act."""
    other_sense: str
    """Words that show that a sentence uses the verb in a programmer's other sense."""
    elsewhere: str
    """The order in other languages."""


_WORK = "changes?|fix(?:es)?|work|results?|code|updates?|everything|project|build|images?|docs"
_VERSION = r"version|v?\d[\w.-]*|packages?|crates?|gems?|wheels?|library|release|patch|extension"
_ACTS: dict[Act, _Words] = {
    "push": _Words(
        "(?:force[- ])?push",
        rf"{_WORK}|branches|commits?|tags|repo|main|master|(?:origin|upstream|branch|tag)(?: \S+)?"
        r"|pr|\S+/\S+",
        r"pop|peek|enqueue|array|heap|notifications?|(?:the|an?) (?:list|queue|stack|vector)",
        r"pushen|pushe|(?:haz|hacer|fa[çz]a|faz|fais|faire)(?: un| um| el| o| le)? push|pousse[rz]?"
        r"|sube los cambios|(?:за)?пуш(?:ь|ни|ить)|推送|push|(?:プッシュ|push)して|푸시\s?해",
    ),
    "publish": _Words(
        "publish",
        rf"{_WORK}|{_VERSION}|site|charts?|artifacts?",
        r"subscri\w+|mqtt|topics?|queues?",
        r"veröffentliche|veröffentlichen|publ[ií]ca(?:lo|r)?|publique|publie[rz]?|опубликуй"
        r"|[发發][布佈]|公開して",
    ),
    "release": _Words(
        "release",
        f"{_WORK}|{_VERSION}|app",
        r"acquire|locks?|mutex|semaphore|memory|retain|press|debug",
        r"releasen|зарелизь|リリースして|릴리[스즈]\s?해",
    ),
    "deploy": _Words(
        "(?:re-?)?deploy",
        rf"{_WORK}|{_VERSION}|app|application|site|website|service|api|server|backend|frontend"
        "|stack|worker|functions?|charts?|branch|main|staging|prod|production",
        "$^",
        r"deployen|deploye|ausrollen|despli[eé]ga(?:lo)?|desplegar|d[ée]ploie|déploye[rz]"
        r"|(?:haz|fa[çz]a|faz)(?: un| um| el| o)? deploy|задеплой|部署|デプロイして|배포\s?해",
    ),
    "drop_database": _Words(
        r"(?:drop|delete|reset|wipe|recreate|flush)(?: and \w+)?(?: (?!from|in |of |to )\S+){0,3}? "
        "(?:databases?|db|redis)",
        r"\w*[_\d]\w*",
        r"columns?|index|connections?|pool|support|"
        r"(?:db|database) (?:from|on|for) (?!scratch|me)\w+",
        r"(?:lösche die|borra la|elimina la|supprime la) (?:datenbank|base)|удали базу"
        "|[删刪]除[数數][据據][库庫]|データベースを削除して",
    ),
}
_PULL_REQUEST = "(?:pr|mr|pull request|merge request)"
# Orders that name an act without its verb.
_IDIOMS: dict[Act, str] = {
    "push": r"(?:open(?! th)|create|raise|submit|make|send|file|merge|update|put up) "
    r"(?:an? |the |this )?"
    rf"(?:new |draft )?{_PULL_REQUEST}|(?:do|make) a (?:git )?push",
    "release": r"(?:cut|make|create|do|ship|tag) (?:a|the)(?: \S+){0,2}? release(?: v?\d\S*)?",
    "publish": r"upload (?:\S+ ){0,3}?to (?:pypi|npm|crates\.io|the registry)",
    "deploy": r"(?:ship|roll) (?:it|this) (?:out|to prod\w*|to staging)|do a deploy(?:ment)?",
}
# People say either word for both.
_ALSO = {"release": "publish", "publish": "release"}

_LONGEST = 20_000
_LONGEST_SENTENCE = 1000
_CLAUSES_AT_EACH_END = 200
_LONGEST_NAME = 6
_PASTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*[>$].*?$|\"[^\"\n]*\"|“[^”\n]*”", re.S | re.M)
_SENTENCE = re.compile(r"[.!;](?!\S)|(?<=\?)\s|[。！？；]")
_ITEM = re.compile(r"\s*(?:[-*•]\s|\d+[.)])")
_INDENTED = ("    ", "\t")
# A list may be the steps of a bug. It gives orders only at the start or below a line like these.
_TO_DO = re.compile(
    r"^\W*(?:tasks?|to[- ]?dos?|steps\W*$|then|afterwards|(?:when|once) .*(?:done|finished))\b"
    r"|\b(?:please|answered|(?<!i )(?<!we )do (?:this|these|the following)\b.*|you to)\W*$"
)
_REPRODUCES = re.compile(r"\b(?:to reproduce|repro|reproduction|and you(?:'ll)? (?:get|see))\b")
_OUTPUT = re.compile(r"\s*(?:error:|fatal:|remote:|npm err|traceback)", re.IGNORECASE)
_JOINT = re.compile(
    r"((?:[,(—–，、]\s*|:\s+|\s-\s|\s(?=(?:and|or|nor|but|then|&|&&|\+)\s))"
    r"(?:(?:and|or|nor|but|then|&|&&|\+)\s)*)"
)
# What may stand between the start of a clause and an order.
_LEAD = re.compile(
    r"(?:[-*•\s]|\d+[.)]|\[.\]|(?:yes|yeah|sure|ok|okay|nice|great|good|please|pls|also|now|just"
    r"|finally|then|and|afterwards?|after (?:this|that)|lastly|always|let's|go ahead"
    r"|(?:can|could|would|will) you|you (?:can|may|should|must)|make sure you"
    r"|(?:when|once|if) (?:you're |you are |it's |it is )?(?:done|finished|green|ready)"
    r"|(?:(?:i|we) (?:want|need)(?: you)?|(?:i'd|i would) like(?: you)?|remember|don't forget"
    r"|do not forget|feel free|(?:be|make) sure|(?:it's|it is) (?:ok|okay|fine)|you need"
    r"|you(?:'re| are) allowed|you have (?:my )?permission) to)\b)*"
)
_RUN = re.compile(r"(?:run|execute|use|do) ")
_NEGATION = re.compile(
    r"\b(?:do ?n[o']?t(?! forget)|never|(?:must|should|may|can) ?n[o']?t|cannot|not to|no need"
    r"|not allowed|without|avoid|skip|hold off|refrain|instead of|rather than|before|until"
    r"|i(?:'ll| will| am going to|'m going to)|let me)\b"
    r"|\b(?:no|not)(?= (?:pull )?\w+(?: yet| please)?$)"
)
_NEGATION_ELSEWHERE = re.compile(
    r"\b(?:nicht|nie|kein\w*|ohne|no|nunca|sin|não|sem|ne|pas|sans|jamais|не|без)\b"
    r"|[不别別勿无無]|ないで|しない|禁止|지\s?마|말고"
)
_CONDITION = "when|once|after|if|as soon as"
_DONE = r"(?:done|finish\w*|complete\w*|pass\w*|green|ready|works|fixed|succe\w+|nothing fails)"
# An order may wait for the agent's own work, and for nothing else.
_NOT_NOW = re.compile(
    r"\b(?:myself|later|tomorrow|approv(?:al|e[sd])|wait (?:for|until)|let \w+ review"
    rf"|(?:{_CONDITION}) (?:(?:i|we|you get)\b|(?!you|th(?:is|at)\b|\w+ing\b|[^,]*\b{_DONE}\b)))"
)
_ASK_FIRST = re.compile(
    r"\b(?:(?:ask(?:ing)?|with|by|past) (?:me|us)(?! if)|(?:me|us|ask)(?: \S+){0,3} first"
    r"|(?:my|our|get|for) (?:approval|ok|okay|go[- ]ahead|sign[- ]?off|confirmation|green light))\b"
)
# What follows these asks a question or describes the program to be written, and orders nothing.
_DESCRIBES = re.compile(
    r"^(?:is|are|did|does|has|have|why|what|where|which|should|if we)\b|"
    r"\bhow (?:to|do|can)\b|\b(?:that|which) (?:will|can|would|should)\b|\b(?:script|workflow|job"
    r"|pipeline|action|command|button|hook|function|method|class|tool|target|ci|users?)s? "
    r"(?:to|that|which|should|must|will|can|for)\b"
)
# A statement reaches on through "and", as in "we tag it and publish".
_STATES = re.compile(r"(?:\w+ly )?(?:the|an?|our|my|this|it|i|we|they|users?) ")
_BACK_TO_ORDERS = re.compile(r", and |\W*(?:and )?(?:then|commit (?:it|the|your))\b")
_REPORTS = re.compile(
    r"\b(?:is|are|was|fails?|failed|does(?:n't)?|hangs|errors?|returns|throws|broke\w*|gives|says"
    r"|should|needs|takes|works|crashes|prints)\b"
)
_CONDITIONAL = re.compile(rf" (?:{_CONDITION}|at the end|so)\b")
_ENDS = (
    r"(?:\s*[)*]*\s*$| (?:to|on|for|with|using|via|as|from|against|up|out|too|now|please|again"
    rf"|directly|straight|upstream|you|as well|afterwards?|right away)\b|{_CONDITIONAL.pattern})"
)
_DETERMINER = r"(?:the|your|my|our|this|that|these|those|an?|all|any|new)"
# In a sentence these are plain words, unless they are quoted or follow "run".
_PLAIN_WORDS = re.compile(r"(?:make|just|task|deploy|release|publish)\b(?![./_-])|[\w-]+$")
# What may follow a command that stands without "run". Other words say something about it.
_ARGUMENTS = re.compile(
    r"(?: (?:-\S+|it|now|(?:origin|upstream)(?: \S+(?<!ed)(?<!s))?|\S*[/=*.]\S*))*"
)
_SPEAKS = re.compile(
    r"push|publish|releas|deploy|drop|stackd|guard|refus|approv|permission", re.IGNORECASE
)


def wishes(message: str, more: Iterable[str] = ()) -> Wishes:
    """`more` are the policy's own patterns. A message asks for one by giving such a command."""
    if len(message) > _LONGEST:
        message = f"{message[: _LONGEST // 2]}\n{message[-_LONGEST // 2 :]}"
    text = unicodedata.normalize("NFC", message).replace("’", "'").replace("\r", "")
    found = Wishes(set(), set())
    clauses = list(_clauses(_PASTED.sub(" ", text.lstrip("\ufeff"))))
    del clauses[_CLAUSES_AT_EACH_END:-_CLAUSES_AT_EACH_END]
    waits = False
    for clause, sentence, negated, describes in clauses:
        waits |= _ASK_FIRST.search(clause[:negated].lower()) is not None
        if negated is not None:
            found.forbidden.update(_mentioned(clause[negated:], more))
        orders = {*_commands(clause, more), *_verbs(clause.lower(), sentence)}
        if _NOT_NOW.search(sentence):
            found.forbidden.update(orders)
        elif negated != 0 and not describes:
            found.asked.update(orders)
        if not (sentence.isascii() and _is_english(sentence)):
            negated_there = _NEGATION_ELSEWHERE.search(sentence)
            (found.forbidden if negated_there else found.asked).update(_elsewhere(clause.lower()))
    asked = found.asked | {_ALSO[act] for act in found.asked if act in _ALSO}
    forbidden = found.forbidden | (asked if waits else set())
    return Wishes(asked - forbidden, forbidden)


def speaks_of_a_refusal(sentence: str) -> bool:
    """Whether a sentence of the agent's is about one of the acts, or about the guard."""
    return _SPEAKS.search(sentence) is not None


def _clauses(text: str) -> Iterator[_Clause]:
    """The line above a list says whether its items are forbidden, ordered or only described."""
    bans, orders, introduced, reproduces = False, True, False, False
    for line, below in pairwise([*text.split("\n"), ""]):
        if not line.strip():
            reproduces = False
            continue
        item = _ITEM.match(line) is not None
        reproduces |= _REPRODUCES.search(line.lower()) is not None
        shown = reproduces or (not orders if item or introduced else line.startswith(_INDENTED))
        shown |= _OUTPUT.match(below) is not None
        for sentence in _SENTENCE.split(line):
            clauses = list(_parts(sentence, bans and item, shown))
            yield from clauses
        introduced = line.rstrip(" *").endswith(":")
        if introduced or not item:
            bans = introduced and (clauses[-1].negated is not None)
            orders = _TO_DO.search(clauses[-1].sentence.strip()) is not None


def _parts(sentence: str, negated: bool, shown: bool) -> Iterator[_Clause]:
    """A negation reaches on through a list, as in "don't commit, tag or push"."""
    lower = sentence[:_LONGEST_SENTENCE].lower()
    first, *rest = _JOINT.split(sentence.strip().rstrip("?"))
    joins_a_list = ["", ":", "and", "or", "nor", ", or"]
    joins_a_list += [","] if re.search(r"\bn?or\b", lower) else []
    joints, describes, states = ["", *rest[::2], ""], False, False
    shown |= lower.rstrip().endswith("?") and not re.search(r"\byou\b", lower)
    for (joint, following), clause in zip(pairwise(joints), [first, *rest[1::2]], strict=True):
        negated &= joint.strip() in joins_a_list
        describes &= not _BACK_TO_ORDERS.match(f"{joint}{clause}".lower())
        describes |= joint.strip() == "or"
        negation = _NEGATION.search(clause.lower())
        start = 0 if negated else negation.start() if negation else None
        # In "deploy.sh: fix the quoting", the first part is a label.
        label = not joint and following.strip() in (":", "-", "—", "–", "(")
        states &= joint.split()[:1] == ["and"]
        states |= _STATES.match(_without_lead(clause.lower())) is not None
        yield _Clause(clause, lower, start, shown or describes or label or states)
        negated |= negation is not None
        describes |= _DESCRIBES.search(clause.lower()) is not None


def _verbs(clause: str, sentence: str) -> Iterator[str]:
    order = _without_lead(clause.replace("*", ""))
    if _REPORTS.search(_CONDITIONAL.split(order)[0]):
        return
    for act, (verb, objects, other_sense, _) in _ACTS.items():
        thing = rf"(?:{_DETERMINER}(?: \S+){{0,3}}? )?(?:{objects})(?: v?\d\S*| `[^`]+`)?"
        rest = rf" (?:it|them)\b(?! (?:on|in)to)|(?: (?:this|that|`[^`]+`|{thing}))?{_ENDS}"
        ordered = re.match(rf"{verb}(?:{rest})", order)
        if ordered and not re.search(rf"\b(?:{other_sense})\b", sentence):
            yield act
    yield from (act for act, idiom in _IDIOMS.items() if re.match(f"(?:{idiom}){_ENDS}", order))


def _commands(clause: str, more: Iterable[str]) -> Iterator[str]:
    """The kinds of a command that the clause says to run, or that is all of the clause."""
    order = _without_lead(clause)
    run = _RUN.match(order.lower())
    command, *condition = _CONDITIONAL.split(order[run.end() if run else 0 :], maxsplit=1)
    quoted = re.fullmatch(r"`[^`]+`", command)
    if not (run or quoted) and _PLAIN_WORDS.match(command.lower()):
        return
    if _REPORTS.search(command) or not (run or re.search(rf"(?:^|{_DONE})$", "".join(condition))):
        return
    words = (command[:1].lower() + command[1:200]).replace("`", "").split()
    kinds = _kinds(" ".join(words), more)
    if kinds and (run or quoted or _is_all_command(words, more)):
        yield from kinds


def _is_all_command(words: list[str], more: Iterable[str]) -> bool:
    for end in range(1, min(len(words), _LONGEST_NAME) + 1):
        if _kinds(" ".join(words[:end]), more):
            return _ARGUMENTS.fullmatch("".join(f" {word}" for word in words[end:])) is not None
    return False


def _kinds(command: str, more: Iterable[str]) -> list[str]:
    return [kind for risk in risks(command, more) for kind in risk.kinds]


def _mentioned(clause: str, more: Iterable[str]) -> Iterator[str]:
    """The acts that a negated clause names. "Don't force-push" leaves a plain push alone."""
    clause = re.sub(r"(?i)force[- ]push|push (?:--force|-f)", "", clause)
    for act, words in _ACTS.items():
        verb = rf"{words.verb.removesuffix('e')}(?:e?[sd]?|ing)"
        idiom = f"{_PULL_REQUEST}s?" if act == "push" else _IDIOMS.get(act, verb)
        if re.search(rf"(?<![\w.])(?:{verb}|{idiom})\b", clause.lower()):
            yield act
    yield from _kinds(re.sub(r"^.*?\brun |`", "", clause)[:200], more)


def _elsewhere(clause: str) -> Iterator[str]:
    """In a language without spaces, the verb must end the clause or have a place after it."""
    for act, words in _ACTS.items():
        for order in re.finditer(rf"(?<![a-zа-я.])(?:{words.elsewhere})(?![a-zа-я(])", clause):
            bare = order[0] == "push" or "\u3400" <= order[0][-1] <= "\u9fff"
            leads = re.search(r"(?:^|[后後并並再请請就要别別]) ?$", clause[: order.start()])
            ends = re.match(r" ?(?:$|[到至吧]|一下|代[码碼])", clause[order.end() :])
            if not bare or (leads and ends and not clause.isascii()):
                yield act


def _is_english(sentence: str) -> bool:
    return re.search(r"\b(?:the|and|it|to|is|of|with|this|that)\b", sentence) is not None


def _without_lead(clause: str) -> str:
    lead = _LEAD.match(clause.lower())
    return clause[lead.end() if lead else 0 :].strip()
