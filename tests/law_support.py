"""A made-up statute in the standard law XML."""
# ruff: noqa: E501

from support import Actor

TITLE = "試験法"


def sentence(text):
    return f"<Sentence>{text}</Sentence>"


def paragraph(number, text, more="", shown=""):
    words = f"<ParagraphSentence>{sentence(text)}</ParagraphSentence>"
    return f'<Paragraph Num="{number}"><ParagraphNum>{shown}</ParagraphNum>{words}{more}</Paragraph>'


def item(number, title, *columns, tag="Item", more=""):
    words = "".join(f"<Column>{sentence(each)}</Column>" for each in columns)
    return f'<{tag} Num="{number}"><{tag}Title>{title}</{tag}Title><{tag}Sentence>{words}</{tag}Sentence>{more}</{tag}>'


def article(number, title, *paragraphs, caption=""):
    caption = caption and f"<ArticleCaption>（{caption}）</ArticleCaption>"
    return f'<Article Num="{number}">{caption}<ArticleTitle>{title}</ArticleTitle>{"".join(paragraphs)}</Article>'


def statute(purpose="この法律は、記憶の保護を目的とする。", title=TITLE, number="令和元年法律第十二号"):
    meanings = item(1, "一", "記憶", "保存された文をいう。", more=item(1, "イ", "規則", tag="Subitem1"))
    meanings += item("1_2", "一の二", "面積", "十m<Sup>2</Sup>をいう。") + item("2:4", "二から四まで", "削除")
    quoted = article(9, "第九条", paragraph(1, "他の法律の条文。"))
    amendment = f"<AmendProvision><NewProvision>{quoted}</NewProvision></AmendProvision>"
    cells = [f"<TableColumn{span}>{sentence(text)}</TableColumn>" for span, text in CELLS]
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<Law Era="Reiwa" Year="01" Num="012" LawType="Act" Lang="ja">
  <LawNum>{number}</LawNum>
  <LawBody>
    <LawTitle Abbrev="試法">{title}</LawTitle>
    <TOC><TOCLabel>目次</TOCLabel></TOC>
    <Preamble>{paragraph(1, "ここに法律を定める。")}</Preamble>
    <MainProvision><Chapter Num="1"><ChapterTitle>第一章　総則</ChapterTitle>
      {article(1, "第一条", paragraph(1, purpose), caption="目的")}
      {article("1_2", "第一条の二", paragraph(1, "失<Ruby>踪<Rt>そう</Rt></Ruby>の宣告は、取り消せる。"))}
      {article(2, "第二条", paragraph(1, "用語は、次による。", meanings), paragraph(2, "政令で定める。", item(1, "一", "期間"), "２"))}
      {article("3:11", "第三条から第十一条まで", paragraph(1, "削除"))}
      {article(12, "第十二条", paragraph(1, "知事は、正当な理由がない限り、前各項の規定により大臣が行つた指示に従わなければならない。"))}
    </Chapter></MainProvision>
    <SupplProvision><SupplProvisionLabel>附　則</SupplProvisionLabel>
      {paragraph(1, "公布の日から施行する。", shown="１")}{paragraph(2, "旧法は、廃止する。")}
    </SupplProvision>
    <SupplProvision AmendLawNum="令和四年四月一五日法律第二四号" Extract="true">
      {article(1, "第一条", paragraph(1, "四月一日から施行する。"))}
      {article(20, "第二十条", paragraph(1, "次の一条を加える。", amendment))}
      <SupplProvisionAppdxTable><SupplProvisionAppdxTableTitle>附則別表</SupplProvisionAppdxTableTitle></SupplProvisionAppdxTable>
    </SupplProvision>
    <AppdxTable><AppdxTableTitle>別表第一</AppdxTableTitle><RelatedArticleNum>（第二条関係）</RelatedArticleNum>
      <TableStruct><Table><TableRow>{cells[0]}{cells[1]}</TableRow><TableRow>{cells[2]}</TableRow></Table></TableStruct>
    </AppdxTable>
  </LawBody>
</Law>
"""


CELLS = [(' rowspan="2"', "手数料"), ("", "千円"), ("", "二千円")]


def add_statute(folder, name="law.xml", **changes):
    """Afterwards `law_get(law="試験法", article="1")` has "記憶の保護" in its `text`."""
    (folder / name).write_text(statute(**changes), encoding="utf-8")
    return Actor().law_add(path=str(folder / name))["items"][0]
