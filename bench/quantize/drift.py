"""How far quantized networks are from PyTorch, on inputs that calibration did not see."""

import sys
from collections.abc import Callable
from importlib import metadata
from pydoc_data.topics import topics
from typing import Any

import numpy as np
import timm
import torch
import transformers
from PIL import Image

import lockstep

Schemes = dict[str, dict[str, Any]]

PICTURES = [
    *("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg"),
    *("motorcycle_left.png", "camera.png", "coins.png", "brick.png"),
    *("grass.png", "horse.png", "clock_motion.png", "ihc.png"),
    *("retina.jpg", "text.png", "hubble_deep_field.jpg", "moon.png"),
]
PER_TOKEN = {"activations": "per-token"}


class FirstOutput(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: torch.Tensor) -> Any:
        return self.model(tokens)[0]


def compare(name: str, model: Any, seen: torch.Tensor, unseen: torch.Tensor, how: Schemes) -> None:
    program = lockstep.from_torch(model.eval(), (unseen[:1],))
    with torch.no_grad():
        exact = model(unseen)
    for scheme, options in how.items():
        quantized = lockstep.quantize(program, seen, **options)
        with lockstep.compile(quantized) as function:
            actual = torch.cat([function(each) for each in torch.split(unseen, 1)])
        if quantized.quantization:
            actual = quantized.dequantize_outputs(actual)
        error = (actual - exact).norm() / exact.norm()
        same = actual.argmax(-1) == exact.argmax(-1)
        print(f"{name:9}{scheme:16}error {error:6.1%}   same argmax {same.sum()}/{same.numel()}")


def resnet18() -> None:
    folder = metadata.distribution("scikit-image").locate_file("skimage/data")
    pictures = [
        Image.open(f"{folder}/{name}").convert("RGB").resize((224, 224)) for name in PICTURES
    ]
    model: Any = timm.create_model("resnet18.a1_in1k", pretrained=True)
    pixels = (np.array(pictures) / 255 - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
    images = torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2).contiguous()
    compare("resnet18", model, images[::2], images[1::2], {"static W8A8": {}})


def english(model: str, rows: int, length: int) -> torch.Tensor:
    """From the chapter on the execution model in Python's own manual."""
    text = " ".join(topics["execmodel"].split()[8:400])
    tokens = transformers.AutoTokenizer.from_pretrained(model)(text)["input_ids"]
    return torch.tensor(tokens[: rows * length]).view(rows, length)


def minilm() -> None:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    tokens = english(name, 8, 32)
    schemes: Schemes = {
        "static W8A8": {},
        "per-token W8A8": PER_TOKEN,
        "per-token W4A8": {**PER_TOKEN, "weight_bits": 4},
    }
    model = FirstOutput(transformers.AutoModel.from_pretrained(name))
    compare("minilm", model, tokens[::2], tokens[1::2], schemes)


def gpt2() -> None:
    name = "openai-community/gpt2"
    tokens = english(name, 9, 32)
    blocks = {**PER_TOKEN, "half": "*.lm_head"}
    schemes: Schemes = {"per-token W8A8": blocks, "per-token W4A8": {**blocks, "weight_bits": 4}}
    model = FirstOutput(transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False))
    compare("gpt2", model, tokens[:1], tokens[1:], schemes)


NETWORKS: dict[str, Callable[[], None]] = {each.__name__: each for each in (resnet18, minilm, gpt2)}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(NETWORKS):
        sys.exit(f"there is no network {', '.join(unknown)}; there are {', '.join(NETWORKS)}")
    for chosen in sys.argv[1:] or NETWORKS:
        NETWORKS[chosen]()
