"""Saves the models in files/, which the tests read but don't compare with CNTK's results.

python tests/cntk/save_files.py
"""

import struct
from pathlib import Path

import cntk as C

FILES = Path(__file__).parent / "files"


def checkpoint(name, own_loss):
    features = C.input_variable(3, name="features")
    labels = C.input_variable(2, name="labels")
    hidden = C.layers.Dense(4, C.tanh, name="hidden")(features)
    scores = C.layers.Dense(2, name="scores")(hidden)
    if own_loss:
        criteria = C.reduce_sum(C.abs(scores - labels)), None
    else:
        criteria = (
            C.cross_entropy_with_softmax(scores, labels, name="loss"),
            C.classification_error(scores, labels, name="error"),
        )
    trainer = C.Trainer(scores, criteria, C.sgd(scores.parameters, 0.1))
    trainer.save_checkpoint(str(FILES / name))
    return scores


def contain(name, model):
    """CNTK writes its container only past 2 GB. This moves the weights of a small file into one.
    Each array's field gets a number that nothing reads, so that no length changes."""
    message, loose = (FILES / name).read_bytes(), {}
    for parameter in model.parameters:
        data = parameter.value.tobytes()
        field = bytes([0x22, len(data) + 2, 0x0A, len(data)]) + data
        loose[message.index(field)] = data
        message = message.replace(field, b"\x7a" + field[1:4] + bytes(len(data)), 1)
    weights = b"".join(data for _, data in sorted(loose.items()))
    (FILES / f"{name}_in_container").write_bytes(
        b"ktnc" + struct.pack("<I", len(message)) + message + weights
    )


class Twice(C.ops.functions.UserFunction):
    def infer_outputs(self):
        x = self.inputs[0]
        return [C.output_variable(x.shape, x.dtype, x.dynamic_axes)]


def main():
    FILES.mkdir(exist_ok=True)
    contain("checkpoint", checkpoint("checkpoint", False))
    checkpoint("checkpoint_with_own_loss", True)
    (FILES / "checkpoint_with_own_loss.ckp").unlink()

    z = C.times(C.input_variable(3, name="x"), C.parameter((3, 2), C.normal(1, seed=1)), name="z")
    y = C.input_variable(2, name="labels")
    loss = C.reduce_log_sum_exp(z) - C.times_transpose(z, y)
    C.combine([loss, 1 - C.times_transpose(C.hardmax(z), y)]).save(
        str(FILES / "criteria_spelled_out")
    )

    before = C.tanh(C.input_variable(2, name="x"), name="before")
    C.relu(C.user_function(Twice([before]))).save(str(FILES / "user_function"))

    a, b, c = (C.sequence.input_variable(2, sequence_axis=C.Axis(n), name=n) for n in "abc")
    C.combine([C.sequence.last(a), C.sequence.last(b), C.relu(c)]).save(str(FILES / "three_axes"))


if __name__ == "__main__":
    main()
