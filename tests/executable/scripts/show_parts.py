"""Hollow and round bodies show their parts, before there is any take."""

import bpy


def drive(window):
    shapes, ops = window.module("core.geometry.shapes"), bpy.ops
    with window.in_view():
        ops.mesh.primitive_torus_add(major_radius=0.07, minor_radius=0.015, location=(-0.3, 0, 0))
        ops.mesh.primitive_cylinder_add(radius=0.033, depth=0.115, location=(-0.13, 0, 0.05))
        bpy.context.object.rotation_euler.x = 1
        ops.object.text_add(radius=0.2, location=(0.24, 0, 0), rotation=(1.57, 0, 0))
        bpy.context.object.data.body, bpy.context.object.data.extrude = "R", 0.1
        ops.mesh.primitive_monkey_add(size=0.13, location=(0.12, 0, 0.06))
    profile = [(0, 0), (0.04, 0), (0.04, 0.1), (0.036, 0.1), (0.036, 0.006), (0, 0.006)]
    vertices, triangles = shapes.lathe(profile, 32)
    cup = bpy.data.objects.new("Cup", bpy.data.meshes.new("Cup"))
    cup.data.from_pydata(vertices.tolist(), [], triangles.tolist())
    cup.location.x = -0.03
    bpy.context.scene.collection.objects.link(cup)
    bpy.context.scene.plausible.auto_solve = False
    for obj in bpy.context.scene.objects:
        obj.plausible.role, obj.plausible.body.show_parts = "BODY", True
    yield from window.look((0.12, -1.0, 0.6), (0.08, 0, 0.04))
    yield from window.idle()
    yield from window.screenshot("show_parts")
    outlines = window.module("plausible_addon.host.session").session.outlines
    for obj in bpy.context.scene.objects:
        window.report[obj.name] = int(outlines[obj.session_uid].label)
