datasets:
  v: {values: [[1, -2], [nan, .inf]], dtype: float32}
  s: {values: true}
operations:
  kept: v[v > 0]
outputs:
  kept: {print: true, path: kept.npy}
