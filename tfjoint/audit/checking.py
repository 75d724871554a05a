"""Runs every check and sorts the findings into errors, warnings and notes."""

from tfjoint.audit import labels, nodes, reach, repeats, shape
from tfjoint.audit.report import Counts, Report, Summary
from tfjoint.audit.split import Split
from tfjoint.documents import Document
from tfjoint.errors import InputError
from tfjoint.memory import without_collection
from tfjoint.notes import Notes
from tfjoint.schema import Schema


@without_collection()
def check(train: list[Document], dev: list[Document] | None = None) -> Report:
    """Audit annotations as training would see them. The documents are left as they are.

    Data that cannot be trained on does not raise: it gives a report with `errors`.
    """
    report = Report()
    splits = []
    for name, documents in ({"train": train} | ({} if dev is None else {"dev": dev})).items():
        try:
            splits.append(Split(name, documents))
        except InputError as error:
            report.errors.append(f"{name}: {error}")
    if report.errors:
        return report

    _check_labels(splits, report)
    _check_texts(splits, report)
    # This comes last, because it takes from each corpus what the model cannot express.
    _check_reach(splits, report)
    for split in splits:
        report.warnings += [f"{split.name}: {line}" for line in split.warnings.lines()]
        report.notes += [f"{split.name}: {line}" for line in split.notes.lines()]
    return report


def _check_labels(splits: list[Split], report: Report) -> None:
    train, *dev = splits
    for kind, tally in train.labels.items():
        report.warnings += labels.findings(kind, tally, dev[0].labels[kind] if dev else Notes())
    if train.labels["entity"].counts and not train.labels["relation"].counts:
        report.notes.append("train: there are no relations, so the model will find entities only")
    if dev and not dev[0].labels["entity"].counts:
        report.warnings.append("dev: there are no entities, so every dev score will be 0")


def _check_texts(splits: list[Split], report: Report) -> None:
    train, *dev = splits
    for split in splits:
        repeats.note_duplicates(split)
        shape.note_nesting(split.corpus, split.notes)
    if dev:
        repeats.note_overlap(train, dev[0])
    if shape.lacks_relation_free_sentences(train.corpus):
        report.notes.append(
            "train: there are no relation-free sentences, or hardly any. Most real sentences "
            "hold no relation, and a model that has seen none invents relations in them. "
            "Add some, with their entities marked."
        )


def _check_reach(splits: list[Split], report: Report) -> None:
    schema = None
    try:
        schema = Schema.learn(splits[0].corpus)
    except InputError as error:
        report.errors.append(f"train: {error}")
    for split in splits:
        entities, relations = reach.reachable(split, schema) if schema else (0, 0)
        report.splits[split.name] = Summary(
            documents=len(split.corpus),
            entities=_counts(split.labels["entity"], entities),
            relations=_counts(split.labels["relation"], relations),
            entities_on_nodes=nodes.on_nodes(split),
        )


def _counts(tally: Notes, reachable: int) -> Counts:
    total = tally.counts.total()
    share = reachable / total if total else None
    return Counts(dict(tally.counts.most_common()), total, reachable, share)
