description: The covariance of a cloud of points, and one step of k-means.
params: {count: 10000, dimensions: 16, k: 8}
datasets:
  sources: {generate: normal, shape: [k, dimensions], dtype: float32, std: 3, seed: 1}
  scatter: {generate: normal, shape: [count, dimensions], dtype: float32, seed: 2}
operations:
  # With real data, `points` is a file.
  points: take(sources, arange(count) % k, axis=0) + scatter

  centred: points - mean(points, axis=0)
  covariance: centred.T @ centred / (count - 1)

  start: points[:k]
  cluster: argmax(points @ start.T - sum(start**2, axis=1) / 2, axis=1)
  sizes: bincount(cluster, minlength=k)
  centres: bincount(cluster, weights=points, minlength=k) / sizes[:, None]
outputs:
  covariance: out/covariance.npy
  centres: out/centres.npy
  sizes: print
