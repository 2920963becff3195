from codegraph_support import kinds, outline

FILES = {
    "lib/log.sh": """
        log::info() { echo "$*" >&2; }
        function die { log::info "$1"; exit 1; }
        cleanup() { rm -rf "$tmp"; }
    """,
    "lib/all.sh": '. "${BASH_SOURCE%/*}/log.sh"\n',
    "other/tools.sh": "version() { :; }\ncat() { :; }\n",
    "bin/deploy.sh": """
        #!/usr/bin/env bash
        source "$(dirname "$0")/../lib/all.sh"

        build() {
          local tag="$(version)"
          cat notes | grep -q "$tag" || die "no notes"
        }
        main() {
          trap cleanup EXIT
          if ! build; then log::info failed; fi
        }
        main "$@"
    """,
}


def test_symbols():
    assert kinds(FILES, "lib/log.sh") == {
        "function": "cleanup die log::info",
    }


def test_imports():
    assert outline(FILES, "import") == {
        "bin/deploy.sh": "lib/all.sh",
        "lib/all.sh": "lib/log.sh",
    }


def test_calls_follow_sourced_files():
    assert outline(FILES) == {
        "bin/deploy.sh": "main",
        "build": "die ~version",
        "die": "log::info",
        "main": "build cleanup log::info",
    }
