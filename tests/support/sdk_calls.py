"""One request through each provider's official SDK."""

from contextlib import closing

import anthropic
import openai
from google import genai

status_errors = (openai.APIStatusError, anthropic.APIStatusError, genai.errors.APIError)


def ask(provider, url, messages, *, stream=False, key="test", **options):
    """Yield the text of the reply, piece by piece. Nothing is retried."""
    call = {"openai": _chat, "openai-responses": _responses, "anthropic": _anthropic, "gemini": _gemini}
    call |= {"bedrock": _bedrock, "ollama": _ollama}
    return filter(None, call[provider](url, key, messages, stream, options))


def _chat(url, key, messages, stream, options):
    with openai.OpenAI(base_url=url + "/v1", api_key=key, max_retries=0) as client:
        reply = client.chat.completions.create(model="m", messages=messages, stream=stream, **options)
        yield from (
            (c.choices[0].delta.content for c in reply) if stream else [reply.choices[0].message.content]
        )


def _responses(url, key, messages, stream, options):
    with openai.OpenAI(base_url=url + "/v1", api_key=key, max_retries=0) as client:
        reply = client.responses.create(model="m", input=messages, stream=stream, **options)
        yield from (
            (e.delta for e in reply if e.type.endswith("text.delta")) if stream else [reply.output_text]
        )


def _anthropic(url, key, messages, stream, options):
    with anthropic.Anthropic(base_url=url, api_key=key, max_retries=0) as client:
        reply = client.messages.create(model="m", max_tokens=99, messages=messages, stream=stream, **options)
        yield from (
            (e.delta.text for e in reply if e.type.endswith("block_delta"))
            if stream
            else [reply.content[0].text]
        )


def _gemini(url, key, messages, stream, options):
    with genai.Client(api_key=key, vertexai=False, http_options={"base_url": url}) as client:
        request = {"model": "m", "contents": messages, "config": options}
        if stream:
            yield from (chunk.text for chunk in client.models.generate_content_stream(**request))
        else:
            yield client.models.generate_content(**request).text


def bedrock_client(url, key="test"):
    """Signs its requests with made-up credentials."""
    import boto3
    from botocore.config import Config

    return boto3.client(
        "bedrock-runtime",
        endpoint_url=url,
        region_name="us-east-1",
        aws_access_key_id=key,
        aws_secret_access_key="test",
        config=Config(retries={"total_max_attempts": 1}),
    )


def _bedrock(url, key, messages, stream, options):
    with closing(bedrock_client(url, key)) as client:
        if stream:
            for event in client.converse_stream(modelId="m", messages=messages, **options)["stream"]:
                yield event.get("contentBlockDelta", {}).get("delta", {}).get("text")
        else:
            reply = client.converse(modelId="m", messages=messages, **options)
            yield reply["output"]["message"]["content"][0]["text"]


def _ollama(url, key, messages, stream, options):
    import ollama

    with ollama.Client(host=url) as client:
        reply = client.chat(model="m", messages=messages, stream=stream, **options)
        yield from (part.message.content for part in (reply if stream else [reply]))
