"""The commands that push, publish, release, deploy or drop a database."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from stackd.guard import patterns
from stackd.guard.commands import Call, calls
from stackd.policy.model import Act

# With one of these, `gh api` writes.
_WRITES = "-[fFX]*|--field|--raw-field|--input|--method"
_IMAGES = (
    "docker|podman|buildah|nerdctl|docker-compose|crane|oras|helm|apptainer push",
    "docker|podman image|compose|manifest push",
    "docker|podman|docker-compose build|buildx|compose --push",
)


def _named(*names: str) -> tuple[str, ...]:
    """A project's own script, or a task of its task runner, that is named for the act."""
    both = "|".join(f"{name}|{name}[-_:.]*|*[-_]and[-_]{name}*" for name in names)
    task = "|".join([both, *(f"*[-_:]{name}" for name in names)])
    script = "|".join([both, *(f"*[-_]{name}.*" for name in names)])
    return (
        script,
        f"make|gmake|rake|turbo|nx|gulp|grunt ... {task}",
        f"just|task|mage|invoke|inv|fab|poe|pnpm|yarn|bun|composer|mix {task}",
        f"gh workflow run {task}|" + "|".join(f"{name.title()}*" for name in names),
        "tox|nox " + "|".join(f"-[es]={name}|--session={name}" for name in names),
        f"npm|pnpm|yarn|bun|deno|mise|pdm|hatch|pixi|composer|lerna run|run-script|task {task}",
    )


