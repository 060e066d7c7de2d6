"""The official SDKs, pointed at a running imitation and set to refuse what breaks their types."""

import functools
import ssl

import anthropic
import openai


@functools.cache
def _no_certificates():
    """Loading the system's for every client would be most of a test's time."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def sdk_for(provider, strict=True):
    module = anthropic if provider.format == "messages" else openai
    options = {
        "api_key": "k",
        "max_retries": 0,
        "_strict_response_validation": strict,
        "http_client": module.DefaultAsyncHttpxClient(verify=_no_certificates()),
    }
    if module is anthropic:
        return anthropic.AsyncAnthropic(base_url=provider.origin, **options)
    if provider.query:
        version = provider.query["api-version"]
        place = {"azure_endpoint": provider.origin, "azure_deployment": provider.deployment}
        return openai.AsyncAzureOpenAI(api_version=version, **place, **options)
    return openai.AsyncOpenAI(base_url=provider.url, **options)
