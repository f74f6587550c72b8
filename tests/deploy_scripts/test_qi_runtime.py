"""The choice of runtime. tests/hil installs it and runs it."""

import pytest

from deploy_scripts.qi_runtime import UnsupportedPlatformError, get_host_spec


def test_host_spec_apple_silicon_has_linux_versions_and_own_wheels():
    linux, macos = get_host_spec("Linux", "x86_64"), get_host_spec("Darwin", "arm64")
    assert linux.python_version.startswith("3.12.")
    assert (macos.python_version, macos.conda_subdir) == (linux.python_version, "osx-arm64")
    for name, pin in linux.wheels.items():
        assert macos.wheels[name].version == pin.version
        assert macos.wheels[name] != pin


@pytest.mark.parametrize(
    ("system", "machine"), [("Windows", "AMD64"), ("Linux", "aarch64"), ("Darwin", "x86_64")]
)
def test_host_spec_other_platform_names_it_and_the_supported_ones(system, machine):
    with pytest.raises(UnsupportedPlatformError, match=f"Linux x86-64 .* is {system} {machine}"):
        get_host_spec(system, machine)
