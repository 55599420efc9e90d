"""The same arithmetic on a CPU, in the model's own precision, through oneDNN's faster kernels."""

from typing import Any

import torch
import transformers
from transformers.activations import GELUTanh
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

TYPICAL_ROWS = 16
FEW_QUERIES = 64
CAUSAL_BLOCK = 192
"""Causal attention takes this many queries at a time, and skips the keys that come after them."""


def speed_up(model: Any) -> None:
    if model.device.type != "cpu" or torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return
    if not torch.backends.mkldnn.is_available() or not _supported(model.dtype):
        return
    for name in [name for name, module in model.named_modules() if type(module) is torch.nn.Linear]:
        model.set_submodule(name, PackedLinear(model.get_submodule(name)))
    for module in list(model.modules()):
        if isinstance(getattr(module, "activation_fn", None), GELUTanh):
            module.fc1.activation, module.activation_fn = ("gelu", [], "tanh"), torch.nn.Identity()
    # torch's own attention multiplies through MKL, which leaves AVX-512 unused on AMD's processors.
    if torch.backends.cpu.get_cpu_capability() == "AVX512" and "AMD" in torch.cpu.get_capabilities()["cpu_name"]:
        use_onednn_attention(model)


def _supported(precision: torch.dtype) -> bool:
    return precision == torch.float32 or (precision == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())


class PackedLinear(torch.nn.Module):
    """A linear layer whose weights are laid out for oneDNN once, not at every call, as torch.compile does."""

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), TYPICAL_ROWS)
        self.bias = None if linear.bias is None else linear.bias.detach().clone()
        self.activation: tuple[str, list[float], str] = ("none", [], "")

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, *self.activation)


def use_onednn_attention(model: Any) -> None:
    transformers.AttentionInterface.register("onednn", _attention)
    transformers.AttentionMaskInterface.register("onednn", sdpa_mask)
    model.set_attn_implementation("onednn")


def _attention(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, attention_mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    """softmax(scaling * query key' + mask) value. Inputs are batch by heads by positions by width."""
    batch, heads, length, width = query.shape
    if length == 1:
        # In bfloat16, a product with one row is several times slower than one with all the heads that share a key.
        output = torch.nn.functional.scaled_dot_product_attention(
            query.reshape(batch, key.shape[1], -1, width), key, value, attention_mask, scale=options["scaling"]
        )
        return output.reshape(batch, 1, heads, width), None
    if batch > 1 or length < FEW_QUERIES:
        return sdpa_attention_forward(module, query, key, value, attention_mask, **options)
    causal = options.get("is_causal", module.is_causal)
    earlier = key.shape[2] - length
    if attention_mask is None and causal:
        attention_mask = torch.ones(1, 1, length, key.shape[2], dtype=torch.bool).tril(earlier)
    # A language model's scores are large, and bfloat16 would round them coarsely.
    precision = torch.float32 if causal else query.dtype
    # Heads that share their keys go through one product.
    queries = (query[0].to(precision) * options["scaling"]).unflatten(0, (key.shape[1], -1))
    keys, values = key[0].to(precision), value[0].to(precision)
    output = query.new_empty(length, *queries.shape[:2], width)
    block = CAUSAL_BLOCK if causal else length
    for start in range(0, length, block):
        rows, seen = slice(start, start + block), slice(earlier + start + block)
        bias = None if attention_mask is None else torch.where(attention_mask[0, 0, rows, seen], 0.0, -torch.inf)
        for group in range(len(keys)):
            scores = _product(queries[group, :, rows], keys[group, seen])
            if bias is not None:
                scores += bias
            output[rows, group] = _product(torch.softmax(scores, -1, out=scores), values[group, seen].T).transpose(0, 1)
    return output.view(1, length, heads, width), None


def _product(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """left right'"""
    return torch.ops.mkldnn._linear_pointwise(left.contiguous(), right.contiguous(), None, "none", [], "")
