import torch
from transformers import LlamaConfig, LlamaForCausalLM

from trainwright_runtime.models import products
from trainwright_runtime.models.library import Base, prepared, trainable_copy, trainable_parameters
from trainwright_runtime.schemas import Lora


def test_a_large_model_samples_from_the_logits_that_it_trains_on():
    torch.manual_seed(0)
    sizes = {"hidden_size": 256, "intermediate_size": 512, "num_hidden_layers": 1, "vocab_size": 20_000}
    model = prepared(LlamaForCausalLM(LlamaConfig(**sizes, num_attention_heads=4, attention_bias=True)))
    model.model.layers[0].self_attn.v_proj.bias.normal_()
    base, ids = Base("large", "1", None, model, None), torch.tensor([[5, 6, 7]])
    untrained = model(ids).logits

    for lora in (None, Lora(rank=4, alpha=24, target_modules=["all-linear"])):
        copy = trainable_copy(base, lora)
        for parameter in trainable_parameters(copy).values():
            parameter.data += 0.02 * torch.randn_like(parameter)
        with torch.inference_mode(), torch.profiler.profile() as profile:
            sampled = copy(ids).logits
            assert copy(ids, logits_to_keep=torch.tensor([], dtype=torch.long)).logits.numel() == 0
        assert any("mkldnn" in event.key for event in profile.key_averages()) == products.REPLACES_MKL
        assert torch.allclose(sampled, copy(ids).logits, atol=1e-4)
        assert not torch.allclose(sampled, untrained, atol=0.01)
