"""Rewrite SFace's quantised file as the float graph that deepface loads, with the same numbers.

This runs in deepface's environment, as `python peer_weights.py SOURCE TARGET`.
"""

import sys

import onnx
import onnxruntime


def main(source: str, target: str) -> None:
    model = onnx.load(source)
    [image] = [each for each in model.graph.input if each.name == "data"]
    model.graph.ClearField("input")
    model.graph.input.append(image)
    model.ir_version = 10
    onnxruntime.set_default_logger_severity(3)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.add_session_config_entry("session.disable_quant_qdq", "1")
    options.optimized_model_filepath = target
    onnxruntime.InferenceSession(model.SerializeToString(), options)


if __name__ == "__main__":
    main(*sys.argv[1:])
