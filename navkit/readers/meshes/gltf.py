"""glTF 2 and GLB: the default scene at rest. Y is up and lengths are metres.

trimesh does not serve: it gives no faces for a triangle fan or a line strip.

This reads all seven primitive modes, sparse and quantized accessors, skins, default morph weights,
`EXT_mesh_gpu_instancing` and Draco. A file that selects no scene is read whole.
"""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from navkit._utils.validate import Floats
from navkit.errors import InputError
from navkit.geometry import primitives
from navkit.readers import zero_tails
from navkit.readers.meshes import cesium_rtc, scene_graph
from navkit.readers.meshes.gltf_document import DRACO, Document, Json
from navkit.readers.model import Model, Options, Part, checked_indices, checked_vertices, merged

_MODES = {
    0: primitives.points,
    1: primitives.lines,
    2: primitives.line_loop,
    3: primitives.line_strip,
    4: primitives.triangles,
    5: primitives.triangle_strip,
    6: primitives.triangle_fan,
}
_INSTANCING = "EXT_mesh_gpu_instancing"
# Prefixes of the extensions that are read here, or that change only how things look.
_UNDERSTOOD = (
    *(_INSTANCING, DRACO, "CESIUM_RTC", "KHR_mesh_quantization", "KHR_node_visibility"),
    *("KHR_materials_", "KHR_texture_", "KHR_lights_", "KHR_techniques_", "EXT_texture_", "EXT_lights_"),
    "MSFT_texture_",
)
_COMPRESSION = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_ATTRIBUTE = re.compile(r"NORMAL|TANGENT|(TEXCOORD|COLOR|JOINTS|WEIGHTS)_\d+|_.*")
_IDENTITY = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}


def read(file: Path, options: Options) -> Model:
    try:
        document = Document(file)
        _check_support(document.tree)
        part, rtc = _Scene(document).flattened(), document.tree.get("extensions", {}).get("CESIUM_RTC")
        return Model(part, up="y") if rtc is None else cesium_rtc.placed(part, rtc["center"], file, options)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"it lacks the required glTF property {error}") from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"a glTF property has the wrong type or size ({error})") from error


def _check_support(tree: Json) -> None:
    version = str(tree["asset"]["version"])
    if version.partition(".")[0] != "2":
        raise InputError(f"it is glTF {version}, and navkit reads glTF 2: export it again")
    for name in tree.get("extensionsRequired", []):
        if name in _COMPRESSION:
            raise InputError(_compressed(name))
        if not name.startswith(_UNDERSTOOD):
            raise InputError(f"it needs the glTF extension {name}, which navkit cannot read: export it without")


def _compressed(extension: str) -> str:
    return (
        f"its geometry is compressed with {extension}, which navkit cannot decode: export it without compression, "
        "or convert it with `npx @gltf-transform/cli copy in.glb out.glb`"
    )


