"""Counts and prices what a client sends, as an API with a prompt cache would."""

import json
from dataclasses import dataclass, field
from typing import Any

CHARACTERS_PER_TOKEN = 4
OUTPUT_TOKENS = 40
# Dollars for a million tokens of claude-opus-4-8.
READ, WRITE, OUTPUT = 0.5, 6.25, 25.0


def plain(value: Any) -> Any:
    """Without the cache's markers, which move from one request to the next."""
    if isinstance(value, dict):
        return {key: plain(it) for key, it in value.items() if key != "cache_control"}
    return [plain(it) for it in value] if isinstance(value, list) else value


def blocks(body: dict[str, Any]) -> list[str]:
    parts = [*body.get("tools", []), *body.get("system", [])]
    for message in body["messages"]:
        content = message["content"]
        is_text = isinstance(content, str)
        parts += [{"type": "text", "text": content}] if is_text else content
    sent = (it for it in parts if not it.get("defer_loading"))
    return [json.dumps(plain(it), sort_keys=True) for it in sent]


@dataclass
class Meter:
    usd: float = 0
    peak: int = 0
    cached: set[int] = field(default_factory=set)

    def usage(self, body: dict[str, Any]) -> dict[str, int]:
        """The longest run of blocks that an earlier request began with is read from the cache."""
        prefix = characters = read = 0
        for block in blocks(body):
            prefix, characters = hash((prefix, block)), characters + len(block)
            if prefix in self.cached:
                read = characters // CHARACTERS_PER_TOKEN
            self.cached.add(prefix)
        tokens = characters // CHARACTERS_PER_TOKEN
        written = tokens - read
        self.usd += (read * READ + written * WRITE + OUTPUT_TOKENS * OUTPUT) / 1e6
        self.peak = max(self.peak, tokens)
        return {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": written,
        }
