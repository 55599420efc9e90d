"""All that made a run, as a paragraph for a paper and as a list."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from annotation.graphs.models import ShouldKnow
from diagnosis.inference.protocols import MAX_NEW_TOKENS
from diagnosis.method import designs
from diagnosis.method.audit import USED_NOUN_EFFECT
from diagnosis.method.protocols import is_published
from diagnosis.reports.exhibits import Cell, Exhibit
from diagnosis.reports.frames import RIGHT_FROM, Frame
from diagnosis.reports.wording import counted, listed
from diagnosis.runs.models import Run
from diagnosis.runs.summary import provenance_of, tally

_ORIGINS: dict[str, str] = {
    ShouldKnow.Origin.IMPORTED: "came with an import",
    ShouldKnow.Origin.MODEL: "came from a model",
    ShouldKnow.Origin.VERIFIED: "came from candidates that participants verified",
    ShouldKnow.Origin.EXPANDED: "came from participants",
    ShouldKnow.Origin.REVIEWER: "came from a reviewer",
    ShouldKnow.Origin.GRAPH: "came from approved causal graphs",
}


def method_paragraphs(frame: Frame) -> list[str]:
    parts = [_answers(frame), _labels(frame), _effects(frame), _statistics(frame)]
    return [paragraph for part in parts if (paragraph := " ".join(part))]


def settings_of(run: Run) -> Exhibit:
    provenance = {"run": run.pk, **provenance_of(run)}
    del provenance["prompts"]
    return settings_exhibit(provenance)


def settings_exhibit(provenance: Mapping[str, Any]) -> Exhibit:
    rows = [[Cell(name), Cell(value)] for name, value in _flattened(provenance)]
    return Exhibit("settings", "Settings and versions", "As in the JSON summary.", ("Setting", "Value"), rows)


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        name = f"{prefix}{key.replace('_', ' ')}"
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name}: ")
        else:
            yield name, "none" if value is None else ("no", "yes")[value] if isinstance(value, bool) else str(value)


def _helper(run: Run, job: str) -> str:
    return str(run.helpers.get(job, {}).get("name", ""))


def _answers(frame: Frame) -> Iterator[str]:
    run, options = frame.run, frame.run.options
    details = [f"revision {run.revision}"] * bool(run.revision and not options.endpoint) + [run.precision]
    details = [
        *filter(None, details),
        *["served by an endpoint, which does not tell its revision"] * bool(options.endpoint),
    ]
    version = run.environment.get("libraries", {}).get("diavlo", "")
    model = f"{run.model} ({', '.join(details)})" if details else run.model
    yield (
        f"We diagnosed {model} on {counted(frame.size, 'sample')} "
        f"of the dataset “{run.dataset}” with DiaVLo {version}, under its "
        f"{options.protocol} protocol and {options.profile} profile, with seed {options.seed}."
    )
    if options.foreign:
        yield "The model's replies were collected elsewhere, and imported."
    else:
        size = f"up to {options.image_size} pixels a side" if options.image_size else "the model's own resolution"
        yield f"Images were given at {size}, and decoding was greedy, for up to {MAX_NEW_TOKENS} new tokens."
        yield (
            "In one conversation the model answered, gave a rationale, and wrote that as triplets (REALLY-KNOWs); "
            "where none could be kept, it was asked sentence by sentence."
        )
    if "Accuracy" in frame.measures:
        yield (
            "Closed answers were scored by accuracy (VQA accuracy, given ten references), and count as right from "
            f"{RIGHT_FROM:g}."
        )
    if scorer := _helper(run, "bertscore"):
        yield f"Open answers were scored by BERTScore F1, with layer {run.profile.bertscore_layer} of {scorer}."
    gaps = {"failed": frame.failed, "were not finished": frame.pending, "awaited relabelling": frame.outdated}
    gaps["had effects from earlier SHOULD-KNOWs"] = frame.stale
    if counts := [f"{mask.sum():,} {what}" for what, mask in gaps.items() if mask.any()]:
        yield f"Of the samples, {listed(counts)}."


def _labels(frame: Frame) -> Iterator[str]:
    run, thresholds = frame.run, frame.run.thresholds
    if not (total := sum(frame.label_counts())):
        return
    published = is_published(run.options.protocol)
    yield (
        f"REALLY-KNOWs were matched greedily, one to one, with version {run.should_know_version} of the dataset's "
        f"SHOULD-KNOWs, by the cosine of their {_helper(run, 'similarity')} embeddings. A sample's similarity is "
        f"the mean over its matched pairs{', with 0 for each unmatched REALLY-KNOW' if published else ''}."
    )
    rows = ShouldKnow.objects.at(run.should_know_version).filter(sample__results__run=run)
    origins = [f"{count:,} {_ORIGINS.get(origin, origin)}" for origin, count in tally(rows, "origin").items()]
    yield f"Of the SHOULD-KNOWs, {listed(origins)}." if origins else ""
    judge = _helper(run, "contradiction") or run.profile.contradiction
    conditions = (
        " if it has no more REALLY-KNOWs than SHOULD-KNOWs and no matched pair is reversed or contradicts both ways "
        f"({judge}, from {thresholds.contradiction:g})"
    )
    yield (
        f"A sample is divergent below {thresholds.divergent:g}; aligned from {thresholds.aligned:g}"
        f"{'' if published else conditions}; and otherwise expanded. {counted(total, 'sample')} had both kinds of "
        "triplet, and so a label."
    )


def _effects(frame: Frame) -> Iterator[str]:
    run, profile = frame.run, frame.run.profile
    if not len(frame.regions):
        return
    if not run.options.foreign:
        yield (
            f"The concepts of the REALLY-KNOWs{' and SHOULD-KNOWs' if run.options.audit else ''} were located by a "
            f"SHOULD-KNOW's box; else by {_helper(run, 'detector') or profile.detector} (score from "
            f"{profile.detector_threshold:g}, overlap {profile.detector_overlap:g}); else by the nearest SHOULD-KNOW "
            f"concept ({profile.nearest_concept}, cosine from {profile.nearest_concept_threshold:g})."
        )
        design = (
            f"up to {designs.PUBLISHED_SUBSETS_PER_SIZE} random subsets of each size"
            if is_published(run.options.protocol)
            else f"every subset, or beyond {designs.BUDGET} images an orthogonal design"
        )
        yield f"Concepts were painted black, each pixel belonging to its smallest box, in {design}."
    estimator = (
        "one fit a concept, with gradient-boosted nuisances"
        if is_published(run.options.protocol)
        else "one joint fit with constant nuisances where the table is complete or balanced, and else boosted ones"
    )
    yield (
        "A concept's effect is the mean change, over the states of the others, in whether the original answer is given "
        f"(for an open answer, each of its nouns), estimated by double machine learning: {estimator}."
    )
    yield (
        f"A concept counts as used from an effect of {run.options.used_effect:g} on the answer or its probability "
        f"({USED_NOUN_EFFECT:g} on a noun), borne out by pairs of images that differ in it alone. "
        f"{counted(len(np.unique(frame.regions['row'])), 'sample')} had effects."
    )


def _statistics(frame: Frame) -> Iterator[str]:
    yield "Intervals are 95%: Wilson's for shares and accuracy, and Student's for other means."
    if frame.run.statistics.get("spearman", {}).get("value") is not None:
        yield (
            "Spearman's correlation and mutual information (nearest neighbours, the median over k = 5 to 10, less its "
            "mean under permutation) use one row a sample, with p from 1,000 permutations."
        )
