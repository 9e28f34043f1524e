description: Flat-field correction of tomography frames, from detector counts to absorption.
params: {angles: 90, height: 32, width: 128}
datasets:
  pixel_gain: {generate: uniform, shape: [height, width], dtype: float32, low: 0.8, high: 1.2, seed: 1}
  dark: {generate: integers, shape: [10, height, width], dtype: uint16, low: 95, high: 106, seed: 2}
  white_noise: {generate: normal, shape: [10, height, width], dtype: float32, std: 30, seed: 3}
  data_noise: {generate: normal, shape: [angles, height, width], dtype: float32, std: 30, seed: 4}
operations:
  # The scan: a rod that turns off centre. With real data, `white` and `data` are files.
  angle: arange(angles, dtype=float32) * (pi / angles)
  offset: arange(width, dtype=float32) / width - 0.5 - 0.2 * cos(angle)[:, None, None]
  thickness: 2 * sqrt(maximum(0.15**2 - offset**2, 0))
  white: uint16(100 + 30000 * pixel_gain + white_noise)
  data: uint16(100 + 30000 * pixel_gain * exp(-4 * thickness) + data_noise)

  floor_level: float32(mean(dark, axis=0))
  beam: float32(mean(white, axis=0)) - floor_level
  absorption: -log(maximum((data - floor_level) / beam, 1e-6))
  deepest: max(absorption)
outputs:
  absorption: out/absorption.npy
  deepest: print
