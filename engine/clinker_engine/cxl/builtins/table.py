"""All the builtins, by name."""

from clinker_engine.cxl.builtins.aggregates import AGGREGATE_FUNCTIONS
from clinker_engine.cxl.builtins.calendar import DATE_METHODS
from clinker_engine.cxl.builtins.collections import ARRAY_METHODS, MAP_METHODS
from clinker_engine.cxl.builtins.conversions import CONVERSION_METHODS, INSPECTION_METHODS
from clinker_engine.cxl.builtins.numbers import NUMBER_METHODS
from clinker_engine.cxl.builtins.strings import PATH_METHODS, STRING_METHODS
from clinker_engine.cxl.builtins.windows import WINDOW_BUILTINS

METHOD_GROUPS = {
    "Strings": STRING_METHODS,
    "Paths": PATH_METHODS,
    "Numbers": NUMBER_METHODS,
    "Dates": DATE_METHODS,
    "Arrays": ARRAY_METHODS,
    "Maps": MAP_METHODS,
    "Conversions": CONVERSION_METHODS,
    "Any value": INSPECTION_METHODS,
}

METHODS = {method.name: method for group in METHOD_GROUPS.values() for method in group}
AGGREGATES = {function.name: function for function in AGGREGATE_FUNCTIONS}
WINDOW_FUNCTIONS = {function.name: function for function in WINDOW_BUILTINS}

# The rows that examples of aggregates and window functions run on: one group, sorted by `region`.
# A window function's example shows its result for each row.
EXAMPLE_ROWS = (
    {"id": "A1", "region": "east", "qty": 2, "coupon": 5},
    {"id": "A2", "region": "east", "qty": 12, "coupon": None},
    {"id": "A3", "region": "west", "qty": 7, "coupon": 1},
)
