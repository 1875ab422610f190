"""Gives an ONNX model new input shapes, and simplifies it for them."""

import argparse
import ast
import sys

import graphferry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input_model", required=True)
    parser.add_argument("--output_model", required=True)
    parser.add_argument(
        "--input_shape_dict", type=lambda text: dict(ast.literal_eval(text or "{}"))
    )
    arguments = parser.parse_args()
    try:
        source = graphferry.inspect(arguments.input_model)
        if not source.format.startswith("ONNX opset"):
            sys.exit(f"{source.path}: it is not an ONNX model")
        result = graphferry.convert(
            arguments.input_model,
            arguments.output_model,
            opset=int(source.format.split()[-1]),
            input_shapes=arguments.input_shape_dict,
        )
    except graphferry.Error as error:
        sys.exit(f"graphferry: {error}")
    print(f"{arguments.output_model}: {result.check.verdict}", *result.warnings, sep="\n")


if __name__ == "__main__":
    main()
