description: Fill 16 floats with 1.
datasets:
  ones: {generate: full, value: 1, shape: [16], dtype: float32}
outputs:
  ones: print
