"""Trains a small network, quantizes it, and checks the result on simulated hardware."""

import torch
from torch import nn

import lockstep

torch.manual_seed(0)
# Noisy pictures of four shapes: a row, a column and the two diagonals.
row, diagonal = torch.eye(8)[:, 3:4].expand(8, 8), torch.eye(8)
shapes = torch.stack([row, row.T, diagonal, diagonal.flip(0)])
labels = torch.randint(4, (512,))
images = (shapes[labels] + 0.4 * torch.randn(512, 8, 8)).unsqueeze(1)

features = nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU())
model = nn.Sequential(features, nn.MaxPool2d(2), nn.Flatten(), nn.Linear(64, 4))
optimizer = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(40):
    optimizer.zero_grad()
    loss = nn.functional.cross_entropy(model(images[32:]), labels[32:])
    torch.autograd.backward(loss)
    optimizer.step()

unseen = images[:32]
program = lockstep.from_torch(model.eval(), (unseen,))
quantized = lockstep.quantize(program, images[32:])
print(quantized.report)

report = lockstep.check(quantized, inputs=[unseen], paths=["rtl"], dsp=64, sets=0)
print(report)
scores = lockstep.compile(quantized)(unseen)
accuracy = (scores.argmax(1) == labels[:32]).float().mean()
print(f"accuracy on unseen images, in integers: {accuracy:.0%}")
assert report.verdict == "agree"
assert accuracy > 0.9
