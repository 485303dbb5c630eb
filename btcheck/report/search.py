"""The result of `btcheck search` as text and JSON."""

from btcheck.claims.climbing import Ascent
from btcheck.claims.graphs import GraphCase
from btcheck.report.formats import to_json
from btcheck.report.witnesses import claim_record, replay_command, witness_record, witness_text


def ascent_text(ascent: Ascent) -> str:
    start = ascent.start
    return (
        f"Tried {ascent.graphs_tried:,} graphs. The best standard one, {start.case.name}, "
        f"has ratio {start.outcome.ratio:.6f}.\n"
    ) + witness_text(ascent.claim, ascent.witness, _ascent_replay(ascent))


def ascent_json(ascent: Ascent) -> str:
    return to_json(
        claim_record(ascent.claim)
        | {
            "verdict": ascent.witness.outcome.verdict,
            "worst_ratio": ascent.witness.outcome.ratio,
            "worst_case": witness_record(ascent.witness) | {"replay": _ascent_replay(ascent)},
            "start": witness_record(ascent.start),
            "graphs_tried": ascent.graphs_tried,
        }
    )


def _ascent_replay(ascent: Ascent) -> str:
    assert isinstance(ascent.witness.case, GraphCase)
    return replay_command(ascent.claim, "--edges", ascent.witness.case.edges)
