"""Reads which of the guard's acts a message of the user's asks for, and which it forbids.

Only a plain order counts. A miss costs one question; a false reading lets a push through.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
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
        rf"{_WORK}|branch(?:es)?|commits?|tags?|repo|main|master|(?:origin|upstream)(?: \S+)?"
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
        r"(?:drop|delete|reset|wipe|recreate|flush)(?: and \w+)?(?: \S+){0,3}? "
        "(?:databases?|db|schema|redis)",
        r"\S+",
        "columns?|index|connections?|pool|support",
        r"(?:lösche die|borra la|elimina la|supprime la) (?:datenbank|base)|удали базу"
        "|[删刪]除[数數][据據][库庫]|データベースを削除して",
    ),
}
# Orders that name an act without its verb.
_IDIOMS: dict[Act, str] = {
    "push": r"(?:open|create|raise|submit|make|send|file|merge|update|put up) (?:an? |the |this )?"
    r"(?:new |draft )?(?:pr|mr|pull request|merge request)|(?:do|make) a (?:git )?push",
    "release": r"(?:cut|make|create|do|ship|tag) (?:a|the)(?: \S+){0,2}? release(?: v?\d\S*)?",
    "publish": r"upload (?:\S+ ){0,3}?to (?:pypi|npm|crates\.io|the registry)",
    "deploy": r"(?:ship|roll) (?:it|this) (?:out|to prod\w*|to staging)|do a deploy(?:ment)?",
}
# People say either word for both.
_ALSO = {"release": "publish", "publish": "release"}

_LONGEST = 20_000
_LONGEST_SENTENCE = 1000
_CLAUSES_AT_EACH_END = 200
_PASTED = re.compile(r"```.*?(?:```|\Z)|^[ \t]*[>$].*?$|\"[^\"\n]*\"|“[^”\n]*”", re.S | re.M)
_SENTENCE = re.compile(r"[.!?;](?!\S)|[\n。！？；]")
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
    r"|i(?:'ll| will| am going to|'m going to)|let me)\b|\b(?:no|not)(?= \w+(?: yet| please)?$)"
)
_NEGATION_ELSEWHERE = re.compile(
    r"\b(?:nicht|nie|kein\w*|ohne|no|nunca|sin|não|sem|ne|pas|sans|jamais|не|без)\b"
    r"|[不别別勿无無]|ないで|しない|禁止|지\s?마|말고"
)
_NOT_NOW = re.compile(
    r"\b(?:myself|later|tomorrow|(?:when|after|once|if) (?:i|we) (?:say|tell|ask|approve|confirm"
    r"|review|have|'ve|give)|my (?:approval|ok|go-ahead)|after my|ask(?:ing)? me)\b"
)
# What follows these asks a question or describes the program to be written, and orders nothing.
_DESCRIBES = re.compile(
    r"^(?:is|are|did|does|has|have|why|what|where|which|should|if we)\b|"
    r"\bhow (?:to|do|can)\b|\b(?:that|which) (?:will|can|would|should)\b|\b(?:script|workflow|job"
    r"|pipeline|action|command|button|hook|function|method|class|tool|target|ci|users?)s? "
    r"(?:to|that|which|should|must|will|can|for)\b"
)
_BACK_TO_ORDERS = re.compile(r", and |\W*(?:and )?(?:then|commit (?:it|the|your))\b")
_REPORTS = re.compile(
    r"\b(?:is|are|was|fails?|failed|does(?:n't)?|hangs|errors?|returns|throws|broke\w*|gives|says"
    r"|should|needs|takes|works|crashes|prints)\b"
)
_CONDITION = "when|once|after|if|as soon as|at the end|so"
_CONDITIONAL = re.compile(rf" (?:{_CONDITION})\b")
_ENDS = (
    r"(?:\s*[)*]*\s*$| (?:to|on|for|with|using|via|as|from|against|up|out|too|now|please|again"
    rf"|directly|straight|as well|afterwards?|right away|{_CONDITION})\b)"
)
_DETERMINER = r"(?:the|your|my|our|this|that|these|those|an?|all|any|new)"
# In a sentence these are plain words, unless they are quoted or follow "run".
_PLAIN_WORDS = re.compile(r"(?:make|just|task|deploy|release|publish)\b(?![./_-])|[\w-]+$")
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
    for clause, sentence, negated, describes in clauses:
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
    return Wishes(asked - found.forbidden, found.forbidden)


def speaks_of_a_refusal(sentence: str) -> bool:
    """Whether a sentence of the agent's is about one of the acts, or about the guard."""
    return _SPEAKS.search(sentence) is not None


