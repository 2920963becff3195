"""What we know of how programs read their arguments. One that is not here is read in the usual way."""

from ..text.wrappers import SSH


class Syntax:  # Not a NamedTuple, which takes longer to define than all these tables.
    def __init__(
        self,
        valued: str = "",
        same: str = "",
        depth: int | None = None,
        attached: str = "",
        *,
        leading: bool = False,
        one_dash: bool = False,
    ) -> None:
        self.valued = valued  # The options that take the next word.
        self.same = same  # Other spellings of options: `other=usual`, `other=one,two` or `other:value=usual`.
        # How many leading words are subcommands. With None, all of a pattern's leading plain words are.
        self.depth = depth
        self.attached = attached  # The options whose value, if any, is joined to them, as in `-i.bak`.
        self.leading = leading  # These options stand before the next subcommand, which has its own.
        self.one_dash = one_dash  # Its long options have one dash, and short ones are never joined.


_DRY = "-n=--dry-run"
_FORCE = "-f=--force"
_RECURSIVE = "-r=--recursive -R=--recursive"
_COPY = Syntax("-t -S -m -o -g", f"{_FORCE} {_RECURSIVE} -t=--target-directory", 0)
_NODE = (
    "--prefix --registry --workspace -F --filter -C --dir --cwd --tag --omit --include --location --loglevel"
)
_GLOBAL = "-g=--global --location:global=--global"
_NODE_SAME = f"{_FORCE} {_GLOBAL} -D=--save-dev --dev=--save-dev -E=--save-exact -y=--yes"
_PIP = "-r -c -e -i -t -f --extra-index-url --python --proxy --cache-dir"
_PIP_SAME = "-r=--requirement -e=--editable -U=--upgrade -i=--index-url -t=--target -y=--yes"
_KUBE = "-n --context --kube-context --kubeconfig --cluster -l -f -o -c --as"
_KUBE_SAME = "-n=--namespace -A=--all-namespaces -l=--selector -o=--output"
_TERRAFORM = Syntax("--var --var-file --target --out --state", one_dash=True)

