import numpy as np
import pytest
from support.reader_samples import CORNERS, INSTANCE, assert_refused, dae, dae_primitive, expected, save, triangles

from navkit.readers import read

POINT = [[1, 2, 3]], [[0, 0, 0]]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.dae"


@pytest.mark.parametrize(
    ("asset", "options", "point"),
    [
        ("", {}, [1, -3, 2]),
        ("<up_axis>X_UP</up_axis>", {}, [-2, -3, 1]),
        ('<unit meter="0.5"/><up_axis> Z_UP </up_axis>', {}, [0.5, 1, 1.5]),
        ('<unit meter="0.5"/><up_axis>Y_UP</up_axis>', {"up": "y", "units": 2}, [2, -6, 4]),
        ('<unit meter="0.5"/><up_axis>Y_UP</up_axis>', {"up": "z"}, [0.5, 1, 1.5]),
    ],
)
def test_declared_axis_and_unit_apply_unless_overridden(path, asset, options, point):
    assert read(save(path, dae(*POINT, asset=asset)), **options).vertices.tolist() == [point]


@pytest.mark.parametrize(
    ("transforms", "point"),
    [
        ("<translate>10 0 0</translate><rotate>0 0 2 90</rotate><scale>2 1 -1</scale>", [8, 2, -3]),
        ("<rotate>0 0 0 0</rotate><matrix>0 1 0 5240490.125 1 0 0 0 0 0 1 0 0 0 0 1</matrix>", [5240492.125, 1, 3]),
        ("<lookat>5 0 0  0 0 0  0 0 1</lookat>", [8, 1, 2]),
    ],
)
def test_transforms(path, transforms, point):
    assert read(save(path, dae(*POINT, nodes=f"<node>{transforms}{INSTANCE}</node>"))).vertices.tolist() == [point]


def test_instanced_nodes_beside_an_odd_camera(path):
    library = f'<node id="n"><scale>2 2 2</scale>{INSTANCE}</node>'
    nodes = "".join(f'<node><translate>{x} 0 0</translate><instance_node url="#n"/></node>' for x in (0, 10))
    nodes += '<node><matrix>nan</matrix><instance_camera url="#absent"/></node>'
    assert read(save(path, dae(*POINT, nodes=nodes, library=library))).vertices.tolist() == [[2, 4, 6], [12, 4, 6]]


@pytest.mark.parametrize(
    ("tag", "count", "body", "faces"),
    [
        ("triangles", 1, '<input semantic="NORMAL" source="#absent" offset="1"/><p>0 9 1 9 3 9</p>', [[0, 1, 3]]),
        ("lines", 2, "<p>0 1 2 3</p>", [[0, 1, 1], [2, 3, 3]]),
        ("linestrips", 2, "<p>0 1 2</p><p>3 0</p>", [[0, 1, 1], [1, 2, 2], [3, 0, 0]]),
        ("tristrips", 2, "<p>0 1 2 3</p><p>3 0 1</p>", [[0, 1, 2], [2, 1, 3], [3, 0, 1]]),
        ("trifans", 1, "<p>0 1 2 3</p>", [[0, 1, 2], [0, 2, 3]]),
        ("polygons", 2, "<p>0 1 2</p><p>1 2 3</p>", [[0, 1, 2], [1, 2, 3]]),
    ],
)
def test_primitives(path, tag, count, body, faces):
    primitives = dae_primitive(tag, count, body) + '<triangles count="0"/>'
    assert triangles(read(save(path, dae(primitive=primitives)))) == expected(faces)


def test_an_accessor_with_an_offset_and_a_gap(path):
    text = dae(np.arange(9).reshape(3, 3), [[0, 1, 1]]).replace(
        'count="3" stride="3"', 'count="2" stride="4" offset="1"'
    )
    text = text.replace('<param name="Y"', '<param type="float"/><param name="Y"')
    assert read(save(path, text)).vertices.tolist() == [[1, 3, 4], [5, 7, 8]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dae(nodes=f'<node>{INSTANCE}<instance_geometry url="#h"/></node>'), "<geometry> '#h'"),
        (dae(nodes='<node><instance_node url="other.dae#n"/></node>'), "in another file"),
        (dae(nodes=f'<node id="n">{INSTANCE}<instance_node url="#n"/></node>'), "contains itself"),
        (dae(nodes='<node><instance_node url="#n"/></node>', library='<node id="n"/>' * 2), "share the id"),
        (dae(nodes=f'<node>{INSTANCE}<instance_controller url="#c"/></node>'), "controller"),
        (dae(nodes=f"<node><skew>45 0 1 0 1 0 0</skew>{INSTANCE}</node>"), "<skew>"),
        (dae(nodes=f'<node><asset><unit meter="2"/></asset>{INSTANCE}</node>'), "unit of its own"),
        (dae(nodes="<node>" * 5000 + INSTANCE + "</node>" * 5000), "nested too deeply"),
        (dae(primitive=dae_primitive("triangles", 2, "<p>0 1 2</p>")), "declares 2 items and holds 1"),
        (dae(primitive=dae_primitive("polylist", 1, "<vcount>3</vcount><p>0 1 2 3</p>")), "<vcount>"),
        (dae(primitive="<patches/>"), "<patches>"),
        (dae().replace("mesh>", "spline>"), "geometry 'g'.*<spline>"),
        (dae(CORNERS).replace(" 3.5<", "<"), "11 numbers for 4 vertices"),
        (dae(asset='<unit meter="0"/>'), "above 0"),
        (dae(asset="<up_axis>UP</up_axis>"), "<up_axis>"),
        ("<html/>", "not COLLADA"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_refusals(path, text, cause):
    assert_refused(path, text, cause)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entity_declarations_are_refused(path, encoding):
    text = dae().replace("<COLLADA", '<!DOCTYPE COLLADA [<!ENTITY a "b">]><COLLADA', 1)
    assert_refused(path, text.encode(encoding), "XML entities")
