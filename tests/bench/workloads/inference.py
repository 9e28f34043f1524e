import numpy as np

from . import example_on_files

TITLE = "Inference: 2^24 rows of 64 float32 (4 GiB) through layers of 128 and 10"
CHUNK = 2**20
INPUTS = ["x", "labels", "w1", "w2", "b2"]


def prepare(folder):
    return example_on_files(folder, "inference", INPUTS, count=2**24)


def pytorch_loop(folder):
    import torch

    x, labels, *weights = (
        torch.from_numpy(np.load(folder / f"{name}.npy", mmap_mode="c")) for name in INPUTS
    )
    w1, w2, b2 = (tensor.cuda() for tensor in weights)
    right = confidence = 0
    for rows, truth in zip(x.split(CHUNK), labels.split(CHUNK), strict=True):
        best = torch.addmm(b2, (rows.cuda() @ w1).relu(), w2).softmax(dim=1).max(dim=1)
        right += (best.indices == truth.cuda()).sum()
        confidence += best.values.sum(dtype=torch.float64)
    return [int(right) / len(x), float(confidence) / len(x)]


PEERS = {"PyTorch loop": pytorch_loop}


def check(folder, record, answer):
    ours = [record["results"][name] for name in ("accuracy", "confidence")]
    np.testing.assert_allclose(ours, answer, rtol=1e-6)
