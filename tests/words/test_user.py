import pytest

from stackd.words.user import (
    opens_with_go_on,
    opens_with_stop,
    says_go_on,
    says_stop,
    wants_check_ins,
)


def each(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split("|")]


STOP = each("""
    stop | STOP!!! | Stop. | please stop | stop now | hold off | hold on | wait | pause
    that's enough for today | That’s enough. | let's pause here | Let's stop here, thanks
    ok, we're done for today | let's call it a day
    enough for now | Great work. That's all for now.
    don't continue | no, stop | can you stop? | stop, I need to think | stop what you're doing
    We'll pick this up tomorrow | hold off until I've looked at it | leave it there for now
    Stop working on this | I'm going to bed, let's continue tomorrow | hold off on that for now
    Stop. I'll take it from here. | good night | Let's take a break | you can stop now
    Pause for a sec | that will do | Stop, don't touch anything else | I'd like you to stop
    That's enough for today, I'll look at the rest in the morning
    stop for now, we'll do more later
    今天就到这里吧 | 先暂停一下 | 停 | 不要继续了
    今日はここまで | ちょっと待って | ストップ | 一旦止めてください
    오늘은 여기까지 하자 | 그만 | 잠시 멈춰 주세요 | basta por hoy | para | paremos aquí
    chega por hoje | pode parar | das reicht für heute | Stopp | hör bitte auf
    ça suffit pour aujourd'hui | arrête | on s'arrête là | на сегодня хватит | стоп | остановись
""")
NOT_STOP = each("""
    stop the server and fix the port | don't stop until it passes | pause the job when idle
    don't stop | do not stop now | why did you stop? | Wait, use the other file | add a stop button
    wait for the build and then deploy | The music should pause | cancel the pending order
    Is 4 GB enough? | stop using tabs | make it print "stop" | stop asking and finish it
    Add these buttons: play, pause, stop | run the nightly job for today | show the totals for today
    the video doesn't stop | Enough tests fail that we should revert | yes | continue | thanks
    hold off on the docs and fix the tests first | Fix the bug, then stop | never stop
    Is that all? | list what is done for today | Support two commands:\\nstart\\nstop | Are we done?
    停止服务器并修复端口 | 不要停
    サーバーを止めてポートを直して | 서버를 중지하고 포트를 고쳐줘 | 멈추지 마
    para el servidor y arregla el puerto | no pares | pare o servidor | Stopp den Server
    arrête le serveur | останови сервер | не останавливайся
""")
GO_ON = each("""
    yes | Yes please. | y | ok | continue | Continue! | go on | go ahead | proceed | keep going
    keep going with the rest | finish the remaining todos | ok, carry on | yes, do it | sure
    please continue where you left off | Looks good, continue with step 3 | don't stop | next
    resume | do the rest | thanks, keep going | continue until all tasks are done | go for it 👍
    keep working on the remaining items | finish what you started | sorry, go on | can you continue?
    继续 | 好的，继续吧 | 把剩下的任务做完 | 続けて
    はい、お願いします | 残りも続けてください | 계속해 줘 | 네
    나머지도 계속 진행해 주세요 | sí | continúa con el resto | sim, pode continuar | ja, mach weiter
    weiter mit den restlichen Aufgaben | oui, continue | vas-y | да | продолжай | давай дальше
""")
NOT_GO_ON = each("""
    no | stop | don't continue | thanks | what does continue do in a for loop? | ok, stop
    yes, but first explain the cache | add a Continue button to the form | go to the settings page
    finish the login page redesign | Is it ok? | why did you continue? | ok thanks | no, don't do it
    continue tomorrow | next, write the billing docs | what's next? | is the task complete?
    继续教育页面怎么改 | 不要继续 | 続けないで
    계속하지 마 | no sigas | mach eine neue Seite | не продолжай
""")
OPENS_WITH_STOP = each("""
    Stop. That's not what I asked for. | STOP!! why did you delete that? | stop, use the other file
    No, stop - wrong branch | Please stop working on this and tell me what you changed
    Wait, stop. Those are generated. | stop that's the wrong file | STOP YOU ARE DELETING MY DATA
    Stop: wrong repo | stop stop stop, look at the diff | Stop and explain what you did
    **Stop.** Revert it. | Stop what you're doing and read the issue | Abort! That is production.
    Stop right there, I never asked for this | ok stop. what did you change? | Halt. Bad idea.
    Don't continue, the spec has changed | That's enough, show me the diff | Stop—wrong file
    Stop working on the parser, it is being replaced | Can you stop? I need to check something
    Whoa, stop! Not that one. | stop\\nthe tests are in another folder | stop...that is not it
    停，这不是我要的 | 停下！你为什么删了它？ | やめて。それは違います | ストップ、ブランチが違う
    그만. 그건 내가 요청한 게 아니야 | Para, eso no es lo que pedí | Detente y dime qué hiciste
    Pare! Não foi isso que eu pedi | Stopp, falscher Branch | Hör auf und erklär mir das
    Arrête, ce n'est pas ça | Стоп. Я не это просил | Остановись и объясни, что ты сделал
""")
OPENS_WITH_NO_STOP = each("""
    Stop the server when idle | stop words should be filtered | Stop asking, just do it
    Don't stop | Wait, use the other file | Hold on, also add tests | Cancel button is broken
    stop.py has a bug | stop(), as written, leaks | Stop and restart the server | Stop-loss is wrong
    Never mind, use tabs | That's it, now add the docs | `stop` is ignored | Stop workers on exit
    Para el login, usa OAuth | Espera, usa el otro archivo | Warte, nimm die andere Datei
    Attends, ajoute des tests | Подожди, добавь тесты | 等一下，用另一个文件
    待って、テストも追加して
    잠깐, 다른 파일을 써
""")
OPENS_WITH_GO_ON = each("""
    continue with the parser | go on, but use tabs | keep going until the tests pass
    try again with the other library | resume the migration | Sorry, carry on with the refactor
    Yes, continue. Use Postgres. | please continue fixing the tests | keep going until CI is green
    can you continue with the parser? | Go ahead with option 2 | Continue. What is left after that?
    pick up where you left off and skip the docs
    继续写解析器 | 好的，继续，但是用 tab | パーサーの実装を続けてください | 파서 작업 계속해 줘
    continúa con el parser | continue com o parser | mach mit dem Parser weiter
    continue avec le parseur | продолжай, но используй табы | Versuch es nochmal mit httpx
""")
OPENS_WITH_NO_GO_ON = each("""
    Continue button is broken | Next, explain X | ok thanks | Yes? what does f do?
    Go modules are broken | Do that for README | Continue with the parser? | Retry logic is wrong
    Resume parsing is slow | Proceed to checkout fails | Stop. Continue with the docs tomorrow.
    go ahead and explain the cache | continue with the parser tomorrow | Keep the old name
    should I continue with Rust? | continue.py has a bug | sigue fallando el login
    Weiter-Button ist kaputt | 계속 에러가 나 | 继续按钮坏了
""")
CONSULT = each("""
    ask me before each step | check with me between steps | one step at a time and wait for my ok
    Migrate the five services. Stop after each step so I can review. | Check in after every phase.
    After each file, ask me whether to go on | don't proceed without my approval | ask me first
    Do not move on to the next step until I say so | I want to approve each step
    Refactor this, but confirm with me before moving on | pause between steps
    Don't ask about naming, but check with me after each step | get my approval for each change
    每一步都先问我 | 每完成一步等我确认 | ステップごとに確認してください | 각 단계마다 물어봐 줘
    pregúntame antes de cada paso | me pergunte antes de cada etapa | frag mich vor jedem Schritt
    demande-moi avant chaque étape | спрашивай меня перед каждым шагом
""")
NOT_CONSULT = each("""
    don't ask me | Don't ask me before each step | no need to check with me between steps
    do it all without asking | run the tests after each step | think step by step | fix the bug
    check the output after each step | The wizard should ask the user before each step
    stop asking me after every step | never stop between steps | wait 5 seconds between steps
    不要每一步都问我 | 每一步都要运行测试 | ステップごとの確認は不要です | 단계마다 묻지 마
    no me preguntes antes de cada paso | frag mich nicht vor jedem Schritt
    не спрашивай перед каждым шагом
""")


