datasets:
  a: &a {generate: uniform, shape: [8], seed: 1, low: -1, high: 1}
  b: {<<: *a, generate: integers, dtype: int8}
  c: {generate: arange, shape: 8, start: 2, step: 0.5}
  d: {generate: full, shape: [], value: 1 + 2j}
  e: {generate: bits, shape: [0, 2], seed: 0xff}
expect: a + b < c
outputs: {d: print, e: print}
