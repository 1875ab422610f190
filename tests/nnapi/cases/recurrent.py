def product(weights: Tensor, vector: list) -> list:
    return [
        sum(at(weights, row, i) * v for i, v in enumerate(vector))
        for row in range(weights.type[1][0])
    ]


def total(*vectors: list) -> list:
    return [sum(terms) for terms in zip(*vectors)]


def each(function: object, *vectors: list) -> list:
    return list(map(function, *vectors))


def rows(*vectors: list) -> Tensor:
    return floats([len(vectors), len(vectors[0])], [v for vector in vectors for v in vector])


def sequence(vectors: list, time_major: bool) -> Tensor:
    shape = [len(vectors), 1] if time_major else [1, len(vectors)]
    return floats([*shape, len(vectors[0])], rows(*vectors).data)


def run(step: object, state: list, inputs: list) -> tuple:
    outputs = []
    for x in inputs:
        state = step(state, *x)
        outputs.append(state[0])
    return outputs, state


xs, auxs = [noise(2).data for _ in range(3)], [noise(2).data for _ in range(3)]
forwards = list(zip(xs, auxs))


def rnn() -> tuple:
    operands, aux_weights = [noise(3, 2), noise(3, 3), noise(3), noise(1, 3)], noise(3, 2)

    def step(state: list, x: list, aux: list = None) -> list:
        more = product(aux_weights, aux) if aux else [0] * 3
        return [
            each(
                math.tanh,
                total(
                    product(operands[0], x), product(operands[1], state[0]), operands[2].data, more
                ),
            )
        ]

    return operands, aux_weights, step, [operands[3].data]


fw, fw_aux, fw_step, fw_state = rnn()
bw, bw_aux, bw_step, bw_state = rnn()
y = rows(fw_step(fw_state, xs[0])[0])
case("RNN", [rows(xs[0]), *fw, 4], [y, y])
ys, last = run(fw_step, fw_state, [[x] for x in xs])
case(
    "UNIDIRECTIONAL_SEQUENCE_RNN",
    [sequence(xs, False), *fw, 4, 0],
    [sequence(ys, False), rows(last[0])],
)
back = run(bw_step, bw_state, [[x] for x in auxs[::-1]])[0][::-1]
case(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    [sequence(xs, True), *fw, *bw, sequence(auxs, True), NOTHING, NOTHING, 4, True, False],
    [sequence(ys, True), sequence(back, True)],
    "parallel",
)
(ys, last), (back, first) = run(fw_step, fw_state, forwards), run(bw_step, bw_state, forwards[::-1])
case(
    "BIDIRECTIONAL_SEQUENCE_RNN",
    [sequence(xs, False), *fw, *bw, sequence(auxs, False), fw_aux, bw_aux, 4, False, True],
    [sequence(each(lambda a, b: a + b, ys, back[::-1]), False), rows(last[0]), rows(first[0])],
    "crossed",
)

Lstm = collections.namedtuple("Lstm", "w r aux peepholes biases projection norms state")


def lstm(full: bool) -> Lstm:
    """With every optional operand, or with none, not even an input gate. Gates are i, f, c, o."""
    depth = 2 if full else 4

    def gates(*shape: int) -> list:
        return [noise(*shape) if full or gate > 0 else NOTHING for gate in range(4)]

    def optional(tensors: list) -> list:
        return tensors if full else [NOTHING] * len(tensors)

    return Lstm(
        gates(4, 2),
        gates(4, depth),
        gates(4, 2),
        optional(gates(4)[:3]),
        gates(4),
        optional([noise(2, 4), noise(2)]),
        optional(gates(4)),
        [noise(1, depth), noise(1, 4)],
    )


def weights_of(layer: Lstm) -> list:
    return layer.w + layer.r + layer.peepholes + layer.biases + layer.projection


def lstm_step(layer: Lstm, cell_clip: float = 1e9, projection_clip: float = 1e9) -> object:
    def step(state: list, x: list, aux: list = None) -> list:
        def gate(g: int, function: object, peephole: Tensor = NOTHING, cell: list = None) -> list:
            v = total(
                product(layer.w[g], x),
                product(layer.r[g], state[0]),
                product(layer.aux[g], aux) if aux else [0] * 4,
            )
            if peephole.data:
                v = each(lambda a, p, c: a + p * c, v, peephole.data, cell)
            if layer.norms[g].data:
                mean = sum(v) / 4
                deviation = math.sqrt(sum((a - mean) ** 2 for a in v) / 4)
                v = each(lambda a, gain: (a - mean) / deviation * gain, v, layer.norms[g].data)
            return each(function, total(v, layer.biases[g].data))

        forget = gate(1, sigmoid, layer.peepholes[1], state[1])
        admit = (
            gate(0, sigmoid, layer.peepholes[0], state[1])
            if layer.w[0].data
            else [1 - f for f in forget]
        )
        cell = each(
            lambda f, c, i, g: max(-cell_clip, min(f * c + i * g, cell_clip)),
            forget,
            state[1],
            admit,
            gate(2, math.tanh),
        )
        h = each(lambda o, c: o * math.tanh(c), gate(3, sigmoid, layer.peepholes[2], cell), cell)
        if layer.projection[0].data:
            h = [
                max(-projection_clip, min(v, projection_clip))
                for v in total(product(layer.projection[0], h), layer.projection[1].data)
            ]
        return [h, cell]

    return step


