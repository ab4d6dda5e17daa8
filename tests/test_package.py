"""The installed package, away from the source tree."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests.support import ROOT, bundled_league, served


def build_wheel(folder):
    """By way of the source distribution, so that it is tested too."""
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def install(source, environment):
    """Returns its folder of packages."""
    venv.create(environment)
    (packages,) = environment.glob("lib/python*/site-packages")
    # The dependencies are borrowed. A .pth file's own folder isn't searched for more of them, so
    # the editable install stays out.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    pip = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    subprocess.run([environment / "bin/python", *pip, source], check=True)
    return packages


def files_in(packages):
    paths = (path for path in packages.glob("c4*/**/*.*") if path.suffix != ".pyc")
    return {path.relative_to(packages) for path in paths}


def test_a_wheel_or_git_install_serves_a_bundled_member_from_any_folder(tmp_path, champion):
    environment, elsewhere = tmp_path / "venv", tmp_path / "elsewhere"
    packages = install(f"git+file://{ROOT}", environment)
    assert files_in(install(build_wheel(tmp_path), tmp_path / "wheel")) == files_in(packages)
    for name in ("positions.tsv", "report.html"):
        assert (packages / "c4league/arena" / name).exists()

    (elsewhere / "training").mkdir(parents=True)
    with served([environment / "bin/c4league"], cwd=elsewhere) as (_, client):
        reply = client.post("/v1/move", json={"moves": "121212"}).json()
        listed = client.get("/v1/members").json()["members"]
    assert (reply["agent"], reply["column"]) == (f"{champion.id}@1000", 1)
    assert {member["id"] for member in listed} == set(bundled_league().ids())
    assert all(member["elo"] is not None for member in listed)
    assert list(Path(packages).glob("c4league/nets/__pycache__/*.nbi")), "it ran the source tree"
