version: 1
name: night-${id}
params: {id: "0301", n: 1e3, cut: 2.5, on: true}
datasets:
  x: {generate: normal, shape: [2 * n, 3], dtype: float32, mean: 1, std: cut, seed: 7}
operations:
  count: sum(abs(z) > $cut)
  z: >
    (x - mean(x)) / std(x)
outputs:
  z: {path: z-$id.npy, dtype: float16}
  count: print
expect: [count < n]
validate: 5%
