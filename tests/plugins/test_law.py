"""Statutes: adding them, citing them as people do, and finding them."""

import re

import pytest
from law_support import TITLE, add_statute, statute

from memoryguard_hooks.plugins.law import citing, parsing, reading
from support import Actor, cli, data, fails, refused, said, token

BRANCH = "第一条の二　失踪の宣告は、取り消せる。"
AMENDED = "第一条　四月一日から施行する。"
CITED = {
    BRANCH: [
        "第一条の二",
        "1条の2",
        "1-2",
        "１－２",
        "第１条の２",
        "1の2",
        "第一條ノ二",
        "1ー2",
        "Article 1-2",
    ],
    "（目的）\n第一条　この法律は、記憶の保護を目的とする。": [1, "1", "第 1 条", "本則第一条"],
    "２　政令で定める。\n　一　期間": ["2条2項", "第二条第二項"],
    "　一　記憶　保存された文をいう。\n　　イ　規則": ["2条1項1号"],
    "　一の二　面積　十m^{2}をいう。": ["第二条第一号の二", "2条1項1-2号"],
    "　二から四まで　削除": ["2条3号"],
    "第三条から第十一条まで　削除": [
        "3",
        "第九条",
        "十一条",
        "第三条から第十一条まで",
        "第三条乃至第十一条",
        "第三条及第四条",
    ],
    "１　公布の日から施行する。\n2　旧法は、廃止する。": ["附則", "附　則"],
    "2　旧法は、廃止する。": ["附則第2項"],
    AMENDED: [
        "附則（令和四年四月一五日法律第二四号）第一条",
        "附則(令和4年法律第24号)1",
        "令和四年法律第二十四号附則1条",
    ],
    "別表第一\n（第二条関係）\n| 手数料 | 千円 |\n|  | 二千円 |": ["別表第1", "別表第一（第二条関係）"],
    "ここに法律を定める。": ["前文"],
}


@pytest.fixture
def owner(project):
    return Actor()


def text_of(actor, article, law=TITLE):
    return actor.law_get(law=law, article=article)["text"]


def test_provisions_are_cited_as_people_type_them(owner, tmp_path):
    law_id = add_statute(tmp_path, "501AC0000000012_20220415_504AC0000000024.xml")["law_id"]
    for text, citations in CITED.items():
        assert {each: text_of(owner, each) for each in citations} == dict.fromkeys(citations, text)
    for name in ("試法", "令和1年法律第12号", "令和元年五月一日法律第一二号", "501AC0000000012", law_id):
        assert text_of(owner, "1-2", name) == BRANCH
    for missing in ("13", "1-3", "5-2", "1 2", "2条3項", "附則第1条", "本則", "別表第二", "'; --", "9" * 400):
        assert fails(owner.law_get, law=TITLE, article=missing) == "article_not_found", missing
    assert fails(owner.law_get, law=TITLE, article="2条1号") == "invalid_argument"
    assert fails(owner.law_get, law="試験") == "law_not_found"
    whole = owner.law_get(law=TITLE, article="附則(令和4年法律第24号)")
    assert whole["article"] == "附則（令和四年四月一五日法律第二四号）"
    assert (
        whole["text"] == f"{AMENDED}\n\n第二十条　次の一条を加える。\n　第九条　他の法律の条文。\n\n附則別表"
    )
    contents = owner.law_get(law=TITLE)
    assert (contents["total"], contents["in_force_from"]) == (11, "2022-04-15")
    for each in contents["items"]:
        assert owner.law_get(law=TITLE, article=each["article"])["article"] == each["article"]


def test_kanji_numerals():
    digits = "〇一二三四五六七八九"
    for number in range(1, 2200):
        places = zip(map(int, f"{number:04}"), ["千", "百", "十", ""], strict=True)
        counted = "".join((digits[n] if n > 1 or not unit else "") + unit for n, unit in places if n)
        positional = "".join(digits[int(each)] for each in str(number))
        assert citing.plain(counted) == citing.plain(positional) == str(number)


def test_an_agent_searches_and_reads(owner, tmp_path, monkeypatch):
    owner.binding_create(agent_instance_id="claude")
    agent = Actor("claude")
    assert (agent.law_search(query="記憶"), (data() / "law.db").exists()) == ({"items": []}, False)
    add_statute(tmp_path)
    add_statute(
        tmp_path, title="保護法", number="令和二年法律第一号", purpose=f"鍵は {(secret := token())} 。"
    )

    def found(query, **more):
        return [(hit["title"], hit["article"]) for hit in agent.law_search(query=query, **more)["items"]]

    assert found("記憶の保護")[0] == (TITLE, "第一条")
    assert found("失踪の宣告", law="保護法")[0] == ("保護法", "第一条の二")
    assert found("手数料", law=TITLE) == [(TITLE, "別表第一")]
    assert found("試験法１条の２") == found("1-2", law=TITLE) == [(TITLE, "第一条の二")]
    assert found("記録") == found('"*') == []
    assert fails(agent.law_get, law="試法") == "law_ambiguous"
    assert "masked" not in text_of(agent, 12)  # It reads like an injection.
    assert secret not in text_of(agent, 1, "保護法") + str(agent.law_search(query="鍵"))
    assert (
        fails(agent.law_add, path=str(tmp_path))
        == fails(agent.law_remove, law=TITLE)
        == "admin_scope_required"
    )
    monkeypatch.setattr(reading, "PAGE_CHARACTERS", 12)
    first = agent.law_get(law=TITLE, article="1-2")
    rest = agent.law_get(law=TITLE, article="1-2", offset=first["next_offset"])
    assert (first["text"] + rest["text"], rest["next_offset"]) == (BRANCH, None)