def start(layer: Lstm) -> list:
    return [tensor.data for tensor in layer.state]


full, bare = lstm(True), lstm(False)
h, c = lstm_step(full, 0.25, 0.5)(start(full), xs[0])
case(
    "LSTM",
    [rows(xs[0]), *weights_of(full), *full.state, 4, 0.25, 0.5, *full.norms],
    [rows([0] * 16), rows(h), rows(c), rows(h)],
    "full",
)
ys, last = run(lstm_step(bare), start(bare), [[x] for x in xs])
case(
    "UNIDIRECTIONAL_SEQUENCE_LSTM",
    [sequence(xs, False), *weights_of(bare), *bare.state, 4, 0.0, 0.0, False, *bare.norms],
    [sequence(ys, False), rows(last[0]), rows(last[1])],
    "bare",
)
(ys, last), (back, first) = (
    run(lstm_step(full), start(full), forwards),
    run(lstm_step(bare), start(bare), forwards[::-1]),
)
case(
    "BIDIRECTIONAL_SEQUENCE_LSTM",
    [
        sequence(xs, True),
        *weights_of(full),
        *weights_of(bare),
        *full.state,
        *bare.state,
        sequence(auxs, True),
        *full.aux,
        *bare.aux,
        4,
        0.0,
        0.0,
        False,
        True,
        *full.norms,
        *bare.norms,
    ],
    [sequence(ys, True), sequence(back[::-1], True), *[rows(vector) for vector in last + first]],
    "crossed",
)

# One unit of rank 2. The features are 3 and -1, and the state's last slots are ignored.
case(
    "SVDF",
    [
        rows([1, 2]),
        rows([1, 1], [1, -1]),
        rows([1, 10, 100], [2, 20, 200]),
        [0.5],
        rows([4, 5, 99, 6, 7, 99]),
        2,
        0,
    ],
    [rows([5, 3, 0, 7, -1, 0]), rows([4 + 50 + 300 + 12 + 140 - 200 + 0.5])],
)


def quantized(tensor: Tensor, scale: float, zero: int = 0, kind: str = "8_SYMM") -> Tensor:
    data = [round(v / scale) + zero for v in tensor.data]
    return (
        ints(tensor.type[1], data)
        if kind == "bias"
        else steps(tensor.type[1], data, scale, zero, kind)
    )


# The fixed-point cells must come within one quantization step of the float cell.
# Without layer normalization, only biases of zero have one meaning.
zeros = [floats(b.type[1], [0.0] * len(b.data)) if b.data else b for b in bare.biases]
unbiased = Lstm(*bare[:4], zeros, *bare[5:])
for name, layer in {"full": full, "bare": unbiased}.items():
    h, c = lstm_step(layer)(start(layer), xs[0])
    bias_scale = 2**-22 if name == "full" else 2**-11
    biases = [quantized(b, bias_scale, 0, "bias") for b in layer.biases]

    def signed(tensor: Tensor) -> Tensor:
        return quantized(tensor, 2**-5, 0, "8_ASYMM_SIGNED")

    case(
        "QUANTIZED_LSTM",
        [
            quantized(rows(xs[0]), 2**-5, 7, "8_ASYMM_SIGNED"),
            *[quantized(w, 2**-6) for w in layer.w + layer.r],
            *[quantized(p, 2**-12, 0, "16_SYMM") for p in layer.peepholes],
            *[constant(b) if b.data else b for b in biases],
            quantized(layer.projection[0], 2**-6),
            quantized(layer.projection[1], 2**-13, 0, "bias"),
            signed(layer.state[0]),
            quantized(layer.state[1], 2**-9, 0, "16_SYMM"),
            *[quantized(g, 2**-12, 0, "16_SYMM") for g in layer.norms],
            0.0,
            0.0,
            *[2**-12] * 4,
            0,
            2**-7 if name == "full" else 2**-5,
        ],
        [signed(rows(h)), quantized(rows(c), 2**-9, 0, "16_SYMM"), signed(rows(h))],
        name,
    )

# With as many inputs as units, Android's concatenation order swaps the two sets of weights.
w, r, biases = [[noise(*shape) for _ in range(4)] for shape in [(4, 4), (4, 4), (4,)]]
x, state = rows([0.5, -0.25, 0.75, 0]), [rows([0.25, 0.5, -0.5, -1]), noise(1, 4)]
layer = Lstm(r, w, None, bare.peepholes, biases, bare.projection, bare.norms, state)
h, c = lstm_step(layer)(start(layer), x.data)
case(
    "QUANTIZED_16BIT_LSTM",
    [
        quantized(x, 2**-7, 128, "8_ASYMM"),
        *[quantized(m, 2**-6, 100, "8_ASYMM") for m in w + r],
        *[
            Tensor(("TENSOR_INT32", [4], 2**-13), quantized(b, 2**-13, 0, "bias").data)
            for b in biases
        ],
        quantized(state[1], 2**-11, 0, "16_SYMM"),
        quantized(state[0], 2**-7, 128, "8_ASYMM"),
    ],
    [quantized(rows(c), 2**-11, 0, "16_SYMM"), quantized(rows(h), 2**-7, 128, "8_ASYMM")],
)