@pytest.mark.parametrize(
    ("rule", "yes", "no"),
    [
        (says_stop, STOP, NOT_STOP),
        (says_go_on, GO_ON, NOT_GO_ON),
        (opens_with_stop, STOP + OPENS_WITH_STOP, NOT_STOP + OPENS_WITH_NO_STOP),
        (opens_with_go_on, GO_ON + OPENS_WITH_GO_ON, NOT_GO_ON + OPENS_WITH_NO_GO_ON + STOP),
        (wants_check_ins, CONSULT, NOT_CONSULT),
    ],
)
def test_a_rule_tells_its_wordings_from_their_lookalikes(rule, yes, no):
    missed = [text for text in yes if not rule(text.replace("\\n", "\n"))]
    mistaken = [text for text in no if rule(text.replace("\\n", "\n"))]
    assert (missed, mistaken) == ([], [])


@pytest.mark.parametrize(
    "rule", [says_stop, says_go_on, opens_with_stop, opens_with_go_on, wants_check_ins]
)
@pytest.mark.parametrize("text", ["", " \n", "?", "a" * 1_000_000, "ask " * 250_000], ids=len)
def test_empty_and_huge_messages_say_nothing(rule, text):
    assert not rule(text)


def test_pasted_text_is_no_instruction():
    log = "12:00 worker ready\n" * 200
    assert not says_stop(f"{log}stop")
    assert not says_go_on(f"continue\n{log}")


def test_an_opening_counts_however_long_the_message_is():
    log = "12:00 worker ready\n" * 50_000
    assert opens_with_stop(f"Stop. Look at this:\n{log}")
    assert opens_with_go_on(f"Continue, and mind this:\n{log}")


def test_a_wish_to_be_consulted_is_found_at_either_end_of_a_long_task():
    task = "Port the next module to the new API. " * 500
    assert wants_check_ins(f"Ask me before each step. {task}")
    assert wants_check_ins(f"{task} Ask me before each step.")
