"""For each provider: the rules that a request must meet, a reply, and that reply as a stream."""

import base64
import hashlib
import json
import re
import struct
import zlib


class Refused(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refused(reason)


def format_for(path):
    endings = {
        "/chat/completions": Chat,
        "/responses": Responses,
        "/messages": Anthropic,
        "enerateContent": Gemini,
        "/interactions": Interactions,
        "/converse": Bedrock,
        "/converse-stream": Bedrock,
        "/api/chat": Ollama,
    }
    return next((wire for ending, wire in endings.items() if path.split("?")[0].endswith(ending)), None)


def size(value):
    return len(json.dumps(value)) // 4


def pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def thirds(text):
    step = len(text) // 3 + 1
    return [text[i : i + step] for i in range(0, len(text), step)]


class Chat:
    @staticmethod
    def check(body):
        require(body.get("messages"), "messages must not be empty")
        waiting = set()
        for message in body["messages"]:
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, "a tool message must answer a preceding call")
                require(isinstance(message["content"], str | list), "content must be a string or parts")
                waiting.remove(message["tool_call_id"])
            else:
                require(not waiting, f"calls without a result: {sorted(waiting)}")
                require(message.get("tool_calls") != [], "tool_calls must not be empty")
                waiting = {call["id"] for call in message.get("tool_calls") or ()}
        require(not waiting, f"calls without a result: {sorted(waiting)}")

    @staticmethod
    def reply(body, turn, number):
        message = {"role": "assistant", "content": turn.text or None}
        for i, (name, arguments) in enumerate(turn.calls):
            function = {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            }
            message.setdefault("tool_calls", []).append(
                {"id": f"call_{number}_{i}", "type": "function", "function": function}
            )
        reason = turn.stop or ("length" if turn.truncated else "tool_calls" if turn.calls else "stop")
        asked, said = size(body), size(message)
        return {
            "id": f"chatcmpl-{number}",
            "object": "chat.completion",
            "created": 1,
            "model": body.get("model"),
            "choices": [{"index": 0, "message": message, "finish_reason": reason}],
            "usage": {"prompt_tokens": asked, "completion_tokens": said, "total_tokens": asked + said},
        }

    @staticmethod
    def events(reply):
        [choice] = reply["choices"]
        deltas = [
            {"role": "assistant"},
            *({"content": p} for p in pieces(choice["message"]["content"] or "")),
        ]
        for i, call in enumerate(choice["message"].get("tool_calls", ())):
            deltas.append(
                {"tool_calls": [{**call, "index": i, "function": {**call["function"], "arguments": ""}}]}
            )
            for piece in thirds(call["function"]["arguments"]):
                deltas.append({"tool_calls": [{"index": i, "function": {"arguments": piece}}]})
        chunk = {**reply, "object": "chat.completion.chunk"}
        for delta in deltas:
            yield {**chunk, "usage": None, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
        yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
        yield "[DONE]"


class Responses:
    @staticmethod
    def check(body):
        items = body.get("input") if isinstance(body.get("input"), list) else []
        is_continued = body.get("previous_response_id") or body.get("conversation")
        waiting = set()
        for item, following in zip(items, [*items[1:], {}], strict=False):
            if item.get("type") == "function_call":
                waiting.add(item["call_id"])
            elif item.get("type") == "function_call_output":
                require(is_continued or item["call_id"] in waiting, f"no call found for {item['call_id']}")
                require(isinstance(item["output"], str | list), "output must be a string or parts")
                waiting.discard(item["call_id"])
            elif item.get("type") == "reasoning":
                require(item.get("encrypted_content") == f"sealed-{item['id']}", "reasoning was changed")
                is_followed = following.get("type") == "function_call" or following.get("role") == "assistant"
                require(is_followed, f"{item['id']} was provided without its required following item")
        require(not waiting, f"no output found for {sorted(waiting)}")

    @staticmethod
    def reply(body, turn, number):
        output = []
        if turn.thinking:
            summary = [{"type": "summary_text", "text": turn.thinking}]
            sealed = f"sealed-rs_{number}"
            output.append(
                {"type": "reasoning", "id": f"rs_{number}", "summary": summary, "encrypted_content": sealed}
            )
        if turn.text:
            content = [{"type": "output_text", "text": turn.text, "annotations": []}]
            message = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
            output.append({**message, "status": "completed"})
        for i, (name, arguments) in enumerate(turn.calls):
            call = {"type": "function_call", "id": f"fc_{number}_{i}", "call_id": f"call_{number}_{i}"}
            output.append({**call, "name": name, "arguments": json.dumps(arguments), "status": "completed"})
        return {
            "id": f"resp_{number}",
            "object": "response",
            "created_at": 1,
            "model": body.get("model"),
            "status": "incomplete" if turn.truncated or turn.stop else "completed",
            "incomplete_details": {"reason": turn.stop or "max_output_tokens"}
            if turn.truncated or turn.stop
            else None,
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": size(body),
                "output_tokens": size(output),
                "total_tokens": size(body) + size(output),
                "input_tokens_details": {"cached_tokens": turn.cached, "cache_write_tokens": 0},
                "output_tokens_details": {"reasoning_tokens": 0},
            },
        }

    @staticmethod
    def events(reply):
        events = [("created", {"response": {**reply, "status": "in_progress", "output": []}})]
        for i, item in enumerate(reply["output"]):
            at = {"output_index": i, "item_id": item["id"]}
            empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
            events.append(("output_item.added", {"output_index": i, "item": {**item, **empty}}))
            for part in item.get("content", ()):
                at |= {"content_index": 0, "logprobs": []}
                events.append(("content_part.added", {**at, "part": {**part, "text": ""}}))
                events += [("output_text.delta", {**at, "delta": piece}) for piece in pieces(part["text"])]
                events.append(("output_text.done", {**at, "text": part["text"]}))
            for piece in thirds(item.get("arguments", "")):
                events.append(("function_call_arguments.delta", {**at, "delta": piece}))
            events.append(("output_item.done", {"output_index": i, "item": item}))
        events.append(("completed", {"response": reply}))
        for number, (kind, event) in enumerate(events):
            yield {"type": f"response.{kind}", "sequence_number": number, **event}