COMMANDS: dict[Act, tuple[str, ...]] = {
    "push": (
        "git|hg|sl|hub|dvc|dolt push",
        "git subtree|lfs push",
        "git send-pack|send-email|review",
        "git svn dcommit",
        "git-push|git-review",
        "hub pull-request",
        f"gh|glab api */pulls|*/merge_requests|*/merge|*/git/refs {_WRITES}",
        "jj git push",
        "svn commit|ci",
        "gt submit",
        "gh|glab pr|mr create|new|merge",
        "gh repo create --push",
        "gh repo sync */*",
        "make|just ... push|docker[-_]push|*[-_]and[-_]push",
        "*[-_]and[-_]push.*",
        *_IMAGES,
    ),
    "publish": (
        "npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|vsce|ovsx publish|unpublish",
        "yarn npm publish",
        "twine|maturin|cabal|stack|conan|anaconda|hf|huggingface-cli upload",
        "setup.py ... upload",
        "uv|poetry|hatch|flit|pdm|rye|maturin|cargo|wasm-pack|sbt|buf publish",
        "cargo|gem yank",
        "cargo workspaces|ws publish",
        "gem|nuget|choco|buf push",
        "dotnet nuget push",
        "pod trunk push",
        "dart|flutter pub publish",
        "mix hex.publish",
        "mvn|mvnw|lein ... deploy|deploy:*|*:deploy|jib:build",
        "gradle|gradlew ... publish*|*:publish*|uploadArchives|jib|*:jib",
        *_IMAGES,
        *_named("publish"),
    ),
    "release": (
        "gh|glab|hub release create|new|upload|edit|delete",
        f"gh|glab api */releases|*/releases/[0-9]* {_WRITES}",
        "semantic-release|release-it|np",
        "goreleaser|release-plz release",
        "cargo release --execute|-x",
        "mvn|mvnw ... release:prepare|release:perform",
        "gradle|gradlew ... release|*:release",
        "fastlane ... release|deliver|supply|pilot|beta",
        "eas submit",
        *_named("release"),
    ),
    "deploy": (
        "kubectl|oc apply|create|replace|patch|delete|scale|set",
        "kubectl|oc rollout restart|undo",
        "helm install|upgrade|rollback|uninstall|delete",
        "helmfile apply|sync|destroy",
        "argocd app sync",
        "terraform|tofu|terragrunt apply|destroy",
        "terragrunt run-all|run apply|destroy",
        "pulumi up|update|destroy",
        "cdk|aws-cdk|cdktf|sam|serverless|sls|sst|amplify deploy|destroy|remove|delete|publish",
        "vercel|vc deploy|redeploy|promote|rollback",
        "netlify|netlify-cli|ntl|fly|flyctl|firebase|firebase-tools|kamal|eb|deployctl deploy",
        "fly|flyctl launch",
        "wrangler deploy|publish|rollback",
        "wrangler pages|versions deploy|publish",
        "railway|azd up|deploy",
        "supabase functions|db deploy|push",
        "heroku container:push|container:release|pipelines:promote|releases:rollback",
        "gcloud ... app|run|jobs|functions|workflows deploy",
        "gcloud deploy releases create|promote",
        "aws cloudformation deploy|create-stack|update-stack|delete-stack|execute-change-set",
        "aws lambda|ecs|deploy update-function-code|update-service|deploy|create-deployment",
        "aws elasticbeanstalk update-environment",
        "aws s3 sync|cp [!s]*|s[!3]* s3://*",
        "az webapp|functionapp|containerapp deploy|up",
        "az deployment * create",
        "func azure functionapp publish",
        "docker stack deploy",
        "skaffold run|deploy",
        "nomad run",
        "nomad job run",
        "cap * deploy",
        "ansible-playbook|gh-pages|surge",
        "mkdocs gh-deploy",
        "docusaurus|hugo|hexo|modal deploy",
        "git push heroku|dokku",
        "mvn|mvnw|gradle|gradlew ... deploy",
        *_named("deploy"),
    ),
    "drop_database": (
        "dropdb|pg_dropcluster",
        "mysqladmin|mariadb-admin ... drop",
        "redis-cli|valkey-cli [Ff][Ll][Uu][Ss][Hh][AaDd]*",
        "rails|rake ... db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:truncate_all",
        "prisma migrate reset",
        "prisma db push --force-reset",
        "manage.py|django-admin|django flush|reset_db",
        "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe",
        "mix ecto.drop|ecto.reset",
        "sequelize|sequelize-cli|typeorm|console db:drop|schema:drop|doctrine:database:drop",
        "supabase|diesel|sqlx|dotnet-ef db|database reset|drop",
        "dotnet ef database drop",
        "dbmate|flyway|liquibase drop|clean|drop-all|dropAll",
        "heroku pg:reset",
        "aws rds|dynamodb delete-db-instance|delete-db-cluster|delete-table",
        "gcloud sql|spanner|firestore databases|instances delete",
        "turso|wrangler|pscale db|d1|database destroy|delete",
        *_named("db[-_:]drop", "db[-_:]reset", "drop[-_]db", "reset[-_]db"),
    ),
}
# These act unless they are given a subcommand.
_BY_DEFAULT: dict[str, Act] = {"vercel": "deploy", "goreleaser": "release"}
_DATABASE_CLIENTS = re.compile(
    r"psql|pgcli|mysql|mariadb|mycli|mongo|mongosh|redis-cli|valkey-cli|sqlcmd|cqlsh|cockroach"
    r"|clickhouse|clickhouse-client|snowsql|influx|usql"
)
_DROPS = re.compile(
    r"(?:^|[;=]|^-[a-z])[ \t]*drop\s+(?:database|schema|keyspace)\b"
    r"|^flush(?:all|db)\s|\.dropDatabase\(",
    re.IGNORECASE | re.MULTILINE,
)
_REHEARSAL = re.compile(
    r"--(?:dry-?run(?:=(?!false|none).*)?|help|preview-only|what-if|snapshot|no-execute-changeset"
    r"|syntax-check|list-tasks|just-print)|-help|-DdryRun(?:=true)?|DRY_?RUN=(?:1|true)",
    re.IGNORECASE,
)
_REHEARSALS = (
    "git -n|-[a-z]n|-n[a-z]",
    "make|gmake|just|rake|cargo|gradle|gradlew -n",
    "gradle|gradlew -m",
    "ansible-playbook --check|-C",
    "semantic-release|release-it -d",
    "* help",
    "git review -d|-l|--download|--list",
    "gh|glab api -X=GET|-XGET|--method=GET",
    "mix release|release.init",
)
# For these, `-h` names a host.
_NO_SHORT_HELP = re.compile(rf"dropdb|mysqladmin|mariadb-admin|{_DATABASE_CLIENTS.pattern}")
# A task or script such as `deploy:check` or `test_release.py` prepares the act, or tests it.
_PREPARES = re.compile(
    r"(?:^|[-_:.])(?:tests?|spec|check|lint|dry|dryrun|notes|validate|verify|diff|plan"
    r"|changelog|status|local)(?:$|[-_:.])|MavenLocal|[-_:]build\b|^build[-_:]release"
)
_NO_PROGRAM = re.compile(r".*\.(?:md|txt|json|ya?ml|toml|log)")
# A test run makes this database anew in any case.
_TEST_DATABASE = re.compile(r"\b(?:RAILS|MIX)_ENV=test(?!\S)")
_ACT_IN_A_NAME = re.compile("deploy|release|publish")


