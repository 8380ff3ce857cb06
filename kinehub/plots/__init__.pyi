from .accuracy import confusion as confusion
from .animation import skeleton as skeleton
from .timelines import timeline as timeline
from .viewers import pair_accuracy as pair_accuracy
from .viewers import viewer_accuracy as viewer_accuracy