class Anthropic:
    @staticmethod
    def blocks(message):
        content = message["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @staticmethod
    def signature(body, messages, thinking):
        """Covers the system prompt, the tools and all earlier messages, but not cache_control."""

        def bare(value):
            if isinstance(value, dict):
                return {k: bare(v) for k, v in value.items() if k != "cache_control" and v is not None}
            return [bare(item) for item in value] if isinstance(value, list) else value

        history = [[message["role"], Anthropic.blocks(message)] for message in messages]
        signed = bare([body.get("system"), body.get("tools"), history, thinking])
        return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()

    @staticmethod
    def check(body):
        messages = body.get("messages")
        require(messages and messages[0]["role"] == "user", "the first message must be the user's")
        waiting = []
        for i, message in enumerate(messages):
            blocks = Anthropic.blocks(message)
            require(message["role"] in ("user", "assistant"), f"messages.{i}: unexpected role")
            require(message["content"], f"messages.{i}: content must not be empty")
            results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
            require(
                sorted(results) == sorted(waiting), f"messages.{i}: results {results} for calls {waiting}"
            )
            require(
                all(b["type"] == "tool_result" for b in blocks[: len(results)]), "results must come first"
            )
            waiting = [block["id"] for block in blocks if block["type"] == "tool_use"]
            for block in blocks:
                if block["type"] == "thinking":
                    expected = Anthropic.signature(body, messages[:i], block["thinking"])
                    require(
                        block["signature"] == expected, f"messages.{i}: invalid signature in thinking block"
                    )
        require(not waiting, f"calls without a result: {waiting}")

    @staticmethod
    def reply(body, turn, number):
        content = []
        if turn.thinking:
            signature = Anthropic.signature(body, body["messages"], turn.thinking)
            content.append({"type": "thinking", "thinking": turn.thinking, "signature": signature})
        if turn.text:
            content.append({"type": "text", "text": turn.text})
        for i, (name, arguments) in enumerate(turn.calls):
            content.append(
                {"type": "tool_use", "id": f"toolu_{number}_{i}", "name": name, "input": arguments}
            )
        return {
            "id": f"msg_{number}",
            "type": "message",
            "role": "assistant",
            "model": body.get("model"),
            "content": content,
            "stop_reason": turn.stop
            or ("max_tokens" if turn.truncated else "tool_use" if turn.calls else "end_turn"),
            "stop_sequence": None,
            "usage": {"input_tokens": size(body), "output_tokens": size(content)}
            | ({"cache_read_input_tokens": turn.cached} if turn.cached else {}),
        }

    @staticmethod
    def events(reply):
        yield {"type": "message_start", "message": {**reply, "content": [], "stop_reason": None}}
        for index, block in enumerate(reply["content"]):
            if block["type"] == "tool_use":
                empty = {"input": {}}
                deltas = [
                    {"type": "input_json_delta", "partial_json": p}
                    for p in thirds(json.dumps(block["input"]))
                ]
            else:
                empty = {key: "" for key in block if key != "type"}
                deltas = [{"type": f"{key}_delta", key: p} for key in empty for p in pieces(block[key])]
            yield {"type": "content_block_start", "index": index, "content_block": {**block, **empty}}
            yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
            yield {"type": "content_block_stop", "index": index}
        end = {"stop_reason": reply["stop_reason"], "stop_sequence": None}
        yield {"type": "message_delta", "delta": end, "usage": reply["usage"]}
        yield {"type": "message_stop"}


class Gemini:
    @staticmethod
    def signature(call):
        return base64.b64encode(f"{call['name']:_<12.12}".encode().hex().encode()).decode()

    @staticmethod
    def check(body):
        require(body.get("contents"), "contents must not be empty")
        waiting, role = [], None
        for content in body["contents"]:
            answers = [part["functionResponse"] for part in content["parts"] if "functionResponse" in part]
            require([answer["name"] for answer in answers] == waiting, f"expected responses for {waiting}")
            require(all(isinstance(a["response"], dict) for a in answers), "response must be an object")
            calls = [part for part in content["parts"] if "functionCall" in part]
            if calls:  # of parallel calls, only the first is signed
                require(role not in (None, "model"), "a function call must follow a user turn or a response")
                expected = Gemini.signature(calls[0]["functionCall"])
                require(
                    calls[0].get("thoughtSignature") == expected, "a call is missing its thought signature"
                )
            waiting, role = [part["functionCall"]["name"] for part in calls], content.get("role", "user")
        require(not waiting, f"calls without a response: {waiting}")

    @staticmethod
    def reply(body, turn, number):
        parts = [{"text": turn.thinking, "thought": True}] if turn.thinking else []
        parts += [{"text": turn.text}] if turn.text else []
        for i, (name, arguments) in enumerate(turn.calls):
            call = {"name": name, "args": arguments}
            parts.append({"functionCall": call} | ({} if i else {"thoughtSignature": Gemini.signature(call)}))
        reason = "MAX_TOKENS" if turn.truncated else "STOP"
        return {
            "responseId": f"resp_{number}",
            "candidates": [
                {"index": 0, "content": {"role": "model", "parts": parts}, "finishReason": reason}
            ],
            "usageMetadata": {"promptTokenCount": size(body), "candidatesTokenCount": size(parts)},
        }

    @staticmethod
    def events(reply):
        [candidate] = reply["candidates"]
        parts = []
        for part in candidate["content"]["parts"]:
            parts += [{**part, "text": piece} for piece in pieces(part["text"])] if "text" in part else [part]
        for part in parts[:-1]:
            yield {"candidates": [{"index": 0, "content": {"role": "model", "parts": [part]}}]}
        yield {**reply, "candidates": [{**candidate, "content": {"role": "model", "parts": parts[-1:]}}]}


class Interactions:
    @staticmethod
    def check(body):
        steps = body["input"] if isinstance(body["input"], list) else []
        called = {step["id"] for step in steps if step["type"] == "function_call"}
        answered = {step["call_id"] for step in steps if step["type"] == "function_result"}
        require(body.get("previous_interaction_id") or called == answered, "calls and results do not pair")

    @staticmethod
    def reply(body, turn, number):
        steps = [{"type": "model_output", "content": [{"type": "text", "text": turn.text}]}] * bool(turn.text)
        for i, (name, arguments) in enumerate(turn.calls):
            steps.append(
                {"type": "function_call", "id": f"fc_{number}_{i}", "name": name, "arguments": arguments}
            )
        return {
            "id": f"interaction_{number}",
            "model": body.get("model"),
            "status": "requires_action" if turn.calls else "completed",
            "steps": steps,
            "usage": {
                "total_input_tokens": size(body),
                "total_cached_tokens": turn.cached,
                "total_output_tokens": size(steps),
            },
        }

    @staticmethod
    def events(reply):
        yield {
            "event_type": "interaction.created",
            "interaction": {"id": reply["id"], "status": "in_progress"},
        }
        yield {"event_type": "interaction.completed", "interaction": {**reply, "steps": None}}


class Bedrock:
    STREAM_TYPE = "application/vnd.amazon.eventstream"

    @staticmethod
    def check(body):
        require(body.get("messages"), "messages must not be empty")
        waiting, role = [], "assistant"
        for message in body["messages"]:
            require(
                message["role"] != role, "A conversation must alternate between user and assistant roles."
            )
            answers = [block["toolResult"] for block in message["content"] if "toolResult" in block]
            require(
                sorted(a["toolUseId"] for a in answers) == sorted(waiting), f"expected results for {waiting}"
            )
            require(all(len(part) == 1 for a in answers for part in a["content"]), "a block has one key")
            waiting = [block["toolUse"]["toolUseId"] for block in message["content"] if "toolUse" in block]
            role = message["role"]
        require(not waiting, f"calls without a result: {waiting}")

    @staticmethod
    def reply(body, turn, number):
        thinking = {"reasoningText": {"text": turn.thinking, "signature": f"sealed-{number}"}}
        content = [{"reasoningContent": thinking}] if turn.thinking else []
        content += [{"text": turn.text}] if turn.text else []
        for i, (name, arguments) in enumerate(turn.calls):
            content.append(
                {"toolUse": {"toolUseId": f"tooluse_{number}_{i}", "name": name, "input": arguments}}
            )
        asked, said = size(body), size(content)
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": "max_tokens" if turn.truncated else "tool_use" if turn.calls else "end_turn",
            "usage": {"inputTokens": asked, "outputTokens": said, "totalTokens": asked + said},
            "metrics": {"latencyMs": 1},
        }

    @staticmethod
    def events(reply):
        yield "messageStart", {"role": "assistant"}
        for index, block in enumerate(reply["output"]["message"]["content"]):
            at = {"contentBlockIndex": index}
            if call := block.get("toolUse"):
                start = {"toolUse": {"toolUseId": call["toolUseId"], "name": call["name"]}}
                yield "contentBlockStart", {**at, "start": start}
                deltas = [{"toolUse": {"input": piece}} for piece in thirds(json.dumps(call["input"]))]
            elif "text" in block:
                deltas = [{"text": piece} for piece in pieces(block["text"])]
            else:
                thinking = block["reasoningContent"]["reasoningText"]
                deltas = [{"reasoningContent": {key: value}} for key, value in thinking.items()]
            yield from (("contentBlockDelta", {**at, "delta": delta}) for delta in deltas)
            yield "contentBlockStop", at
        yield "messageStop", {"stopReason": reply["stopReason"]}
        yield "metadata", {"usage": reply["usage"], "metrics": reply["metrics"]}

    @staticmethod
    def encoded(event):
        """One frame of Amazon's event stream: two lengths, headers and a payload, with two checksums."""
        kind, payload = event[0], json.dumps(event[1]).encode()
        fields = {":event-type": kind, ":content-type": "application/json", ":message-type": "event"}
        headers = b"".join(
            struct.pack(f">B{len(name)}sBH", len(name), name.encode(), 7, len(value)) + value.encode()
            for name, value in fields.items()
        )
        lengths = struct.pack(">II", len(headers) + len(payload) + 16, len(headers))
        frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + payload
        return frame + struct.pack(">I", zlib.crc32(frame))


class Ollama:
    STREAM_TYPE = "application/x-ndjson"

    @staticmethod
    def check(body):
        for message in body.get("messages", ()):
            require(isinstance(message.get("content", ""), str), "content must be a string")
            for call in message.get("tool_calls") or ():
                require(isinstance(call["function"]["arguments"], dict), "arguments must be an object")

    @staticmethod
    def reply(body, turn, number):
        message = {"role": "assistant", "content": turn.text}
        if turn.thinking:
            message["thinking"] = turn.thinking
        if turn.calls:
            message["tool_calls"] = [{"function": {"name": n, "arguments": given}} for n, given in turn.calls]
        return {
            "model": body.get("model"),
            "message": message,
            "done": True,
            "done_reason": "length" if turn.truncated else "stop",
            "prompt_eval_count": size(body),
            "eval_count": size(message),
        }

    @staticmethod
    def events(reply):
        for piece in pieces(reply["message"]["content"]):
            yield {"model": reply["model"], "message": {"role": "assistant", "content": piece}, "done": False}
        yield {**reply, "message": {**reply["message"], "content": ""}}

    @staticmethod
    def encoded(event):
        return json.dumps(event).encode() + b"\n"
