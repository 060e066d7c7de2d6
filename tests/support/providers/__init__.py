"""Strict imitations of real providers. They share no code with the proxy."""

from functools import partial

from .anthropic.messages import Anthropic
from .clients.faithful import MARK_STYLES, client_for
from .openai.azure import AzureChat, AzureResponses
from .openai.chat import OpenAIChat
from .openai.responses import OpenAIResponses
from .others.gemini import Gemini
from .others.mistral import Mistral
from .others.openrouter import OpenRouter
from .others.vllm import VLLM
from .others.xai import XAI_OVERFLOW
from .shared import tokens
from .shared.answers import Answer
from .shared.billing import Charge, Prices
from .shared.provider import Provider
from .shared.script import DEFAULT, Asked, Says, calls_once

ALL = {
    "anthropic": Anthropic,
    "anthropic-earlier": partial(Anthropic, thinking=False),
    "openai-chat": OpenAIChat,
    "openai-chat-breakpoints": partial(OpenAIChat, breakpoints=True),
    "openai-responses": OpenAIResponses,
    "openai-responses-breakpoints": partial(OpenAIResponses, breakpoints=True),
    "azure-deployment": AzureChat,
    "azure-responses": AzureResponses,
    "gemini": Gemini,
    "openrouter": OpenRouter,
    "mistral": Mistral,
    "vllm": VLLM,
}

__all__ = [
    "ALL",
    "DEFAULT",
    "MARK_STYLES",
    "VLLM",
    "XAI_OVERFLOW",
    "Answer",
    "Anthropic",
    "Asked",
    "AzureChat",
    "AzureResponses",
    "Charge",
    "Gemini",
    "Mistral",
    "OpenAIChat",
    "OpenAIResponses",
    "OpenRouter",
    "Prices",
    "Provider",
    "Says",
    "calls_once",
    "client_for",
    "tokens",
]
