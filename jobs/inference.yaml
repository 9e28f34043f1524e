description: Batch inference of a network with one hidden layer, and its accuracy.
params: {count: 2000, features: 64, width: 128, classes: 10}
datasets:
  prototypes: {generate: normal, shape: [classes, features], dtype: float32, seed: 1}
  labels: {generate: integers, shape: [count], dtype: int32, high: classes, seed: 2}
  blur: {generate: normal, shape: [count, features], dtype: float32, std: 1.5, seed: 3}
  w1: {generate: normal, shape: [features, width], dtype: float32, std: 1 / sqrt(features), seed: 4}
operations:
  # Blurred prototypes, and a last layer that finds the nearest prototype without any training.
  # With a real model, `x`, `labels` and the weights are files.
  x: take(prototypes, labels, axis=0) + blur
  w2: maximum(prototypes @ w1, 0).T
  b2: -sum(w2**2, axis=0) / 2

  probabilities: softmax(maximum(x @ w1, 0) @ w2 + b2)
  accuracy: mean(argmax(probabilities, axis=1) == labels)
  confidence: mean(max(probabilities, axis=1))
outputs:
  accuracy: print
  confidence: print
