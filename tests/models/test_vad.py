import numpy as np

from switchscribe.models import vad


def test_the_rewritten_network_gives_what_sileros_own_does(sample, monkeypatch):
    request = [(sample, vad.VoiceState())]
    quick = vad.VoiceDetector()
    monkeypatch.setattr(vad, "_quick", lambda source: source)
    own = vad.VoiceDetector()
    assert quick._session._model_path != own._session._model_path
    ((ours, state),), ((theirs, their_state),) = quick.detect(request), own.detect(request)
    assert 0.5 < (ours > 0.5).mean() < 1
    assert np.allclose(ours, theirs, atol=1e-3)
    assert np.allclose(state.memory, their_state.memory, atol=1e-2)
