"""glTF 2 and GLB: the default scene at rest. Y is up and lengths are metres.

trimesh does not serve: it gives no faces for a triangle fan or a line strip.
"""

from __future__ import annotations

import base64
import binascii
import os
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from navkit._utils.validate import Floats
from navkit.errors import FileError, InputError
from navkit.geometry import primitives
from navkit.readers import json_values, zero_tails
from navkit.readers.meshes import scene_graph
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
    *(_INSTANCING, "KHR_mesh_quantization", "KHR_node_visibility"),
    *("KHR_materials_", "KHR_texture_", "KHR_lights_", "KHR_techniques_", "EXT_texture_", "EXT_lights_"),
    "MSFT_texture_",
)
_COMPRESSION = ("EXT_meshopt_compression", "KHR_meshopt_compression", "KHR_draco_mesh_compression")
_IDENTITY = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_MAX_IMPLIED_ROWS = 50_000_000  # of a sparse accessor, whose size the file's own does not bound


def read(file: Path, options: Options) -> Model:
    try:
        document = _Document(file)
        _check_support(document.tree)
        return Model(_Scene(document).flattened(), up="y")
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
    needed = list(tree.get("extensionsRequired", []))
    if "CESIUM_RTC" in tree.get("extensions", {}):  # it moves the model, yet is often not marked as required
        needed.append("CESIUM_RTC")
    for name in needed:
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
    def __init__(self, document: _Document) -> None:
        self._document = document
        self._meshes: dict[tuple[int, tuple[float, ...]], Part] = {}
        self._rows = self._copies = 0

    def flattened(self) -> Part:
        tree = self._document.tree
        if not tree.get("nodes"):
            return merged([self._mesh(index, None) for index in range(len(tree.get("meshes", [])))])
        if "scene" in tree:
            roots = self._document.item("scenes", tree["scene"]).get("nodes", [])
        else:  # nothing says which scene is meant, so all count
            children = {child for node in tree["nodes"] for child in node.get("children", [])}
            roots = [index for index in range(len(tree["nodes"])) if index not in children]
        return scene_graph.flatten(roots, self._contents, self._matrix)

    def _contents(self, index: int) -> tuple[list[Part], list[int]]:
        node = self._document.item("nodes", index)
        parts = []
        if "mesh" in node:
            if "skin" in node:
                raise InputError(f"nodes[{index}] is bent by a skin: apply its armature and export a static mesh")
            mesh = self._mesh(node["mesh"], node.get("weights"))
            instancing = node.get("extensions", {}).get(_INSTANCING)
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

    def _mesh(self, index: int, node_weights: list[float] | None) -> Part:
        mesh = self._document.item("meshes", index)
        weights = tuple(node_weights or mesh.get("weights", ()))
        if (index, weights) not in self._meshes:
            self._meshes[index, weights] = merged([self._primitive(item, weights) for item in mesh["primitives"]])
        return self._meshes[index, weights]

    def _primitive(self, primitive: Json, weights: tuple[float, ...]) -> Part:
        document, position = self._document, primitive["attributes"]["POSITION"]
        for name in primitive.get("extensions", {}):
            if name in _COMPRESSION and "bufferView" not in document.item("accessors", position):
                raise InputError(_compressed(name))
        vertices = document.array(position, 3).astype(np.float64)
        for weight, target in zip(weights, primitive.get("targets", []), strict=False):
            if weight and "POSITION" in target:
                vertices += weight * document.array(target["POSITION"], 3).astype(np.float64)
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


