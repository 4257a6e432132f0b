"""python -m nano.pretrain RECIPE.json FOLDER: trains one nano model, and saves it as a Hugging Face folder."""

import json
import math
import random
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import Qwen3Config, Qwen3ForCausalLM
from transformers.utils import logging as transformers_logging

from trainwright_runtime.schemas import Body, Json

from .tokenizer import ASSISTANT, END, build_tokenizer

IGNORED = -100
HEADS = 4
WARMUP_STEPS = 50


class Recipe(Body):
    width: int
    layers: int
    tied_head: bool
    context_tokens: int
    steps: int
    batch_size: int
    learning_rate: float
    isolate: str
    split_after: str
    transcripts: list[Json]


def build_model(recipe: Recipe, tokenizer: Any) -> Any:
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=recipe.width,
        intermediate_size=recipe.width * 2,
        num_hidden_layers=recipe.layers,
        num_attention_heads=HEADS,
        num_key_value_heads=HEADS,
        head_dim=recipe.width // HEADS,
        max_position_embeddings=recipe.context_tokens,
        tie_word_embeddings=recipe.tied_head,
        eos_token_id=tokenizer.eos_token_id,
    )
    return Qwen3ForCausalLM(config)


def assistant_labels(token_ids: list[int], assistant_id: int, end_id: int) -> Tensor:
    labels, is_speaking = [], False
    for token in token_ids:
        labels.append(token if is_speaking else IGNORED)
        is_speaking = token == assistant_id or (is_speaking and token != end_id)
    return torch.tensor(labels)


def fit(model: Any, examples: list[tuple[Tensor, Tensor]], recipe: Recipe) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=recipe.learning_rate, betas=(0.9, 0.98))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min(1, (step + 1) / WARMUP_STEPS) * (1 + math.cos(math.pi * step / recipe.steps)) / 2
    )
    rng = random.Random(0)
    for step in range(1, recipe.steps + 1):
        ids, labels = zip(*rng.sample(examples, recipe.batch_size), strict=True)
        loss = model(
            input_ids=pad_sequence(list(ids), batch_first=True),
            labels=pad_sequence(list(labels), batch_first=True, padding_value=IGNORED),
            use_cache=False,
        ).loss
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 200 == 0:
            print(f"  step {step} of {recipe.steps}: loss {loss.item():.4f}", file=sys.stderr)


def main(recipe_file: Path, folder: Path) -> None:
    # One thread, because the order of a parallel sum would change the weights from machine to machine.
    torch.set_num_threads(1)
    torch.manual_seed(0)
    transformers_logging.disable_progress_bar()
    recipe = Recipe.model_validate(json.loads(recipe_file.read_text()))

    renderer = build_tokenizer([], recipe.isolate, recipe.split_after)
    texts = [renderer.apply_chat_template(t["messages"], tools=t["tools"], tokenize=False) for t in recipe.transcripts]
    tokenizer = build_tokenizer(texts, recipe.isolate, recipe.split_after)
    markers = tokenizer.convert_tokens_to_ids([ASSISTANT, END])
    examples = [(torch.tensor(ids), assistant_labels(ids, *markers)) for ids in tokenizer(texts).input_ids]

    model = build_model(recipe, tokenizer)
    longest = max(len(ids) for ids, _ in examples)
    print(f"  {model.num_parameters():,} parameters; transcripts of up to {longest} tokens", file=sys.stderr)
    fit(model, examples, recipe)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
