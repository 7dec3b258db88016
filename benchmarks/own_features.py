"""Four descriptors of one's own against the paper's features, with and without feedback.

    python benchmarks/own_features.py INDEX OTHER_PEOPLE FACE_ENCODER

Both are labelled indexes with paper features. The Fisherfaces are trained on the second, in which nobody of the first
may appear. The face encoder is an ONNX file, such as SFace. A difference is paired, against the paper's features
in the same modality, or in both.
"""

import argparse

import librosa
import numpy as np
import onnxruntime
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import personsearch as ps
from personsearch import evaluation
from personsearch.face.template import stretch
from personsearch.retrieval import estimated_weights, teach


def mfcc_and_deltas(clip):
    if len(clip.mfcc) >= 9:
        mfcc = (clip.mfcc[:, 1:] * np.sqrt(np.arange(1, 13))).T
        return np.r_[mfcc.mean(axis=1), librosa.feature.delta(mfcc).std(axis=1)]


def clothing_colour(clip):
    if clip.box:
        (x, y, width, height), (rows, columns) = clip.box, clip.frames.shape[1:3]
        top = min(int((y + 1.2 * height) * rows), rows - 8)
        below = clip.frames[:, top::4, max(int(x * columns), 0) : int((x + width) * columns) : 4]
        return np.sqrt(np.bincount((below // 64 @ [16, 4, 1]).ravel(), minlength=64) / below[..., 0].size)


def fisherfaces(others):
    def pixels(faces):
        return stretch(faces).reshape(-1, 40 * 30)

    faces = others.templates()
    model = make_pipeline(PCA(100, random_state=0), LinearDiscriminantAnalysis(), Normalizer())
    model.fit(pixels(np.vstack(faces)), others.clips["person"].repeat([len(each) for each in faces]))
    return lambda clip: model.transform(pixels(clip.faces)).mean(axis=0) if len(clip.faces) else None


def encoded(path):
    network = onnxruntime.InferenceSession(path)

    def embed(crop):
        (vector,) = network.run(None, {network.get_inputs()[0].name: crop.transpose(2, 0, 1)[None].astype("f4")})[0]
        return vector / np.linalg.norm(vector)

    return lambda clip: np.mean([embed(crop) for crop in clip.crops], axis=0) if len(clip.crops) else None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("indexes", nargs=2)
    parser.add_argument("encoder")
    arguments = parser.parse_args()
    paper, others = (ps.load(path).with_features("paper") for path in arguments.indexes)
    mine = paper.with_features("mine", face=fisherfaces(others), voice=mfcc_and_deltas, clothing=clothing_colour)
    kept = {name: paper.vectors(name) for name in ("face", "voice")}
    added = paper.with_features("added", **kept, clothing=clothing_colour)
    cases = {
        "eigenfaces": (paper, "face"),
        "Fisherfaces": (mine, "face"),
        "the encoder": (paper.with_features("encoded", face=encoded(arguments.encoder)), "face"),
        "mean MFCC": (paper, "voice"),
        "MFCC and deltas": (mine, "voice"),
        "clothing colour": (mine, "clothing"),
        "the paper's two": (paper, "both"),
        "the paper's two and clothing": (added, "both"),
        "all three of one's own": (mine, "both"),
        "the same, with equal weights": (mine, "both", {"both": 1}),
    }
    rows, baseline = {}, {}
    for name, (collection, modality, *weights) in cases.items():
        settings = ps.Settings(page=10, rounds=3, weights=weights[0] if weights else None)
        runs = evaluation.Experiment(collection, "strict", settings=settings).runs(modality)
        first, last = (row for _, row in evaluation.summarise(runs).iloc[[0, -1]].iterrows())
        theirs = baseline.setdefault(modality, runs)
        rows[name] = {
            "QBE": f"{first['ap']:.3f}",
            "10 x 3": f"{last['ap']:.3f} ({last['ap_low']:.3f} to {last['ap_high']:.3f})",
            "difference": "" if theirs is runs else str(evaluation.compare(runs, theirs)),
        }
    print(pd.DataFrame(rows).T.to_string())
    print("Default weights of the three:", pd.Series(estimated_weights(teach(mine.space()).space)).round(2).to_dict())


if __name__ == "__main__":
    main()
