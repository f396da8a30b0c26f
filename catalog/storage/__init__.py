"""Files on disk: writing them safely, caching, and knowing which task wrote what from what."""
