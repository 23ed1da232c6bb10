"""The GPU baseline: skip-gram with negative sampling in plain PyTorch, behind word2vec.c's flags.

It is what a careful user would write: the corpus stays on the device, where pairs and noise are
drawn, and the tables learn by sparse SGD.
"""

import sys
from collections import Counter

import torch
from torch import nn

PAIRS = 8192  # in a step; the summed gradients of many more would diverge on frequent words
RATE = 0.025


def read(path: str, min_count: int) -> tuple[list[bytes], torch.Tensor, torch.Tensor]:
    """Return the words by falling count, and each token's word and line."""
    with open(path, "rb") as text:
        lines = [line.split() for line in text]
    counts = Counter(word for line in lines for word in line)
    words = [word for word, count in counts.most_common() if count >= min_count]
    index = {word: row for row, word in enumerate(words)}
    rows = [[index[word] for word in line if word in index] for line in lines]
    numbers = torch.repeat_interleave(torch.tensor([len(row) for row in rows]))
    return words, torch.tensor([word for row in rows for word in row]), numbers


def draw_pairs(tokens: torch.Tensor, lines: torch.Tensor, window: int) -> torch.Tensor:
    """Return (centre, context) rows in random order, from a random window for each centre."""
    reach = torch.randint(1, window + 1, tokens.shape, device=tokens.device)
    pairs = []
    for distance in range(1, window + 1):
        both = torch.stack([tokens[:-distance], tokens[distance:]], dim=1)
        joined = lines[:-distance] == lines[distance:]
        pairs.append(both[joined & (reach[:-distance] >= distance)])
        pairs.append(both[joined & (reach[distance:] >= distance)].flip(1))
    every = torch.cat(pairs)
    return every[torch.randperm(len(every), device=tokens.device)]


def main() -> None:
    flags = dict(zip(sys.argv[1::2], sys.argv[2::2], strict=True))
    dim, negative, epochs = int(flags["-size"]), int(flags["-negative"]), int(flags["-iter"])
    device = torch.device(flags.get("-device", "cuda"))
    words, tokens, lines = read(flags["-train"], int(flags["-min-count"]))
    tokens, lines = tokens.to(device), lines.to(device)
    counts = torch.bincount(tokens).double()
    ratio = float(flags["-sample"]) * len(tokens) / counts
    keep, noise = ratio.sqrt() + ratio, (counts**0.75).cumsum(0)

    inputs, outputs = (nn.Embedding(len(words), dim, sparse=True).to(device) for _ in range(2))
    nn.init.uniform_(inputs.weight, -1 / dim, 1 / dim)
    nn.init.zeros_(outputs.weight)
    optimizer = torch.optim.SGD([inputs.weight, outputs.weight], lr=RATE)
    signs = torch.tensor([1.0] + [-1.0] * negative, device=device)
    for epoch in range(epochs):
        kept = torch.rand(tokens.shape, device=device) < keep[tokens]
        batches = draw_pairs(tokens[kept], lines[kept], int(flags["-window"])).split(PAIRS)
        for step, batch in enumerate(batches):
            optimizer.param_groups[0]["lr"] = RATE * (1 - (epoch + step / len(batches)) / epochs)
            draws = torch.rand(len(batch), negative, device=device, dtype=noise.dtype) * noise[-1]
            targets = torch.cat([batch[:, 1:], torch.searchsorted(noise, draws)], dim=1)
            scores = torch.bmm(outputs(targets), inputs(batch[:, 0]).unsqueeze(2)).squeeze(2)
            optimizer.zero_grad()
            (-nn.functional.logsigmoid(signs * scores).sum()).backward()
            optimizer.step()

    with open(flags["-output"], "wb") as file:
        file.write(b"%d %d\n" % (len(words), dim))
        for word, vector in zip(words, inputs.weight.detach().cpu().numpy(), strict=True):
            file.write(word + b" " + vector.tobytes() + b"\n")


if __name__ == "__main__":
    main()
