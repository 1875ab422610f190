import cntk as C
import numpy as np

from .kit import batch, batch_of, case, sequences, weights

case("reshape", lambda x: C.reshape(x, (-1, 2), 1, 3), batch(2, 3, 4, 2))
case("reshape_free", lambda x: C.reshape(x, (2, -1)), batch(3, 4, free=[0]))
case("reshape_to_scalar", lambda x: C.reshape(x, ()), batch(1, 1))
case("expand_dims", lambda x: C.expand_dims(x, 1), batch(2, 3))
case("squeeze", C.squeeze, batch(1, 3, 1))
case("squeeze_axes", lambda x: C.squeeze(x, [0, -1]), batch(1, 3, 1, 1))
case("swapaxes", lambda x: C.swapaxes(x, 0, -1), batch(2, 3, 4))
case("transpose", lambda x: C.sequence.past_value(C.transpose(x, (2, 0, 1))), sequences(2, 3, 4))
case("slice", lambda x: C.slice(x, [0, 1], [1, -4], [0, -1]), batch(3, 5))
case("slice_strided", lambda x: C.slice(x, 0, 1, 7, 4), batch(8, 2))
case("slice_backwards", lambda x: C.slice(x, -1, 1, 7, -4), batch(2, 8))
case("splice", lambda x, y: C.splice(x, y, weights(1, 2), axis=-1), batch(2, 3), batch(1))
case(
    "splice_new_axis",
    lambda x, y: C.splice(x, y, axis=C.Axis.new_leading_axis()),
    batch(2, 3),
    batch(3),
)
case("splice_weights_to_sequence", lambda x: C.sequence.last(C.splice(weights(2), x)), sequences(3))
for mode in "CONSTANT", "REFLECT", "SYMMETRIC":
    case(
        "pad_" + mode.lower(),
        lambda x, mode=mode: C.pad(x, [(2, 0), (1, 3)], getattr(C.ops, mode + "_PAD"), 1.5),
        batch(3, 4),
    )
case("pad_symmetric_whole", lambda x: C.pad(x, [(3, 3)], C.ops.SYMMETRIC_PAD), batch(3))
case("one_hot", lambda x: C.one_hot(x, 4, axis=1), batch_of([[[0, 3.7, 4], [-0.5, 1, 2]]]))
case("gather", lambda x: C.gather(weights(5, 2), x), batch_of([[[0, 4], [2, 2]], [[1, 3], [0, 0]]]))
case("eye_like", lambda x: C.eye_like(x, False) + x, batch(4))
case("batch_as_an_axis", lambda x: C.to_batch(C.times(C.unpack_batch(x), weights(3, 2))), batch(3))
case("crop_manual", lambda x, y: C.crop_manual(x, y, 2, 1), batch(2, 5, 6), batch(2, 3, 2))


def down_and_up(x):
    small = C.pooling(
        C.convolution(weights(2, 1, 3, 3), x, auto_padding=[False]), C.MAX_POOLING, (2, 2), (2, 2)
    )
    return C.convolution_transpose(
        weights(2, 1, 2, 2), C.relu(small), (1, 2, 2), auto_padding=[False]
    )


case("crop_automatic", lambda x: C.crop_automatic(x, down_and_up(x)), batch(1, 8, 10))
case(
    "crop_by_ancestors",
    lambda x, y: C.crop_automatic_with_ancestors(y, down_and_up(x), y, x),
    batch(1, 8, 10),
    batch_of(np.arange(3 * 2 * 8 * 10, dtype="float32").reshape(3, 2, 8, 10)),
)
