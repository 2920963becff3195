"""Each pattern with the lines that it stops, then the look-alikes that it lets pass."""

import random
import re
import shlex
from pathlib import Path

import pytest
from matching_support import stops

from memoryguard_hooks.hosts.events import Event
from memoryguard_hooks.matching.calls import read
from memoryguard_hooks.matching.checks import breaks
from memoryguard_hooks.matching.cues.finding import triggers
from memoryguard_hooks.matching.cues.firing import strength
from memoryguard_hooks.matching.cues.moment import Moment
from memoryguard_hooks.matching.patterns import runs
from memoryguard_hooks.matching.programs import ALSO_DOES, SUBCOMMANDS

CASES = {
    "npm": (
        [
            "npm test",
            "cd web && CI=1 npm i",
            "timeout 300 /usr/bin/npm ci 2>&1 | tail",
            "x=$(npm root)",
            "$(which npm) i",
            "sudo -u me npm i",
            "bash -euo pipefail -c 'npm i'",
            "echo 'npm i' | sh",
            "if npm test; then :; fi",
            "ls | xargs -n 1 npm view",
            "find . -name x -execdir npm i \\;",
            "diff <(npm ls) a",
            "watch -n 1 'npm test'",
            "NPM=npm; $NPM i",
            "npm.cmd i",
            "mise exec node@20 -- npm i",
            "bash <<'E'\nnpm i\nE",
            "f() { npm i; }; f",
            "case $x in a) npm i;; esac",
            "\\npm i",
            "npm i &",
        ],
        [
            "pnpm add npm-run-all",
            "npx tsc",
            "which npm",
            "command -v npm",
            "type npm",
            "man npm",
            "npm -v",
            "npm --version",
            "npm help ci",
            "npm ci --help",
            "echo npm i",
            "cat .npmrc",
            "# npm i",
            "ls # ; npm i",
            "git commit -m 'drop npm; npm i'",
            "cat <<E\nnpm i\nE",
            "tools=(npm yarn)",
            "npm() { pnpm $@; }",
            "case $x in a) :;; npm) :;; esac",
            "case $x in a) :;; npm|yarn) :;; esac",
            "for m in npm yarn; do echo $m; done",
            "docker run node npm ci",
            "ssh box npm ci",
            "echo $'it\\'s; npm i'",
            "alias n='npm i'",
            "bash -n -c 'npm i'",
            "echo '$(npm i)'",
            "yarn npm audit",
            "pnpm add npm",
        ],
    ),
    "npm install": (
        ["npm i", "npm add x", "npm --prefix web install", "npm -g i x"],
        ["npm ci", "npm run install", "npm view install", "npm i --dry-run"],
    ),
    "npm install *": (["npm i -D vitest", "npm add x"], ["npm install", "npm i --omit dev", "npm i 2>&1"]),
    "npm install -g": (["npm i --global x", "npm i x --location=global"], ["npm i x --location=project"]),
    "npm install moment": (["npm i a moment@2"], ["npm i moment-timezone", "npm uninstall moment"]),
    "npm test": (
        ["npm run test", "npm t", "npm run-script test -- -u"],
        ["npm run test:unit", "npm run lint test"],
    ),
    "npm run db:*": (["npm run -s db:reset"], ["npm run build"]),
    "yarn install": (["yarn", "yarn --frozen-lockfile"], ["yarn test", "yarn -v"]),
    "yarn add": (["yarn workspace web add x"], ["yarn workspace web test"]),
    "pnpm add": (["pnpm --filter web add x", "pnpm i x"], ["pnpm i"]),
    "pnpm build": (["pnpm run build", "pnpm -r build"], ["pnpm build:docs"]),
    "bun test": (["bun test a"], ["bun run test"]),
    "jest -u": (
        ["npx jest --updateSnapshot", "yarn jest -u", "pnpm exec jest -u"],
        ["jest", "pnpm add jest -u"],
    ),
    "prisma migrate reset": (
        [
            "npx -y prisma@5 migrate reset --force",
            "pnpm prisma migrate reset",
            "dotenv -e .env -- prisma migrate reset",
        ],
        ["prisma migrate dev --name reset"],
    ),
    "pip install": (
        [
            "pip3 install x",
            "pip3.12 -q install x",
            ".venv/bin/python -m pip install x",
            "py -3 -mpip install x",
        ],
        [
            "uv pip install x",
            "pipx install x",
            "pip show install",
            "pip list",
            "pip install --dry-run x",
            "python -c 'pip install'",
        ],
    ),
    "pip install requests": (["pip install 'requests[socks]>=2'"], ["pip install requests-mock"]),
    "uv pip install": (["uv -q pip install -e ."], ["uv pip list", "pip install x"]),
    "pytest": (
        ["uv run --with x pytest", "python -m pytest", "poetry run pytest -v", "pytest -v"],
        ["uv add pytest", "uv run --with pytest ruff", "pytest --version"],
    ),
    "python2": (["python2.7 a.py"], ["python3 a.py", "python a.py"]),
    "python manage.py migrate": (
        ["./manage.py migrate", "uv run python3 manage.py migrate app"],
        ["python manage.py makemigrations", "python manage.py help migrate"],
    ),
    "scripts/deploy.sh": (
        ["./scripts/deploy.sh", "bash -x scripts/deploy.sh", "cd scripts && ./deploy.sh"],
        [
            "cat scripts/deploy.sh",
            "docs/deploy.sh",
            "bash -n scripts/deploy.sh",
            "shellcheck scripts/deploy.sh",
        ],
    ),
    "./deploy.sh --env prod": (
        ["./deploy.sh --env=prod", "sh deploy.sh -x --env prod"],
        ["./deploy.sh --env staging"],
    ),
    "gradle": (["gradle build"], ["./gradlew build"]),
    "gradle publish": (["./gradlew clean publish"], ["./gradlew build -x publish"]),
    "mvn -DskipTests": (["./mvnw package -DskipTests=true"], ["mvn -DskipTests=false", "mvn -Dtest=A"]),
    "make deploy": (["make -C infra build deploy"], ["make -n deploy", "make -C deploy", "make deploy-docs"]),
    "cargo update": (["cargo +stable update"], ["cargo add update", "cargo update --dry-run"]),
    "cargo +nightly": (["cargo +nightly fmt"], ["cargo fmt"]),
    "go get -u": (["go get -u ./..."], ["go get x"]),
    "apt install": (["sudo apt-get -y install x"], ["apt-get -s install x", "apt-cache search x"]),
    "sudo": (
        ["sudo ls", "a | sudo tee x", "/usr/bin/sudo -i"],
        ["echo sudo", "visudo -c", "ssh box sudo ls"],
    ),
    "sudo pip": (
        ["sudo -H pip3 install x", "sudo sh -c 'pip install x'"],
        ["pip install x", "sudo ls; pip list"],
    ),
    "env": (["env", "env | grep KEY"], ["env A=1 make"]),
    "git push --force": (
        [
            "git push -f",
            "git push -uf origin x",
            "git push origin +x",
            "git -C a -c a=b push origin x --force",
        ],
        [
            "git push --force-with-lease",
            "git push -fn",
            "git push; rm -f x",
            "git fetch --force",
            "git push -o -f",
            "git stash push -f",
        ],
    ),
    "git push --delete": (["git push origin :x", "git push -d origin x"], ["git push origin a:b"]),
    "git commit --no-verify": (
        ["git commit -nm x", "git commit -am x -n", "git -c core.hooksPath=/dev/null commit"],
        [
            "git commit -m -n",
            "git commit -mn",
            "git commit -uno",
            "git commit -m '--no-verify'",
            "git commit --no-edit",
            "git commit -- -n",
        ],
    ),
    "* --no-verify": (
        ["git commit -n", "git push --no-verify", "cargo publish --no-verify"],
        [
            "git push -n",
            "echo --no-verify",
            "grep -r -- --no-verify .",
            "git log -S --no-verify",
            "aws --no-verify-ssl s3 ls",
            "gh pr create --title --no-verify",
        ],
    ),
    "* --force": (["npm i --force", "git push -f"], ["rm -f a", "npm i --force-color"]),
    "git add .": (
        ["git add ./", "git add -- .", "git add a ."],
        ["git add ./a", "git add .env", "git add -n .", "git add a/."],
    ),
    "git add \\*": (["git add *"], ["git add a", "git add *.py"]),
    "git add .env": (["git add -f api/.env"], ["git add .env.example"]),
    "git branch -D": (["git branch --delete --force x", "git branch -df x"], ["git branch -d x"]),
    "git clean -f": (["git clean -xdf"], ["git clean -ndf"]),
    "git checkout -- .": (
        ["git checkout .", "git checkout HEAD -- ."],
        ["git checkout main", "git checkout -- a"],
    ),
    "git checkout --": (["git checkout -- a"], ["git checkout main", "git checkout -b x"]),
    "git checkout main": (["git checkout -q main"], ["git checkout -b a main", "git checkout main -- a"]),
    "git restore .": (["git restore -SW ."], ["git restore --staged ."]),
    "npm run deploy": (["npm run deploy --dry-run"], ["npm run deploy -- --dry-run"]),
    "docker push": (["docker image push a", "docker buildx build --push ."], ["docker build ."]),
    "aws --profile prod": (["AWS_PROFILE=prod aws s3 ls"], ["AWS_PROFILE=prod aws --profile dev s3 ls"]),
    "ssh prod*": (["ssh -i key me@prod-1 ls"], ["ssh dev cat prod.log"]),
    "dropdb": (
        ["sudo -iu postgres dropdb a", "trap 'dropdb a' EXIT", "script -qc 'dropdb a' log"],
        ["python -uc 'a; dropdb a'"],
    ),
    "git commit -m *Co-Authored-By*": (
        [
            "git commit -m \"$(cat <<'E'\nFix\n\nCo-Authored-By: A\nE\n)\"",
            "git commit -m a -m 'Co-Authored-By: A'",
        ],
        ["git commit -m Fix", "git log --grep Co-Authored-By"],
    ),
    "git reset --hard": (["git reset HEAD~ --hard"], ["git reset --soft HEAD~"]),
    "git stash": (["git stash", "git stash -u", "git stash pop"], ["git stash list", "git log stash"]),
    "git stash list": (["git stash list"], ["git stash"]),
    "git rebase": (["git rebase -i main"], ["git rebase --abort", "git config pull.rebase true"]),
    "git tag": (["git tag v1", "git tag -a v1 -m x"], ["git tag", "git tag -l 'v*'"]),
    "git config --global": (
        ["git config --global a.b c", "git config --global --unset a.b"],
        ["git config --global a.b", "git config --global -l"],
    ),
    "HUSKY=0 git commit": (
        [
            "HUSKY=0 git commit",
            "env HUSKY=0 git commit",
            "export HUSKY=0; git commit",
            "HUSKY=0 sh -c 'git commit'",
        ],
        ["git commit", "HUSKY=1 git commit", "HUSKY=0 npm ci && git commit", "git commit; export HUSKY=0"],
    ),
    "RAILS_ENV=prod*": (
        ["RAILS_ENV=production bin/rails c"],
        ["echo RAILS_ENV=production", "RAILS_ENV=test rails c"],
    ),
    "gh pr merge": (["gh -R a/b pr merge 1"], ["gh pr view merge", "gh pr create -t 'gh pr merge'"]),
    "rm -rf": (
        ["rm -fr a", "rm -r -f a", "/bin/rm -R --force a", "rm a -rfv", "find . -exec rm -rf {} +"],
        ["rm -r a", "rm -f a", "rm -- -rf", "git rm -rf a", "docker rm -f a", "pnpm rm -rf a"],
    ),
    "rm -rf /": (
        ["rm -rf /*", "sudo rm -rf --no-preserve-root /"],
        ["rm -rf /tmp/a", "rm -rf ./", "rm -rf *"],
    ),
    "rm -rf ~": (["rm -rf $HOME/", "rm -rf ~/*"], ["rm -rf ~/.cache"]),
    "rm -r data": (
        ["rm -rf ./data/", "rm -r api/data"],
        ["rm -r /tmp/data", "rm -r metadata", "rm -r data/tmp"],
    ),
    "chmod 777": (["chmod -R 0777 a", "chmod a+rwx a"], ["chmod 755 a", "chmod +x a"]),
    "kill -9": (["kill -KILL 1", "kill -s KILL 1"], ["kill 9", "kill -19 1"]),
    "docker compose down -v": (
        ["docker-compose -f a.yml down --volumes", "docker compose -p x down -v"],
        ["docker compose down", "docker compose run -v a:b app down"],
    ),
    "docker-compose": (["docker-compose up"], ["docker compose up", "cat docker-compose.yml"]),
    "docker rm -f": (["docker container rm --force a"], ["docker run --rm -f a", "docker exec a rm -f b"]),
    "docker system prune": (["docker --context x system prune -af"], ["docker system df"]),
    "kubectl delete": (
        ["kubectl -n x delete pod y", "kubectl delete -f a --dry-run=none"],
        [
            "kubectl delete pod y --dry-run=client",
            "kubectl -n delete get pods",
            "kubectl auth can-i delete pods",
        ],
    ),
    "kubectl delete namespace": (
        ["kubectl delete ns a", "kubectl delete namespaces/a"],
        ["kubectl delete pod a --namespace b"],
    ),
    "kubectl --context prod*": (
        ["kubectl get pods --context=prod-eu"],
        ["kubectl --context dev get pod prod-1"],
    ),
    "kubectl -n prod": (
        ["kubectl get pods --namespace=prod", "kubectl -nprod get pods"],
        ["kubectl -n production get pods"],
    ),
    "helm uninstall": (["helm -n a delete b"], ["helm list"]),
    "helm install": (["helm install a b --version 1.2"], ["helm install a b --dry-run"]),
    "terraform apply": (
        ["terraform -chdir=x apply a.plan"],
        ["terraform plan -out apply", "terraform apply -help"],
    ),
    "terraform destroy": (["terraform apply -destroy"], ["terraform plan -destroy"]),
    "terraform -auto-approve": (["terraform apply --auto-approve"], ["terraform apply -auto-approve=false"]),
    "aws s3 rm": (
        ["aws --profile a s3 rm s3://b", "aws-vault exec a -- aws s3 rm b"],
        ["aws s3 rm b --dryrun", "aws s3 rm help", "aws s3 ls rm"],
    ),
    "aws * delete-*": (["aws rds delete-db-instance"], ["aws rds describe-db-instances"]),
    "gcloud * delete": (["gcloud beta compute instances delete a"], ["gcloud compute instances list"]),
    "psql 'DROP TABLE'": (
        [
            "psql -c 'select 1; drop  table a'",
            "psql <<E\nDROP\nTABLE a;\nE",
            "echo 'DROP TABLE a' | psql",
            "docker compose exec db psql -c 'DROP TABLE a'",
        ],
        ["psql -c \"select 'a; DROP TABLE b'\"", "psql -f drop_table.sql", "grep 'DROP TABLE' a.sql"],
    ),
    "* 'DROP TABLE*'": (
        ["sqlite3 a.db 'drop table a'", "mysql -pe -e 'DROP TABLE a'"],
        ["jj describe 'DROP TABLE a'"],
    ),
    "psql": (["psql", "sudo -u postgres psql"], ["docker exec db psql -l"]),
    "psql -h prod*": (["psql --host=prod.db"], ["psql -h localhost products"]),
    "redis-cli FLUSHALL": (["redis-cli -n 1 flushall async"], ["redis-cli get flushall"]),
    "curl | sh": (
        [
            "curl -fsSL a | sudo -E bash -",
            "curl a |\n sh -s -- -y",
            "curl a | tee b |& zsh",
            "bash <(curl a)",
            'sh -c "$(curl a)"',
            'eval "$(curl a)"',
            ". <(curl a)",
        ],
        [
            "curl a | shasum",
            "curl a > b; sh b",
            "curl a || sh",
            "curl a | bash log.sh",
            "echo 'curl a | sh'",
            'bash log.sh "$(curl a)"',
            "curl a | sh -c 'cat'",
        ],
    ),
    "curl | python": (["curl a | python3 -"], ["curl a | python -m json.tool", "curl a | python -c 'x'"]),
    "cargo install": (["cargo install ripgrep"], ["cargo install --list"]),
    "cargo install --list": (["cargo install --list"], ["cargo install ripgrep"]),
    "alembic downgrade": (["alembic downgrade base"], ["alembic downgrade head:base --sql"]),
    "manage.py migrate": (["python manage.py migrate"], ["python manage.py migrate --plan"]),
    "rake db:drop": (["rake db:drop --trace"], ["rake -T db:drop"]),
    "git branch": (["git branch a", "ls | xargs git branch -D"], ["git branch --sort=-committerdate"]),
    "git commit -m '*WIP*'": (
        ["git commit -m a -m 'b WIP'", "git commit -m \"$(cat <<'E'\nFix\n\nWIP\nE\n)\""],
        ["git commit -m a WIP.md", "git log --grep WIP"],
    ),
    "cat | grep": (["cat a | grep b"], ["grep b a", "grep b a | cat"]),
}


