import pytest
import requests

from kinehub import write
from kinehub.live.sources import Replay


@pytest.fixture
def post(served, three_squats, clock):
    address = served(Replay(three_squats, "squats"))
    with requests.Session() as client:
        client.trust_env = False
        yield lambda action, headers=None, **sent: client.post(address + action, json=sent, headers=headers)


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "a.test", "Origin": "http://a.test"}]
)
def test_only_its_own_page_is_served(post, headers):
    assert [post(action, headers).status_code for action in ("state", "start", "save")] == [403] * 3
    assert post("state").status_code == 200


def test_a_tab_that_was_taken_over_cannot_feed_stop_or_save(post):
    old, new = (post("start").json()["turn"] for _ in range(2))
    assert [post(action, turn=old, format=".csv").status_code for action in ("look", "stop", "save")] == [409] * 3
    assert post("look", turn=new).json()["state"] == "watching"
    assert post("look", turn=new, seconds="now").status_code == 400
    assert post("save", turn=new, format=".exe").status_code == 400


def test_the_command_chooses_the_model_and_the_source(cli, three_squats, grey_engine, tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr("kinehub.live.server.listen", lambda app, host, port, ready: served.append(host))
    write(three_squats, tmp_path / "squats.trc")
    cli("watch", "quick.ui-prmd", tmp_path / "squats.trc")
    assert served == ["127.0.0.1"]
    assert "left_knee_flexion" in cli("watch", "quick.ui-prmd", tmp_path / "squats.trc", "--angle", "knee", fails=True)
    assert "no such file" in cli("watch", "quick.ui-prmd", tmp_path / "absent.mp4", fails=True)
    assert "does not apply to a camera" in cli("watch", "quick.ui-prmd", "--unit", "mm", fails=True)
    assert "one video or recording" in cli("watch", "quick.ui-prmd", "a.trc", "b.trc", fails=True)
