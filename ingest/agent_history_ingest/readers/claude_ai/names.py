"""Which files of an export hold conversations."""

import re

CONVERSATIONS = re.compile(r"(?:^|/)conversations[^/]*\.json$", re.I)
WHAT_TO_GIVE = "Download the export's conversations zip, and give that"
