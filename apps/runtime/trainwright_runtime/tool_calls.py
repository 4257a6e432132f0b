"""The one parser of model output, shared by training, the eval and the policy."""

import json
import re

from .schemas import Json

CALL = re.compile(r"<tool_call>\s*")
CALL_END = "</tool_call>"
NAME = re.compile(r'"name"\s*:\s*"([^"\\]*)"')
THINKING = re.compile(r"\s*<think>(.*?)(?:</think>|\Z)", re.DOTALL)


def parse_reply(text: str, turn: int = 0) -> Json:
    """An OpenAI-style assistant message. A malformed call is kept, with its raw text as the arguments."""
    message: Json = {"role": "assistant"}
    if thinking := THINKING.match(text):
        message["reasoning_content"] = thinking[1].strip()
        text = text[thinking.end() :]

    content, position = "", 0
    calls: list[Json] = []
    while opening := CALL.search(text, position):
        content += text[position : opening.start()]
        function, position = _read_call(text, opening.end())
        calls.append({"id": f"call_{turn}_{len(calls)}", "type": "function", "function": function})
    message["content"] = (content + text[position:]).strip()
    if calls:
        message["tool_calls"] = calls
    return message


def _read_call(text: str, start: int) -> tuple[Json, int]:
    try:
        # Decoding first lets an argument hold the closing tag, as a file about tool calls would.
        call, json_end = json.JSONDecoder().raw_decode(text, start)
    except (ValueError, RecursionError):
        call, json_end = None, start
    end = text.find(CALL_END, json_end)
    if end < 0:
        end = len(text)
    after = end + len(CALL_END)

    if isinstance(call, dict) and isinstance(call.get("name"), str) and not text[json_end:end].strip():
        arguments = json.dumps(call.get("arguments", {}), ensure_ascii=False)
        return {"name": call["name"], "arguments": arguments}, after
    raw = text[start:end].strip()
    name = NAME.search(raw)
    return {"name": name[1] if name else "", "arguments": raw}, after
