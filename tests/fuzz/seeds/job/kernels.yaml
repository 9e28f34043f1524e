kernels:
  k:
    cuda: k.cu
    cpu: k.c
    returns: {dtype: int32, row_shape: [2]}
    threads_per_row: 2
    block: 64
    whole: [2]
    tolerance: {rtol: 1e-6, atol: 0}
datasets:
  x: a1.npy
operations:
  y: k(x, x[0], 3)
outputs:
  y: print
