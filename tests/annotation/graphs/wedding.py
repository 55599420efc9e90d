"""A small causal graph to test with."""

from annotation.graphs.causal.storing import save_built_graph
from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from annotation.graphs.models import SampleGraph

WOMAN, CAKE, VEIL = Thing("woman", (2, 2, 20, 40)), Thing("cake", (22, 20, 40, 40)), Thing("veil")
TIERED, CUTTING = Attribute(CAKE, "tiered"), Relation(WOMAN, "cutting", CAKE)
BRIDE, WEARING = Attribute(WOMAN, "bride", "role"), Relation(WOMAN, "wearing", VEIL)
CUSTOM = "Couples cut a tiered cake at their wedding."
WEDDING = CausalGraph.of([WOMAN, CAKE, VEIL, BRIDE, TIERED, CUTTING, WEARING, CUSTOM])


def draft(sample, graph=WEDDING, **more):
    save_built_graph(sample=sample, graph=graph, **{"drafted_by": "tiny-vlm", "rung": "association", **more})
    return SampleGraph.objects.get(sample=sample)
