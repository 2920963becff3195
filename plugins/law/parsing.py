"""Reading an XML file that may be anything."""

import os
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from memoryguard_hooks import MemoryGuardError

MAX_BYTES = 64 * 2**20
MAX_ELEMENTS = 2_000_000
MAX_DEPTH = 100
# A downloaded file, and the answers of e-Gov's two APIs.
_ROOTS = ("Law", "DataRoot", "law_data_response")
NOT_A_STATUTE = "It holds no statute in the standard law XML. Download the law from e-Gov as XML."


def refusal(message: str) -> MemoryGuardError:
    return MemoryGuardError("law_invalid", message)


class _Builder(TreeBuilder):
    depth = elements = 0

    def enter(self, tag: str, attributes: dict[str, str]) -> None:
        if not self.elements and tag not in _ROOTS:
            raise refusal(NOT_A_STATUTE)
        self.depth += 1
        self.elements += 1
        if self.depth > MAX_DEPTH or self.elements > MAX_ELEMENTS:
            raise refusal(f"It has over {MAX_ELEMENTS:,} elements or {MAX_DEPTH} levels, as no statute does.")
        self.start(tag, attributes)

    def leave(self, tag: str) -> None:
        self.depth -= 1
        self.end(tag)


def _refuse_declarations(*_: object) -> None:
    raise refusal("It has a DOCTYPE, whose entities are never expanded. Use the file as e-Gov publishes it.")


def parse(path: str) -> Element:
    if os.path.getsize(path) > MAX_BYTES:
        raise refusal(f"It is over {MAX_BYTES >> 20} MiB. Give one statute a file.")
    parser, builder = expat.ParserCreate(), _Builder()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = _refuse_declarations
    parser.StartElementHandler, parser.EndElementHandler = builder.enter, builder.leave
    parser.CharacterDataHandler = builder.data
    with open(path, "rb") as file:
        content = file.read(MAX_BYTES)
    try:
        parser.Parse(content.lstrip(), True)
    except expat.ExpatError as error:
        raise refusal(f"It is not XML in UTF-8 ({error}). Download it again, and unpack any zip.") from None
    except (ValueError, LookupError):  # expat's answers to an encoding that it lacks.
        raise refusal("It is not UTF-8 text. Use the file as e-Gov publishes it.") from None
    return builder.close()
