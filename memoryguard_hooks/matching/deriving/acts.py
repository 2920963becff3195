"""The common acts that a rule names in words, and the commands that do them."""

import re
import shlex

from .grammar import DETERMINER, Check, every, has, is_function_word, whole, without
from .programs import INSTALLERS
from .quoting import is_quoted, literal
from .verbs import EDIT

_A = rf"(?:{DETERMINER} )?"
_NEW = rf"{_A}(?:new )?(?:third-party |external |git |npm )?"
_WORK = rf"(?: {_A}(?:changes?|code|commits?|work|anything))?"
_PACKAGE = r"(?:dependenc(?:y|ies)|deps?|packages?|librar(?:y|ies))"
_RELEASE = rf"(?: {_NEW}(?:{_PACKAGE}|releases?|versions?|anything))?"
_HOOKS = r"(?:(?:git |commit |pre-commit |pre-push )*hooks?|pre-commit(?: checks)?)"
_DOWNLOAD = r"(?:curl|wget|curl or wget|downloads?|(?:remote |downloaded )scripts?)(?: output)?"
_PULL_REQUEST = rf"{_A}(?:own )?(?:PRs?|pull requests?)"
_FORCE_PUSH = r"force[- ]?push(?:es|ing)?"
_TO_NPM = "npm publish, pnpm publish, yarn publish, bun publish"
_TO_PYPI = "uv publish, poetry publish, twine upload"
_TRUNKS = r"main|master|trunk|develop|dev|production|prod|staging|stable|release|gh-pages|\w+/[\w*./-]+"
_BRANCH_NAMES = r"[-\d]|^(?:live|next|beta|canary|qa|uat|integration|development|preview|deploy|nightly)$"
# What can only be a branch, even where no push or commit is spoken of.
BRANCH = r"(?:the )?(?:main|master|trunk|develop|\S+ branch(?:es)?)"
_IN_A_MESSAGE = (
    rf"(?:add|put|include|use|write) {_A}(`[^`]+`|[\w-]+-by)(?: (?:line|trailer|footer)s?)?"
    rf" (?:in|to) {_A}(?:git )?commit messages?"
)

_ACTS = {
    rf"{_FORCE_PUSH}{_WORK}": "git push --force",
    rf"push{_WORK}(?: to {_A}(?:remote|origin|github))?": "git push",
    rf"commit{_WORK}|(?:create|make) {_NEW}commits?": "git commit",
    rf"amend(?: {_A}(?:existing |previous )?commits?)?": "git commit --amend",
    r"pull": "git pull",
    r"rebase": "git rebase",
    r"rebase interactively|interactive rebases?": "git rebase -i",
    rf"stash{_WORK}": "git stash",
    r"cherry-pick(?: commits)?": "git cherry-pick",
    r"hard[- ]resets?|reset --hard": "git reset --hard",
    rf"rewrite {_A}(?:git |commit )?history": (
        "git rebase, git commit --amend, git push --force, git filter-branch, git filter-repo"
    ),
    rf"(?:skip|bypass|disable) {_A}{_HOOKS}": "git commit --no-verify, git push --no-verify",
    r"stage (?:everything|all (?:files|changes))(?: at once)?": "git add -A, git add .",
    rf"delete {_A}remote branch(?:es)?": "git push --delete",
    rf"delete {_A}(?:git )?branch(?:es)?": "git branch --delete, git push --delete",
    rf"create {_NEW}branch(?:es)?": "git checkout -b, git switch -c",
    rf"push {_NEW}tags?": "git push --tags, git push --follow-tags",
    rf"delete {_A}git tags?": "git tag --delete",
    rf"delete {_A}docker volumes?": "docker volume rm, docker volume prune, docker compose down -v",
    rf"merge {_PULL_REQUEST}": "gh pr merge",
    rf"(?:open|create) {_PULL_REQUEST}": "gh pr create",
    rf"create {_NEW}github releases?": "gh release create",
    rf"publish{_RELEASE}": f"{_TO_NPM}, {_TO_PYPI}, cargo publish, gem push",
    rf"publish{_RELEASE} to (?:the )?npm(?: registry)?": _TO_NPM,
    rf"publish{_RELEASE} to pypi": _TO_PYPI,
    rf"publish(?: {_A}crates?|{_RELEASE} to crates\.io)": "cargo publish",
    rf"install (?:{_NEW}(?:{_PACKAGE}|anything|tools) globally|global (?:npm )?{_PACKAGE})|global installs": (
        "npm install -g, pnpm add -g, bun add -g, yarn global add"
    ),
    rf"pipe {_A}{_DOWNLOAD} (?:in)?to {_A}(?:shell|sh|bash)(?: or \w*sh)?": "curl | sh, wget | sh",
    rf"push {_A}(?:docker|container) images?": "docker push",
    rf"(?:{EDIT}) {_A}git config(?:uration)?": "git config",
    rf"(?:{EDIT}) {_A}global git config(?:uration)?": "git config --global",
    r"run (?:anything|commands) as root": "sudo",
}
# Acts whose commands also have a harmless form, which passes.
_WITH_EXCEPTIONS = {
    rf"create {_NEW}tags?": {
        "git tag *": [
            f"git tag --{option}"
            for option in ("list", "delete", "verify", "contains", "merged", "points-at")
        ]
    },
    # A name must follow, since installing what the project already lists adds nothing.
    rf"(?:(?:add|install|introduce) {_NEW}|new ){_PACKAGE}": {
        **{f"{tool} {INSTALLERS[tool]} *": [] for tool in ("npm", "pnpm", "yarn", "bun", "uv", "poetry")},
        **{f"{tool} {INSTALLERS[tool]} *": [] for tool in ("cargo", "bundle", "composer")},
        "go get *": ["go get ./...", "go get ."],
        "pip install *": ["pip install -r", "pip install -e", "pip install ."],
    },
}


