description: Select collisions with two hard, central muons, and histogram the pair's mass.
params: {count: 100000, least_momentum: 60}
datasets:
  # A row per event and a column per muon. With real data, `pt`, `eta` and `phi` are files.
  chance: {generate: uniform, shape: [count, 2], dtype: float32, seed: 1}
  eta: {generate: normal, shape: [count, 2], dtype: float32, std: 1.5, seed: 2}
  phi: {generate: uniform, shape: [count, 2], dtype: float32, low: -pi, high: pi, seed: 3}
operations:
  pt: 5 - 25 * log1p(-chance)

  gap: eta[:, 0] - eta[:, 1]
  mass: sqrt(pt[:, 0] * pt[:, 1] * (exp(gap) + exp(-gap) - 2 * cos(phi[:, 0] - phi[:, 1])))
  selected: mass[all((pt > least_momentum) & (abs(eta) < 2.4), axis=1)]
  spectrum: histogram(selected, 10, range=(0, 500))
outputs:
  selected: out/selected.npy
  spectrum: print
