"""A colleague's member, changed so that opening it would make a marker file."""

import base64
import io
import json
import pickle
import shutil
import subprocess
import sys
import zlib
from pathlib import Path

import msgpack
import msgpack_numpy
import numpy as np
import pytest

from c4league.errors import MemberUnloadable
from c4league.league.card import STATE_FILE, Member, sha256_of
from c4league.league.checkpoint import load_network, load_policy, read_network
from c4league.league.vetting import GRAPH_MODEL
from tests.league.onnx_networks import changed, slow_to_open, with_data_in
from tests.support import bundled_league


class Marker:
    def __reduce__(self):
        return Path.touch, (Path("marker"),)


def objects():
    file = io.BytesIO()
    np.save(file, np.array([Marker()]))
    return file.getvalue()


def setting(path, value):
    def change(state, _folder):
        *parents, last = path.replace("config/", "policy_spec/config/", 1).split("/")
        for name in parents:
            state = state[name]
        state[last] = value

    return change


def with_file(name, data):
    return lambda _state, folder: (folder / name).write_bytes(data)


def with_graph(model):
    def change(state, _folder):
        graph = np.frombuffer(model.SerializeToString(), np.uint8)
        state["weights"] = {"graph": msgpack_numpy.encode(graph)}
        state["policy_spec"]["config"]["model"]["custom_model"] = GRAPH_MODEL

    return change


def with_pickled_module(_state, folder):
    np.savez(folder / "module_weights.npz", weight=np.array([Marker()]))


@pytest.fixture
def altered(tmp_path, monkeypatch):
    """Its card vouches for the change."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "theirs.py").write_text("open('marker', 'w').close()")

    def make(change, source="ppo-v1", **fields):
        folder = shutil.copytree(bundled_league().member(source).folder, tmp_path / source)
        state = msgpack.unpackb((folder / STATE_FILE).read_bytes(), strict_map_key=False)
        change(state, folder)
        (folder / STATE_FILE).write_bytes(msgpack.packb(state))
        card = json.loads((folder / "member.json").read_text())
        card["files"] = {f.name: sha256_of(f) for f in folder.iterdir() if f.name != "member.json"}
        (folder / "member.json").write_text(json.dumps(card | fields))
        return Member.read(folder)

    return make


PICKLED = {b"nd": True, b"kind": b"O", b"type": "O", b"shape": [1], b"data": pickle.dumps(Marker())}
POINTERS = {b"nd": True, b"kind": b"", b"type": "O", b"shape": [1], b"data": bytes(8)}
LOW = base64.b64encode(zlib.compress(objects())).decode()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (setting("global_timestep", PICKLED), "holds a pickle"),
        (setting("global_timestep", POINTERS), "holds a pickle"),
        (setting("policy_spec/observation_space/space/low", LOW), "Object arrays"),
        (setting("policy_spec/action_space/original_space", {}), "spaces are not"),
        (setting("policy_spec/policy_class", "theirs.Policy"), "not a stock one"),
        (setting("connector_configs", {}), "which no member has"),
        (setting("config/framework", "tf"), "as its card says"),
        (setting("config/callbacks", "theirs.Callbacks"), "may name only"),
        (setting("config/model/custom_model", "theirs.Model"), "may name only"),
        (setting("config/model/custom_model", "c4league.nets.graph.agree"), "may name only"),
        (setting("config/model/custom_model", None), "not one of this project's"),
        (setting("config/exploration_config", "{type: theirs.Noise}"), "may name only"),
        (setting("config/env_runner_cls", ["theirs.Runner"]), "may name only"),
        (with_file("policy_state.pkl", pickle.dumps(Marker())), "no member may hold"),
        (with_pickled_module, "Object arrays"),
        (with_graph(with_data_in("theirs.py")), "keeps data in another file"),
        (
            with_graph(changed(("PyOp", ["logits"], "new", {"module": "theirs"}))),
            "can't open its graph",
        ),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_member_that_holds_or_names_code_is_refused_unrun(altered, change, cause):
    member = altered(change)
    for load in (read_network, load_policy):
        with pytest.raises(MemberUnloadable, match=cause):
            load(member)
    assert not Path("marker").exists()


def test_a_tf2_member_is_refused_too(altered):
    with pytest.raises(MemberUnloadable, match="holds a pickle"):
        load_network(altered(setting("global_timestep", PICKLED), "ppo-tf2-v3"))
    assert not Path("marker").exists()


def test_an_unlisted_file_that_rllib_would_unpickle_is_refused(altered):
    member = altered(lambda *_: None)
    (member.folder / "checkpoint-1.txt").write_bytes(pickle.dumps(Marker()))
    with pytest.raises(MemberUnloadable, match="not listed"):
        load_policy(member)


def test_an_id_cannot_carry_code_into_an_exported_bot(altered):
    with pytest.raises(MemberUnloadable, match="not a valid card"):
        altered(lambda *_: None, id='"""; import theirs; """')


def test_a_graph_that_is_slow_to_open_is_given_up_on_and_tried_only_once(altered):
    """In a process of its own, since onnxruntime goes on with it."""
    script = """
import os, sys, threading, c4league, c4league.limits
c4league.limits.TRIAL_SECONDS = 0.2
for _ in range(2):
    try:
        c4league.load_agent(sys.argv[1])
    except c4league.errors.MemberUnloadable as error:
        print(error.message.rpartition(": ")[2], threading.active_count(), flush=True)
os._exit(0)  # An orderly end may abort while that thread runs.
"""
    command = [sys.executable, "-c", script, altered(with_graph(slow_to_open())).folder]
    assert subprocess.check_output(command, text=True) == "it takes over 0.2 s 2\n" * 2
