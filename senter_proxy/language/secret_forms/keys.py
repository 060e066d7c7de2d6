"""Keys and tokens that their form gives away."""

import re
from collections.abc import Iterator

import re2
from detect_secrets.plugins import (
    aws,
    azure_storage_key,
    discord,
    github_token,
    gitlab_token,
    jwt,
    mailchimp,
    openai,
    pypi_token,
    sendgrid,
    slack,
    square_oauth,
    stripe,
    telegram_token,
    twilio,
)

# Of its others, some take ordinary words for keys ("APPLICATION"), and the rest need a label.
_DETECTORS = (
    aws.AWSKeyDetector,
    azure_storage_key.AzureStorageKeyDetector,
    discord.DiscordBotTokenDetector,
    github_token.GitHubTokenDetector,
    gitlab_token.GitLabTokenDetector,
    jwt.JwtTokenDetector,
    mailchimp.MailchimpDetector,
    openai.OpenAIDetector,
    pypi_token.PypiTokenDetector,
    sendgrid.SendGridDetector,
    slack.SlackDetector,
    square_oauth.SquareOAuthDetector,
    stripe.StripeDetector,
    telegram_token.TelegramBotTokenDetector,
    twilio.TwilioKeyDetector,
)
# What detect-secrets lacks: most model providers' keys, keys cut short, and a private key's body.
_PREFIXED = (
    r"(?:(?:sk|rk|gsk|xai|pplx)[-_]"
    r"|gh[pousr]_|github_pat_|hf_|npm_|whsec_|xox[a-z]-|AIza|ya29\.)[\w-]{16,}"
)
_PRIVATE_KEY = re2.compile(
    rb"-----BEGIN[A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END[A-Z ]+-----|$)"
)


def _for_re2(rule: re.Pattern[str]) -> str:
    """RE2 cannot look ahead or count past 1000. The rest of the word is taken anyway."""
    source = rule.pattern.removesuffix(r"(?!\w)").replace(",1024}", ",}")
    return f"(?i:{source})" if rule.flags & re.I else source


_RULES = "|".join([*(_for_re2(rule) for each in _DETECTORS for rule in each.denylist), _PREFIXED])
_KEY = re2.compile(rf"\b(?:{_RULES})[\w-]*".encode())
_LOOKS_RANDOM = re.compile(rb"\d|[a-z][A-Z]|[A-Za-z]{16}")


def by_their_form(raw: bytes) -> Iterator[tuple[int, int]]:
    yield from (found.span() for found in _PRIVATE_KEY.finditer(raw))
    # Unlike npm_package_config_name, which only begins as a key does.
    yield from (found.span() for found in _KEY.finditer(raw) if _LOOKS_RANDOM.search(found[0]))
