"""Layers for an x86 CPU, on oneDNN's kernels with weights that are packed once.

They take and give fp32, so they can stand in for any model's own.
"""

import torch
from torch import Tensor, nn

USUAL_ROWS = 256  # oneDNN lays out the weights for about so many


def has_kernels(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


class PackedLinear(nn.Module):
    """Its products are in fp32 or bf16. With AMD's AVX-512, even fp32 is twice as fast as torch's."""

    def __init__(self, linear: nn.Linear, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias  # some models read these themselves
        self.dtype = dtype
        self.packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.to(dtype), USUAL_ROWS)

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens.to(self.dtype).contiguous()
        return torch.ops.mkldnn._linear_pointwise(tokens, self.packed, self.bias, "none", [], "").float()


class ChannelsLastConv(nn.Module):
    """A 1-D convolution in the layout that oneDNN is quickest in, with its products in fp32 or bf16."""

    def __init__(self, conv: nn.Conv1d, dtype: torch.dtype) -> None:
        super().__init__()
        self.weight = conv.weight[:, :, None].to(dtype, memory_format=torch.channels_last)
        self.bias = None if conv.bias is None else conv.bias.to(dtype)
        self.stride = conv.stride  # some models read this themselves
        self.shape = (1, *conv.stride), (0, *conv.padding), (1, *conv.dilation), conv.groups

    def forward(self, steps: Tensor) -> Tensor:
        steps = steps[:, :, None].to(self.weight.dtype, memory_format=torch.channels_last)
        return torch.conv2d(steps, self.weight, self.bias, *self.shape)[:, :, 0].float()
