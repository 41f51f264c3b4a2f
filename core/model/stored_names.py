"""Every name that files depend on. The names in the code are free to change; these are not.

A setup's digest hashes the names of its fields, a take's `details` are stored by name, and an
accident's name seeds its values. Changing any of them would make stored takes stale or unreadable.
"""

import dataclasses
import zlib
from enum import Enum
from functools import cache
from typing import NamedTuple


class AccidentKind(Enum):
    """A sort of accident: its stored name, and how many dimensions its value has."""

    TILT = "tilt", 2  # of a contact's normal, in the frame of `vectors.tangents`
    RESTITUTION = "rebound", 1
    RELEASE_VELOCITY = "throw", 3
    RELEASE_SPIN = "twirl", 3
    RELEASE_TIME = "delay", 1
    AIM_VELOCITY = "aim", 3
    AIM_ROLL = "aim along", 2  # a velocity along the floor, in place of AIM_VELOCITY
    AIM_SPIN = "aim spin", 3
    AIM_DELAY = "aim delay", 1
    AIM_PLACE = "aim place", 3
    AIM_TURN = "aim turn", 3
    GUST = "gust", 2  # on a body, across gravity; one for each second
    HANG_TIME = "hang", 1  # the easing of gravity at the top of an arc
    MUSCLE = "muscle", 3  # a torque in one of a ragdoll's joints, for a fifth of a second
    FALL_HEADING = "heading", 2  # only its direction counts
    FALL_GUST = "draught", 3
    FALL_TEMPO = "tempo", 1
    FALL_PHASE = "phase", 1  # what precedes and follows the main prototype, when, and its start
    FALL_SWERVE = "swerve", 2  # of each segment: its turn and its size
    FALL_BRANCH = "branch", 1  # of the motion graph, at each turning point
    FALL_EXPOSURE = "exposure", 3  # how much wind a lying leaf catches, and when
    WALK_TURN = "character turn", 1
    WALK_ELEVATION = "character elevation", 1
    HOP_HEIGHT = "hop height", 1
    HOP_PAUSE = "hop pause", 1
    HOP_STRAY = "hop stray", 2
    CONTROL_WOBBLE = "wobble", 2

    def __init__(self, stored_name: str, dimensions: int) -> None:
        self.stored_name, self.dimensions = stored_name, dimensions
        # Addresses carry the tag, so they tell their own kind and dimensions.
        self.tag = (zlib.crc32(stored_name.encode()) & 0xFFFC) | dimensions


# These are chosen and never drawn, so they are no accidents to the meter.
AIM_KINDS = tuple(kind for kind in AccidentKind if kind.name.startswith("AIM_"))

