description: Add 2 and 7 on the device.
datasets:
  a: {values: 2, dtype: int32}
  b: {values: 7, dtype: int32}
operations:
  c: a + b
outputs:
  c: print