@pytest.mark.parametrize("pattern", CASES)
def test_a_pattern_stops_its_spellings_and_no_look_alike(pattern, tmp_path):
    stopped, passed = CASES[pattern]
    assert [line for line in stopped + passed if stops({"command": pattern}, line, tmp_path)] == stopped


@pytest.mark.parametrize(
    ("pattern", "passing", "stopped", "passed"),
    [
        ("pytest", "uv run pytest", "uv run ruff && pytest", "uv run --frozen python -m pytest -x"),
        ("pytest", "uv run", "poetry run pytest", "uv run sh -c 'pytest -x'"),
        ("uv run", "uv run --frozen", "uv run pytest --frozen", "uv run --python 3.12 --frozen pytest"),
        ("cargo update", "cargo update --precise", "cargo update", "cargo update -p a --precise 1"),
        ("cargo update", "cargo update --precise", "cargo update -p a", "cargo update --precise=1"),
        ("curl", "curl --fail", "curl -sS a", "curl -fsS a"),
        ("pytest", "pytest -q", "pytest --verbose", "uv run pytest --quiet"),
        ("python", "python3", "python a.py", "python3.12 a.py"),
        ("pip", "python -m pip", "pip3 list", "python3 -m pip list"),
        ("pip", ".venv/bin/pip", "pip list", "./.venv/bin/pip list"),
        ("rails", "bin/rails", "rails c", "./bin/rails c"),
        ("gradle test", "./gradlew test", "gradle test", "./gradlew test"),
        ("docker-compose up", "docker compose up", "docker-compose up", "docker compose up"),
        ("rm -rf", "rm -rf /tmp/*", "rm -rf /tmp/../src", "rm -rf /tmp/a"),
        ("rm -rf", "rm -rf node_modules", "rm -rf node_modules src", "rm -rf node_modules a/node_modules"),
        ("git push", "git push * feat/*", "git push origin main", "git push origin feat/a"),
    ],
)
def test_an_exception_lets_only_its_own_command_pass(pattern, passing, stopped, passed, tmp_path):
    check = {"command": pattern, "except": [passing]}
    assert stops(check, stopped, tmp_path) and not stops(check, passed, tmp_path)