# The fields of each setup class and `Record`. `code=stored` is a field that has been
# renamed. A digest leaves out a field at its default, so that adding one leaves stored takes
# fresh; `!` marks those that format 1 hashes even then, and no new field takes it.
_FIELDS = {
    # Shared
    "Motion": "times positions velocities orientation spins turns events!",
    "Events": "times! points! normals! speeds!",
    "Goal": """
        kind target tolerance time stop_on_time axis! angle travel state collider count slack
        region after point curve eye
    """,
    "Surface": """
        restitution friction tangential_restitution rolling_friction max_tilt restitution_spread
        kick backscatter cushion tilt_quantiles!
    """,
    "Collider": "vertices triangles surfaces! surface_indices textures! motion identity",
    "Texture": "max_tilt restitution friction relief",
    "SurfaceMap": "corners image black",
    "Relief": "uvs slopes by_uv",
    "WaterVolume": "vertices triangles depth origin axes current waves identity",
    "WindWaves": "height length heading depth gravity offset",
    "MemberRecord": "island=clique partners handed_back close_calls is_limb departure",
    "StrokeRecord": "thrown_distance=stroke_thrown",
    "FootfallRecord": "pushes landings",
    "ImmersionRecord": """
        waters_met skip_times is_pinned splash_times splash_speeds splash_points splash_waters
        rim=hold_rim
    """,
    "InstancesRecord": """
        whole_positions=positions whole_orientations=orientations ends=pose_ends
        packed=poses.
    """,
    # Bodies
    "BodySetup": """
        bodies colliders end gravity! variability viewpoint frames joints engine omissions fields
        speed out_of_step
        waters moving_waters rafts
    """,
    "Body": """
        radius position velocity! spin! orientation! pivot! mass inertia_factor hull free_pose
        surface! velocity_spread spin_spread release release_window held handover air! kept!
        passes! ignores! carriers! goals! identity stream parts insists_on_parts starts_asleep
        arrival aim emitter size segment wet_shape dry_in fitted_from
    """,
    "Aim": "speed spin delays reach turns held",
    "ThrowRecord": """
        style=throw_style velocity=throw_velocity push=throw_push twist=throw_twist
        delay=throw_delay shift=throw_shift turn=throw_turn
    """,
    "PlannedArrival": "vertices triangles fall_height liveliness time deadline source view unseen",
    "ThrowSource": "motion halves",
    "CameraView": "normals offsets",
    "TossRecord": """
        start=toss held=toss_held turn=toss_turn shift=toss_shift release=toss_release unseen
    """,
    "Air": "drag wind! gust hang field_weight lift",
    "ForceField": """
        kind times places axes strengths dampings flows shape spread falloff radial_falloff side
        inverse_square size is_global weight unit fps
    """,
    "Falloff": "power nearest furthest",
    "Omission": "",
    "Accident": "kind partner ordinal value",
    "Viewpoint": "camera half_size leeway orthographic cuts",
    "BodiesRecord": "accident_times=times shot_cones=cones",
    "CureRecord": """
        kind=cure member=cure_member value=cure_value addresses=cure_addresses values=cure_values
    """,
    "BodyRecord": "radius cone_angles=cones budgets hull_edges=hull engine engine_settings size is_ball",
    "FitOptions": "kind hull_faces keeps_facets hollow centre moments",
    "Polytope": "vertices",
    "Cylinder": "centre axis radius half_length",
    "Capsule": "centre axis radius=cap_radius half_length",
    "Joint": """
        first second position orientation axes collides breaking_impulse time until anchor
        second_orientation
    """,
    "Segment": "figure part size animation muscle push waits until",
    "Muscle": "joint on_parent times angles tones strength inertia spread reflex braced curled",
    "SegmentRecord": """
        bone mass=segment_mass parent=segment_parent corners=segment_corners triangles=segment_faces
    """,
    "JointAxis": "lower upper stiffness damping motor_speed motor_force",
    # Fallers
    "FallSetup": """
        outline sheet releases end colliders! wind! up! main before after fall_height frames
        goals! variability stream
        flexure mounts picks unseen
        waters hangs_from emitter
    """,
    "Releases": "places orientations times velocities scales",
    "Outline": "centre axes points area",
    "Sheet": "chord weight density fluid! gravity",
    "Fluid": "density viscosity",
    "Wind": "times! velocities! gust eddies! fields is_sheltered",
    "Eddies": "strength size seed field",
    "FallRecord": "numbers releases landings",
    "Flexure": "length frames",
    "Mounts": "times points corners weights",
    "SwarmRecord": "scales=leaf_scales picks=leaf_picks unseen=leaves_unseen",
    "BendRecord": """
        axes=sheet_axes bounds=sheet_bounds radius=sheet_radius lattices=drape_lattices
        packed_curls=curls. packed_drapes=drapes.
    """,
    # Characters
    "FlockSetup": "characters ticks tick end colliders! bystanders! up! variability",
    "Character": """
        chain position! orientation! forward! size radius first staggered wander turn_limit climb
        flight_height lean best power bias region goals! stream family appearance=look
        footwork
        footprints step slope sole
    """,
    "Region": "centre! halves! angle rounded",
    "Area": "corners is_even_odd",
    "Chain": "states transitions",
    "ChainState": "name ticks speed airborne",
    "Transition": "source target weight blend",
    "FlockRecord": "tick",
    "CharacterRecord": "appearance=look names durations states starts blends",
    "Footwork": "tables scale turn phases substeps gaze facing notes",
    "Gaze": "targets weights fellow",
    "FootworkRecord": """
        phases substeps reach=foot_reach turned turns=bone_turns moved locations=bone_locations
    """,
    "RouteRecord": "rates strides setup_digest=kinship",
    "BlockageRecord": "ways",
    # Hoppers
    "HopSetup": """
        figure centre frame end start gait! mass colliders! ponds! goals! gravity! variability
        stream axes! pivot! skin neighbours rank settled
    """,
    "Gait": "hop angle side count strength pause frequency damping turns lands_on_time",
    "HopFigure": "outline legs squash lean nose_first crouch trunk folds",
    "Legs": "hips ankles lengths",
    "Skin": "times points pieces scale rig",
    "Rig": "parents poses mounts weights limbs followers arm",
    "Limb": "joints leg scales",
    "Leg": "hip knee ankle bones toe",
    "Appendage": "joints tips swing tempo damping",
    "Arm": "joints points hinge",
    "HopRecord": """
        log_scales=scales soles sole_orientations trails standing footprint reach axes period speed
        impacts
    """,
    # Water
    "WaterSetup": """
        vertices triangles times depth across gravity damping ripples spray spray_speed spray_size
        landing rain ground! movers! floaters! swarms! jumpers! to_world! form variability stream
        container waves current skips open_hulls
    """,
    "Container": "times matrices first_frame rim",
    "MovingMesh": "vertices triangles times! matrices! coverage",
    "Floater": "mesh=thing identity mass is_leaf is_buoyed",
    "OpenHull": "mesh rim rocking is_lifted",
    "Swarm": "identity positions radius",
    "Jumper": "identity motion pushes landings radius mass",
    "Rain": "rates size cloud",
    "WaterRecord": """
        times grid_fields=grid depths to_world volumes encoded=film encoded_ends=film_ends
        height_steps=film_grains drop_fields=drops. bobs=bobs. offsets=ride.
    """,
    # Puppets
    "PuppetSetup": """
        figure terrain run duration start plane! speed gravity strength binding substeps props!
        pools! spray wobble goals! stream speed_range snow
    """,
    "MotionPlane": "frame",
    "Run": "times values",
    "PoseRecord": "figure plane places angles supports pressure_centres=pressed outlines run",
    "OutcomeRecord": "grains gravity summary=story give",
    "ControlChangeRecord": "origin change speed",
}


class StoredField(NamedTuple):
    attribute: str
    name: str
    always_hashed: bool


@cache
def stored_fields(kind: type) -> tuple[StoredField, ...]:
    """The fields of a dataclass, but for those that are `COSMETIC`, with their stored names."""
    found = []
    for word in _FIELDS.get(kind.__name__, "").split():
        attribute, _, name = word.rstrip("!").partition("=")
        found.append(StoredField(attribute, name or attribute, word.endswith("!")))
    own = {each.name for each in dataclasses.fields(kind) if not each.metadata.get("cosmetic")}
    if differing := own ^ {each.attribute for each in found}:
        raise TypeError(f"{kind.__name__} and stored_names.py differ in {sorted(differing)}")
    return tuple(found)
