"""Commands are only read here, as text. None is run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stackd.guard.acts import risks


def lines(text):
    return [line.strip().replace("⏎", "\n") for line in text.strip().splitlines()]


def kinds(script, **policy):
    return {kind for risk in risks(script, **policy) for kind in risk.kinds}


PUSHES = r"""
    git push
    git push -u origin HEAD 2>&1 | tail -3
    git push --force-with-lease --no-verify origin main
    git add -A && git commit -m "Mend it" && git push
    make test; git push
    make test⏎git push
    make test || git push &
    git \⏎  push
    yes | git push
    (cd app && git push)
    { git push; }
    echo "$(git push)"
    out=$(git push 2>&1)
    out=`git push`
    git commit -m "then `git push` it"
    if make test; then git push; fi
    for r in a b; do git push $r; done
    case $x in a) git push;; esac
    list=(a b); git push
    function ship { make; }; git push
    git push origin ${a:-${b}}
    ! git push
    GIT_TRACE=1 git push
    env -u HOME A=1 git push
    /usr/bin/env git push
    sudo -u deploy -E git push
    command git push
    exec git push
    time -p git push
    timeout -s KILL 30 git push
    nohup nice -n 5 git push > log &
    echo origin | xargs -n 1 -I{} git push {}
    find . -name .git -execdir git push \;
    sh -c 'git push'
    bash -lc "cd app && git push"
    bash -euo pipefail -c 'git push'
    sudo sh -c "env A=1 bash -c \"git push\""
    eval "git push"
    eval git push
    bash <<'END'⏎git push⏎END
    echo git push | sh
    bash <<< "git push"
    ssh -p 22 build 'cd app && git push'
    git submodule foreach git push
    /usr/bin/git push
    "git" 'push'
    \git push
    git -C app -c user.name=x --no-pager push
    git -C log push
    git --git-dir .git --work-tree=. push
    git subtree push --prefix dist origin pages
    git push --dry-run && git push
    git commit -F - <<'END' && git push⏎Don't panic⏎END
    git commit -m "$(cat <<'END'⏎It's done (really)⏎END⏎)" && git push
    gh pr create --fill
    gh -R a/b pr merge 12
    glab mr create
    jj git push
    hub pull-request
    git review
    gh api repos/a/b/pulls -f title=x
    gh api -X PUT repos/a/b/pulls/1/merge
    make build-and-push
    bash ci/build-and-push.sh
