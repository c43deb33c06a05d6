# Makes blender.glb: blender --background --factory-startup --python blender.py
import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.mesh.primitive_plane_add(size=40)


def empty(name, location, parent=None):
    node = bpy.data.objects.new(name, None)
    node.location, node.parent = location, parent
    bpy.context.scene.collection.objects.link(node)
    return node


bpy.ops.mesh.primitive_cube_add(location=(-4, 5, 0))
cube = bpy.context.object
for node in [empty("spawn.pack", (4, 5, 0)), cube]:
    for key, value in dict(mob="dog", count=3, radius=2.1, once=False, route="wall").items():
        node[key] = value
cube.name = "spawn.pack.001"

route = empty("route.wall", (1, -1, 0))
for location in [(0, -8, 0), (8, -8, 0), (8, 0, 0)]:
    empty("point", location, route)

bpy.ops.export_scene.gltf(filepath="blender.glb", export_extras=True)
