"""Run by pm4py's own interpreter: tell what it reads in a log, then write two logs itself."""

import json
import sys
from collections import Counter
from itertools import pairwise

import pm4py

given, again, damaged = sys.argv[1:]
log = pm4py.read_ocel2_json(given)
flat = pm4py.ocel_flattening(log, "flush").sort_values("time:timestamp")
traces = flat.groupby("case:concept:name")["concept:name"].agg(list)
follows = Counter(pair for trace in traces for pair in pairwise(trace))
seen = {
    "events": list(log.events["ocel:eid"]),
    "objects": list(log.objects["ocel:oid"]),
    "relations": len(log.relations),
    "documents": float(log.events["document_count"].sum()),
    "edges": [{"from": a, "to": b, "count": count} for (a, b), count in follows.items()],
}
pm4py.write_ocel2_json(log, again)
without = pm4py.filter_ocel_event_attribute(
    log, "ocel:activity", ["CompositorFlushBlocked"], positive=False
)
pm4py.write_ocel2_json(without, damaged)
print(json.dumps(seen))
