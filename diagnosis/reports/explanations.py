"""All that a run found about one sample."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from annotation.datasets.models import Sample
from annotation.graphs.triplets import Triplet
from diagnosis.method.audit import Use
from diagnosis.method.behaviour import ALIGNED, DIVERGENT, EXPANDED
from diagnosis.method.statements import Statement, statement_of
from diagnosis.reports.charts import canvas
from diagnosis.reports.charts.canvas import LABEL_COLOURS, Mark
from diagnosis.reports.charts.graphs import Join, Row, facing_graphs
from diagnosis.reports.charts.grids import named_grid
from diagnosis.reports.exhibits import Cell, Exhibit, decimal_cell
from diagnosis.reports.experiments import Experiment, Part, spelt_out
from diagnosis.reports.facts import should_know_triplets
from diagnosis.reports.frames import RIGHT_FROM
from diagnosis.reports.patterns import PATTERNS, patterns_of
from diagnosis.reports.wording import NONE, ROUTES, decimal
from diagnosis.runs.exporting import LABELS_ONLY, WAITING, exported_results
from diagnosis.runs.models import Effect, Run


class Pair(NamedTuple):
    should_know: Statement | None
    really_know: Statement | None
    cosine: float | None = None
    contradicts: bool = False
    pattern: str = ""


class Explanation:
    def __init__(self, run: Run, result: Any, effects: Sequence[Effect], should_know: dict[int, Triplet]) -> None:
        """A withdrawn SK is missing from `should_know`."""
        self.run, self.result, self.sample = run, result, result.sample
        triplets = {pk: should_know[pk] for pk in result.should_know_ids if pk in should_know}
        self.should_know = {pk: statement_of(triplet) for pk, triplet in triplets.items()}
        self.experiment = Experiment(result, effects, list(triplets.values()))

    @property
    def outcome(self) -> str:
        if self.result.score is None or self.sample.kind == Sample.Kind.OPEN:
            return ""
        return "right" if self.result.score >= RIGHT_FROM else "wrong"

    @property
    def answer(self) -> str:
        return spelt_out(self.sample, self.result.answer or "", self.result.parsed_answer)

    @property
    def references(self) -> list[tuple[str, int]]:
        return Counter(self.sample.answers).most_common()

    @property
    def why_label(self) -> str:
        result, thresholds = self.result, self.run.thresholds
        if result.label_outdated:
            return "The SHOULD-KNOWs or thresholds have changed, and this label awaits relabelling."
        if not result.behaviour:
            return result.label_reason or result.failure or WAITING
        opening = f"Its reasons have a similarity of {decimal(result.similarity, places=3)} to the SHOULD-KNOWs"
        if result.behaviour == DIVERGENT:
            return f"{opening}, below {thresholds.divergent:g}."
        if result.similarity < thresholds.aligned:
            return f"{opening}, between {thresholds.divergent:g} and {thresholds.aligned:g}."
        opening += f", which reaches {thresholds.aligned:g}"
        if result.behaviour == ALIGNED:
            return f"{opening}."
        if result.really_know_count > result.should_know_count:
            return f"{opening}, but it gives {result.really_know_count} against their {result.should_know_count}."
        return f"{opening}, but one of them contradicts its match."

    @property
    def why_no_effects(self) -> str:
        return self.result.effects_reason or self.result.failure or (LABELS_ONLY if self.result.finished else WAITING)

    @cached_property
    def pairs(self) -> list[Pair]:
        """The matches, best first, and then what is left of either side."""
        said, wanted = self.result.statements, [self.should_know.get(pk) for pk in self.result.should_know_ids]
        patterns = patterns_of(said, list(filter(None, wanted)))
        matches = sorted((m for m in self.result.matches if wanted[m["should_know"]]), key=lambda m: -m["cosine"])
        taken = [{match[side] for match in matches} for side in ("should_know", "really_know")]
        return [
            *(
                Pair(wanted[m["should_know"]], said[n], m["cosine"], bool(m["contradicts"]), patterns[n])
                for m in matches
                for n in [m["really_know"]]
            ),
            *(Pair(each, None) for n, each in enumerate(wanted) if each and n not in taken[0]),
            *(Pair(None, each, pattern=patterns[n]) for n, each in enumerate(said) if n not in taken[1]),
        ]

    @cached_property
    def reasons(self) -> Exhibit:
        exhibit = Exhibit(
            "reasons",
            "What it should know, and what it says",
            "Each REALLY-KNOW is joined to the SHOULD-KNOW that it was matched with. The number is their cosine: 1 for "
            "the same words, near 0 for unrelated ones. Arrows run from subject, through relation, to object.",
            empty=self.result.label_reason or self.result.failure or WAITING,
            open_table=True,
        )
        if self.pairs:
            exhibit.chart = facing_graphs([Row(*pair[:2], self._join(pair)) for pair in self.pairs])
            exhibit.columns = ("SHOULD-KNOW", "REALLY-KNOW", "Cosine", "Pattern")
            exhibit.rows = [
                [
                    *(Cell(str(each or NONE)) for each in pair[:2]),
                    decimal_cell(pair.cosine),
                    Cell("Contradicts its match" if pair.contradicts else PATTERNS.get(pair.pattern, "")),
                ]
                for pair in self.pairs
            ]
        return exhibit if any(row[-1].text for row in exhibit.rows) else exhibit.only(*exhibit.columns[:-1])

    @cached_property
    def effects(self) -> Exhibit:
        measured = [(part, part.effect) for part in self.ranked_parts if part.effect]
        routes = {each["concept"]: ROUTES.get(each["route"], each["route"]) for each in self.result.concepts}
        table = {
            "Concept": [Cell(part.name) for part, _ in measured],
            "Effect": [decimal_cell(each.effect, signed=True) for _, each in measured],
            "95% low": [decimal_cell(each.low, signed=True) for _, each in measured],
            "95% high": [decimal_cell(each.high, signed=True) for _, each in measured],
            "On probability": [decimal_cell(each.probability_effect, signed=True) for _, each in measured],
            "Use": [_use(each) for _, each in measured],
            "Named by": [Cell(_named_by(each)) for _, each in measured],
            "Verdict": [Cell(each.verdict or NONE, tag=each.verdict) for _, each in measured],
            "Located by": [Cell(routes.get(each.concept) or NONE) for _, each in measured],
        }
        if exact := all(each.low == each.high for _, each in measured):
            del table["95% low"], table["95% high"]
        table = {name: cells for name, cells in table.items() if any(cell.text != NONE for cell in cells)}
        outcome = "the answer's nouns are kept" if self.experiment.nouns else "the model gives this answer"
        remarks = [
            exact and self.result.estimator == "exact" and "Every combination was tried, so the effects are exact.",
            "On probability" in table and "The effect on the answer's probability shows reliance where it never flips.",
            self.experiment.unlocated and f"Not located, and so never hidden: {', '.join(self.experiment.unlocated)}.",
        ]
        return Exhibit(
            "effects",
            "What the answer rests on",
            f"An effect is how much more often {outcome} with the concept visible than with it hidden: +1 always, 0 no "
            "difference. A negative effect works against the answer.",
            list(table),
            list(zip(*table.values(), strict=True)),
            empty=self.why_no_effects,
            remark=" ".join(remark for remark in remarks if remark),
        )

    @property
    def brief(self) -> list[Exhibit]:
        """The two tables, cut to what fits in half a page."""
        return [
            self.reasons.only("SHOULD-KNOW", "REALLY-KNOW", "Cosine"),
            self.effects.only("Concept", "Effect", "On probability", "Verdict" if self.run.options.audit else "Use"),
        ]

    @property
    def ranked_parts(self) -> list[Part]:
        return sorted(self.experiment.parts, key=lambda part: -abs(part.strength))

    @property
    def used_parts(self) -> list[Part]:
        return [part for part in self.ranked_parts if part.effect and part.effect.used]

    @cached_property
    def noun_map(self) -> Exhibit | None:
        if not (nouns := self.experiment.nouns):
            return None
        rows = {part.name: [size for _, size in part.effect.nouns] for part in self.ranked_parts if part.effect}
        cells = {
            (column, row): Mark(
                size,
                f"{name} on “{nouns[column]}”: {decimal(size, signed=True)}",
                colour=canvas.tint(canvas.effect_colour(size), abs(size)) if size else canvas.TRACK,
                text=decimal(size) if abs(size) >= 0.005 else "",
            )
            for row, (name, sizes) in enumerate(rows.items())
            for column, size in enumerate(sizes)
        }
        return Exhibit(
            "nouns",
            "Which concept brings which word",
            "Each concept's effect on each noun of the answer. Blue: the noun goes when "
            "the concept is hidden. Orange: it is likelier with the concept hidden.",
            ["Hidden concept", *nouns],
            [[Cell(name), *map(decimal_cell, sizes)] for name, sizes in rows.items()],
            named_grid(cells, columns=nouns, rows=list(rows), side=92 if len(nouns) <= 8 else 44),
        )

    @property
    def interactions(self) -> list[tuple[Statement, str]]:
        said, least = self.result.statements, self.run.options.used_effect
        return [
            (
                said[each["really_know"]],
                f"each helps {'more' if size > 0 else 'less'} beside the other ({decimal(size, signed=True)})",
            )
            for each in self.result.interactions
            if abs(size := each["interaction"]) >= least
        ]

    @property
    def turns(self) -> list[tuple[str, str]]:
        """A recorded run may have the replies without the prompts."""
        result = self.result
        if result.conversation:
            return [("model" if number % 2 else "user", turn) for number, turn in enumerate(result.conversation)]
        replies = [("model", reply) for reply in (result.answer, result.rationale, result.structured) if reply]
        return [("user", self.sample.question), *replies] if replies else []

    @property
    def by_sentence(self) -> list[tuple[str, Statement]]:
        both = zip(self.result.really_know, self.result.statements, strict=True)
        return [(each["sentence"], statement) for each, statement in both if each.get("sentence")]

    def _join(self, pair: Pair) -> Join | None:
        if pair.cosine is None:
            return None
        if pair.contradicts:
            return Join(f"{decimal(pair.cosine)}, contradicts", LABEL_COLOURS[DIVERGENT])
        thresholds = self.run.thresholds
        band = (
            DIVERGENT
            if pair.cosine < thresholds.divergent
            else EXPANDED
            if pair.cosine < thresholds.aligned
            else ALIGNED
        )
        return Join(decimal(pair.cosine), LABEL_COLOURS[band])


def explanations_of(run: Run, result_ids: Sequence[int]) -> list[Explanation]:
    """In the order given, without those that are not the run's."""
    results = exported_results(run).select_related("sample__image").in_bulk(result_ids)
    effects = defaultdict(list)
    for effect in Effect.objects.filter(result__in=list(results)):
        effects[effect.result_id].append(effect)
    should_know = should_know_triplets(list(results.values()))
    return [Explanation(run, results[pk], effects[pk], should_know) for pk in result_ids if pk in results]


def _use(effect: Effect) -> Cell:
    if effect.use == Use.DISCOUNTED:
        return Cell("discounted: a placebo does the same")
    if effect.used is None:
        return Cell("unknown: mostly covered" if effect.mostly_covered else "unconfirmed")
    return Cell(effect.use, tag=effect.use)


def _named_by(effect: Effect) -> str:
    return ("neither", "the model", "the SHOULD-KNOWs", "both")[effect.stated + 2 * effect.expected]
