"""The job that test_beam.py runs: `beam_job.py VERSION FOLDER`, on two worker processes."""

import json
import os
import sys
from pathlib import Path

import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions

from tfjoint.serving.beam import Extract, to_json_line


def main(version, folder):
    def worker(document):
        unwanted = "tfjoint.models", "tfjoint.layers", "tensorflow_addons"
        return json.dumps([os.getpid(), [name for name in unwanted if name in sys.modules]])

    # By name, because DirectRunner may download another runner.
    options = PipelineOptions(
        [], runner="FnApiRunner", direct_num_workers=2, direct_running_mode="multi_processing"
    )
    pipeline, raw = beam.Pipeline(options=options), beam.coders.BytesCoder()
    lines = pipeline | beam.io.ReadFromText(f"{folder}/input.jsonl", coder=raw) | beam.Reshuffle()
    for name, given in (("found", False), ("given", True)):
        extracted = lines | name >> Extract(version, given_entities=given, batch_characters=500)
        for output, collection in extracted._asdict().items():
            label = f"{name}-{output}"
            encoded = collection | f"encode {label}" >> beam.Map(to_json_line)
            encoded | label >> beam.io.WriteToText(f"{folder}/{label}", coder=raw)
        workers = extracted.documents | f"watch {name}" >> beam.Map(worker)
        workers | f"{name}-workers" >> beam.io.WriteToText(f"{folder}/{name}-workers")

    result = pipeline.run()
    result.wait_until_finish()
    metrics = result.metrics().query()

    def counts(name):
        found = [m for m in metrics["distributions"] if m.key.metric.name == name]
        return [metric.committed.count for metric in found]

    summary = {
        "pid": os.getpid(),
        "loads": counts("load_model_latency_milli_secs"),
        "batches": counts("inference_request_batch_size"),
        "counters": {m.key.metric.name: m.committed for m in metrics["counters"]},
    }
    Path(folder, "summary").write_text(json.dumps(summary))


if __name__ == "__main__":
    main(*sys.argv[1:])