"""
ACTS = {
    "push": PUSHES,
    "publish": """
        npm publish --access public
        npm --workspace x publish
        npm --registry r --tag next publish
        npm publish --dry-run=false
        pnpm -r publish
        pnpm --filter app publish
        yarn npm publish
        yarn workspace app publish
        bun publish
        npx lerna publish
        npm run publish:npm
        twine upload dist/*
        python3.12 -m twine upload dist/*
        uv run --with twine twine upload dist/*
        uvx twine upload dist/*
        python setup.py sdist upload
        uv publish
        poetry publish --build
        hatch publish
        flit publish
        cargo +nightly publish -p core
        gem push a.gem
        dotnet nuget push a.nupkg
        ./mvnw -B clean deploy
        ./gradlew build :lib:publishToSonatype
        docker push app:1
        docker --context x image push app
        docker buildx build --push .
        podman push app
        helm push chart.tgz oci://registry
    """,
    "release": """
        gh release create v1 -n "Notes"
        glab release create v1
        npx semantic-release
        npx -y release-it@17 --ci
        goreleaser --clean
        goreleaser release
        cargo release minor --execute
        mvn release:perform
        make release
        npm run release
        bundle exec rake release
        ./scripts/release.sh 1.2
        gh api repos/a/b/releases -f tag_name=v1
        tox -e release
    """,
    "deploy": """
        kubectl -n x apply -f app.yaml
        kubectl --kubeconfig k rollout restart deploy/app
        kubectl apply -f app.yaml --dry-run=none
        helm upgrade --install app . --version 2
        terraform -chdir=infra apply -auto-approve
        pulumi up -y
        vercel
        npx vercel@latest --prod --token t
        netlify deploy --prod
        fly deploy
        pnpm dlx wrangler pages deploy dist
        pnpm wrangler deploy
        firebase deploy --only hosting
        serverless deploy
        npx cdk deploy --all
        gcloud --project p run deploy app
        aws --region r cloudformation deploy
        aws lambda update-function-code
        aws s3 sync dist s3://site
        az webapp up
        ansible-playbook site.yml
        make deploy
        make -C infra ENV=prod build deploy-prod
        npm run deploy
        npm run docs:deploy -- --yes
        yarn deploy
        just deploy
        ./deploy.sh
        bash scripts/deploy.sh prod
        python tools/deploy.py
        npm run build-and-deploy
        npm run test-and-deploy-prod
        make build-deploy
        ./build_and_deploy.sh
        gh workflow run deploy.yml
        nox -s deploy
        gh workflow run "Deploy production"
        aws s3 cp dist s3://site --recursive
    """,
    "drop_database": """
        dropdb app
        sudo -u postgres dropdb -h db app
        psql -h db -c "DROP DATABASE app"
        psql --command='select 1; drop schema public cascade'
        psql <<SQL⏎DROP DATABASE IF EXISTS app;⏎SQL
        cat <<SQL | psql⏎DROP DATABASE app;⏎SQL
        echo "DROP DATABASE app" | mysql -u root
        mysql -e"drop database app"
        mysqladmin -u root drop app
        docker compose exec -T db psql -c 'DROP DATABASE app'
        docker exec -it db dropdb app
        kubectl exec db -- dropdb app
        mongosh app --eval "db.dropDatabase()"
        redis-cli -n 2 FLUSHALL
        redis-cli flushdb
    echo flushall | redis-cli
        bin/rails db:drop db:create
        bundle exec rake db:reset
        npx prisma migrate reset --force
        python manage.py flush
        php artisan migrate:fresh
        npm run db:reset
        RAILS_ENV=test rails db:migrate && rails db:drop
    """,
}
HARMLESS = r"""
    git log --grep push
    git --no-pager grep push
    git --no-pager stash push
    git stash push -m wip
    git -C push status
    git config push.default simple
    git checkout -b push
    git help push
    git push --dry-run
    git push -n origin main
    git push -nv
    git push --help
    git push -h
    git commit -m "git push && npm publish"
    git commit -m 'Mend `git push`; deploy'
    git commit -m "$(cat <<'END'⏎Mend it⏎⏎git push⏎END⏎)"
    cat > notes.md <<'END'⏎git push⏎$(npm publish)⏎END
    cat > deploy.sh <<END⏎git push
    case $x in a) cat <<END⏎git push⏎END⏎;; esac
    echo git push
    echo "git push" > todo.txt
    sudo -E echo git push
    ls | xargs -0 grep git push
    grep -rn "git push" . | head
    rg 'DROP DATABASE' migrations
    sh -c 'echo git push'
    make test # then git push
    command -v dropdb
    which vercel
    man git-push
    python -c "print('git push')"
    node -e "a.push(1)"
    gh pr list
    gh release view v1
    npm publish --dry-run
    npm pack
    npm view app publish
    npm install semantic-release
    pnpm add -D vercel
    yarn add gh-pages
    pip install twine
    npm run build -- --release
    npm --prefix deploy test
    npm run release:notes
    npm run deploy -- --dry-run
    twine check dist/*
    cargo build --release
    cargo publish -n
    cargo release minor
    ./gradlew publishToMavenLocal
    ./gradlew assembleRelease
    mvn -pl deploy test
    make -n deploy
    make -C deploy test
    make build-release
    make test-deploy
    cat deploy.sh
    chmod +x deploy.sh
    bash -n deploy.sh
    shellcheck deploy.sh
    pytest tests/test_deploy.py
    python -m pytest deploy
    python -m unittest deploy
    uv run pytest -k deploy
    python -m py_compile deploy.py
    uv run --frozen mypy deploy.py
    npx -y eslint release.js
    python test_release.py
    node --test deploy.test.js
    docker build -t app .
    docker pull app
    kubectl get deploy
    kubectl -n apply get pods
    kubectl apply -f a.yaml --dry-run=client
    kubectl rollout status deploy/app
    helm template app .
    terraform plan -destroy
    terraform apply -help
    pulumi preview
    vercel dev
    vercel --version
    vercel build --prod
    wrangler deploy --dry-run
    gcloud deploy releases list
    aws s3 sync s3://site copy
    ansible-playbook --check site.yml
    psql -c "select 'drop database' from notes"
    psql -c "DROP TABLE scratch"
    redis-cli get flushall
    rails db:migrate
    prisma migrate dev
    RAILS_ENV=test rails db:reset
    mix release
    npm run deploy:build
    gh workflow run ci.yml
    gh api repos/a/b/releases
    gh api -X GET repos/a/b/pulls -f state=open
    git review -d 12
    tox -e py -- -k deploy
"""


@pytest.mark.parametrize("act", ACTS)
def test_a_command_is_known_for_its_act_however_it_is_written(act):
    assert [script for script in lines(ACTS[act]) if act not in kinds(script)] == []


def test_what_only_names_or_rehearses_an_act_is_none():
    assert [script for script in lines(HARMLESS) if kinds(script)] == []


def test_the_command_is_named_as_it_was_written():
    found = risks("make test && sudo git push origin main; npm publish")
    assert [risk.command for risk in found] == ["sudo git push origin main", "npm publish"]


def test_a_policy_adds_commands_and_allows_others():
    more = ["./bin/migrate --env=prod*", "make seed|wipe"]
    assert kinds("cd app; env A=1 bin/migrate --env production", more=more) == {more[0]}
    assert kinds("make -j 4 wipe", more=more) == {more[1]}
    assert not kinds("bin/migrate --env test; make -n wipe; echo make seed", more=more)

    allow = ["kubectl apply --context=kind-*"]
    assert not kinds("sudo kubectl --context kind-dev apply -f .", allow=allow)
    assert kinds("kubectl --context prod apply -f .", allow=allow) == {"deploy"}
    assert kinds("kubectl --context kind-dev apply -f . && git push", allow=allow) == {"push"}


PIECES = [*" \n;&|()<>{}`'\"\\$#=-", "<<", "$(", "[[", "((", "case ", "if ", "for ", "sh -c ", "a"]


@given(st.lists(st.sampled_from([*PIECES, "eval ", "sudo ", "done", "é"]), max_size=30))
def test_no_syntax_that_follows_hides_a_command_or_breaks_the_reader(pieces):
    assert kinds("git push\n" + "".join(pieces)) == {"push"}


@pytest.mark.parametrize("piece", ["(", "$(", "sudo ", "eval ", "-x y ", "[[ a; ", "a; ", "`a` "])
def test_a_huge_command_is_read(piece):
    assert kinds("git push\n" + piece * (100_000 // len(piece))) == {"push"}
