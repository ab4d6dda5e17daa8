"""The files in deploy/, and what they rely on. Other tests run their commands on a real service."""

import configparser
import dataclasses
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml

from c4serve import API_KEY_VARIABLE, DRAIN_SECONDS
from c4serve.host.proxy_patches import CONTROLLER_OPTIONS
from c4serve.settings import ServiceSettings
from tests.support import ROOT

DEPLOY = ROOT / "deploy"
UNITS = ("c4league.service", "c4league-train@.service")


@pytest.mark.parametrize("name", UNITS)
def test_a_unit_signals_the_command_alone_and_outwaits_its_draining(name):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(DEPLOY / name)
    assert unit["Service"]["KillMode"] == "mixed"
    assert unit["Service"]["OOMPolicy"] == "continue"
    assert int(unit["Service"]["TimeoutStopSec"]) > DRAIN_SECONDS


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd's own checker")
@pytest.mark.parametrize("name", UNITS)
def test_systemd_finds_no_fault_in_a_unit(name, tmp_path):
    text = (DEPLOY / name).read_text().replace("/opt/connect4-league/.venv", sys.prefix)
    (tmp_path / name).write_text(text)
    command = ["systemd-analyze", "verify", "--man=no", tmp_path / name]
    checked = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (checked.returncode, "c4league" in checked.stderr) == (0, False), checked.stderr


def test_the_training_unit_resumes_a_run_that_has_begun(tmp_path):
    (line,) = re.findall("^ExecStart=(.*)", (DEPLOY / UNITS[1]).read_text(), re.MULTILINE)
    line = re.sub(r"/opt/\S+", "echo", line).replace("%i", "mine").replace("$$", "$")
    flags = "train league --name mine --minutes 60"
    assert subprocess.check_output(shlex.split(line), cwd=tmp_path, text=True) == f"{flags}\n"
    (tmp_path / "runs/mine").mkdir(parents=True)
    (tmp_path / "runs/mine/metrics.jsonl").touch()
    assert (
        subprocess.check_output(shlex.split(line), cwd=tmp_path, text=True) == f"{flags} --resume\n"
    )


def test_every_pod_can_write_to_its_volume_and_outwaits_the_draining():
    service = yaml.safe_load((DEPLOY / "rayservice.yaml").read_text())["spec"]
    (group,) = re.findall(r"groupadd --gid (\d+)", (DEPLOY / "Dockerfile").read_text())
    cluster = service["rayClusterConfig"]
    for pods in (cluster["headGroupSpec"], *cluster["workerGroupSpecs"]):
        pod = pods["template"]["spec"]
        assert pod["securityContext"]["fsGroup"] == int(group)
        assert pod["terminationGracePeriodSeconds"] > DRAIN_SECONDS
    assert service["rayClusterDeletionDelaySeconds"] == DRAIN_SECONDS


def test_the_ray_services_proxies_are_patched_as_the_commands_are():
    service = yaml.safe_load((DEPLOY / "rayservice.yaml").read_text())["spec"]
    assert yaml.safe_load(service["serveConfigV2"])["controller_options"] == CONTROLLER_OPTIONS


def test_a_replica_takes_its_own_key_unless_the_flag_gave_one(league, monkeypatch):
    flagged = ServiceSettings.checked(league, best=None, replicas=1, api_key="old")
    built = dataclasses.replace(flagged, key_follows_environment=True)
    monkeypatch.delenv(API_KEY_VARIABLE, raising=False)
    assert built.with_key_from_here().api_key == "old"
    monkeypatch.setenv(API_KEY_VARIABLE, "new\n")
    assert [each.with_key_from_here().api_key for each in (built, flagged)] == ["new", "old"]
