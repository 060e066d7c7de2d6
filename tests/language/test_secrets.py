"""What is masked, and what is not. Every secret here is put together from filler."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdnum import iban, luhn

from senter_proxy.language.secrets import MASK, masked

IBAN = "NL" + iban.calc_check_digits("NL00TEST0000000001") + "TEST0000000001"
SPACED = iban.format("BE" + iban.calc_check_digits("BE00000000000101") + "000000000101")
CARD = "4" + "0" * 14 + luhn.calc_check_digit("4" + "0" * 14)


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("use {} now", "ghp_" + "a1" * 18),
        ("use {} now", "AKIA" + "Q" * 16),
        ("鍵は{}です", "sk-" + "a" * 24 + "12"),
        ("use {} now", "glrt-" + "a1" * 10),
        ("use {} now", "SG." + "a" * 22 + "." + "1" * 43),
        ("use {} now", "1" * 9 + ":" + "a" * 35),
        ("use {} now", ".".join(["eyJ" + "a1" * 6] * 3)),
        ("postgres://app:{}@db/x", "pa$5"),
        ("Authorization: Bearer {}", "abc123def456ghi"),
        ('{{"api_key": {}}}', '"plain words"'),
        ('"{{\\"password\\": {}}}"', '\\"swordfish\\"'),
        ("export DB_PASSWORD={}", "swordfish"),
        ("export DB_PASS={}\nls", "sword.fish(7);x"),
        ("SMTP_PASS={}", "'swordfish'"),
        ("ENCRYPTION_KEY={}", "a1" * 16),
        ("APP_KEY={}", "a1" * 16),
        ("db:\n  password: {}\n", "swordfish"),
        ("my wifi password is {} by the way", "hunter22"),
        ("my password is {}", "swordfish"),
        ("My PIN is {}.", "4821"),
        ("{}\nthanks", "-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----"),
        ("Pay {} today", IBAN),
        ("Pay {} then stop", SPACED),
        ("pay {} when due", SPACED.lower()),
        ("Charge {}, please", CARD),
    ],
)
def test_a_secret_is_masked_and_nothing_around_it(form, secret):
    assert masked(form.format(secret)) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "the password is wrong",
        "my locker is 214",
        "token = read_token()",
        "Client(api_key=api_key, token=token, password=args.password)",
        'TOKEN=os.environ["TOKEN"]',
        "export DB_PASS=$DB_PASS API_KEY=<your-key> PWD=/home/edda",
        "login(password: string, token: Token)",
        "SORT_KEY=created_at USE_TOKEN=false",
        "pip install sk-learn-extra-tools-for-you",
        "echo $npm_package_config_server_port",
        "max_tokens: 100000",
        "Basic proof-of-concept for the APPLICATIONS folder",
        "commit " + "ab12" * 10,
        f"Order {IBAN[:-1]}2, at 0.{CARD} each",
    ],
)
def test_other_text_is_not(text):
    assert masked(text) == text


@given(
    st.lists(st.sampled_from(["DB_PASS=", "password is ", '"', "é東\ud800", "a1b2c3", " ", IBAN]))
)
def test_whatever_is_not_masked_stays_as_it_was(pieces):
    text = "".join(pieces)
    assert re.fullmatch(".+".join(map(re.escape, masked(text).split(MASK))), text)
