"""An animator does things at random between bakes and clears. All that they made must last."""

import random

import bpy
import pytest
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.versions import assigned_fcurves, fcurves_of
from plausible.plausible_addon.storage import ledger
from support import bakes
from support.blender import link, reopen

STEPS = 14


def playing_curves(obj):
    tracks = obj.animation_data.nla_tracks if obj.animation_data else ()
    strips = [each for track in tracks if not track.mute for each in track.strips]
    return assigned_fcurves(obj) + [each for strip in strips for each in fcurves_of(strip.action)]


class Animator:
    """Finds things by a number of their own, which outlasts renaming and reopening."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.count = random.Random(seed), folder, 0
        self.values = set()  # of keys that must be in some action that is saved
        self.playing = set()  # custom properties of the driven object that must stay keyed
        self.objects, self.materials = set(), set()
        self.parents = {}  # these last until Clear

    def number(self):
        self.count += 1
        return 1000 + self.count

    def tag(self, block):
        if "number" not in block:
            block["number"] = self.number()
        return block["number"]

    @property
    def thing(self):
        return next(each for each in bpy.data.objects if each.get("is_thing"))

    def any_shown(self):
        shown = [each for each in ledger.made_objects(self.thing) if each.users_collection]
        return self.random.choice([self.thing, *shown])

    def key(self):
        obj, number = self.any_shown(), self.number()
        obj[f"p{number}"] = float(number)
        obj.keyframe_insert(f'["p{number}"]')
        self.values.add(number)
        self.playing |= {f'["p{number}"]'} if obj == self.thing else set()

    def edit(self):
        curves = [each for action in bakes.baked_actions() for each in fcurves_of(action)]
        if curves:
            number = self.number()
            self.random.choice(curves).keyframe_points.insert(number, number)
            self.values.add(number)

    def rename(self):
        obj = self.any_shown()
        data = obj.animation_data
        named = [obj, *obj.constraints, *obj.modifiers, *(data.nla_tracks if data else ())]
        for each in named + bakes.baked_actions()[:1]:
            each.name = self.random.choice(["Plausible", 'a "b"]', "葉" * 21])

    def duplicate(self):
        copy = self.thing.copy()
        del copy["is_thing"]
        copy["number"] = self.number()
        bpy.context.scene.collection.objects.link(copy)
        copy.plausible.locked, copy.plausible.role = False, "NONE"
        self.objects.add(copy["number"])
        if self.random.random() < 0.5:
            verbs.clear(bpy.context.scene, [copy])

    def parent(self):
        hat = link("Hat")
        hat.parent = self.any_shown()
        self.objects.add(self.tag(hat))
        self.parents[hat["number"]] = self.tag(hat.parent)

    def paint(self):
        if (obj := self.any_shown()).type == "MESH":
            obj.data.materials.append(material := bpy.data.materials.new("Look"))
            self.materials.add(self.tag(material))

    def lock(self):
        self.thing.plausible.locked ^= True

    def reopen(self):
        reopen(self.folder / "shot.blend")

    def append(self):
        """Appends the whole shot to a new file, and so leaves its takes behind."""
        old, path = bpy.context.scene, str(self.folder / "appended.blend")
        kept = {each for each in bakes.blocks() if each.use_fake_user}
        wanted = {
            kind: [each.name for each in getattr(bpy.data, kind) if each in kept]
            for kind in ("actions", "materials")
        } | {"objects": old.objects.keys()}
        timing = old.frame_end, old.plausible.key_style
        bpy.data.libraries.write(path, {*old.objects, *kept})
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        with bpy.data.libraries.load(path) as (_, loaded):
            for kind, names in wanted.items():
                setattr(loaded, kind, names)
        for each in loaded.actions + loaded.materials:
            each.use_fake_user = True
        scene = bpy.context.scene
        scene.frame_end, scene.plausible.key_style = timing
        for each in loaded.objects:
            scene.collection.objects.link(each)

    def bake(self):
        is_held = self.thing.plausible.locked and ledger.is_baked(self.thing)
        before = bakes.motion([self.thing]) if is_held else None
        bakes.ask_for_another_take()
        bakes.bake()
        assert not is_held or (bakes.motion([self.thing]) == before).all()
        assert not bakes.condition(self.thing).is_incomplete

    def clear(self):
        self.thing.plausible.locked = False
        bakes.clear()
        self.parents.clear()
        assert not bakes.marked()
        for obj in bpy.data.objects:
            data = obj.animation_data
            assert not (obj.plausible.ledger or obj.constraints or (data and data.drivers))
            assert all(each.type == "ARMATURE" for each in obj.modifiers)

    def assert_nothing_is_lost(self):
        curves = [
            each for action in bpy.data.actions if action.users for each in fcurves_of(action)
        ]
        assert self.values <= {point.co.y for each in curves for point in each.keyframe_points}
        assert self.playing <= {each.data_path for each in playing_curves(self.thing)}
        assert self.materials <= {each.get("number") for each in bpy.data.materials if each.users}
        objects = {each.get("number"): each for each in bpy.context.scene.objects}
        assert self.objects <= objects.keys()
        assert all(objects[e].parent == objects[parent] for e, parent in self.parents.items())


MOVES = [
    "key", "edit", "rename", "duplicate", "parent", "paint", "lock", "reopen", "append", "bake",
    "bake", "clear",
]  # fmt: skip


def work_at_random(name, seed, folder):
    bakes.build(name)["is_thing"] = True
    animator = Animator(f"{name} {seed}", folder)
    for move in ["bake", *animator.random.choices(MOVES, k=STEPS), "bake", "clear"]:
        print(move)
        getattr(animator, move)()
        animator.assert_nothing_is_lost()


@pytest.mark.parametrize("name", bakes.SHOTS)
def test_nothing_is_lost(name, tmp_path):
    work_at_random(name, 0, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("name", bakes.SHOTS)
@pytest.mark.slow
def test_nothing_is_lost_on_more_seeds(name, seed, tmp_path):
    work_at_random(name, seed, tmp_path)
