import numpy as np

from poseviewer.synthetic.lighting import Lamps, Light, body_shadows
from poseviewer.synthetic.meshes import Mesh, blob, block, sheet
from poseviewer.synthetic.raster import Surface, draw, rasterise
from poseviewer.synthetic.silhouettes import draw_capsules
from poseviewer.synthetic.view import View

UP = np.array([0.0, 1, 0])


def test_rasterising_agrees_with_casting_rays_even_through_triangles_that_reach_behind_the_camera():
    random = np.random.default_rng(0)
    points = random.normal(0, 1, (60, 3)) * (40, 30, 1) + (20, 15, 1)
    triangles = np.arange(60).reshape(-1, 3)
    depth, seen = np.full((24, 32), np.inf, np.float32), np.full((24, 32), -1, np.int32)
    rasterise(points, triangles, depth, seen)

    rays = np.dstack([*np.mgrid[:24, :32][::-1], np.ones((24, 32))])
    shares = np.einsum("yxi,tij->tyxj", rays, np.linalg.inv(points[triangles]))
    facing = np.linalg.det(points[triangles]) < 0
    depths = np.where((shares >= 0).all(-1) & facing[:, None, None], 1 / shares.sum(-1), np.inf)
    assert (points[triangles[seen[seen >= 0]], 2] < 0).any()
    np.testing.assert_allclose(depth, depths.min(0), rtol=1e-5)
    np.testing.assert_array_equal(seen, np.where(np.isfinite(depth), depths.argmin(0), -1))


def test_each_pixel_shows_the_point_that_projects_to_it_with_its_own_texture():
    ramp = np.linspace(0, 255, 52)[None, :, None] * np.ones(3)
    view = View.looking((900, 700, 1500), (500, 500, 0), (40, 30), 35)
    wall = Mesh.of([sheet((0, 0, 0), (1000, 0, 0), (0, 1000, 0), ramp)])
    surface, covered = draw(wall, view.projection(), np.full((30, 40), np.inf, np.float32))
    assert covered.sum() > 300
    pixels = view.camera.project(view.to_camera(surface.position[covered]))
    np.testing.assert_allclose(pixels, np.argwhere(covered)[:, ::-1], atol=1e-3)
    np.testing.assert_allclose(np.sqrt(surface.albedo[covered, 0]), surface.position[covered, 0] / 1000, atol=0.006)


def test_closed_shapes_face_outwards():
    for patch in (blob((0, 0, 0), (50, 80, 30), UP, 0.5), block((-1, -1, -1), (2, 2, 2), UP)):
        a, b, c = patch.vertices[patch.triangles].swapaxes(0, 1)
        assert (np.einsum("ti,ti->t", np.cross(b - a, c - a), a) >= -1e-6).all()
        assert (np.einsum("vi,vi->v", patch.normals, patch.vertices) > 0).all()


def floor_points(xs):
    position = np.array([[(x, 0, 0) for x in xs]], np.float32)
    return position, np.broadcast_to(UP.astype(np.float32), position.shape).copy()


def test_furniture_shades_the_floor_under_it_and_nowhere_else():
    mesh = Mesh.of(
        [sheet((-3000, 0, 3000), (6000, 0, 0), (0, 0, -6000), UP), block((-500, 700, -500), (1000, 30, 1000), UP)]
    )
    position, normal = floor_points([0, 400, 700, 2000])
    light = Lamps(mesh, UP, 0.05, 4, 256).shine(Surface(position, normal, normal))
    np.testing.assert_allclose(light[0], [0, 0, 1, 1], atol=0.01)


def test_a_capsules_shadow_follows_the_distance_between_it_and_the_ray_to_the_light():
    xs = np.linspace(-400, 400, 33)
    key, fill = body_shadows(*floor_points(xs), np.array([[0, 1000, -300, 0, 1000, 300, 60]]), Light(UP, UP, UP))[:, 0]
    clear = np.clip(0.5 + 0.5 * (np.abs(xs) - 60) / (0.11 * 1000 + 1), 0, 1)
    np.testing.assert_allclose(key, clear**2 * (3 - 2 * clear), atol=1e-3)
    assert fill.argmin() == 16
    assert 0.9 < fill.min() < 1


def test_capsules_cover_the_pixels_within_their_radius():
    mask = np.zeros((30, 40), np.uint8)
    draw_capsules(np.array([[(5.2, 4.1, 3), (44, 20.3, 6)]]), mask)
    offsets, axis = np.dstack(np.mgrid[:30, :40][::-1]) - (5.2, 4.1), np.array([38.8, 16.2])
    along = np.clip(offsets @ axis / (axis @ axis), 0, 1)
    np.testing.assert_array_equal(mask > 0, np.linalg.norm(offsets - along[..., None] * axis, axis=-1) < 3 + 3 * along)
