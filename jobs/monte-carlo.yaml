description: A European call option's price by Monte Carlo, beside its Black-Scholes value.
params:
  paths: 4194304
  spot: 100.0
  strike: 105.0
  rate: 0.03
  volatility: 0.2
  years: 1.0
datasets:
  z: {generate: normal, shape: [paths], dtype: float64, seed: 2026}
operations:
  spread: volatility * sqrt(years)
  discount: exp(-rate * years)
  final: spot * exp((rate - volatility**2 / 2) * years + spread * z)
  price: mean(discount * maximum(final - strike, 0))

  d1: (log(spot / strike) + (rate + volatility**2 / 2) * years) / spread
  d2: d1 - spread
  black_scholes: >
    (spot * (1 + erf(d1 / sqrt(2))) - strike * discount * (1 + erf(d2 / sqrt(2)))) / 2
outputs:
  price: print
  black_scholes: print
