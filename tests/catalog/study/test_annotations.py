import pandas as pd

import etcflow
from tests.model_toys import chain, write


def test_a_uniprot_export_names_the_steps_of_a_new_study(tmp_path):
    export = tmp_path / "uniprot.tsv"
    export.write_text(
        "Entry\tGene Names\tEC number\tPathway\n"
        "P1\tglk OLD1\t2.7.1.2; 2.7.1.1\tPATHWAY: Sugar; glycolysis; glucose: step 1/4.\n"
        "P2\t\t\t\n"
    )
    rates = pd.DataFrame({"temperature (°C)": [20, 30, 40], "growth (1/h)": [0.1, 0.3, 0.1]})
    model = write(chain(), tmp_path)
    naming = etcflow.new_study(model, rates, enzymes=[export], into=tmp_path / "study").naming
    step = naming.find_step("GLK")
    assert (step.id, step.pathway, step.ec_numbers) == ("A", "glycolysis", ("2.7.1.2", "2.7.1.1"))
    assert (naming.symbol("P2"), naming.find_step("B").pathway) == ("g2", "")