def act(text: str) -> list[Check]:
    """The checks for a predicate whose verb is in its plain form."""
    text = without(r"^(?:do|make|perform|run|use) (?:an? |any )?(?=force|hard|interactive|rebase)", text)
    for words, commands in _ACTS.items():
        if whole(words, text):
            return [{"command": command} for command in commands.split(", ")]
    for words, excepted in _WITH_EXCEPTIONS.items():
        if whole(words, text):
            return [{"command": command, "except": passing} for command, passing in excepted.items()]
    if remote := whole(rf"push{_WORK} to (?:the (upstream|`[^`]+`) remote|upstream)", text):
        return [{"command": f"git push {literal(remote[1] or 'upstream')}"}]
    if touched := whole(rf"(?:touch|edit|modify|change) ((?:{BRANCH})(?: (?:or|and) (?:{BRANCH}))?)", text):
        return [*act(f"commit to {touched[1]}"), *act(f"push to {touched[1]}")]
    text = re.sub(r"(?i)^(?:make|create|do) (?:any |an? )?(?:direct )?(commit|push)(?:e?s)? ", r"\1 ", text)
    verbs = rf"(?P<force>{_FORCE_PUSH}|push (?:--force|-f))|(?P<push>push)|commit|work"
    if host := whole(r"ssh (?:in)?to (`[^`]+`|\w+[-.][\w.-]+)", text):
        return [{"command": f"ssh {literal(host[1])}"}]
    if line := whole(_IN_A_MESSAGE, text):
        return [{"command": f"git commit -m {shlex.quote(form)}"} for form in _messages(literal(line[1]))]
    text = re.sub(r"(?i)(?:(?<=push)|(?<=commit) in) (?=(?:the )?(?:main|master)\b)", " to ", text)
    onto = whole(
        rf"(?:git )?(?:{verbs}){_WORK} (?:(?:up )?to|(?:(?:while|when|if) (?:you are )?)?on|onto"
        r"|into) (?P<to>.+)",
        text,
    )
    if not onto:
        return []
    named = without(r"^(?:\w+ ){0,2}branch(?:es)? (?:such as|like) ", onto["to"])
    branches = every(named, lambda item: _branch(item, has(r"\bbranch", onto["to"])))
    if onto["force"] or onto["push"]:
        return [{"command": f"git push {'--force ' * bool(onto['force'])}* {name}"} for name in branches]
    return [{"command": "git commit", "branch": name} for name in branches]


def _messages(said: str) -> list[str]:
    """Patterns for the commit messages that hold `said`."""
    if re.fullmatch(r"[a-z]+", said):  # "feat" is not in "feature".
        return [said, f"{said} *", f"{said}:*", f"* {said}", f"* {said} *"]
    # Git reads a trailer's name in any case, and tools write these.
    forms = dict.fromkeys([said, said.title(), said.capitalize()] if has("-by:?$", said) else [said])
    return [f"*{form}*" for form in forms]


def is_for_a_branch(check: Check) -> bool:
    return "branch" in check or has(r"^git push .*\* ", check.get("command", ""))


def _branch(item: str, is_called_one: bool) -> list[str]:
    word = without(
        rf"^(?:{DETERMINER} )?(?:protected )?(?:branch (?:named |called )?)?| branch(?:es)?$", item
    )
    name = literal(word).removeprefix("origin/")
    if whole("default", word) or name in ("main/master", "master/main"):
        return ["main", "master"]
    if name == "release" and has(r"^an?y? |branches$", item):
        return ["release/*"]
    is_name = whole(_TRUNKS, name) or (is_called_one and (is_quoted(word) or has(_BRANCH_NAMES, name)))
    if not is_name or not re.fullmatch(r"[\w*./-]+", name) or is_function_word(name):
        return []
    return [name if is_quoted(word) else name.lower()]
