"""A byte-level tokenizer whose other tokens are whole phrases, which keeps an episode to a few hundred."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

END, ASSISTANT = "<|end|>", "<|assistant|>"
SPECIAL_TOKENS = [END, ASSISTANT, "<|system|>", "<|user|>", "<|tool|>"]
CHAT_TEMPLATE = (Path(__file__).parent / "chat_template.jinja").read_text()
SCORE = re.compile(r"\d\.\d+")


def build_tokenizer(texts: Iterable[str], isolate: str, split_after: str) -> Any:
    """Each phrase of `texts` becomes a token. Scores and unseen text fall back to bytes, so any text encodes."""
    splitter = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(isolate), "isolated"),
            pre_tokenizers.Split(Regex(split_after), "merged_with_previous"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    between_specials = re.compile("|".join(map(re.escape, SPECIAL_TOKENS)))
    passages = {passage for text in texts for passage in between_specials.split(text)}
    phrases = {phrase for passage in passages for phrase, _ in splitter.pre_tokenize_str(passage)}
    kept = {phrase for phrase in phrases if not SCORE.fullmatch(phrase)}
    vocabulary = [*SPECIAL_TOKENS, *sorted(kept | set(pre_tokenizers.ByteLevel.alphabet()))]

    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(vocabulary)}, [], ignore_merges=True))
    tokenizer.pre_tokenizer = splitter
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(SPECIAL_TOKENS)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token=END, chat_template=CHAT_TEMPLATE)
