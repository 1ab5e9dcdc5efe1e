import pytest

from lungsig.report.summary import verdict_sentence


@pytest.mark.parametrize(
    ("failed", "text", "low", "answer"),
    [
        ([], "panel changes", 0.01, "Yes"),
        ([], "panel changes", -0.01, "Probably"),
        (["random_p"], "panel changes", 0.01, "Not yet"),
        (["gain", "random_p"], "No gain: panel changes", -0.01, "No"),
        (["added_value_p"], "Too few events to know", -0.01, "Can't tell"),
    ],
)
def test_the_answer_follows_the_gate(failed, text, low, answer):
    checks = [{"name": name, "passed": False, "failure": "it failed"} for name in failed]
    verdict = {"winner": "panel", "baseline": "clinical", "text": text, "checks": {"panel": checks}}
    assert verdict_sentence({"verdict": verdict | {"gain": {"low": low}}})[0] == answer
