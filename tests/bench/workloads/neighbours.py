import numpy as np

from . import example_on_files, mapped, save_durably

TITLE = "Nearest neighbours: 10,000 queries in 1,000,000 x 128 float32"
QUERIES_AT_A_TIME = 2000


def prepare(folder):
    inputs = ["embeddings", "queries"]
    return example_on_files(folder, "neighbours", inputs, count=1_000_000, asked=10_000)


def pytorch(folder):
    import torch

    embeddings, queries = (
        torch.from_numpy(np.load(folder / f"{name}.npy", mmap_mode="c")).cuda()
        for name in ("embeddings", "queries")
    )
    unit = torch.nn.functional.normalize(embeddings)
    nearest = [(part @ unit.T).topk(10).indices for part in queries.split(QUERIES_AT_A_TIME)]
    save_durably(folder / "peer.npy", torch.cat(nearest).cpu().numpy())


PEERS = {"PyTorch": pytorch}


def check(folder, record, answer):
    """Neighbours whose similarities differ by a rounding may swap places."""
    assert np.mean(mapped(folder, "out/nearest") == mapped(folder, "peer")) > 0.999
