"""Makes crates/ingest/src/redact/tokens.tsv from the rules of Betterleaks.

    python3 scripts/token_shapes.py betterleaks/config/betterleaks.toml > crates/ingest/src/redact/tokens.tsv

It takes the rules for tokens that start with a fixed prefix. The others look for a label near a
value, which the redactor does itself.
"""

import re
import sys
import tomllib

# What a rule demands after its token. The redactor takes the rest of the word instead.
ENDING = r"""(?:\\?['"\x60]|[\s;]|\\[nr]|$)"""
OPENING = re.compile(r"(?:\(\?i\)|\\b|\((?!\?))*")
NEEDS_CONTEXT = re.compile(r"\\s|\\n| |://|\(\?:\.\|")
# A letter, a choice of plain words, or a short list of letters, that no count follows.
PIECE = re.compile(
    r"(?:([\w~:-]|\\[.+-])|\(\?:([\w|-]+)\)|\[([A-Za-z]{2,3})\])(?![?*+{])"
)
MIN_PREFIX = 3
MAX_PREFIX = 8


def prefixes(pattern: str) -> list[str]:
    """The ways in which a match can start, in lower case."""
    opening = OPENING.match(pattern)
    rest = pattern[opening.end() if opening else 0 :]
    found = [""]
    while min(map(len, found)) < MAX_PREFIX and (piece := PIECE.match(rest)):
        letter, words, letters = piece.groups()
        choices = (
            [letter[-1]] if letter else words.split("|") if words else list(letters)
        )
        found = [start + choice for start in found for choice in choices]
        rest = rest[piece.end() :]
    return sorted({start.lower()[:MAX_PREFIX] for start in found})


def main(path: str) -> None:
    with open(path, "rb") as file:
        rules = tomllib.load(file)["rules"]
    print(
        "# Made by scripts/token_shapes.py from the rules of Betterleaks: see LICENSE-BETTERLEAKS."
    )
    for rule in rules:
        pattern = rule.get("regex", "").removesuffix(ENDING)
        if (
            rule.get("confidence") != "high"
            or rule.get("skipReport")
            or NEEDS_CONTEXT.search(pattern)
        ):
            continue
        starts = prefixes(pattern)
        # A rule with several alternatives names the start of each among its keywords.
        if "|" in pattern:
            others = [
                word for word in rule["keywords"] if f"|{word}" in pattern.lower()
            ]
            starts = sorted({*starts, *(word[:MAX_PREFIX] for word in others)})
        if min(map(len, starts)) >= MIN_PREFIX:
            print(rule["id"], " ".join(starts), pattern, sep="\t")


if __name__ == "__main__":
    main(sys.argv[1])
