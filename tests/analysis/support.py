"""Short nodes for tests of the graph. They follow the sample source `orders`."""

from clinker_engine.diagnostics.examples import node, sink, source, transform
from tests.support import check

__all__ = ["CULL", "ROUTE", "check_nodes", "columns", "lines", "node", "sink", "source", "transform"]

CULL = node(
    "cull",
    "flag",
    "orders",
    "partition_by: [customer]",
    "removed_to: review",
    'rules: [{name: busy, drop_group_when: "count(*) > 1"}]',
)
ROUTE = node("route", "size", "orders", 'conditions: {large: "qty > 5"}', "default: small")


def lines(*nodes):
    return "\n".join(nodes) + "\n"


def check_nodes(*nodes, files=None):
    return check(lines(*nodes), files)


def columns(analysis, name):
    return [f"{column.name}: {column.type}" for column in analysis.by_name[name].outgoing.values()]