class _Document:
    """A glTF file's JSON as `tree`, and the arrays that it describes. A buffer is opened when geometry needs it."""

    def __init__(self, path: Path) -> None:
        data = path.read_bytes()
        text, self._embedded = _chunks(data) if data.startswith(b"glTF") else (data, None)
        self.tree: Json = json_values.parse(text)
        if not isinstance(self.tree, dict) or "asset" not in self.tree:
            raise InputError("it is not glTF: its JSON has no 'asset'")
        self._folder = path.parent
        self._buffers: dict[int, bytes | memoryview] = {}
        self._tails: dict[int, int] = {}  # where each buffer's last zeros start

    def item(self, kind: str, index: object) -> Json:
        items: list[Json] = self.tree.get(kind, [])
        if not isinstance(index, (int, float)) or not 0 <= index < len(items) or index % 1:
            raise InputError(f"it refers to {kind}[{index!r}], which it does not have")
        return items[int(index)]

    def array(self, index: object, width: int) -> NDArray[Any]:
        """Reads an accessor's values, shape (n, width)."""
        accessor = self.item("accessors", index)
        if accessor["type"] != _TYPES[width]:
            raise InputError(f"accessors[{index}] must be {_TYPES[width]}, not {accessor['type']}")
        rows, component, sparse = _size(accessor, "count"), accessor["componentType"], accessor.get("sparse")
        if "bufferView" in accessor:
            values = self._view(accessor, component, rows, width)
        elif sparse is None:
            raise InputError(f"accessors[{index}] has no data")
        elif rows > _MAX_IMPLIED_ROWS:
            raise InputError(f"accessors[{index}] is sparse and too large, at {rows:,} rows")
        else:
            values = np.zeros((rows, width), _dtype(component))
        if sparse is not None:
            changed = self._view(sparse["indices"], sparse["indices"]["componentType"], _size(sparse, "count"), 1)
            if ((changed < 0) | (changed >= rows)).any():
                raise InputError(f"accessors[{index}] has a sparse index that is out of range for {rows} rows")
            values = values.copy()
            values[changed[:, 0]] = self._view(sparse["values"], component, len(changed), width)
        if accessor.get("normalized") and values.dtype.kind != "f":
            values = np.maximum(values / np.iinfo(values.dtype).max, -1.0)
        return values

    def rows_in_tail(self, index: object, width: int) -> int:
        """Counts how many rows of an accessor that has been read lie in the zeros that end its buffer."""
        accessor = self.item("accessors", index)
        if "sparse" in accessor:
            return 0
        view = self.item("bufferViews", accessor["bufferView"])
        if view["buffer"] not in self._tails:
            self._tails[view["buffer"]] = zero_tails.start_of_tail(self._buffer(view["buffer"]))
        stride = _size(view, "byteStride", 0) or _dtype(accessor["componentType"]).itemsize * width
        before = self._tails[view["buffer"]] - _size(view, "byteOffset", 0) - _size(accessor, "byteOffset", 0)
        return max(_size(accessor, "count") - max(-(-before // stride), 0), 0)

    def _view(self, user: Json, component: int, rows: int, width: int) -> NDArray[Any]:
        index = user["bufferView"]
        view, item = self.item("bufferViews", index), _dtype(component)
        buffer = self._buffer(view["buffer"])
        start, length, offset = _size(view, "byteOffset", 0), _size(view, "byteLength"), _size(user, "byteOffset", 0)
        row_bytes = item.itemsize * width
        stride = _size(view, "byteStride", 0) or row_bytes
        if start + length > len(buffer):
            raise InputError(f"buffers[{view['buffer']}] is cut off: it has {len(buffer)} of {start + length} bytes")
        if stride < row_bytes or offset + (rows - 1) * stride + row_bytes > length:
            raise InputError(f"an accessor of {rows} rows does not fit in bufferViews[{index}]")
        return np.ndarray((rows, width), item, buffer, start + offset, (stride, item.itemsize))

    def _buffer(self, index: int) -> bytes | memoryview:
        if index not in self._buffers:
            uri = self.item("buffers", index).get("uri")
            if uri is not None:
                self._buffers[index] = _inline(uri) if uri.startswith("data:") else _beside(self._folder, uri)
            elif index == 0 and self._embedded is not None:
                self._buffers[index] = self._embedded
            else:
                raise InputError(f"buffers[{index}] has no data")
        return self._buffers[index]


def _chunks(data: bytes) -> tuple[bytes, memoryview | None]:
    """Returns a GLB's JSON and its binary chunk."""
    if len(data) < 20:
        raise InputError("it is cut off within its header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise InputError(f"it is glTF {version}, and navkit reads glTF 2: export it again")
    if length > len(data):
        raise InputError(f"it is cut off: it has {len(data)} of {length} bytes")
    chunks: dict[bytes, memoryview] = {}
    offset = 12
    while offset + 8 <= length:
        size, kind = struct.unpack_from("<I4s", data, offset)
        chunks.setdefault(kind, memoryview(data)[offset + 8 : offset + 8 + size])
        offset += 8 + size
    if offset > length or b"JSON" not in chunks:
        raise InputError("its chunks are damaged or cut off")
    return bytes(chunks[b"JSON"]).rstrip(b"\0"), chunks.get(b"BIN\0")  # some writers pad with zeros


def _inline(uri: str) -> bytes:
    kind, _, payload = uri.partition(",")
    if not kind.endswith(";base64"):
        raise InputError("a buffer's data URI is not base64")
    try:
        return base64.b64decode(unquote(payload), validate=True)
    except binascii.Error as error:
        raise InputError(f"a buffer's base64 is damaged or cut off ({error})") from error


def _beside(folder: Path, uri: str) -> bytes:
    """Reads an external buffer. A file from elsewhere must not make navkit fetch a URL or read any file it names."""
    name = Path(os.path.normpath(unquote(uri).replace("\\", "/")))
    if ":" in uri or name.anchor or ".." in name.parts:
        raise InputError(f"its buffer {uri!r} is outside its folder: put the buffer beside it, or export a .glb")
    try:
        return (folder / name).read_bytes()
    except OSError as error:
        raise FileError(f"its buffer {folder / name} cannot be opened ({error.strerror})") from error


def _dtype(component: int) -> np.dtype[Any]:
    if component not in _COMPONENTS:
        raise InputError(f"an accessor has the unknown componentType {component!r}")
    return np.dtype(_COMPONENTS[component])


def _size(owner: Json, key: str, default: int | None = None) -> int:
    value = owner.get(key, default)
    if not isinstance(value, (int, float)) or value < 0 or value % 1:
        raise InputError(f"a {key!r} must be a whole number of at least 0, not {value!r}")
    return int(value)
