"""Gone is gone: what was erased is in no file of the data directory."""

from support import files_holding


def test_runtime_state_is_erased_from_the_file_and_its_log_beside_an_open_connection(user):
    with user.context() as context, user.context() as other:
        other.runtime.write("kept", {"a": "Bazel"})
        context.runtime.write("doomed", {"a": "Zanzibar " * 2000})
        context.runtime.write("doomed", {"a": "Zanzibar", "b": "Zanzibar"}, seconds=-1)
        assert context.runtime.erase(lambda scope, value: scope == "doomed")
        assert (files_holding("Zanzibar"), other.runtime.read("kept")) == ([], {"a": "Bazel"})
