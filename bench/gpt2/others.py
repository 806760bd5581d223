"""Other real networks, checked on RTL by the pipeline that GPT-2 takes."""

import time
from importlib import metadata
from typing import Any

import numpy as np
import timm
import torch
import transformers
from PIL import Image

import lockstep

PICTURES = ("chelsea.png", "astronaut.png", "coffee.png", "rocket.jpg")


def check_on_rtl(program: lockstep.Program, dsp: int) -> dict[str, bool]:
    start = time.monotonic()
    report = lockstep.check(program, paths=["rtl"], sets=0, dsp=dsp, timeout=3600)
    print(report)
    print(f"--dsp {dsp}; checked in {time.monotonic() - start:.0f} s", flush=True)
    return {"it agrees with no host op": bool(report) and not report.paths["rtl"].host_ops}


def smollm2() -> dict[str, bool]:
    """The first block as Transformers has it, and the last norm, on the states of a few words."""
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModel.from_pretrained(name, num_hidden_layers=1, dtype=torch.float32)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    states = model.embed_tokens(
        tokenizer("Water boils when it is hot", return_tensors="pt").input_ids
    )
    program = lockstep.from_torch(
        model.eval(), (), {"inputs_embeds": states.detach(), "use_cache": False}
    )
    return check_on_rtl(lockstep.quantize(program, activations="per-token"), dsp=512)


def resnet18() -> dict[str, bool]:
    folder = metadata.distribution("scikit-image").locate_file("skimage/data")
    pictures = [
        Image.open(f"{folder}/{name}").convert("RGB").resize((224, 224)) for name in PICTURES
    ]
    model: Any = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    pixels = (np.array(pictures) / 255 - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
    images = torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2).contiguous()
    program = lockstep.quantize(lockstep.from_torch(model, (images[:1],)), images)
    return check_on_rtl(program, dsp=1024)
