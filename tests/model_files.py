"""The public model files and their growth rates (1/h), with their own pool and with half of it."""

from functools import cache

from etcmodel.network.readers import read_model

GROWTH = {
    "ecYeast7_v1.0_batch.mat": (0.097023182, 0.097023182),
    "eciML1515_batch.mat": (0.574380639, 0.280857298),
    "eciYali_batch.xml": (0.276099105, 0.138049552),
    "eciYali5-GEM.yml": (0.663769340, 0.331884670),
    "eciYali5-GEM.mat": (0.663769340, 0.331884670),
    "eciYali5-GEM.xml": (0.663769340, 0.331884670),
    "ecPARe_prot.yml": (0.452865000, 0.083112524),
    "EC_iCH360.json": (0.616663229, 0.295607561),
    "ecCGL1.json": (0.434189457, 0.239964149),
}


@cache
def load(data_dir, file):
    return read_model(data_dir / "models" / file)
