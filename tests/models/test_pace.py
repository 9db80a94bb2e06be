import pytest

from switchscribe.models import pace


@pytest.mark.parametrize(("step_s", "expected"), [(0.2, "small"), (5, "tiny")])
def test_auto_takes_the_largest_model_that_keeps_up(monkeypatch, step_s, expected):
    monkeypatch.setattr(pace, "_seconds", lambda work: step_s)
    engine = pace.live_engine("auto", device="cpu")
    assert engine.recogniser.name == expected
    assert pace.meetings_at_once(engine) == 2