class _Scene:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._meshes: dict[tuple[int, tuple[float, ...], int | None], Part] = {}
        self._skinned: list[Part] = []
        self._poses: dict[int, Floats] = {}
        self._parents = {
            child: index
            for index, node in enumerate(document.tree.get("nodes", []))
            for child in node.get("children", [])
        }
        self._rows = self._copies = 0

    def flattened(self) -> Part:
        tree = self._document.tree
        if not tree.get("nodes"):
            return merged([self._mesh(index, None) for index in range(len(tree.get("meshes", [])))])
        if "scene" in tree:
            roots = self._document.item("scenes", tree["scene"]).get("nodes", [])
        else:  # nothing says which scene is meant, so all count
            roots = [index for index in range(len(tree["nodes"])) if index not in self._parents]
        rigid = scene_graph.flatten(roots, self._contents, self._matrix)
        return merged([rigid, *self._skinned])

    def _contents(self, index: int) -> tuple[list[Part], list[int]]:
        node = self._document.item("nodes", index)
        parts = []
        if "mesh" in node:
            instancing = node.get("extensions", {}).get(_INSTANCING)
            if "skin" in node and instancing is not None:
                raise InputError(f"nodes[{index}] has instances of a skin: apply its armature and export a static mesh")
            mesh = self._mesh(node["mesh"], node.get("weights"), node.get("skin"))
            parts = [mesh] if instancing is None else self._instances(mesh, instancing["attributes"])
        return parts, node.get("children", [])

    def _instances(self, mesh: Part, attributes: Json) -> list[Part]:
        given = {
            key: self._document.array(attributes[key.upper()], len(default))
            for key, default in _IDENTITY.items()
            if key.upper() in attributes
        }
        for key, least in (("translation", 2), ("scale", 1)):
            if key in given and self._document.rows_in_tail(attributes[key.upper()], 3) >= least:
                raise zero_tails.cut_off("instances")
        count = max(map(len, given.values()), default=1)
        self._count(count * (len(mesh.vertices) + len(mesh.faces)), count)
        rows = list(zip(*given.values(), strict=True)) or [()]
        return [mesh.moved(_composed(dict(zip(given, row, strict=True)))) for row in rows]

    def _count(self, rows: int, copies: int = 0) -> None:
        """Refuses a scene that grows too large.

        Accessors may be shared or have no data, so the file's size does not bound what is made of them.
        """
        self._rows, self._copies = self._rows + rows, self._copies + copies
        scene_graph.check_size(self._rows, self._copies)

    def _matrix(self, index: int) -> Floats:
        node = self._document.item("nodes", index)
        if "matrix" not in node:
            return _composed(node)
        matrix, composed = np.array(node["matrix"], dtype=np.float64).reshape(4, 4).T, _composed(node)
        if (matrix == np.eye(4)).all():
            return composed
        if (composed != np.eye(4)).any() and not np.allclose(matrix, composed):
            raise InputError(f"nodes[{index}] has a matrix and a translation, rotation or scale that disagree")
        return matrix

    def _pose(self, index: int) -> Floats:
        """Returns a node's place in the scene."""
        if index not in self._poses:
            above = self._pose(self._parents[index]) if index in self._parents else np.eye(4)
            self._poses[index] = scene_graph.product(above, self._matrix(index))
        return self._poses[index]

    def _mesh(self, index: int, node_weights: list[float] | None, skin: int | None = None) -> Part:
        """Returns what moves with a mesh's node. What has joints is set aside, since they alone place it."""
        mesh = self._document.item("meshes", index)
        weights = tuple(node_weights or mesh.get("weights", ()))
        if (index, weights, skin) not in self._meshes:
            rigid: list[Part] = []
            for primitive in mesh["primitives"]:
                if _has_positions(primitive):
                    is_skinned = skin is not None and "JOINTS_0" in primitive["attributes"]
                    part = self._primitive(primitive, weights, skin if is_skinned else None)
                    (self._skinned if is_skinned else rigid).append(part)
            self._meshes[index, weights, skin] = merged(rigid)
        return self._meshes[index, weights, skin]

    def _posed(self, vertices: Floats, attributes: Json, skin: Json) -> Floats:
        """Moves each vertex to the weighted mean of where its joints take it."""
        document = self._document
        matrices = np.array([self._pose(joint) for joint in skin["joints"]])
        if "inverseBindMatrices" in skin:
            binds = document.array(skin["inverseBindMatrices"], 16)[: len(matrices)].reshape(-1, 4, 4)
            matrices = np.array([scene_graph.product(pose, bind.T) for pose, bind in zip(matrices, binds, strict=True)])
        posed, total = np.zeros_like(vertices), np.zeros((len(vertices), 1))
        for name in (name for name in attributes if name.startswith("JOINTS_")):
            joints = document.array(attributes[name], 4)
            shares = document.array(attributes[name.replace("JOINTS", "WEIGHTS")], 4)
            if len(joints) != len(vertices) or len(shares) != len(vertices):
                raise InputError("a skinned primitive does not have joints and weights for each vertex")
            for joint, share in zip(joints.T, shares.T[:, :, None], strict=True):
                rows = matrices[np.where(share[:, 0] != 0, joint, 0), :3]
                posed += share * ((rows[:, :, :3] * vertices[:, None]).sum(axis=2) + rows[:, :, 3])
                total += share
        if not (total > 0).all():
            raise InputError("a skinned vertex has no weights: apply its armature and export a static mesh")
        return posed / total

    def _primitive(self, primitive: Json, weights: tuple[float, ...], skin: int | None) -> Part:
        document = self._document
        document.decompress(primitive)
        vertices = document.array(primitive["attributes"]["POSITION"], 3).astype(np.float64)
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and "POSITION" in target:
                vertices += weight * document.array(target["POSITION"], 3).astype(np.float64)
        if skin is not None:
            vertices = self._posed(vertices, primitive["attributes"], document.item("skins", skin))
        indices = document.array(primitive["indices"], 1)[:, 0] if "indices" in primitive else np.arange(len(vertices))
        mode = primitive.get("mode", 4)
        if mode not in _MODES:
            raise InputError(f"a primitive has the unknown mode {mode!r}")
        part = Part(checked_vertices(vertices), _MODES[mode](checked_indices(indices, len(vertices))))
        self._check_tail(primitive, part)
        if len(indices) < len(vertices):  # many primitives may share one long list of vertices
            part = part.compact()
        self._count(len(part.vertices) + len(part.faces))
        return part

    def _check_tail(self, primitive: Json, part: Part) -> None:
        document, position = self._document, primitive["attributes"]["POSITION"]
        if "indices" in primitive and document.rows_in_tail(primitive["indices"], 1) >= 3:
            raise zero_tails.cut_off("faces")
        if lost := document.rows_in_tail(position, 3):
            # A corner at the origin may be listed many times, but it is within the stated bounds, and is no whole face.
            low, high = (np.array(document.item("accessors", position).get(key, 0)) for key in ("min", "max"))
            has_collapsed = lost > 1 and (part.faces >= len(part.vertices) - lost).all(axis=1).any()
            if has_collapsed or (low > 0).any() or (high < 0).any():
                raise zero_tails.cut_off("vertices")


def _has_positions(primitive: Json) -> bool:
    """Tells whether a primitive is geometry. The standard skips one without positions, but a misspelling is damage."""
    names = primitive["attributes"].keys()
    if "POSITION" not in names and (odd := [name for name in names if not _ATTRIBUTE.fullmatch(name)]):
        raise InputError(f"a primitive has no POSITION, but the unknown attribute {odd[0][:80]!r}")
    return "POSITION" in names


def _composed(node: Json) -> Floats:
    """Makes the matrix that scales, then rotates, then translates."""
    translation, quaternion, scale = (
        np.array(node.get(key, default), dtype=np.float64).reshape(len(default)) for key, default in _IDENTITY.items()
    )
    x, y, z, w = quaternion.tolist()
    square = x * x + y * y + z * z + w * w
    if square == 0:
        raise InputError("a node's rotation is all zeros, which is no quaternion")
    turn = [
        [-y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, -x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, -x * x - y * y],
    ]
    matrix = np.eye(4)
    matrix[:3, :3] = (np.eye(3) + 2 / square * np.array(turn)) * scale
    matrix[:3, 3] = translation
    return matrix
