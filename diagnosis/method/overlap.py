"""How much of a reasoning's wording the reference rationales share, from 0 to 1."""

from collections.abc import Sequence

from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer
from sacrebleu import BLEU

_BLEU = BLEU(lowercase=True, effective_order=True)
# Without a tokeniser of its own, the scorer logs a line, and so reconfigures logging.
_ROUGE = RougeScorer(["rougeL"], tokenizer=DefaultTokenizer(use_stemmer=True))


def bleu(reasoning: str, references: Sequence[str]) -> float:
    """Sentence BLEU against all the references, in lower case, with sacreBLEU's default smoothing."""
    return min(1.0, _BLEU.sentence_score(reasoning, list(references)).score / 100)


def rouge(reasoning: str, references: Sequence[str]) -> float:
    """ROUGE-L's F1 against the closest reference, on stems."""
    return float(_ROUGE.score_multi(references, reasoning)["rougeL"].fmeasure)
