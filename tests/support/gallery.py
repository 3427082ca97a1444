"""The samples and presets that TensorFlow's passes can take."""

from passlens.passes.engine.presets import PRESETS
from passlens.teaching.samples import SAMPLES, load_sample

TENSORFLOW_SAMPLES = {name: sample for name, sample in SAMPLES.items() if sample.suffix == ".pbtxt"}
TENSORFLOW_PRESETS = {name: each for name, each in PRESETS.items() if each.applies_to(load_sample("tour"))}