def test_an_excerpt_shows_no_part_of_a_secret_that_it_cuts(owner, tmp_path):
    filler, first, second = "あ" * 12_000, token(), token()
    add_statute(tmp_path, purpose=f"{filler} {first} {'い' * 40}標識{'う' * 215} {second} {filler}")
    (hit,) = owner.law_search(query="標識")["items"]
    assert re.fullmatch(r"…\[masked: [\w ]+\] い{40}標識う{215} \[masked: [\w ]+\]…", hit["text"])


def test_a_folder_gives_the_version_in_force_and_a_file_replaces_it(owner, tmp_path):
    (folder := tmp_path / "laws").mkdir()
    for day, purpose in (("20190501", "過去"), ("20220415", "現在"), ("29990101", "将来")):
        (folder / f"501AC0000000012_{day}_000000000000000.xml").write_text(statute(purpose), encoding="utf-8")
    (folder / "notes.xml").write_text("<notes/>")
    result = cli("law", "add", folder)
    assert ([each["outcome"] for each in result["items"]], len(result["skipped"])) == (["added"], 3)
    assert "現在" in said("law", "show", TITLE, "1")
    assert "Unchanged" in said("law", "add", folder)
    assert "The version before was of 2022-04-15" in said("law", "add", max(folder.glob("501*")))
    assert (cli("law", "search", "現在")["items"], "第一条" in said("law", "search", "将来")) == ([], True)
    cli("backup", tmp_path / "backup")
    cli("law", "remove", TITLE)
    assert (cli("law", "list")["total"], cli("law", "search", "将来")["items"]) == (0, [])
    add_statute(tmp_path, title="保護法")
    cli("restore", tmp_path / "backup", "--yes")
    assert [hit["title"] for hit in cli("law", "search", "将来")["items"]] == [TITLE]
    assert "保護法" in said("law", "list")


def test_a_file_is_read_however_it_was_saved(owner, tmp_path):
    add_statute(tmp_path)
    bare = statute().partition("\n")[2]
    for content in (
        statute().replace("\n", "\r\n").encode("utf-8-sig"),
        statute().replace("UTF-8", "UTF-16").encode("utf-16"),
        re.sub(r"(<(?:Ruby|Rt|Column|Sentence)>|</Ruby>)", r"\n\t\1\n  ", statute()).encode(),
        f"<DataRoot><ApplData><LawNum>x</LawNum><LawFullText>{bare}</LawFullText></ApplData></DataRoot>".encode(),
    ):
        (tmp_path / "saved.xml").write_bytes(content)
        assert owner.law_add(path=str(tmp_path / "saved.xml"))["items"][0]["outcome"] == "unchanged"


def test_what_is_no_statute_is_refused_with_its_cause(owner, tmp_path):
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    file = tmp_path / "bad.xml"
    for content, cause in (
        (f'<!DOCTYPE Law [<!ENTITY e0 "ha">{laughs}]><Law>&e9;</Law>'.encode(), "DOCTYPE"),
        ('<!DOCTYPE Law [<!ENTITY e SYSTEM "law.xml">]><Law>&e;</Law>'.encode("utf-16"), "DOCTYPE"),
        (b"<Law>" * 5000, "levels"),
        (b"<html/>", "no statute"),
        (b"<DataRoot><Result/></DataRoot>", "no statute"),
        (statute().encode()[:900], "not XML"),
        (b"PK\x03\x04", "zip"),
        (statute().replace("UTF-8", "Shift_JIS").encode("cp932"), "not UTF-8"),
    ):
        file.write_bytes(content)
        assert cause in refused("law", "add", file)["error"]
    with file.open("wb") as large:
        large.truncate(parsing.MAX_BYTES + 1)
    assert "64 MiB" in refused("law", "add", file)["error"]
    assert refused("law", "add", tmp_path / "none.xml")["code"] == "path_not_found"
    assert cli("law", "list")["total"] == 0


def test_an_agents_shell_may_only_read(claude):
    assert not claude.shell("memoryguard law show 民法 709").denial
    assert claude.shell("memoryguard law add forged.xml").denial