# By program, or by program and subcommands, which add to what the shorter entries say.
_SYNTAX = {
    "git": Syntax("-C -c --git-dir --work-tree --namespace", "-C=--directory -c=--config", 1, leading=True),
    "git add": Syntax(same=f"{_DRY} {_FORCE} -A=--all -u=--update -p=--patch -i=--interactive"),
    "git branch": Syntax(
        same=f"{_FORCE} -d=--delete -D=--delete,--force -m=--move -M=--move,--force -l=--list"
    ),
    "git checkout": Syntax("-b -B --orphan", f"{_FORCE} -t=--track -p=--patch"),
    "git clean": Syntax("-e", f"{_DRY} {_FORCE} -e=--exclude"),
    "git commit": Syntax(
        "-m -F -C -c --author --date --fixup --trailer",
        "-n=--no-verify -a=--all -m=--message -F=--file -s=--signoff -S=--gpg-sign",
        attached="-u -S",
    ),
    "git config": Syntax("-f --file", "-l=--list"),
    "git log, git grep, git show, git diff": Syntax("--grep -S -G -e --author"),
    "git merge": Syntax("-m -s -X", "-m=--message"),
    "git mv, git rm": Syntax(same=f"{_DRY} {_FORCE} -r=--recursive"),
    "git pull": Syntax(same=f"{_FORCE} -r=--rebase"),
    "git push": Syntax(
        "-o --repo", f"{_DRY} {_FORCE} -d=--delete -u=--set-upstream -o=--push-option --branches=--all"
    ),
    "git rebase": Syntax("--onto -x -s -X", "-i=--interactive -x=--exec"),
    "git restore": Syntax("-s", "-s=--source -S=--staged -W=--worktree"),
    "git stash": Syntax("-m", "-m=--message -u=--include-untracked", 2),
    "git switch": Syntax("-c -C --orphan", f"{_FORCE} -c=--create -C=--force-create -d=--detach -t=--track"),
    "git tag": Syntax("-m", f"{_FORCE} -d=--delete -m=--message -l=--list"),
    "git remote, git submodule, git worktree, git lfs": Syntax("-b", _FORCE, 2),
    "gh": Syntax("-R -X -b -t -B", "-R=--repo -X=--method -b=--body -t=--title -B=--base -y=--yes"),
    "gh pr merge": Syntax(same="-s=--squash -r=--rebase -m=--merge -d=--delete-branch"),
    "gh pr create": Syntax(same="-d=--draft"),
    "npm": Syntax(_NODE, f"{_NODE_SAME} -w=--workspace", 1),
    "pnpm, yarn, bun": Syntax(_NODE, f"{_NODE_SAME} -F=--filter", 1),
    "npm run, pnpm run, yarn run, bun run, npm config, npm audit, npm cache": Syntax(depth=2),
    "pip, uv pip": Syntax(_PIP, _PIP_SAME, 1),
    "uv": Syntax("-p --project --directory --group --extra --with", "-p=--python -U=--upgrade", 1),
    "uv pip, uv tool, uv python": Syntax(depth=2),
    "poetry, pipenv, pipx, pdm, gem, bundle, composer, brew": Syntax(same=_FORCE, depth=1),
    "conda, mamba, apt, dnf, yum, apk": Syntax("-n -c -o", "-y=--yes --assume-yes=--yes", 1),
    "cargo": Syntax(
        "-p --manifest-path --features --target -Z --config", "-p=--package -r=--release -n=--dry-run", 1
    ),
    "go": Syntax("-C --run -o --tags", one_dash=True),
    "go get, go install, go test": Syntax(depth=1),
    "make, just": Syntax("-C -f", f"{_DRY} --just-print=--dry-run -C=--directory -f=--file", 0),
    "mvn": Syntax("-f --pl -P -s", depth=0, one_dash=True),
    "gradle": Syntax("-x -p --tests", "-m=--dry-run -x=--exclude-task", 0),
    "rake, rails": Syntax(depth=0),
    "pytest": Syntax("-k -m -n -p -c -o", "-x=--exitfirst -n=--numprocesses", 0),
    "jest, vitest": Syntax(same="-u=--update --updateSnapshot=--update -i=--runInBand"),
    "docker, podman": Syntax("-c -H --config --log-level", "-c=--context -H=--host", leading=True),
    "docker run, docker exec": Syntax("-v -e -p -u -w --name --network", "-v=--volume -d=--detach -u=--user"),
    "docker rm, docker rmi": Syntax(same=f"{_FORCE} -v=--volumes", depth=1),
    "docker system, docker image, docker volume": Syntax(same=f"{_FORCE} -a=--all"),
    "docker compose": Syntax(
        "-f -p --profile --env-file --project-directory", "-f=--file -p=--project-name", 2, leading=True
    ),
    "docker compose down, docker compose rm": Syntax(same=f"{_FORCE} -v=--volumes --volume=--volumes"),
    "docker compose up": Syntax(same="-d=--detach"),
    "kubectl, oc": Syntax(_KUBE, f"{_KUBE_SAME} -f=--filename"),
    "helm": Syntax(f"{_KUBE} --version --set", f"{_KUBE_SAME} -f=--values -i=--install"),
    "terraform, tofu, terragrunt": _TERRAFORM,
    "pulumi": Syntax("-s -C", "-s=--stack -y=--yes"),
    "ansible-playbook": Syntax("-i -l -e -t", "-i=--inventory -l=--limit -C=--dry-run --check=--dry-run", 0),
    "aws": Syntax("--profile --region --output --endpoint-url --query"),
    "gcloud": Syntax("--project --account --region --zone --format", "-q=--quiet"),
    "az": Syntax("-g -n --subscription", "-g=--resource-group -n=--name -y=--yes"),
    "vercel": Syntax(same="--production=--prod"),
    "heroku, fly": Syntax("-a", "-a=--app"),
    "apt": Syntax(same="-s=--dry-run --simulate=--dry-run"),
    "systemctl": Syntax(depth=1),
    "psql": Syntax("-h -p -U -d -c -f", "-h=--host -p=--port -U=--username -d=--dbname -c=--command", 0),
    "mysql, mariadb": Syntax("-h -P -u -D -e", "-h=--host -u=--user -D=--database -e=--execute", 0, "-p"),
    "redis-cli": Syntax("-h -p -n -a -u", depth=0),
    "sqlite3, duckdb": Syntax(depth=0, one_dash=True),
    "mongo, mongosh, dropdb, scp": Syntax(depth=0),
    "ssh": Syntax(SSH.valued, depth=0),
    "curl": Syntax("-X -H -d -o -u", "-X=--request -k=--insecure -d=--data -H=--header --output=-o", 0),
    "wget": Syntax("-O", "--output-document=-O", 0),
    "rm": Syntax(same=f"{_FORCE} {_RECURSIVE}", depth=0),
    "cp, mv, install, ln": _COPY,
    "rsync": Syntax("-e --exclude --include", _DRY, 0),
    "chmod, chown, chgrp": Syntax(same="-R=--recursive", depth=0),
    "kill, pkill, killall": Syntax(
        "-s", "--KILL=-9 --SIGKILL=-9 -s:KILL=-9 -s:SIGKILL=-9 -s:9=-9", 0, one_dash=True
    ),
    "find": Syntax("--name --iname --path --type", depth=0, one_dash=True),
    "sed": Syntax("-e -f", "--in-place=-i --expression=-e --file=-f", 0, "-i"),
    "perl, ruby": Syntax("-e -M -I -r", "-E=-e", 0, "-i"),
    "awk": Syntax("-i -f -v -F", depth=0),
    "grep, rg": Syntax("-e -f -A -B -C -g", _RECURSIVE, 0),
    "tee": Syntax(same="-a=--append", depth=0),
    "touch, truncate": Syntax("-r -s --size -d -t", depth=0),
    "patch": Syntax("-i -p -d", depth=0),
    "sort": Syntax("-o -k -t", "--output=-o", 0),
    "unzip": Syntax("-d", depth=0),
    "prettier": Syntax("--config --ignore-path", "-w=--write", 0),
    "eslint": Syntax("-c --config", depth=0),
    "yq": Syntax(same="--inplace=-i"),
    "head, tail": Syntax("-n -c", depth=0),
    "cat, less, more, source, printenv": Syntax(depth=0),
}
SYNTAX: dict[str, list[Syntax]] = {}
for _names, _syntax in _SYNTAX.items():
    for _name in _names.split(", "):
        SYNTAX.setdefault(_name, []).append(_syntax)