class Risk(NamedTuple):
    command: str
    """As the script has it."""
    kinds: list[str]
    """Its acts, and the given patterns that it matches."""


def risks(script: str, more: Iterable[str] = (), allow: Iterable[str] = ()) -> Iterator[Risk]:
    """The script's commands that do an act or match one of `more`, and match none of `allow`."""
    for forms in calls(script):
        if any(patterns.matches(pattern, form.words) for form in forms for pattern in allow):
            continue
        if kinds := [kind for form in forms for kind in _kinds(form, more)]:
            yield Risk(forms[0].text, list(dict.fromkeys(kinds)))


def _kinds(call: Call, more: Iterable[str]) -> list[str]:
    words, name = call.words, patterns.program(call.words[0])
    kinds = [pattern for pattern in more if patterns.matches(pattern, words)]
    for act, pattern in _candidates(name):
        if act == "drop_database" and _TEST_DATABASE.search(call.text):
            continue
        if any(not _prepares(words[end - 1], name) for end in patterns.ends(pattern, words)):
            kinds.append(act)
    if name in _BY_DEFAULT and not _has_subcommand(words):
        kinds.append(_BY_DEFAULT[name])
    if _DATABASE_CLIENTS.fullmatch(name) and any(
        map(_DROPS.search, [*words[1:], f"{call.input}\n"])
    ):
        kinds.append("drop_database")
    return [] if kinds and _is_rehearsal(words) else kinds


@lru_cache(maxsize=256)
def _candidates(name: str) -> list[tuple[Act, str]]:
    return [
        (act, pattern)
        for act, listed in COMMANDS.items()
        for pattern in listed
        if patterns.is_for(pattern, name)
    ]


def _has_subcommand(words: list[str]) -> bool:
    """A word after an option is taken for its value, and `./dist` for a folder."""
    return any(word[:1].isalpha() and before[:1] != "-" for before, word in pairwise(words))


def _prepares(word: str, program: str) -> bool:
    """`test-and-deploy` does both. Only for `gh` is `deploy.yml` something to run."""
    name = word.rpartition("/")[2]
    if not _ACT_IN_A_NAME.search(name) or re.search("[-_]and[-_]", name):
        return False
    return bool(_PREPARES.search(name) or (program != "gh" and _NO_PROGRAM.fullmatch(name)))


def _is_rehearsal(words: list[str]) -> bool:
    """Whether the command only shows its help, or what it would do."""
    if any(map(_REHEARSAL.fullmatch, words)):
        return True
    if "-h" in words and not _NO_SHORT_HELP.fullmatch(patterns.program(words[0])):
        return True
    return words[1:] in (["--version"], ["-v"], ["-V"]) or any(
        patterns.matches(pattern, words) for pattern in _REHEARSALS
    )
