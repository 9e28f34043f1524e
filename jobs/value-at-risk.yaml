description: A portfolio's one-day value at risk and expected shortfall, by Monte Carlo.
params: {paths: 200000, level: 0.99}
datasets:
  z: {generate: normal, shape: [paths, 3], dtype: float64, seed: 1}
  positions: {values: [500000.0, 300000.0, 200000.0]}
  # The Cholesky factor of the daily covariance of the three assets' log returns.
  factor: {values: [[0.012, 0, 0], [0.008, 0.015, 0], [-0.002, 0.001, 0.005]]}
operations:
  loss: -(expm1(z @ factor.T) @ positions)
  value_at_risk: quantile(loss, level)
  shortfall: mean(loss[loss >= value_at_risk])
outputs:
  value_at_risk: print
  shortfall: print
