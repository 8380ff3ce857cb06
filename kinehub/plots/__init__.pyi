from .accuracy import confusion as confusion
from .animation import skeleton as skeleton
