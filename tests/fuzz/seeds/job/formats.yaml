datasets:
  r: {path: b.npy, format: raw, dtype: ">i2", shape: [-1, 2], offset: 74}
  t: {path: d.csv, columns: v, missing: [-999], delimiter: ";", decimal: ",", header: true}
  w: {path: e.safetensors, key: w}
outputs:
  r: r.bin
  table: {path: t.csv, columns: [t, w]}
  t: {path: o.safetensors, key: k}
  w: o.safetensors
