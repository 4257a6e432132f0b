"""Loads base models, and makes trainable copies of them."""

import copy
import hashlib
import math
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from peft import LoraConfig, inject_adapter_in_model
from transformers import AutoModelForCausalLM, AutoTokenizer

from .chat import ChatFormat
from .errors import RefusedError
from .schemas import Lora

BUNDLED_MODELS = Path(__file__).parent.parent / "models"
MODEL_FILES = ["*.json", "*.safetensors", "*.jinja", "*.txt", "*.model"]


@dataclass(frozen=True, eq=False)
class Base:
    name: str
    revision: str
    model: Any
    chat: ChatFormat

    @property
    def context_tokens(self) -> int:
        return int(self.model.config.max_position_embeddings)


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


class ModelLibrary:
    def __init__(self, device: torch.device) -> None:
        self.device = device
        self._lock = threading.Lock()
        self._load_cached = lru_cache(maxsize=3)(self._load)

    def get(self, name: str) -> Base:
        with self._lock:
            return self._load_cached(name)

    def _load(self, name: str) -> Base:
        folder, revision = _locate(name)
        half = self.device.type == "cuda" and torch.cuda.is_bf16_supported()
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.bfloat16 if half else torch.float32)
        model.to(self.device).eval().requires_grad_(False)
        tokenizer = AutoTokenizer.from_pretrained(folder)
        if not tokenizer.chat_template:
            raise RefusedError("bad_model", f'The model "{name}" has no chat template.')
        declared = model.generation_config.eos_token_id
        stop_ids = {tokenizer.eos_token_id, *(declared if isinstance(declared, list) else [declared])}
        return Base(name, revision, model, ChatFormat(tokenizer, frozenset(stop_ids - {None})))


def _locate(name: str) -> tuple[Path, str]:
    bundled = {folder.name: folder for folder in BUNDLED_MODELS.iterdir() if folder.is_dir()}
    if name in bundled:
        digest = hashlib.sha256()
        for file in sorted(bundled[name].glob("[!.]*")):
            digest.update(file.read_bytes())
        return bundled[name], digest.hexdigest()[:16]

    unknown = f'There is no model "{name}". Use {", ".join(sorted(bundled))} or a Hugging Face id (owner/name).'
    if "/" not in name:
        raise RefusedError("unknown_model", unknown, 404)
    try:
        snapshot = Path(snapshot_download(name, allow_patterns=MODEL_FILES))
    except (RepositoryNotFoundError, HFValidationError) as error:
        raise RefusedError("unknown_model", unknown, 404) from error
    return snapshot, snapshot.name[:16]


def trainable_copy(base: Base, lora: Lora | None, seed: int = 0) -> Any:
    """A model whose training leaves the base untouched. With LoRA it shares the base's frozen tensors."""
    if lora is None:
        return copy.deepcopy(base.model).float().requires_grad_(True)

    shared = {id(tensor): tensor for tensor in (*base.model.parameters(), *base.model.buffers())}
    config = LoraConfig(r=lora.rank, lora_alpha=lora.alpha, target_modules=list(lora.target_modules))
    try:
        model = inject_adapter_in_model(config, copy.deepcopy(base.model, shared))
    except ValueError as error:
        raise RefusedError("bad_lora", f'LoRA does not fit "{base.name}": {error}') from error

    # PEFT draws from the global generator, which other threads share.
    generator = torch.Generator().manual_seed(seed)
    for name, parameter in trainable_parameters(model).items():
        values = torch.zeros(parameter.shape)
        if "lora_A" in name or "lora_embedding_B" in name:
            torch.nn.init.kaiming_uniform_(values, a=math.sqrt(5), generator=generator)
        parameter.data = values.to(parameter.device)
    return model.eval()


def trainable_parameters(model: Any) -> dict[str, torch.nn.Parameter]:
    return {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
