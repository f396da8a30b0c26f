"""COBRA JSON files."""

import json

from etcmodel.network.readers.cobra import from_document, keyed
from etcmodel.network.readers.limits import TOO_DEEP, require_small_text
from etcmodel.network.readers.raw import RawModel
from solvers.errors import EtcflowError


def parse(content: bytes) -> RawModel:
    require_small_text(content)
    try:
        document = json.loads(content, object_pairs_hook=keyed)
    except RecursionError:
        raise EtcflowError(TOO_DEEP) from None
    except ValueError as error:
        raise EtcflowError(f"not valid JSON ({error})") from None
    return from_document(document)
