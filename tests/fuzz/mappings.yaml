version: 1
onnx:
  - op: Relu
    attrs: {epsilon: 1.5}
    steps:
      - {onnx: Mul, inputs: [X, X], outputs: squares}
      - {onnx: ReduceMean, inputs: [squares], outputs: mean, attrs: {axes: [-1]}}
      - {onnx: Add, inputs: [mean, epsilon], outputs: padded}
      - {onnx: Div, inputs: [X, padded]}
---
version: 1
opset: 13
onnx:
  - &row {op: Relu, attrs: {slope: 0.25, top: ~}, steps: [
      {onnx: LeakyRelu, attrs: {alpha: {from: slope}}, outputs: a},
      {onnx: Clip, inputs: [a, 0, top], outputs: b},
      {onnx: Slice, inputs: [b, [0], [3]], outputs: c},
      {onnx: Gather, inputs: [c, {value: 0, type: int64}]}]}
  - {op: Elu, ignore: {a hint: hint}}
---
version: 1
onnx:
  - op: [Relu, my.Op]
    inputs: X
    outputs: Out
    steps:
      - {onnx: Reshape, inputs: [X, [1, 1, -1]], outputs: a}
      - {onnx: MaxPool, inputs: [a], attrs: {kernel_shape: [2], pads: [1, 0]}, outputs: b}
      - {onnx: Concat, inputs: [b, b], attrs: {axis: 1}, outputs: c}
      - {onnx: Split, inputs: [c], attrs: {axis: 1}, outputs: [d, e]}
      - {onnx: Cast, inputs: [e], attrs: {to: 1}}
---
version: 1
paddle:
  - op: relu
    ignore: {unused: scale}
    steps:
      - {onnx: Softmax, attrs: {axis: -1}, outputs: a}
      - {onnx: Sub, inputs: [1, a]}
