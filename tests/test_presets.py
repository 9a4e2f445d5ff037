import pytest
import yaml

from ladder import Config, load_config
from ladder.config.loading import presets
from ladder.planner import check_settings


def test_the_commented_default_lists_every_setting_with_its_default():
    assert set(yaml.safe_load(presets()["default"].read_text())) == set(Config.model_fields)
    assert load_config("default").model_dump() == Config().model_dump()


@pytest.mark.parametrize("name", sorted(presets().keys() - {"default"}))
def test_a_preset_changes_something_and_is_sound(name):
    config = load_config(name)
    check_settings(config)
    assert config.model_dump() != Config().model_dump()
