import pytest

from lungsig.report.summary import verdict_sentence


@pytest.mark.parametrize(
    ("failed", "text", "answer"),
    [
        ([], "panel changes", "Yes"),
        (["random_p"], "panel changes", "Not yet"),
        (["gain", "random_p"], "No gain: panel changes", "No"),
        (["added_value_p"], "Too few events to know", "Can't tell"),
    ],
)
def test_the_answer_follows_the_gate(failed, text, answer):
    checks = [{"name": name, "passed": False, "failure": "it failed"} for name in failed]
    verdict = {"winner": "panel", "baseline": "clinical", "text": text, "checks": {"panel": checks}}
    assert verdict_sentence({"verdict": verdict})[0] == answer
