datasets:
  a: a1.npy
  b: {path: b.npy, format: npy}
  c: c.npy
operations:
  y: a.T * b + c
outputs:
  y: y.npy
