description: The longest Collatz chain that starts at n or below, with a kernel of the job's own.
params:
  n: 1000000
kernels:
  collatz:
    cuda: collatz.cu
    cpu: collatz.c
    returns: {dtype: int32, row_shape: []}
datasets:
  x: {generate: arange, shape: [n], start: 1}
operations:
  steps: collatz(x)
  longest: max(steps)
  start: argmax(steps) + 1
outputs:
  longest: print
  start: print
