from support import lungsig


def test_a_real_signal_is_promoted(trained):
    rows = lungsig("-C", trained, "leaderboard", "--json").json
    assert {row["variant"] for row in rows if row["champion"]} == {"cox-seeds-clinical"}
