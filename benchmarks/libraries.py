"""Three things that the project does itself, each beside the library that could do it.

    python benchmarks/libraries.py

It needs the models and the recordings in PERSONSEARCH_SHARED.
"""

import os
import tempfile
import timeit
from functools import partial
from pathlib import Path

import nbformat
import numpy as np
import onnx
import sklearn
from nbconvert import HTMLExporter, SlidesExporter
from nbconvert.preprocessors import ExecutePreprocessor
from onnxruntime import quantization

import personsearch as ps
from personsearch.evaluation import libsvm
from personsearch.networks import Network
from personsearch.networks.rewriting import rewrite
from personsearch.retrieval.svm import solve_with_svc
from personsearch_notebooks.book.write import write
from personsearch_notebooks.catalogue import NOTEBOOKS

MODELS = Path(os.environ["PERSONSEARCH_SHARED"]) / "models"
LESSON = 5


def seconds(work, repeats):
    return min(timeit.repeat(work, number=1, repeat=repeats))


def real_inputs():
    """What the two encoders are handed while eight real files are analysed."""
    from personsearch.identity.outside import examples_in
    from personsearch.indexing.models import find_models

    inputs, call = {"face_encoder": [], "voice_encoder": []}, Network.__call__

    def noting(network, batch):
        if batch.shape[1:] == (3, 112, 112) or batch.shape[2:] == (80,):
            inputs["face_encoder" if batch.ndim == 4 else "voice_encoder"].append(np.float32(batch[:1]))
        return call(network, batch)

    Network.__call__ = noting
    for file in sorted((MODELS.parent / "data" / "interviews" / "files").iterdir())[:8]:
        examples_in(file, None, None, "", find_models(MODELS))
    Network.__call__ = call
    return inputs


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, model, batches):
        name = Network(model)._input
        self._feeds = iter([{name: batch} for batch in batches])

    def get_next(self):
        return next(self._feeds, None)


def forms_of(model, batches, folder):
    """Static quantisation needs data, and gets every other input."""
    prepared, dynamic, static = (folder / f"{name}.onnx" for name in ("prepared", "dynamic", "static"))
    graph = onnx.load(model)  # weights that are listed as inputs would keep the runtime from folding them
    weights = {tensor.name for tensor in graph.graph.initializer}
    for value in [value for value in graph.graph.input if value.name in weights]:
        graph.graph.input.remove(value)
    graph.ir_version = max(graph.ir_version, 4)
    onnx.save(graph, folder / "plain.onnx")
    quantization.quant_pre_process(folder / "plain.onnx", prepared, skip_symbolic_shape=True)
    quantization.quantize_dynamic(prepared, dynamic, weight_type=quantization.QuantType.QUInt8)
    quantization.quantize_static(prepared, static, Calibration(model, batches[::2]), per_channel=True)
    return {"published": model, "ours": rewrite(model, rounding=True), "dynamic": dynamic, "static": static}


def run_all(network, batches):
    return np.vstack([network(batch) for batch in batches])


def networks(folder):
    print("Encoders: times as fast as the published model, and the least cosine with its vectors")
    for name, batches in real_inputs().items():
        forms = {form: Network(each) for form, each in forms_of(MODELS / f"{name}.onnx", batches, folder).items()}
        tried = batches[1::2]
        times = {form: seconds(partial(run_all, run, tried), 5) for form, run in forms.items()}
        vectors = {form: run_all(run, tried) for form, run in forms.items()}
        vectors = {form: rows / np.linalg.norm(rows, axis=1, keepdims=True) for form, rows in vectors.items()}
        for form in list(forms)[1:]:
            cosine = np.vecdot(vectors[form], vectors["published"]).min()
            print(f"  {name:15}{form:9}{times['published'] / times[form]:5.2f}{cosine:8.3f}")


def solvers():
    def unchecked(*problem):
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            return solve_with_svc(*problem)

    def table_one(solver):
        ps.evaluation.experiment.batch_solver = lambda: solver
        return seconds(lambda: ps.evaluate(ps.datasets.synthetic(), learner="svm", progress=lambda *_: None), 2)

    ours = table_one(libsvm.solve)
    print("The SVM's part of Table I: times as long as with libsvm itself")
    print(f"  SVC {table_one(solve_with_svc) / ours:.1f}, and without its checks {table_one(unchecked) / ours:.1f}")


def pages(folder):
    (file,) = NOTEBOOKS.glob(f"{LESSON:02}-*.ipynb")
    notebook = ExecutePreprocessor().preprocess(nbformat.read(file, 4))[0]
    made = {"nbconvert's page": HTMLExporter(), "nbconvert's slides": SlidesExporter()}
    made = {name: exporter.from_notebook_node(notebook)[0] for name, exporter in made.items()}
    made["our page"] = (write(folder, [LESSON]).parent / file.with_suffix(".html").name).read_text(encoding="utf-8")
    print(f"Lesson {LESSON}: kilobytes, scripts from the network, and widgets that only those scripts can draw")
    for name, text in made.items():
        remote = text.count('<script src="http') + text.count("https://unpkg.com")
        widgets = text.count('<script type="application/vnd.jupyter.widget-view+json">')
        print(f"  {name:20}{len(text) // 1000:7,}{remote:4}{widgets:4}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        networks(Path(scratch))
        solvers()
        pages(Path(scratch))