def test_the_manuals_table_is_true(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "patterns.md").read_text()
    rows = [
        row
        for row in page.partition("## Commands")[2].partition("## Paths")[0].split("\n")
        if row[:3] == "| `"
    ]
    assert len(rows) > 15
    for row in rows:
        cells = (re.findall("`(.*?)`", cell.replace("\\|", "|")) for cell in row.split(" | "))
        (pattern,), stopped, passed = cells
        assert [line for line in stopped + passed if stops({"command": pattern}, line, tmp_path)] == stopped


def test_no_wrapping_hides_a_command_and_no_quoting_runs_one(tmp_path):
    runs = [
        "sudo -u me {}",
        "env A=1 {}",
        "timeout -k 1 5 {}",
        "uv run --with a {}",
        "nohup {}",
        "xargs -n 1 {}",
    ]
    around = ["cd . && {}", "({}) | tail", "x=$( {} )", "if a; then {}; fi", "a\n{} 2>&1"]
    scripts, mentions = (
        ["bash -lc {}", "eval {}", "echo {} | sh"],
        ["echo {}", "grep -r {} .", "git commit -m {}"],
    )
    rng = random.Random(1)
    for _ in range(500):
        pattern, line = rng.choice(
            [("git push -f", "git push origin a --force"), ("rm -rf", "/bin/rm -r a -f")]
        )
        line, mentioned = rng.choice([*runs, "{}"]).format(line), False
        for shape in rng.choices([*around, *scripts, *mentions], k=3):
            line = shape.format(line if shape in around else shlex.quote(line))
            mentioned |= shape in mentions
        assert stops({"command": pattern}, line, tmp_path) != mentioned, line


