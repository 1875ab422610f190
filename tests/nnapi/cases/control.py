OPEN, COUNTER, FLAG = ("TENSOR_FLOAT32", [0]), ("TENSOR_INT32", [1]), ("TENSOR_BOOL8", [1])


def branch(operation: str) -> object:
    return Model().Operation(operation, Input("a", OPEN), [3.0], 0).To(Output("b", OPEN))


for flag, result in [(1, [4, 5]), (0, [3, 6])]:
    case(
        "IF",
        [bools([1], [flag]), branch("ADD"), branch("MUL"), floats([2], [1, 2])],
        [floats([2], result)],
    ).AddVariations("float16")


def subgraph() -> tuple:
    """It takes a result, a counter that is only state, and a limit that never changes."""
    inputs = [Input("list", OPEN), Input("i", COUNTER), Input("n", COUNTER)]
    return Model().IdentifyInputs(*inputs), inputs


condition, (_, i, n) = subgraph()
condition.Operation("LESS", i, n).To(Output("goes_on", FLAG))
body, (items, i, _) = subgraph()
body.Operation("CONCATENATION", items, items, 0).To(Output("doubled", OPEN))
body.Operation("ADD", i, [1], 0).To(Output("next", COUNTER))
for trips in [0, 2]:
    case(
        "WHILE",
        [condition, body, floats([1], [7]), [0], ints([1], [trips])],
        [floats([2**trips], [7] * 2**trips)],
    )
