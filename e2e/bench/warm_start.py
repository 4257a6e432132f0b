"""python warm_start.py MODEL TRANSCRIPTS.json TEMPLATE.jinja OUT: teaches a real model just enough to call a tool."""

import json
import sys
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

BATCH, LEARNING_RATE = 2, 2e-4

name, transcripts, template, out = sys.argv[1:]
tokenizer = AutoTokenizer.from_pretrained(name)
tokenizer.chat_template = Path(template).read_text()
model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE, fused=True)
texts = [
    tokenizer.apply_chat_template(each["messages"], tools=each["tools"], tokenize=False)
    for each in json.loads(Path(transcripts).read_text())
]
for start in range(0, len(texts), BATCH):
    batch = tokenizer(texts[start : start + BATCH], padding=True, return_tensors="pt")
    model(**batch, labels=batch.input_ids.masked_fill(batch.attention_mask == 0, -100)).loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
    optimizer.step()
    optimizer.zero_grad()
model.save_pretrained(out)
tokenizer.save_pretrained(out)
