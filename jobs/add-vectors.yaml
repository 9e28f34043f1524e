description: Add the vectors a[i] = -1 and b[i] = i * i.
params:
  n: 10
datasets:
  a: {generate: full, value: -1, shape: [n], dtype: int32}
  i: {generate: arange, shape: [n], dtype: int32}
operations:
  b: i * i
  c: a + b
outputs:
  a: print
  b: print
  c: print
