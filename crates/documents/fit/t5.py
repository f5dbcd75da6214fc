"""Flan-T5 with a low-rank adapter (LoRA), run as far as the first token of its reply.

Transformers' own pass spends half its time on padding, which matters on a CPU.
"""

import math
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import gelu, linear, rms_norm, scaled_dot_product_attention
from transformers import AutoModelForSeq2SeqLM

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# The most that keeps the adapter under 1 MB.
RANK = 2
HEADS = 12


class AdaptedT5:
    def __init__(self, base: str, yes: int, no: int) -> None:
        model = AutoModelForSeq2SeqLM.from_pretrained(base).requires_grad_(False).to(DEVICE)
        self.words = model.shared.weight
        self.yes = model.lm_head.weight[yes] - model.lm_head.weight[no]
        self.position_bias = model.encoder.block[0].layer[0].SelfAttention.compute_bias
        self.blocks = model.config.num_layers
        self.weights: dict[str, Tensor] = {}
        self.adapters: dict[str, tuple[Tensor, Tensor, float]] = {}
        for name, module in model.named_modules():
            if name.endswith("layer_norm"):
                self.weights[name] = module.weight
            elif isinstance(module, torch.nn.Linear):
                self.weights[name] = module.weight.bfloat16()
                if name.startswith("encoder.") or ("EncDec" in name and not name.endswith(".k")):
                    outputs, inputs = module.weight.shape
                    a = torch.randn(RANK, inputs, device=DEVICE) / math.sqrt(inputs)
                    b = torch.zeros(outputs, RANK, device=DEVICE)
                    # T5's matrices differ twentyfold in size, and each should move by a like share.
                    scale = 3 * float(module.weight.std())
                    self.adapters[name] = (a.requires_grad_(), b.requires_grad_(), scale)

    def parameters(self) -> list[Tensor]:
        return [it for a, b, _ in self.adapters.values() for it in (a, b)]

    def save(self, file: Path) -> None:
        tensors: dict[str, Tensor] = {}
        for name, (a, b, scale) in self.adapters.items():
            tensors |= {f"{name}.lora_A.weight": a, f"{name}.lora_B.weight": scale * b}
        save_file({name: it.detach().half().cpu() for name, it in tensors.items()}, file)

    def project(self, name: str, rows: Tensor) -> Tensor:
        output = linear(rows, self.weights[name])
        if name not in self.adapters:
            return output
        a, b, scale = self.adapters[name]
        return output.addmm_(linear(rows, a.bfloat16()), (scale * b).bfloat16().T)

    def norm(self, name: str, rows: Tensor) -> Tensor:
        return rms_norm(rows, rows.shape[-1:], self.weights[name], 1e-6).bfloat16()

    def feed_forward(self, layer: str, rows: Tensor) -> Tensor:
        normed = self.norm(f"{layer}.layer_norm", rows)
        gate, up = (self.project(f"{layer}.DenseReluDense.wi_{at}", normed) for at in (0, 1))
        return self.project(f"{layer}.DenseReluDense.wo", gelu(gate, approximate="tanh") * up)

    def encode(self, prompts: list[list[int]]) -> list[Tensor]:
        lengths = [len(it) for it in prompts]
        bias = self.position_bias(max(lengths), max(lengths))
        rows = self.words[[token for prompt in prompts for token in prompt]]

        def attend(*parts: Tensor) -> Tensor:
            length = len(parts[0])
            q, k, v = (it.view(1, length, HEADS, -1).transpose(1, 2) for it in parts)
            mixed = scaled_dot_product_attention(q, k, v, bias[..., :length, :length], scale=1)
            return mixed.transpose(1, 2).reshape(length, -1)

        for block in range(self.blocks):
            layer = f"encoder.block.{block}.layer"
            normed = self.norm(f"{layer}.0.layer_norm", rows)
            parts = (self.project(f"{layer}.0.SelfAttention.{it}", normed) for it in "qkv")
            mixed = torch.cat(list(map(attend, *(it.split(lengths) for it in parts))))
            rows = rows + self.project(f"{layer}.0.SelfAttention.o", mixed)
            rows = rows + self.feed_forward(f"{layer}.1", rows)
        return list(self.norm("encoder.final_layer_norm", rows).split(lengths))

    def log_odds(self, prompts: list[list[int]]) -> Tensor:
        """Of "yes" against "no", for each prompt."""
        encoded = torch.nn.utils.rnn.pad_sequence(self.encode(prompts), batch_first=True).float()
        is_padding = (encoded == 0).all(2)[:, None]
        count, _, width = encoded.shape
        # T5 starts its reply with token 0.
        rows = self.words[[0] * count]
        for block in range(self.blocks):
            layer = f"decoder.block.{block}.layer"
            # One token attends only to itself.
            own = self.project(
                f"{layer}.0.SelfAttention.v", self.norm(f"{layer}.0.layer_norm", rows)
            )
            rows = rows + self.project(f"{layer}.0.SelfAttention.o", own)
            # With one query, projecting it and the mix costs less than projecting keys and values.
            cross = f"{layer}.1.EncDecAttention"
            query = self.project(f"{cross}.q", self.norm(f"{layer}.1.layer_norm", rows))
            keys = self.weights[f"{cross}.k"].view(HEADS, -1, width)
            sought = torch.einsum("nhd,hdw->nhw", query.view(count, HEADS, -1), keys).float()
            shares = (sought @ encoded.mT).masked_fill(is_padding, -math.inf).softmax(2)
            values = self.project(f"{cross}.v", (shares @ encoded).flatten(0, 1).bfloat16())
            mixed = values.view(count, HEADS, HEADS, -1).diagonal(0, 1, 2).mT.flatten(1)
            rows = rows + self.project(f"{cross}.o", mixed)
            rows = rows + self.feed_forward(f"{layer}.2", rows)
        return self.norm("decoder.final_layer_norm", rows).float() @ self.yes
