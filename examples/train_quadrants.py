"""Trains the example model in quadrants/, which tells in which quadrant a point lies.

Run it with CNTK 2.7, which needs Python 3.6. Like many old files, the model is a checkpoint that
still has its loss and its labels. The script also records CNTK's outputs for four points.
"""

from pathlib import Path

import cntk
import numpy as np

FOLDER = Path(__file__).parent / "quadrants"


def main() -> None:
    random = np.random.RandomState(1)
    features = cntk.input_variable(2, name="features")
    labels = cntk.input_variable(4, name="labels")
    hidden = cntk.layers.Dense(8, activation=cntk.relu, init=cntk.glorot_uniform(seed=1))(features)
    scores = cntk.layers.Dense(4, init=cntk.glorot_uniform(seed=2), name="scores")(hidden)
    loss = cntk.cross_entropy_with_softmax(scores, labels)
    learner = cntk.sgd(scores.parameters, cntk.learning_parameter_schedule(0.5))
    trainer = cntk.Trainer(scores, (loss, cntk.classification_error(scores, labels)), [learner])
    for _ in range(200):
        points = random.normal(size=(32, 2)).astype("float32")
        quadrants = np.floor(np.arctan2(points[:, 1], points[:, 0]) / (np.pi / 2)).astype(int) % 4
        trainer.train_minibatch({features: points, labels: np.eye(4, dtype="float32")[quadrants]})

    trainer.save_checkpoint(str(FOLDER / "model.dnn"))
    (FOLDER / "model.dnn.ckp").unlink()
    points = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]], "float32")
    np.savez(str(FOLDER / "inputs.npz"), features=points)
    np.savez(str(FOLDER / "outputs.npz"), scores=scores.eval({features: points}))


if __name__ == "__main__":
    main()
