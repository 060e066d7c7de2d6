"""Strict imitations of real providers. They share no code with the proxy."""

from functools import partial

from .answers import Answer
from .anthropic import Anthropic
from .azure import AzureChat, AzureResponses
from .billing import Charge, Prices
from .clients import MARK_STYLES, client_for
from .gemini import Gemini
from .mistral import Mistral
from .openai_chat import OpenAIChat
from .openrouter import OpenRouter
from .provider import Provider
from .responses import OpenAIResponses
from .script import DEFAULT, Asked, Says, calls_once
from .vllm import VLLM
from .xai import XAI_OVERFLOW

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
]
