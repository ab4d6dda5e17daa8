"""The installed package, away from the source tree."""

import os
import shutil
import signal
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

import pytest

from tests.serving.load import check_stops_after_requests_in_flight
from tests.support import ROOT, bundled_league, named, outside_ray, served

pytestmark = pytest.mark.slow


def build_wheel(folder):
    """By way of the source distribution, so that it is tested too."""
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def commit_the_tree(folder):
    """A repository of the files as they are now, committed or not."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test", "-c", "core.compression=0"]
    for step in (["init"], ["add", "--force", "."], ["commit", "--no-gpg-sign", "-m", "The tree"]):
        subprocess.run([*git, *step], cwd=folder, check=True, capture_output=True)
    return folder


def install(source, environment):
    """Returns its folder of packages."""
    venv.create(environment)
    (packages,) = environment.glob("lib/python*/site-packages")
    # The dependencies are borrowed. A .pth file's own folder isn't searched for more of them, so
    # the editable install stays out.
    (packages / "dependencies.pth").write_text(str(metadata.distribution("ray").locate_file("")))
    pip = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([environment / "bin/python", *pip, source], check=True)
    return packages


def borrow_kernels(source, installed):
    """All take over a minute to compile. The one that is left still shows that an install can."""
    shutil.copystat(source, installed)
    (installed.parent / "__pycache__").mkdir(exist_ok=True)
    for kernel in source.parent.glob(f"__pycache__/{source.stem}.*.nb?"):
        shutil.copy(kernel, installed.parent / "__pycache__")


def files_in(packages):
    paths = (path for path in packages.glob("c4*/**/*.*") if path.suffix != ".pyc")
    return {path.relative_to(packages): path.read_bytes() for path in paths}


def test_a_wheel_or_git_install_serves_from_any_folder_with_few_files_and_drains(
    tmp_path, champion
):
    """One start is slow, so it also meets a low limit on open files and a SIGTERM to its group."""
    environment, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    packages = install(f"git+file://{commit_the_tree(tmp_path / 'tree')}", environment)
    assert files_in(install(build_wheel(tmp_path), tmp_path / "wheel")) == files_in(packages)
    for name in ("accuracy/positions.tsv", "reports/templates/runs.html"):
        assert (packages / "c4league" / name).exists()
    assert (packages / "c4league/py.typed").exists()

    for source in {*ROOT.glob("c4league/*/*.py")} - {ROOT / "c4league/nets/inputs.py"}:
        borrow_kernels(source, packages / source.relative_to(ROOT))
    (elsewhere / "training").mkdir(parents=True)
    command = ["sh", "-c", 'ulimit -n 1024 && exec "$0" "$@"', environment / "bin/c4league"]
    with served(command, cwd=elsewhere, env=outside_ray()) as (process, client):
        reply = client.post("/v1/move", json={"moves": "121212"}).json()
        boards = client.get("/v1/rules").json()["rules"]
        pages = (client.get("/v1/members", params={"rules": each["name"]}) for each in boards)
        listed = [member for page in pages for member in page.json()["members"]]
        assert bool(named(process, "haproxy.cfg")) == (sys.platform == "linux")
        check_stops_after_requests_in_flight(
            process, client, lambda: os.killpg(process.pid, signal.SIGTERM)
        )
    assert (reply["agent"], reply["column"]) == (f"{champion.id}@1000", 1)
    assert {member["id"] for member in listed} == set(bundled_league().ids())
    assert all(member["elo"] is not None for member in listed)
    assert list(Path(packages).glob("c4league/nets/__pycache__/inputs*.nbi")), (
        "it ran the source tree"
    )
