description: >
  The sum of squares of 1,048,576 random digits. The CPU checks every chunk, so the summary shows
  GPU and CPU time for the same work side by side.
datasets:
  x: {generate: integers, low: 0, high: 10, shape: [1048576], dtype: int32, seed: 1}
operations:
  total: sum(x * x)
outputs:
  total: print
validate: full