def _clauses(text: str) -> Iterator[_Clause]:
    """A negation reaches on through a list, as in "don't commit, tag or push".

    One that ends in a colon reaches through the list on the lines below it.
    """
    heading = False
    for sentence in _SENTENCE.split(text):
        lower = sentence[:_LONGEST_SENTENCE].lower()
        first, *rest = _JOINT.split(sentence.strip())
        joins_a_list = ["", ":", "and", "or", "nor", ", or"]
        joins_a_list += [","] if re.search(r"\bn?or\b", lower) else []
        in_list = heading and bool(re.match(r"\s*(?:[-*•]|\d|$)", sentence))
        negated, describes = in_list, False
        for joint, clause in zip(["", *rest[::2]], [first, *rest[1::2]], strict=True):
            negated &= joint.strip() in joins_a_list
            describes &= not _BACK_TO_ORDERS.match(f"{joint}{clause}".lower())
            describes |= joint.strip() == "or"
            negation = _NEGATION.search(clause.lower())
            start = 0 if negated else negation.start() if negation else None
            yield _Clause(clause, lower, start, describes)
            negated |= negation is not None
            describes |= _DESCRIBES.search(clause.lower()) is not None
        heading = in_list or (negated and lower.rstrip(" *").endswith(":"))


def _verbs(clause: str, sentence: str) -> Iterator[str]:
    order = _without_lead(clause.replace("*", ""))
    if _REPORTS.search(_CONDITIONAL.split(order)[0]):
        return
    for act, (verb, objects, other_sense, _) in _ACTS.items():
        anything_follows = rf" (?:it|them|{_DETERMINER}(?: \S+){{0,3}}? (?:{objects}))\b(?!-)"
        must_end = rf"(?: (?:this|that|`[^`]+`|(?:{objects})(?: v?\d\S*| `[^`]+`)?))?{_ENDS}"
        ordered = re.match(rf"{verb}(?:{anything_follows}(?! (?:on|in)to)|{must_end})", order)
        if ordered and not re.search(rf"\b(?:{other_sense})\b", sentence):
            yield act
    yield from (act for act, idiom in _IDIOMS.items() if re.match(f"(?:{idiom}){_ENDS}", order))


def _commands(clause: str, more: Iterable[str]) -> Iterator[str]:
    """The kinds of a command that the clause says to run, such as "run `npm publish`"."""
    order = _without_lead(clause)
    run = _RUN.match(order.lower())
    order = _CONDITIONAL.split(order[run.end() if run else 0 :])[0]
    command = order.replace("`", "")
    plain = _PLAIN_WORDS.match(command.lower()) and not (run or order.startswith("`"))
    if command and not (plain or _REPORTS.search(command)):
        for risk in risks(command[0].lower() + command[1:200], more):
            yield from risk.kinds


def _mentioned(clause: str, more: Iterable[str]) -> Iterator[str]:
    """The acts that a negated clause names. "Don't force-push" leaves a plain push alone."""
    lower = re.sub(r"force[- ]push|push (?:--force|-f)", "", clause.lower())
    for act, words in _ACTS.items():
        if re.search(rf"(?<![\w.]){words.verb.removesuffix('e')}(?:e?[sd]?|ing)\b", lower):
            yield act
    command = re.sub(r"^.*?\brun |`", "", clause)[:200]
    yield from (kind for risk in risks(command, more) for kind in risk.kinds if kind in more)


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
