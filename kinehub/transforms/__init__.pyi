from .body_frame import BodyFrame as BodyFrame
from .fill_gaps import FillGaps as FillGaps
from .legendre import Legendre as Legendre
from .resample import Resample as Resample
from .select_joints import SelectJoints as SelectJoints
from .smooth import Smooth as Smooth
from .to_skeleton import ToSkeleton as ToSkeleton
