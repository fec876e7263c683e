import pytest

from clinker_engine.text.markdown import without_markdown
from clinker_lsp.ide.hover import hover_at
from clinker_lsp.ide.signature import signature_at
from tests.ide.support import CALL, marked, pipeline, transform

CULL = """\
- type: cull
  name: flag
  input: orders
  config:
    partition_by: [id]
    order_by: [{field: qty, order: desc}]
    removed_to: review
    rules: [{name: many, drop_group_when: count(*) > 3}]
"""


@pytest.mark.parametrize(
    ("text", "covers", "says"),
    [
        (
            CULL.replace("removed", "rem$0oved"),
            "«removed_to»",
            ["required", "dead-letter", "removed_to: review"],
        ),
        (CULL.replace("order:", "or$0der:"), "«order»", ["default `asc`", "Smallest first"]),
        (CULL.replace("cull", "cu$0ll"), "«cull»", ["blocking", "not the dead-letter queue"]),
        (CULL.replace("cull", "res$0hape"), "«reshape»", ["blocking", "Nothing cascades"]),
        (CULL.replace("flag", "fl$0ag"), "«flag»", ["cull, blocking", "`flag.review`", "coupon:   int?"]),
        (CULL.replace("orders", "ord$0ers"), "«orders»", ["source, streaming"]),
        (CULL.replace("[id]", "[i$0d]"), "«id»", ["id: string", "source `orders`"]),
        (CULL.replace("count", "co$0unt"), "«count»", ["count(", "-> int"]),
        (transform("emit n$0 = coupon + 1"), "«n»", ["n: int?", "transform `calc`"]),
        (transform("emit n = qty $0* price + 1"), "«qty * price»", ["float"]),
        (transform("let a = 1.5\nemit n = a$0"), "«a»", ["a: float"]),
        (transform("emit n = id.sub$0string(1)"), "«substring»", ["substring(start: int", "```cxl"]),
        (transform("emit n = $source.r$0ow"), "«row»", ["$source.row: int", "counting"]),
        (transform("fil$0ter qty > 1"), "«filter»", ["keeps the row"]),
        (transform("use money\nemit n = money.t$0ax(1, 2)"), "«tax»", ["The tax on an amount", "fn tax("]),
        (CALL.replace("{each", "{ea$0ch"), "«each»", ["$config.each: int", "`2`"]),
        (CALL.replace("[fee", "[fe$0e"), "«fee»", ["fee: int", "`charged`"]),
    ],
)
def test_hover(project, text, covers, says):
    analysis, offset = project.at(text)
    found = hover_at(analysis, offset)
    assert covers in marked(analysis.source, found.span)
    assert [words for words in says if words not in found.markdown] == []


def test_other_nodes_keep_their_hover_while_one_is_half_typed(project):
    text = "- type: transform\n  name: broken\n  inp\n  config: {cxl: 'emit\n" + transform("emit n = q$0ty")
    assert "qty: int" in hover_at(*project.at(text)).markdown


def test_a_description_stays_text(project):
    text = pipeline(CULL.replace("flag", "fl$0ag\n  description: '![x](http://e.test) <b>'"))
    found = hover_at(*project.at(text)).markdown
    assert "![x]" not in found and "<b>" not in found
    assert "![x](http://e.test) <b>" in without_markdown(found)
    assert "```" not in without_markdown(found)


@pytest.mark.parametrize(
    ("cxl", "label", "active"),
    [
        ("emit n = id.substring($0", "substring(", 0),
        ("emit n = id.substring(qty.clamp(1, 2), $0)", "substring(", 1),
        ("emit n = id.substring(qty.clamp(1, $0), 3)", "clamp(", 1),
        ("emit n = id.replace(',', [1, $0", "replace(", 1),
        ("emit n = id.concat('a', 'b', $0", "concat(", 0),
        ("emit n = $window.sum($0", "sum(", 0),
        ("use money\nemit n = money.tax(1, $0", "tax(amount, extra)", 1),
    ],
)
def test_signature(project, cxl, label, active):
    found = signature_at(*project.at(transform(cxl)))
    assert found.label.startswith(label)
    assert found.active == active


@pytest.mark.parametrize(
    "cxl", ["emit n = id.left(1)$0", "emit n = (1 + $0", "emit a = id.left(\nemit n = $0"]
)
def test_no_signature_outside_a_call(project, cxl):
    assert signature_at(*project.at(transform(cxl))) is None
