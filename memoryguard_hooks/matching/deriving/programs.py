"""The programs that are known by name. Any other is recognised by its quotation marks, flags or path."""


def _names(text: str) -> set[str]:
    return set(text.split())


# Each installs packages: with the subcommand that adds a named one.
INSTALLERS = {
    **dict.fromkeys(
        ["npm", "pip", "pip3", "pipx", "pipenv", "conda", "gem", "brew", "apt", "apt-get", "dnf", "yum"],
        "install",
    ),
    **dict.fromkeys(["pnpm", "yarn", "bun", "uv", "poetry", "pdm", "cargo", "bundle"], "add"),
    "go": "get",
    "composer": "require",
}
# A project keeps to one of a family.
RIVALS = (("npm", "pnpm", "yarn", "bun"), ("pip", "uv", "poetry", "pipenv", "pdm"))
SYSTEM_INSTALLERS = _names("apt apt-get brew dnf yum")
# Each has one job, so a rule against doing that with it leaves it no use. Any other program has more.
JOBS = {
    "format|sort": _names("autopep8 black gofmt isort prettier rustfmt yapf"),
    "lint": _names("eslint flake8 golangci-lint pylint rubocop tslint"),
    "test": _names("cypress jest karma mocha nosetests nox phpunit pytest rspec tox vitest"),
    "type|check types": _names("mypy pyright tsc"),
    "build|bundl|compil": _names("bazel clang cmake gcc gradle mvn rustc tsc webpack xcodebuild"),
    "script|tool|binar|typescript": _names("bunx npx pnpx ts-node tsx uvx"),
    "kill|stop|terminat": _names("kill killall pkill"),
    "edit|open": _names("emacs nano vi vim"),
    "delet|remov|drop": _names("dropdb rm rmdir shred"),
    "search": _names("ack egrep grep"),
    "mov|renam": _names("mv"),
    "download|fetch": _names("wget"),
}
# Each is an English word too, or names a language, so that bare it needs "run" or a subcommand.
WORDS = _names("""
    black bundle cat echo export find flutter fly go head java just kill make mount next ng nx php
    reboot ruby serverless shutdown sleep source swift tail tee touch watch
    amplify dotenv flux forge hatch less meson mix ninja nomad packer railway rye sam snap stack vault
    """)
# What is used by importing it.
LIBRARIES = _names("""
    axios dayjs enzyme httpx jquery lodash moment node-fetch numpy pandas pdb pickle pytz ramda redux requests
    sinon styled-components subprocess urllib
    """)
_OTHERS = _names("""
    alembic ansible ansible-playbook awk aws az bash biome buf cdk cd chmod chown corepack cp createdb
    crontab curl dbt dd deno django-admin doas docker docker-compose dotnet drizzle-kit env fd firebase
    flyctl flyway gcloud gh git glab grep gsutil helm heroku hg jj jq kubectl kustomize lerna ls mamba
    manage.py mkfs mongosh mysql netlify node nohup pacman perl playwright pod podman pre-commit printenv
    printf prisma protoc psql pulumi python python3 rails rake redis-cli rg rsync ruff rustup sbt scp sed
    sh sqlite3 ssh su sudo supabase svn systemctl terraform terragrunt tmux tofu turbo twine vercel
    virtualenv vite wrangler xargs zsh
    argocd cabal doctl eksctl goreleaser iptables launchctl liquibase micromamba minikube mysqldump nvm
    pg_dump pg_restore pyenv skaffold
    adb asdf astro aws-vault azd bazelisk certbot choco cloudflared cqlsh ctest dart diskutil dpkg dvc eas
    expo fastlane fdisk gitleaks gpg gradlew hugo influx istioctl jekyll journalctl jupyter k3d knex kops
    kubeadm mkdocs mongo mongorestore mvnw nerdctl netcat ngrok nix nix-collect-garbage nix-env nix-shell
    nixos-rebuild nodemon nuget oc openssl pio pip-compile pm2 powershell pscale pwsh rbenv rclone rvm
    sequelize sfdx sftp sops sqlcmd sqlx telnet truffle typeorm ufw vagrant velero volta winget wp xcrun
    yq zig zypper hardhat helmfile
    """)
PROGRAMS = {*INSTALLERS, *WORDS, *_OTHERS}.union(*JOBS.values())
