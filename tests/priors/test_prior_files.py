from dataclasses import replace

import numpy as np
import pytest

from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.estimation.geometric import reconstruct
from poseviewer.formats.mocap import Motion
from poseviewer.labels.poses import Poses
from poseviewer.priors.prior import KINDS, load_prior, save_prior
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.errors import InputError
from poseviewer.workflows.prior import build_prior


def write_trc(path, xyz, names=BODY.landmarks):
    header = [
        f"PathFileType\t4\t(X/Y/Z)\t{path.name}",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"60\t60\t{len(xyz)}\t{len(names)}\tmm",
        "Frame#\tTime\t" + "\t\t\t".join(names),
        "\t\t" + "\t".join(f"{axis}{n + 1}" for n in range(len(names)) for axis in "XYZ"),
    ]
    rows = ["\t".join(map(str, [n + 1, n / 60, *(pose * (1, -1, -1)).ravel()])) for n, pose in enumerate(xyz)]
    path.write_text("\n".join(header + rows))
    return path


def test_the_built_in_priors_are_small_and_credit_their_source():
    assert sum(path.stat().st_size for path in RESOURCES.glob("*.pvprior")) < 2_000_000
    for kind in KINDS:
        prior = load_prior(kind)
        assert prior.kind == kind
        assert "mocap.cs.cmu.edu" in prior.credit
    np.testing.assert_allclose(prior.limb_lengths()[[9, 10]], (404, 433), atol=10)


@pytest.mark.parametrize("kind", KINDS)
def test_a_prior_comes_back_from_its_file(kind, tmp_path):
    prior = load_prior(kind)
    save_prior(tmp_path / "copy.pvprior", prior)
    copy = load_prior(tmp_path / "copy.pvprior")
    np.testing.assert_allclose(copy.poses, prior.poses, atol=1)
    np.testing.assert_array_equal(copy.edges, prior.edges)
    assert [spline.tolist() for spline in copy.splines] == [spline.tolist() for spline in prior.splines]


@pytest.mark.parametrize(
    "damage",
    [
        {"edges": np.array([[0, 10**6]])},
        {"splines": (np.array([-1]),)},
        {"kind": "splines"},
        {"shares": np.ones(3)},
        {"proportions": np.zeros(14)},
    ],
)
def test_a_damaged_prior_is_refused(damage, tmp_path):
    save_prior(tmp_path / "bad.pvprior", replace(load_prior(), **damage))
    with pytest.raises(InputError, match=r"bad\.pvprior.*damaged"):
        load_prior(tmp_path / "bad.pvprior")


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(InputError, match="examples, splines, graph"):
        load_prior("spline")


@pytest.mark.parametrize("kind", KINDS)
def test_the_command_learns_from_a_folder_with_a_broken_file_in_it(kind, cli, march, tmp_path):
    write_trc(tmp_path / "march.trc", march)
    (tmp_path / "broken.bvh").write_text("nothing")
    result = cli("prior", tmp_path, "--kind", kind, "-o", tmp_path / "own.pvprior")
    assert result.exit_code == 0
    assert "broken.bvh" in result.stderr
    prior = load_prior(tmp_path / "own.pvprior")
    assert (prior.kind, prior.frames) == (kind, 180)
    camera, xyz = Camera.typical(1280, 720), march[15] + (0, 900, 4000)
    assert np.linalg.norm(reconstruct(camera.project(xyz), camera, prior).xyz - xyz, axis=-1).std() < 40


def test_the_command_never_writes_over_a_recording(cli, march, tmp_path):
    first, second = (write_trc(tmp_path / name, march) for name in ("a.trc", "b.trc"))
    before = first.read_bytes()
    for arguments in ((tmp_path, "-o", first), (second, "-o", first)):
        assert cli("prior", *arguments).exit_code == 1
    assert first.read_bytes() == before


def test_an_empty_folder_is_named(cli, tmp_path):
    result = cli("prior", tmp_path, "-o", tmp_path / "own.pvprior")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "no motion capture" in result.stderr


def test_a_missing_head_is_no_obstacle_and_a_gap_ends_a_spline(march, tmp_path):
    xyz = march.copy()
    xyz[:, Joint.HEAD] = xyz[50:60, Joint.LEFT_HAND] = np.nan
    motion = Motion(tmp_path, Poses.create(BODY, range(180), xyz=xyz), 60, 180, 2, ("head",), np.eye(3), ())
    built = build_prior([motion], "splines", mirror=False)
    assert (built.dropped, built.prior.frames, len(built.prior.splines)) == (12, 170, 2)


def test_real_motion_capture_gives_a_spline_prior(real_data):
    prior = build_prior(real_data / "mocap/cmu/bvh/daz/02_01.bvh", "splines", mirror=False).prior
    assert 0.01 < len(prior) / prior.frames < 0.12
