"""How whole the words of real PDFs come out, by our reader and by other libraries, and what HTML costs.

The PDFs are printed here from a known text, by whichever of Chromium, pdfLaTeX and LibreOffice is on PATH.
"""

import argparse
import io
import re
import shutil
import subprocess
import tempfile
import time
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import corpus

from memoryguard_hooks.plugins.knowledge import read_html, read_pdf

FOREIGN = {
    "Russian": "Резервная копия базы данных создаётся каждую ночь и хранится тридцать дней.",
    "Arabic": "تحفظ النسخ الاحتياطية يوميا في خادم منفصل لمدة ثلاثين يوما",
    "Hindi": "डेटाबेस की प्रतिलिपि हर रात बनाई जाती है और तीस दिन रखी जाती है।",
}
COLUMNS = "columns: 2; text-align: justify; font-family: 'Liberation Serif'"


def paragraphs() -> list[str]:
    """Without digits and signs, so that every program takes them as they are."""
    bodies = [row["body"] for row in corpus.rows("recall-memories.jsonl") if row["body"].isascii()]
    plain = [" ".join(re.findall(r"[A-Za-z]+(?:-[a-z]+)*[.,]?", body)) for body in bodies]
    return [" ".join(plain[at : at + 6]) for at in range(0, len(plain), 6)]


def printed(folder: Path) -> Iterator[tuple[str, list[str], bytes]]:
    """Each PDF's name, its text and its bytes."""

    def run(name: str, source: str, *command: str) -> bytes:
        (folder / name).write_text(source, "utf-8")
        environment = {"HOME": str(folder), "PATH": "/usr/bin:/bin"}
        subprocess.run([*command, name], cwd=folder, env=environment, check=True, capture_output=True)
        return (folder / "a.pdf").read_bytes()

    def page(text: list[str], style: str) -> str:
        body = "".join(f'<p style="{style}" dir="auto">{each}</p>' for each in text)
        return f'<!doctype html><html><head><meta charset="utf-8"></head><body lang="en">{body}</body></html>'

    english = paragraphs()
    cases = {font: (english, f"font-family: '{font}'") for font in ("Arial", "DejaVu Sans")}
    foreign = {language: ([" ".join([text] * 5)] * 4, "") for language, text in FOREIGN.items()}
    if chromium := shutil.which("chromium"):
        flags = ["--headless", "--no-sandbox", "--no-pdf-header-footer", "--print-to-pdf=a.pdf"]
        offline = ("--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND")
        for name, (text, style) in (cases | {"two columns": (english, COLUMNS)} | foreign).items():
            yield f"Chromium, {name}", text, run("a.html", page(text, style), chromium, *flags, *offline)
    if office := shutil.which("soffice"):
        flags = ["--infilter=HTML (StarWriter)", "--convert-to", "pdf"]
        for name, (text, style) in (cases | foreign).items():
            yield f"LibreOffice, {name}", text, run("a.html", page(text, style), office, *flags)
    if latex := shutil.which("pdflatex"):
        body = "\\pagestyle{empty}\\begin{document}" + "\n\n".join(english) + "\\end{document}"
        for name, head in {
            "Computer Modern": "{article}",
            "Latin Modern, two columns": "[twocolumn]{article}\\usepackage[T1]{fontenc}\\usepackage{lmodern}",
        }.items():
            yield (
                f"TeX, {name}",
                english,
                run("a.tex", f"\\documentclass{head}{body}", latex, "-halt-on-error"),
            )


def readers() -> dict[str, Callable[[bytes], str]]:
    def ours(content: bytes) -> str:
        return "\n".join(line.text for line in read_pdf.read(content).lines)

    def with_pypdf(content: bytes) -> str:
        from pypdf import PdfReader

        return "\n".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages)

    def with_pdfminer(content: bytes) -> str:
        from pdfminer.high_level import extract_text

        return extract_text(io.BytesIO(content))

    others = {"pypdf": with_pypdf, "pdfminer": with_pdfminer}
    return {"ours": ours} | {name: read for name, read in others.items() if find_spec(name)}


def words(text: str) -> Counter[str]:
    return Counter(re.split(r"[\s.,।-]+", unicodedata.normalize("NFKC", text).strip()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a folder for the PDFs")
    keep, candidates, spent = parser.parse_args().keep, readers(), Counter[str]()
    print(f"{'Words that come out whole':34}", *(f"{name:>9}" for name in candidates))
    with tempfile.TemporaryDirectory() as folder:
        for name, text, content in printed(Path(folder)):
            if keep:
                (keep / f"{name}.pdf").write_bytes(content)
            wanted, shares = words(" ".join(text)), []
            for reader, read in candidates.items():
                shares.append((words(read(content)) & wanted).total() / wanted.total())
                start = time.process_time()
                read(content)  # Now that its library is loaded.
                spent[reader] += round(1000 * (time.process_time() - start))
            print(f"{name:34}", *(f"{share:9.1%}" for share in shares))
    print(f"{'CPU for all, ms':34}", *(f"{spent[name]:9}" for name in candidates))
    for count in (30_000, 300_000):
        start = time.process_time()
        read_html.read(content := b"<h2>t</h2><p>word here</p>" * count)
        print(f"Reading {len(content) / 1e6:.1f} MB of HTML: {time.process_time() - start:.1f} s")


if __name__ == "__main__":
    main()
