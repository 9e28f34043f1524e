description: The ten nearest of many embeddings to each query, by cosine similarity.
params: {count: 5000, asked: 100, dimensions: 128}
datasets:
  embeddings: {generate: normal, shape: [count, dimensions], dtype: float32, seed: 1}
  blur: {generate: normal, shape: [asked, dimensions], dtype: float32, seed: 2}
operations:
  # Each query is a blurred embedding, which should be its own nearest.
  origin: arange(asked) * (count // asked)
  queries: take(embeddings, origin, axis=0) + blur

  unit: embeddings / sqrt(sum(embeddings**2, axis=1, keepdims=True))
  nearest: argtopk(queries @ unit.T, 10)
  recall: mean(nearest[:, 0] == origin)
outputs:
  nearest: out/nearest.npy
  recall: print