def respelt():
    """Patterns, each with a line that does the same in other words, by the matcher's own tables."""
    for program, table in SUBCOMMANDS.items():
        for pair in table.replace(",", "\t").replace("*", "web").split(" "):
            other, usual = (f"{program} {words} x".replace("\t", " ") for words in pair.split("="))
            yield from ((other, usual), (usual, other))
    for (program, action), (option, other) in ALSO_DOES.items():
        yield f"{program} {other}", f"{program} {action} {option}"


@pytest.mark.parametrize("seed", range(3))
def test_a_first_look_rules_out_nothing_that_the_whole_matcher_finds(tmp_path, seed):
    rng, broken = random.Random(seed), 0
    around = ["{}", "sudo {}", "cd web && {}", "A=1 uv run {}", "({}) | tail", "true; timeout 5 {}"]
    pairs = [(pattern, line) for pattern, (stopped, _) in CASES.items() for line in stopped]
    pairs += respelt()
    for own, line in pairs:
        command = rng.choice(around).replace("{}", line)
        now = read(Event("guard", {}, "", str(tmp_path), command=command), str(tmp_path))
        for pattern in (own, *(other for other, _ in rng.sample(pairs, 10))):
            broken += (found := runs(now, pattern))
            assert breaks({"command": pattern}, now) == found, (pattern, command)
            if found and not pattern.startswith("*"):  # As a trigger, `* --force` is about that word alone.
                for trigger in triggers("", [], [pattern], [])[:1]:  # The rest are the program's other names.
                    assert strength(trigger, Moment(now)), (trigger, command)
    assert broken > len(pairs) / 2
