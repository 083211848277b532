import cv2
import numpy as np
import pytest

from poseviewer.body.camera import Camera
from poseviewer.formats.calibration import fit_to_size, load_camera, load_cameras, save_camera
from poseviewer.support.errors import InputError

CAMERA = Camera(
    1920, 1080, 1500, 1490, 950, 545, (-0.2, 0.05, 0.001, 0, 0.01), False, (0.1, 0.2, 0.3), (10, -500, 3000)
)


def toml_camera(name):
    return (
        f'[{name}]\nname = "{name}"\nsize = [1920.0, 1080.0]\nmatrix = {CAMERA.matrix.tolist()}\nfisheye = false\n'
        f"distortions = {list(CAMERA.distortion)}\nrotation = [0.1, 0.2, 0.3]\ntranslation = [0.01, -0.5, 3]\n"
    )


def test_our_json(tmp_path, write):
    save_camera(tmp_path / "a.json", CAMERA)
    assert load_camera(tmp_path / "a.json") == CAMERA
    typed = '\ufeff{"Width": 640, "HEIGHT": "480", "fx": 500, "fy": 500, "cx": 320, "cy": 240, "note": "phone"}'
    assert load_camera(write(typed, "b.json")) == Camera(640, 480, 500, 500, 320, 240)
    with pytest.raises(InputError, match="lacks fy, cx, cy"):
        load_camera(write('{"width": 640, "height": 480, "fx": 500}', "c.json"))


@pytest.mark.parametrize("suffix", [".yml", ".xml", ".json"])
def test_files_that_opencv_writes(suffix, tmp_path):
    storage = cv2.FileStorage(str(tmp_path / f"a{suffix}"), cv2.FILE_STORAGE_WRITE)
    values = {
        "image_width": 1920,
        "image_height": 1080,
        "camera_matrix": CAMERA.matrix,
        "distortion_coefficients": np.array([CAMERA.distortion]),
        "R": cv2.Rodrigues(np.array(CAMERA.rotation))[0],
        "T": np.array([CAMERA.translation]) / 1000,
    }
    for key, value in values.items():
        storage.write(key, value)
    storage.release()
    found = load_camera(tmp_path / f"a{suffix}").to_json()
    assert found == {key: pytest.approx(value) for key, value in CAMERA.to_json().items()}


def test_one_camera_of_several_must_be_chosen(write):
    path = write(toml_camera("cam01") + toml_camera("cam02") + "[metadata]\nerror = 0.0\n", "calib.toml")
    with pytest.raises(InputError, match=r"2 cameras \(cam01, cam02\); choose one, as in calib.toml#cam01"):
        load_camera(path)
    assert load_camera(f"{path}#cam02") == load_camera(path, "2") == CAMERA
    with pytest.raises(InputError, match="no camera 'cam03'"):
        load_camera(path, "cam03")


def test_a_camera_follows_a_scaled_video_but_not_a_cropped_or_turned_one():
    point = np.array([[400.0, -300, 2000]])
    assert fit_to_size(CAMERA, (960, 540)).project(point) == pytest.approx((CAMERA.project(point) + 0.5) / 2 - 0.5)
    assert fit_to_size(CAMERA, (1920, 1088)).project(point) == pytest.approx(CAMERA.project(point))
    for size, cause in (((1080, 1920), "turned"), ((1440, 1080), "cropped")):
        with pytest.raises(InputError, match=cause):
            fit_to_size(CAMERA, size)


def test_distortion_as_separate_numbers_is_not_passed_over(write):
    lens = '{"width": 640, "height": 480, "fx": 500, "fy": 500, "cx": 320, "cy": 240, "K1": -0.2, "p2": 0.01, "k3": 3'
    assert load_camera(write(lens + "}", "a.json")).distortion == (-0.2, 0, 0, 0.01, 3, 0, 0, 0)
    assert load_camera(write(lens + ', "fisheye": true}', "a.json")).distortion == (-0.2, 0, 3, 0)


def test_a_lens_without_a_size_is_not_taken_for_a_video_of_another(write):
    path = write(f'{{"K": {CAMERA.matrix.tolist()}}}', "a.json")
    assert load_camera(path, size=(1920, 1080)).fx == 1500
    for size in ((2560, 1440), (1280, 720), (1600, 900)):
        with pytest.raises(InputError, match="gives no size"):
            load_camera(path, size=size)


def test_yaml_that_multiplies_itself_is_refused(write):
    text = "a0: &a0 [1, 1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40)) + "K: *a40\n"
    with pytest.raises(InputError, match="references"):
        load_camera(write(text, "a.yml"))


def test_other_programs_files(real_data):
    folder = real_data / "labels" / "calibration"
    cameras = {path.name: load_cameras(path) for path in folder.iterdir()}
    assert sorted(map(len, cameras.values())) == [1, 1, 1, 4, 4, 4, 4]
    opencv = cameras["opencv_left_intrinsics.yml"]["camera"]
    assert (opencv.width, opencv.height, round(opencv.fx, 4), len(opencv.distortion)) == (640, 480, 535.9157, 5)
    ours, theirs = (cameras[name]["cam03"] for name in ("qualisys_Calib.qca.txt", "pose2sim_Calib_qualisys.toml"))
    assert (*ours.rotation, *ours.translation, ours.fx) == pytest.approx(
        (*theirs.rotation, *theirs.translation, theirs.fx)
    )
