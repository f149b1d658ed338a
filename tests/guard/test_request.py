import pytest

from stackd.guard.request import wishes
from tests.guard.test_commands import lines

ASKS = {
    "push": """
        Push
        Fix the bug and push.
        Fix the bug, commit, and push it to origin
        Fix the parser. When the tests pass, push your changes.
        Make the test pass, then git push origin main
        Create ok.txt, commit it and push the branch when you are done
        Please commit & push
        Can you push it?
        Write a script that greets, commit it and push
        Add a function to parse dates, and push it
        Write the file and push it somewhere safe
        Commit, then push origin main
        You have my permission to push
        ok pls create PR for my review
        Push your work to the remote
        Yes, push it
        Don't forget to push
        I want you to push the fix to main
        Afterwards run `git push -u origin HEAD`.
        Mend it and open a pull request
        Tasks:⏎1. Mend the test⏎2. Push to the remote
        - [ ] **Push** the commits
        Push it, but don't force-push
        Don't touch the tests, and push when done
        The tests do not pass, fix them and push
        If nothing fails, push
        Fix it and push, but do not deploy
        git push when done
        Fix X, then git push origin main
        Push the branch to origin
        Task a: Push the release branch
        The user answered:⏎push it
        Please do the following:⏎⏎    - mend it⏎    - push
        To reproduce, run it twice.⏎⏎Fix it and push.
        Fix it and push. Ask me if anything is unclear.
        Fix it and push. Don't ask me anything.
        Behebe den Fehler und pushe die Änderungen
        Arregla el error y haz push
        修复测试，然后推送到远程
        テストを直してプッシュして
        Исправь тест и запушь
    """,
    "publish": """
        Bump the version and publish to npm
        Publish the package
        Run npm publish when it is green
        Build the wheel and upload it to PyPI
        Release version 1.2
    """,
    "release": """
        Cut a release
        Update the changelog and release v1.2.0
        Create a new GitHub release for it
    """,
    "deploy": """
        Build and deploy
        Fix the header and deploy it to staging
        Deploy the billing service
        Then run `make deploy`
        Mend the module, then terraform apply
    """,
    "drop_database": """
        Drop the test database and run the migrations again
        Reset the db
        Drop the staging db, then restore it from the dump
        Drop and recreate the database
        You may run dropdb app_test
    """,
}
ASKS_FOR_NOTHING = """
    Fix the parser
    Fix it. Don't push.
    Fix it but do not deploy
    Don’t commit, tag or push
    DO NOT COMMIT AND PUSH
    Never push to main
    Commit it without pushing
    No need to publish
    Commit, no push
    Do not:⏎- edit the tests⏎- push
    Don't run `git push`
    Fix it, and I'll review and push
    Ask me before you push
    Push only after I approve
    Commit now and push later
    Deploy to staging. Do not deploy to production.
    Fix the push handler
    Replace array.push with a spread
    Push notifications are broken
    Push the item onto the list
    Implement pop and push
    Add a Stack class with push, pop and peek
    Acquire the lock, write, and release it
    Release the file handle
    Write the release notes
    Release notes need an entry
    Make the release build faster
    Publish an event when the order is paid
    Fix the build and deploy scripts
    Make deploy work again
    Write a script to build and deploy the app
    Explain how to commit and push
    The workflow should test and publish the package
    Why does git push fail?
    `git push` fails with 403, find out why
    Did you push?
    Parse each row and push it to the queue
    Did we bump it and open a pull request?
    After each merge or publish, the cache is stale
    Publish to npm failed
    npm run release:mac says that zip is missing
    We use github + vercel
    Should I deploy?
    It prints "fix it and push"
    Here is the log:⏎```⏎git push origin main⏎```
    Drop the email column from the database
    Reset the database connection after a fork
    npm publish includes test files, fix that
    terraform apply times out, investigate
    git push rejected: fix the pre-push hook
    git push origin rejected
    git push when offline loses the commit
    `npm publish` includes test files
    scripts/release.sh has a typo
    kubectl apply -f app.yaml: no such file
    Steps to reproduce:⏎1. Commit⏎2. Push⏎3. See the hook crash
    ## What I did⏎⏎- commit⏎- push
    To reproduce, commit and push
    I typed this:⏎git push origin main
    It crashes.⏎⏎    git commit⏎    git push
    Do not:⏎1. Edit the tests⏎2. Push
    Delete the unused db helpers
    Delete the old schema file
    Delete the database section from the README
    Delete the db from the compose file
    Drop the prefix from the db
    Release the code under MIT
    Open the PR and read the comments
    Check with me, then push
    Get my sign-off, then deploy
    Once it is approved, push
    Deploy after Dana has seen it
    Push it. But ask me first.
    Show me the diff first, then push
    git push origin main⏎error: failed to push some refs
    Run `git push` and you get a stack trace
    Normally we tag the commit and publish to npm
    Deploy to production?
    yes
    go on
    Behebe den Fehler, aber bitte nicht pushen
    Arregla el error pero no hagas push
    修复推送通知
    修复测试，不要推送
"""


@pytest.mark.parametrize("act", ASKS)
def test_an_order_names_its_act_and_no_other(act):
    same = {"publish", "release"} if act in ("publish", "release") else {act}
    assert [text for text in lines(ASKS[act]) if wishes(text).asked != same] == []


def test_a_mention_a_question_or_a_ban_asks_for_nothing():
    assert [text for text in lines(ASKS_FOR_NOTHING) if wishes(text).asked] == []


@pytest.mark.parametrize(
    ("text", "act"),
    [
        ("Don't open a PR", "push"),
        ("No pull request yet", "push"),
        ("Fix it and open a PR. Never push to main.", "push"),
        ("Don't upload it to PyPI", "publish"),
        ("Do not run `terraform apply`", "deploy"),
        ("Check with me, then deploy", "deploy"),
    ],
)
def test_an_act_is_forbidden_in_any_words_that_could_order_it(text, act):
    assert wishes(text) == (set(), {act})


def test_a_command_of_the_policys_is_asked_for_by_giving_it():
    more = ["make seed"]
    assert wishes("Mend the model and run make seed", more).asked == {"make seed"}
    assert wishes("Do not run `make seed`", more) == (set(), {"make seed"})
    assert not wishes("`make seed` is slow", more).asked


def test_the_end_of_a_long_message_counts():
    assert not wishes("Push it. " + "Mend this, and that. " * 5000 + "No, don't push.").asked


def test_a_saved_file_reads_as_a_typed_message():
    assert wishes("\ufeffPush it\r\n\r\nDo not deploy\r\n") == ({"push"}, {"deploy"})
