params: {dot: .}
datasets: {x: "$dot$dot\x2fx.npy"}
outputs: {x: print}
