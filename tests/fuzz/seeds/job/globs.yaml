datasets:
  joined: a*.npy
  stacked: {path: [b.npy, b.npy], stack: true}
outputs: {joined: print, stacked: s.csv}
