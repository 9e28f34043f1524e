description: The Welch power spectrum of int16 IQ samples, with Hann windows that overlap by half.
params: {samples: 131072, frame: 1024, rate: 2e6}
datasets:
  noise: {generate: normal, shape: [samples, 2], dtype: float32, std: 200, seed: 1}
operations:
  # The capture: a tone at an eighth of the rate. With real data, `iq` is a file.
  phase: float32(arange(samples) % 8)[:, None] * (pi / 4) - float32([0, pi / 2])
  iq: int16(rint(50 * cos(phase) + noise))

  signal: float32(iq[:, 0]) + 1j * float32(iq[:, 1])
  window: float32(0.5 - 0.5 * cos(2 * pi * arange(frame) / frame))
  spectra: fft(sliding_window_view(signal, frame)[::frame // 2] * window)
  density: mean(spectra.real**2 + spectra.imag**2, axis=0) / (rate * sum(window**2))
  peak_hz: argmax(density) * rate / frame
outputs:
  density: out/density.npy
  peak_hz: print
