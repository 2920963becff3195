"""Card and id numbers. Each is random or a published sample, and belongs to nobody."""

import random
from itertools import pairwise

import pytest

from memoryguard_hooks.governance.screen import SecretsOnly
from memoryguard_hooks.plugins.screening import memoryguard_screen as screen
from memoryguard_hooks.plugins.screening import numbers

WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)} | {0x20: 0x3000}


def found(text):
    findings = screen(SecretsOnly(text))
    assert findings == screen(text)
    return [(finding.label, text[finding.start : finding.end]) for finding in findings]


def digits(rng, count):
    return "".join(rng.choices("0123456789", k=count))


def card(rng, prefix, length=16):
    body = prefix + digits(rng, length - len(prefix) - 1)
    doubled = "".join(str(int(each) * (2 - at % 2)) for at, each in enumerate(reversed(body)))
    return body + str(-sum(map(int, doubled)) % 10)


def grouped(number, gap):
    cuts = (0, 4, 10, None) if len(number) < 16 else (*range(0, len(number), 4), None)
    return gap.join(number[a:b] for a, b in pairwise(cuts))


@pytest.mark.parametrize(
    ("prefix", "length"), [("4", 16), ("53", 16), ("37", 15), ("3540", 16), ("6011", 16), ("62", 19)]
)
@pytest.mark.parametrize(
    "frame",
    [
        "{}",
        "Pay the invoice with {}.",
        "ここに{}を入力",
        "Ada,{},12/29",
        "use {} 12/29",
        '{{"cardNumber": "{}"}}',
    ],
)
def test_a_card_number_is_found_whole_however_it_is_written(prefix, length, frame):
    rng = random.Random(prefix + frame)
    for _ in range(10):
        number = card(rng, prefix, length)
        for form in number, grouped(number, " "), grouped(number, "-"), grouped(number, " ").translate(WIDE):
            assert found(frame.format(form)) == [("card number", form)]


def test_a_rarer_card_needs_its_groups_or_a_word():
    number = card(random.Random(1), "2405")
    assert found(f"Seen at {number}.") == []
    assert found(f"My card: {number}") and found(f"Use {grouped(number, ' ')}")


@pytest.mark.parametrize(
    "frame",
    [
        "Order {} shipped.",
        "The tracking number is {}.",
        '{{"orderId": {}}}',
        "trace_id={}",
        "订单号：{}",
        "ORD-{}",
        "p = 0.{}",
        "{}.25 ms",
        "https://example.com/status/{}",
        "commit a{}f",
    ],
)
def test_another_number_is_no_card_though_its_checksum_holds(frame):
    rng = random.Random(frame)
    assert [each for _ in range(20) for each in found(frame.format(card(rng, "4")))] == []


def test_times_phones_and_tables_are_left_alone():
    rng = random.Random(2)
    for _ in range(200):
        for text in (
            f"At 17{digits(rng, 11)}, 17{digits(rng, 14)}, 17{digits(rng, 17)} and 20250301{digits(rng, 6)}",
            f"Call +49 {digits(rng, 11)}, 415-{digits(rng, 3)}-{digits(rng, 4)} or 138{digits(rng, 8)}",
            f"My number is 090-{digits(rng, 4)}-{digits(rng, 4)}, and AWS has {digits(rng, 12)}",
            " ".join(digits(rng, 4) for _ in range(8)),
        ):
            assert found(text) == []


def test_a_published_number_passes_only_where_it_is_called_a_sample():
    assert found("The test card is 4242 4242 4242 4242. An SSN has the format 123-45-6789.") == []
    assert found("My card is 4111 1111 1111 1111.") and found("My SSN is 123-45-6789.")
    assert found(f"Test it with {card(random.Random(3), '4')}.")


@pytest.mark.parametrize(
    ("frame", "number"),
    [
        ("Ada, {}, Ohio", "219-09-9999"),
        ("ssn={}", "219099999"),
        ("{} is her social security number", "219 09 9999"),
        ("客户{}已核实", "11010519491231002X"),
        ("Her ID is {}.", "11010519491231002X"),
        ("身份证号码是{}。", "110105194912310021"),
        ("マイナンバーは{}です", "４６５２　８１２６　６３３３"),
        ("My Number: {}", "4652-8126-6333"),
        ("Payroll has {} for him.", "JG 10 37 59 A"),
        ("NI number {} on file", "QQ 10 37 59 C"),
        ("Cliente {}", "529.982.247-25"),
        ("The passport number of the guest is {}.", "C03005988"),
        ("Aadhaar: {}", "2341 2341 2346"),
        ("DNI {}", "50914237Z"),
        ("주민등록번호: {}", "900101-1234567"),
        ("Intestato a {}", "RSSMRA85T10A562S"),
    ],
)
def test_an_id_number_is_found_by_its_shape_or_its_word(frame, number):
    assert found(frame.format(number)) == [("identity number", number)]


@pytest.mark.parametrize(
    "text",
    [
        "Part number 219-09-9999 is back in stock.",
        "The SSN column was added on 2024-03-18.",
        "Passport 0.7.0 handles the login. My passport is 2031-04-05 at the latest.",
        "Batch 110105194912310021 is done.",
        "Account 4652-8126-6333 owns the bucket.",
        "My card is [masked: card number] and my SSN is [masked: identity number].",
    ],
)
def test_a_look_alike_of_an_id_is_left_alone(text):
    assert found(text) == []


@pytest.mark.parametrize("frame", ["Order {} failed", "ref: {}", "订单号：{}"])
def test_a_number_in_a_cards_own_groups_is_a_card_whatever_it_is_called(frame):
    number = card(random.Random(frame), "4")
    for form in grouped(number, " "), grouped(number, "-"):
        assert found(frame.format(form)) == [("card number", form)]
    assert found(frame.format(number)) == found(f"ORD-{grouped(number, '-')}") == []


def test_searching_only_around_digits_finds_what_searching_the_whole_text_does(monkeypatch):
    rng = random.Random(5)
    shapes = ["219-09-9999", "11010519491231002X", "4652 - 8126 - 6333", "JG 10 37 59 A", "RSSMRA85T10A562S"]
    shapes += ["529.982.247-25", "900101-1234568", *(grouped(card(rng, "4"), gap) for gap in ("", " - "))]
    beside = [" ", " ", ", ", "-1", ".5", "x", "12", " and ", "my number ", "card "]
    texts = ["".join(rng.choice(each) for each in (beside, shapes, beside, beside) * 2) for _ in range(300)]
    around_digits = list(map(found, texts))
    monkeypatch.setattr(numbers, "STRETCH", r"[\s\S]+")
    assert around_digits == list(map(found, texts))
    assert sum(map(bool, around_digits)) > 100
