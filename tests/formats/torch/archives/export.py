"""Writes the archives beside it. Needs PyTorch 2.13, which the tests do not: `python export.py`."""

import io
import json
import zipfile
from pathlib import Path

import torch
from torch import nn
from torch._higher_order_ops import map as torch_map
from torch._higher_order_ops import scan, while_loop
from torch.export import Dim, export

HERE = Path(__file__).resolve().parent


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 2, 3, padding=1)
        self.norm = nn.BatchNorm2d(2)

    def forward(self, x):
        return x + torch.relu(self.norm(self.conv(x)))


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.blocks = nn.Sequential(Block(), Block())
        self.head = nn.Linear(2, 3)

    def forward(self, image):
        return self.head(self.blocks(image).mean((2, 3)))


class Gate(nn.Module):
    def __init__(self, limit):
        super().__init__()
        self.linear, self.limit = nn.Linear(4, 4), limit

    def forward(self, x):
        def large(x):
            return torch.cond(x.max() > 9, lambda x: x.sin(), lambda x: x.cos(), (self.linear(x),))

        return torch.cond(x.sum() > self.limit, large, lambda x: x * 2, (x,))


class Power(nn.Module):
    def forward(self, x, n, factor):
        return while_loop(lambda i, y: i < n, lambda i, y: (i + 1, y * factor), (torch.tensor(0), x))[1]


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell = nn.Linear(4, 4)

    def forward(self, state, steps):
        def step(state, x):
            following = torch.tanh(self.cell(state) + x)
            return following, following.sum()

        return scan(step, state, steps)


class Assorted(nn.Module):
    """Sizes as values, lists, keywords, a region that is no control flow, and a buffer that changes."""

    def __init__(self):
        super().__init__()
        self.register_buffer("calls", torch.zeros(1))
        self.offsets = torch.tensor([1.0, 2.0])

    def forward(self, x, scale: int, *, mask):
        self.calls.add_(1)
        left, right = x.split(2, dim=1)
        with torch.no_grad():
            frozen = left.exp()
        values, places = torch.cat([frozen, right + self.offsets], 1).topk(2)
        rows = torch_map(lambda row, shift: row + shift, values, self.offsets)
        picked = x[:, places[0]].masked_fill(mask, float("-inf")).to(torch.float16)
        flat = torch.cond(x.shape[0] > 4, lambda x: x + 1, lambda x: x - 1, (x,)).reshape(x.shape[0] * 4)
        return {"rows": rows * scale, "picked": picked, "flat": flat, "noise": torch.rand(2), "none": None}


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(8, 4)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(4, 2, 8, batch_first=True), 2)

    def forward(self, tokens):
        return self.encoder(self.embed(tokens))


def save(name, program):
    """With paths cut to file names, and compressed."""
    written = io.BytesIO()
    torch.export.save(program, written)
    folders = (HERE, Path(torch.__file__).parent.parent)
    with zipfile.ZipFile(written) as old, zipfile.ZipFile(HERE / name, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            data = old.read(member)
            for folder in folders if member.endswith(".json") else ():
                data = data.replace(json.dumps(f"{folder}/")[1:-1].encode(), b"")
            new.writestr(member, data)


def seeded(module, *arguments):
    torch.manual_seed(0)
    return module(*arguments).eval()


batch = Dim("batch")
net = export(seeded(Net), (torch.ones(3, 2, 4, 4),), dynamic_shapes=({0: batch},))
save("net.pt2", net)
save("net_decomposed.pt2", net.run_decompositions())
retrained = seeded(Net)
retrained.head.bias.data += 1
save("net_retrained.pt2", export(retrained, (torch.ones(3, 2, 4, 4),), dynamic_shapes=({0: batch},)))
save("gate.pt2", export(seeded(Gate, 0), (torch.ones(2, 4),)))
save("gate_other_limit.pt2", export(seeded(Gate, 5), (torch.ones(2, 4),)))
save("power.pt2", export(Power(), (torch.ones(4), torch.tensor(3), torch.ones(4))))
save("recurrent.pt2", export(seeded(Recurrent).requires_grad_(False), (torch.ones(4), torch.ones(5, 4))))
mask = {"mask": torch.ones(2, dtype=torch.bool)}
shapes = {"x": {0: batch}, "scale": None, "mask": None}
save("assorted.pt2", export(Assorted(), (torch.ones(3, 4), 2), mask, dynamic_shapes=shapes))
save("attention.pt2", export(seeded(Attention), (torch.ones(1, 3, dtype=torch.long),)))
