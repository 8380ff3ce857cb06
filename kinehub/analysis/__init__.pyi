from .angles import joint_angles as joint_angles
from .jumps import flights as flights
from .labelling import label as label
from .result import Result as Result
from .result import list_results as list_results
from .result import load_result as load_result
from .validation import cross_validate as cross_validate
from .validation import evaluate as evaluate