# Other spellings of subcommands, as `other=usual`. Commas join words, and an empty `usual` drops them.
_REMOVE = "rm=remove uninstall=remove un=remove"
SUBCOMMANDS = {
    "chmod": "0777=777 a+rwx=777 ugo+rwx=777",
    "terragrunt": "run-all= run=",
    "npm": "i=install in=install add=install rm=uninstall remove=uninstall un=uninstall r=uninstall "
    "up=update upgrade=update clean-install=ci run-script=run x=exec "
    "t=run,test test=run,test start=run,start stop=run,stop",
    "pnpm": f"i=install up=update upgrade=update t=run,test run-script=run {_REMOVE}",
    "yarn": "up=upgrade npm,publish=publish workspace,*=",
    "bun": f"i=install a=add {_REMOVE}",
    "cargo": "b=build t=test r=run c=check rm=remove",
    "gem": "i=install",
    "composer": "i=install u=update upgrade=update",
    "brew": "rm=uninstall remove=uninstall",
    "conda": "uninstall=remove",
    "docker": "container,rm=rm container,remove=rm container,run=run container,exec=exec container,kill=kill "
    "container,stop=stop image,rm=rmi image,remove=rmi image,push=push image,pull=pull image,build=build "
    "buildx,build=build volume,remove=volume,rm",
    "helm": "delete=uninstall del=uninstall un=uninstall",
    "pulumi": "update=up down=destroy",
    "gcloud": "alpha= beta=",
    "rails": "s=server c=console g=generate",
}
# Those that a program can run with no word of theirs in sight, as a bare `yarn` does.
UNSAID = {"yarn": "install run", "pnpm": "add run", "bun": "add run"}
# With this option, one subcommand also does another's work.
ALSO_DOES = {
    ("terraform", "apply"): ("--destroy", "destroy"),
    ("tofu", "apply"): ("--destroy", "destroy"),
    ("docker", "build"): ("--push", "push"),
}
VARIABLES = {("aws", "AWS_PROFILE"): "--profile", ("psql", "PGHOST"): "--host"}  # That stand for options.
# Whatever else follows these is the name of a script or of an installed tool.
OWN_SUBCOMMANDS = {
    "pnpm": "add install update remove run exec dlx publish link unlink import prune audit list ls why "
    "outdated init create store config patch pack rebuild env dedupe fetch version view info help",
    "yarn": "add install upgrade remove run exec dlx publish link unlink audit list why outdated init create "
    "cache config patch pack global workspace workspaces set version info dedupe npm help",
    "bun": "add install update remove run exec x publish link unlink test build init create pm upgrade help",
}
SCRIPT_MANAGERS = {"npm", *OWN_SUBCOMMANDS}
INSTALLERS = {*SCRIPT_MANAGERS, "pip", "uv", "poetry", "pipenv", "conda", "cargo", "go", "brew", "apt"}
TAKE_FILES = {"rm", "cat", "head", "tail", "less", "more"}
# A pattern that is only one of these names is about the name: "use ./gradlew, not gradle".
TOLD_APART = {"docker-compose", "gradle", "gradlew", "mvn", "mvnw"}
# With one of these words, a program or its subcommand only shows something, or backs out.
_LOOKS = {
    "git rebase, git merge, git cherry-pick, git revert, git am": "--abort --quit",
    "git stash, git worktree, git remote, git submodule": "list show status get-url",
    "git tag, git branch": "--list --show-current --contains --merged --points-at",
    "git config": "--list --get --get-all --get-regexp list get",
    "git apply": "--check",
    "cargo install": "--list",
    "alembic upgrade, alembic downgrade, alembic stamp": "--sql",
    "manage.py migrate, django-admin migrate": "--plan --check",
    "kubectl apply": "view-last-applied",
    "rake, rails": "-T --tasks -D --describe -W --where",
    "just": "--show --list --summary",
    "gradle": "--task",
}
LOOKS = {name: set(signs.split()) for names, signs in _LOOKS.items() for name in names.split(", ")}
KUBERNETES_VERBS = {"create", "delete", "describe", "edit", "get", "patch", "scale"}
KUBERNETES_KINDS = (
    "po=pod ns=namespace deploy=deployment svc=service cm=configmap no=node sts=statefulset ds=daemonset "
    "pv=persistentvolume pvc=persistentvolumeclaim crd=customresourcedefinition cj=cronjob"
)
# Their words are only text, so `* --force` does not mean them.
TALKERS = {
    *("echo", "printf", "grep", "egrep", "rg", "ag", "ack", "man", "which", "type", "whereis", "command"),
    *("tldr", "sed", "awk", "test", "[", "[[", "for", "case", "alias", ":"),
}
DATABASES = {"psql", "mysql", "mariadb", "sqlite3", "duckdb", "redis-cli", "mongo", "mongosh"}
V_IS_VERSION = {
    "npm",
    "npx",
    "yarn",
    "pnpm",
    "bun",
    "node",
    "docker",
    "terraform",
    "git",
    "tsc",
    "ruby",
    "gem",
    "make",
}
H_IS_NOT_HELP = {"ls", "du", "df", "free", "sort", "shutdown", "ln", "chown", "grep", "rsync"}
