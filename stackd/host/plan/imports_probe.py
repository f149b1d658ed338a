"""Prints the places from which this Python imports, as JSON.

It runs as a script in the user's Python, of whatever version, so it uses nothing recent.
"""

import json
import sys

# The first entry is the folder that it runs in.
found = sys.path[1:]
# An editable install may leave sys.path alone, and map each package to its place instead.
mappings = [getattr(m, "MAPPING", {}) for n, m in list(sys.modules.items()) if "editable" in n]
mappings += [getattr(finder, "_redirections", {}) for finder in sys.meta_path]
found += [place for mapping in mappings for place in mapping.values()]
print(json.dumps(found))
