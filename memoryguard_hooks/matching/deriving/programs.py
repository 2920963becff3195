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
# Each has so many uses that a rule against one use says nothing of the rest.
MANY_USES = _names("""
    awk aws az bash cargo cat cd cp curl docker echo find gcloud gh git go grep head java jq kubectl ls
    make mysql node perl php printf psql python python3 ruby sed sh sqlite3 tail tee zsh
    """)
# Each is an English word too, or names a language, so that bare it needs "run" or a subcommand.
WORDS = _names("""
    black bundle cat echo export find flutter fly go head java just kill make mount next ng nx php
    reboot ruby serverless shutdown sleep source swift tail tee touch watch
    """)
_OTHERS = _names("""
    alembic ansible ansible-playbook bazel biome buf bunx cdk chmod chown clang cmake corepack createdb
    crontab cypress dbt dd deno django-admin doas docker-compose dotnet drizzle-kit dropdb emacs env
    eslint fd firebase flake8 flyctl flyway gcc glab gofmt golangci-lint gradle gsutil helm heroku hg
    isort jest jj killall kustomize lerna mamba mkfs mocha mongosh mv mvn mypy nano netlify nohup nox
    npx pacman pkill playwright pnpx pod podman pre-commit prettier printenv prisma protoc pulumi pylint
    pyright pytest rails rake redis-cli rg rm rmdir rspec rsync rubocop ruff rustc rustfmt rustup sbt
    scp shred ssh su sudo supabase svn systemctl terraform terragrunt tmux tofu tox ts-node tsc tsx
    turbo twine uvx vercel vi vim virtualenv vite vitest webpack wget wrangler xargs xcodebuild
    """)
PROGRAMS = {*INSTALLERS, *MANY_USES, *WORDS, *_OTHERS}
