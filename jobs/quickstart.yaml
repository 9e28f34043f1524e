description: Normalise a million noisy readings, count the outliers and save the scores.
params:
  cut: 3.0
datasets:
  x: {generate: normal, shape: [1000000], dtype: float32, mean: 20, std: 5, seed: 7}
operations:
  z: (x - mean(x)) / std(x)
  outliers: sum(abs(z) > cut)
outputs:
  z: out/z.npy
  outliers: print
