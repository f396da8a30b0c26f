import pytest

from solvers.errors import EtcflowError
from tasks.parameters import CommaList, InputFile
from tests.runs import search


def test_a_list_survives_being_sent_to_the_scheduler_as_text():
    option, names = CommaList(), ("a", "1,3-glucan", 'say "b"')
    assert option.parse(option.serialize(names)) == names
    assert option.parse(" a, b,,") == ("a", "b") and option.parse(option.serialize(())) == ()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"seed": "1.5"}, "--seed takes a whole number of at least 0, not '1.5'"),
        ({"slack": "nan"}, "--slack takes a number"),
        ({"max_failures": 5}, "at least 0 and at most 1"),
        ({"engine": "fast"}, "unknown engine 'fast': choose from reduced, as-written, reframed"),
        ({"method": "magic"}, "unknown method 'magic'"),
        ({"population": 2}, "population for"),
        ({"study": "yeest"}, "unknown study 'yeest'"),
        ({"study": "gone/study.toml"}, "does not exist"),
        ({"study": "~no-such-user/study.toml"}, "does not exist"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(given, message, tmp_path):
    with pytest.raises(EtcflowError, match=message):
        search(tmp_path / "run", 1, **given)
    assert not any(tmp_path.iterdir())


def test_a_linked_file_keeps_the_name_that_tells_its_format(tmp_path):
    (tmp_path / "blob").touch()
    (tmp_path / "particles.parquet").symlink_to("blob")
    assert InputFile().parse(tmp_path / "particles.parquet").suffix == ".parquet"


def test_a_public_file_is_an_input_like_any_other(data_dir):
    found = InputFile().parse("public:models/ecCGL1.json")
    assert found.samefile(data_dir / "models" / "ecCGL1.json")
